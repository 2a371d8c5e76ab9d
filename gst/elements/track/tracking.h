// SPDX-License-Identifier: LGPL-2.1-or-later
/* Applies the core's tracker to the results of one frame after another. */
#pragma once

#include "gst/base/video/track_cache.h"
#include "gst/elements/track/open_tracks.h"

typedef struct {
    NnTrackSettings tracker;
    gboolean follows_gaps; /* The tracker's max_lost_time is only the least. */
    gboolean reads_pixels;
} GstNnTrackingSettings;

/* Starts zeroed, but for the camera. */
typedef struct {
    char *name;     /* A GRefString, for the tracks that it gives. */
    GArray *models; /* Each has a tracker, since each runs on frames of its own. */
    GstNnTrackCache cache;
    GstNnOpenTracks open;
    NnCamera camera;
    NnRect first_frame; /* The trackers work in its pixels, whatever size later frames have. */
    double previous_time;
    double longest_gap; /* That a model has left twice in a row between its results, in seconds. */
} GstNnTracking;

typedef struct {
    double time;               /* In seconds. It rises from each frame to the next. */
    GstClockTime running_time; /* Or none. */
} GstNnFrameTime;

/* Whether there is no object and no track, so that this frame's pixels would be of no use. */
gboolean gst_nn_tracking_is_idle(const GstNnTracking *tracking, const GstNnResults *results);

/* Gives the objects their tracks, and moves those of an earlier frame to where they should be. It
 * adds the events of the tracks that start and end. `picture` may be NULL, and gets its scale here.
 */
NnStatus gst_nn_tracking_apply(GstNnTracking *tracking, const GstNnTrackingSettings *settings,
                               GstNnFrameTime time, NnTrackPicture *picture, GstNnResults *results,
                               NnError *error);

/* Adds their events to the results. Later tracks still get new numbers. */
void gst_nn_tracking_end_tracks(GstNnTracking *tracking, GstNnResults *results);
/* After the tracks have been ended. It can be used again. */
void gst_nn_tracking_clear(GstNnTracking *tracking);
