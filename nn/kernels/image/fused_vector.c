// SPDX-License-Identifier: LGPL-2.1-or-later
/* Every fused kernel is convert_band(), specialized by the compiler for a constant Variant. */
#if defined(__AVX2__)
#include "nn/kernels/image/fused_avx2.h"
#else
#include "nn/kernels/image/fused_neon.h"
#endif

/* The loads give a block of 16 pixels, and a step of the loop is two blocks. */
#define BLOCK ((size_t)16)
#define STEP (2 * BLOCK)
#define SHORTS_A_BLOCK (BLOCK / (2 * LANES))
/* Only aarch64 has the registers to work on both blocks together. */
#define BLOCKS_AT_ONCE (DEEP_UNROLL / 4)

typedef enum {
    TO_FLOATS,
    TO_PRECISE_FLOATS, /* The matrix is applied in float32, not in 16 bits. */
    TO_BYTES,          /* Each channel has its own scale, offset and clamp. */
    TO_FULL_BYTES,     /* All run from one end of the type to the other: saturation is the clamp. */
    TO_LEVELS,
} Output;

typedef struct {
    size_t ratio, n_chroma_rows;
    Output output;
    bool interleaved;
    NnTapShortcut shortcut;
} Variant;

/* The constants of whichever mix the output takes. */
typedef struct {
    Factors luma, chroma;
    Shorts offsets[3], lows[3], highs[3];
    Stretch stretches[3];
    uint8_t flip;
    NnFloatMix precise;
} Mix;

typedef struct {
    const uint8_t *luma[2], *chroma[2];
    char *out[3];
} Cursor;

NN_INLINE Mix matrix_of(const int16_t weights[3][3])
{
    return (Mix){.luma = factors_of(weights[0][0], weights[1][0], weights[2][0], 0),
                 .chroma = factors_of(weights[0][2], weights[1][1], weights[1][2], weights[2][1])};
}

NN_INLINE bool gives_floats(Variant variant)
{
    return variant.output == TO_FLOATS || variant.output == TO_PRECISE_FLOATS;
}

NN_INLINE size_t pixel_bytes(Variant variant)
{
    if (variant.output == TO_LEVELS)
        return sizeof(int16_t);
    return (gives_floats(variant) ? sizeof(float) : 1) * (variant.interleaved ? 3 : 1);
}

NN_INLINE Cursor moved(Variant variant, Cursor at, size_t pixels)
{
    UNROLLED (y, 2) {
        at.luma[y] += pixels * variant.ratio;
        at.chroma[y] += pixels * variant.ratio;
    }
    UNROLLED (c, 3)
        at.out[c] += pixels * pixel_bytes(variant);
    return at;
}

/* The colour matrix. No sum overflows, since levels that come from bytes are within 2^13. */
NN_INLINE void apply_matrix(Variant variant, const Mix *mix, const Shorts levels[3], Shorts sums[3])
{
    const Shorts luma = levels[0], second = levels[1], third = levels[2];
    sums[0] = sums[1] = sums[2] = s_add(s_mul_factor(luma, mix->luma, 0), mix->offsets[0]);
    if (variant.output == TO_BYTES) {
        sums[1] = s_add(s_mul_factor(luma, mix->luma, 1), mix->offsets[1]);
        sums[2] = s_add(s_mul_factor(luma, mix->luma, 2), mix->offsets[2]);
    }
    sums[0] = s_add(sums[0], s_mul_factor(third, mix->chroma, 0));
    sums[1] = s_add(sums[1], s_mul_factor(second, mix->chroma, 1));
    sums[1] = s_add(sums[1], s_mul_factor(third, mix->chroma, 2));
    sums[2] = s_add(sums[2], s_mul_factor(second, mix->chroma, 3));
    UNROLLED (c, variant.output == TO_BYTES ? 3 : 0)
        sums[c] = s_min(s_max(sums[c], mix->lows[c]), mix->highs[c]);
}

NN_INLINE void apply_precise_matrix(const NnFloatMix *mix, const Shorts levels[3], size_t c,
                                    Floats values[2])
{
    values[0] = values[1] = v_set(mix->offset[c]);
    UNROLLED (k, 3) {
        Floats inputs[2];
        v_from_shorts(levels[k], inputs);
        UNROLLED (i, nn_mix_uses(NN_MIX_YUV, (int)c, (int)k) ? 2 : 0)
            values[i] = v_mul_add(inputs[i], v_set(mix->weights[c][k]), values[i]);
    }
    UNROLLED (i, 2)
        values[i] = v_clamp(values[i], v_set(mix->low[c]), v_set(mix->high[c]));
}

