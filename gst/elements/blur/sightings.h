// SPDX-License-Identifier: LGPL-2.1-or-later
/* A frame's objects and segments, and those of earlier frames that have not been found again. */
#pragma once

#include "gst/elements/blur/targets.h"
#include "gst/nn/results/mask.h"

/* How fast an object is taken to move while no model sees it, in its own size per second. A walker
 * does about this. */
#define GST_NN_UNSEEN_SPEED 2.0

typedef struct {
    GstNnObject *object;
    double found_at;          /* The time of the frame in which it was found, in seconds. */
    double size;              /* Its box's shorter side, or a segment's thickness. */
    const GstNnMask *mask;    /* The object's, or NULL if its box is to be hidden. */
    gboolean may_hold_target; /* It was withdrawn before a model could look for targets in it. */
} GstNnSighting;

/* Zero-initialize it. */
typedef struct {
    GArray *list;    /* Of GstNnSighting. */
    guint n_current; /* The leading ones, which are in the frame's own results. */
    NnRect frame;
    gboolean has_overflowed; /* Some were let go to keep the list short, */
    double overflowed_at;    /* most recently at this time. */
} GstNnSightings;

/* Adds the frame's objects, also the withdrawn ones, and lets go of those that were last found over
 * `hold` seconds ago. Segments are costly to follow, so once the labels are certain only the
 * targets among them are added. */
void gst_nn_sightings_update(GstNnSightings *sightings, const GstNnResults *results,
                             const GstNnTargets *targets, gboolean labels_are_certain, double now,
                             double hold);
void gst_nn_sightings_clear(GstNnSightings *sightings);
