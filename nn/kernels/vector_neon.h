// SPDX-License-Identifier: LGPL-2.1-or-later
/* vector.h on NEON: aarch64, and armv7 with or without VFPv4. vector_avx2.h has the contracts. */
#pragma once

#include <arm_neon.h>

#define LANES ((size_t)4)
#if __ARM_FP & 2
#define HAVE_HALVES 1
#else
#define HAVE_HALVES 0
#endif

typedef float32x4_t Floats;
typedef uint32x4_t Mask;
typedef int32x4_t Ints;
typedef int16x8_t Shorts;
typedef int8x16_t Bytes;

// clang-format off
NN_INLINE Floats v_load(const float *p) { return vld1q_f32(p); }
NN_INLINE void v_store(float *p, Floats x) { vst1q_f32(p, x); }
NN_INLINE Floats v_set(float x) { return vdupq_n_f32(x); }
NN_INLINE Floats v_add(Floats a, Floats b) { return vaddq_f32(a, b); }
NN_INLINE Floats v_sub(Floats a, Floats b) { return vsubq_f32(a, b); }
NN_INLINE Floats v_mul(Floats a, Floats b) { return vmulq_f32(a, b); }
NN_INLINE Floats v_neg(Floats x) { return vnegq_f32(x); }
NN_INLINE Floats v_abs(Floats x) { return vabsq_f32(x); }
NN_INLINE Floats v_max(Floats a, Floats b) { return vmaxq_f32(a, b); }
NN_INLINE Floats v_min(Floats a, Floats b) { return vminq_f32(a, b); }
NN_INLINE Floats v_at_least(Floats x, Floats low) { return vmaxq_f32(x, low); }
NN_INLINE Floats v_at_most(Floats x, Floats high) { return vminq_f32(x, high); }

NN_INLINE Ints v_bits(Floats x) { return vreinterpretq_s32_f32(x); }
NN_INLINE Floats v_from_bits(Ints x) { return vreinterpretq_f32_s32(x); }
NN_INLINE Floats v_from_ints(Ints x) { return vcvtq_f32_s32(x); }
NN_INLINE Ints i_load(const int32_t *p) { return vld1q_s32(p); }
NN_INLINE Ints i_set(int32_t x) { return vdupq_n_s32(x); }
NN_INLINE Ints i_add(Ints a, Ints b) { return vaddq_s32(a, b); }
NN_INLINE Ints i_sub(Ints a, Ints b) { return vsubq_s32(a, b); }
NN_INLINE Ints i_add_to_rounded(Ints a, Ints b) { return vqaddq_s32(a, b); }
NN_INLINE void i_store(int32_t *p, Ints x) { vst1q_s32(p, x); }
NN_INLINE Ints i_mul_add(Ints a, Ints b, Ints c) { return vmlaq_s32(c, a, b); }
#define i_shift_left(x, bits) vshlq_n_s32(x, bits)
#define i_shift_right(x, bits) vshrq_n_s32(x, bits)

NN_INLINE Mask v_both(Mask a, Mask b) { return vandq_u32(a, b); }
NN_INLINE Mask v_either(Mask a, Mask b) { return vorrq_u32(a, b); }
NN_INLINE Floats v_select(Mask m, Floats yes, Floats no) { return vbslq_f32(m, yes, no); }
NN_INLINE Floats v_keep(Mask m, Floats x) { return (Floats)vandq_u32((Mask)x, m); }
NN_INLINE Floats v_drop(Mask m, Floats x) { return (Floats)vbicq_u32((Mask)x, m); }

