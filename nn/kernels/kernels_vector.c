// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/kernels.h"

void NN_ISA_NAME(nn_kernels)(NnKernels *kernels)
{
    NN_ISA_NAME(nn_number_kernels)(&kernels->floats.number);
    NN_ISA_NAME(nn_norm_kernels)(&kernels->floats.norm);
    NN_ISA_NAME(nn_math_kernels)(&kernels->floats.math);
    NN_ISA_NAME(nn_bitmap_kernels)(&kernels->bitmap);
    NN_ISA_NAME(nn_fixed_kernels)(&kernels->fixed);
    NN_ISA_NAME(nn_resample_kernels)(&kernels->image);
    NN_ISA_NAME(nn_color_kernels)(&kernels->image);
    NN_ISA_NAME(nn_warp_kernels)(&kernels->image);
    NN_ISA_NAME(nn_develop_kernels)(&kernels->image);
    NN_ISA_NAME(nn_mask_kernels)(&kernels->mask);
    NN_ISA_NAME(nn_move_kernels)(&kernels->move);
}
