// SPDX-License-Identifier: LGPL-2.1-or-later
/* vector.h on AVX2, with FMA and F16C. */
#pragma once

#include <immintrin.h>

#define LANES ((size_t)8)
#define HAVE_HALVES 1

typedef __m256 Floats;
typedef __m256 Mask;
typedef __m256i Ints;
typedef __m256i Shorts;

// clang-format off
NN_INLINE Floats v_load(const float *p) { return _mm256_loadu_ps(p); }
NN_INLINE void v_store(float *p, Floats x) { _mm256_storeu_ps(p, x); }
NN_INLINE Floats v_set(float x) { return _mm256_set1_ps(x); }
NN_INLINE Floats v_add(Floats a, Floats b) { return a + b; }
NN_INLINE Floats v_sub(Floats a, Floats b) { return a - b; }
NN_INLINE Floats v_mul(Floats a, Floats b) { return a * b; }
NN_INLINE Floats v_div(Floats a, Floats b) { return a / b; }
NN_INLINE Floats v_mul_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
NN_INLINE Floats v_sqrt(Floats x) { return _mm256_sqrt_ps(x); }
NN_INLINE Floats v_neg(Floats x) { return -x; }
NN_INLINE Floats v_abs(Floats x) { return _mm256_andnot_ps(v_set(-0.0F), x); }
NN_INLINE Floats v_round(Floats x) { return _mm256_round_ps(x, _MM_FROUND_NO_EXC); }
NN_INLINE Floats v_at_least(Floats x, Floats low) { return _mm256_max_ps(low, x); }
NN_INLINE Floats v_at_most(Floats x, Floats high) { return _mm256_min_ps(high, x); }

NN_INLINE Mask v_less(Floats a, Floats b) { return _mm256_cmp_ps(a, b, _CMP_LT_OQ); }
NN_INLINE Mask v_less_equal(Floats a, Floats b) { return _mm256_cmp_ps(a, b, _CMP_LE_OQ); }
NN_INLINE Mask v_is_nan(Floats x) { return _mm256_cmp_ps(x, x, _CMP_UNORD_Q); }
NN_INLINE Mask v_both(Mask a, Mask b) { return _mm256_and_ps(a, b); }
NN_INLINE Mask v_either(Mask a, Mask b) { return _mm256_or_ps(a, b); }
NN_INLINE bool v_all(Mask m) { return _mm256_movemask_ps(m) == 0xff; }
NN_INLINE Floats v_select(Mask m, Floats yes, Floats no) { return _mm256_blendv_ps(no, yes, m); }
NN_INLINE Floats v_keep(Mask m, Floats x) { return _mm256_and_ps(m, x); }
NN_INLINE Floats v_drop(Mask m, Floats x) { return _mm256_andnot_ps(m, x); }
/* Propagates a NaN in either argument. */
NN_INLINE Floats v_max(Floats a, Floats b) { return _mm256_or_ps(v_at_least(a, b), v_is_nan(b)); }
NN_INLINE Floats v_min(Floats a, Floats b) { return _mm256_or_ps(v_at_most(a, b), v_is_nan(b)); }

NN_INLINE Ints v_bits(Floats x) { return _mm256_castps_si256(x); }
NN_INLINE Floats v_from_bits(Ints x) { return _mm256_castsi256_ps(x); }
NN_INLINE Floats v_from_ints(Ints x) { return _mm256_cvtepi32_ps(x); }
NN_INLINE Ints i_load(const int32_t *p) { return _mm256_loadu_si256((const Ints *)p); }
NN_INLINE Ints i_set(int32_t x) { return _mm256_set1_epi32(x); }
NN_INLINE Ints i_add(Ints a, Ints b) { return _mm256_add_epi32(a, b); }
NN_INLINE Ints i_sub(Ints a, Ints b) { return _mm256_sub_epi32(a, b); }
/* For a result of v_to_ints(): the sum never wraps around. */
NN_INLINE Ints i_add_to_rounded(Ints a, Ints b) { return i_add(a, b); }
NN_INLINE void i_store(int32_t *p, Ints x) { _mm256_storeu_si256((Ints *)p, x); }
NN_INLINE Ints i_mul_add(Ints a, Ints b, Ints c) { return i_add(_mm256_mullo_epi32(a, b), c); }
#define i_shift_left(x, bits) _mm256_slli_epi32(x, bits)
#define i_shift_right(x, bits) _mm256_srai_epi32(x, bits)

