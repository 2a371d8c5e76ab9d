// SPDX-License-Identifier: LGPL-2.1-or-later
/* The loops that turn rows of a frame into rows of a tensor.
 *
 * Between them a sample is a "level": (byte - 128) * 64, as an int16, unclamped. Rows of levels lie
 * in scratch, where a kernel may read and write NN_LEVEL_SLACK items past the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nn/kernels/image/warp.h"
#include "nn/kernels/isa.h"
#include "nn/util.h"

#define NN_LEVEL_ONE 64
#define NN_LEVEL_SLACK 64

/* Rows of levels, for each of up to three components. Kernels write them from top to bottom, so a
 * row's slack may overlap the next row. */
typedef struct {
    int16_t *rows[3]; /* Each component's first row. */
    size_t stride, width, height;
} NnLevels;

static inline NnLevels nn_levels_part(const NnLevels *levels, size_t first, size_t height)
{
    NnLevels part = *levels;
    for (int c = 0; c < 3; c++)
        part.rows[c] += first * levels->stride;
    part.height = height;
    return part;
}

/* Weights, and positions between two samples, have this many bits of fraction. */
#define NN_WEIGHT_BITS 14
#define NN_WEIGHT_ONE (1 << NN_WEIGHT_BITS)

/* Two-tap resampling fetches only the bytes that it needs, by byte shuffles. A group of 16 outputs
 * is two halves, and each half collects its 8 pairs of taps from a few windows on the row.
 * Interleaved U and V share their windows: a half is then 4 outputs of the one, and 4 of the other.
 */
#define NN_GATHER_GROUP 16
#define NN_GATHER_MAX_WINDOWS 8
#define NN_GATHER_NOTHING 0x80

/* The supported counts and byte sizes of a half's windows, cheapest first. Only aarch64 can shuffle
 * more than 16 bytes at once. */
#if defined(__aarch64__)
#define NN_GATHER_SHAPES(SHAPE)                                                                    \
    SHAPE(1, 16) SHAPE(1, 32) SHAPE(1, 48) SHAPE(1, 64) SHAPE(2, 48) SHAPE(2, 64) SHAPE(8, 16)
#define NN_MOST_STEADY_WINDOWS 1
#else
#define NN_GATHER_SHAPES(SHAPE) SHAPE(1, 16) SHAPE(2, 16) SHAPE(3, 16) SHAPE(4, 16) SHAPE(8, 16)
#define NN_MOST_STEADY_WINDOWS 2
#endif

typedef struct {
    bool paired;
    size_t n_groups, n_windows, window_bytes;
    uint32_t *starts;  /* [group][window][half]: where in the row a window starts. */
    uint8_t *shuffles; /* [group][window][half][16]: a tap's place in it, or NN_GATHER_NOTHING. */
    uint8_t *weights;  /* [group][half][16]: a pair sums to 256. */

    /* At a simple ratio, such as 3:1 or 3:2, the groups away from the edges are "steady": all their
     * halves use the same shuffle, `steady_step` bytes apart. Their weights, and the rows', are
     * multiples of 1/8, so the products are already levels and need no shift. */
    size_t steady_begin, steady_end, steady_step;
} NnPairTaps;

/* Output row i lies `positions[i]` below the row at `top`. At an integer position, the plane's next
 * row is not read. One more position follows the last, for prefetching. */
typedef struct {
    const uint8_t *top;
    ptrdiff_t stride;
    const int32_t *positions;
} NnRowPositions;

typedef struct {
    const uint8_t *upper, *lower;
    int lower_weight;
    ptrdiff_t ahead; /* The byte offset to the next pair of rows, for prefetching. */
} NnRowPair;

static inline NnRowPair nn_row_pair(const NnRowPositions *rows, size_t i)
{
    ptrdiff_t row = rows->positions[i] >> NN_WEIGHT_BITS;
    const uint8_t *upper = rows->top + row * rows->stride;
    return (NnRowPair){.upper = upper,
                       .lower = upper + rows->stride,
                       .lower_weight = rows->positions[i] & (NN_WEIGHT_ONE - 1),
                       .ahead = ((rows->positions[i + 1] >> NN_WEIGHT_BITS) - row) * rows->stride};
}

/* The order of a vector's pairs of taps: NEON multiplies the first taps and then the second, and
 * AVX2 adds neighbours. */
