// SPDX-License-Identifier: LGPL-2.1-or-later
/* A video file, a camera or an RTSP stream. Only the source is replaced when a stream reconnects,
 * so its counts and its recording carry on. */
#include "gst/tools/command/analysis.h"
#include "gst/tools/command/console.h"
#include "gst/tools/command/launch.h"
#include "gst/tools/command/recorder.h"
#include "gst/tools/command/sources.h"

#define POLL_TIME (100 * GST_MSECOND)
#define MAX_RETRY_SECONDS 8

typedef struct {
    GstNnJob *job;
    GstNnInput *input;
    GstNnAnalysis analysis;
    GstElement *source; /* NULL while disconnected. */
    gint n_frames;      /* Atomic. */
    GstMessage *ending; /* The error or EOS with which the analysis has ended, or NULL. */
    char *outage;       /* Why the stream is down, as last reported, or NULL. */
    int retry_seconds;
} Video;

/* A source's EOS goes on the bus, and not to the models, whose stream may yet carry on. */
static GstPadProbeReturn watch_source(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Video *self = data;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        g_atomic_int_inc(&self->n_frames);
        g_atomic_int_inc(&self->job->n_frames);
    } else if (GST_EVENT_TYPE(gst_pad_probe_info_get_event(info)) == GST_EVENT_EOS) {
        gst_bus_post(GST_ELEMENT_BUS(self->analysis.pipeline),
                     gst_message_new_eos(GST_OBJECT_PARENT(pad)));
        gst_event_unref(gst_pad_probe_info_get_event(info));
        return GST_PAD_PROBE_HANDLED;
    }
    return GST_PAD_PROBE_OK;
}

static NnStatus start_source(Video *self, NnError *error)
{
    NN_TRY(gst_nn_source_new(self->input, &self->source, error));
    GstPad *pad = self->source->srcpads->data;
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      watch_source, self, NULL);
    /* Otherwise the pipeline could start the source again while it is being removed. */
    gst_element_set_locked_state(self->source, TRUE);
    gst_bin_add(GST_BIN(self->analysis.pipeline), self->source);
    gst_pad_link_full(pad, self->analysis.sink, GST_PAD_LINK_CHECK_NOTHING);
    /* A failure is on the bus too. */
    gst_element_sync_state_with_parent(self->source);
    return NN_OK;
}

/* Returns whether there was a message. The first that ends the source goes to `source_ending`. */
static gboolean poll_bus(Video *self, GstClockTime timeout, GstMessage **source_ending)
{
    g_autoptr(GstMessage) message = gst_nn_analysis_wait(&self->analysis, timeout);
    if (!message)
        return FALSE;
    /* A source may have dropped the sender by now, but the analysis keeps its elements. */
    GstObject *sender = GST_MESSAGE_SRC(message);
    gboolean is_from_source =
        !gst_object_has_as_ancestor(sender, GST_OBJECT(self->analysis.pipeline)) ||
        (self->source && gst_object_has_as_ancestor(sender, GST_OBJECT(self->source)));
    GstMessage **first = is_from_source ? source_ending : &self->ending;
    if (first && !*first)
        *first = g_steal_pointer(&message);
    return TRUE;
}

static void stop_source(Video *self)
{
    if (!self->source)
        return;
    gst_element_set_state(self->source, GST_STATE_NULL);
    gst_bin_remove(GST_BIN(self->analysis.pipeline), self->source);
    gst_clear_object(&self->source);
    while (poll_bus(self, 0, NULL))
        continue;
}

static gboolean goes_on(Video *self)
{
    return !self->ending && !gst_nn_job_is_stopping(self->job);
}

static void note_position(Video *self)
{
    GstPad *pad = self->source->srcpads->data;
    gint64 position = 0, duration = 0;
    if (gst_pad_query_position(pad, GST_FORMAT_TIME, &position) &&
        gst_pad_query_duration(pad, GST_FORMAT_TIME, &duration) && duration > 0)
        g_atomic_int_set(&self->job->video_percent,
                         (int)gst_util_uint64_scale(CLAMP(position, 0, duration), 100, duration));
}

static void note_frames(Video *self)
{
    if (self->outage)
        gst_nn_say("%s: connected", self->input->name);
    g_clear_pointer(&self->outage, g_free);
    self->retry_seconds = 0;
    if (self->input->kind == GST_NN_INPUT_VIDEO)
        note_position(self);
}

/* Trying again can't mend these, and some cameras lock an account after a few wrong passwords. */
static gboolean is_permanent(GstMessage *message)
{
    g_autoptr(GError) reason = NULL;
    gst_message_parse_error(message, &reason, NULL);
    return g_error_matches(reason, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED) ||
           g_error_matches(reason, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN) ||
           g_error_matches(reason, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND);
}

