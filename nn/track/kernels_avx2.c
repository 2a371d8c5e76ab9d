// SPDX-License-Identifier: LGPL-2.1-or-later
#include <immintrin.h>

#include "nn/track/kernels.h"
#include "nn/util.h"

NN_INLINE __m256i load(const void *address)
{
    return _mm256_loadu_si256(address);
}

NN_INLINE __m128i load_half(const void *address)
{
    return _mm_loadu_si128(address);
}

NN_INLINE __m256i load_twice(const void *address)
{
    return _mm256_broadcastsi128_si256(load_half(address));
}

NN_INLINE int32_t sum_lanes(__m256i lanes)
{
    __m128i sums = _mm_add_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    sums = _mm_hadd_epi32(sums, sums);
    return _mm_cvtsi128_si32(_mm_hadd_epi32(sums, sums));
}

static void sample(const uint8_t *const *rows, size_t n_rows, const NnSamplePattern *pattern,
                   uint8_t *samples)
{
    const NnSamplePattern own = *pattern;
    const __m128i picks = load_half(own.picks);
    for (size_t row = 0; row < n_rows; row++) {
        __m128i picked[NN_WINDOWS];
        for (size_t k = 0; k < NN_WINDOWS; k++)
            picked[k] = _mm_shuffle_epi8(load_half(rows[row] + own.starts[k]), picks);
        _mm_storeu_si128((void *)(samples + row * NN_ROW_SAMPLES),
                         _mm_blend_epi32(_mm_blend_epi32(picked[0], picked[1], 0x2),
                                         _mm_blend_epi32(picked[2], picked[3], 0x8), 0xC));
    }
}

static void to_ycbcr(uint8_t *const components[3], size_t n_rows)
{
    uint8_t *first = components[0], *second = components[1], *third = components[2];
    for (size_t i = 0; i < n_rows * NN_ROW_SAMPLES; i += sizeof(__m256i)) {
        __m256i red = load(first + i), blue = load(third + i);
        __m256i luma = _mm256_avg_epu8(_mm256_avg_epu8(red, blue), load(second + i));
        __m256i complement = _mm256_xor_si256(luma, _mm256_set1_epi8(-1));
        _mm256_storeu_si256((void *)(first + i), luma);
        _mm256_storeu_si256((void *)(second + i), _mm256_avg_epu8(blue, complement));
        _mm256_storeu_si256((void *)(third + i), _mm256_avg_epu8(red, complement));
    }
}

NN_INLINE __m256i add_chroma_bin(__m256i bin, __m256i chroma, const __m256i *edges)
{
    /* No byte's product carries into its neighbour. */
    bin = _mm256_mullo_epi16(bin, _mm256_set1_epi16(NN_CHROMA_BINS));
    for (size_t k = 0; k < NN_CHROMA_BINS - 1; k++)
        bin = _mm256_sub_epi8(bin, _mm256_cmpeq_epi8(_mm256_max_epu8(chroma, edges[k]), chroma));
    return bin;
}

static void find_bins(uint8_t *const ycbcr[3], size_t n_rows, const NnBinEdges *edges,
                      uint8_t *bins)
{
    const uint8_t *luma = ycbcr[0], *cb = ycbcr[1], *cr = ycbcr[2];
    const __m256i raise = load_twice(edges->luma_raise), lower = load_twice(edges->luma_lower);
    __m256i chroma_edges[NN_CHROMA_BINS - 1];
    for (size_t k = 0; k < NN_CHROMA_BINS - 1; k++)
        chroma_edges[k] = load_twice(edges->chroma_edges[k]);
    for (size_t i = 0; i < n_rows * NN_ROW_SAMPLES; i += sizeof(__m256i)) {
        __m256i bin = _mm256_subs_epu8(_mm256_adds_epu8(load(luma + i), raise), lower);
        bin = _mm256_and_si256(_mm256_srli_epi16(bin, NN_LUMA_BIN_SHIFT),
                               _mm256_set1_epi8(255 >> NN_LUMA_BIN_SHIFT));
        bin = add_chroma_bin(bin, load(cb + i), chroma_edges);
        _mm256_storeu_si256((void *)(bins + i), add_chroma_bin(bin, load(cr + i), chroma_edges));
    }
}

static int32_t dot(const int16_t *a, const int16_t *b, size_t n)
{
    __m256i sums = _mm256_setzero_si256();
    for (size_t i = 0; i < n; i += sizeof(__m256i) / sizeof *a)
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(load(a + i), load(b + i)));
    return sum_lanes(sums);
}

static int block_difference(const int16_t *a, const int16_t *b, size_t stride)
{
    __m128i sums = _mm_setzero_si128();
    for (size_t y = 0; y < NN_BLOCK_SIDE; y++)
        sums = _mm_add_epi16(sums, _mm_abs_epi16(_mm_sub_epi16(load_half(a + y * stride),
                                                               load_half(b + y * stride))));
    return sum_lanes(_mm256_cvtepu16_epi32(sums));
}

void NN_ISA_NAME(nn_track_kernels)(NnTrackKernels *kernels)
{
    *kernels = (NnTrackKernels){sample, to_ycbcr, find_bins, dot, block_difference};
}
