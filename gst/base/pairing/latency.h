// SPDX-License-Identifier: LGPL-2.1-or-later
/* The latency to report for live frames that wait for their results. A sink drops a frame that is
 * later than that, and each change makes the picture jump, so it has room to spare and seldom
 * changes. */
#pragma once

#include <gst/gst.h>

/* Zero-initialize it. */
typedef struct {
    GstClockTime reported;
    GstClockTime longest_delay; /* Of the latest `n_delays`. */
    guint n_delays;
} GstNnLatency;

/* A frame has waited this long. */
void gst_nn_latency_add_delay(GstNnLatency *latency, GstClockTime delay);

/* Posts a latency message, and has the element's pipeline recalculate its latency soon. Many apps
 * ignore that message, and their sinks would drop nearly every frame as late. */
void gst_nn_latency_announce(GstElement *element);
