#pragma once

#include "nn/kernels/isa.h"

typedef struct {
} NnImageKernels;

NN_DECLARE_FILLERS(nn_image_kernels, NnImageKernels);