NN_INLINE Shorts s_load(const void *p) { return vld1q_s16(p); }
NN_INLINE void s_store(void *p, Shorts x) { vst1q_s16(p, x); }
NN_INLINE Shorts s_set(int16_t x) { return vdupq_n_s16(x); }
NN_INLINE Shorts s_add(Shorts a, Shorts b) { return vaddq_s16(a, b); }
NN_INLINE Shorts s_sub(Shorts a, Shorts b) { return vsubq_s16(a, b); }
NN_INLINE Shorts s_add_saturated(Shorts a, Shorts b) { return vqaddq_s16(a, b); }
NN_INLINE Shorts s_mul_fraction(Shorts a, Shorts b) { return vqrdmulhq_s16(a, b); }
NN_INLINE Shorts s_min(Shorts a, Shorts b) { return vminq_s16(a, b); }
NN_INLINE Shorts s_max(Shorts a, Shorts b) { return vmaxq_s16(a, b); }
#define s_shift_up(x, bits) vshlq_n_s16(x, bits)
#define s_shift_down(x, bits) (Shorts)vshrq_n_u16((uint16x8_t)(x), bits)

NN_INLINE Bytes b_load(const void *p) { return vld1q_s8(p); }
NN_INLINE void b_store(void *p, Bytes x) { vst1q_s8(p, x); }
NN_INLINE Bytes b_flip(Bytes x, uint8_t flip) { return x ^ vdupq_n_s8((int8_t)flip); }

#if defined(__ARM_FEATURE_FMA)
NN_INLINE Floats v_mul_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
#else
NN_INLINE Floats v_mul_add(Floats a, Floats b, Floats c) { return vmlaq_f32(c, a, b); }
#endif
// clang-format on

/* A multiply-add overwrites its addend. Left alone, the compiler copies a constant one just before,
 * and an in-order core then waits for the copy. */
NN_INLINE Floats v_in_order(Floats x)
{
    __asm__ volatile("" : "+w"(x));
    return x;
}

/* The gain of prefetching can be timed only on real hardware, so the benchmark also builds without
 * it. */
NN_INLINE void prefetch_input(const void *at)
{
#if !defined(NN_NO_PREFETCH)
    __builtin_prefetch(at);
#endif
}

NN_INLINE void prefetch_stream(const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += NN_ALIGNMENT)
        prefetch_input((const void *)((uintptr_t)from + 7 * NN_ALIGNMENT +
                                      i)); // NOLINT(performance-no-int-to-ptr)
}

/* Cortex cores notice whole lines being written, and then skip reading them first. */
NN_INLINE void prefetch_output(const void *from, size_t bytes)
{
}

NN_INLINE void prefetch_line(const void *at)
{
}

NN_INLINE Floats v_load_part(const float *from, size_t n, float padding)
{
    return (Floats){from[0], n > 1 ? from[1] : padding, n > 2 ? from[2] : padding, padding};
}

/* The estimate has 8 bits, and the step doubles them. */
NN_INLINE Floats v_coarse_rsqrt(Floats x)
{
    const Floats guess = vrsqrteq_f32(x);
    return v_mul(guess, vrsqrtsq_f32(v_mul(x, guess), guess));
}

NN_INLINE Floats v_to_minus_three_quarters(Floats x)
{
    /* With guess^4 x = 1 - e, it is guess^3 (1 - e)^-0.75, a short series since |e| < 0.03. */
    const Floats guess = vrsqrteq_f32(v_mul(x, vrsqrteq_f32(x))), square = v_mul(guess, guess);
    const Floats e = v_sub(v_set(1), v_mul(v_mul(x, square), square)), cube = v_mul(square, guess);
    const Floats series =
        v_mul_add(v_mul_add(e, v_set(77 / 128.0F), v_set(21 / 32.0F)), e, v_set(0.75F));
    return v_mul_add(v_mul(cube, e), series, cube);
}

#if defined(__aarch64__)

