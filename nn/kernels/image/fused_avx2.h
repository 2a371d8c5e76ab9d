// SPDX-License-Identifier: LGPL-2.1-or-later
/* How the fused kernels read 16 pixels on AVX2. */
#pragma once

#include "nn/kernels/image/fused.h"
#include "nn/kernels/vector.h"

/* Whether an NnTapShortcut saves anything. Here one instruction weighs two taps. */
#define TAKES_SHORTCUTS 0

/* An NnFusedRow's weights, as load_chroma() takes them. */
typedef struct {
    Bytes of_row[2];
    Shorts of_tap[2][2][2]; /* [row][tap][component], for 2:1. */
} ChromaWeights;

NN_INLINE ChromaWeights chroma_weights(const NnFusedRow *row, NnTapShortcut shortcut)
{
    ChromaWeights weights;
    UNROLLED (y, 2) {
        int32_t four;
        memcpy(&four, row->weights[y], sizeof four);
        weights.of_row[y] = i_set(four);
        UNROLLED (tap, 2)
            UNROLLED (k, 2)
                weights.of_tap[y][tap][k] = s_set((int16_t)(row->weights[y][0][tap] << 8 * k));
    }
    return weights;
}

#define BOTH_HALVES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

/* The levels of the 16 outputs that start at `rows`. */
NN_INLINE void load_luma(size_t ratio, const uint8_t *const rows[2], Shorts levels[1])
{
    Shorts sum;
    if (ratio == 1) {
        sum = s_shift_up(_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)rows[0])), 6);
    } else if (ratio == 2) {
        const Bytes quarter = _mm256_set1_epi8(NN_LEVEL_ONE / 4);
        sum = s_add(_mm256_maddubs_epi16(b_load(rows[0]), quarter),
                    _mm256_maddubs_epi16(b_load(rows[1]), quarter));
    } else {
        const Bytes early =
            BOTH_HALVES(1, -1, 4, -1, 7, -1, 10, -1, -1, -1, -1, -1, -1, -1, -1, -1);
        const Bytes late =
            BOTH_HALVES(-1, -1, -1, -1, -1, -1, -1, -1, 5, -1, 8, -1, 11, -1, 14, -1);
        sum = s_shift_up(i_from_bytes(b_load_windows(rows[0], 24), early) |
                             i_from_bytes(b_load_windows(rows[0] + 8, 24), late),
                         6);
    }
    levels[0] = s_sub(sum, s_set(128 * NN_LEVEL_ONE));
}

/* One chroma row's share of the sums. They are those of the two components, except at 3:1, where
 * they are of the earlier and the later four outputs in each half, with both components. */
NN_INLINE Shorts weigh_row(size_t ratio, const uint8_t *row, const ChromaWeights *weights, size_t y,
                           size_t k)
{
    if (ratio == 2)
        return s_add(_mm256_maddubs_epi16(b_load(row), weights->of_tap[y][0][k]),
                     _mm256_maddubs_epi16(b_load(row + 2), weights->of_tap[y][1][k]));
    Bytes taps;
    if (ratio == 1) {
        const Bytes places = _mm256_setr_epi8(0, 2, 2, 4, 2, 4, 4, 6, 4, 6, 6, 8, 6, 8, 8, 10, 4, 6,
                                              6, 8, 6, 8, 8, 10, 8, 10, 10, 12, 10, 12, 12, 14);
        taps = i_from_bytes(b_load_windows(row, 4), places + _mm256_set1_epi8((char)k));
    } else {
        const Bytes places = BOTH_HALVES(0, 2, 2, 4, 6, 8, 8, 10, 1, 3, 3, 5, 7, 9, 9, 11);
        taps =
            i_from_bytes(b_load_windows(row + 8 * k, 24), places + _mm256_set1_epi8((char)(4 * k)));
    }
    return _mm256_maddubs_epi16(taps, weights->of_row[y]);
}

/* The same outputs' levels of each chroma component, from one row or two. */
NN_INLINE void load_chroma(size_t ratio, size_t n_rows, const uint8_t *const rows[2],
                           const ChromaWeights *weights, Shorts levels[2][1])
{
    Shorts sums[2];
    UNROLLED (k, 2) {
        sums[k] = s_set(-128 * NN_LEVEL_ONE);
        UNROLLED (y, n_rows)
            sums[k] = s_add(sums[k], weigh_row(ratio, rows[y], weights, y, k));
    }
    levels[0][0] = ratio == 3 ? _mm256_unpacklo_epi64(sums[0], sums[1]) : sums[0];
    levels[1][0] = ratio == 3 ? _mm256_unpackhi_epi64(sums[0], sums[1]) : sums[1];
}

/* Packing works within the halves of a vector, so it takes pixels 0-7 and 16-23 from one vector and
 * the rest from another. At 1:1 that is also how they unpack, which saves every shuffle across the
 * halves. This gives the levels of 32 outputs in that order. */
#define HAS_PACKING_ORDER 1
NN_INLINE void load_in_packing_order(const uint8_t *luma, size_t n_rows,
                                     const uint8_t *const rows[2], const ChromaWeights *weights,
                                     Shorts levels[2][3])
{
    const Bytes centered = b_flip(b_load(luma), 128), zero = {0};
    const Bytes places = BOTH_HALVES(0, 2, 2, 4, 2, 4, 4, 6, 4, 6, 6, 8, 6, 8, 8, 10);
    levels[0][0] = _mm256_srai_epi16(_mm256_unpacklo_epi8(zero, centered), 2);
    levels[1][0] = _mm256_srai_epi16(_mm256_unpackhi_epi8(zero, centered), 2);
    UNROLLED (i, 2) {
        levels[i][1] = levels[i][2] = s_set(-128 * NN_LEVEL_ONE);
        UNROLLED (y, n_rows) {
            /* GCC repeats a plain load for each component. */
            const Bytes samples = _mm256_lddqu_si256((const void *)(rows[y] + 4 * i));
            UNROLLED (k, 2) {
                Bytes taps = i_from_bytes(samples, places + _mm256_set1_epi8((char)(4 * i + k)));
                levels[i][1 + k] =
                    s_add(levels[i][1 + k], _mm256_maddubs_epi16(taps, weights->of_row[y]));
            }
        }
    }
}

/* b_from_sixteenths() for that order. */
NN_INLINE Bytes b_from_packing_order(Shorts first, Shorts second)
{
    return _mm256_packs_epi16(_mm256_srai_epi16(first, 4), _mm256_srai_epi16(second, 4));
}

/* Four multipliers for s_mul_factor(), which is s_mul_fraction() by the one at a constant index. */
typedef struct {
    Shorts at[4];
} Factors;

NN_INLINE Factors factors_of(int16_t a, int16_t b, int16_t c, int16_t d)
{
    return (Factors){{s_set(a), s_set(b), s_set(c), s_set(d)}};
}

#define s_mul_factor(x, factors, index) s_mul_fraction(x, (factors).at[index])
