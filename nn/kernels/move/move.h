#pragma once

#include "nn/kernels/isa.h"

typedef struct {
} NnMoveKernels;

NN_DECLARE_FILLERS(nn_move_kernels, NnMoveKernels);
