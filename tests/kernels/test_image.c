// SPDX-License-Identifier: LGPL-2.1-or-later
/* The image kernels, against plain C, at every tail length, against guard pages. */
#include "nn/image/tables.h"
#include "tests/support/compare.h"

static int16_t *new_levels(size_t n)
{
    int16_t *levels = guard_alloc((n + NN_LEVEL_SLACK) * sizeof *levels, FALSE);
    for (size_t i = 0; i < n + NN_LEVEL_SLACK; i++)
        levels[i] = (int16_t)g_random_int_range(-10000, 10000);
    return levels;
}

/* Runs the call with each table as `k`, and compares the first `n` levels of `y`. */
#define COMPARE(n, ...)                                                                            \
    do {                                                                                           \
        int16_t *results[2];                                                                       \
        for (int side = 0; side < 2; side++) {                                                     \
            const NnImageKernels *k = &tables[side].image;                                         \
            int16_t *y = results[side] = new_levels(n);                                            \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        g_assert_cmpmem(results[1], 2 * (n), results[0], 2 * (n));                                 \
    } while (0)

static NnWeights weights_for(NnFilter filter, int size, int count, NnArena *arena)
{
    NnWeights weights;
    g_assert_cmpint(nn_weights_allocate(&weights, size, count, arena, NULL), ==, NN_OK);
    nn_weights_compute(&weights, filter, &(NnAxis){0, size, count, 0, count});
    return weights;
}

static NnQuadWeights *rounded(const NnWeights *weights, int size, int one)
{
    NnQuadWeights *quads =
        guard_alloc(nn_quad_weights_capacity(size, weights->count) * sizeof *quads, FALSE);
    nn_weights_round(weights, one, quads);
    return quads;
}

/* Puts an output's weights at their samples' places, in a row of zeros. */
static void spread_weights(const NnWeights *weights, const NnQuadWeights *quads, int i, int *row)
{
    for (int tap = 0; tap < (int)nn_quad_taps(weights); tap++) {
        int weight = quads[i / 4 * nn_quad_taps(weights) + tap][i % 4];
        if (tap < weights->lengths[i])
            row[weights->firsts[i] + tap] = weight;
        else
            g_assert_cmpint(weight, ==, 0);
    }
}

/* The short cut in float32 against the weights in double, by their running sums. */
static void test_triangles(void)
{
    g_random_set_seed(1);
    for (int round = 0; round < 300; round++) {
        const int size = g_random_int_range(1, round % 30 ? 200 : NN_MAX_SIDE - 9),
                  resized = g_random_int_range(1, round % 3 ? 80 : 4),
                  first = g_random_int_range(0, resized), one = round % 2 ? 256 : NN_WEIGHT_ONE;
        const NnAxis axis = {
            g_random_int_range(0, 9), size, resized, first, resized - first, g_random_boolean(),
            g_random_int_range(0, 4)};
        const NnFilter filter = {NN_BILINEAR, .antialias = round % 7};
        const int end = axis.start + size;
        NnArena arena = {0};
        NnWeights weights[2];
        for (int side = 0; side < 2; side++)
            nn_weights_allocate(&weights[side], end, resized, &arena, NULL);
        nn_weights_compute(&weights[0], filter, &axis);
        if (!nn_weights_compute_triangles(&weights[1], filter, &axis)) {
            g_assert_true(filter.antialias && size > 256 * resized);
            nn_arena_clear(&arena);
            continue;
        }
        const NnQuadWeights *quads[2] = {rounded(&weights[0], end, one),
                                         rounded(&weights[1], end, one)};
        for (int i = 0; i < axis.count; i++) {
            g_autofree int *rows = g_new0(int, 2 * end);
            int sums[2] = {0};
            for (int side = 0; side < 2; side++)
                spread_weights(&weights[side], quads[side], i, rows + side * end);
            for (int at = 0; at < end; at++) {
                g_assert_cmpint(rows[end + at], >=, 0);
                sums[0] += rows[at];
                sums[1] += rows[end + at];
                g_assert_cmpint(ABS(sums[0] - sums[1]), <=, 1);
            }
            g_assert_cmpint(sums[1], ==, one);
        }
        nn_arena_clear(&arena);
        guard_release();
    }
}

static void test_gather(void)
{
    FOR_LENGTHS (n, 1) {
        for (int ratio = 0; ratio < 20; ratio++) {
            NnArena arena = {0};
            NnPairTaps pair_taps;
            int step = 1 + ratio % 4, size = MAX((int)n * (1 + ratio) / 2, 16),
                gap = ratio / 4 % 2 * step / 2, bytes = (size - 1) * step + 1 + gap;
            NnPositions columns = {.at = guard_alloc((n + NN_POSITION_SLACK) * 4, FALSE)};
            nn_positions_compute(&columns, (NnFilter){NN_BILINEAR},
                                 &(NnAxis){0, size, (int)n, 0, (int)n});
            nn_pair_taps_allocate(&pair_taps, (int)n, &arena, NULL);
            nn_pair_taps_fill(&pair_taps, &columns, &(NnPairTapsLayout){0, step, bytes, gap});
            const uint8_t *upper = guard_alloc(bytes, FALSE), *lower = guard_alloc(bytes, TRUE);
            NnRowPositions rows = {upper, lower - upper,
                                   (int32_t[]){ratio % 3 * 7345, NN_WEIGHT_ONE, 0}};
            int16_t *unused = new_levels(2 * n);
            COMPARE(2 * n, k->gather(&rows, &pair_taps, &(NnLevels){{y, unused}, n, n, 2}));
            if (gap)
                COMPARE(2 * n, k->gather(&rows, &pair_taps, &(NnLevels){{unused, y}, n, n, 2}));
            nn_arena_clear(&arena);
        }
    }
}

static void test_gather_at_whole_ratios(void)
{
    for (int form = 0; form < 8 * 4 * 2 * 8; form++) {
        const int halves = 1 + form % 8, step = 1 + form / 8 % 4, gap = form / 32 % 2 * step / 2,
                  eighths = form / 64, n = 2 * g_random_int_range(80, 130), size = n * halves / 2,
                  bytes = (size - 1) * step + 1 + gap;
        NnArena arena = {0};
        NnPairTaps pair_taps;
        NnPositions columns = {.at = guard_alloc((n + NN_POSITION_SLACK) * 4, FALSE)};
        NnPositions down = {.count = 2,
                            .at = (int32_t[]){eighths * NN_WEIGHT_ONE / 8, NN_WEIGHT_ONE, 0}};
        nn_positions_compute(&columns, (NnFilter){NN_BILINEAR}, &(NnAxis){0, size, n, 0, n});
        nn_pair_taps_allocate(&pair_taps, n, &arena, NULL);
        nn_pair_taps_fill(&pair_taps, &columns, &(NnPairTapsLayout){0, step, bytes, gap});
        nn_pair_taps_find_steady(&pair_taps, &down);
        if (pair_taps.n_windows <= NN_MOST_STEADY_WINDOWS)
            g_assert_cmpuint(pair_taps.steady_end - pair_taps.steady_begin, >,
                             pair_taps.n_groups / 2);
        const uint8_t *upper = guard_alloc(bytes, FALSE), *lower = guard_alloc(bytes, TRUE);
        NnRowPositions rows = {upper, lower - upper, down.at};
        const size_t stride = NN_ROUND_UP(n, NN_GATHER_GROUP);
        int16_t *unused = new_levels(2 * stride);
        for (int second = 0; second <= (gap > 0); second++)
            COMPARE(stride + n, {
                k->gather(&rows, &pair_taps,
                          &(NnLevels){{second ? unused : y, second ? y : unused}, stride, n, 2});
                memset(y + n, 0, (stride - n) * sizeof *y);
            });
        nn_arena_clear(&arena);
        guard_release();
    }
}

static void test_filter_near(void)
{
    g_assert_cmpint(!tables[1].floats.math.filter_near, ==, tables[1].simd == NN_SIMD_NONE);
    if (tables[1].simd == NN_SIMD_NONE)
        return;
    FOR_LENGTHS (n, 1) {
        NnArena arena = {0};
        NnFloatTaps taps;
        NnNearTaps near;
        const int size = (int)NN_DIVIDE_UP(n, 1 + n % 3);
        NnWeights weights =
            weights_for((NnFilter){n % 2 ? NN_BILINEAR : NN_BICUBIC}, size, (int)n, &arena);
        nn_float_taps_allocate(&taps, n, weights.most_taps, sizeof(float), &arena, NULL);
        nn_float_taps_fill(&taps, &weights, &(NnFloatTapsLayout){0, 1, 1, size, sizeof(float)});
        nn_near_taps_make(&near, &taps, n, size, &arena, NULL);
        g_assert_cmpuint(near.n_taps, ==, taps.n_taps);
        float *x = random_floats(size + 4, -9, 9), *plain = random_floats(n, 0, 1),
              *y = random_floats(near.n, 0, 1);
        x[size] = 0;
        x[size / 2] = n % 5 ? 1 : NAN;
        tables[0].floats.math.filter(x, taps.at, taps.weights, taps.n_taps, plain, n);
        tables[1].floats.math.filter_near(x, &near, y);
        assert_close(y, plain, n, 2e-6);
        nn_arena_clear(&arena);
    }
}

static void test_blend(void)
{
    FOR_LENGTHS (n, 1) {
        const int16_t *upper = new_levels(n), *lower = new_levels(n);
        COMPARE(n, k->blend_levels(upper, lower, 12345, y, n));
    }
    FOR_LENGTHS (n, NN_IMAGE_MIN_RUN) {
        const uint8_t *rows[14];
        for (int i = 0; i < 14; i++)
            rows[i] = guard_alloc(n, i % 2);
        for (size_t n_rows = 2; n_rows < 14; n_rows++) {
            uint8_t weights[14] = {0};
            for (size_t i = 0; i < 256; i++)
                weights[i < n_rows ? i : (size_t)g_random_int_range(0, (int)n_rows)]++;
            COMPARE(n, k->blend_coarse(rows, weights, n_rows, y, n, 0));
        }
        COMPARE(n, k->blend_fine(rows, (const int16_t[]){-1500, 11000, 6884, 0}, 3, y, n));
        COMPARE(n, k->blend_coarse(rows, (const uint8_t[]){255, 1}, 2, y, n, 0));
        COMPARE(n, k->blend_coarse(rows, (const uint8_t[]){10, 40, 100, 70, 36, 0}, 6, y, n, 0));
        /* White, with pairs of weights on both sides of what saturates. */
        const uint8_t *white = memset(guard_alloc(n, FALSE), 255, n),
                      *whites[4] = {white, white, white, white};
        static const uint8_t edges[][4] = {{1, 127, 127, 1}, {0, 128, 128, 0}, {64, 64, 65, 63}};
        for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
            COMPARE(n, k->blend_coarse(whites, edges[i], 4, y, n, 0));
        COMPARE(n, k->blend_fine(rows, (const int16_t[]){-1500, 11000, 8000, -1116}, 4, y, n));
    }
}

static void test_convolve(void)
{
    FOR_LENGTHS (n, 1) {
        for (size_t step = 2; step <= 4; step++) {
            const int16_t *levels = new_levels(n * step + 3 * NN_LEVEL_SLACK);
            int16_t *unused = new_levels(n);
            for (size_t kept = 0; kept < step; kept++)
                COMPARE(n, {
                    int16_t *rows[4] = {unused, unused, unused, unused};
                    rows[kept] = y;
                    k->deinterleave(levels, step, rows, n);
                });
        }
        for (int ratio = 1; ratio < 12; ratio++) {
            NnArena arena = {0};
            NnTaps taps;
            int size = (int)n * ratio / 2 + 1;
            NnWeights weights = weights_for((NnFilter){NN_LANCZOS, true}, size, (int)n, &arena);
            nn_taps_allocate(&taps, size, (int)n, &arena, NULL);
            const int16_t *levels = new_levels(2 * size);
            int16_t *unused = new_levels(n);
            for (int paired = 0; paired < 2; paired++) {
                nn_taps_fill(&taps, &weights, rounded(&weights, size, NN_WEIGHT_ONE), 0, paired);
                COMPARE(n, k->convolve(levels, &taps, (int16_t *[]){y, unused}));
            }
            COMPARE(n, k->convolve(levels, &taps, (int16_t *[]){unused, y}));
            nn_arena_clear(&arena);
        }
    }
}

static void test_convolve_short(void)
{
    FOR_LENGTHS (n, 1) {
        for (int i = 0; i < 12; i++) {
            NnArena arena = {0};
            NnShortTaps short_taps;
            int size = MAX((int)n * (1 + i % 4) / 2, 1);
            NnWeights weights =
                weights_for((NnFilter){NN_BILINEAR + i / 4, true}, size, (int)n, &arena);
            nn_short_taps_allocate(&short_taps, (int)n, &arena, NULL);
            g_assert_true(nn_short_taps_fill(&short_taps, &weights,
                                             rounded(&weights, size, NN_WEIGHT_ONE), 0));
            const int16_t *levels = new_levels(size);
            COMPARE(n, k->convolve_short(levels, &short_taps, y));
            nn_arena_clear(&arena);
        }
    }
}

static void test_words(void)
{
    FOR_LENGTHS (n, 1) {
        const uint8_t *words = guard_alloc(2 * n, FALSE);
        float *sums[2];
        for (int side = 0; side < 2; side++) {
            sums[side] = random_floats(n + NN_LEVEL_SLACK, 0, 1);
            tables[side].image.multiply_add_words(words, false, 0.75F, true, sums[side], n);
            tables[side].image.multiply_add_words(words, true, 0.3F, false, sums[side], n);
        }
        assert_close(sums[1], sums[0], n, 1e-6);
    }
}

/* Two rows. */
static NnRowTarget new_target(size_t bytes, bool interleaved)
{
    NnRowTarget target = {.stride = (ptrdiff_t)(interleaved ? 3 * bytes : bytes),
                          .interleaved = interleaved};
    for (int c = 0; c < 3; c++)
        target.rows[c] = guard_alloc(2 * target.stride, FALSE);
    return target;
}

static void test_mix(void)
{
    const NnFloatMix floats = {
        {100, -200, 0},
        {{3e-4F, 1e-4F, 5e-4F}, {3e-4F, -1e-4F, -2e-4F}, {2e-4F, 6e-4F, 1e-4F}},
        {0.1F, 0.2F, -0.3F},
        {-2, -1, -3},
        {2, 3, 1}};
    NnByteMix bytes = {{{9000, 100, 13000}, {9000, -3000, -7000}, {8000, 17000, 900}},
                       {8, 100, -70}};
    FOR_LENGTHS (n, NN_IMAGE_MIN_RUN) {
        const NnLevels levels = {
            {new_levels(2 * n), new_levels(2 * n), new_levels(2 * n)}, n, n, 2};
        bytes.offset[1] = bytes.offset[2] = n % 4 == 1 ? 8 : -70;
        bytes.weights[2][0] = n % 8 == 1 ? 9000 : 8000;
        for (int c = 0; c < 3; c++) {
            bytes.low[c] = n % 2 ? -2048 : -900;
            bytes.high[c] = n % 2 ? 2047 : 1500;
        }
        bytes.flip = n % 3 ? 0 : 0x80;
        for (int i = 0; i < 2 * NN_MIX_COUNT; i++) {
            NnMixForm form = i / 2;
            bool interleaved = i % 2 && nn_mix_outputs(form) == 3;
            NnRowTarget wide[2], narrow[2];
            for (int side = 0; side < 2; side++) {
                wide[side] = new_target(n * sizeof(float), interleaved);
                narrow[side] = new_target(n, interleaved);
                tables[side].image.mix_floats[form](&levels, &floats, &wide[side]);
                tables[side].image.mix_bytes[form](&levels, &bytes, &narrow[side]);
            }
            size_t count = 2 * (interleaved ? 3 * n : n);
            for (int c = 0; c < (interleaved ? 1 : nn_mix_outputs(form)); c++) {
                assert_close(wide[1].rows[c], wide[0].rows[c], count, 1e-6);
                g_assert_cmpmem(narrow[1].rows[c], count, narrow[0].rows[c], count);
            }
        }
    }
}

static void test_mix_yuv(void)
{
    const NnYuvMix mix = {
        {{9576, 0, 13126}, {9576, -3222, -6686}, {9576, 16590, 0}},
        47,
        {{16384, 16384, 0x1p-15F}, {9143, 803, 0x1p-12F}, {16320, -2000000, 0x1p-7F}}};
    FOR_LENGTHS (n, NN_IMAGE_MIN_RUN) {
        const NnLevels levels = {
            {new_levels(2 * n), new_levels(2 * n), new_levels(2 * n)}, n, n, 2};
        NnRowTarget got[2];
        for (int side = 0; side < 2; side++) {
            got[side] = new_target(n * sizeof(float), n % 2);
            tables[side].image.mix_yuv(&levels, &mix, &got[side]);
        }
        for (size_t i = 0; i < 6 * n; i++) {
            size_t c = i % 3, plane = n % 2 ? 0 : c, at = n % 2 ? i : i / 3;
            float plain = ((float *)got[0].rows[plane])[at],
                  ours = ((float *)got[1].rows[plane])[at];
            g_assert_cmpfloat(fabsf(ours - plain), <=, mix.stretches[c].unit / 2);
        }
    }
}

static void test_move(void)
{
    FOR_LENGTHS (n, 1) {
        const int16_t *levels = guard_alloc(2 * 19 * n, FALSE);
        const char *pattern = guard_alloc(NN_PATTERN_BYTES, FALSE);
        const ptrdiff_t row = 2 * (ptrdiff_t)n;
#define MOVE(n, call) COMPARE(n, (void)k, tables[side].move.call)
        MOVE(n, reverse(levels, y, n, 2));
        MOVE(2 * n, reverse(levels + 19 * n % 2, y, n, 4));
        MOVE(3 * n, fill(y, &(NnFill){pattern, 3, 2 * n, row}));
        MOVE(19 * n, transpose(levels, y, &(NnTransposition){19, n, 2, row, 2 * 19}));
        MOVE(19 * n, transpose(levels, y, &(NnTransposition){n, 19, 2, 2 * 19, row}));
    }
}

static void test_split_rgb(void)
{
    FOR_LENGTHS (n, 1) {
        for (size_t step = 3; step <= 4; step++) {
            const NnRgbSplit rgb_split = {
                step, {step - 1, 1, 0}, {-1, 120.5F, 3}, {0.01F, 0.02F, -0.03F}};
            const uint8_t *pixels = guard_alloc(n * step, FALSE);
            NnRowTarget planes[2];
            for (int side = 0; side < 2; side++) {
                planes[side] = new_target(n * sizeof(float) / 2, false);
                tables[side].image.split_rgb(pixels, &rgb_split, &planes[side], n);
            }
            for (int c = 0; c < 3; c++)
                assert_close(planes[1].rows[c], planes[0].rows[c], n, 1e-6);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/triangles", test_triangles);
    add_kernel_test("gather", test_gather);
    add_kernel_test("gather_at_whole_ratios", test_gather_at_whole_ratios);
    add_kernel_test("filter_near", test_filter_near);
    add_kernel_test("blend", test_blend);
    add_kernel_test("convolve", test_convolve);
    add_kernel_test("convolve_short", test_convolve_short);
    add_kernel_test("words", test_words);
    add_kernel_test("mix", test_mix);
    add_kernel_test("mix_yuv", test_mix_yuv);
    add_kernel_test("move", test_move);
    add_kernel_test("split_rgb", test_split_rgb);
    return g_test_run();
}
