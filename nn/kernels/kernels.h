/* The table of inner loops. No kernel touches a byte outside its buffers. */
#pragma once

#include "nn/cpu.h"
#include "nn/kernels/image/image.h"
#include "nn/kernels/math/math.h"
#include "nn/kernels/move/move.h"
#include "nn/kernels/norm/norm.h"
#include "nn/kernels/number/number.h"

typedef struct {
    NnSimd simd;
    NnImageKernels image;
    NnNumberKernels number;
    NnNormKernels norm;
    NnMoveKernels move;
    NnMathKernels math;
} NnKernels;

/* Fills the table with plain C, then with what `simd`, a supported set, does better. */
void nn_kernels_init(NnKernels *kernels, NnSimd simd);

/* The same, for the set that nn_simd_choose() picks. */
NnStatus nn_kernels_choose(NnKernels *kernels, NnError *error);

NN_DECLARE_FILLERS(nn_kernels, NnKernels);