NN_INLINE void load_block(Variant variant, Cursor at, const ChromaWeights *weights,
                          Shorts levels[SHORTS_A_BLOCK][3])
{
    Shorts luma[SHORTS_A_BLOCK], chroma[2][SHORTS_A_BLOCK];
    load_chroma(variant.ratio, variant.n_chroma_rows, at.chroma, weights, chroma);
    load_luma(variant.ratio, at.luma, luma);
    UNROLLED (i, SHORTS_A_BLOCK)
        UNROLLED (k, 3)
            levels[i][k] = k ? chroma[k - 1][i] : luma[i];
}

NN_INLINE void store_floats(Variant variant, Cursor at, const Mix *mix,
                            Shorts levels[SHORTS_A_BLOCK][3])
{
    Shorts sums[SHORTS_A_BLOCK][3];
    Floats values[3][BLOCK / LANES];
    UNROLLED (i, SHORTS_A_BLOCK)
        apply_matrix(variant, mix, levels[i], sums[i]);
    UNROLLED (c, 3) {
        float *to = variant.interleaved ? (float *)at.out[0] + BLOCK * c : (float *)at.out[c];
        prefetch_output(to, 1);
        UNROLLED (i, SHORTS_A_BLOCK) {
            if (variant.output == TO_PRECISE_FLOATS)
                apply_precise_matrix(&mix->precise, levels[i], c, values[c] + 2 * i);
            else
                v_stretch(sums[i][c], mix->stretches[c], values[c] + 2 * i);
        }
        UNROLLED (k, variant.interleaved ? 0 : BLOCK / LANES)
            v_store(to + k * LANES, values[c][k]);
    }
    UNROLLED (k, variant.interleaved ? BLOCK / LANES : 0)
        v_store_triples((float *)at.out[0] + 3 * k * LANES, values[0][k], values[1][k],
                        values[2][k]);
}

NN_INLINE void store_bytes(Variant variant, Cursor at, const Mix *mix, Shorts levels[2][3])
{
    Shorts sums[2][3];
    Bytes bytes[3];
    UNROLLED (i, 2)
        apply_matrix(variant, mix, levels[i], sums[i]);
    UNROLLED (c, 3) {
        bytes[c] = b_from_sixteenths(sums[0][c], sums[1][c]);
#if HAS_PACKING_ORDER
        if (variant.ratio == 1)
            bytes[c] = b_from_packing_order(sums[0][c], sums[1][c]);
#endif
        bytes[c] = b_flip(bytes[c], mix->flip);
    }
    UNROLLED (c, variant.interleaved ? 0 : 3)
        b_store(at.out[c], bytes[c]);
    if (variant.interleaved)
        b_store_triples((uint8_t *)at.out[0], bytes[0], bytes[1], bytes[2]);
}

NN_INLINE void store_levels(Cursor at, Shorts levels[2][3])
{
    UNROLLED (c, 3)
        UNROLLED (i, 2)
            s_store(at.out[c] + i * sizeof(Shorts), levels[i][c]);
}

/* Loads `n_blocks` before it stores any, so that their instructions can overlap. */
NN_INLINE void convert_blocks(Variant variant, Cursor at, const ChromaWeights *weights,
                              const Mix *mix, size_t n_blocks)
{
    Shorts levels[STEP / (2 * LANES)][3];
    UNROLLED (block, n_blocks)
        load_block(variant, moved(variant, at, block * BLOCK), weights,
                   levels + block * SHORTS_A_BLOCK);
    const size_t n_shorts = gives_floats(variant) ? SHORTS_A_BLOCK : 2;
    UNROLLED (part, n_blocks * SHORTS_A_BLOCK / n_shorts) {
        const Cursor start = moved(variant, at, part * n_shorts * 2 * LANES);
        if (gives_floats(variant))
            store_floats(variant, start, mix, levels + part * n_shorts);
        else if (variant.output == TO_LEVELS)
            store_levels(start, levels + part * n_shorts);
        else
            store_bytes(variant, start, mix, levels + part * n_shorts);
    }
}

