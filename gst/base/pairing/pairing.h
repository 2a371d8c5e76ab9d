// SPDX-License-Identifier: LGPL-2.1-or-later
/* The base class of elements that attach results to the video frames that they came from. It has
 * the sink pads `video` and `tensors`. matching.h decides which result a frame gets.
 *
 * A sending thread pushes the frames. The video pad normally blocks until that thread has pushed,
 * so nothing is queued. It accepts more frames only when the model's branch needs them to make
 * progress, or when live frames wait for their results. */
#pragma once

#include <gst/video/video.h>

#include "gst/base/pairing/latency.h"
#include "gst/base/pairing/matching.h"
#include "gst/base/report.h"
#include "gst/base/settings/properties.h"
#include "gst/tensor/buffer.h"

typedef struct {
    GstElement parent;
    GstPad *video, *tensors, *source;

    GMutex lock;
    GCond changed;
    GstNnMatcher matcher;
    GstCaps *tensor_caps;
    GstEvent *description;
    gboolean is_active, is_live;
    gboolean is_running; /* A frame has passed, so the settings are known to work. */
    gboolean video_flushing, video_ended, tensors_flushing;

    /* The frames and events that have not been sent on yet. */
    GQueue held;
    gsize held_bytes;
    guint depth;                   /* How many the model's branch has been seen to need. */
    guint extra_depth;             /* An extra allowance, until the next result. */
    GstNnMatchStatus match_status; /* What the oldest held frame waits for. */
    gboolean is_sending, upstream_waits, has_failed;
    gboolean is_attaching; /* The frame that is being sent has yet to get its result. */
    gint64 last_result_at, last_frame_at, last_growth_at, tensors_flushed_at;
    gint64 last_busy_at; /* When the model's branch was last asked, if it was busy. */
    GstFlowReturn flow;
    GstNnTimeSpan dropped_results; /* Offline, for lack of room while the video was silent. */

    /* For gst_nn_pairing_set_wait(). */
    gboolean waits;
    guint64 newest_number, claimed_number; /* Of the frames that have come, and the model's. */
    GstNnLatency latency;

    /* Not locked. These belong to the video pad's thread, the tensor pad's and the sender, in turn.
     */
    GstSegment video_segment;
    GstClockTime frame_period;
    gboolean knows_liveness;
    GstSegment tensor_segment;
    gboolean refused_caps;
    int frame_width, frame_height;
    gboolean is_in_system_memory;
} GstNnPairing;

typedef struct {
    GstElementClass parent;
    GstNnSchema schema;
    /* Optional. May refuse the tensors' caps. */
    NnStatus (*check)(GstNnPairing *self, const GstNnSpec *spec, NnError *error);
    /* Optional. May replace a buffer of tensors with a smaller one that has its metadata, before it
     * is queued. It runs in the tensor pad's thread. */
    NnStatus (*condense)(GstNnPairing *self, const GstNnSpec *spec, GstBuffer **buffer,
                         NnError *error);
    /* Optional. The name of a sticky event that describes the tensors. The latest one is kept with
     * each result. */
    const char *description_name;
    /* Optional. Answers a custom query on the tensor pad, or returns FALSE. */
    gboolean (*answer_query)(GstNnPairing *self, GstQuery *query);
    /* Optional. Changes the video's caps before they are pushed. If it is set, those caps wait for
     * the tensor caps. */
    NnStatus (*amend_caps)(GstNnPairing *self, const GstNnSpec *spec, GstCaps *caps,
                           NnError *error);
    /* The frame is writable, and the settings are loaded. */
    NnStatus (*attach)(GstNnPairing *self, GstNnSettings *settings, GstBuffer *frame,
                       const GstNnMatch *match, NnError *error);
} GstNnPairingClass;

GType gst_nn_pairing_get_type(void);
#define GST_TYPE_NN_PAIRING gst_nn_pairing_get_type()
#define GST_NN_PAIRING_GET_CLASS(self) ((GstNnPairingClass *)G_OBJECT_GET_CLASS(self))

/* Offline, blocks until the numbered results that have arrived are on their frames. A flush or a
 * stop ends the wait. */
void gst_nn_pairing_wait_until_attached(GstNnPairing *self);

/* Says that the model will take this long to give its next result, so that the latest one lasts
 * until then. It holds until the next call, and 0 leaves it to the intervals so far. */
void gst_nn_pairing_expect_interval(GstNnPairing *self, GstClockTime interval);

/* Live, makes each numbered frame wait for its own result, and drops those that get none. */
void gst_nn_pairing_set_wait(GstNnPairing *self, gboolean waits);
/* The model's branch calls this as it takes a frame. While frames wait, only those that it has
 * claimed and the newest are kept. Returns FALSE if this one has already made way for a newer one.
 */
gboolean gst_nn_pairing_claim_frame(GstNnPairing *self, guint64 number);
/* How long live frames may wait here. A latency message is posted when it changes. */
GstClockTime gst_nn_pairing_get_latency(GstNnPairing *self);
