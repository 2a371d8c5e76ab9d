// SPDX-License-Identifier: LGPL-2.1-or-later
/* For each plane: take the means of the cells that are needed, stretch each row of cells into one
 * row of the plane, and copy or blend those rows into the rectangles. */
#include "nn/blur/hider.h"

#include <stdlib.h>
#include <string.h>

#include "nn/util.h"

#define MAX_STEP 4

const char *const nn_hide_mode_names[] = {"pixelate", "blur", "fill", NULL};

enum { NEEDS_MEAN = 1, NEEDS_STRETCHING = 2 };

/* The cells along one side of a plane. */
typedef struct {
    int n_cells, n_positions;
    int cell_shift; /* A cell is 1 << cell_shift positions long, except for the last. */
} Axis;

typedef struct {
    const NnBlurKernels *kernels;
    const NnPicturePlane *plane;
    NnHideMode mode;
    Axis across, down;
    size_t row_bytes;

    uint64_t *totals;             /* MAX_STEP for each cell of one row of cells. */
    uint16_t *sums;               /* One for each byte of a row. */
    uint8_t *needs;               /* For each cell. */
    uint8_t *means;               /* MAX_STEP for each cell. */
    uint8_t *stretched;           /* A row of the plane for each row of cells. */
    uint8_t *weights[3];          /* As in NnCellSpline. */
    NnSplineWeights *row_weights; /* For each row of a cell. */
} Job;

static Axis make_axis(int pixels, int subsampling, int cell_side)
{
    return (Axis){.n_cells = NN_MAX(pixels / cell_side, 1),
                  .n_positions = nn_plane_positions(pixels, subsampling),
                  .cell_shift = __builtin_ctz(cell_side) - subsampling};
}

static int clamp_cell(const Axis *axis, int cell)
{
    return NN_CLAMP(cell, 0, axis->n_cells - 1);
}

/* `cell` may be the one past the last. */
static int cell_start(const Axis *axis, int cell)
{
    return cell < axis->n_cells ? cell << axis->cell_shift : axis->n_positions;
}

/* A quadratic B-spline, whose slope is continuous too, so that the cells don't show. */
static NnSplineWeights spline_weights(const Axis *axis, int position)
{
    /* The position's centre is this many half positions from each end of its cell. */
    const int64_t length = 1 << axis->cell_shift, gone = 2 * (position & (length - 1)) + 1,
                  to_go = 2 * length - gone, half = 4 * length * length;
    const int shift = 2 * axis->cell_shift + 3;
    const uint8_t before = (uint8_t)((NN_SPLINE_ONE * to_go * to_go + half) >> shift),
                  after = (uint8_t)((NN_SPLINE_ONE * gone * gone + half) >> shift);
    return (NnSplineWeights){before, NN_SPLINE_ONE - before - after, after};
}

/* A blurred pixel also reads the cells around its own. The axes must be in pixels. */
static void mark_needed_cells(const Job *job, const NnRect *rects, size_t n_rects)
{
    const Axis *across = &job->across, *down = &job->down;
    const int reach = job->mode == NN_HIDE_BLUR, shift = across->cell_shift;
    memset(job->needs, 0, (size_t)across->n_cells * down->n_cells);
    for (const NnRect *rect = rects; rect < rects + n_rects; rect++) {
        int left = clamp_cell(across, rect->x >> shift),
            right = clamp_cell(across, (rect->x + rect->width - 1) >> shift),
            top = clamp_cell(down, (rect->y >> shift) - reach),
            bottom = clamp_cell(down, ((rect->y + rect->height - 1) >> shift) + reach);
        for (int row = top; row <= bottom; row++) {
            uint8_t *needs = job->needs + (size_t)row * across->n_cells;
            memset(needs + left, NEEDS_MEAN | NEEDS_STRETCHING, right + 1 - left);
            needs[clamp_cell(across, left - reach)] |= NEEDS_MEAN;
            needs[clamp_cell(across, right + reach)] |= NEEDS_MEAN;
        }
    }
}

NN_INLINE void add_to_totals(const Job *job, int first, int end, size_t step)
{
    for (int cell = first; cell < end; cell++) {
        const uint16_t *sums = job->sums + cell_start(&job->across, cell) * step,
                       *last = job->sums + cell_start(&job->across, cell + 1) * step;
        uint64_t totals[MAX_STEP] = {0};
#pragma GCC unroll 4
        for (; sums < last; sums += step)
            for (size_t k = 0; k < step; k++)
                totals[k] += sums[k];
        for (size_t k = 0; k < step; k++)
            job->totals[(size_t)cell * MAX_STEP + k] += totals[k];
    }
}

