#include "nn/kernels/fixed/fixed.h"
#include "nn/kernels/vector.h"

#define STEP (4 * LANES)

/* Constants, so that each mix of them gets a loop of its own. A plain line has signed numbers and
 * no clamp. */
typedef struct {
    size_t size;
    bool tabled, plain;
} Form;

NN_INLINE void step_bytes(Form form, const NnFixedLines *lines, const char *x, char *y, size_t i)
{
    const int16_t *scale = lines->scale, *offset = lines->offset;
    Shorts values[2];
    UNROLLED (k, 2) {
        size_t at = k * STEP / 2;
        Shorts value = s_load_high_bytes(x + at, !form.plain && lines->unsigned_in ? 0x80 : 0);
        value = s_mul_fraction(value, form.tabled ? s_load(scale + i + at) : s_set(*scale));
        value = s_add_saturated(value, form.tabled ? s_load(offset + i + at) : s_set(*offset));
        values[k] = form.plain ? value
                               : s_min(s_max(value, s_set((int16_t)(lines->low * 16))),
                                       s_set((int16_t)(lines->high * 16)));
    }
    b_store(y, b_flip(b_from_sixteenths(values[0], values[1]),
                      !form.plain && lines->unsigned_out ? 0x80 : 0));
}

#if defined(__AVX2__)
/* AVX2 has no high half of a 32-bit product, and float32 is exact enough. */
NN_INLINE Shorts word_line(Shorts x, const Ints scale[2], const Ints offset[2])
{
    Floats values[2];
    Ints results[2];
    v_from_shorts(x, values);
    UNROLLED (k, 2) {
        Floats product = v_mul(values[k], v_mul(v_from_ints(scale[k]), v_set(0x1p-23F)));
        results[k] = _mm256_cvttps_epi32(
            _mm256_floor_ps(v_mul_add(v_from_ints(offset[k]), v_set(0x1p-8F), product)));
    }
    return _mm256_permute4x64_epi64(_mm256_packs_epi32(results[0], results[1]), 0xd8);
}
#else
NN_INLINE Shorts word_line(Shorts x, const Ints scale[2], const Ints offset[2])
{
    Ints low = vqrdmulhq_s32(vshll_n_s16(vget_low_s16(x), 16), scale[0]);
    Ints high = vqrdmulhq_s32(vshll_n_s16(vget_high_s16(x), 16), scale[1]);
    return vcombine_s16(vqshrn_n_s32(vqaddq_s32(low, offset[0]), 8),
                        vqshrn_n_s32(vqaddq_s32(high, offset[1]), 8));
}
#endif

NN_INLINE void step_words(Form form, const NnFixedLines *lines, const char *x, char *y, size_t i)
{
    const int32_t *scales = lines->scale, *offsets = lines->offset;
    Shorts values[2];
    UNROLLED (k, 2) {
        Ints scale[2], offset[2];
        UNROLLED (half, 2) {
            size_t at = i + (2 * k + half) * LANES;
            scale[half] = form.tabled ? i_load(scales + at) : i_set(*scales);
            offset[half] = form.tabled ? i_load(offsets + at) : i_set(*offsets);
        }
        Shorts value = s_load(x + k * STEP);
        if (form.plain) {
            values[k] = word_line(value, scale, offset);
            continue;
        }
        value = word_line(value ^ s_set(lines->unsigned_in ? INT16_MIN : 0), scale, offset);
        value = s_min(s_max(value, s_set((int16_t)lines->low)), s_set((int16_t)lines->high));
        values[k] = value ^ s_set(lines->unsigned_out ? INT16_MIN : 0);
    }
    UNROLLED (k, 2)
        s_store(y + k * STEP, values[k]);
}

NN_INLINE void step(Form form, const NnFixedLines *lines, const char *x, char *y, size_t i)
{
    if (form.size == 1)
        step_bytes(form, lines, x, y, i);
    else
        step_words(form, lines, x, y, i);
}

NN_INLINE void apply(Form form, NnFixedLines lines, const char *x, char *y, size_t total)
{
    /* Copies, which the compiler knows that no store changes. */
    const int16_t short_line[2] = {*(const int16_t *)lines.scale, *(const int16_t *)lines.offset};
    int32_t long_line[2] = {0};
    if (!form.tabled && form.size == 1) {
        lines.scale = &short_line[0];
        lines.offset = &short_line[1];
    } else if (!form.tabled) {
        long_line[0] = *(const int32_t *)lines.scale;
        long_line[1] = *(const int32_t *)lines.offset;
        lines.scale = &long_line[0];
        lines.offset = &long_line[1];
    }
    for (size_t n = 0; total; total -= n) {
        n = form.tabled ? NN_MIN(lines.period, total) : total;
        size_t i = 0;
        for (; i < n / STEP * STEP; i += STEP, x += STEP * form.size, y += STEP * form.size)
            step(form, &lines, x, y, i);
        if (i < n) {
            int16_t rest[STEP] = {0};
            memcpy(rest, x, (n - i) * form.size);
            step(form, &lines, (const char *)rest, (char *)rest, i);
            memcpy(y, rest, (n - i) * form.size);
            x += (n - i) * form.size;
            y += (n - i) * form.size;
        }
    }
}

NN_INLINE void apply_form(size_t size, const void *x, void *y, size_t n, const NnFixedLines *lines)
{
    int most = size == 1 ? INT8_MAX : INT16_MAX;
    bool plain =
        !lines->unsigned_in && !lines->unsigned_out && lines->low < -most && lines->high >= most;
    if (lines->period && plain)
        apply((Form){size, true, true}, *lines, x, y, n);
    else if (lines->period)
        apply((Form){size, true, false}, *lines, x, y, n);
    else if (plain)
        apply((Form){size, false, true}, *lines, x, y, n);
    else
        apply((Form){size, false, false}, *lines, x, y, n);
}

static void bytes(const void *x, void *y, size_t n, const NnFixedLines *lines)
{
    apply_form(1, x, y, n, lines);
}

static void words(const void *x, void *y, size_t n, const NnFixedLines *lines)
{
    apply_form(2, x, y, n, lines);
}

void NN_ISA_NAME(nn_fixed_kernels)(NnFixedKernels *kernels)
{
    *kernels = (NnFixedKernels){bytes, words};
}
