// SPDX-License-Identifier: LGPL-2.1-or-later
#include <immintrin.h>

#include "nn/blur/kernels.h"
#include "nn/util.h"

#define SUMS_PER_STEP 16
#define BYTES_PER_STEP 32

NN_INLINE __m256i load(const void *address)
{
    return _mm256_loadu_si256(address);
}

/* The rows are read side by side, so that the sums are loaded and stored once for them all. */
NN_INLINE void add_group(const uint8_t *rows, ptrdiff_t stride, int n_rows, uint16_t *sums,
                         size_t n)
{
    for (size_t i = 0; i < n; i += SUMS_PER_STEP) {
        __m256i sum = load(sums + i);
#pragma GCC unroll 8
        for (int y = 0; y < n_rows; y++)
            sum = _mm256_add_epi16(
                sum, _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)(rows + y * stride + i))));
        _mm256_storeu_si256((void *)(sums + i), sum);
    }
}

static void add_rows(const uint8_t *rows, ptrdiff_t stride, size_t n_rows, uint16_t *sums, size_t n)
{
    const size_t whole = n - n % SUMS_PER_STEP;
    size_t y = 0;
    for (; y + 8 <= n_rows; y += 8)
        add_group(rows + (ptrdiff_t)y * stride, stride, 8, sums, whole);
    for (; y < n_rows; y++)
        add_group(rows + (ptrdiff_t)y * stride, stride, 1, sums, whole);
    if (whole < n)
        nn_blur_add_rows(rows + whole, stride, n_rows, sums + whole, n - whole);
}

/* Each argument holds pairs of bytes. */
NN_INLINE __m256i weigh(__m256i before_and_own, __m256i first_weights, __m256i after_and_one,
                        __m256i second_weights)
{
    return _mm256_srli_epi16(_mm256_add_epi16(_mm256_maddubs_epi16(before_and_own, first_weights),
                                              _mm256_maddubs_epi16(after_and_one, second_weights)),
                             NN_SPLINE_BITS);
}

static void blend_rows(const uint8_t *before, const uint8_t *own, const uint8_t *after,
                       NnSplineWeights weights, uint8_t *output, size_t n)
{
    if (n < BYTES_PER_STEP) {
        nn_blur_blend_rows(before, own, after, weights, output, n);
        return;
    }
    /* A fourth row of ones carries the rounding. */
    const __m256i first = _mm256_set1_epi16((int16_t)(weights.before | weights.own << 8)),
                  second = _mm256_set1_epi16((int16_t)(weights.after | NN_SPLINE_ONE / 2 << 8)),
                  ones = _mm256_set1_epi8(1);
    /* The last step overlaps the one before. */
    for (size_t next = 0; next < n; next += BYTES_PER_STEP) {
        const size_t i = NN_MIN(next, n - BYTES_PER_STEP);
        __m256i a = load(before + i), b = load(own + i), c = load(after + i);
        __m256i low =
                    weigh(_mm256_unpacklo_epi8(a, b), first, _mm256_unpacklo_epi8(c, ones), second),
                high =
                    weigh(_mm256_unpackhi_epi8(a, b), first, _mm256_unpackhi_epi8(c, ones), second);
        _mm256_storeu_si256((void *)(output + i), _mm256_packus_epi16(low, high));
    }
}

void NN_ISA_NAME(nn_blur_kernels)(NnBlurKernels *kernels)
{
    *kernels = (NnBlurKernels){add_rows, blend_rows};
}
