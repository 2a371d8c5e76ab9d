// SPDX-License-Identifier: LGPL-2.1-or-later
/* Kernels that resize 8-bit YUV by a whole ratio and convert its colour in one pass, in registers.
 * They compute the same levels as the kernels of image.h, and mix them in the same way. */
#pragma once

#include "nn/kernels/image/image.h"

#define NN_MAX_FUSED_RATIO 3

/* What one output row is made from, at a ratio r.
 *
 * Output i's luma is the middle of the r by r samples from column r * i: one sample of luma[0], or
 * at 2:1 the mean of four from both rows.
 *
 * A row of chroma has the mix's inputs 1 and 2 in turn, a byte of each for a sample. Outputs 2 * k
 * and 2 * k + 1 share the three samples from r * k: the even output weighs the first two, and the
 * odd one the last two. Nothing else is read. */
typedef struct {
    const uint8_t *luma[2], *chroma[2];
    /* [row][parity of the output][tap]. An output's four sum to NN_LEVEL_ONE. At 2:1 both parities
     * have the same weights. */
    uint8_t weights[2][2][2];
} NnFusedRow;

/* What the weights allow a kernel to leave out. */
typedef enum {
    NN_NO_SHORTCUT,
    NN_SKIPS_TAP,  /* The odd outputs' first tap has no weight. */
    NN_SHARES_TAP, /* The middle sample has the same weight in the even and the odd output. */
} NnTapShortcut;

/* Several rows share the cost of a kernel's setup. */
#define NN_MAX_FUSED_ROWS 4

typedef struct {
    NnFusedRow rows[NN_MAX_FUSED_ROWS];
    size_t width, height; /* The width is even, and at least NN_IMAGE_MIN_RUN. */
    /* If it is false, no row gives chroma[1] any weight, and it is not read. */
    bool blends_chroma_rows;
    ptrdiff_t luma_ahead, chroma_ahead; /* Byte offsets to later rows, for prefetching. */
} NnFusedBand;

typedef struct {
    void (*to_floats)(const NnFusedBand *band, const NnYuvMix *mix, const NnRowTarget *target);
    void (*to_bytes)(const NnFusedBand *band, const NnByteMix *mix, const NnRowTarget *target);
    /* Only resizes, into three planes of levels. */
    void (*to_levels)(const NnFusedBand *band, const NnRowTarget *target);
} NnFusedRatioKernels;

typedef struct {
    NnFusedRatioKernels ratios[NN_MAX_FUSED_RATIO]; /* From 1:1. */
    /* At 1:1 only, with the matrix in float32. */
    void (*to_precise_floats)(const NnFusedBand *band, const NnFloatMix *mix,
                              const NnRowTarget *target);

    /* These repack the rows of other formats, `n` pairs of bytes at a time. */
    void (*split_pairs)(const uint8_t *pairs, uint8_t *firsts, uint8_t *seconds, size_t n);
    void (*join_pairs)(const uint8_t *firsts, const uint8_t *seconds, uint8_t *pairs, size_t n);
    void (*swap_pairs)(const uint8_t *pairs, uint8_t *swapped, size_t n);
} NnFusedKernels;

/* There is no plain C table: without vectors, fusing gains nothing. */
NN_DECLARE_KERNEL_INITS(nn_fused_kernels, NnFusedKernels);
