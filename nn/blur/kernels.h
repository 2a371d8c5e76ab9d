// SPDX-License-Identifier: LGPL-2.1-or-later
/* The loops that hide part of a picture. They work on bytes, so they serve every layout. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "nn/cpu.h"
#include "nn/kernels/isa.h"

/* So many rows of bytes fit in a 16-bit sum. */
#define NN_MAX_SUMMED_ROWS 256

#define NN_SPLINE_BITS 7
#define NN_SPLINE_ONE (1 << NN_SPLINE_BITS)

/* For three neighbouring cells. They add up to NN_SPLINE_ONE, and each is less than that. */
typedef struct {
    uint8_t before, own, after;
} NnSplineWeights;

/* One cell's stretch of a row. For the cell before, itself and the one after, there is a mean for
 * each byte of a position, and a weight for each byte of the stretch. */
typedef struct {
    size_t step; /* The bytes of a position: 1 to 4. */
    const uint8_t *means[3], *weights[3];
} NnCellSpline;

/* Rows of one row of cells. Each is a weighted mean of the same three stretched rows. */
typedef struct {
    const uint8_t *before, *own, *after;
    const NnSplineWeights *weights; /* For each row. */
    size_t n_rows;
} NnRowSpline;

typedef struct {
    /* Adds each of `n` columns of bytes to its sum. */
    void (*add_rows)(const uint8_t *rows, ptrdiff_t stride, size_t n_rows, uint16_t *sums,
                     size_t n);
    /* Writes `n` bytes of each row. The output overlaps none of the spline's rows. */
    void (*blend_rows)(const NnRowSpline *spline, uint8_t *output, ptrdiff_t stride, size_t n);
    /* Writes `n` bytes, which are whole positions. */
    void (*blend_cells)(const NnCellSpline *spline, uint8_t *output, size_t n);
} NnBlurKernels;

NN_DECLARE_KERNEL_INITS(nn_blur_kernels, NnBlurKernels);
void nn_blur_kernels_init(NnBlurKernels *kernels, NnSimd simd);

/* In plain C, for what the vector loops leave over. */
void nn_blur_add_rows(const uint8_t *rows, ptrdiff_t stride, size_t n_rows, uint16_t *sums,
                      size_t n);
void nn_blur_blend_rows(const NnRowSpline *spline, uint8_t *output, ptrdiff_t stride, size_t n);
void nn_blur_blend_cells(const NnCellSpline *spline, uint8_t *output, size_t n);

/* A position of 1, 2 or 4 bytes, repeated through a word. */
static inline uint32_t nn_blur_repeat_position(const uint8_t *bytes, size_t step)
{
    uint32_t word = 0;
    for (size_t i = 0; i < 4; i++)
        word |= (uint32_t)bytes[i & (step - 1)] << 8 * i;
    return word;
}
