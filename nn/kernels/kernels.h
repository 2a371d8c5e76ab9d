// SPDX-License-Identifier: LGPL-2.1-or-later
/* The table of inner loops. No kernel touches a byte outside its buffers. */
#pragma once

#include "nn/cpu.h"
#include "nn/kernels/bitmap/bitmap.h"
#include "nn/kernels/fixed/fixed.h"
#include "nn/kernels/image/image.h"
#include "nn/kernels/mask/mask.h"
#include "nn/kernels/math/math.h"
#include "nn/kernels/move/move.h"
#include "nn/kernels/norm/norm.h"
#include "nn/kernels/number/number.h"

/* The kernels that compute in one precision: float32, or double where float32 would lose digits. An
 * operator is written once over this table, and so serves both. */
typedef struct {
    NnType type;
    size_t size;
    NnNumberKernels number;
    NnNormKernels norm;
    NnMathKernels math;
} NnPrecision;

typedef struct {
    NnSimd simd;
    NnPrecision floats, doubles;
    NnBitmapKernels bitmap;
    NnFixedKernels fixed;
    NnImageKernels image;
    NnMaskKernels mask;
    NnMoveKernels move;
} NnKernels;

/* Fills the table with the plain C kernels, then overrides those that `simd` implements. The CPU
 * must support `simd`. */
void nn_kernels_init(NnKernels *kernels, NnSimd simd);

/* The same, for the set that nn_simd_choose() picks. */
NnStatus nn_kernels_choose(NnKernels *kernels, NnError *error);

NN_DECLARE_KERNEL_INITS(nn_kernels, NnKernels);