NN_INLINE void convert_step(Variant variant, Cursor at, const ChromaWeights *weights,
                            const Mix *mix)
{
#if HAS_PACKING_ORDER
    if (variant.ratio == 1 && (variant.output == TO_BYTES || variant.output == TO_FULL_BYTES)) {
        Shorts levels[2][3];
        load_in_packing_order(at.luma[0], variant.n_chroma_rows, at.chroma, weights, levels);
        store_bytes(variant, at, mix, levels);
        return;
    }
#endif
    /* A vector of bytes takes two of levels, which on AVX2 is two blocks. */
    const size_t least = gives_floats(variant) ? 1 : 2 / SHORTS_A_BLOCK;
    const size_t n_blocks = NN_MAX(least, BLOCKS_AT_ONCE);
    UNROLLED (part, STEP / BLOCK / n_blocks)
        convert_blocks(variant, moved(variant, at, part * n_blocks * BLOCK), weights, mix,
                       n_blocks);
}

NN_INLINE void prefetch_step(Variant variant, Cursor at, ptrdiff_t luma_ahead,
                             ptrdiff_t chroma_ahead)
{
    UNROLLED (line, NN_DIVIDE_UP(variant.ratio * STEP, NN_ALIGNMENT)) {
        UNROLLED (y, variant.ratio == 2 ? 2 : 1)
            prefetch_input(at.luma[y] + luma_ahead + line * NN_ALIGNMENT);
        UNROLLED (y, variant.ratio == 3 ? variant.n_chroma_rows : 1)
            prefetch_input(at.chroma[y] + chroma_ahead + line * NN_ALIGNMENT);
    }
}

NN_INLINE void convert_row(Variant variant, const NnFusedBand *band, size_t y, const Mix *mix,
                           const NnRowTarget *target)
{
    const NnFusedRow *row = &band->rows[y];
    const ChromaWeights weights = chroma_weights(row, variant.shortcut);
    const ptrdiff_t luma_ahead = band->luma_ahead, chroma_ahead = band->chroma_ahead;
    const size_t n = band->width;
    Cursor at = {{row->luma[0], row->luma[1]}, {row->chroma[0], row->chroma[1]}};
    UNROLLED (c, 3)
        at.out[c] = (char *)target->rows[c] + (ptrdiff_t)y * target->stride;
    /* The second pass is the last step, which overlaps the one before. */
    for (size_t n_steps = n / STEP, rest = n % STEP;; n_steps = 1, rest = 0) {
        do {
            prefetch_step(variant, at, luma_ahead, chroma_ahead);
            convert_step(variant, at, &weights, mix);
            at = moved(variant, at, STEP);
        } while (--n_steps);
        if (!rest)
            return;
        at = moved(variant, at, rest - STEP);
    }
}

NN_INLINE void convert_band(Variant variant, const NnFusedBand *band, const Mix *mix,
                            const NnRowTarget *target)
{
    assert(band->width >= STEP && band->width % 2 == 0);
    for (size_t y = 0; y < band->height; y++)
        convert_row(variant, band, y, mix, target);
}

/* Only the commonest siting at each ratio has a shortcut, since each is more code. */
NN_INLINE NnTapShortcut find_shortcut(size_t ratio, const NnFusedBand *band)
{
    if (!TAKES_SHORTCUTS || !band->blends_chroma_rows)
        return NN_NO_SHORTCUT;
    const uint8_t(*weights)[2] = band->rows[0].weights[0];
    /* Chroma that lies between two pixels, as JPEG and SD video have it. */
    if (ratio == 1 && weights[0][1] == weights[1][0])
        return NN_SHARES_TAP;
    /* With chroma sited as HD video has it, every odd output lies on a sample. */
    return ratio == 3 && !weights[1][0] ? NN_SKIPS_TAP : NN_NO_SHORTCUT;
}

NN_INLINE void choose_variant(size_t ratio, Output output, const NnFusedBand *band, const Mix *mix,
                              const NnRowTarget *target)
{
    const bool interleaved = output != TO_LEVELS && target->interleaved;
    const NnTapShortcut shortcut = ratio == 1 ? NN_SHARES_TAP : NN_SKIPS_TAP;
    const bool takes_shortcut = find_shortcut(ratio, band) == shortcut;
    if (takes_shortcut && interleaved)
        convert_band((Variant){ratio, 2, output, true, shortcut}, band, mix, target);
    else if (takes_shortcut)
        convert_band((Variant){ratio, 2, output, false, shortcut}, band, mix, target);
    else if (band->blends_chroma_rows && interleaved)
        convert_band((Variant){ratio, 2, output, true}, band, mix, target);
    else if (band->blends_chroma_rows)
        convert_band((Variant){ratio, 2, output, false}, band, mix, target);
    else if (interleaved)
        convert_band((Variant){ratio, 1, output, true}, band, mix, target);
    else
        convert_band((Variant){ratio, 1, output, false}, band, mix, target);
}

