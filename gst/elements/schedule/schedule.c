// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/schedule/schedule.h"

#include "gst/base/negotiation.h"
#include "gst/elements/schedule/cuts.h"
#include "gst/elements/schedule/dropouts.h"
#include "gst/elements/schedule/motion_gate.h"
#include "gst/elements/schedule/votes.h"
#include "gst/elements/track/timeline.h"

GST_DEBUG_CATEGORY_STATIC(schedule_debug);
#define GST_CAT_DEFAULT schedule_debug

/* The model sees an unchanged picture this often, in seconds. */
#define REFRESH_PERIOD 3.0

struct GstNnSchedule {
    GstNnScheduleHost *host; /* NULL outside nninfer. */

    /* Used only by nnconvert's thread. */
    guint64 n_frames;     /* Since the stream started, or since a flush. */
    guint64 number;       /* Of the current frame. */
    gboolean has_turn;    /* A frame was dropped for this one, on which the model must run. */
    gboolean passes_turn; /* The current frame is being dropped for the next. */
    guint scene;
    GstNnCutDetector cuts;
    GstNnMotionGate *gate;
    GstNnTimeline timeline;
    GstClockTime frame_period;
    double pixel_aspect;
    gboolean has_frame_rate;
    double last_run_time;
    guint64 last_run_number;
    guint last_subjects_hash;
    gboolean has_warned_of_no_tracks;

    GMutex lock;
    GstNnScheduleRules rules;
    gboolean needs_refresh;
    GstNnDropouts dropouts;
    GstNnVotes votes;
    GstNnLandmarkTracks landmarks;
    guint stream; /* Of the latest frame that was served, */
    NnRect frame; /* and its bounds. */
};

GstNnSchedule *gst_nn_schedule_new(void)
{
    static gsize has_category;
    if (g_once_init_enter(&has_category)) {
        GST_DEBUG_CATEGORY_INIT(schedule_debug, "nnschedule", 0, "Which frames a model sees");
        g_once_init_leave(&has_category, TRUE);
    }
    GstNnSchedule *self = g_new0(GstNnSchedule, 1);
    g_mutex_init(&self->lock);
    self->gate = gst_nn_motion_gate_new();
    self->timeline = GST_NN_TIMELINE_INIT;
    gst_nn_landmark_tracks_init(&self->landmarks);
    return self;
}

void gst_nn_schedule_free(GstNnSchedule *self)
{
    gst_nn_motion_gate_free(self->gate);
    gst_nn_dropouts_clear(&self->dropouts);
    gst_nn_votes_clear(&self->votes);
    gst_nn_landmark_tracks_clear(&self->landmarks);
    g_mutex_clear(&self->lock);
    g_free(self);
}

void gst_nn_schedule_set_host(GstNnSchedule *self, GstNnScheduleHost *host)
{
    self->host = host;
}

void gst_nn_schedule_set_rules(GstNnSchedule *self, const GstNnScheduleRules *rules)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (rules->per_track != self->rules.per_track)
        gst_nn_votes_clear(&self->votes);
    if (rules->follow != self->rules.follow || rules->recipe != self->rules.recipe)
        gst_nn_landmark_tracks_forget(&self->landmarks);
    /* New settings may leave objects out on purpose. */
    gst_nn_dropouts_clear(&self->dropouts);
    self->rules = *rules;
    self->landmarks.recipe = rules->recipe;
    self->landmarks.follows = rules->follow;
    self->landmarks.smooths = rules->smooth;
    self->needs_refresh = TRUE;
}

/* What was learnt of an object in one scene isn't used in the next. */
static void start_scene(GstNnSchedule *self)
{
    self->scene++;
    self->cuts = (GstNnCutDetector){0};
}

void gst_nn_schedule_restart(GstNnSchedule *self)
{
    self->n_frames = 0;
    self->has_turn = self->passes_turn = FALSE;
    gst_nn_motion_gate_reset(self->gate);
    start_scene(self);
}

