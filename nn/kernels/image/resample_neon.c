// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/image/image.h"
#include "nn/kernels/vector.h"

/* Takes the bytes that `shuffle` names from the window, and keeps the others unless `first`. */
NN_INLINE uint8x16_t shuffle_window(uint8x16_t taken, const uint8_t *window, size_t bytes,
                                    uint8x16_t shuffle, bool first)
{
#if defined(__aarch64__)
#define LOOK_UP(n, table)                                                                          \
    first ? vqtbl##n##q_u8(table, shuffle) : vqtbx##n##q_u8(taken, table, shuffle)
    switch (bytes) {
    case 16: return LOOK_UP(1, vld1q_u8(window));
    case 32: return LOOK_UP(2, vld1q_u8_x2(window));
    case 48: return LOOK_UP(3, vld1q_u8_x3(window));
    default: return LOOK_UP(4, vld1q_u8_x4(window));
    }
#else
    uint8x16_t all = vld1q_u8(window);
    uint8x8x2_t table = {{vget_low_u8(all), vget_high_u8(all)}};
    return vcombine_u8(vtbx2_u8(vget_low_u8(taken), table, vget_low_u8(shuffle)),
                       vtbx2_u8(vget_high_u8(taken), table, vget_high_u8(shuffle)));
#endif
}

/* Adds a sum of bytes whose weights add up to 256, as levels but for their zero. */
NN_INLINE Shorts add_as_levels(Shorts to, uint16x8_t sum)
{
    return (Shorts)vsraq_n_u16((uint16x8_t)to, sum, 2);
}

/* GCC doesn't always find the instructions for upper halves by itself. */
#if defined(__aarch64__)
#define upper_products vmull_high_u8
#define add_upper_products vmlal_high_u8
#else
#define upper_products(a, b) vmull_u8(vget_high_u8(a), vget_high_u8(b))
#define add_upper_products(sum, a, b) vmlal_u8(sum, vget_high_u8(a), vget_high_u8(b))
#endif

/* Hides how a value came about. Otherwise GCC rebuilds it from its parts inside a loop. */
#define OPAQUE(value) __asm__("" : "+r"(value))

NN_INLINE uint16x8_t weigh_taps(uint8x16_t taps, uint8x16_t weights)
{
    return add_upper_products(vmull_u8(vget_low_u8(taps), vget_low_u8(weights)), taps, weights);
}

NN_INLINE void store_groups(const Shorts halves[4], size_t count, bool paired, int16_t *first,
                            int16_t *second)
{
    UNROLLED (k, paired ? count : 0) {
        Ints apart[2];
        swap_halves((Ints)halves[2 * k], (Ints)halves[2 * k + 1], &apart[0], &apart[1]);
        s_store(first + 8 * k, (Shorts)apart[0]);
        s_store(second + 8 * k, (Shorts)apart[1]);
    }
    UNROLLED (half, paired ? 0 : 2 * count)
        s_store(first + 8 * half, halves[half]);
}

NN_INLINE uint16x8_t in_order(uint16x8_t x)
{
    return (uint16x8_t)v_in_order((Floats)x);
}

/* The upper and the lower row, and the next pair, for prefetching. */
typedef struct {
    const uint8_t *now[2], *next[2];
    Shorts lower_weight;
} Rows;

/* Takes `count` groups, and moves `pair_taps` past them. */
NN_INLINE void gather_step(Rows rows, bool blend, NnPairTaps *pair_taps, size_t count,
                           int16_t *first, int16_t *second)
{
    const size_t n_windows = pair_taps->n_windows, bytes = pair_taps->window_bytes;
    uint8x16_t above[4] = {0}, below[4] = {0};
    UNROLLED (window, n_windows) {
        UNROLLED (half, 2 * count) {
            size_t at = 2 * (half / 2 * n_windows + window) + half % 2,
                   start = pair_taps->starts[at];
            uint8x16_t shuffle = vld1q_u8(pair_taps->shuffles + 16 * at);
            above[half] = shuffle_window(above[half], rows.now[0] + start, bytes, shuffle, !window);
            if (blend)
                below[half] =
                    shuffle_window(below[half], rows.now[1] + start, bytes, shuffle, !window);
            /* About once for each cache line of the next rows. */
            if ((half * n_windows + window) * bytes % 64 < bytes)
                UNROLLED (row, 1 + blend)
                    prefetch_input(rows.next[row] + start);
        }
    }
    uint8x16_t weights[4];
    uint16x8_t sums[2][4];
    UNROLLED (half, 2 * count) {
        weights[half] = vld1q_u8(pair_taps->weights + 16 * half);
        UNROLLED (row, 1 + blend)
            sums[row][half] = in_order(
                vmull_u8(vget_low_u8(row ? below[half] : above[half]), vget_low_u8(weights[half])));
    }
    UNROLLED (half, 2 * count)
        UNROLLED (row, 1 + blend)
            sums[row][half] = in_order(add_upper_products(
                sums[row][half], row ? below[half] : above[half], weights[half]));
    Shorts results[4];
    UNROLLED (half, 2 * count) {
        const uint16x8_t upper = sums[0][half];
        Shorts level = (Shorts)vshrq_n_u16(upper, 2);
        if (blend)
            level = add_as_levels(
                s_mul_fraction((Shorts)vhsubq_u16(sums[1][half], upper), rows.lower_weight), upper);
        results[half] = s_sub(level, s_set(128 * NN_LEVEL_ONE));
    }
    store_groups(results, count, pair_taps->paired, first, second);
    pair_taps->shuffles += 32 * n_windows * count;
    pair_taps->starts += 2 * n_windows * count;
    pair_taps->weights += 32 * count;
}

