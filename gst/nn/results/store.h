// SPDX-License-Identifier: LGPL-2.1-or-later
/* The store: all that is known about a frame. Results that are shared, as those on a frame are,
 * never change. A copy is cheap, since it shares its objects until it changes them.
 *
 * This folder's headers are not installed. What they declare is exported for gst-nn's own plugins,
 * which are of the same version, and is no part of the API. */
#pragma once

#include <string.h>

#include "gst/nn/results/event_log.h"
#include "gst/nn/results/object.h"
#include "gst/nn/results/track_series.h"

/* Whether a model ran on this very frame. */
typedef enum {
    GST_NN_NO_MODEL,
    GST_NN_NOT_INFERRED,
    GST_NN_INFERRED,
    GST_NN_UNCHANGED, /* It didn't, since the frame looks like the last one that it ran on. */
} GstNnInferenceStatus;

/* What one model has given this frame. */
typedef struct {
    guint64 model_id;     /* Process-wide, and never 0. */
    char *name;           /* A GRefString, which its parts have too. */
    guint64 inference_id; /* Of the inference that serves this frame, or 0 if none does. */
    gboolean is_tracked;  /* A tracker has dealt with its objects. */
    GHashTable *labels;   /* The set of labels that its objects may have, or NULL if it finds none.
                           * It is empty if they may be any class numbers. */
    gboolean has_unknown_labels; /* The model has given no output yet. */
    gboolean is_of_regions;      /* It has looked only inside earlier objects, if there were any. */
    gboolean missed_withdrawn;   /* Some of those had been withdrawn, so it hasn't looked there. */

    /* An unchanged frame renews a result: that gets a new inference id, and an age of 0. */
    GstNnInferenceStatus status;
    GstClockTime result_age; /* GST_CLOCK_TIME_NONE if no result serves this frame. */
} GstNnModelRun;

struct _GstNnResults {
    gatomicrefcount n_references;
    NnRect frame; /* What positions refer to. It has no width if that isn't known. */
    GstNnInferenceStatus inference_status; /* The first model's. */
    GArray *runs;                          /* A GstNnModelRun for each model so far. */
    /* So many of the first runs have missed part of the frame: a compositor has joined their inputs
     * with one that no detector saw. */
    guint n_partial_runs;

    GPtrArray *objects;   /* In the order of their regions of interest. */
    GPtrArray *segments;  /* Objects with a mask, and no id or region. */
    GPtrArray *withdrawn; /* Objects that were found and then ruled out. Only nnblur reads them. */
    GstNnObject *whole;   /* Holds the frame's own classes and embedding. */
    int next_id;
    GPtrArray *events, *counts; /* Of GstNnEvent and GstNnCount. */
    GstNnEventMark event_mark;

    GstNnTrackSeries *track_series; /* NULL before the first tracker. */
    GBytes *given_tracks; /* The gint64 numbers that objects had as they left a tracker, or NULL. */
    gboolean skips_analytics; /* They aren't exported to GstAnalytics. */
    char *loss;               /* Why some of the frame's results are missing, or NULL if none is. */
};

GstNnResults *gst_nn_results_new(void);
/* Replaces the results with a copy if they are shared, and returns them. */
GstNnResults *gst_nn_results_make_writable(GstNnResults **results);

/* Returns a process-wide id for a model or an inference, never 0. */
guint64 gst_nn_new_id(void);
/* Refs the run's name and labels. */
void gst_nn_results_add_run(GstNnResults *results, const GstNnModelRun *run);
static inline gboolean gst_nn_run_may_find_objects(const GstNnModelRun *run)
{
    return run->labels || run->has_unknown_labels;
}
static inline gboolean gst_nn_run_has_label(const GstNnModelRun *run, const char *label)
{
    if (!run->labels)
        return FALSE;
    return g_hash_table_size(run->labels) ? g_hash_table_contains(run->labels, label)
                                          : strspn(label, "0123456789") == strlen(label);
}
/* Whether a run from this index on has looked for objects or segments, and not only in regions. */
gboolean gst_nn_results_have_detector(const GstNnResults *results, guint first_run);

/* Takes the object, and gives it the next id. */
void gst_nn_results_add_object(GstNnResults *results, GstNnObject *object);
/* Removes an object that may well be there, and so must still be hidden. */
void gst_nn_results_withdraw_object(GstNnResults *results, guint index);
/* The object's index, or -1. */
int gst_nn_results_find_object(const GstNnResults *results, int id);
/* For a tracker, as the frame leaves it. Later elements can then tell an object that was removed
 * from one that the detector has lost. */
void gst_nn_results_record_tracks(GstNnResults *results);
gboolean gst_nn_results_had_track(const GstNnResults *results, gint64 number);
/* Call it after removing objects: their children stay, with no parent. */
void gst_nn_results_release_orphans(GstNnResults *results);

static inline GstNnObject *gst_nn_results_edit_object(GstNnResults *results, guint index)
{
    return gst_nn_object_make_writable(&results->objects->pdata[index]);
}

static inline GstNnObject *gst_nn_results_edit_whole(GstNnResults *results)
{
    return gst_nn_object_make_writable((gpointer *)&results->whole);
}

/* Each adds a copy. A count replaces one with the same name and key. */
void gst_nn_results_add_event(GstNnResults *results, const GstNnEvent *event);
void gst_nn_results_set_count(GstNnResults *results, const GstNnCount *count);
/* The same, but it adds to the value of such a count. */
void gst_nn_results_add_to_count(GstNnResults *results, const GstNnCount *count);

GstNnEvent *gst_nn_event_copy(const GstNnEvent *event);
void gst_nn_event_free(GstNnEvent *event);
/* Gives the event its frame's times, so that it can go on without that frame. */
void gst_nn_event_detach(GstNnEvent *event, GstNnMoment moment);
GstNnCount *gst_nn_count_copy(const GstNnCount *count);
void gst_nn_count_free(GstNnCount *count);

/* Takes the text. The first loss is the one that is reported. */
void gst_nn_results_note_loss(GstNnResults *results, char *reason);