// clang-format off
NN_INLINE Mask v_less(Floats a, Floats b) { return vcltq_f32(a, b); }
NN_INLINE Mask v_less_equal(Floats a, Floats b) { return vcleq_f32(a, b); }
NN_INLINE Mask v_is_nan(Floats x) { return vmvnq_u32(vceqq_f32(x, x)); }
NN_INLINE Floats v_div(Floats a, Floats b) { return vdivq_f32(a, b); }
NN_INLINE Floats v_sqrt(Floats x) { return vsqrtq_f32(x); }
NN_INLINE Floats v_round(Floats x) { return vrndnq_f32(x); }
NN_INLINE Ints v_to_ints(Floats x) { return vcvtnq_s32_f32(x); }
NN_INLINE float v_sum(Floats x) { return vaddvq_f32(x); }
NN_INLINE bool v_all(Mask m) { return vminvq_u32(m) != 0; }
// clang-format on

#define FLUSHES_DENORMALS 0
NN_INLINE Mask v_less_flushing(Floats a, Floats b, bool or_equal)
{
    return or_equal ? v_less_equal(a, b) : v_less(a, b);
}

#else

/* To be right for denormals, GCC compares lane by lane even when asked for these instructions. */
#define FLUSHES_DENORMALS 1
NN_INLINE Mask v_less_flushing(Floats a, Floats b, bool or_equal)
{
    Mask is_less;
    if (or_equal)
        __asm__("vcge.f32 %q0, %q2, %q1" : "=w"(is_less) : "w"(a), "w"(b));
    else
        __asm__("vcgt.f32 %q0, %q2, %q1" : "=w"(is_less) : "w"(a), "w"(b));
    return is_less;
}

/* An integer in the order of the floats, with both zeros at 0. */
NN_INLINE Ints order_key(Floats x)
{
    Ints sign = (Ints)x >> 31;
    return (((Ints)x & INT32_MAX) ^ sign) - sign;
}

/* The keys decide, which is exact for denormals. The comparison of floats rules out NaN. */
NN_INLINE Mask v_less(Floats a, Floats b)
{
    return v_both(v_less_flushing(a, b, true), vcltq_s32(order_key(a), order_key(b)));
}

NN_INLINE Mask v_less_equal(Floats a, Floats b)
{
    return v_both(v_less_flushing(a, b, true), vcleq_s32(order_key(a), order_key(b)));
}

NN_INLINE Mask v_is_nan(Floats x)
{
    return vcgtq_s32((Ints)x & INT32_MAX, v_bits(v_set(__builtin_inff())));
}

NN_INLINE bool v_all(Mask m)
{
    uint32x2_t half = vand_u32(vget_low_u32(m), vget_high_u32(m));
    return (half[0] & half[1]) != 0;
}

/* armv7's NEON only estimates these two. VFP is exact, and knows denormals. */
NN_INLINE Floats v_div(Floats a, Floats b)
{
    return (Floats){a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]};
}

NN_INLINE Floats v_sqrt(Floats x)
{
    return (Floats){__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]),
                    __builtin_sqrtf(x[3])};
}

/* Adding 2^23 pushes the fraction out, rounding half to even. */
NN_INLINE Floats v_round(Floats x)
{
    Floats big = v_set(0x1p23F), size = v_abs(x);
    Floats rounded = v_select(vdupq_n_u32(0x80000000), x, v_sub(v_add(size, big), big));
    return v_select(v_less_flushing(size, big, false), rounded, x);
}

NN_INLINE Ints v_to_ints(Floats x)
{
    Floats big = v_set(0x1.8p23F);
    return vcvtq_s32_f32(v_sub(v_add(x, big), big));
}

NN_INLINE float v_sum(Floats x)
{
    float32x2_t half = vadd_f32(vget_low_f32(x), vget_high_f32(x));
    return vpadd_f32(half, half)[0];
}

#endif

NN_INLINE Floats v_gather(const float *from, const int32_t *at)
{
    return (Floats){from[at[0]], from[at[1]], from[at[2]], from[at[3]]};
}

NN_INLINE void v_from_shorts(Shorts x, Floats pair[2])
{
    pair[0] = v_from_ints(vmovl_s16(vget_low_s16(x)));
    pair[1] = v_from_ints(vmovl_s16(vget_high_s16(x)));
}

