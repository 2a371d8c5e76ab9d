#pragma once

#include "nn/kernels/isa.h"

typedef struct {
} NnNumberKernels;

NN_DECLARE_FILLERS(nn_number_kernels, NnNumberKernels);
