// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/kernels.h"

void nn_kernels_c(NnKernels *kernels)
{
    kernels->floats = (NnPrecision){NN_FLOAT32, sizeof(float)};
    nn_number_kernels_c(&kernels->floats.number);
    nn_norm_kernels_c(&kernels->floats.norm);
    nn_math_kernels_c(&kernels->floats.math);
    kernels->doubles = (NnPrecision){NN_FLOAT64, sizeof(double)};
    nn_number_kernels_doubles(&kernels->doubles.number);
    nn_norm_kernels_doubles(&kernels->doubles.norm);
    nn_math_kernels_doubles(&kernels->doubles.math);
    nn_bitmap_kernels_c(&kernels->bitmap);
    nn_fixed_kernels_c(&kernels->fixed);
    nn_image_kernels_c(&kernels->image);
    nn_mask_kernels_c(&kernels->mask);
    nn_move_kernels_c(&kernels->move);
}

void nn_kernels_init(NnKernels *kernels, NnSimd simd)
{
    *kernels = (NnKernels){.simd = simd};
    nn_kernels_c(kernels);
#if defined(__x86_64__)
    if (simd == NN_SIMD_AVX2)
        nn_kernels_avx2(kernels);
#endif
#if defined(__aarch64__) || defined(__arm__)
    if (simd == NN_SIMD_NEON)
        nn_kernels_neon(kernels);
#endif
#if defined(__arm__)
    if (simd == NN_SIMD_FP16)
        nn_kernels_fp16(kernels);
#endif
}

NnStatus nn_kernels_choose(NnKernels *kernels, NnError *error)
{
    NnSimd simd = NN_SIMD_NONE;
    NN_TRY(nn_simd_choose(&simd, error));
    nn_kernels_init(kernels, simd);
    return NN_OK;
}
