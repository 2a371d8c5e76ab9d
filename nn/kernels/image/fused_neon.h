// SPDX-License-Identifier: LGPL-2.1-or-later
/* How the fused kernels read 16 pixels on NEON. fused_avx2.h has the contracts.
 *
 * Structured loads separate the taps, since a table lookup costs a Cortex-A72 as much as three
 * other instructions. */
#pragma once

#include "nn/kernels/image/fused.h"
#include "nn/kernels/vector.h"

#define TAKES_SHORTCUTS 1
#define HAS_PACKING_ORDER 0

typedef struct {
    uint8x16_t of[2][2][2];
    NnTapShortcut shortcut;
} ChromaWeights;

NN_INLINE ChromaWeights chroma_weights(const NnFusedRow *row, NnTapShortcut shortcut)
{
    ChromaWeights weights = {.shortcut = shortcut};
    UNROLLED (i, 8)
        weights.of[i / 4][i / 2 % 2][i % 2] = vdupq_n_u8(row->weights[i / 4][i / 2 % 2][i % 2]);
    return weights;
}

NN_INLINE void load_luma(size_t ratio, const uint8_t *const rows[2], Shorts levels[2])
{
    if (ratio == 2) {
        UNROLLED (half, 2) {
            uint16x8_t sum = vpaddlq_u8(vld1q_u8(rows[0] + 16 * half));
            sum = vpadalq_u8(sum, vld1q_u8(rows[1] + 16 * half));
            levels[half] = s_sub(s_shift_up((Shorts)sum, 4), s_set(128 * NN_LEVEL_ONE));
        }
        return;
    }
    Bytes centered =
        b_flip((Bytes)(ratio == 1 ? vld1q_u8(rows[0]) : vld3q_u8(rows[0]).val[1]), 128);
    levels[0] = vshll_n_s8(vget_low_s8(centered), 6);
    levels[1] = vshll_n_s8(vget_high_s8(centered), 6);
}

/* Adds 16 products to two vectors of sums, or with `is_first` starts the sums. */
NN_INLINE void weigh(bool is_first, uint8x16_t bytes, uint8x16_t weight, uint16x8_t sums[2])
{
    uint8x8_t low = vget_low_u8(bytes), low_weight = vget_low_u8(weight);
    sums[0] = is_first ? vmull_u8(low, low_weight) : vmlal_u8(sums[0], low, low_weight);
#if defined(__aarch64__)
    sums[1] = is_first ? vmull_high_u8(bytes, weight) : vmlal_high_u8(sums[1], bytes, weight);
#else
    uint8x8_t high = vget_high_u8(bytes);
    sums[1] = is_first ? vmull_u8(high, low_weight) : vmlal_u8(sums[1], high, low_weight);
#endif
}

/* At 2:1 each output has its own sample and the next, so the components are separated first. */
NN_INLINE void weigh_by_component(size_t n_rows, const uint8_t *const rows[2],
                                  const ChromaWeights *weights, uint16x8_t sums[2][2])
{
    UNROLLED (y, n_rows) {
        UNROLLED (tap, 2) {
            uint8x16x2_t samples = vld2q_u8(rows[y] + 2 * tap);
            UNROLLED (k, 2)
                weigh(!y && !tap, samples.val[k], weights->of[y][0][tap], sums[k]);
        }
    }
}

/* At odd ratios the even and the odd outputs are weighed apart, with both components together. A
 * transposition then puts the outputs in order and separates the components. */
NN_INLINE void weigh_by_parity(size_t ratio, size_t n_rows, const uint8_t *const rows[2],
                               const ChromaWeights *weights, uint16x8_t sums[2][2])
{
    uint16x8_t by_parity[2][2];
    UNROLLED (y, n_rows) {
        uint16x8x3_t samples;
        if (ratio == 3)
            samples = vld3q_u16((const void *)rows[y]);
        UNROLLED (i, ratio == 1 ? 3 : 0)
            samples.val[i] = (uint16x8_t)vld1q_u8(rows[y] + 2 * i);
        UNROLLED (tap, 2)
            UNROLLED (parity, 2) {
                const size_t first_tap = parity && weights->shortcut == NN_SKIPS_TAP;
                if (tap >= first_tap)
                    weigh(!y && tap == first_tap, (uint8x16_t)samples.val[parity + tap],
                          weights->of[y][parity][tap], by_parity[parity]);
            }
    }
    UNROLLED (half, 2) {
        uint16x8x2_t components = vtrnq_u16(by_parity[0][half], by_parity[1][half]);
        UNROLLED (k, 2)
            sums[k][half] = components.val[k];
    }
}

/* The same at 1:1, where the middle sample's products serve both parities. It gives levels. */
NN_INLINE void weigh_around_middle(const uint8_t *const rows[2], const ChromaWeights *weights,
                                   Shorts levels[2][2])
{
    uint16x8_t sums[2][2];
    UNROLLED (y, 2)
        weigh(!y, vld1q_u8(rows[y] + 2), weights->of[y][0][1], sums[0]);
    UNROLLED (half, 2)
        sums[1][half] = sums[0][half] -= 128 * NN_LEVEL_ONE;
    UNROLLED (y, 2)
        UNROLLED (parity, 2)
            weigh(false, vld1q_u8(rows[y] + 4 * parity), weights->of[y][0][0], sums[parity]);
    UNROLLED (half, 2) {
        const int16x8x2_t components = vtrnq_s16((Shorts)sums[0][half], (Shorts)sums[1][half]);
        UNROLLED (k, 2)
            levels[k][half] = components.val[k];
    }
}

NN_INLINE void load_chroma(size_t ratio, size_t n_rows, const uint8_t *const rows[2],
                           const ChromaWeights *weights, Shorts levels[2][2])
{
    if (weights->shortcut == NN_SHARES_TAP) {
        weigh_around_middle(rows, weights, levels);
        return;
    }
    uint16x8_t sums[2][2];
    if (ratio == 2)
        weigh_by_component(n_rows, rows, weights, sums);
    else
        weigh_by_parity(ratio, n_rows, rows, weights, sums);
    UNROLLED (k, 2)
        UNROLLED (half, 2)
            levels[k][half] = s_sub((Shorts)sums[k][half], s_set(128 * NN_LEVEL_ONE));
}

/* A multiplication takes its factor from a lane, so four factors need one register. */
typedef int16x4_t Factors;

NN_INLINE Factors factors_of(int16_t a, int16_t b, int16_t c, int16_t d)
{
    return (Factors){a, b, c, d};
}

#define s_mul_factor(x, factors, index) vqrdmulhq_lane_s16(x, factors, index)