/* For the cells from `first` up to `end` of one row of cells. */
NN_INLINE void take_means(const Job *job, int row, int first, int end, size_t step)
{
    const NnPicturePlane *plane = job->plane;
    const int top = cell_start(&job->down, row), bottom = cell_start(&job->down, row + 1);
    const size_t left = cell_start(&job->across, first) * step,
                 n_bytes = cell_start(&job->across, end) * step - left;
    memset(job->totals + (size_t)first * MAX_STEP, 0, sizeof(uint64_t) * MAX_STEP * (end - first));
    for (int y = top; y < bottom; y += NN_MAX_SUMMED_ROWS) {
        memset(job->sums + left, 0, n_bytes * sizeof *job->sums);
        job->kernels->add_rows(plane->data + y * plane->stride + left, plane->stride,
                               NN_MIN(bottom - y, NN_MAX_SUMMED_ROWS), job->sums + left, n_bytes);
        add_to_totals(job, first, end, step);
    }
    for (int cell = first; cell < end; cell++) {
        uint64_t *totals = job->totals + (size_t)cell * MAX_STEP;
        uint8_t *means = job->means + ((size_t)row * job->across.n_cells + cell) * MAX_STEP;
        double count = (double)(bottom - top) *
                       (cell_start(&job->across, cell + 1) - cell_start(&job->across, cell));
        if (plane->has_luma_pair) {
            uint64_t *luma = totals + plane->first_luma;
            luma[0] = luma[2] = (luma[0] + luma[2]) / 2;
        }
        for (size_t k = 0; k < step; k++)
            means[k] = (uint8_t)((double)totals[k] / count + 0.5);
    }
}

NN_INLINE void repeat_position(uint8_t *row, int left, int right, const uint8_t *bytes, size_t step)
{
    uint8_t position[MAX_STEP];
    memcpy(position, bytes, step);
    for (int x = left; x < right; x++)
        memcpy(row + x * step, position, step);
}

NN_INLINE void stretch_cell(const Job *job, int row, int cell, size_t step)
{
    const Axis *across = &job->across;
    const uint8_t *means = job->means + (size_t)row * across->n_cells * MAX_STEP;
    uint8_t *stretched = job->stretched + row * job->row_bytes;
    const int left = cell_start(across, cell), right = cell_start(across, cell + 1);
    /* The spline has settled where the last cell is longer than the others. */
    const int length =
        job->mode == NN_HIDE_BLUR ? NN_MIN(1 << across->cell_shift, right - left) : 0;
    repeat_position(stretched, left + length, right, means + (size_t)cell * MAX_STEP, step);
    if (!length)
        return;
    NnCellSpline spline = {.step = step};
    for (int k = 0; k < 3; k++) {
        spline.means[k] = means + (size_t)clamp_cell(across, cell + k - 1) * MAX_STEP;
        spline.weights[k] = job->weights[k];
    }
    job->kernels->blend_cells(&spline, stretched + left * step, length * step);
}

NN_INLINE void make_stretched_rows(const Job *job, size_t step)
{
    const int n_columns = job->across.n_cells;
    if (job->mode == NN_HIDE_FILL) {
        repeat_position(job->stretched, 0, job->across.n_positions, job->plane->black, step);
        return;
    }
    for (int row = 0; row < job->down.n_cells; row++) {
        const uint8_t *needs = job->needs + (size_t)row * n_columns;
        for (int first = 0, end = 0; first < n_columns; first = end + 1) {
            for (end = first; end < n_columns && needs[end];)
                end++;
            if (first < end)
                take_means(job, row, first, end, step);
            for (int cell = first; cell < end; cell++)
                if (needs[cell] & NEEDS_STRETCHING)
                    stretch_cell(job, row, cell, step);
        }
    }
}

