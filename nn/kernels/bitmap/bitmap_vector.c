// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/bitmap/bitmap.h"
#include "nn/kernels/vector.h"

#define VECTORS_PER_WORD (NN_WORD_BITS / LANES)

#if defined(__AVX2__)
NN_INLINE uint32_t binarize_word(const float *x, Floats threshold)
{
    uint32_t word = 0;
    UNROLLED (k, VECTORS_PER_WORD)
        word |= (uint32_t)_mm256_movemask_ps(v_less(threshold, v_load(x + k * LANES))) << k * LANES;
    return word;
}
#else
/* NEON has no instruction that gathers a mask's bits. Each lane collects its own, and the lanes are
 * then added. */
NN_INLINE uint32_t binarize_word(const float *x, Floats threshold)
{
    const uint32x4_t first_bits = {1, 2, 4, 8};
    uint32x4_t bits = vdupq_n_u32(0);
    UNROLLED (k, VECTORS_PER_WORD)
        bits = vbslq_u32(first_bits << k * LANES,
                         v_less_flushing(threshold, v_load(x + k * LANES), false), bits);
    uint32x2_t halves = vadd_u32(vget_low_u32(bits), vget_high_u32(bits));
    return vget_lane_u32(vpadd_u32(halves, halves), 0);
}
#endif

static void binarize(const float *x, size_t n, float threshold, uint32_t *words)
{
    const Floats thresholds = v_set(threshold);
    for (; n >= NN_WORD_BITS; n -= NN_WORD_BITS, x += NN_WORD_BITS) {
        prefetch_stream(x, NN_WORD_BITS * sizeof *x);
        *words++ = binarize_word(x, thresholds);
    }
    if (!n)
        return;
    float tail[NN_WORD_BITS] = {0};
    memcpy(tail, x, n * sizeof *x);
    *words = binarize_word(tail, thresholds) & ((1U << n) - 1);
}

void NN_ISA_NAME(nn_bitmap_kernels)(NnBitmapKernels *kernels)
{
    *kernels = (NnBitmapKernels){.binarize = binarize};
}
