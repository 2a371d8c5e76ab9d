// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/bitmap/bitmap.h"

static void binarize(const float *x, size_t n, float threshold, uint32_t *words)
{
    for (size_t first = 0; first < n; first += NN_WORD_BITS) {
        uint32_t word = 0;
        for (size_t bit = 0; bit < NN_WORD_BITS && first + bit < n; bit++)
            word |= (uint32_t)(x[first + bit] > threshold) << bit;
        *words++ = word;
    }
}

void nn_bitmap_kernels_c(NnBitmapKernels *kernels)
{
    *kernels = (NnBitmapKernels){.binarize = binarize};
}
