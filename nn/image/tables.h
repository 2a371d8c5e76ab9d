// SPDX-License-Identifier: LGPL-2.1-or-later
/* Filter weights, laid out as the kernels read them. Tables are allocated once, for the largest
 * axis, and filled for each view. Positions count from sample `origin`. */
#pragma once

#include "nn/image/filter.h"
#include "nn/kernels/image/image.h"
#include "nn/kernels/math/math.h"

/* Samples lie `step` bytes apart, in a row of `bytes`: 16 or more. Unless `gap` is 0, another
 * component's lie that many bytes after them. */
typedef struct {
    int origin, step, bytes, gap;
} NnPairTapsLayout;

NnStatus nn_pair_taps_allocate(NnPairTaps *pair_taps, int count, NnArena *arena, NnError *error);
/* The positions must be non-decreasing. */
void nn_pair_taps_fill(NnPairTaps *pair_taps, const NnPositions *positions,
                       const NnPairTapsLayout *layout);
/* Call it next, to mark the steady groups, if these rows allow any. */
void nn_pair_taps_find_steady(NnPairTaps *pair_taps, const NnPositions *rows);

NnStatus nn_taps_allocate(NnTaps *taps, int size, int count, NnArena *arena, NnError *error);
/* Here and below, `quads` are the weights, rounded to NN_WEIGHT_ONE. */
void nn_taps_fill(NnTaps *taps, const NnWeights *weights, const NnQuadWeights *quads, int origin,
                  bool paired);

NnStatus nn_short_taps_allocate(NnShortTaps *short_taps, int count, NnArena *arena, NnError *error);
/* Returns false if the row is downscaled too much for short taps. */
bool nn_short_taps_fill(NnShortTaps *short_taps, const NnWeights *weights,
                        const NnQuadWeights *quads, int origin);

/* The arguments of the `filter` kernel. */
typedef struct {
    size_t n_taps;
    int *at;
    void *weights;
} NnFloatTaps;

/* Where the samples lie among the floats of a row. Each is `channels` floats, filtered alike. */
typedef struct {
    int origin, step, channels;
    int zero_at; /* A float that is 0, for unused taps: a weight of 0 would let a NaN through. */
    size_t float_size;
} NnFloatTapsLayout;

NnStatus nn_float_taps_allocate(NnFloatTaps *float_taps, size_t outputs, size_t taps,
                                size_t float_size, NnArena *arena, NnError *error);
void nn_float_taps_fill(NnFloatTaps *float_taps, const NnWeights *weights,
                        const NnFloatTapsLayout *layout);

/* Builds the taps for `n` float32 outputs. Leaves `n_taps` at 0 if the taps are too far apart. The
 * kernel may read 3 floats past a tap. */
NnStatus nn_near_taps_make(NnNearTaps *near_taps, const NnFloatTaps *float_taps, size_t n,
                           int zero_at, NnArena *arena, NnError *error);
