#include "nn/kernels/norm/norm.h"

void nn_norm_kernels_c(NnNormKernels *kernels)
{
}
