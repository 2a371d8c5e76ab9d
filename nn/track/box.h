// SPDX-License-Identifier: LGPL-2.1-or-later
/* A box, as the tracker sees it. */
#pragma once

#include <math.h>

#include "nn/util.h"

/* Each pair is x and then y. */
typedef struct {
    double center[2], sides[2];
} NnTrackBox;

static inline double nn_track_box_area(const NnTrackBox *box)
{
    return box->sides[0] * box->sides[1];
}

/* The length that they share along one axis. */
static inline double nn_track_box_overlap(const NnTrackBox *a, const NnTrackBox *b, int axis)
{
    double overlap =
        (a->sides[axis] + b->sides[axis]) / 2 - fabs(a->center[axis] - b->center[axis]);
    return NN_CLAMP(overlap, 0, NN_MIN(a->sides[axis], b->sides[axis]));
}

static inline double nn_track_box_shared_area(const NnTrackBox *a, const NnTrackBox *b)
{
    return nn_track_box_overlap(a, b, 0) * nn_track_box_overlap(a, b, 1);
}

static inline double nn_track_box_iou(const NnTrackBox *a, const NnTrackBox *b)
{
    double shared = nn_track_box_shared_area(a, b);
    return shared / (nn_track_box_area(a) + nn_track_box_area(b) - shared);
}
