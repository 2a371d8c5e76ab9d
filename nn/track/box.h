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

static inline double nn_track_box_shared_area(const NnTrackBox *a, const NnTrackBox *b)
{
    double shared = 1;
    for (int i = 0; i < 2; i++) {
        double overlap = (a->sides[i] + b->sides[i]) / 2 - fabs(a->center[i] - b->center[i]);
        shared *= NN_CLAMP(overlap, 0, NN_MIN(a->sides[i], b->sides[i]));
    }
    return shared;
}

static inline double nn_track_box_iou(const NnTrackBox *a, const NnTrackBox *b)
{
    double shared = nn_track_box_shared_area(a, b);
    return shared / (nn_track_box_area(a) + nn_track_box_area(b) - shared);
}
