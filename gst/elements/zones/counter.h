// SPDX-License-Identifier: LGPL-2.1-or-later
/* Follows tracks across lines and through zones, and adds the events that this makes to results. */
#pragma once

#include "gst/elements/zones/geometry.h"
#include "gst/elements/zones/layout.h"
#include "gst/nn/results/store.h"

typedef struct {
    guint64 n_in, n_out; /* A line's crossings. */
} GstNnTally;

/* Starts zeroed. */
typedef struct {
    GArray *layout;      /* Of GstNnPlace. */
    GstNnTally *tallies; /* One for each place. */
    GHashTable *tracks;  /* By number. */
} GstNnCounter;

/* A tracked object, as a model has just seen it. */
typedef struct {
    gint64 track;
    const char *label;
    GstNnPosition position;
    double time; /* In seconds. */
} GstNnSighting;

/* Comes before the rest. A line that keeps its name keeps its counts, and tracks leave a zone that
 * has gone. */
void gst_nn_counter_set_layout(GstNnCounter *self, GArray *layout, GstNnResults *results);
/* For when all positions jump though nothing has moved, which must cross no line. */
void gst_nn_counter_forget_sides(GstNnCounter *self);
/* Does nothing with a sighting that is no later than the track's last. `loiter_time` is in seconds,
 * and 0 for none. */
void gst_nn_counter_observe(GstNnCounter *self, const GstNnSighting *sighting, double loiter_time,
                            GstNnResults *results);
/* The time of the track's latest sighting, or NaN if it has none or has ended. */
double gst_nn_counter_last_seen(const GstNnCounter *self, gint64 number);
gboolean gst_nn_counter_is_inside(const GstNnCounter *self, gint64 number, guint place);
void gst_nn_counter_end_track(GstNnCounter *self, gint64 number, GstNnResults *results);
void gst_nn_counter_end_all(GstNnCounter *self, GstNnResults *results);
void gst_nn_counter_clear(GstNnCounter *self);
