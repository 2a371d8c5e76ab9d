// SPDX-License-Identifier: LGPL-2.1-or-later
/* The tracks that have had their `start` event, and not yet their `end`. One stays open after the
 * tracker has lost it for as long as a later element holds it, as nninfer's `follow` does. */
#pragma once

#include "gst/nn/results/store.h"
#include "nn/track/tracker.h"

/* Starts zeroed. */
typedef struct {
    GstNnTrackSeries *series; /* Change it only while no track is open. */
    GArray *tracks;           /* By number. */
} GstNnOpenTracks;

/* Returns the number of a new track, and adds its `start` to the results. */
gint64 gst_nn_open_tracks_start(GstNnOpenTracks *self, guint64 model_id, const GstNnObject *object,
                                double first_seen, GstNnResults *results);

/* Returns a track of this model that is held where this object is, or -1. It is then the tracker's
 * again. The tracks in `taken` are passed over. It sets `first_seen` to what the track started
 * with. */
gint64 gst_nn_open_tracks_resume(GstNnOpenTracks *self, guint64 model_id, const GstNnObject *object,
                                 NnRect frame, const NnTrackMatch *taken, guint n_taken,
                                 double *first_seen);

/* The tracker has given this track up. */
void gst_nn_open_tracks_give_up(GstNnOpenTracks *self, gint64 number);

/* Adds an `end` for each track that has been given up, unless it was held within `wait` seconds of
 * the running time `now`. */
void gst_nn_open_tracks_end_lost(GstNnOpenTracks *self, GstClockTime now, double wait,
                                 GstNnResults *results);
/* Adds an `end` for every track. */
void gst_nn_open_tracks_end_all(GstNnOpenTracks *self, GstNnResults *results);