/* decodebin can lose the error of a demuxer that fails as it starts, and then sends nothing. Once
 * it has begun, a file may wait for the models for any time. */
static gboolean may_have_stalled(const Video *self)
{
    g_autoptr(GstEvent) start =
        gst_pad_get_sticky_event(self->source->srcpads->data, GST_EVENT_STREAM_START, 0);
    return !start || self->input->kind == GST_NN_INPUT_RTSP;
}

/* Plays one source until it ends, or the run does. NN_DEFERRED is a failure that may pass. */
static NnStatus play_source(Video *self, NnError *error)
{
    g_autoptr(GstMessage) ending = NULL;
    gint64 frame_time = g_get_monotonic_time();
    int n_frames = g_atomic_int_get(&self->n_frames);
    NN_TRY(start_source(self, error));
    while (!ending && goes_on(self)) {
        poll_bus(self, POLL_TIME, &ending);
        gint64 now = g_get_monotonic_time();
        if (n_frames != g_atomic_int_get(&self->n_frames)) {
            n_frames = g_atomic_int_get(&self->n_frames);
            frame_time = now;
            note_frames(self);
        } else if (!ending && may_have_stalled(self) &&
                   (double)(now - frame_time) > self->job->timeout * G_TIME_SPAN_SECOND) {
            return nn_fail(error, NN_DEFERRED, "no frame came for %g s, which is the --timeout",
                           self->job->timeout);
        }
    }
    if (!ending)
        return NN_OK;
    if (GST_MESSAGE_TYPE(ending) == GST_MESSAGE_EOS)
        return self->input->kind == GST_NN_INPUT_RTSP
                   ? nn_fail(error, NN_DEFERRED, "the stream ended")
                   : NN_OK;
    NnStatus status = gst_nn_fail_with_message(ending, error);
    return is_permanent(ending) ? status : NN_DEFERRED;
}

static void wait_to_retry(Video *self, const char *reason)
{
    if (g_strcmp0(reason, self->outage) != 0)
        gst_nn_say("%s: trying again: %s", self->input->name, reason);
    g_free(self->outage);
    self->outage = g_strdup(reason);
    self->retry_seconds = CLAMP(2 * self->retry_seconds, 1, MAX_RETRY_SECONDS);
    gint64 end = g_get_monotonic_time() + self->retry_seconds * G_TIME_SPAN_SECOND;
    while (goes_on(self) && g_get_monotonic_time() < end)
        poll_bus(self, POLL_TIME, NULL);
}

static NnStatus play(Video *self, NnError *error)
{
    while (goes_on(self)) {
        NnStatus status = play_source(self, error);
        stop_source(self);
        if (status != NN_DEFERRED || self->input->kind != GST_NN_INPUT_RTSP)
            return status;
        if (goes_on(self))
            wait_to_retry(self, error->message);
    }
    return NN_OK;
}

/* Lets the frames that are under way come out, with the last events, and completes the file. */
static NnStatus end_stream(Video *self, NnError *error)
{
    if (!self->ending)
        gst_pad_send_event(self->analysis.sink, gst_event_new_eos());
    while (!self->ending)
        poll_bus(self, POLL_TIME, NULL);
    GstElement *recorder = self->analysis.recorder;
    if (recorder && GST_MESSAGE_TYPE(self->ending) == GST_MESSAGE_ERROR &&
        !gst_object_has_as_ancestor(GST_MESSAGE_SRC(self->ending), GST_OBJECT(recorder)))
        gst_nn_recorder_finish(recorder);
    return gst_nn_analysis_judge(&self->analysis, self->ending, error);
}

static NnStatus run(Video *self, NnError *error)
{
    NN_TRY(gst_nn_analysis_start(&self->analysis, self->job, self->input, error));
    NnStatus status = play(self, error);
    if (self->n_frames || self->ending)
        NN_TRY(end_stream(self, error));
    NN_TRY(status);
    gboolean was_cut_short = gst_nn_job_is_stopping(self->job) && !self->outage;
    return self->n_frames || was_cut_short ? NN_OK : nn_invalid(error, "it gave no frame");
}

void gst_nn_run_video(GstNnJob *job, GstNnInput *input)
{
    Video self = {.job = job, .input = input};
    NnError error;
    if (run(&self, &error) != NN_OK)
        gst_nn_input_fail(input, error.message);
    gst_nn_analysis_clear(&self.analysis);
    g_clear_pointer(&self.ending, gst_message_unref);
    g_free(self.outage);
    if (gst_nn_input_is_live(input))
        return;
    g_atomic_int_set(&job->video_percent, -1);
    if (!gst_nn_job_is_stopping(job))
        g_atomic_int_inc(&job->n_files_done);
}