typedef struct {
    Shorts half_span;
    Floats magic, magic_less_middle;
} Stretch;

/* The last bit of `magic` is worth one unit, so a whole number added to its bits adds units. */
NN_INLINE Stretch stretch_of(int16_t half_span, int32_t middle, float unit)
{
    return (Stretch){s_set(half_span), v_set(0x1.8p23F * unit),
                     v_set((0x1.8p23F - (float)middle) * unit)};
}

NN_INLINE void v_stretch(Shorts x, Stretch stretch, Floats pair[2])
{
    /* The shift saturates, which is the clamp. */
    Shorts units = s_mul_fraction(vqshlq_n_s16(x, 4), stretch.half_span);
    pair[0] = v_from_bits(vaddw_s16(v_bits(stretch.magic), vget_low_s16(units)));
    pair[1] = v_from_bits(vaddw_s16(v_bits(stretch.magic), vget_high_s16(units)));
    for (int k = 0; k < 2; k++)
        pair[k] = v_sub(pair[k], stretch.magic_less_middle);
}

NN_INLINE void v_load_pair(NnType type, const void *from, Floats pair[2])
{
    switch (type) {
#if HAVE_HALVES
    case NN_FLOAT16: {
        float16x8_t halves = (float16x8_t)vld1q_u16(from);
        pair[0] = vcvt_f32_f16(vget_low_f16(halves));
        pair[1] = vcvt_f32_f16(vget_high_f16(halves));
        break;
    }
#endif
    case NN_INT8: v_from_shorts(vmovl_s8(vld1_s8(from)), pair); break;
    case NN_UINT8: v_from_shorts((Shorts)vmovl_u8(vld1_u8(from)), pair); break;
    case NN_INT16: v_from_shorts(s_load(from), pair); break;
    default: {
        uint16x8_t words = vld1q_u16(from);
        pair[0] = vcvtq_f32_u32(vmovl_u16(vget_low_u16(words)));
        pair[1] = vcvtq_f32_u32(vmovl_u16(vget_high_u16(words)));
    }
    }
}

#if HAVE_HALVES
NN_INLINE void v_store_halves(void *to, const Floats pair[2])
{
    vst1q_u16(to, (uint16x8_t)vcombine_f16(vcvt_f16_f32(pair[0]), vcvt_f16_f32(pair[1])));
}
#endif

NN_INLINE void i_store_pair(NnType type, void *to, Ints first, Ints second)
{
    Shorts words = vcombine_s16(vqmovn_s32(first), vqmovn_s32(second));
    switch (type) {
    case NN_INT8: vst1_s8(to, vqmovn_s16(words)); break;
    case NN_UINT8: vst1_u8(to, vqmovun_s16(words)); break;
    case NN_INT16: s_store(to, words); break;
    default: vst1q_u16(to, vcombine_u16(vqmovun_s32(first), vqmovun_s32(second)));
    }
}

NN_INLINE Bytes b_load_windows(const uint8_t *from, size_t stride)
{
    return b_load(from);
}

NN_INLINE Bytes b_load_quads(const float *from, const int *starts)
{
    return b_load(from + starts[0]);
}

NN_INLINE Ints i_from_bytes(Bytes windows, Ints places)
{
#if defined(__aarch64__)
    return (Ints)vqtbl1q_s8(windows, (uint8x16_t)places);
#else
    int8x8x2_t table = {{vget_low_s8(windows), vget_high_s8(windows)}};
    return (Ints)vcombine_s8(vtbl2_s8(table, vget_low_s8((Bytes)places)),
                             vtbl2_s8(table, vget_high_s8((Bytes)places)));
#endif
}

NN_INLINE Shorts s_load_high_bytes(const void *from, uint8_t flip)
{
    return vshll_n_s8(vld1_s8(from) ^ vdup_n_s8((int8_t)flip), 8);
}

