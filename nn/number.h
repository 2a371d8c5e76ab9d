/* Between stored numbers and the values that they stand for, a block at a time.
 * Only `type` and `quant` of the tensor matter. Storing to an integer type rounds half to even
 * and saturates, and NaN stores as the zero point. Pointers are aligned to their element. */
#pragma once

#include "nn/kernels/kernels.h"
#include "nn/tensor.h"

void nn_load_floats(const NnKernels *kernels, const NnTensor *format, const void *stored,
                    float *values, size_t count);
void nn_store_floats(const NnKernels *kernels, const NnTensor *format, const float *values,
                     void *stored, size_t count);

void nn_load_doubles(const NnTensor *format, const void *stored, double *values, size_t count);
void nn_store_doubles(const NnTensor *format, const double *values, void *stored, size_t count);