NN_INLINE Shorts s_load(const void *p) { return _mm256_loadu_si256(p); }
NN_INLINE void s_store(void *p, Shorts x) { _mm256_storeu_si256(p, x); }
NN_INLINE Shorts s_set(int16_t x) { return _mm256_set1_epi16(x); }
NN_INLINE Shorts s_add(Shorts a, Shorts b) { return _mm256_add_epi16(a, b); }
NN_INLINE Shorts s_sub(Shorts a, Shorts b) { return _mm256_sub_epi16(a, b); }
NN_INLINE Shorts s_add_saturated(Shorts a, Shorts b) { return _mm256_adds_epi16(a, b); }
/* a * b / 2^15, rounded. */
NN_INLINE Shorts s_mul_fraction(Shorts a, Shorts b) { return _mm256_mulhrs_epi16(a, b); }
NN_INLINE Shorts s_min(Shorts a, Shorts b) { return _mm256_min_epi16(a, b); }
NN_INLINE Shorts s_max(Shorts a, Shorts b) { return _mm256_max_epi16(a, b); }
/* Logical shifts. */
#define s_shift_up(x, bits) _mm256_slli_epi16(x, bits)
#define s_shift_down(x, bits) _mm256_srli_epi16(x, bits)
// clang-format on

/* A scheduling barrier: such values are computed in source order, each in its own register, on
 * cores where that is faster. */
NN_INLINE Floats v_in_order(Floats x)
{
    return x;
}

/* For a loop that is about to stream through `bytes` from here. The hardware's prefetcher stops at
 * each page. A prefetch past the buffer's end is harmless. */
NN_INLINE void prefetch_stream(const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += NN_ALIGNMENT)
        __builtin_prefetch((const void *)((uintptr_t)from + 2048 + i));
}

/* The same, for what it is about to write. */
NN_INLINE void prefetch_output(const void *from, size_t bytes)
{
    prefetch_stream(from, bytes);
}

/* For a line that is read soon. */
NN_INLINE void prefetch_input(const void *at)
{
    __builtin_prefetch(at);
}

/* For a line that is read or written much later. */
NN_INLINE void prefetch_line(const void *at)
{
    __builtin_prefetch(at, 0, 2);
}

/* Where FLUSHES_DENORMALS is 1, v_min(), v_max() and the comparison below treat denormals as 0. */
#define FLUSHES_DENORMALS 0
NN_INLINE Mask v_less_flushing(Floats a, Floats b, bool or_equal)
{
    return or_equal ? v_less_equal(a, b) : v_less(a, b);
}

