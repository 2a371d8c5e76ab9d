// SPDX-License-Identifier: LGPL-2.1-or-later
/* Adds what one model has found to a frame's results. What it made of a region goes to that
 * region's object. */
#pragma once

#include "gst/base/origin.h"
#include "gst/base/video/track_cache.h"
#include "gst/tasks/task.h"

/* What the model found in one view of a frame: the whole of it, a tile or a region. */
typedef struct {
    GstNnDetections detections;
    gboolean is_of_region;
    GstNnRegion region;  /* Its box is in the pixels of the frame that the model saw. */
    GstNnBox region_box; /* In this frame's pixels. It has no width if only the id is known. */
    GstNnBox tile;       /* Likewise. It has no width for a view that is no tile. */
    /* On a later frame it moves by `shift`, and doesn't go along with its tracked object. */
    gboolean ignores_owner;
    GstNnPoint shift;
    gboolean rejects_owner; /* Its object is removed, whatever `removes_rejected` says. */
} GstNnViewDetections;

/* One inference, as it serves one frame. */
typedef struct {
    GstNnModelRun run;
    const GstNnViewDetections *views;
    guint n_views;
    const GArray
        *exports;    /* Of the objects that the frame came with, for the ids of their regions. */
    gboolean is_own; /* The model ran on this very frame, and else on one that is `age` older. */
    GstClockTime age;
    gboolean removes_rejected; /* An object in whose region nothing was found is removed. */
} GstNnMerge;

/* A tracked object that the inference has no view of gets what the cache has for it. */
void gst_nn_merge_detections(GstNnResults *results, const GstNnMerge *merge,
                             GstNnTrackCache *cache);
