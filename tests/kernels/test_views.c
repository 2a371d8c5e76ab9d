// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernels of warped views and of Bayer, against plain C, against guard pages. */
#include <stdlib.h>

#include "tests/support/compare.h"

static int16_t *new_levels(size_t n)
{
    int16_t *levels = guard_alloc(n * sizeof *levels, FALSE);
    for (size_t i = 0; i < n; i++)
        levels[i] = (int16_t)g_random_int_range(-10000, 10000);
    return levels;
}

/* From one end of `span` to the other, partly along the rows and partly down them. */
static NnWarpAxis axis_across(int span, const NnLevels *size, bool backwards)
{
    const int64_t margin = (int64_t)(NN_WARP_DRIFT * NN_WARP_ONE),
                  length = (span * NN_WARP_ONE - 2 * margin) * (backwards ? -1 : 1);
    const int64_t down = size->height > 1 ? length / g_random_int_range(1, 5) : 0;
    return (NnWarpAxis){.start = backwards ? margin - length : margin,
                        .step = (length - down) / (int64_t)MAX(size->width - 1, 1),
                        .row_step = down / (int64_t)MAX(size->height - 1, 1)};
}

/* From one corner of what may be read to the other. */
static void check_warp(NnWarpForm form, size_t n, bool backwards)
{
    const int width = g_random_int_range(4, 300), height = g_random_int_range(2, 40),
              stride = width * form.step;
    const NnLevels size = {.stride = n + n % 3, .width = n, .height = g_random_int_range(1, 4)};
    const bool is_bottom_up = g_random_boolean();
    const uint8_t *plane = guard_alloc((size_t)stride * height, n % 2);
    const NnWarpPatch patch = {
        .plane = is_bottom_up ? plane + stride * (height - 1) : plane,
        .stride = is_bottom_up ? -stride : stride,
        .form = form,
        .x =
            axis_across(width + 1 - NN_DIVIDE_UP(nn_warp_reach(form), form.step), &size, backwards),
        .y = axis_across(height - 1, &size, backwards != is_bottom_up)};
    NnLevels levels[2] = {size, size};
    for (int side = 0; side < 2; side++) {
        for (int c = 0; c < 3; c++)
            levels[side].rows[c] = new_levels(size.stride * size.height + NN_LEVEL_SLACK);
        tables[side].image.warp(&patch, &levels[side]);
    }
    for (int c = 0; c < form.count; c++)
        for (size_t at = 0; at < size.stride * size.height; at += size.stride)
            g_assert_cmpmem(levels[1].rows[c] + at, 2 * n, levels[0].rows[c] + at, 2 * n);
}

static void test_warp(void)
{
#define FORM(step, count, gap) {step, count, gap},
    static const NnWarpForm forms[] = {NN_WARP_FORMS(FORM)};
    for (size_t n = 1; n <= 3 * NN_WARP_RUN; n += 1 + n / 20) {
        for (size_t i = 0; i < 2 * NN_COUNT(forms); i++)
            check_warp(forms[i / 2], n, i % 2);
        guard_release();
    }
}

static void test_develop(void)
{
    for (size_t n = 16; n <= 1024; n += 80) {
        NnDevelopMix mix = {.is_srgb = n % 32};
        for (int c = 0; c < 3; c++) {
            mix.offset[c] = (float)g_random_double_range(0, 0.6);
            for (int k = 0; k < 3; k++)
                mix.weights[c][k] = k == c || n % 3 ? (float)g_random_double_range(-2e-5, 6e-5) : 0;
        }
        int16_t *levels[2][4];
        for (int k = 0; k < 4; k++) {
            levels[0][k] = new_levels(n);
            levels[1][k] = guard_copy(levels[0][k], 2 * n);
        }
        for (int side = 0; side < 2; side++)
            tables[side].image.develop(levels[side], &mix, n);
        /* An eighth of a byte's step. */
        for (size_t i = 0; i < 3 * n; i++)
            g_assert_cmpint(abs(levels[0][i / n][i % n] - levels[1][i / n][i % n]), <=,
                            NN_LEVEL_ONE / 8);
        guard_release();
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_kernel_test("warp", test_warp);
    add_kernel_test("develop", test_develop);
    return g_test_run();
}
