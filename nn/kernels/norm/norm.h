#pragma once

#include "nn/kernels/isa.h"

typedef struct {
} NnNormKernels;

NN_DECLARE_FILLERS(nn_norm_kernels, NnNormKernels);
