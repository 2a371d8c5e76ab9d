#include "nn/kernels/move/move.h"

void NN_ISA_NAME(nn_move_kernels)(NnMoveKernels *kernels)
{
}
