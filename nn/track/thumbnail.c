// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/track/thumbnail.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ROWS 100

/* Sees the frame as one that has only every `skip`th row, so that a larger one costs no more rows.
 */
static bool fill_grid(const NnThumbnail *self, const NnTrackPicture *picture, int skip,
                      NnLumaGrid *grid, const NnMotionKernels *kernels)
{
    NnFrame thinned = *picture->frame;
    for (int plane = 0; plane < NN_MAX_PLANES && thinned.planes[plane]; plane++) {
        thinned.planes[plane] += picture->shown.y * thinned.strides[plane];
        thinned.strides[plane] *= skip;
    }
    NnRect area = {picture->shown.x, 0, self->columns * self->cell_side, self->rows * NN_CELL_SIDE};
    return nn_luma_grid_fill(grid, kernels, picture->format, &thinned, area);
}

static void halve(const int16_t *restrict from, int16_t *restrict to, size_t n)
{
    for (size_t i = 0; i < n; i++)
        to[i] = (int16_t)((uint16_t)(from[2 * i] + from[2 * i + 1]) / 2);
}

/* Weighs each cell and those `step` to either side of it by 1, 2, 1. */
static void blur(const int16_t *restrict from, int16_t *restrict to, size_t n, size_t step)
{
    memcpy(to, from, step * sizeof *to);
    for (size_t i = step; i < n - step; i++)
        to[i] = (int16_t)((uint16_t)(from[i - step] + 2 * from[i] + from[i + step]) / 4);
    memcpy(to + n - step, from + n - step, step * sizeof *to);
}

static bool resize(NnThumbnail *self, int columns, int rows)
{
    if (columns != self->columns || rows != self->rows) {
        nn_thumbnail_clear(self);
        self->cells = calloc((size_t)columns * rows, sizeof *self->cells);
    }
    self->columns = columns;
    self->rows = rows;
    return self->cells;
}

bool nn_thumbnail_fill(NnThumbnail *self, const NnTrackPicture *picture, int least_side,
                       NnLumaGrid *grid, const NnMotionKernels *kernels)
{
    int skip = 1;
    while (picture->shown.height > MOST_ROWS * NN_CELL_SIDE * skip)
        skip *= 2;
    const int side = NN_CELL_SIDE * skip;
    const int columns = picture->shown.width / side, rows = picture->shown.height / side;
    bool is_sized = NN_MIN(columns, rows) >= least_side && resize(self, columns, rows);
    self->cell_side = side;
    if (!is_sized || !fill_grid(self, picture, skip, grid, kernels)) {
        nn_thumbnail_clear(self);
        return false;
    }
    const size_t n = (size_t)columns * rows;
    /* Each piece of the grid is halved into the thumbnail, which is the only other room. */
    for (int pieces = skip / 2; pieces; pieces /= 2)
        for (int piece = 0; piece < pieces; piece++) {
            halve(grid->cells + 2 * n * piece, self->cells, n);
            memcpy(grid->cells + n * piece, self->cells, n * sizeof *self->cells);
        }
    self->area = picture->shown;
    blur(grid->cells, self->cells, n, (size_t)columns);
    return true;
}

void nn_thumbnail_clear(NnThumbnail *self)
{
    free(self->cells);
    *self = (NnThumbnail){0};
}
