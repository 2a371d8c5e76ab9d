// SPDX-License-Identifier: LGPL-2.1-or-later
#include <arm_neon.h>

#include "nn/track/kernels.h"
#include "nn/util.h"

NN_INLINE uint32_t sum_lanes(uint32x4_t lanes)
{
    uint32x2_t halves = vadd_u32(vget_low_u32(lanes), vget_high_u32(lanes));
    return vget_lane_u32(vpadd_u32(halves, halves), 0);
}

#if defined(__aarch64__)
/* Where each sample's window starts in the table. */
static const uint8_t table_starts[NN_ROW_SAMPLES] = {0,  0,  0,  0,  16, 16, 16, 16,
                                                     32, 32, 32, 32, 48, 48, 48, 48};

NN_INLINE uint8x16_t pick(const uint8_t *row, const size_t *starts, uint8x16_t indices)
{
    uint8x16x4_t table = {{vld1q_u8(row + starts[0]), vld1q_u8(row + starts[1]),
                           vld1q_u8(row + starts[2]), vld1q_u8(row + starts[3])}};
    return vqtbl4q_u8(table, indices);
}
#else
/* A table holds two windows only. */
static const uint8_t table_starts[NN_ROW_SAMPLES] = {0, 0, 0, 0, 16, 16, 16, 16,
                                                     0, 0, 0, 0, 16, 16, 16, 16};

NN_INLINE uint8x8_t pick_half(const uint8_t *row, const size_t *starts, uint8x8_t indices)
{
    uint8x16_t first = vld1q_u8(row + starts[0]), second = vld1q_u8(row + starts[1]);
    uint8x8x4_t table = {
        {vget_low_u8(first), vget_high_u8(first), vget_low_u8(second), vget_high_u8(second)}};
    return vtbl4_u8(table, indices);
}

NN_INLINE uint8x16_t pick(const uint8_t *row, const size_t *starts, uint8x16_t indices)
{
    return vcombine_u8(pick_half(row, starts, vget_low_u8(indices)),
                       pick_half(row, starts + 2, vget_high_u8(indices)));
}
#endif

static void sample(const uint8_t *const *rows, size_t n_rows, const NnSamplePattern *pattern,
                   uint8_t *samples)
{
    const NnSamplePattern own = *pattern;
    const uint8x16_t indices = vaddq_u8(vld1q_u8(own.picks), vld1q_u8(table_starts));
    for (size_t row = 0; row < n_rows; row++)
        vst1q_u8(samples + row * NN_ROW_SAMPLES, pick(rows[row], own.starts, indices));
}

static void to_ycbcr(uint8_t *const components[3], size_t n_rows)
{
    uint8_t *first = components[0], *second = components[1], *third = components[2];
    for (size_t i = 0; i < n_rows * NN_ROW_SAMPLES; i += NN_ROW_SAMPLES) {
        uint8x16_t red = vld1q_u8(first + i), blue = vld1q_u8(third + i);
        uint8x16_t luma = vrhaddq_u8(vrhaddq_u8(red, blue), vld1q_u8(second + i));
        vst1q_u8(first + i, luma);
        vst1q_u8(second + i, vrhaddq_u8(blue, vmvnq_u8(luma)));
        vst1q_u8(third + i, vrhaddq_u8(red, vmvnq_u8(luma)));
    }
}

NN_INLINE uint8x16_t add_chroma_bin(uint8x16_t bin, uint8x16_t chroma, const uint8x16_t *edges)
{
    bin = vmulq_u8(bin, vdupq_n_u8(NN_CHROMA_BINS));
    for (size_t k = 0; k < NN_CHROMA_BINS - 1; k++)
        bin = vsubq_u8(bin, vcgeq_u8(chroma, edges[k]));
    return bin;
}

static void find_bins(uint8_t *const ycbcr[3], size_t n_rows, const NnBinEdges *edges,
                      uint8_t *bins)
{
    const uint8_t *luma = ycbcr[0], *cb = ycbcr[1], *cr = ycbcr[2];
    const uint8x16_t raise = vld1q_u8(edges->luma_raise), lower = vld1q_u8(edges->luma_lower);
    uint8x16_t chroma_edges[NN_CHROMA_BINS - 1];
    for (size_t k = 0; k < NN_CHROMA_BINS - 1; k++)
        chroma_edges[k] = vld1q_u8(edges->chroma_edges[k]);
    for (size_t i = 0; i < n_rows * NN_ROW_SAMPLES; i += NN_ROW_SAMPLES) {
        uint8x16_t bin =
            vshrq_n_u8(vqsubq_u8(vqaddq_u8(vld1q_u8(luma + i), raise), lower), NN_LUMA_BIN_SHIFT);
        bin = add_chroma_bin(bin, vld1q_u8(cb + i), chroma_edges);
        vst1q_u8(bins + i, add_chroma_bin(bin, vld1q_u8(cr + i), chroma_edges));
    }
}

static int32_t dot(const int16_t *a, const int16_t *b, size_t n)
{
    int32x4_t sums[2] = {vdupq_n_s32(0), vdupq_n_s32(0)};
    for (size_t i = 0; i < n; i += 16)
        for (size_t k = 0; k < 2; k++) {
            int16x8_t first = vld1q_s16(a + i + 8 * k), second = vld1q_s16(b + i + 8 * k);
            sums[k] = vmlal_s16(sums[k], vget_low_s16(first), vget_low_s16(second));
            sums[k] = vmlal_s16(sums[k], vget_high_s16(first), vget_high_s16(second));
        }
    return (int32_t)sum_lanes(vreinterpretq_u32_s32(vaddq_s32(sums[0], sums[1])));
}

static int block_difference(const int16_t *a, const int16_t *b, size_t stride)
{
    int16x8_t sums = vdupq_n_s16(0);
    for (size_t y = 0; y < NN_BLOCK_SIDE; y++)
        sums = vabaq_s16(sums, vld1q_s16(a + y * stride), vld1q_s16(b + y * stride));
    return (int)sum_lanes(vpaddlq_u16(vreinterpretq_u16_s16(sums)));
}

void NN_ISA_NAME(nn_track_kernels)(NnTrackKernels *kernels)
{
    *kernels = (NnTrackKernels){sample, to_ycbcr, find_bins, dot, block_difference};
}