void gst_nn_schedule_set_video(GstNnSchedule *self, GstCaps *caps, const GstNnVideo *video)
{
    self->frame_period = gst_nn_frame_period(caps);
    self->has_frame_rate = video->info.fps_n > 0;
    self->pixel_aspect = (double)video->info.par_n / video->info.par_d;
    gst_nn_motion_gate_set_caps(self->gate, caps, video->padded);
    start_scene(self);
}

gboolean gst_nn_schedule_begin_frame(GstNnSchedule *self, GstBuffer *buffer, int interval)
{
    self->number = gst_nn_origin_get_frame_number(buffer);
    gst_nn_timeline_advance(&self->timeline, GST_BUFFER_PTS(buffer), self->frame_period);
    return self->has_turn || self->n_frames++ % interval == 0;
}

static gboolean has_tracked_subject(const GArray *subjects)
{
    for (guint i = 0; i < subjects->len; i++)
        if (g_array_index(subjects, GstNnSubject, i).region.track >= 0)
            return TRUE;
    return FALSE;
}

static void warn_of_no_tracks(GstNnSchedule *self, const GstNnScheduledFrame *frame)
{
    if (self->has_warned_of_no_tracks || !frame->subjects->len || frame->results->track_series ||
        has_tracked_subject(frame->subjects))
        return;
    self->host->warn(self->host, "per-track is set, and the objects have no tracks, so the model "
                                 "runs on every frame: put nntrack before this element");
    self->has_warned_of_no_tracks = TRUE;
}

/* The rules follow and per-track. */
static void choose_subjects(GstNnSchedule *self, const GstNnScheduleRules *rules,
                            const GstNnScheduledFrame *frame)
{
    const GstNnFrame *mapped = frame->mapped;
    GArray *subjects = frame->subjects;
    if (gst_nn_cut_detector_check(&self->cuts, &mapped->format, &mapped->frame, mapped->shown,
                                  self->number)) {
        GST_DEBUG("frame %" G_GUINT64_FORMAT " is a cut", self->number);
        self->scene++;
    }
    if (rules->per_track)
        warn_of_no_tracks(self, frame);
    if (rules->per_track || rules->follow)
        self->host->wait_for_results(self->host);

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (frame->can_warp)
        gst_nn_landmark_tracks_aim(&self->landmarks,
                                   &(GstNnFollowedFrame){.time = frame->running_time,
                                                         .scene = self->scene,
                                                         .results = frame->results,
                                                         .period = self->frame_period,
                                                         .bounds = mapped->shown,
                                                         .pixel_aspect = self->pixel_aspect},
                                   subjects);
    for (guint i = subjects->len; i-- > 0;) {
        GstNnRegion *region = &g_array_index(subjects, GstNnSubject, i).region;
        region->scene = self->scene;
        region->has_frame_rate = self->has_frame_rate;
        if (gst_nn_votes_are_settled(&self->votes, region))
            g_array_remove_index(subjects, i);
    }
}

/* An earlier model may find an object late, when the picture is still again. */
static guint hash_subjects(const GArray *subjects)
{
    guint hash = 0;
    for (guint i = 0; subjects && i < subjects->len; i++) {
        const GstNnRegion *region = &g_array_index(subjects, GstNnSubject, i).region;
        hash += (region->label_hash | 1) * (2 * (guint)region->track + 3);
    }
    return hash;
}

/* The rule motion. */
static gboolean is_unchanged(GstNnSchedule *self, const GstNnScheduleRules *rules,
                             const GstNnScheduledFrame *frame)
{
    /* The gate sees the frame in any case, since it may become the reference. */
    if (gst_nn_motion_gate_has_moved(self->gate, frame->buffer, rules->motion_threshold) ||
        self->has_turn || self->timeline.now - self->last_run_time >= REFRESH_PERIOD ||
        hash_subjects(frame->subjects) != self->last_subjects_hash)
        return FALSE;
    self->host->wait_for_results(self->host);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    return !self->needs_refresh &&
           !gst_nn_dropouts_need_retry(&self->dropouts, self->number - self->last_run_number);
}

