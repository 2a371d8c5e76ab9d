#include "nn/kernels/image/image.h"

void NN_ISA_NAME(nn_image_kernels)(NnImageKernels *kernels)
{
}
