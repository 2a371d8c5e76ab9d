// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/image/image.h"
#include "nn/kernels/vector.h"

/* A row of the levels, and the row that it becomes. */
typedef struct {
    const int16_t *in[3];
    char *out[3];
} Row;

NN_INLINE Row row_at(const NnLevels *levels, const NnRowTarget *target, size_t y)
{
    Row row;
    UNROLLED (c, 3) {
        row.in[c] = levels->rows[c] + y * levels->stride;
        row.out[c] = (char *)target->rows[c] + (ptrdiff_t)y * target->stride;
    }
    return row;
}

NN_INLINE Row moved(Row row, ptrdiff_t pixels, size_t pixel_bytes)
{
    UNROLLED (c, 3) {
        row.in[c] += pixels;
        row.out[c] += pixels * (ptrdiff_t)pixel_bytes;
    }
    return row;
}

/* Moves `row` on by up to a step, and gives the pixels that are left from there, or 0 at the end.
 * The last step overlaps the one before. Unlike an index, this leaves the cheapest addressing. */
NN_INLINE size_t advance(Row *row, size_t left, size_t step, size_t pixel_bytes)
{
    size_t n = NN_MIN(step, left - step);
    *row = moved(*row, (ptrdiff_t)n, pixel_bytes);
    return n ? left - n : 0;
}

#define FOR_ROW(row, width, step, pixel_bytes)                                                     \
    assert((width) >= (step));                                                                     \
    for (size_t left = (width); left; left = advance(&(row), left, step, pixel_bytes))

/* A step of the float kernels is 16 pixels: a cache line of each plane. */
#define SHORTS_A_STEP (8 / LANES)
typedef Floats Step[3][2 * SHORTS_A_STEP];

NN_INLINE void store_step(Step mixed, size_t channels, bool interleaved, Row row)
{
    UNROLLED (c, channels) {
        float *to = interleaved ? (float *)row.out[0] + 16 * c : (float *)row.out[c];
        prefetch_output(to, 1);
        UNROLLED (k, interleaved ? 0 : 16 / LANES)
            v_store(to + k * LANES, mixed[c][k]);
    }
    UNROLLED (k, interleaved ? 16 / LANES : 0)
        v_store_triples((float *)row.out[0] + 3 * k * LANES, mixed[0][k], mixed[1][k], mixed[2][k]);
}

NN_INLINE void mix_step(NnMixForm form, const NnFloatMix *mix, Row row, Step mixed)
{
    const bool centered = form == NN_MIX_ONE || form == NN_MIX_SEPARATE;
    Step in;
    UNROLLED (k, form == NN_MIX_ONE ? 1 : 3) {
        UNROLLED (i, SHORTS_A_STEP) {
            Shorts level = s_load(row.in[k] + i * 2 * LANES);
            v_from_shorts(centered ? s_sub(level, s_set(mix->center[k])) : level, in[k] + 2 * i);
        }
    }
    UNROLLED (c, (size_t)nn_mix_outputs(form)) {
        UNROLLED (i, 2 * SHORTS_A_STEP) {
            Floats sum = v_set(mix->offset[c]);
            UNROLLED (k, 3)
                if (nn_mix_uses(form, (int)c, (int)k))
                    sum = v_mul_add(in[k][i], v_set(mix->weights[c][k]), sum);
            mixed[c][i] = v_clamp(sum, v_set(mix->low[c]), v_set(mix->high[c]));
        }
    }
}

/* These take copies of their arguments, which the compiler knows that no store changes. */
NN_INLINE void float_rows(NnMixForm form, bool interleaved, NnLevels levels, NnFloatMix mix,
                          NnRowTarget target)
{
    for (size_t y = 0; y < levels.height; y++) {
        Row row = row_at(&levels, &target, y);
        FOR_ROW (row, levels.width, 16, interleaved ? 12 : 4) {
            Step mixed;
            mix_step(form, &mix, row, mixed);
            store_step(mixed, (size_t)nn_mix_outputs(form), interleaved, row);
        }
    }
}

