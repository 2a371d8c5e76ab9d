// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnblur's kernels, against plain C, against guard pages. */
#include "nn/blur/kernels.h"
#include "tests/support/compare.h"

static NnBlurKernels kernels_of(int side)
{
    NnBlurKernels kernels;
    nn_blur_kernels_init(&kernels, tables[side].simd);
    return kernels;
}

static void check_sums(size_t n, size_t n_rows, bool is_upside_down, bool is_white)
{
    const size_t stride = n + n % 3, size = stride * (n_rows - 1) + n;
    uint8_t *rows = guard_alloc(size, n % 2);
    uint16_t *sums[2];
    if (is_white)
        memset(rows, 255, size);
    for (int side = 0; side < 2; side++) {
        sums[side] = guard_alloc(n * sizeof **sums, n % 4 == 1);
        for (size_t i = 0; i < n; i++)
            sums[side][i] = i % 256;
        kernels_of(side).add_rows(is_upside_down ? rows + size - n : rows,
                                  is_upside_down ? -(ptrdiff_t)stride : (ptrdiff_t)stride, n_rows,
                                  sums[side], n);
    }
    g_assert_cmpmem(sums[1], n * sizeof **sums, sums[0], n * sizeof **sums);
    if (is_white)
        g_assert_cmpuint(sums[1][n - 1], ==, 255 * n_rows + (n - 1) % 256);
}

static void test_add_rows(void)
{
    FOR_LENGTHS (n, 1) {
        for (size_t n_rows = 1; n_rows <= 17; n_rows++)
            check_sums(n, n_rows, n_rows % 3 == 0, false);
        check_sums(n, NN_MAX_SUMMED_ROWS, false, true);
    }
}

static NnSplineWeights random_weights(void)
{
    uint8_t before = g_random_int_range(1, 65), after = g_random_int_range(0, 65);
    return (NnSplineWeights){before, NN_SPLINE_ONE - before - after, after};
}

static void check_blend(size_t n, size_t n_rows, bool is_upside_down, bool is_white)
{
    const size_t stride = n + n % 3, size = stride * (n_rows - 1) + n;
    uint8_t *rows[3], *outputs[2];
    NnSplineWeights *weights = guard_alloc(n_rows * sizeof *weights, false);
    for (size_t y = 0; y < n_rows; y++)
        weights[y] = random_weights();
    for (int i = 0; i < 3; i++) {
        rows[i] = guard_alloc(n, (n + i) % 2);
        if (is_white)
            memset(rows[i], 255, n);
    }
    for (int side = 0; side < 2; side++) {
        outputs[side] = memset(guard_alloc(size, n_rows % 2), 0, size);
        kernels_of(side).blend_rows(&(NnRowSpline){rows[0], rows[1], rows[2], weights, n_rows},
                                    is_upside_down ? outputs[side] + size - n : outputs[side],
                                    is_upside_down ? -(ptrdiff_t)stride : (ptrdiff_t)stride, n);
    }
    g_assert_cmpmem(outputs[1], size, outputs[0], size);
    if (is_white)
        g_assert_cmpmem(outputs[1], n, rows[0], n);
}

static void test_blend_rows(void)
{
    FOR_LENGTHS (n, 1)
        for (size_t n_rows = 1; n_rows <= 9; n_rows++)
            check_blend(n, n_rows, n_rows % 3 == 0, n_rows == 5);
}

static void check_cells(size_t n, size_t step, bool at_start)
{
    NnCellSpline spline = {.step = step};
    uint8_t *weights[3], *outputs[2];
    for (int k = 0; k < 3; k++) {
        spline.means[k] = guard_alloc(step, at_start);
        spline.weights[k] = weights[k] = guard_alloc(n, at_start);
    }
    for (size_t i = 0; i < n; i++) {
        NnSplineWeights chosen = random_weights();
        weights[0][i] = chosen.before;
        weights[1][i] = chosen.own;
        weights[2][i] = chosen.after;
    }
    for (int side = 0; side < 2; side++) {
        outputs[side] = guard_alloc(n, at_start);
        kernels_of(side).blend_cells(&spline, outputs[side], n);
    }
    g_assert_cmpmem(outputs[1], n, outputs[0], n);
}

static void test_blend_cells(void)
{
    FOR_LENGTHS (n, 1)
        for (size_t step = 1; step <= 4; step++)
            check_cells(n * step, step, n % 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_kernel_test("add-rows", test_add_rows);
    add_kernel_test("blend-rows", test_blend_rows);
    add_kernel_test("blend-cells", test_blend_cells);
    return g_test_run();
}
