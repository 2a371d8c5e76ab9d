// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chooses the views that a model sees of each frame. docs/scheduling.md describes the rules, which
 * apply in this order: interval, follow, per-track, motion, and the turn that share and max-load
 * give.
 *
 * Each nnconvert has a schedule, and asks it in the model's thread. Inside nninfer, nnattach hands
 * it each result in the video's thread. Offline, a rule that reads results waits for those of every
 * earlier frame, so the output doesn't depend on the threads' timing. */
#pragma once

#include "gst/base/pairing/matching.h"
#include "gst/elements/convert/frames.h"
#include "gst/elements/schedule/landmark_tracks.h"

typedef struct GstNnSchedule GstNnSchedule;

/* Zeroed, they leave only nnconvert's own interval. */
typedef struct {
    gboolean motion;
    double motion_threshold;
    gboolean per_track;
    const GstNnCropRecipe *recipe; /* That of the model's family, or NULL. */
    gboolean follow;               /* It needs a recipe. */
    gboolean smooth;
} GstNnScheduleRules;

typedef enum {
    GST_NN_TURN_NOW,
    GST_NN_TURN_NEXT_FRAME, /* A newer frame has come meanwhile, and gets the turn. */
    GST_NN_TURN_NEVER       /* The stage is flushing or stopping. */
} GstNnTurnOutcome;

/* What the schedule needs from the nninfer around it. The calls come with no lock held. */
typedef struct GstNnScheduleHost GstNnScheduleHost;
struct GstNnScheduleHost {
    /* Offline, blocks until the schedule has been given all results so far. */
    void (*wait_for_results)(GstNnScheduleHost *host);
    /* Blocks until the model may run on the frame with this number. */
    GstNnTurnOutcome (*wait_for_turn)(GstNnScheduleHost *host, guint64 number);
    /* The model's branch is done with this frame, of which the model saw so many views. */
    void (*finish_frame)(GstNnScheduleHost *host, guint64 number, guint n_views);
    /* A frame is leaving with a result of this age, or GST_CLOCK_TIME_NONE for no result. */
    void (*note_result_age)(GstNnScheduleHost *host, GstClockTime age);
    void (*warn)(GstNnScheduleHost *host, const char *text);
};

GstNnSchedule *gst_nn_schedule_new(void);
void gst_nn_schedule_free(GstNnSchedule *self);

/* Only while no frame flows. */
void gst_nn_schedule_set_host(GstNnSchedule *self, GstNnScheduleHost *host);
/* From any thread. The model sees the next frame, even if that is unchanged. */
void gst_nn_schedule_set_rules(GstNnSchedule *self, const GstNnScheduleRules *rules);

/* For nnconvert, in its streaming thread. */

/* At a new stream, and after a flush. */
void gst_nn_schedule_restart(GstNnSchedule *self);
/* For new caps or new settings. */
void gst_nn_schedule_set_video(GstNnSchedule *self, GstCaps *caps, const GstNnVideo *video);

/* Starts on a frame. Returns FALSE if `interval` skips it, so that it need not be mapped. */
gboolean gst_nn_schedule_begin_frame(GstNnSchedule *self, GstBuffer *buffer, int interval);

typedef struct {
    GstBuffer *buffer;
    const GstNnFrame *mapped;
    GstClockTime running_time;
    gboolean can_warp; /* The converter can sample a turned crop. */
    /* For a model that runs on regions: the earlier results, and a GstNnSubject for each object of
     * the region's type. Both are NULL otherwise. */
    const GstNnResults *results;
    GArray *subjects;
} GstNnScheduledFrame;

typedef enum {
    GST_NN_RUN,   /* On the frame, its tiles, or the subjects that are left. */
    GST_NN_RENEW, /* The frame is unchanged, so the latest result holds for it too. */
    GST_NN_DROP   /* A newer frame waits, or the stream is flushing. */
} GstNnDecision;

/* Edits the frame's subjects. It may block. */
GstNnDecision gst_nn_schedule_decide(GstNnSchedule *self, const GstNnScheduledFrame *frame);

/* Call it after each frame, also one that has failed. */
void gst_nn_schedule_end_frame(GstNnSchedule *self, guint n_views);

/* For nnattach, in its sending thread. */

typedef struct {
    const GstNnMatch *match;
    gboolean is_new; /* The views have just been read. */
    GstNnViewDetections *views;
    guint n_views;
    GstNnResults *results; /* The frame's, before this model's are merged in. */
} GstNnServedResult;

/* Call it for each frame. It edits a new result's views, for the votes and the smoothing, and gives
 * the frame the objects that are followed. */
void gst_nn_schedule_serve(GstNnSchedule *self, const GstNnServedResult *served);

/* For a change in what the model's answers mean. */
void gst_nn_schedule_forget_votes(GstNnSchedule *self);