NN_INLINE void gather_groups(NnRowPair pair, bool blend, NnPairTaps pair_taps, int16_t *first,
                             int16_t *second)
{
    Rows rows = {{pair.upper, pair.lower},
                 {pair.upper + pair.ahead, pair.lower + pair.ahead},
                 s_set((int16_t)pair.lower_weight)};
    UNROLLED (row, 1 + blend) {
        OPAQUE(rows.now[row]);
        OPAQUE(rows.next[row]);
    }
    /* One group is too little work to hide an in-order core's latency. armv7 lacks the registers
     * for two. */
    const size_t count = sizeof(void *) == 8 && pair_taps.n_windows == 1 ? 2 : 1;
    const size_t outputs = count * NN_GATHER_GROUP >> pair_taps.paired;
    for (size_t left = pair_taps.n_groups / count; left;
         left--, first += outputs, second += outputs)
        gather_step(rows, blend, &pair_taps, count, first, second);
    if (pair_taps.n_groups % count)
        gather_step(rows, blend, &pair_taps, 1, first, second);
}

/* What all steady halves share, and where in the two rows the next one's windows are. */
typedef struct {
    uint8x16_t shuffles[NN_MOST_STEADY_WINDOWS], weights[2];
    const uint8_t *windows[NN_MOST_STEADY_WINDOWS][2];
    ptrdiff_t ahead;
} Steady;

NN_INLINE void gather_steady_step(Steady *steady, bool blend, NnPairTaps pair_taps, size_t count,
                                  int16_t *first, int16_t *second)
{
    uint8x16_t taps[4][2] = {0};
    UNROLLED (row, 1 + blend) {
        prefetch_input(steady->windows[0][row] + steady->ahead);
        UNROLLED (half, 2 * count) {
            UNROLLED (window, pair_taps.n_windows) {
                taps[half][row] =
                    shuffle_window(taps[half][row], steady->windows[window][row],
                                   pair_taps.window_bytes, steady->shuffles[window], !window);
                steady->windows[window][row] += pair_taps.steady_step;
            }
        }
    }
    Shorts results[4];
    UNROLLED (half, 2 * count) {
        uint16x8_t sum = weigh_taps(taps[half][0], steady->weights[0]);
        if (blend) {
            sum = vmlal_u8(sum, vget_low_u8(taps[half][1]), vget_low_u8(steady->weights[1]));
            sum = add_upper_products(sum, taps[half][1], steady->weights[1]);
        }
        results[half] = s_sub((Shorts)sum, s_set(128 * NN_LEVEL_ONE));
    }
    store_groups(results, count, pair_taps.paired, first, second);
}

NN_INLINE void gather_steady_groups(NnRowPair rows, bool blend, NnPairTaps pair_taps,
                                    int16_t *first, int16_t *second)
{
    const uint8x16_t eighths = vshrq_n_u8(vld1q_u8(pair_taps.weights), 5);
    const uint8_t lower = (uint8_t)(rows.lower_weight / (NN_WEIGHT_ONE / 8));
    Steady steady = {.weights = {eighths * vdupq_n_u8(8 - lower), eighths * vdupq_n_u8(lower)},
                     .ahead = rows.ahead};
    UNROLLED (window, pair_taps.n_windows) {
        steady.shuffles[window] = vld1q_u8(pair_taps.shuffles + 32 * window);
        steady.windows[window][0] = rows.upper + pair_taps.starts[2 * window];
        steady.windows[window][1] = rows.lower + pair_taps.starts[2 * window];
    }
    const size_t count = sizeof(void *) / 4, outputs = count * NN_GATHER_GROUP >> pair_taps.paired;
    for (size_t left = pair_taps.n_groups / count; left;
         left--, first += outputs, second += outputs)
        gather_steady_step(&steady, blend, pair_taps, count, first, second);
    if (pair_taps.n_groups % count)
        gather_steady_step(&steady, blend, pair_taps, 1, first, second);
}

