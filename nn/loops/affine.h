// SPDX-License-Identifier: LGPL-2.1-or-later
/* The loop that all the normalizations end in: y = clamp((x - mean) * scale + offset).
 *
 * The affine map works on stored numbers, so that quantization is free: x is the raw input, and y
 * lacks only the output's zero point. Each map runs in the narrowest arithmetic that is accurate
 * enough. */
#pragma once

#include "nn/loops/storage.h"

typedef struct {
    const NnKernels *kernels;
    const NnPrecision *precision;
    NnStorage in, out;      /* With a scale of 1. */
    NnStorage described_in; /* With the input's real scale. */
    double out_gain;        /* 1 over the output's scale. */
    NnClamp limits;         /* In stored steps. */
    const NnClamp *clamp;
    bool may_be_fixed;
} NnAffineLoop;

/* `low` and `high` are real values, and may be infinite. */
void nn_affine_init(NnAffineLoop *loop, const NnPlan *plan, double low, double high);

/* The map of (x - mean) * scale + offset, with all in real units. */
static inline NnAffine nn_affine_fold(const NnAffineLoop *loop, double mean, double scale,
                                      double offset)
{
    return (NnAffine){mean / loop->described_in.scale + loop->described_in.zero,
                      scale * loop->described_in.scale * loop->out_gain, offset * loop->out_gain};
}

/* Rewrites a map for float32, given terms that may cancel by up to `magnitude`. Returns false, with
 * the map unchanged, if float32 isn't accurate enough. */
bool nn_affine_narrow(NnAffine *affine, double magnitude);

/* Terms of this size cancel to within 1e-5 in float32. */
#define NN_SAFE_MAGNITUDE 32

void nn_affine_run(const NnAffineLoop *loop, NnAffine affine, const NnBuffers *buffers, size_t at,
                   size_t n);

/* Maps that repeat every `row` elements: each of the channels in turn, `inner` times. */
typedef struct {
    size_t channels, inner, period;
    const NnPrecision *precision; /* NULL for fixed point. */
    bool centered;
    void *mean, *scale, *offset;
} NnAffineTable;

/* A multiple of `row` that suits the vector kernels. */
size_t nn_affine_period(size_t row);
size_t nn_affine_table_bytes(size_t channels, size_t inner);
/* Makes a table in `memory`, from a map for each channel. */
NnAffineTable nn_affine_table(const NnAffineLoop *loop, const NnAffine *affines, size_t channels,
                              size_t inner, void *memory);
/* `at` is the start of a row. */
void nn_affine_run_table(const NnAffineLoop *loop, const NnAffineTable *table,
                         const NnBuffers *buffers, size_t at, size_t n);
