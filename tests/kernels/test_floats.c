// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernels over numbers, against plain C, at every tail length, against guard pages. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/compare.h"

/* Runs the call with each table as `k`, and `y` a fresh copy of `start`, then compares the two. */
#define COMPARE(start, n, tolerance, ...)                                                          \
    do {                                                                                           \
        float *results[2];                                                                         \
        for (int side = 0; side < 2; side++) {                                                     \
            const NnPrecision *k = &tables[side].floats;                                           \
            float *y = results[side] = guard_copy(start, (n) * sizeof(float));                     \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        assert_close(results[1], results[0], n, tolerance);                                        \
    } while (0)

static void test_numbers(void)
{
    static const NnType types[] = {NN_FLOAT16, NN_INT8, NN_UINT8, NN_INT16, NN_UINT16};
    FOR_LENGTHS (n, 1) {
        float *x = random_floats(n, -300, 300);
        x[g_random_int_range(0, (int)n)] = (float[]){NAN, INFINITY, -1e20F, 2.5F, 1e5F}[n % 5];
        for (size_t t = 0; t < NN_COUNT(types); t++) {
            size_t bytes = n * nn_type_size(types[t]);
            void *stored[2] = {guard_alloc(bytes, FALSE), guard_alloc(bytes, FALSE)};
            for (int side = 0; side < 2; side++)
                tables[side].floats.number.store[types[t]](x, stored[side], n, n % 2 ? 1 : 128, 7);
            COMPARE(x, n, 0,
                    k->number.load[types[t]](stored[side], y, n, n % 3 ? 0.25 : 1, n % 3 ? 7 : 0));
        }
    }
}

static void test_affine(void)
{
    FOR_LENGTHS (n, 1) {
        size_t period = (size_t[]){32, 45, 96}[n % 3], room = MAX(n, period) + NN_TABLE_STEP;
        const float *x = random_floats(n, -9, 9), *a = random_floats(room, -2, 2),
                    *b = random_floats(room, -2, 2);
        for (int form = 0; form < 4; form++) {
            const NnClamp *clamp = form & 1 ? &(NnClamp){-1, 2} : NULL;
            NnAffine affine = {form & 2 ? 1.5 : 0, 0.75, -0.25};
            NnAffineArrays table = {form & 2 ? b : NULL, a, b, period};
            COMPARE(x, n, 2e-6, k->norm.affine[NN_FLOAT32](y, y, n, &affine, clamp));
            COMPARE(x, n, 2e-6, k->norm.affine_arrays[NN_FLOAT32](y, y, n, &table, clamp));
            COMPARE(x, n, 2e-6, k->norm.affine_then_weights(y, y, n, &affine, a, b, clamp));
            for (int tabled = 0; tabled < 2 && tables[1].floats.norm.affine[NN_FLOAT16]; tabled++) {
                COMPARE(x, n, 1e-3, {
                    void *halves = guard_alloc(2 * n, FALSE);
                    NnType type = side ? NN_FLOAT16 : NN_FLOAT32;
                    k->number.store[NN_FLOAT16](x, halves, n, 1, 0);
                    k->number.load[NN_FLOAT16](halves, y, n, 1, 0);
                    void *data = side ? halves : y;
                    tabled ? k->norm.affine_arrays[type](data, data, n, &table, clamp)
                           : k->norm.affine[type](data, data, n, &affine, clamp);
                    k->number.load[type](data, y, n, 1, 0);
                });
            }
        }
    }
}

static void test_sums(void)
{
    FOR_LENGTHS (n, 1) {
        const float *x = random_floats(5 * n, 1, 9);
        COMPARE(x, 2, 1e-5, {
            NnSums sums = k->norm.sums(x + 4 * n, n, 0.5);
            y[0] = (float)sums.sum;
            y[1] = (float)sums.squares;
        });
        COMPARE(x, 2 * n, 1e-5, {
            memcpy(y, x, 2 * n * sizeof *y);
            k->norm.column_sums(x, 3, 2 * n, n, x + n, y, y + n);
        });
    }
}

static void test_lrn(void)
{
    /* The usual power, any other, no bias, and a base that is too large for float32's path. */
    static const NnLrn constants[] = {
        {0.3, 0.75, 2}, {1e-4, 0.75, 1e-3}, {0.3, 1.1, 2}, {0.3, 0.75, 0}, {1e30, 0.75, 2}};
    FOR_LENGTHS (n, 1) {
        const size_t n_rows = 1 + n % 3, stride = n + n % 5;
        const void *channels[7];
        for (size_t c = 0; c < NN_COUNT(channels); c++)
            channels[c] = random_floats((n_rows - 1) * stride + n, -9, 9);
        const float *start = random_floats(n_rows * n, 0, 1);
        for (size_t count = 1; count <= NN_COUNT(channels); count += 2)
            for (size_t i = 0; i < NN_COUNT(constants); i++)
                COMPARE(start, n_rows * n, 3e-6,
                        k->norm.lrn(&(NnLrnWindow){channels, count, n % count, n, n_rows, stride},
                                    y, &constants[i],
                                    (NnUpcoming){(const char *)start, (const char *)y}));
    }
}

static void test_elementwise(void)
{
    FOR_LENGTHS (n, 1) {
        float *x = random_floats(n, -6, 6), *c = random_floats(n, 6, 7);
        x[n / 2] = n % 4 ? x[n / 2] : NAN;
        for (int map = 0; map < NN_UNARY_COUNT; map++)
            COMPARE(x, n, 5e-6, k->math.unary[map](y, y, n, 0.5, 1.25));
        for (int binary = 0; binary < 2 * NN_BINARY_COUNT; binary++)
            COMPARE(x, n, 5e-6, k->math.binary[binary / 2](y, c, binary % 2, y, n));
    }
}

/* armv7's NEON takes denormals for 0, and its comparisons are made exact by other means. */
static void test_comparisons(void)
{
    static const float values[] = {-INFINITY, -1,       -1.2e-38F, -2e-40F,  -1e-40F, -0.0F,
                                   0,         1e-40F,   2e-40F,    1.2e-38F, 1,       2,
                                   3e38F,     INFINITY, NAN,       -NAN};
    const size_t n = NN_COUNT(values);
    for (const float *c = values; c < values + n; c++) {
        COMPARE(values, n, 0, k->math.binary[NN_BINARY_less](y, c, true, y, n));
        COMPARE(values, n, 0, k->math.binary[NN_BINARY_greater](y, c, true, y, n));
    }
    guard_release();
}

static void test_reductions(void)
{
    FOR_LENGTHS (n, 1) {
        float *x = random_floats(n, 0.9, 1.1), *other = random_floats(2 * n, 0.9, 1.1);
        x[n / 2] = n % 4 ? other[n / 2] : NAN;
        for (int reduce = 0; reduce < NN_REDUCER_COUNT; reduce++) {
            COMPARE(x, 1, 1e-5, y[0] = (float)k->math.reduce[reduce](x, n));
            COMPARE(other, n, 1e-6, k->math.accumulate[reduce](x, y, n));
        }
        float *rows = random_floats(3 * n + 2, 0.9, 1.1);
        memcpy(rows + n + 1, x, n * sizeof *x);
        rows[n / 2] = n % 3 ? rows[n / 2] : x[n / 2];
        for (size_t row = 0; row < 3 && n % 5 == 0; row++)
            rows[row * (n + 1)] = (float[]){2e-40F, 1e-40F, 3e-40F}[row];
        const NnArgmaxRows candidates = {.values = rows, .first = 7, .count = 3, .stride = n + 1};
        for (int rule = 0; rule < 4; rule++)
            COMPARE(other, 2 * n, 0,
                    k->math.update_argmax(&candidates, (NnArgmaxRule){rule & 1, rule & 2}, y, y + n,
                                          n));
        for (size_t count = 1; count < 4; count++)
            COMPARE(
                other, n, 1e-6,
                k->math.blend((const void *[]){x, y, rows}, (double[]){0.3, 1, -0.2}, count, y, n));
        float *scores = random_floats(n + 1, -30, 2);
        scores[1 + n / 2] = (float[]){2, -INFINITY, -200, NAN}[n % 4];
        COMPARE(scores, n + 1, 2e-6, y[0] = (float)k->math.exp_sum(y + 1, 2, y + 1, n));
        x[n / 3] = x[n / 2];
        for (int last = 0; last < 2; last++)
            g_assert_cmpuint(tables[1].floats.math.find(x, n, x[n / 2], last), ==,
                             last ? n / 2 : n / 3);
        const float *room = random_floats(n + 4, 0, 1);
        COMPARE(room, n + 4, 0, {
            memset(y, 0, (n + 4) * sizeof *y);
            NnPartition parts = {MIN(x[0], x[n / 2]), MAX(x[0], x[n / 2]), .between = y + 4};
            k->math.partition(x, n, &parts);
            y[4 + MIN(parts.n_between, n - 1)] = 0;
            memcpy(y,
                   (float[]){parts.under_low, parts.up_to_low, parts.up_to_high, parts.n_between},
                   4 * sizeof *y);
        });
        int *at = guard_alloc(2 * n * sizeof *at, FALSE);
        for (size_t i = 0; i < 2 * n; i++)
            at[i] = g_random_int_range(0, (int)n);
        COMPARE(x, n, 1e-6, k->math.filter(x, at, other, 2, y, n));
    }
}

static void check_fixed(size_t n, size_t size, const NnFixedAffine *affines)
{
    const void *x = guard_alloc(n * size, FALSE);
    NnType type = size == 1               ? (affines->unsigned_out ? NN_UINT8 : NN_INT8)
                  : affines->unsigned_out ? NN_UINT16
                                          : NN_INT16;
    float *values[2];
    for (int side = 0; side < 2; side++) {
        void *y = guard_copy(x, n * size);
        (size == 1 ? tables[side].fixed.bytes : tables[side].fixed.words)(y, y, n, affines);
        tables[0].floats.number.load[type](y, values[side] = guard_alloc(n * sizeof(float), FALSE),
                                           n, 1, 0);
    }
    /* AVX2 multiplies words in float32. */
    for (size_t i = 0; i < n; i++)
        g_assert_cmpfloat(fabsf(values[0][i] - values[1][i]), <=,
                          size == 2 && tables[1].simd == NN_SIMD_AVX2);
}

static void test_fixed(void)
{
    FOR_LENGTHS (n, 1) {
        int16_t shorts[2][96 + NN_TABLE_STEP];
        int32_t longs[2][96 + NN_TABLE_STEP];
        for (size_t i = 0; i < 2 * NN_COUNT(shorts[0]); i++) {
            shorts[i % 2][i / 2] = (int16_t)g_random_int_range(-3000, 3000);
            longs[i % 2][i / 2] = g_random_int_range(-9000000, 9000000);
        }
        for (int form = 0; form < 9; form++) {
            size_t period = (size_t[]){0, 45, 96}[form % 3], length = n % 2 * 9 * period + n;
            bool flips = form / 3 == 1, clamps = form / 3 == 2;
            check_fixed(length, 1,
                        &(NnFixedAffine){shorts[0], shorts[1], period, flips, flips && n % 2,
                                         clamps ? -9 : INT8_MIN, clamps ? 99 : INT8_MAX});
            check_fixed(length, 2,
                        &(NnFixedAffine){longs[0], longs[1], period, flips && n % 2, flips,
                                         clamps ? -9 : INT16_MIN, clamps ? 9999 : INT16_MAX});
        }
    }
}

static void test_transpose(void)
{
    FOR_LENGTHS (n, 1) {
        for (size_t shape = 0; shape < 24; shape++) {
            size_t size = (size_t[]){1, 2, 4, 12}[shape % 4],
                   other = (size_t[]){3, 8, 21}[shape / 4 % 3];
            size_t rows = shape < 12 ? n : other, columns = shape < 12 ? other : n;
            const char *from = guard_alloc(rows * columns * size, FALSE);
            char *to = guard_alloc(rows * columns * size, FALSE);
            tables[1].move.transpose(from, to,
                                     &(NnTransposition){rows, columns, size,
                                                        (ptrdiff_t)(columns * size),
                                                        (ptrdiff_t)(rows * size)});
            for (size_t i = 0; i < rows * columns; i++)
                g_assert_true(memcmp(to + (i % columns * rows + i / columns) * size,
                                     from + i * size, size) == 0);
        }
    }
}

/* The runner says what the CPU that it emulates must get. */
static void test_masks(void)
{
    FOR_LENGTHS (n, 1) {
        size_t count = (size_t[]){32, 1, 13}[n % 3], stride = n + n % 5;
        const float *planes = random_floats((count - 1) * stride + n, 0, 2),
                    *channels = random_floats(count * n, 0, 2),
                    *weights = random_floats(count, 0, 2);
        float *y[2][2];
        for (int side = 0; side < 2; side++) {
            y[side][0] = random_floats(n, -9, 9);
            y[side][1] = random_floats(n, -9, 9);
            tables[side].mask.mix_planes(planes, stride, weights, count, y[side][0], n);
            tables[side].mask.mix_channels(channels, weights, count, y[side][1], n);
        }
        assert_close(y[1][0], y[0][0], n, 2e-6);
        assert_close(y[1][1], y[0][1], n, 2e-6);
    }
}

static void test_choice(void)
{
    const char *expected = getenv("NN_EXPECTED_SIMD");
    NnKernels chosen;
    NnError error;
    g_unsetenv("NN_SIMD");
    g_assert_cmpint(nn_kernels_choose(&chosen, &error), ==, NN_OK);
    if (expected)
        g_assert_cmpstr(nn_simd_name(chosen.simd), ==, expected);
    nn_kernels_init(&tables[0], NN_SIMD_NONE);
    g_assert_cmpint(chosen.image.gather == tables[0].image.gather, ==, chosen.simd == NN_SIMD_NONE);
    g_assert_cmpint(chosen.floats.norm.sums == tables[0].floats.norm.sums, ==,
                    chosen.simd == NN_SIMD_NONE);

    g_setenv("NN_SIMD", "none", TRUE);
    g_assert_true(nn_kernels_choose(&chosen, &error) == NN_OK && chosen.simd == NN_SIMD_NONE);
    g_setenv("NN_SIMD", "mmx", TRUE);
    g_assert_true(nn_kernels_choose(&chosen, &error) == NN_INVALID && strstr(error.message, "mmx"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_kernel_test("numbers", test_numbers);
    add_kernel_test("affine", test_affine);
    add_kernel_test("sums", test_sums);
    add_kernel_test("lrn", test_lrn);
    add_kernel_test("elementwise", test_elementwise);
    add_kernel_test("comparisons", test_comparisons);
    add_kernel_test("reductions", test_reductions);
    add_kernel_test("fixed", test_fixed);
    add_kernel_test("masks", test_masks);
    add_kernel_test("transpose", test_transpose);
    g_test_add_func("/choice", test_choice);
    return g_test_run();
}
