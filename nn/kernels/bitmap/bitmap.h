// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns a map of scores into one bit for each pixel. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "nn/kernels/isa.h"

#define NN_WORD_BITS ((size_t)32)

typedef struct {
    /* Bit i % 32 of words[i / 32] says whether x[i] > threshold. The last word's other bits are 0.
     * The threshold is a normal number. */
    void (*binarize)(const float *x, size_t n, float threshold, uint32_t *words);
} NnBitmapKernels;

NN_DECLARE_KERNEL_INITS(nn_bitmap_kernels, NnBitmapKernels);
