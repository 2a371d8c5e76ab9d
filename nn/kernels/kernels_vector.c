#include "nn/kernels/kernels.h"

void NN_ISA_NAME(nn_kernels)(NnKernels *kernels)
{
    NN_ISA_NAME(nn_image_kernels)(&kernels->image);
    NN_ISA_NAME(nn_number_kernels)(&kernels->number);
    NN_ISA_NAME(nn_norm_kernels)(&kernels->norm);
    NN_ISA_NAME(nn_move_kernels)(&kernels->move);
    NN_ISA_NAME(nn_math_kernels)(&kernels->math);
}
