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

void nn_blur_blend_rows(const uint8_t *before, const uint8_t *own, const uint8_t *after,
                        NnSplineWeights weights, uint8_t *output, size_t n)
{
    for (size_t i = 0; i < n; i++)
        output[i] = nn_spline_blend(before[i], own[i], after[i], weights);
}

void nn_blur_kernels_init(NnBlurKernels *kernels, NnSimd simd)
{
    *kernels = (NnBlurKernels){nn_blur_add_rows, nn_blur_blend_rows};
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