static void note_run(GstNnSchedule *self, const GstNnScheduleRules *rules,
                     const GstNnScheduledFrame *frame)
{
    if (!rules->motion)
        return;
    gst_nn_motion_gate_accept(self->gate);
    self->last_run_time = self->timeline.now;
    self->last_run_number = self->number;
    self->last_subjects_hash = hash_subjects(frame->subjects);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->needs_refresh = FALSE;
}

GstNnDecision gst_nn_schedule_decide(GstNnSchedule *self, const GstNnScheduledFrame *frame)
{
    if (!self->host)
        return GST_NN_RUN;
    g_mutex_lock(&self->lock);
    const GstNnScheduleRules rules = self->rules;
    g_mutex_unlock(&self->lock);

    if (frame->subjects && (rules.per_track || rules.follow || rules.smooth))
        choose_subjects(self, &rules, frame);
    gboolean needs_model = !frame->subjects || frame->subjects->len;
    if (rules.motion && is_unchanged(self, &rules, frame)) {
        GST_LOG("frame %" G_GUINT64_FORMAT " is unchanged", self->number);
        return GST_NN_RENEW;
    }
    GstNnTurnOutcome turn = needs_model && !self->has_turn
                                ? self->host->wait_for_turn(self->host, self->number)
                                : GST_NN_TURN_NOW;
    if (turn != GST_NN_TURN_NOW) {
        GST_LOG("frame %" G_GUINT64_FORMAT " is dropped after waiting for a turn", self->number);
        self->passes_turn = turn == GST_NN_TURN_NEXT_FRAME;
        return GST_NN_DROP;
    }
    note_run(self, &rules, frame);
    return GST_NN_RUN;
}

void gst_nn_schedule_end_frame(GstNnSchedule *self, guint n_views)
{
    if (self->host && !self->passes_turn)
        self->host->finish_frame(self->host, self->number, n_views);
    self->has_turn = self->passes_turn;
    self->passes_turn = FALSE;
}

static void learn(GstNnSchedule *self, const GstNnServedResult *served)
{
    if (self->rules.motion)
        gst_nn_dropouts_add_result(&self->dropouts, served->views, served->n_views);
    for (guint i = 0; self->rules.per_track && i < served->n_views; i++) {
        const GstNnViewDetections *view = &served->views[i];
        if (view->region.track >= 0)
            gst_nn_votes_cast(&self->votes, &view->region, view->detections.results->whole);
    }
    gst_nn_landmark_tracks_update(&self->landmarks, served->match->result->stamp.time,
                                  served->results, served->views, served->n_views);
}

void gst_nn_schedule_serve(GstNnSchedule *self, const GstNnServedResult *served)
{
    const GstNnMatch *match = served->match;
    self->host->note_result_age(self->host, match->result ? match->age : GST_CLOCK_TIME_NONE);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (match->stream != self->stream || !gst_nn_rect_equal(served->results->frame, self->frame)) {
        gst_nn_votes_clear(&self->votes);
        gst_nn_landmark_tracks_forget(&self->landmarks);
        gst_nn_dropouts_clear(&self->dropouts);
    }
    self->stream = match->stream;
    self->frame = served->results->frame;
    gst_nn_landmark_tracks_drop_ended(&self->landmarks, served->results);
    if (!match->result)
        return;
    if (served->is_new)
        learn(self, served);
    if (match->n_renewals)
        gst_nn_landmark_tracks_renew(&self->landmarks, match->result_time);
    gst_nn_landmark_tracks_hold(&self->landmarks, served->results);
    gst_nn_landmark_tracks_restore(&self->landmarks, match->age, served->results, served->views,
                                   served->n_views);
}

void gst_nn_schedule_forget_votes(GstNnSchedule *self)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    gst_nn_votes_clear(&self->votes);
}
