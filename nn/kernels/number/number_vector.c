#include "nn/kernels/number/number.h"

void NN_ISA_NAME(nn_number_kernels)(NnNumberKernels *kernels)
{
}
