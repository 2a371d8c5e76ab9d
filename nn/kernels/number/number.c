#include "nn/kernels/number/number.h"

void nn_number_kernels_c(NnNumberKernels *kernels)
{
}
