#include "nn/kernels/move/move.h"

void nn_move_kernels_c(NnMoveKernels *kernels)
{
}