static inline size_t nn_pair_slot(size_t output, size_t tap, size_t n_outputs)
{
#if defined(__x86_64__)
    return 2 * output + tap;
#else
    return n_outputs * tap + output;
#endif
}

/* The tables below hold byte offsets into a row of levels, which saves a shift for each load. */
static inline const int16_t *nn_levels_at(const int16_t *levels, uint32_t bytes)
{
    return (const int16_t *)((const char *)levels + bytes);
}

/* Many-tap resampling along a row of levels. Outputs come in groups of 8, and taps in runs of 8. */
#define NN_TAP_RUN 8

typedef struct {
    bool paired;     /* Two components alternate in the row, so a run is 4 taps of each. */
    bool ends_early; /* The second half of the last run has no weight. */
    size_t n_groups, n_runs;
    uint32_t *starts; /* [group][output] */
    int16_t *weights; /* [group][run][output][8]: a component's sum to NN_WEIGHT_ONE. */
} NnTaps;

/* Where a paired tap's weight goes in its run. AVX2 first brings a component's taps together. */
static inline size_t nn_paired_tap_slot(size_t tap, size_t component)
{
    return tap / 2 * 4 + nn_pair_slot(component, tap % 2, 2);
}

/* Many-tap resampling where a row is downscaled by at most 2. The first tap pairs of 4 outputs (a
 * quad) then lie in one window of 8 levels, and each further pair in the window 2 levels later. */
#define NN_SHORT_GROUP 16

typedef struct {
    size_t n_groups, n_pairs;
    uint32_t *starts;  /* [group][quad]: where the first window starts. */
    uint8_t *shuffles; /* [group][quad][16]: the places in it of the taps' bytes. */
    int16_t *weights;  /* [group][pair][quad][8] */
} NnShortTaps;

/* The destination of the colour conversion: three planes, or with `interleaved` only the first. */
typedef struct {
    void *rows[3];    /* Each plane's first row. */
    ptrdiff_t stride; /* In bytes. */
    bool interleaved;
} NnRowTarget;

/* Which levels an output channel depends on. */
typedef enum {
    NN_MIX_ONE,      /* One output, from the first input. */
    NN_MIX_SEPARATE, /* Three, each from its own input. */
    NN_MIX_YUV,      /* Three: from inputs 0 and 2, from all, and from 0 and 1. */
    NN_MIX_TO_ONE,   /* One, from all three. */
    NN_MIX_COUNT,
} NnMixForm;

/* out[c] = clamp(sum of (level[k] - center[k]) * weights[c][k] + offset[c], low[c], high[c]).
 * Only the first two forms use `center`, which keeps the digits of values near the mean. */
typedef struct {
    int16_t center[3];
    float weights[3][3], offset[3], low[3], high[3];
} NnFloatMix;

/* From black to white in 4096 steps, -2048 to 2048: out = (step * half_span / 2048 + middle) *
 * unit. `unit` is a power of two, so that an addition makes the float. NEON rounds to a whole unit.
 */
#define NN_YUV_STEPS 4096
typedef struct {
    int16_t half_span; /* 1 to 16384. */
    int32_t middle;    /* Under 2^21 in size. */
    float unit;
} NnStretch;

/* NN_MIX_YUV in 16 bits: a weighted sum in steps, a clamp, and a stretch. Weights are in 1/32768.
 */
typedef struct {
    int16_t weights[3][3], offset; /* The first column is all one weight. */
    NnStretch stretches[3];
} NnYuvMix;

/* NnFloatMix in sixteenths of a signed byte's step, with weights in 1/32768 and no center. The
 * offset includes half a step, for rounding. An exclusive or with `flip` follows. */
typedef struct {
    int16_t weights[3][3], offset[3], low[3], high[3];
    uint8_t flip;
} NnByteMix;

/* Pixels of `step` bytes, straight to three planes: out[c] = (byte[places[c]] - center[c]) *
 * scale[c]
 */
typedef struct {
    size_t step;
    uint8_t places[3];
    float center[3], scale[3];
} NnRgbSplit;

/* From a sensor's levels to linear light, of 0 to 1: the sum of weights[c][k] * level[k], plus
 * offset[c], where the middle level is the sum of the two greens. */
typedef struct {
    float weights[3][3], offset[3];
    bool is_srgb;
} NnDevelopMix;

