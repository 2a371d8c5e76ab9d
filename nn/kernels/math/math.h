#pragma once

#include "nn/kernels/isa.h"

typedef struct {
} NnMathKernels;

NN_DECLARE_FILLERS(nn_math_kernels, NnMathKernels);
