// SPDX-License-Identifier: LGPL-2.1-or-later
/* A frame's luma in square cells, at most 100 of them down, and blurred so that it changes smoothly
 * as the picture moves by less than a cell. */
#pragma once

#include "nn/motion/grid.h"
#include "nn/track/appearance.h"

/* Starts zeroed. */
typedef struct {
    NnRect area; /* Of the frame. Its width is 0 while the thumbnail holds nothing. */
    int columns, rows;
    int cell_side;  /* In pixels. */
    int16_t *cells; /* As in NnLumaGrid. */
} NnThumbnail;

/* `grid` is scratch. Returns false, and leaves the thumbnail empty, if it would have under
 * `least_side` cells either way, or there is no memory. */
bool nn_thumbnail_fill(NnThumbnail *self, const NnTrackPicture *picture, int least_side,
                       NnLumaGrid *grid, const NnMotionKernels *kernels);
void nn_thumbnail_clear(NnThumbnail *self);
