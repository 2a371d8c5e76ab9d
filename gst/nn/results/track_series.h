// SPDX-License-Identifier: LGPL-2.1-or-later
/* A series of track numbers. The trackers of one stream share it, so that no two give the same.
 *
 * It is also how a later element tells a tracker that it still follows an object which the detector
 * may have lost. The tracker then holds back that track's end. */
#pragma once

#include "gst/nn/results/object.h"

typedef struct {
    gint64 number;
    gboolean is_held;
    GstClockTime time; /* The running time at which it was last held, or none if it never was. */
    GstNnBox box;      /* Where it was then, in fractions of the frame. */
} GstNnTrackHold;

typedef struct {
    guint64 id; /* Process-wide. */
    GMutex lock;
    gint64 last_number;
    GHashTable *open; /* A GstNnTrackHold for each track that has started and not ended. */
} GstNnTrackSeries;

GstNnTrackSeries *gst_nn_track_series_new(void);
/* `series` may be NULL. */
GstNnTrackSeries *gst_nn_track_series_ref(GstNnTrackSeries *series);
void gst_nn_track_series_unref(GstNnTrackSeries *series);

/* Any thread may call the rest. This returns the next number, from 1. */
gint64 gst_nn_track_series_next(GstNnTrackSeries *series);

/* For a tracker. The first returns the next number, whose track may be held until it ends. */
gint64 gst_nn_track_series_start(GstNnTrackSeries *series);
GstNnTrackHold gst_nn_track_series_get_hold(GstNnTrackSeries *series, gint64 number);
void gst_nn_track_series_end(GstNnTrackSeries *series, gint64 number);

/* For an element after the tracker. Each does nothing if `series` is NULL or the track has ended.
 */
void gst_nn_track_series_hold(GstNnTrackSeries *series, gint64 number, GstClockTime time,
                              GstNnBox box, NnRect frame);
void gst_nn_track_series_release(GstNnTrackSeries *series, gint64 number);
