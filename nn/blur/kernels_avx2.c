// SPDX-License-Identifier: LGPL-2.1-or-later
#include <immintrin.h>

#include "nn/blur/kernels.h"
#include "nn/util.h"

#define SUMS_PER_STEP 16
#define BYTES_PER_STEP 32
#define ROWS_PER_GROUP 4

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

/* The weights are under 128, as a signed multiplication needs. A fourth term does the rounding. */
NN_INLINE __m256i blend(const __m256i values[3], const __m256i weights[3])
{
    const __m256i one = _mm256_set1_epi8(1), half = _mm256_set1_epi8(NN_SPLINE_ONE / 2);
#define SUM(unpack)                                                                                \
    _mm256_add_epi16(                                                                              \
        _mm256_maddubs_epi16(unpack(values[0], values[1]), unpack(weights[0], weights[1])),        \
        _mm256_maddubs_epi16(unpack(values[2], one), unpack(weights[2], half)))
    return _mm256_packus_epi16(_mm256_srli_epi16(SUM(_mm256_unpacklo_epi8), NN_SPLINE_BITS),
                               _mm256_srli_epi16(SUM(_mm256_unpackhi_epi8), NN_SPLINE_BITS));
}

/* The three rows are loaded once for the whole group. */
NN_INLINE void blend_group(const NnRowSpline *spline, size_t first, int n_rows, uint8_t *output,
                           ptrdiff_t stride, size_t n)
{
    const NnRowSpline s = *spline;
    __m256i factors[ROWS_PER_GROUP][3];
#pragma GCC unroll 4
    for (int y = 0; y < n_rows; y++) {
        factors[y][0] = _mm256_set1_epi8((char)s.weights[first + y].before);
        factors[y][1] = _mm256_set1_epi8((char)s.weights[first + y].own);
        factors[y][2] = _mm256_set1_epi8((char)s.weights[first + y].after);
    }
    output += (ptrdiff_t)first * stride;
    /* The last step overlaps the one before. */
    for (size_t next = 0; next < n; next += BYTES_PER_STEP) {
        const size_t i = NN_MIN(next, n - BYTES_PER_STEP);
        const __m256i values[] = {load(s.before + i), load(s.own + i), load(s.after + i)};
#pragma GCC unroll 4
        for (int y = 0; y < n_rows; y++)
            _mm256_storeu_si256((void *)(output + y * stride + i), blend(values, factors[y]));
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
    __m256i means[3];
    for (int k = 0; k < 3; k++)
        means[k] = _mm256_set1_epi32((int)nn_blur_repeat_position(s.means[k], s.step));
    for (size_t next = 0; next < n; next += BYTES_PER_STEP) {
        const size_t i = NN_MIN(next, n - BYTES_PER_STEP);
        const __m256i weights[] = {load(s.weights[0] + i), load(s.weights[1] + i),
                                   load(s.weights[2] + i)};
        _mm256_storeu_si256((void *)(output + i), blend(means, weights));
    }
}

void NN_ISA_NAME(nn_blur_kernels)(NnBlurKernels *kernels)
{
    *kernels = (NnBlurKernels){add_rows, blend_rows, blend_cells};
}
