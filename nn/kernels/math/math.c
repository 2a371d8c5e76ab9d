#include "nn/kernels/math/math.h"

void nn_math_kernels_c(NnMathKernels *kernels)
{
}
