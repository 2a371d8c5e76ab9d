// SPDX-License-Identifier: LGPL-2.1-or-later
/* The weights that resample one axis of a picture. */
#pragma once

#include <stdbool.h>

#include "nn/arena.h"
#include "nn/image/frame.h"
#include "nn/kernels/image/image.h"

/* NN_METHOD_AUTO is for settings, and never in an NnFilter. */
typedef enum { NN_METHOD_AUTO, NN_NEAREST, NN_BILINEAR, NN_BICUBIC, NN_LANCZOS, NN_AREA } NnMethod;

/* Names by value, ending in NULL. */
extern const char *const nn_method_names[];

typedef struct {
    NnMethod method;
    bool antialias; /* Pillow's filters, which widen when shrinking; or else OpenCV's. */
} NnFilter;

/* `size` pixels from `start` are resized to `resized`, of which `count` from `first` are wanted. */
typedef struct {
    int start, size;
    int resized, first, count;
    bool flipped;
    NnSiting siting;
} NnAxis;

/* Output i is the sum over t < lengths[i] of sample[firsts[i] + t] * values[i * stride + t].
 * `firsts` and `lengths` repeat the last output's, up to a multiple of NN_SHORT_GROUP. */
typedef struct {
    int count, stride;
    int *firsts, *lengths;
    double *values;
    int most_taps;
    int begin, end; /* Of the samples that are used. */
    bool has_negative;
    /* After nn_weights_compute_triangles(), these stand in for `values`: each first tap's signed
     * distance from its output's center, and the distance at which a tap's weight reaches 0. */
    float *distances, radius;
} NnWeights;

/* The maximum number of weights for an axis of up to `size` pixels and `count` outputs. */
size_t nn_weights_capacity(int size, int count);
NnStatus nn_weights_allocate(NnWeights *weights, int size, int count, NnArena *arena,
                             NnError *error);
void nn_weights_compute(NnWeights *weights, NnFilter filter, const NnAxis *axis);

/* The same for a bilinear filter, but cheap enough for small regions: it leaves `values` unset, so
 * the weights can only be rounded. Returns false, having done nothing, for another filter
 * or a very wide one. */
bool nn_weights_compute_triangles(NnWeights *weights, NnFilter filter, const NnAxis *axis);

/* One tap's weight, as a whole number, for four neighbouring outputs (a quad). */
typedef int16_t NnQuadWeights __attribute__((vector_size(4 * sizeof(int16_t))));

/* Each quad has this many taps. Those beyond an output's length have no weight. */
static inline size_t nn_quad_taps(const NnWeights *weights)
{
    return NN_ROUND_UP((size_t)weights->most_taps, 2);
}

/* The most NnQuadWeights for an axis of up to `size` pixels and `count` outputs. */
size_t nn_quad_weights_capacity(int size, int count);
/* Fills quads[quad][tap], so that each output's weights sum to exactly `one`. */
void nn_weights_round(const NnWeights *weights, int one, NnQuadWeights *quads);

/* A filter of at most two taps and no negative weight. Output i lies at `at[i]`, counted in
 * 1/NN_WEIGHT_ONE from sample 0. The last position is repeated NN_POSITION_SLACK times. */
#define NN_POSITION_SLACK 16
typedef struct {
    int count;
    int32_t *at;
    int begin, end; /* Of the samples that are used. */
} NnPositions;

/* Computes the positions directly, which is cheap enough for small regions. Returns false unless
 * the filter is bilinear and isn't widened for antialiasing. */
bool nn_positions_compute(NnPositions *positions, NnFilter filter, const NnAxis *axis);
/* Returns false if the weights have more than two taps, or a negative one. */
bool nn_positions_from_weights(NnPositions *positions, const NnWeights *weights);
