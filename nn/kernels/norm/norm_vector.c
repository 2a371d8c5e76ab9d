#include "nn/kernels/norm/norm.h"

void NN_ISA_NAME(nn_norm_kernels)(NnNormKernels *kernels)
{
}