/* Adds `count` vectors of a row, times its weight. */
NN_INLINE void add_row(const uint8_t *row, uint8x16_t weight, size_t count, bool first,
                       uint16x8_t sums[8])
{
    prefetch_stream(row, 1);
    UNROLLED (k, count) {
        uint8x16_t bytes = vld1q_u8(row + 16 * k);
        sums[2 * k] = first ? vmull_u8(vget_low_u8(bytes), vget_low_u8(weight))
                            : vmlal_u8(sums[2 * k], vget_low_u8(bytes), vget_low_u8(weight));
        sums[2 * k + 1] = first ? upper_products(bytes, weight)
                                : add_upper_products(sums[2 * k + 1], bytes, weight);
    }
}

/* The first `n_held` rows keep their addresses and weights in registers. */
#define MOST_HELD_ROWS (sizeof(void *) == 8 ? 10 : 2)

NN_INLINE void blend_rows(const uint8_t *const *rows, const uint8_t *weights, size_t n_held,
                          size_t n_rows, int16_t *levels, size_t n, size_t count)
{
    const uint8_t *held[MOST_HELD_ROWS];
    uint8x16_t held_weights[MOST_HELD_ROWS];
    UNROLLED (row, n_held) {
        held[row] = rows[row];
        held_weights[row] = vld1q_dup_u8(weights + row);
    }
    FOR_STEPS (i, n, 16 * count) {
        uint16x8_t sums[8] = {0};
        UNROLLED (row, n_held)
            add_row(held[row] + i, held_weights[row], count, !row, sums);
        for (size_t row = n_held; row < n_rows; row++)
            add_row(rows[row] + i, vld1q_dup_u8(weights + row), count, false, sums);
        UNROLLED (k, 2 * count)
            s_store(levels + i + 8 * k,
                    s_sub((Shorts)vshrq_n_u16(sums[k], 2), s_set(128 * NN_LEVEL_ONE)));
    }
}

static void blend_coarse(const uint8_t *const *rows, const uint8_t *weights, size_t n_rows,
                         int16_t *levels, size_t n, ptrdiff_t ahead)
{
    assert(n_rows >= 2 && n_rows <= NN_MOST_COARSE_ROWS);
    /* armv7 has half the registers. */
    const size_t count = sizeof(void *) / 2;
    if (n < 16 * count) {
        blend_rows(rows, weights, 2, n_rows, levels, n, 2);
        return;
    }
    UNROLLED (n_held, MOST_HELD_ROWS)
        if (n_held >= 2 && n_held == n_rows)
            blend_rows(rows, weights, n_held, n_held, levels, n, count);
    if (n_rows >= MOST_HELD_ROWS)
        blend_rows(rows, weights, MOST_HELD_ROWS, n_rows, levels, n, count);
}

static void blend_fine(const uint8_t *const *rows, const int16_t *weights, size_t n_rows,
                       int16_t *levels, size_t n)
{
    FOR_STEPS (i, n, 32) {
        Ints sums[8];
        UNROLLED (k, 8)
            sums[k] = i_set(-(128 << NN_WEIGHT_BITS));
        for (size_t row = 0; row < n_rows; row++) {
            int16x4_t weight = vld1_dup_s16(weights + row);
            UNROLLED (k, 4) {
                Shorts words = (Shorts)vmovl_u8(vld1_u8(rows[row] + i + 8 * k));
                sums[2 * k] = vmlal_lane_s16(sums[2 * k], vget_low_s16(words), weight, 0);
                sums[2 * k + 1] = vmlal_lane_s16(sums[2 * k + 1], vget_high_s16(words), weight, 0);
            }
        }
        UNROLLED (k, 4)
            s_store(levels + i + 8 * k,
                    vcombine_s16(vqrshrn_n_s32(sums[2 * k], 8), vqrshrn_n_s32(sums[2 * k + 1], 8)));
    }
}

NN_INLINE Ints add_pairs(Ints a, Ints b)
{
#if defined(__aarch64__)
    return vpaddq_s32(a, b);
#else
    return vcombine_s32(vpadd_s32(vget_low_s32(a), vget_high_s32(a)),
                        vpadd_s32(vget_low_s32(b), vget_high_s32(b)));
#endif
}

