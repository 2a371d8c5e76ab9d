// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/track/kernels.h"

#include <stdlib.h>

#include "nn/util.h"

static void sample(const uint8_t *const *rows, size_t n_rows, const NnSamplePattern *pattern,
                   uint8_t *samples)
{
    for (size_t row = 0; row < n_rows; row++)
        for (size_t i = 0; i < NN_ROW_SAMPLES; i++)
            *samples++ = rows[row][pattern->starts[i / NN_WINDOW_SAMPLES] + pattern->picks[i]];
}

static uint8_t average(int a, int b)
{
    return (uint8_t)((a + b + 1) / 2);
}

static void to_ycbcr(uint8_t *const components[3], size_t n_rows)
{
    for (size_t i = 0; i < n_rows * NN_ROW_SAMPLES; i++) {
        uint8_t red = components[0][i], blue = components[2][i];
        uint8_t luma = average(average(red, blue), components[1][i]);
        components[0][i] = luma;
        components[1][i] = average(blue, 255 - luma);
        components[2][i] = average(red, 255 - luma);
    }
}

static void find_bins(uint8_t *const ycbcr[3], size_t n_rows, const NnBinEdges *edges,
                      uint8_t *bins)
{
    for (size_t i = 0; i < n_rows * NN_ROW_SAMPLES; i++) {
        size_t column = i % NN_ROW_SAMPLES;
        int raised = NN_MIN(ycbcr[0][i] + edges->luma_raise[column], 255);
        int bin = NN_MAX(raised - edges->luma_lower[column], 0) >> NN_LUMA_BIN_SHIFT;
        for (int c = 1; c < 3; c++) {
            bin *= NN_CHROMA_BINS;
            for (int k = 0; k < NN_CHROMA_BINS - 1; k++)
                bin += ycbcr[c][i] >= edges->chroma_edges[k][column];
        }
        bins[i] = (uint8_t)bin;
    }
}

static int32_t dot(const int16_t *a, const int16_t *b, size_t n)
{
    int32_t sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static int block_difference(const int16_t *a, const int16_t *b, size_t stride)
{
    int sum = 0;
    for (size_t y = 0; y < NN_BLOCK_SIDE; y++)
        for (size_t x = 0; x < NN_BLOCK_SIDE; x++)
            sum += abs(a[y * stride + x] - b[y * stride + x]);
    return sum;
}

void nn_track_kernels_init(NnTrackKernels *kernels, NnSimd simd)
{
    *kernels = (NnTrackKernels){sample, to_ycbcr, find_bins, dot, block_difference};
#if defined(__x86_64__)
    if (simd == NN_SIMD_AVX2)
        nn_track_kernels_avx2(kernels);
#endif
#if defined(__aarch64__) || defined(__arm__)
    if (simd == NN_SIMD_NEON)
        nn_track_kernels_neon(kernels);
#endif
#if defined(__arm__)
    if (simd == NN_SIMD_FP16)
        nn_track_kernels_fp16(kernels);
#endif
}
