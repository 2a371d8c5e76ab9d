// SPDX-License-Identifier: LGPL-2.1-or-later
/* The loops of the normalizations. All but `lrn` may work in place. */
#pragma once

#include "nn/kernels/isa.h"
#include "nn/tensor.h"

/* Tables of constants may be read this many items past their end, and are fastest with a period
 * that is a multiple of it. */
#define NN_TABLE_STEP 32

/* y = (x - mean) * scale + offset. A mean of 0 costs nothing. */
typedef struct {
    double mean, scale, offset;
} NnAffine;

/* An affine map for each element, from arrays that repeat every `period` floats. `mean` may be
 * NULL. */
typedef struct {
    const void *mean, *scale, *offset;
    size_t period;
} NnAffineArrays;

/* A clamp leaves a NaN as it is. Kernels take NULL for no clamp. */
typedef struct {
    double low, high;
} NnClamp;

/* Sums of the deviations from a pivot, and of their squares. */
typedef struct {
    double sum, squares;
} NnSums;

/* y = x * (bias + alpha * sum of squares) ^ -beta */
typedef struct {
    double alpha, beta, bias;
} NnLrn;

/* The `count` channels that local response normalization reads, of which the one at `own` is x.
 * Each is `n_rows` rows of `n` floats, `stride` floats apart. */
typedef struct {
    const void *const *channels;
    size_t count, own;
    size_t n, n_rows, stride;
} NnLrnWindow;

/* What the caller reads and writes next, for a kernel to prefetch while it computes. */
typedef struct {
    const char *input, *output;
} NnUpcoming;

typedef struct {
    /* Indexed by the type of x and y: the table's precision, or float16 if that entry isn't NULL.
     */
    void (*affine[NN_TYPE_COUNT])(const void *x, void *y, size_t n, const NnAffine *affine,
                                  const NnClamp *clamp);
    void (*affine_arrays[NN_TYPE_COUNT])(const void *x, void *y, size_t n,
                                         const NnAffineArrays *table, const NnClamp *clamp);
    /* y[i] = affine(x[i]) * gamma[i] + beta[i] */
    void (*affine_then_weights)(const void *x, void *y, size_t n, const NnAffine *affine,
                                const void *gamma, const void *beta, const NnClamp *clamp);

    /* Sums are formed in the table's precision, so keep to about 1024 terms, or 16 rows. */
    NnSums (*sums)(const void *x, size_t n, double pivot);
    /* Adds the same for each column of dense rows. The last three are `width` floats long. */
    void (*column_sums)(const void *x, size_t rows, size_t stride, size_t width, const void *pivots,
                        void *sums, void *squares);

    /* An element's sum of squares is taken over that element of each channel. The rows of `y` are
     * dense. */
    void (*lrn)(const NnLrnWindow *window, void *y, const NnLrn *constants, NnUpcoming next);
} NnNormKernels;

NN_DECLARE_KERNEL_INITS(nn_norm_kernels, NnNormKernels);

/* The kernel `lrn` on float32, computed in double. */
void nn_lrn_in_double(const NnLrnWindow *window, float *y, const NnLrn *constants);
