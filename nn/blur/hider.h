// SPDX-License-Identifier: LGPL-2.1-or-later
/* Hides rectangles of a picture, in place.
 *
 * The picture is cut into square cells from its corner, and the last of each row and column also
 * takes what is left over. What is written depends only on the means of whole cells. So a blur
 * keeps no more of the picture than pixelation does, and nothing is left for deconvolution to
 * restore. */
#pragma once

#include <stdbool.h>

#include "nn/blur/kernels.h"
#include "nn/image/view.h"

#define NN_MIN_HIDING_CELL 8

typedef enum { NN_HIDE_PIXELATE, NN_HIDE_BLUR, NN_HIDE_FILL } NnHideMode;
extern const char *const nn_hide_mode_names[];

/* Rows of positions, each of which has 1 to 4 bytes and serves one or more pixels. */
typedef struct {
    uint8_t *data;
    ptrdiff_t stride;
    int step;             /* The bytes of a position. */
    int x_shift, y_shift; /* 1 where it is subsampled, and otherwise 0. */
    uint8_t black[4];
    bool has_luma_pair; /* As in YUY2: the bytes `first_luma` and `first_luma + 2` are both luma. */
    int first_luma;
} NnPicturePlane;

typedef struct {
    int width, height, n_planes;
    NnPicturePlane planes[3];
} NnPicture;

static inline int nn_plane_positions(int pixels, int shift)
{
    return (pixels + shift) >> shift;
}

/* Zero-initialize it, and fill in the kernels. */
typedef struct {
    NnBlurKernels kernels;
    void *scratch;
    size_t scratch_size;
} NnHider;

void nn_hider_clear(NnHider *hider);

/* The rectangles are inside the picture, and not empty. A subsampled position is hidden if any of
 * its pixels is. `cell_side` is a power of two, and at least NN_MIN_HIDING_CELL. */
NnStatus nn_hider_hide(NnHider *hider, const NnPicture *picture, const NnRect *rects,
                       size_t n_rects, NnHideMode mode, int cell_side, NnError *error);