NN_INLINE Bytes b_from_sixteenths(Shorts first, Shorts second)
{
    return vcombine_s8(vqshrn_n_s16(first, 4), vqshrn_n_s16(second, 4));
}

NN_INLINE void v_store_triples(float *to, Floats a, Floats b, Floats c)
{
    vst3q_f32(to, ((float32x4x3_t){{a, b, c}}));
}

NN_INLINE void v_load_triples(const float *from, Floats out[3])
{
    float32x4x3_t triples = vld3q_f32(from);
    for (int i = 0; i < 3; i++)
        out[i] = triples.val[i];
}

NN_INLINE void b_store_triples(uint8_t *to, Bytes a, Bytes b, Bytes c)
{
    vst3q_s8((int8_t *)to, ((int8x16x3_t){{a, b, c}}));
}

/* The lower halves of the two, and the upper halves. */
NN_INLINE void swap_halves(Ints a, Ints b, Ints *lower, Ints *upper)
{
#if defined(__aarch64__)
    *lower = (Ints)vtrn1q_s64((int64x2_t)a, (int64x2_t)b);
    *upper = (Ints)vtrn2q_s64((int64x2_t)a, (int64x2_t)b);
#else
    *lower = vcombine_s32(vget_low_s32(a), vget_low_s32(b));
    *upper = vcombine_s32(vget_high_s32(a), vget_high_s32(b));
#endif
}

NN_INLINE void transpose_four(const Ints rows[4], Ints columns[4])
{
    int32x4x2_t upper = vtrnq_s32(rows[0], rows[1]), lower = vtrnq_s32(rows[2], rows[3]);
    for (int k = 0; k < 2; k++)
        swap_halves(upper.val[k], lower.val[k], &columns[k], &columns[k + 2]);
}

NN_INLINE void v_load_columns(const float *from, ptrdiff_t stride, Floats columns[LANES])
{
    Ints rows[4], turned[4];
    for (int i = 0; i < 4; i++)
        rows[i] = v_bits(v_load(from + i * stride));
    transpose_four(rows, turned);
    for (int i = 0; i < 4; i++)
        columns[i] = v_from_bits(turned[i]);
}

NN_INLINE void s_load_columns(const int16_t *from, ptrdiff_t stride, Shorts columns[8])
{
    Ints pairs[2][4], turned[4];
    for (int i = 0; i < 4; i++) {
        int16x8x2_t both =
            vtrnq_s16(s_load(from + 2 * i * stride), s_load(from + (2 * i + 1) * stride));
        for (int odd = 0; odd < 2; odd++)
            pairs[odd][i] = (Ints)both.val[odd];
    }
    for (int odd = 0; odd < 2; odd++) {
        transpose_four(pairs[odd], turned);
        for (int i = 0; i < 4; i++)
            columns[2 * i + odd] = (Shorts)turned[i];
    }
}

NN_INLINE void s_load_deinterleaved(const int16_t *from, size_t step, Shorts out[4])
{
    for (size_t k = 0; k < step; k++)
        out[k] = step == 2   ? vld2q_s16(from).val[k]
                 : step == 3 ? vld3q_s16(from).val[k]
                             : vld4q_s16(from).val[k];
}

NN_INLINE Shorts s_low_words(Ints first, Ints second)
{
    return vuzpq_s16((Shorts)first, (Shorts)second).val[0];
}

NN_INLINE void s_load_byte_fields(const uint8_t *from, size_t size, Shorts fields[8])
{
    if (size == 4) {
        const uint8x8x4_t bytes = vld4_u8(from);
        for (int k = 0; k < 4; k++)
            fields[k] = (Shorts)vshll_n_u8(bytes.val[k], 6);
        return;
    }
    const uint8x16x4_t pairs = vld4q_u8(from);
    for (int k = 0; k < 4; k++) {
        fields[k] = s_shift_down(s_shift_up((Shorts)pairs.val[k], 8), 2);
        fields[k + 4] = s_shift_up(s_shift_down(pairs.val[k], 8), 6);
    }
}