static void write_rect(const Job *job, NnRect rect)
{
    const NnPicturePlane *plane = job->plane;
    const Axis *down = &job->down;
    const size_t left = (size_t)(rect.x >> plane->x_shift) * plane->step,
                 n_bytes =
                     (size_t)nn_plane_positions(rect.x + rect.width, plane->x_shift) * plane->step -
                     left;
    const uint8_t *stretched = job->stretched + left;
    const size_t pitch = job->mode == NN_HIDE_FILL ? 0 : job->row_bytes;
    const int bottom = nn_plane_positions(rect.y + rect.height, plane->y_shift);
    for (int y = rect.y >> plane->y_shift, end = 0; y < bottom; y = end) {
        const int row = y >> down->cell_shift;
        end = NN_MIN((row + 1) << down->cell_shift, bottom);
        const uint8_t *own = stretched + clamp_cell(down, row) * pitch;
        if (job->mode != NN_HIDE_BLUR) {
            for (; y < end; y++)
                memcpy(plane->data + y * plane->stride + left, own, n_bytes);
            continue;
        }
        const NnRowSpline spline = {.before = stretched + clamp_cell(down, row - 1) * pitch,
                                    .own = own,
                                    .after = stretched + clamp_cell(down, row + 1) * pitch,
                                    .weights = job->row_weights + (y - (row << down->cell_shift)),
                                    .n_rows = end - y};
        job->kernels->blend_rows(&spline, plane->data + y * plane->stride + left, plane->stride,
                                 n_bytes);
    }
}

static void list_weights(const Job *job)
{
    const int length = NN_MIN(1 << job->across.cell_shift, job->across.n_positions);
    for (int x = 0, i = 0; x < length; x++) {
        const NnSplineWeights weights = spline_weights(&job->across, x);
        for (int k = 0; k < job->plane->step; k++, i++) {
            job->weights[0][i] = weights.before;
            job->weights[1][i] = weights.own;
            job->weights[2][i] = weights.after;
        }
    }
    for (int y = 0; y < NN_MIN(1 << job->down.cell_shift, job->down.n_positions); y++)
        job->row_weights[y] = spline_weights(&job->down, y);
}

static void hide_in_plane(const Job *job, const NnRect *rects, size_t n_rects)
{
    if (job->mode == NN_HIDE_BLUR)
        list_weights(job);
    switch (job->plane->step) {
    case 1: make_stretched_rows(job, 1); break;
    case 2: make_stretched_rows(job, 2); break;
    case 3: make_stretched_rows(job, 3); break;
    default: make_stretched_rows(job, 4);
    }
    for (size_t i = 0; i < n_rects; i++)
        write_rect(job, rects[i]);
}

/* Gives the job its arrays, with room for any plane. The axes must be in pixels. */
static NnStatus assign_scratch(NnHider *hider, Job *job, NnError *error)
{
    const size_t width = job->across.n_positions, n_columns = job->across.n_cells,
                 n_cells = n_columns * job->down.n_cells, row_bytes = width * MAX_STEP;
    const size_t size = n_columns * MAX_STEP * sizeof *job->totals + row_bytes * sizeof *job->sums +
                        3 * row_bytes + n_cells * (1 + MAX_STEP) + job->down.n_cells * row_bytes +
                        job->down.n_positions * sizeof *job->row_weights;
    if (size > hider->scratch_size) {
        nn_hider_clear(hider);
        hider->scratch = malloc(size);
        if (!hider->scratch)
            return nn_fail(error, NN_NO_MEMORY, "out of memory for hiding a frame of %dx%d",
                           job->across.n_positions, job->down.n_positions);
        hider->scratch_size = size;
    }
    job->totals = hider->scratch;
    job->sums = (uint16_t *)(job->totals + n_columns * MAX_STEP);
    for (size_t k = 0; k < 3; k++)
        job->weights[k] = (uint8_t *)(job->sums + row_bytes) + k * row_bytes;
    job->row_weights = (NnSplineWeights *)(job->weights[2] + row_bytes);
    job->needs = (uint8_t *)(job->row_weights + job->down.n_positions);
    job->means = job->needs + n_cells;
    job->stretched = job->means + n_cells * MAX_STEP;
    return NN_OK;
}

NnStatus nn_hider_hide(NnHider *hider, const NnPicture *picture, const NnRect *rects,
                       size_t n_rects, NnHideMode mode, int cell_side, NnError *error)
{
    Job job = {.kernels = &hider->kernels,
               .mode = mode,
               .across = make_axis(picture->width, 0, cell_side),
               .down = make_axis(picture->height, 0, cell_side)};
    NN_TRY(assign_scratch(hider, &job, error));
    mark_needed_cells(&job, rects, n_rects);
    for (int i = 0; i < picture->n_planes; i++) {
        job.plane = &picture->planes[i];
        job.across = make_axis(picture->width, job.plane->x_shift, cell_side);
        job.down = make_axis(picture->height, job.plane->y_shift, cell_side);
        job.row_bytes = (size_t)job.across.n_positions * job.plane->step;
        hide_in_plane(&job, rects, n_rects);
    }
    return NN_OK;
}

void nn_hider_clear(NnHider *hider)
{
    free(hider->scratch);
    hider->scratch = NULL;
    hider->scratch_size = 0;
}