NN_INLINE void yuv_step(const NnYuvMix *mix, const Stretch stretches[3], bool interleaved, Row row)
{
    Step mixed;
    UNROLLED (i, SHORTS_A_STEP) {
        Shorts in[3];
        UNROLLED (k, 3)
            in[k] = s_load(row.in[k] + i * 2 * LANES);
        Shorts luma = s_add(s_mul_fraction(in[0], s_set(mix->weights[0][0])), s_set(mix->offset));
        UNROLLED (c, 3) {
            Shorts sum = luma;
            UNROLLED (k, 3)
                if (k && nn_mix_uses(NN_MIX_YUV, (int)c, (int)k))
                    sum = s_add(sum, s_mul_fraction(in[k], s_set(mix->weights[c][k])));
            v_stretch(sum, stretches[c], mixed[c] + 2 * i);
        }
    }
    store_step(mixed, 3, interleaved, row);
}

NN_INLINE void yuv_rows(bool interleaved, NnLevels levels, NnYuvMix mix, NnRowTarget target)
{
    const size_t pixel_bytes = interleaved ? 12 : 4;
    assert(levels.width >= 32);
    Stretch stretches[3];
    UNROLLED (c, 3)
        stretches[c] =
            stretch_of(mix.stretches[c].half_span, mix.stretches[c].middle, mix.stretches[c].unit);
    for (size_t y = 0; y < levels.height; y++) {
        Row row = row_at(&levels, &target, y);
        for (size_t left = levels.width / 32; left; left--) {
            UNROLLED (half, 2)
                yuv_step(&mix, stretches, interleaved,
                         moved(row, 16 * (ptrdiff_t)half, pixel_bytes));
            row = moved(row, 32, pixel_bytes);
        }
        /* The last steps end with the row, and overlap the one before. */
        const ptrdiff_t rest = (ptrdiff_t)(levels.width % 32);
        for (ptrdiff_t left = NN_ROUND_UP(rest, 16); left; left -= 16)
            yuv_step(&mix, stretches, interleaved, moved(row, rest - left, pixel_bytes));
    }
}

/* With `plain`, the channels have one offset and one weight for luma, and need no clamp. */
NN_INLINE void byte_rows(NnMixForm form, bool interleaved, bool plain, NnLevels levels,
                         NnByteMix mix, NnRowTarget target)
{
    for (size_t y = 0; y < levels.height; y++) {
        Row row = row_at(&levels, &target, y);
        FOR_ROW (row, levels.width, 4 * LANES, interleaved ? 3 : 1) {
            Shorts in[3][2];
            Bytes mixed[3];
            UNROLLED (k, form == NN_MIX_ONE ? 1 : 3)
                UNROLLED (half, 2)
                    in[k][half] = s_load(row.in[k] + half * 2 * LANES);
            UNROLLED (c, (size_t)nn_mix_outputs(form)) {
                Shorts sums[2];
                UNROLLED (half, 2) {
                    Shorts sum = s_set(mix.offset[plain ? 0 : c]);
                    UNROLLED (k, 3)
                        if (nn_mix_uses(form, (int)c, (int)k))
                            sum = s_add_saturated(
                                sum, s_mul_fraction(in[k][half],
                                                    s_set(mix.weights[plain && !k ? 0 : c][k])));
                    sums[half] =
                        plain ? sum : s_min(s_max(sum, s_set(mix.low[c])), s_set(mix.high[c]));
                }
                mixed[c] = b_flip(b_from_sixteenths(sums[0], sums[1]), mix.flip);
            }
            UNROLLED (c, interleaved ? 0 : (size_t)nn_mix_outputs(form))
                b_store(row.out[c], mixed[c]);
            if (interleaved)
                b_store_triples((uint8_t *)row.out[0], mixed[0], mixed[1], mixed[2]);
        }
    }
}

NN_INLINE void mix_floats(NnMixForm form, const NnLevels *levels, const NnFloatMix *mix,
                          const NnRowTarget *target)
{
    if (nn_mix_outputs(form) == 3 && target->interleaved)
        float_rows(form, true, *levels, *mix, *target);
    else
        float_rows(form, false, *levels, *mix, *target);
}

static void mix_yuv(const NnLevels *levels, const NnYuvMix *mix, const NnRowTarget *target)
{
    if (target->interleaved)
        yuv_rows(true, *levels, *mix, *target);
    else
        yuv_rows(false, *levels, *mix, *target);
}

