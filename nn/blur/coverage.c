// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/blur/coverage.h"

#include <stdlib.h>
#include <string.h>

#include "nn/util.h"

#define WORD_BITS 64

static uint64_t *row_at(const NnCoverage *coverage, int y)
{
    return coverage->bits + (size_t)y * coverage->row_words;
}

NnStatus nn_coverage_reset(NnCoverage *coverage, int width, int height, NnError *error)
{
    if (width != coverage->width || height != coverage->height) {
        size_t row_words = NN_DIVIDE_UP((size_t)width, WORD_BITS);
        uint64_t *bits = calloc((size_t)height + 1, row_words * sizeof *bits);
        if (!bits)
            return nn_fail(error, NN_NO_MEMORY, "out of memory for hiding a frame of %dx%d", width,
                           height);
        nn_coverage_clear(coverage);
        *coverage =
            (NnCoverage){.width = width, .height = height, .row_words = row_words, .bits = bits};
    } else if (coverage->top < coverage->bottom) {
        memset(row_at(coverage, coverage->top), 0,
               (coverage->bottom - coverage->top) * coverage->row_words * sizeof(uint64_t));
    }
    coverage->top = height;
    coverage->bottom = 0;
    return NN_OK;
}

void nn_coverage_clear(NnCoverage *coverage)
{
    free(coverage->bits);
    free(coverage->rects);
    *coverage = (NnCoverage){0};
}

/* Sets columns in the scratch row, which is zero between uses. */
static void mark_columns(NnCoverage *coverage, int left, int right)
{
    uint64_t *scratch = row_at(coverage, coverage->height);
    right = NN_MIN(right, coverage->width);
    for (int x = NN_MAX(left, 0), count = 0; x < right; x += count) {
        count = NN_MIN(WORD_BITS - x % WORD_BITS, right - x);
        scratch[x / WORD_BITS] |= UINT64_MAX >> (WORD_BITS - count) << x % WORD_BITS;
    }
}

/* Adds the scratch row to these rows, and zeroes it. */
static void add_marked_columns(NnCoverage *coverage, int top, int bottom)
{
    const size_t row_words = coverage->row_words;
    uint64_t *scratch = row_at(coverage, coverage->height);
    top = NN_CLAMP(top, 0, coverage->height);
    bottom = NN_CLAMP(bottom, top, coverage->height);
    size_t first = 0, end = row_words;
    while (first < end && !scratch[first])
        first++;
    while (first < end && !scratch[end - 1])
        end--;
    if (first == end)
        return;
    for (uint64_t *row = row_at(coverage, top); row < row_at(coverage, bottom); row += row_words)
        for (size_t i = first; i < end; i++)
            row[i] |= scratch[i];
    memset(scratch + first, 0, (end - first) * sizeof *scratch);
    coverage->top = NN_MIN(coverage->top, top);
    coverage->bottom = NN_MAX(coverage->bottom, bottom);
}

void nn_coverage_add_rect(NnCoverage *coverage, NnRect rect)
{
    mark_columns(coverage, rect.x, rect.x + rect.width);
    add_marked_columns(coverage, rect.y, rect.y + rect.height);
}

void nn_coverage_add_mask(NnCoverage *coverage, const NnMask *mask, int radius, int *edges)
{
    /* Rows are widened in bands, so the cost doesn't grow with the radius. */
    const int band = radius / 4 + 1, end = mask->bounds.y + mask->bounds.height;
    for (int top = mask->bounds.y; top < end; top += band) {
        int bottom = NN_MIN(top + band, end);
        for (int y = top; y < bottom; y++)
            for (size_t i = 0, count = nn_mask_runs(mask, false, y, edges); i < count; i += 2)
                mark_columns(coverage, edges[i] - radius, edges[i + 1] + radius);
        add_marked_columns(coverage, top - radius, bottom + radius);
    }
}

/* The spare bits at the end of a row are set too. find_column() never returns one. */
void nn_coverage_invert(NnCoverage *coverage)
{
    for (uint64_t *word = coverage->bits, *end = row_at(coverage, coverage->height); word < end;
         word++)
        *word = ~*word;
    coverage->top = 0;
    coverage->bottom = coverage->height;
}

/* Returns the first column from `x` on whose bit has this value, or else the width. */
static int find_column(const uint64_t *row, int width, int x, bool is_set)
{
    for (; x < width; x += WORD_BITS - x % WORD_BITS) {
        uint64_t rest = (is_set ? row[x / WORD_BITS] : ~row[x / WORD_BITS]) >> x % WORD_BITS;
        if (rest)
            return NN_MIN(x + __builtin_ctzll(rest), width);
    }
    return width;
}

static NnStatus append_rect(NnCoverage *coverage, NnRect rect, NnError *error)
{
    if (coverage->n_rects == coverage->rect_capacity) {
        size_t capacity = 2 * coverage->rect_capacity + 64;
        NnRect *rects = realloc(coverage->rects, capacity * sizeof *rects);
        if (!rects)
            return nn_fail(error, NN_NO_MEMORY, "out of memory for the outline of what to hide");
        coverage->rects = rects;
        coverage->rect_capacity = capacity;
    }
    coverage->rects[coverage->n_rects++] = rect;
    return NN_OK;
}

NnStatus nn_coverage_list(NnCoverage *coverage, NnError *error)
{
    const int width = coverage->width;
    coverage->n_rects = 0;
    for (int top = coverage->top, bottom = 0; top < coverage->bottom; top = bottom) {
        const uint64_t *row = row_at(coverage, top);
        bottom = top + 1;
        while (bottom < coverage->bottom &&
               memcmp(row, row_at(coverage, bottom), coverage->row_words * sizeof *row) == 0)
            bottom++;
        for (int left = find_column(row, width, 0, true); left < width;) {
            int right = find_column(row, width, left, false);
            NN_TRY(append_rect(coverage, (NnRect){left, top, right - left, bottom - top}, error));
            left = find_column(row, width, right, true);
        }
    }
    return NN_OK;
}
