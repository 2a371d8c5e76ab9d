// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernel that samples a frame bilinearly along lines at any angle. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A patch's positions have 32 bits of fraction. Kernels step through a line with 16, and start
 * afresh after each run of samples, before the step's rounding error would show. */
#define NN_WARP_ONE ((int64_t)1 << 32)
#define NN_WARP_RUN_BITS 16
#define NN_WARP_RUN 128
/* An upper bound, in samples, on how far that takes a position from the patch's own. */
#define NN_WARP_DRIFT (NN_WARP_RUN / (double)(1 << NN_WARP_RUN_BITS))

/* The pixel layouts that have a kernel: the bytes between samples, the number of components, and
 * the bytes between components. */
#define NN_WARP_FORMS(FORM)                                                                        \
    FORM(1, 1, 0) FORM(2, 1, 0) FORM(2, 2, 1) FORM(3, 3, 1) FORM(4, 3, 1) FORM(4, 2, 2)

typedef struct {
    int step, count, gap;
} NnWarpForm;

/* How many bytes of a row a kernel reads from a position's left tap on. */
static inline int nn_warp_reach(NnWarpForm form)
{
    return form.step > 2 ? 8 : 4;
}

/* One coordinate of a patch, from the centre of the plane's sample 0. Output i of row j is at
 * start + i * step + j * row_step. */
typedef struct {
    int64_t start, step, row_step;
} NnWarpAxis;

/* Each output's four taps and their reach are in the plane, which is under 2 GiB. */
typedef struct {
    const uint8_t *plane;
    int32_t stride;
    NnWarpForm form;
    NnWarpAxis x, y;
} NnWarpPatch;

/* Rounds a position or a step to the precision of a run. */
static inline uint32_t nn_warp_narrow(int64_t position)
{
    const int64_t unit = NN_WARP_ONE >> NN_WARP_RUN_BITS;
    return (uint32_t)((uint64_t)(position + unit / 2) / unit);
}

/* Where the run that begins at this column and row starts. */
static inline uint32_t nn_warp_run_start(const NnWarpAxis *axis, size_t column, size_t row)
{
    return nn_warp_narrow(axis->start + (int64_t)column * axis->step +
                          (int64_t)row * axis->row_step);
}
