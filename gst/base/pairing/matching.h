// SPDX-License-Identifier: LGPL-2.1-or-later
/* Matches results to frames, as docs/pairing.md describes. There is no thread and no clock here:
 * the caller locks, waits, and passes in the current time. */
#pragma once

#include "gst/base/origin.h"
#include "gst/base/pairing/expiry.h"
#include "gst/base/pairing/streams.h"
#include "gst/tensor/spec.h"

/* What identifies a frame. */
typedef struct {
    GstClockTime time; /* The running time, or none. */
    GstClockTime duration;
    guint64 memory_id;
    guint64 number; /* Inside nninfer, and otherwise 0. It settles a match by itself. */
} GstNnStamp;

/* One buffer from the model's branch. */
typedef struct {
    GstBuffer *buffer;
    GstCaps *caps;
    GstEvent *description; /* The latest event that describes the tensors, or NULL. */
} GstNnOutputPart;

/* All of the model's output for one frame. Reference-counted, with g_atomic_rc_box. */
typedef struct {
    GstNnStamp stamp;
    guint32 stream_seqnum; /* Of the stream-start event that came before it. */
    GstNnGapKind kind;     /* GST_NN_GAP_NONE if the model ran on the frame. */
    GArray *parts; /* One for the frame or for each region, and none if nothing was found. */
    gboolean is_of_regions; /* The model has not seen the frame as a whole. */
    gsize bytes;
    int last_region;
    gboolean is_complete;
    gint64 arrival;          /* In microseconds. */
    gboolean search_is_over; /* Offline: the search for its frame is over. */
    gboolean has_matched;    /* Offline: a plain GAP has covered a frame already. */
    gboolean was_early;      /* Live: it came before its frame. */
} GstNnOutputSet;

void gst_nn_output_set_unref(GstNnOutputSet *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNnOutputSet, gst_nn_output_set_unref)

/* The size that a buffer counts for against a memory limit. The overhead keeps empty buffers from
 * piling up without bound. */
static inline gsize gst_nn_held_size(GstBuffer *buffer)
{
    return gst_buffer_get_size(buffer) + 1024;
}

/* Zero-initialize it. */
typedef struct {
    GQueue results;
    gsize result_bytes;
    gboolean results_ended;
    guint32 results_seqnum;   /* Of the tensor pad's stream-start event. */
    GstNnGapKind pending_gap; /* Live: a GAP since the latest frame and the latest result. */

    GQueue frames;          /* Of GstNnStamp pointers, which the caller owns. */
    guint n_without_result; /* The number of leading frames known to have no result of their own. */
    enum { GST_NN_MEMORY_UNKNOWN, GST_NN_MEMORY_SHARED, GST_NN_MEMORY_SEPARATE } memory;
    gboolean times_have_matched;

    GstNnOutputSet *latest;
    GstClockTime latest_time; /* Of its frame, or of the latest unchanged one. */
    guint64 latest_number;    /* Likewise. */
    guint64 n_results;        /* How many have been the latest. */
    guint64 n_renewals;       /* How many unchanged frames there have been since it. */
    GstClockTime counted_age; /* Its age, summed from frame to frame. */
    GstClockTime previous_time;
    gboolean has_previous;
    gint64 first_frame_at; /* Live, in microseconds. 0 until the stream has had a frame. */

    GstNnStreamHistory streams;
    guint64 first_number; /* Of the stream's first frame, or 0. */
    gboolean has_max_age; /* Without one, `expiry` decides. The caller sets both. */
    GstClockTime max_age;
    GstNnExpiry expiry;
    GstClockTime expected_interval; /* Until the next result, as the caller foresees it, or 0. */
} GstNnMatcher;

/* The buffer holds tensors, or is a gap. The matcher takes its own references. */
void gst_nn_matcher_add_result(GstNnMatcher *matcher, const GstNnOutputPart *part,
                               GstClockTime time, gint64 now);
void gst_nn_matcher_drop_oldest_result(GstNnMatcher *matcher);

typedef enum {
    GST_NN_MATCHED,
    GST_NN_NEEDS_RESULT,
    GST_NN_NEEDS_FRAMES, /* The next result may belong to a frame that has not arrived yet. */
} GstNnMatchStatus;

/* The result that a frame gets. */
typedef struct {
    GstNnOutputSet *result; /* A reference, or NULL. */
    gboolean is_own;
    gboolean is_unchanged; /* This frame has renewed the result. */
    guint64 n_renewals;
    /* An unchanged frame renews a result, and counts as its frame for these two. */
    GstClockTime result_time;
    GstClockTime age; /* How much older the result's frame is. */
    guint stream;     /* It changes with each new stream or flush of the video. */
} GstNnMatch;

/* Each finds the result for the oldest of `frames`, and removes that frame. Offline, the status
 * may be to wait instead. Live frames that wait for their results are matched as offline. */
GstNnMatchStatus gst_nn_matcher_match_offline(GstNnMatcher *matcher, gboolean no_more_frames,
                                              GstNnMatch *match);
void gst_nn_matcher_match_live(GstNnMatcher *matcher, gint64 now, GstNnMatch *match);

/* Takes a frame out of `frames`, with no result. */
void gst_nn_matcher_remove_frame(GstNnMatcher *matcher, const GstNnStamp *frame);

/* Whether a whole result waits for its numbered frame. */
gboolean gst_nn_matcher_has_numbered_result(const GstNnMatcher *matcher);

/* Call it when the video's stream-start event is next to be sent. */
void gst_nn_matcher_start_stream(GstNnMatcher *matcher, guint32 seqnum);

/* For a flush of the video pad, and of the tensor pad. */
void gst_nn_matcher_forget_frames(GstNnMatcher *matcher);
void gst_nn_matcher_forget_results(GstNnMatcher *matcher);