/* The minimum `n` for vector kernels that read the frame or write the tensor directly. */
#define NN_IMAGE_MIN_RUN 32
/* The maximum row count for blend_coarse(). Beyond it, 8-bit weights are too coarse. */
#define NN_MOST_COARSE_ROWS 48

typedef struct {
    /* Resamples two rows and blends them, for each row of the first component, or of two if paired.
     */
    void (*gather)(const NnRowPositions *rows, const NnPairTaps *pair_taps, const NnLevels *levels);

    /* The same blend, of two rows of levels. */
    void (*blend_levels)(const int16_t *upper, const int16_t *lower, int lower_weight,
                         int16_t *levels, size_t n);

    /* The weighted sum of rows of `n` bytes. Weights sum to 256. An odd number of rows is followed
     * by one with a weight of 0. `ahead` is as in NnRowPair. */
    void (*blend_coarse)(const uint8_t *const *rows, const uint8_t *weights, size_t n_rows,
                         int16_t *levels, size_t n, ptrdiff_t ahead);
    /* The same for signed weights that sum to NN_WEIGHT_ONE. */
    void (*blend_fine)(const uint8_t *const *rows, const int16_t *weights, size_t n_rows,
                       int16_t *levels, size_t n);
    /* Deinterleaves `n` groups of `step` levels, 2 to 4, into that many rows. */
    void (*deinterleave)(const int16_t *levels, size_t step, int16_t *const rows[4], size_t n);
    void (*convolve)(const int16_t *levels, const NnTaps *taps, int16_t *const *out);
    void (*convolve_short)(const int16_t *levels, const NnShortTaps *short_taps, int16_t *out);

    /* Bilinear samples of each component, with the components in memory order. */
    void (*warp)(const NnWarpPatch *patch, const NnLevels *levels);
    /* Red, green, blue and the other green, to levels of RGB in the first three. `n` is a multiple
     * of 16. */
    void (*develop)(int16_t *const levels[4], const NnDevelopMix *mix, size_t n);

    /* sums = words * weight, added to the old sums unless `first`. The words may be unaligned, and
     * `sums` has the same slack as a row of levels. */
    void (*multiply_add_words)(const uint8_t *words, bool swap_bytes, float weight, bool first,
                               float *sums, size_t n);

    void (*mix_floats[NN_MIX_COUNT])(const NnLevels *levels, const NnFloatMix *mix,
                                     const NnRowTarget *target);
    void (*mix_yuv)(const NnLevels *levels, const NnYuvMix *mix, const NnRowTarget *target);
    void (*mix_bytes[NN_MIX_COUNT])(const NnLevels *levels, const NnByteMix *mix,
                                    const NnRowTarget *target);
    void (*split_rgb)(const uint8_t *pixels, const NnRgbSplit *rgb_split, const NnRowTarget *target,
                      size_t n);
} NnImageKernels;

NN_DECLARE_KERNEL_INITS(nn_resample_kernels, NnImageKernels);
NN_DECLARE_KERNEL_INITS(nn_color_kernels, NnImageKernels);
NN_DECLARE_KERNEL_INITS(nn_warp_kernels, NnImageKernels);
NN_DECLARE_KERNEL_INITS(nn_develop_kernels, NnImageKernels);

static inline void nn_image_kernels_c(NnImageKernels *kernels)
{
    nn_resample_kernels_c(kernels);
    nn_color_kernels_c(kernels);
    nn_warp_kernels_c(kernels);
    nn_develop_kernels_c(kernels);
}

/* split_rgb() in plain C, from pixel `begin`. */
void nn_split_rgb_rest(const uint8_t *pixels, const NnRgbSplit *rgb_split,
                       const NnRowTarget *target, size_t begin, size_t n);

static inline int16_t nn_saturate(int32_t x)
{
    return (int16_t)NN_CLAMP(x, INT16_MIN, INT16_MAX);
}

/* s_mul_fraction() in plain C: x * fraction / 32768, rounded. */
static inline int nn_times_fraction(int x, int fraction)
{
    return (x * fraction + 16384) >> 15;
}

static inline int nn_mix_outputs(NnMixForm form)
{
    return form == NN_MIX_SEPARATE || form == NN_MIX_YUV ? 3 : 1;
}

static inline bool nn_mix_uses(NnMixForm form, int output, int input)
{
    if (form == NN_MIX_YUV)
        return input == 0 || output != (input == 1 ? 0 : 2);
    return form == NN_MIX_TO_ONE || output == input;
}
