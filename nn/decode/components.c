// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/decode/components.h"

#include <stdlib.h>

/* Halves the path on its way. A run's `first` is never a later run. */
static uint32_t find_first(NnRun *runs, uint32_t index)
{
    while (runs[index].first != index)
        index = runs[index].first = runs[runs[index].first].first;
    return index;
}

static void unite(NnRun *runs, uint32_t a, uint32_t b)
{
    a = find_first(runs, a);
    b = find_first(runs, b);
    runs[NN_MAX(a, b)].first = NN_MIN(a, b);
}

/* The row above has the runs from `above` up to `own`, and this row those up to `end`. */
static void join_rows(NnRun *runs, uint32_t above, uint32_t own, uint32_t end)
{
    const uint32_t above_end = own;
    while (above < above_end && own < end) {
        if (runs[above].left <= runs[own].right + 1 && runs[own].left <= runs[above].right + 1)
            unite(runs, above, own);
        if (runs[above].right < runs[own].right)
            above++;
        else
            own++;
    }
}

/* Adds the runs of the dilation of two rows of bits, whose last two bits are 0. */
static void add_runs(NnComponents *self, int y, const uint32_t *upper, const uint32_t *lower,
                     size_t n_words)
{
    uint32_t previous = 0, previous_dilated = 0;
    for (size_t i = 0; i < n_words; i++) {
        uint32_t word = upper[i] | lower[i];
        uint32_t dilated = word | word << 1 | previous >> (NN_WORD_BITS - 1);
        uint32_t edges = dilated ^ (dilated << 1 | previous_dilated >> (NN_WORD_BITS - 1));
        for (; edges; edges &= edges - 1) {
            int bit = __builtin_ctz(edges), x = (int)(i * NN_WORD_BITS) + bit;
            if (dilated >> bit & 1)
                self->runs[self->count] = (NnRun){.y = y, .left = x, .first = self->count};
            else
                self->runs[self->count++].right = x - 1;
        }
        previous = word;
        previous_dilated = dilated;
    }
}

static bool reserve_runs(NnComponents *self, size_t n_more)
{
    if (self->count + n_more <= self->capacity)
        return true;
    size_t capacity = 2 * (self->count + n_more);
    NnRun *runs =
        capacity <= INT32_MAX / sizeof *runs ? realloc(self->runs, capacity * sizeof *runs) : NULL;
    if (!runs)
        return false;
    self->runs = runs;
    self->capacity = capacity;
    return true;
}

/* Backwards, so that each component's list comes out in raster order. */
static void link_runs(NnComponents *self)
{
    for (uint32_t i = self->count; i-- > 0;) {
        NnRun *run = &self->runs[i];
        run->first = find_first(self->runs, i);
        if (run->first == i)
            continue;
        run->next = self->runs[run->first].next;
        self->runs[run->first].next = i;
    }
}

NnStatus nn_find_components(const NnKernels *kernels, const NnScoreMap *map, float threshold,
                            NnComponents *components, NnError *error)
{
    const size_t width = map->area.width, n_words = NN_DIVIDE_UP(width + 2, NN_WORD_BITS);
    /* Two rows of bits that take turns, and one that stays empty, for below the last. */
    uint32_t *rows = calloc(3 * n_words, sizeof *rows), above = 0;
    float *scratch = malloc(width * sizeof *scratch);
    bool has_memory = rows && scratch;
    for (int y = 0; y <= map->area.height; y++) {
        has_memory = has_memory && reserve_runs(components, width / 3 + 1);
        if (!has_memory)
            break;
        uint32_t *lower = rows + (y < map->area.height ? y % 2 : 2) * n_words;
        uint32_t own = components->count;
        if (y < map->area.height)
            kernels->bitmap.binarize(nn_score_map_read(map, 0, y, width, scratch), width, threshold,
                                     lower);
        add_runs(components, y, rows + (y + 1) % 2 * n_words, lower, n_words);
        join_rows(components->runs, above, own, components->count);
        above = own;
    }
    free(rows);
    free(scratch);
    if (!has_memory)
        return nn_fail(error, NN_NO_MEMORY, "out of memory for the components of a map of %dx%d",
                       map->area.width, map->area.height);
    link_runs(components);
    return NN_OK;
}