NN_INLINE int16x4_t total_of_four(const Ints sums[4])
{
    return vqrshrn_n_s32(add_pairs(add_pairs(sums[0], sums[1]), add_pairs(sums[2], sums[3])),
                         NN_WEIGHT_BITS);
}

/* The sums' lanes are of the first component, the second, the first and the second. */
NN_INLINE Shorts pairs_of_four(const Ints sums[4])
{
    int16x4_t pairs[2];
    UNROLLED (k, 2) {
        Ints lower, upper;
        swap_halves(sums[2 * k], sums[2 * k + 1], &lower, &upper);
        pairs[k] = vqrshrn_n_s32(i_add(lower, upper), NN_WEIGHT_BITS);
    }
    return vcombine_s16(pairs[0], pairs[1]);
}

NN_INLINE void convolve_run(const int16_t *const from[8], const int16_t *weights, size_t run,
                            bool first, bool ends_early, Ints sums[8])
{
    Shorts samples[8], by[8];
    UNROLLED (k, 8) {
        samples[k] = s_load(from[k] + run * NN_TAP_RUN);
        by[k] = s_load(weights + (8 * run + k) * NN_TAP_RUN);
        sums[k] = first ? vmull_s16(vget_low_s16(samples[k]), vget_low_s16(by[k]))
                        : vmlal_s16(sums[k], vget_low_s16(samples[k]), vget_low_s16(by[k]));
    }
    UNROLLED (k, ends_early ? 0 : 8)
        sums[k] = vmlal_s16(sums[k], vget_high_s16(samples[k]), vget_high_s16(by[k]));
}

NN_INLINE void convolve_groups(const int16_t *levels, NnTaps taps, size_t n_runs, int16_t *first,
                               int16_t *second)
{
    for (size_t group = 0; group < taps.n_groups; group++) {
        const int16_t *from[8];
        Ints sums[8] = {0};
        UNROLLED (k, 8)
            from[k] = nn_levels_at(levels, taps.starts[k]);
        convolve_run(from, taps.weights, 0, true, taps.ends_early && n_runs == 1, sums);
        for (size_t run = 1; run + 1 < n_runs; run++)
            convolve_run(from, taps.weights, run, false, false, sums);
        if (n_runs > 1)
            convolve_run(from, taps.weights, n_runs - 1, false, taps.ends_early, sums);
        if (taps.paired) {
            int16x8x2_t apart = vuzpq_s16(pairs_of_four(sums), pairs_of_four(sums + 4));
            s_store(first + 8 * group, apart.val[0]);
            s_store(second + 8 * group, apart.val[1]);
        } else {
            s_store(first + 8 * group, vcombine_s16(total_of_four(sums), total_of_four(sums + 4)));
        }
        taps.starts += 8;
        taps.weights += n_runs * 8 * NN_TAP_RUN;
    }
}

NN_INLINE void convolve_pair(const int16_t *levels, const NnShortTaps *short_taps, size_t pair,
                             bool first, Ints sums[4])
{
    UNROLLED (k, 4) {
        Shorts taps = (Shorts)shuffle_window(
            (uint8x16_t){0},
            (const uint8_t *)nn_levels_at(levels + 2 * pair, short_taps->starts[k]), 16,
            vld1q_u8(short_taps->shuffles + 16 * k), true);
        Shorts weights = s_load(short_taps->weights + 32 * pair + 8 * k);
        sums[k] = first ? vmull_s16(vget_low_s16(taps), vget_low_s16(weights))
                        : vmlal_s16(sums[k], vget_low_s16(taps), vget_low_s16(weights));
        sums[k] = vmlal_s16(sums[k], vget_high_s16(taps), vget_high_s16(weights));
    }
}

NN_INLINE void convolve_short_groups(const int16_t *levels, NnShortTaps short_taps, size_t n_pairs,
                                     int16_t *out)
{
    for (size_t group = 0; group < short_taps.n_groups; group++) {
        Ints sums[4] = {0};
        convolve_pair(levels, &short_taps, 0, true, sums);
        for (size_t pair = 1; pair < n_pairs; pair++)
            convolve_pair(levels, &short_taps, pair, false, sums);
        UNROLLED (k, 2)
            s_store(out + NN_SHORT_GROUP * group + 8 * k,
                    vcombine_s16(vqrshrn_n_s32(sums[2 * k], NN_WEIGHT_BITS),
                                 vqrshrn_n_s32(sums[2 * k + 1], NN_WEIGHT_BITS)));
        short_taps.starts += 4;
        short_taps.shuffles += 64;
        short_taps.weights += 32 * n_pairs;
    }
}

/* Defines the kernels over the steps above, and the function that fills the table. */
#include "nn/kernels/image/resample_forms.h"
