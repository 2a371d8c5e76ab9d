// SPDX-License-Identifier: LGPL-2.1-or-later
/* The tracker's kernels, against plain C, against guard pages. */
#include "nn/track/kernels.h"
#include "tests/support/compare.h"

#define MOST_ROWS 32

static NnTrackKernels kernels_of(int side)
{
    NnTrackKernels kernels;
    nn_track_kernels_init(&kernels, tables[side].simd);
    return kernels;
}

/* The first and the last window touch the row's ends, and the rows have a guard at either. */
static void test_sample(void)
{
    FOR_LENGTHS (width, NN_WINDOW_BYTES) {
        const size_t n_rows = 1 + width % 5, last = width - NN_WINDOW_BYTES;
        const uint8_t *rows[5];
        NnSamplePattern pattern = {{0, last / 3, last - last / 4, last}};
        for (size_t row = 0; row < n_rows; row++)
            rows[row] = guard_alloc(width, (row + width) % 2);
        for (size_t i = 0; i < NN_ROW_SAMPLES; i++)
            pattern.picks[i] = (uint8_t)g_random_int_range(0, NN_WINDOW_BYTES);
        uint8_t *samples[2];
        for (int side = 0; side < 2; side++) {
            samples[side] = guard_alloc(n_rows * NN_ROW_SAMPLES, FALSE);
            kernels_of(side).sample(rows, n_rows, &pattern, samples[side]);
        }
        g_assert_cmpmem(samples[1], n_rows * NN_ROW_SAMPLES, samples[0], n_rows * NN_ROW_SAMPLES);
        g_assert_cmpuint(samples[1][NN_ROW_SAMPLES - 1], ==,
                         rows[0][last + pattern.picks[NN_ROW_SAMPLES - 1]]);
    }
}

static void test_to_ycbcr(void)
{
    for (size_t n_rows = 2; n_rows <= MOST_ROWS; n_rows += 2, guard_release()) {
        const size_t n = n_rows * NN_ROW_SAMPLES;
        uint8_t *components[2][3];
        for (int c = 0; c < 3; c++) {
            components[0][c] = guard_alloc(n, FALSE);
            components[0][c][0] = 77;
            components[1][c] = guard_copy(components[0][c], n);
        }
        for (int side = 0; side < 2; side++)
            kernels_of(side).to_ycbcr(components[side], n_rows);
        for (int c = 0; c < 3; c++) {
            g_assert_cmpmem(components[1][c], n, components[0][c], n);
            g_assert_cmpuint(components[1][c][0], ==, c ? 128 : 77);
        }
    }
}

static void test_find_bins(void)
{
    for (size_t n_rows = 2; n_rows <= MOST_ROWS; n_rows += 2, guard_release()) {
        const size_t n = n_rows * NN_ROW_SAMPLES;
        uint8_t *const ycbcr[] = {guard_alloc(n, FALSE), guard_alloc(n, TRUE),
                                  guard_alloc(n, FALSE)};
        NnBinEdges *edges = guard_alloc(sizeof *edges, FALSE);
        ycbcr[0][0] = ycbcr[1][0] = ycbcr[2][0] = 255;
        edges->luma_lower[0] = 0;
        ycbcr[1][1] = edges->chroma_edges[2][1];
        uint8_t *bins[2];
        for (int side = 0; side < 2; side++) {
            bins[side] = guard_alloc(n, FALSE);
            kernels_of(side).find_bins(ycbcr, n_rows, edges, bins[side]);
        }
        g_assert_cmpmem(bins[1], n, bins[0], n);
        g_assert_cmpuint(bins[1][0], ==, NN_COLOR_BINS - 1);
    }
}

static int16_t *random_values(size_t n, int most, gboolean at_start)
{
    int16_t *values = guard_alloc(n * sizeof *values, at_start);
    for (size_t i = 0; i < n; i++)
        values[i] = (int16_t)g_random_int_range(0, most + 1);
    return values;
}

static void test_dot(void)
{
    for (size_t n = 16; n <= 400; n += 16, guard_release()) {
        const int16_t *a = random_values(n, 2048, FALSE), *b = random_values(n, 2048, TRUE);
        g_assert_cmpint(kernels_of(1).dot(a, b, n), ==, kernels_of(0).dot(a, b, n));
    }
}

static void test_block_difference(void)
{
    FOR_LENGTHS (stride, NN_BLOCK_SIDE) {
        const size_t n = (NN_BLOCK_SIDE - 1) * stride + NN_BLOCK_SIDE;
        int16_t *a = random_values(n, 4095, FALSE), *b = random_values(n, 4095, stride % 2);
        g_assert_cmpint(kernels_of(1).block_difference(a, b, stride), ==,
                        kernels_of(0).block_difference(a, b, stride));
        for (size_t i = 0; i < n; i++) {
            a[i] = 0;
            b[i] = 4095;
        }
        g_assert_cmpint(kernels_of(1).block_difference(a, b, stride), ==, 64 * 4095);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_kernel_test("sample", test_sample);
    add_kernel_test("to-ycbcr", test_to_ycbcr);
    add_kernel_test("find-bins", test_find_bins);
    add_kernel_test("dot", test_dot);
    add_kernel_test("block-difference", test_block_difference);
    return g_test_run();
}