/* The first `n` lanes, from 1 to all but one, with `padding` in the rest. */
NN_INLINE Floats v_load_part(const float *from, size_t n, float padding)
{
    Ints taken = _mm256_cmpgt_epi32(i_set((int32_t)n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return v_select(v_from_bits(taken), _mm256_maskload_ps(from, taken), v_set(padding));
}

NN_INLINE float v_sum(Floats x)
{
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

/* To 11 bits or more, for positive, normal numbers. */
NN_INLINE Floats v_coarse_rsqrt(Floats x)
{
    return _mm256_rsqrt_ps(x);
}

/* x^-0.75 to about 19 bits, for x from 1e-15 to 1e15. */
NN_INLINE Floats v_to_minus_three_quarters(Floats x)
{
    /* With guess^2 root = 1 - e, it is guess^3 (1 - e)^-1.5, and e^2 is negligible. */
    const Floats root = v_sqrt(x), guess = _mm256_rsqrt_ps(root), square = guess * guess;
    return square * guess * v_mul_add(square * root, v_set(-1.5F), v_set(2.5F));
}

/* Rounds half to even. NaN gives 0, and a magnitude over a million gives at least a million. */
NN_INLINE Ints v_to_ints(Floats x)
{
    return _mm256_cvtps_epi32(
        v_at_most(v_at_least(v_drop(v_is_nan(x), x), v_set(-1e6F)), v_set(1e6F)));
}

NN_INLINE Floats v_gather(const float *from, const int32_t *at)
{
    /* Faster than the gather instruction, on AMD and since Intel's microcode fixes. */
    return _mm256_setr_ps(from[at[0]], from[at[1]], from[at[2]], from[at[3]], from[at[4]],
                          from[at[5]], from[at[6]], from[at[7]]);
}

/* Two vectors' worth of stored numbers: float16, or an 8- or 16-bit integer type. */
NN_INLINE void v_load_pair(NnType type, const void *from, Floats pair[2])
{
    for (int k = 0; k < 2; k++) {
        const __m128i *words = (const __m128i *)from + k;
        const __m128i *bytes = (const __m128i *)((const uint8_t *)from + k * LANES);
        switch (type) {
        case NN_FLOAT16: pair[k] = _mm256_cvtph_ps(_mm_loadu_si128(words)); break;
        case NN_INT8: pair[k] = v_from_ints(_mm256_cvtepi8_epi32(_mm_loadl_epi64(bytes))); break;
        case NN_UINT8: pair[k] = v_from_ints(_mm256_cvtepu8_epi32(_mm_loadl_epi64(bytes))); break;
        case NN_INT16: pair[k] = v_from_ints(_mm256_cvtepi16_epi32(_mm_loadu_si128(words))); break;
        default: pair[k] = v_from_ints(_mm256_cvtepu16_epi32(_mm_loadu_si128(words)));
        }
    }
}

NN_INLINE void v_store_halves(void *to, const Floats pair[2])
{
    for (int k = 0; k < 2; k++)
        _mm_storeu_si128((__m128i *)to + k, _mm256_cvtps_ph(pair[k], _MM_FROUND_NO_EXC));
}

/* Saturates two vectors to an 8- or 16-bit integer type. */
NN_INLINE void i_store_pair(NnType type, void *to, Ints first, Ints second)
{
    Shorts words =
        type == NN_UINT16 ? _mm256_packus_epi32(first, second) : _mm256_packs_epi32(first, second);
    words = _mm256_permute4x64_epi64(words, 0xd8);
    __m128i low = _mm256_castsi256_si128(words), high = _mm256_extracti128_si256(words, 1);
    if (type == NN_INT8 || type == NN_UINT8)
        _mm_storeu_si128(to, type == NN_INT8 ? _mm_packs_epi16(low, high)
                                             : _mm_packus_epi16(low, high));
    else
        s_store(to, words);
}

/* Bytes is a vector of int8, or of uint8 that an exclusive or with `flip`, 0x80, makes so. */
typedef __m256i Bytes;

// clang-format off
NN_INLINE Bytes b_load(const void *p) { return _mm256_loadu_si256(p); }
NN_INLINE void b_store(void *p, Bytes x) { _mm256_storeu_si256(p, x); }
NN_INLINE Bytes b_flip(Bytes x, uint8_t flip) { return x ^ _mm256_set1_epi8((char)flip); }
// clang-format on

/* 16 bytes for each four lanes, `stride` apart. */
NN_INLINE Bytes b_load_windows(const uint8_t *from, size_t stride)
{
    return _mm256_loadu2_m128i((const __m128i *)(from + stride), (const __m128i *)from);
}

/* Loads four floats into each group of four lanes, each group from its own start. */
NN_INLINE Bytes b_load_quads(const float *from, const int *starts)
{
    return v_bits(_mm256_loadu2_m128(from + starts[1], from + starts[0]));
}

/* A byte shuffle: each byte of `places` indexes its 16-byte window, and 0x80 gives zero. */
NN_INLINE Ints i_from_bytes(Bytes windows, Ints places)
{
    return _mm256_shuffle_epi8(windows, places);
}

/* One Shorts' worth of bytes, each times 256. */
NN_INLINE Shorts s_load_high_bytes(const void *from, uint8_t flip)
{
    Shorts widened = _mm256_slli_epi16(_mm256_cvtepu8_epi16(_mm_loadu_si128(from)), 8);
    return widened ^ s_set((int16_t)(flip << 8));
}

/* Drops four fraction bits, rounding down, and saturates. */
NN_INLINE Bytes b_from_sixteenths(Shorts first, Shorts second)
{
    Bytes packed = _mm256_packs_epi16(_mm256_srai_epi16(first, 4), _mm256_srai_epi16(second, 4));
    return _mm256_permute4x64_epi64(packed, 0xd8);
}

NN_INLINE void v_from_shorts(Shorts x, Floats pair[2])
{
    pair[0] = v_from_ints(_mm256_cvtepi16_epi32(_mm256_castsi256_si128(x)));
    pair[1] = v_from_ints(_mm256_cvtepi16_epi32(_mm256_extracti128_si256(x, 1)));
}

/* The constants for v_stretch(). */
typedef struct {
    Floats scale, middle;
} Stretch;

NN_INLINE Stretch stretch_of(int16_t half_span, int32_t middle, float unit)
{
    return (Stretch){v_set((float)half_span * unit / 2048), v_set((float)middle * unit)};
}

/* Clamps to -2048..2048, and maps that as an NnStretch says. */
NN_INLINE void v_stretch(Shorts x, Stretch stretch, Floats pair[2])
{
    v_from_shorts(s_min(s_max(x, s_set(-2048)), s_set(2048)), pair);
    for (int k = 0; k < 2; k++)
        pair[k] = v_mul_add(pair[k], stretch.scale, stretch.middle);
}

/* Stores a[0], b[0], c[0], a[1], ... */
NN_INLINE void v_store_triples(float *to, Floats a, Floats b, Floats c)
{
    a = _mm256_permutevar8x32_ps(a, _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5));
    b = _mm256_permutevar8x32_ps(b, _mm256_setr_epi32(5, 0, 3, 6, 1, 4, 7, 2));
    c = _mm256_permutevar8x32_ps(c, _mm256_setr_epi32(2, 5, 0, 3, 6, 1, 4, 7));
    v_store(to, _mm256_blend_ps(_mm256_blend_ps(a, b, 0x92), c, 0x24));
    v_store(to + 8, _mm256_blend_ps(_mm256_blend_ps(c, a, 0x92), b, 0x24));
    v_store(to + 16, _mm256_blend_ps(_mm256_blend_ps(b, c, 0x92), a, 0x24));
}

NN_INLINE void v_load_triples(const float *from, Floats out[3])
{
    Floats x = v_load(from), y = v_load(from + 8), z = v_load(from + 16);
    out[0] = _mm256_permutevar8x32_ps(_mm256_blend_ps(_mm256_blend_ps(x, y, 0x92), z, 0x24),
                                      _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5));
    out[1] = _mm256_permutevar8x32_ps(_mm256_blend_ps(_mm256_blend_ps(z, x, 0x92), y, 0x24),
                                      _mm256_setr_epi32(1, 4, 7, 2, 5, 0, 3, 6));
    out[2] = _mm256_permutevar8x32_ps(_mm256_blend_ps(_mm256_blend_ps(y, z, 0x92), x, 0x24),
                                      _mm256_setr_epi32(2, 5, 0, 3, 6, 1, 4, 7));
}

NN_INLINE void b_store_triples(uint8_t *to, Bytes a, Bytes b, Bytes c)
{
    /* Each half as in v_store_triples(): rotate the three into place, then pick by position. */
#define BOTH_HALVES(...) _mm256_broadcastsi128_si256(_mm_setr_epi8(__VA_ARGS__))
    a = _mm256_shuffle_epi8(a, BOTH_HALVES(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5));
    b = _mm256_shuffle_epi8(b, BOTH_HALVES(5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10));
    c = _mm256_shuffle_epi8(c, BOTH_HALVES(10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15));
    Bytes second = BOTH_HALVES(0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0);
    Bytes third = BOTH_HALVES(0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0);
#undef BOTH_HALVES
    Bytes x = _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, second), c, third);
    Bytes y = _mm256_blendv_epi8(_mm256_blendv_epi8(b, c, second), a, third);
    Bytes z = _mm256_blendv_epi8(_mm256_blendv_epi8(c, a, second), b, third);
    b_store(to, _mm256_permute2x128_si256(x, y, 0x20));
    b_store(to + 32, _mm256_blend_epi32(z, x, 0xf0));
    b_store(to + 64, _mm256_permute2x128_si256(y, z, 0x31));
}