NN_INLINE void mix_bytes(NnMixForm form, const NnLevels *levels, const NnByteMix *mix,
                         const NnRowTarget *target)
{
    /* Where black and white are the ends of the type, saturation is the clamp. */
    bool plain = true;
    for (int c = 0; c < nn_mix_outputs(form); c++)
        plain &= mix->low[c] >> 4 <= INT8_MIN && mix->high[c] >> 4 >= INT8_MAX &&
                 mix->offset[c] == mix->offset[0] &&
                 (!nn_mix_uses(form, c, 0) || mix->weights[c][0] == mix->weights[0][0]);
    bool interleaved = nn_mix_outputs(form) == 3 && target->interleaved;
    if (interleaved && plain)
        byte_rows(form, true, true, *levels, *mix, *target);
    else if (interleaved)
        byte_rows(form, true, false, *levels, *mix, *target);
    else if (plain)
        byte_rows(form, false, true, *levels, *mix, *target);
    else
        byte_rows(form, false, false, *levels, *mix, *target);
}

/* Defines a kernel for each NnMixForm over the two functions above, and use_mixes(). */
#include "nn/kernels/image/mix_forms.h"

NN_INLINE void multiply_add_step(const uint8_t *words, bool swap_bytes, Floats weight, bool first,
                                 float *sums)
{
    typedef uint16_t Words __attribute__((vector_size(4 * LANES)));
    Words native;
    Floats values[2];
    memcpy(&native, words, sizeof native);
    if (swap_bytes)
        native = native << 8 | native >> 8;
    v_load_pair(NN_UINT16, &native, values);
    UNROLLED (k, 2)
        v_store(sums + k * LANES,
                v_mul_add(values[k], weight, first ? v_set(0) : v_load(sums + k * LANES)));
}

static void multiply_add_words(const uint8_t *words, bool swap_bytes, float weight, bool first,
                               float *sums, size_t n)
{
    size_t i = 0;
    for (; i + 2 * LANES <= n; i += 2 * LANES)
        multiply_add_step(words + 2 * i, swap_bytes, v_set(weight), first, sums + i);
    if (i < n) {
        uint8_t rest[4 * LANES] = {0};
        memcpy(rest, words + 2 * i, 2 * (n - i));
        multiply_add_step(rest, swap_bytes, v_set(weight), first, sums + i);
    }
}

static void split_rgb(const uint8_t *pixels, const NnRgbSplit *constants, const NnRowTarget *target,
                      size_t n)
{
    assert(constants->step == 3 || constants->step == 4);
    assert(!target->interleaved);
    const NnRgbSplit rgb_split = *constants;
    float *out[3] = {target->rows[0], target->rows[1], target->rows[2]};
    Ints places[3];
    UNROLLED (c, 3) {
        int32_t lanes[LANES];
        UNROLLED (k, LANES)
            lanes[k] = (int32_t)(0x80808000 | (k % 4 * rgb_split.step + rgb_split.places[c]));
        places[c] = i_load(lanes);
    }
    /* A load takes 16 bytes for 4 pixels, so the last few are left to plain C. */
    size_t i = 0, reach = 4 * LANES - 4 + NN_DIVIDE_UP(16, rgb_split.step);
    for (const uint8_t *next = pixels; i + reach <= n; i += 4 * LANES) {
        Bytes windows[4];
        prefetch_stream(next, 4 * LANES * 4);
        UNROLLED (k, 4) {
            windows[k] = b_load_windows(next, 4 * rgb_split.step);
            next += LANES * rgb_split.step;
        }
        UNROLLED (c, 3) {
            Floats values[4];
            prefetch_output(out[c] + i, sizeof values);
            UNROLLED (k, 4)
                values[k] = v_from_ints(i_from_bytes(windows[k], places[c]));
            UNROLLED (k, 4)
                values[k] =
                    v_mul(v_sub(values[k], v_set(rgb_split.center[c])), v_set(rgb_split.scale[c]));
            UNROLLED (k, 4)
                v_store(out[c] + i + k * LANES, values[k]);
        }
    }
    nn_split_rgb_rest(pixels, constants, target, i, n);
}

void NN_ISA_NAME(nn_color_kernels)(NnImageKernels *kernels)
{
    use_mixes(kernels);
    kernels->mix_yuv = mix_yuv;
    kernels->split_rgb = split_rgb;
    kernels->multiply_add_words = multiply_add_words;
}
