// SPDX-License-Identifier: LGPL-2.1-or-later
/* A grid is a set of components with the same sample positions, which therefore share their
 * filters: all of RGB, or luma, or chroma, or one Bayer colour. For each view it chooses a
 * resampling path, and fills that path's tables. */
#pragma once

#include "nn/image/frame.h"
#include "nn/image/tables.h"

typedef enum {
    NN_PATH_GATHER, /* Two taps each way: fetch only the bytes that count. */
    NN_PATH_COARSE, /* Blend whole rows, then convolve. */
    NN_PATH_FINE,   /* The same, with weights of 16 bits. */
    NN_PATH_WORDS,  /* 16-bit samples, in float32. */
} NnPath;

typedef struct {
    const NnFrameFormat *format;
    int first, count, step;
    int gap; /* From U to V, or from V to U, where they share a plane. */
    int row_bytes;

    NnPath path;
    int begin, length; /* The bytes of a row that are read. */
    int width;         /* Of a resized row. */

    /* For gathering. */
    NnPositions columns, rows;
    NnPairTaps pair_taps;

    /* For the other paths. */
    NnWeights x, y;
    bool has_short_taps;
    NnShortTaps short_taps;
    NnTaps taps;
    NnFloatTaps float_taps;
    size_t blend_stride;
    uint8_t *coarse;
    int16_t *fine;
    NnQuadWeights *rounded; /* Of one axis at a time. */
} NnGrid;

/* Sets up a grid of `count` components from `first`, for tensor sides of up to `side`. It borrows
 * `format`. */
NnStatus nn_grid_init(NnGrid *grid, const NnFrameFormat *format, int first, int count, int side,
                      NnArena *arena, NnError *error);

/* Computes the filters, the path and the byte span. The axes are in pixels, along the frame's own
 * rows and columns, and `x` isn't flipped. */
void nn_grid_compute_filters(NnGrid *grid, NnFilter filter, NnAxis x, NnAxis y);

/* Reads at least these bytes of a row: whole groups of `step`, and enough for a vector where the
 * row has that many. */
void nn_grid_set_span(NnGrid *grid, int begin, int end, int step);

/* Call it once the span is final. */
void nn_grid_fill_tables(NnGrid *grid);
