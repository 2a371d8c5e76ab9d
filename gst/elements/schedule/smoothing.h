// SPDX-License-Identifier: LGPL-2.1-or-later
/* Steadies one object's landmarks with a One-Euro filter: a low-pass filter whose cutoff rises with
 * a point's speed, so that a still point doesn't jitter and a moving one doesn't lag. */
#pragma once

#include <glib.h>

/* Cutoffs are in hertz, and speeds in sizes of the object a second. */
typedef struct {
    double min_cutoff, cutoff_per_speed;
} GstNnSmoothing;

/* Starts zeroed. */
typedef struct {
    struct GstNnSmoothedValue *values; /* An x and a y for each point. */
    gsize n_points;
} GstNnSmoother;

/* Returns the steadied keypoints. `elapsed` is the time since the last ones in seconds, or 0 to
 * start again. `size` is the object's, in pixels. */
GBytes *gst_nn_smoother_apply(GstNnSmoother *self, GstNnSmoothing smoothing, GBytes *keypoints,
                              double elapsed, double size);
void gst_nn_smoother_clear(GstNnSmoother *self);
