/* Filter weights, laid out as the kernels read them. Tables are allocated once, for the largest
 * axis, and filled for each geometry. Positions count from sample `origin`. */
#pragma once

#include "nn/image/filter.h"
#include "nn/kernels/image/image.h"

/* Samples lie `step` bytes apart, in a row of `bytes`: a window or more. Unless `gap` is 0, another
 * component's lie that many bytes after them. */
typedef struct {
    int origin, step, bytes, gap;
} NnPickLayout;

NnStatus nn_picks_allocate(NnPicks *picks, int count, NnArena *arena, NnError *error);
/* For at most two taps. */
void nn_picks_fill(NnPicks *picks, const NnWeights *weights, const NnPickLayout *layout);

NnStatus nn_taps_allocate(NnTaps *taps, int size, int count, NnArena *arena, NnError *error);
/* `rounded` is room for one output's weights. */
void nn_taps_fill(NnTaps *taps, const NnWeights *weights, int origin, int *rounded);

NnStatus nn_slides_allocate(NnSlides *slides, int count, NnArena *arena, NnError *error);
/* False where the row shrinks too much for them. */
bool nn_slides_fill(NnSlides *slides, const NnWeights *weights, int origin);

/* The arguments of the `filter` kernel. */
typedef struct {
    size_t n_taps;
    int *at;
    void *weights;
} NnGather;

/* Where the samples lie among the reals of a row. Each is `channels` reals, filtered alike. */
typedef struct {
    int origin, step, channels;
    int zero_at; /* A real that is 0, for unused taps: a weight of 0 would let a NaN through. */
    size_t real_size;
} NnGatherLayout;

NnStatus nn_gather_allocate(NnGather *gather, size_t outputs, size_t taps, size_t real_size,
                            NnArena *arena, NnError *error);
void nn_gather_fill(NnGather *gather, const NnWeights *weights, const NnGatherLayout *layout);
