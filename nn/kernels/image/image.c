#include "nn/kernels/image/image.h"

void nn_image_kernels_c(NnImageKernels *kernels)
{
}
