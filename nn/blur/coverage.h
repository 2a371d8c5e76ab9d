// SPDX-License-Identifier: LGPL-2.1-or-later
/* A set of a frame's pixels, with a bit for each. Objects overlap, and this gives each pixel once.
 */
#pragma once

#include "nn/decode/mask.h"
#include "nn/status.h"

/* Zero-initialize it. */
typedef struct {
    int width, height;
    int top, bottom; /* No bit is set outside these rows. */
    size_t row_words;
    uint64_t *bits; /* Its rows, and one more for scratch. */

    NnRect *rects; /* From nn_coverage_list(). */
    size_t n_rects, rect_capacity;
} NnCoverage;

/* Makes it an empty set, for a frame of this size. */
NnStatus nn_coverage_reset(NnCoverage *coverage, int width, int height, NnError *error);
void nn_coverage_clear(NnCoverage *coverage);

/* The rectangle is inside the frame. */
void nn_coverage_add_rect(NnCoverage *coverage, NnRect rect);
/* Adds the pixels within `radius` of the mask, across and down, and may add a quarter of that more.
 * `edges` is scratch for nn_mask_runs(). */
void nn_coverage_add_mask(NnCoverage *coverage, const NnMask *mask, int radius, int *edges);
void nn_coverage_invert(NnCoverage *coverage);

/* Cuts the set into `rects`, which don't overlap. */
NnStatus nn_coverage_list(NnCoverage *coverage, NnError *error);
