// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/schedule/smoothing.h"

#include <math.h>

#include "gst/elements/schedule/crops.h"
#include "gst/nn/results/part.h"

/* In hertz, as in MediaPipe. */
#define SPEED_CUTOFF 1

typedef struct GstNnSmoothedValue {
    double raw, smoothed, speed;
    gboolean exists;
} Value;

static double low_pass(double previous, double value, double cutoff, double elapsed)
{
    double step = 2 * G_PI * cutoff * elapsed;
    return previous + (value - previous) * step / (step + 1);
}

static void advance(Value *value, GstNnSmoothing smoothing, double raw, double elapsed, double size)
{
    value->speed =
        low_pass(value->speed, (raw - value->raw) / size / elapsed, SPEED_CUTOFF, elapsed);
    double cutoff = smoothing.min_cutoff + smoothing.cutoff_per_speed * fabs(value->speed);
    value->smoothed = low_pass(value->smoothed, raw, cutoff, elapsed);
    value->raw = raw;
}

GBytes *gst_nn_smoother_apply(GstNnSmoother *self, GstNnSmoothing smoothing, GBytes *keypoints,
                              double elapsed, double size)
{
    gsize n_values = 0;
    const float *raw = gst_nn_floats(keypoints, &n_values);
    float *smoothed = g_memdup2(raw, n_values * sizeof *raw);
    if (self->n_points != n_values / 3) {
        gst_nn_smoother_clear(self);
        self->n_points = n_values / 3;
        self->values = g_new0(Value, 2 * self->n_points);
    }
    for (gsize point = 0; point < self->n_points; point++) {
        gboolean exists = gst_nn_keypoint_exists(raw + 3 * point);
        for (gsize axis = 0; axis < 2; axis++) {
            Value *value = &self->values[2 * point + axis];
            float position = raw[3 * point + axis];
            if (exists && value->exists && elapsed > 0 && size > 0)
                advance(value, smoothing, position, elapsed, size);
            else
                *value = (Value){.raw = position, .smoothed = position, .exists = exists};
            smoothed[3 * point + axis] = (float)value->smoothed;
        }
    }
    return g_bytes_new_take(smoothed, n_values * sizeof *smoothed);
}

void gst_nn_smoother_clear(GstNnSmoother *self)
{
    g_free(self->values);
    *self = (GstNnSmoother){0};
}
