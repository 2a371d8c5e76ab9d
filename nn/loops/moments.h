// SPDX-License-Identifier: LGPL-2.1-or-later
/* Numerically stable means and variances: float32 sums of short blocks, taken about a pivot near
 * the mean and merged in double. */
#pragma once

#include "nn/loops/storage.h"

/* Moments of the stored numbers. `squares` is the sum of squared deviations from the mean.
 * Zero-initialize it. */
typedef struct {
    double count, mean, squares;
} NnMoments;

typedef struct {
    const NnPrecision *precision, *doubles;
    NnStorage storage; /* With a scale of 1. */
    double scale;      /* Of the input. */
    double zero;
    bool about_zero;             /* For RMS: the mean is taken to be 0. */
    double min_reliable_squares; /* A smaller sum of squares may have underflowed, and epsilon won't
                             hide it. */
} NnMomentLoop;

NnMomentLoop nn_moment_loop(const NnPlan *plan, bool about_zero, double epsilon);

void nn_moments_join(NnMoments *total, NnMoments part);

/* Measures `n_runs` runs of `n` elements, one after the other. A run's rounding may depend on those
 * before it. */
void nn_moments_of_runs(const NnMomentLoop *loop, const void *tensor, size_t at, size_t n,
                        size_t n_runs, NnMoments *moments);

static inline NnMoments nn_moments_of_run(const NnMomentLoop *loop, const void *tensor, size_t at,
                                          size_t n)
{
    NnMoments moments = {0};
    nn_moments_of_runs(loop, tensor, at, n, 1, &moments);
    return moments;
}

#define NN_MOMENT_ROWS ((size_t)256)

/* Rows of `channels` runs of `inner` elements. `period` is a whole number of rows. */
typedef struct {
    size_t channels, inner, period;
} NnInterleaving;

size_t nn_moments_scratch_bytes(void);
/* Writes each channel's moments over `n` elements: whole rows, and NN_MOMENT_ROWS periods at most.
 */
void nn_moments_of_channels(const NnMomentLoop *loop, const NnInterleaving *shape,
                            const void *tensor, size_t at, size_t n, NnMoments *moments,
                            void *scratch);

/* In real units. */
static inline double nn_moments_mean(const NnMomentLoop *loop, const NnMoments *moments)
{
    return (moments->mean - loop->zero) * loop->scale;
}

static inline double nn_moments_variance(const NnMomentLoop *loop, const NnMoments *moments)
{
    return moments->squares / moments->count * loop->scale * loop->scale;
}
