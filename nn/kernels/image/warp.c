// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/image/image.h"

static int between(int from, int to, int fraction)
{
    return from + nn_times_fraction(to - from, fraction);
}

/* A position's place between its taps, in 1/32768. */
static int fraction_of(uint32_t position)
{
    return (int)(position % (1 << NN_WARP_RUN_BITS) >> 1);
}

static void warp_run(const NnWarpPatch *patch, const NnLevels *levels, size_t first, size_t row)
{
    const NnWarpForm form = patch->form;
    const ptrdiff_t stride = patch->stride;
    const uint32_t dx = nn_warp_narrow(patch->x.step), dy = nn_warp_narrow(patch->y.step);
    uint32_t x = nn_warp_run_start(&patch->x, first, row),
             y = nn_warp_run_start(&patch->y, first, row);
    for (size_t i = first; i < NN_MIN(first + NN_WARP_RUN, levels->width); i++, x += dx, y += dy) {
        const uint8_t *tap = patch->plane + (ptrdiff_t)(y >> NN_WARP_RUN_BITS) * stride +
                             (x >> NN_WARP_RUN_BITS) * form.step;
        for (int c = 0; c < form.count; c++, tap += form.gap) {
            int rows[2];
            for (int k = 0; k < 2; k++)
                rows[k] = between(tap[k * stride] * NN_LEVEL_ONE,
                                  tap[k * stride + form.step] * NN_LEVEL_ONE, fraction_of(x));
            levels->rows[c][row * levels->stride + i] =
                (int16_t)(between(rows[0], rows[1], fraction_of(y)) - 128 * NN_LEVEL_ONE);
        }
    }
}

static void warp(const NnWarpPatch *patch, const NnLevels *levels)
{
    for (size_t row = 0; row < levels->height; row++)
        for (size_t first = 0; first < levels->width; first += NN_WARP_RUN)
            warp_run(patch, levels, first, row);
}

void nn_warp_kernels_c(NnImageKernels *kernels)
{
    kernels->warp = warp;
}
