// SPDX-License-Identifier: LGPL-2.1-or-later
/* The connected components of a thresholded map, as runs of pixels. */
#pragma once

#include "nn/image/view.h"
#include "nn/loops/storage.h"

/* A part of a map with one value for each pixel. */
typedef struct {
    const NnPrecision *floats;
    NnStorage storage;
    const void *data;
    size_t stride; /* In values. */
    NnRect area;   /* Not empty. */
} NnScoreMap;

/* Returns `n` values of a row, converted into `scratch` if need be. Positions count from the area's
 * corner. */
static inline const float *nn_score_map_read(const NnScoreMap *map, int x, int y, size_t n,
                                             float *scratch)
{
    return nn_read(map->floats, &map->storage, map->data,
                   (size_t)(map->area.y + y) * map->stride + map->area.x + x, n, scratch);
}

/* The pixels `left` to `right` of a row, both included. */
typedef struct {
    int y, left, right;
    uint32_t first; /* The index of its component's first run. */
    uint32_t next;  /* That of its component's next run, or 0. */
} NnRun;

/* Zero-initialize it, and free `runs`. They are in raster order. */
typedef struct {
    NnRun *runs;
    size_t count, capacity;
} NnComponents;

/* Takes the pixels over the threshold, dilates them by one to the right and one down, and joins
 * those that touch, also at a corner. A run's positions are thus the corners of the original
 * pixels, up to the area's width and height. The time is linear in the area. */
NnStatus nn_find_components(const NnKernels *kernels, const NnScoreMap *map, float threshold,
                            NnComponents *components, NnError *error);
