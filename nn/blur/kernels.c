// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/blur/kernels.h"

void nn_blur_add_rows(const uint8_t *rows, ptrdiff_t stride, size_t n_rows, uint16_t *sums,
                      size_t n)
{
    for (size_t y = 0; y < n_rows; y++) {
        const uint8_t *row = rows + (ptrdiff_t)y * stride;
        for (size_t i = 0; i < n; i++)
            sums[i] += row[i];
    }
}

static uint8_t blend(uint8_t before, uint8_t own, uint8_t after, NnSplineWeights weights)
{
    int sum = before * weights.before + own * weights.own + after * weights.after;
    return (uint8_t)((sum + NN_SPLINE_ONE / 2) >> NN_SPLINE_BITS);
}

void nn_blur_blend_rows(const NnRowSpline *spline, uint8_t *output, ptrdiff_t stride, size_t n)
{
    const NnRowSpline s = *spline;
    for (size_t y = 0; y < s.n_rows; y++) {
        const NnSplineWeights weights = s.weights[y];
        uint8_t *row = output + (ptrdiff_t)y * stride;
        for (size_t i = 0; i < n; i++)
            row[i] = blend(s.before[i], s.own[i], s.after[i], weights);
    }
}

void nn_blur_blend_cells(const NnCellSpline *spline, uint8_t *output, size_t n)
{
    const NnCellSpline s = *spline;
    for (size_t k = 0; k < s.step; k++) {
        const uint8_t before = s.means[0][k], own = s.means[1][k], after = s.means[2][k];
        for (size_t i = k; i < n; i += s.step)
            output[i] = blend(before, own, after,
                              (NnSplineWeights){s.weights[0][i], s.weights[1][i], s.weights[2][i]});
    }
}

void nn_blur_kernels_init(NnBlurKernels *kernels, NnSimd simd)
{
    *kernels = (NnBlurKernels){nn_blur_add_rows, nn_blur_blend_rows, nn_blur_blend_cells};
#if defined(__x86_64__)
    if (simd == NN_SIMD_AVX2)
        nn_blur_kernels_avx2(kernels);
#endif
#if defined(__aarch64__) || defined(__arm__)
    if (simd == NN_SIMD_NEON)
        nn_blur_kernels_neon(kernels);
#endif
#if defined(__arm__)
    if (simd == NN_SIMD_FP16)
        nn_blur_kernels_fp16(kernels);
#endif
}
