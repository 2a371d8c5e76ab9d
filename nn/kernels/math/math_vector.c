#include "nn/kernels/math/math.h"

void NN_ISA_NAME(nn_math_kernels)(NnMathKernels *kernels)
{
}
