// SPDX-License-Identifier: LGPL-2.1-or-later
#include <arm_neon.h>

#include "nn/blur/kernels.h"
#include "nn/util.h"

#define BYTES_PER_STEP 16
/* The weights of more would not fit armv7's registers. */
#define ROWS_PER_GROUP 2

/* The rows are read side by side, so that the sums are loaded and stored once for them all. */
NN_INLINE void add_group(const uint8_t *rows, ptrdiff_t stride, int n_rows, uint16_t *sums,
                         size_t n)
{
    for (size_t i = 0; i < n; i += BYTES_PER_STEP) {
        uint16x8_t low = vld1q_u16(sums + i), high = vld1q_u16(sums + i + 8);
#pragma GCC unroll 8
        for (int y = 0; y < n_rows; y++) {
            uint8x16_t bytes = vld1q_u8(rows + y * stride + i);
            low = vaddw_u8(low, vget_low_u8(bytes));
            high = vaddw_u8(high, vget_high_u8(bytes));
        }
        vst1q_u16(sums + i, low);
        vst1q_u16(sums + i + 8, high);
    }
}

static void add_rows(const uint8_t *rows, ptrdiff_t stride, size_t n_rows, uint16_t *sums, size_t n)
{
    const size_t whole = n - n % BYTES_PER_STEP;
    size_t y = 0;
    for (; y + 8 <= n_rows; y += 8)
        add_group(rows + (ptrdiff_t)y * stride, stride, 8, sums, whole);
    for (; y < n_rows; y++)
        add_group(rows + (ptrdiff_t)y * stride, stride, 1, sums, whole);
    if (whole < n)
        nn_blur_add_rows(rows + whole, stride, n_rows, sums + whole, n - whole);
}

NN_INLINE uint8x16_t blend(const uint8x16_t values[3], const uint8x16_t weights[3])
{
    uint16x8_t low = vmull_u8(vget_low_u8(values[0]), vget_low_u8(weights[0])),
               high = vmull_u8(vget_high_u8(values[0]), vget_high_u8(weights[0]));
#pragma GCC unroll 2
    for (int k = 1; k < 3; k++) {
        low = vmlal_u8(low, vget_low_u8(values[k]), vget_low_u8(weights[k]));
        high = vmlal_u8(high, vget_high_u8(values[k]), vget_high_u8(weights[k]));
    }
    return vcombine_u8(vrshrn_n_u16(low, NN_SPLINE_BITS), vrshrn_n_u16(high, NN_SPLINE_BITS));
}

/* The three rows are loaded once for the whole group. */
NN_INLINE void blend_group(const NnRowSpline *spline, size_t first, int n_rows, uint8_t *output,
                           ptrdiff_t stride, size_t n)
{
    const NnRowSpline s = *spline;
    uint8x16_t factors[ROWS_PER_GROUP][3];
#pragma GCC unroll 2
    for (int y = 0; y < n_rows; y++) {
        factors[y][0] = vdupq_n_u8(s.weights[first + y].before);
        factors[y][1] = vdupq_n_u8(s.weights[first + y].own);
        factors[y][2] = vdupq_n_u8(s.weights[first + y].after);
    }
    output += (ptrdiff_t)first * stride;
    /* The last step overlaps the one before. */
    for (size_t next = 0; next < n; next += BYTES_PER_STEP) {
        const size_t i = NN_MIN(next, n - BYTES_PER_STEP);
        const uint8x16_t values[] = {vld1q_u8(s.before + i), vld1q_u8(s.own + i),
                                     vld1q_u8(s.after + i)};
#pragma GCC unroll 2
        for (int y = 0; y < n_rows; y++)
            vst1q_u8(output + y * stride + i, blend(values, factors[y]));
    }
}

static void blend_rows(const NnRowSpline *spline, uint8_t *output, ptrdiff_t stride, size_t n)
{
    if (n < BYTES_PER_STEP) {
        nn_blur_blend_rows(spline, output, stride, n);
        return;
    }
    size_t y = 0;
    for (; y + ROWS_PER_GROUP <= spline->n_rows; y += ROWS_PER_GROUP)
        blend_group(spline, y, ROWS_PER_GROUP, output, stride, n);
    for (; y < spline->n_rows; y++)
        blend_group(spline, y, 1, output, stride, n);
}

static void blend_cells(const NnCellSpline *spline, uint8_t *output, size_t n)
{
    const NnCellSpline s = *spline;
    if (n < BYTES_PER_STEP || s.step == 3) {
        nn_blur_blend_cells(spline, output, n);
        return;
    }
    uint8x16_t means[3];
    for (int k = 0; k < 3; k++)
        means[k] = vreinterpretq_u8_u32(vdupq_n_u32(nn_blur_repeat_position(s.means[k], s.step)));
    for (size_t next = 0; next < n; next += BYTES_PER_STEP) {
        const size_t i = NN_MIN(next, n - BYTES_PER_STEP);
        const uint8x16_t weights[] = {vld1q_u8(s.weights[0] + i), vld1q_u8(s.weights[1] + i),
                                      vld1q_u8(s.weights[2] + i)};
        vst1q_u8(output + i, blend(means, weights));
    }
}

void NN_ISA_NAME(nn_blur_kernels)(NnBlurKernels *kernels)
{
    *kernels = (NnBlurKernels){add_rows, blend_rows, blend_cells};
}