NN_INLINE void to_floats(size_t ratio, const NnFusedBand *band, const NnYuvMix *yuv,
                         const NnRowTarget *target)
{
    Mix mix = matrix_of(yuv->weights);
    mix.offsets[0] = s_set(yuv->offset);
    UNROLLED (c, 3)
        mix.stretches[c] = stretch_of(yuv->stretches[c].half_span, yuv->stretches[c].middle,
                                      yuv->stretches[c].unit);
    choose_variant(ratio, TO_FLOATS, band, &mix, target);
}

static void to_precise_floats(const NnFusedBand *band, const NnFloatMix *floats,
                              const NnRowTarget *target)
{
    choose_variant(1, TO_PRECISE_FLOATS, band, &(Mix){.precise = *floats}, target);
}

NN_INLINE void to_bytes(size_t ratio, const NnFusedBand *band, const NnByteMix *bytes,
                        const NnRowTarget *target)
{
    Mix mix = matrix_of(bytes->weights);
    bool is_full = true;
    mix.flip = bytes->flip;
    UNROLLED (c, 3) {
        mix.offsets[c] = s_set(bytes->offset[c]);
        mix.lows[c] = s_set(bytes->low[c]);
        mix.highs[c] = s_set(bytes->high[c]);
        is_full &= bytes->low[c] >> 4 <= INT8_MIN && bytes->high[c] >> 4 >= INT8_MAX &&
                   bytes->offset[c] == bytes->offset[0] &&
                   bytes->weights[c][0] == bytes->weights[0][0];
    }
    if (is_full)
        choose_variant(ratio, TO_FULL_BYTES, band, &mix, target);
    else
        choose_variant(ratio, TO_BYTES, band, &mix, target);
}

#define DEFINE_RATIO(ratio)                                                                        \
    static void to_floats_##ratio(const NnFusedBand *band, const NnYuvMix *mix,                    \
                                  const NnRowTarget *target)                                       \
    {                                                                                              \
        to_floats(ratio, band, mix, target);                                                       \
    }                                                                                              \
    static void to_bytes_##ratio(const NnFusedBand *band, const NnByteMix *mix,                    \
                                 const NnRowTarget *target)                                        \
    {                                                                                              \
        to_bytes(ratio, band, mix, target);                                                        \
    }                                                                                              \
    static void to_levels_##ratio(const NnFusedBand *band, const NnRowTarget *target)              \
    {                                                                                              \
        choose_variant(ratio, TO_LEVELS, band, NULL, target);                                      \
    }
DEFINE_RATIO(1)
DEFINE_RATIO(2)
DEFINE_RATIO(3)

/* The compiler vectorizes these three. */
static void split_pairs(const uint8_t *restrict pairs, uint8_t *restrict firsts,
                        uint8_t *restrict seconds, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        firsts[i] = pairs[2 * i];
        seconds[i] = pairs[2 * i + 1];
    }
}

static void join_pairs(const uint8_t *restrict firsts, const uint8_t *restrict seconds,
                       uint8_t *restrict pairs, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        pairs[2 * i] = firsts[i];
        pairs[2 * i + 1] = seconds[i];
    }
}

static void swap_pairs(const uint8_t *restrict pairs, uint8_t *restrict swapped, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        swapped[2 * i] = pairs[2 * i + 1];
        swapped[2 * i + 1] = pairs[2 * i];
    }
}

void NN_ISA_NAME(nn_fused_kernels)(NnFusedKernels *kernels)
{
    *kernels = (NnFusedKernels){.ratios = {{to_floats_1, to_bytes_1, to_levels_1},
                                           {to_floats_2, to_bytes_2, to_levels_2},
                                           {to_floats_3, to_bytes_3, to_levels_3}},
                                .to_precise_floats = to_precise_floats,
                                .split_pairs = split_pairs,
                                .join_pairs = join_pairs,
                                .swap_pairs = swap_pairs};
}
