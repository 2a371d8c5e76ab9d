// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "nn/kernels/norm/norm.h"
#include "nn/kernels/scalar.h"

static inline Scalar clamped(Scalar y, const NnClamp *clamp)
{
    if (!clamp)
        return y;
    return y < (Scalar)clamp->low    ? (Scalar)clamp->low
           : y > (Scalar)clamp->high ? (Scalar)clamp->high
                                     : y;
}

static void apply_line(const void *from, void *to, size_t n, const NnAffine *affine,
                       const NnClamp *clamp)
{
    const Scalar *x = from;
    Scalar *y = to, mean = (Scalar)affine->mean, scale = (Scalar)affine->scale,
           offset = (Scalar)affine->offset;
    for (size_t i = 0; i < n; i++)
        y[i] = clamped((x[i] - mean) * scale + offset, clamp);
}

static void apply_lines(const void *from, void *to, size_t n, const NnAffineArrays *table,
                        const NnClamp *clamp)
{
    const Scalar *x = from, *mean = table->mean, *scale = table->scale, *offset = table->offset;
    Scalar *y = to;
    for (size_t start = 0; start < n; start += table->period)
        for (size_t i = 0; i < table->period && start + i < n; i++)
            y[start + i] =
                clamped((x[start + i] - (mean ? mean[i] : 0)) * scale[i] + offset[i], clamp);
}

static void affine_then_weights(const void *from, void *to, size_t n, const NnAffine *affine,
                                const void *gamma, const void *beta, const NnClamp *clamp)
{
    Scalar *y = to;
    apply_line(from, to, n, affine, NULL);
    for (size_t i = 0; i < n; i++)
        y[i] = clamped(y[i] * ((const Scalar *)gamma)[i] + ((const Scalar *)beta)[i], clamp);
}

static NnSums strided_sums(const Scalar *x, size_t n, size_t stride, double pivot)
{
    NnSums sums = {0};
    for (size_t i = 0; i < n; i++) {
        double deviation = x[i * stride] - pivot;
        sums.sum += deviation;
        sums.squares += deviation * deviation;
    }
    return sums;
}

static NnSums row_sums(const void *x, size_t n, double pivot)
{
    return strided_sums(x, n, 1, pivot);
}

static void column_sums(const void *x, size_t rows, size_t stride, size_t width, const void *pivots,
                        void *sums, void *squares)
{
    for (size_t i = 0; i < width; i++) {
        NnSums column =
            strided_sums((const Scalar *)x + i, rows, stride, ((const Scalar *)pivots)[i]);
        ((Scalar *)sums)[i] += (Scalar)column.sum;
        ((Scalar *)squares)[i] += (Scalar)column.squares;
    }
}

static void lrn(const NnLrnWindow *window, void *to, const NnLrn *constants, NnUpcoming next)
{
    const Scalar *x = window->channels[window->own];
    Scalar *y = to;
    for (size_t row = 0; row < window->n_rows; row++) {
        for (size_t i = row * window->stride, end = i + window->n; i < end; i++) {
            double squares = 0;
            for (size_t k = 0; k < window->count; k++) {
                double value = ((const Scalar *)window->channels[k])[i];
                squares += value * value;
            }
            *y++ =
                (Scalar)(x[i] / pow(constants->bias + constants->alpha * squares, constants->beta));
        }
    }
}

#if !defined(NN_DOUBLES)
void nn_lrn_in_double(const NnLrnWindow *window, float *y, const NnLrn *constants)
{
    lrn(window, y, constants, (NnUpcoming){0});
}
#endif

void SCALAR_INIT(norm)(NnNormKernels *kernels)
{
    *kernels = (NnNormKernels){.affine_then_weights = affine_then_weights,
                               .sums = row_sums,
                               .column_sums = column_sums,
                               .lrn = lrn};
    kernels->affine[SCALAR_TYPE] = apply_line;
    kernels->affine_arrays[SCALAR_TYPE] = apply_lines;
}