/* Loads the columns of a square of LANES rows. */
NN_INLINE void v_load_columns(const float *from, ptrdiff_t stride, Floats columns[LANES])
{
    for (int half = 0; half < 2; half++, from += 4, columns += 4) {
        Floats rows[4];
        for (int i = 0; i < 4; i++)
            rows[i] = _mm256_loadu2_m128(from + (i + 4) * stride, from + i * stride);
        Floats a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpackhi_ps(rows[0], rows[1]);
        Floats c = _mm256_unpacklo_ps(rows[2], rows[3]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
        columns[0] = _mm256_shuffle_ps(a, c, 0x44);
        columns[1] = _mm256_shuffle_ps(a, c, 0xee);
        columns[2] = _mm256_shuffle_ps(b, d, 0x44);
        columns[3] = _mm256_shuffle_ps(b, d, 0xee);
    }
}

/* Loads 8 columns of 2 * LANES rows. */
NN_INLINE void s_load_columns(const int16_t *from, ptrdiff_t stride, Shorts columns[8])
{
    Shorts rows[8], twos[8], fours[8];
    for (int i = 0; i < 8; i++)
        rows[i] = _mm256_loadu2_m128i((const __m128i *)(from + (i + 8) * stride),
                                      (const __m128i *)(from + i * stride));
    for (int i = 0; i < 4; i++) {
        twos[i] = _mm256_unpacklo_epi16(rows[2 * i], rows[2 * i + 1]);
        twos[i + 4] = _mm256_unpackhi_epi16(rows[2 * i], rows[2 * i + 1]);
    }
    for (int i = 0; i < 4; i++) {
        fours[i / 2 * 4 + i % 2] = _mm256_unpacklo_epi32(twos[2 * i], twos[2 * i + 1]);
        fours[i / 2 * 4 + i % 2 + 2] = _mm256_unpackhi_epi32(twos[2 * i], twos[2 * i + 1]);
    }
    for (int i = 0; i < 8; i += 2) {
        columns[i] = _mm256_unpacklo_epi64(fours[i], fours[i + 1]);
        columns[i + 1] = _mm256_unpackhi_epi64(fours[i], fours[i + 1]);
    }
}

/* Splits the 16-bit words of two vectors into the even and the odd ones. */
NN_INLINE void unzip(Shorts a, Shorts b, Shorts *even, Shorts *odd)
{
    const Bytes order = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    a = _mm256_shuffle_epi8(a, order);
    b = _mm256_shuffle_epi8(b, order);
    *even = _mm256_permute4x64_epi64(_mm256_unpacklo_epi64(a, b), 0xd8);
    *odd = _mm256_permute4x64_epi64(_mm256_unpackhi_epi64(a, b), 0xd8);
}

NN_INLINE void split_three(const int16_t *from, Shorts out[3])
{
    Shorts in[3];
    for (int k = 0; k < 3; k++)
        in[k] = _mm256_loadu2_m128i((const __m128i *)from + k + 3, (const __m128i *)from + k);
#define GATHER(a, b, c, ...)                                                                       \
    _mm256_shuffle_epi8(_mm256_blend_epi16(_mm256_blend_epi16(in[a], in[b], 0x92), in[c], 0x24),   \
                        _mm256_broadcastsi128_si256(_mm_setr_epi8(__VA_ARGS__)))
    out[0] = GATHER(0, 1, 2, 0, 1, 6, 7, 12, 13, 2, 3, 8, 9, 14, 15, 4, 5, 10, 11);
    out[1] = GATHER(2, 0, 1, 2, 3, 8, 9, 14, 15, 4, 5, 10, 11, 0, 1, 6, 7, 12, 13);
    out[2] = GATHER(1, 2, 0, 4, 5, 10, 11, 0, 1, 6, 7, 12, 13, 2, 3, 8, 9, 14, 15);
#undef GATHER
}

/* Deinterleaves groups of 2 to 4 words into that many vectors. */
NN_INLINE void s_load_deinterleaved(const int16_t *from, size_t step, Shorts out[4])
{
    if (step == 3) {
        split_three(from, out);
        return;
    }
    unzip(s_load(from), s_load(from + 16), &out[0], &out[1]);
    if (step == 4) {
        Shorts even, odd;
        unzip(s_load(from + 32), s_load(from + 48), &even, &odd);
        unzip(out[0], even, &out[0], &out[2]);
        unzip(out[1], odd, &out[1], &out[3]);
    }
}

/* The lower 16 bits of each lane. */
NN_INLINE Shorts s_low_words(Ints first, Ints second)
{
    Shorts even, odd;
    unzip(first, second, &even, &odd);
    return even;
}

/* Loads 2 * LANES records of `size` bytes, 4 or 8. fields[k] is byte k of each, times 64. */
NN_INLINE void s_load_byte_fields(const uint8_t *from, size_t size, Shorts fields[8])
{
    Shorts words[4];
    s_load_deinterleaved((const int16_t *)from, size / 2, words);
    for (size_t k = 0; k < size; k++)
        fields[k] = _mm256_maddubs_epi16(words[k / 2], s_set(k % 2 ? 64 << 8 : 64));
}
