// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/analysis.h"

#include <cJSON.h>
#include <errno.h>
#include <gst/base/gstbasesink.h>
#include <signal.h>

#include "gst/tools/command/console.h"
#include "gst/tools/command/launch.h"
#include "gst/tools/command/model_argument.h"
#include "gst/tools/command/recorder.h"

#define WINDOW_NAME "gst-nn-window"

NnStatus gst_nn_job_make_model(const GstNnJob *job, guint index, GstElement **infer, NnError *error)
{
    g_autofree char *name = g_strdup_printf("nninfer%u", index), *share = NULL, *element = NULL;
    NN_TRY(
        gst_nn_infer_from_argument(job->models[index], (const char *[]){NULL}, name, infer, error));
    g_object_get(*infer, "share", &share, "element", &element, NULL);
    /* Another project's inference element can't share its model. */
    if (!share && !element)
        g_object_set(*infer, "share", name, NULL);
    return NN_OK;
}

NnStatus gst_nn_job_make_further_elements(const GstNnJob *job, GstElement **bin, NnError *error)
{
    if (!job->further_elements)
        return NN_OK;
    g_autofree char *joined = g_strjoinv(" ! ", job->further_elements);
    /* Between two elements, the text may start or end with caps, and may have branches. */
    g_autofree char *text =
        g_strdup_printf("( identity name=then-first ! %s ! identity name=then-last )", joined);
    NnError reason;
    if (gst_nn_parse_launch(text, bin, &reason) != NN_OK)
        return nn_invalid(error,
                          "--then: %.900s. It takes elements that pass video on, such as "
                          "nnzones",
                          reason.message);
    gst_nn_expose_pad(*bin, "then-first", "sink");
    gst_nn_expose_pad(*bin, "then-last", "src");
    return NN_OK;
}

/* Adds the element to the pipeline, linked to `*last`, which it then becomes. */
static NnStatus append(GstNnAnalysis *self, GstElement **last, GstElement *element, NnError *error)
{
    g_autoptr(GstElement) namesake =
        gst_bin_get_by_name(GST_BIN(self->pipeline), GST_OBJECT_NAME(element));
    if (namesake && GST_ELEMENT_PARENT(namesake) == self->pipeline)
        return nn_invalid(error, "two elements are named %s", GST_OBJECT_NAME(element));
    gst_bin_add(GST_BIN(self->pipeline), element);
    if (*last)
        gst_element_link_pads_full(*last, NULL, element, "sink", GST_PAD_LINK_CHECK_NOTHING);
    else
        self->sink = gst_element_get_static_pad(element, "sink");
    *last = element;
    return NN_OK;
}

static NnStatus append_new(GstNnAnalysis *self, GstElement **last, const char *text, NnError *error)
{
    g_autoptr(GstElement) element = NULL;
    NN_TRY(gst_nn_parse_launch(text, &element, error));
    return append(self, last, element, error);
}

static NnStatus append_models(GstNnAnalysis *self, GstElement **last, NnError *error)
{
    gboolean is_photo = self->input->kind == GST_NN_INPUT_PHOTO;
    for (guint i = 0; self->job->models[i]; i++) {
        g_autoptr(GstElement) infer = NULL;
        NN_TRY(gst_nn_job_make_model(self->job, i, &infer, error));
        /* No photo may get another's results. */
        if (is_photo)
            g_object_set(infer, "interval", 1, "motion", FALSE, "per-track", FALSE, NULL);
        NN_TRY(append(self, last, infer, error));
        if (!is_photo)
            NN_TRY(append_new(self, last, "nntrack", error));
    }
    return NN_OK;
}

static void append_key(GString *line, const char *key, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    cJSON *string = cJSON_CreateString(valid);
    char *quoted = cJSON_PrintUnformatted(string);
    g_string_append_printf(line, "\"%s\":%s,", key, quoted);
    cJSON_free(quoted);
    cJSON_Delete(string);
}

/* Prints a line of nnjson's, with the input's file and output as its first keys. */
static GstPadProbeReturn print_line(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    const GstNnAnalysis *self = data;
    GstBuffer *buffer = gst_pad_probe_info_get_buffer(info);
    g_autoptr(GString) line = g_string_new("{");
    GstMapInfo map;
    if (!gst_nn_input_is_live(self->input))
        append_key(line, "file", self->input->name);
    if (self->input->output)
        append_key(line, "output", self->input->output);
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return GST_PAD_PROBE_OK;
    g_string_append_len(line, (const char *)map.data + 1, (gssize)map.size - 1);
    gst_buffer_unmap(buffer, &map);
    int failure = gst_nn_print(line->str, line->len);
    if (failure && failure != EPIPE && g_atomic_int_add(&self->job->has_lost_data, 1) == 0)
        gst_nn_say("can't write the results: %s", g_strerror(failure));
    if (failure)
        g_atomic_int_compare_and_exchange(&self->job->stop_signal, 0, SIGPIPE);
    return GST_PAD_PROBE_OK;
}

static NnStatus append_json(GstNnAnalysis *self, GstElement *last, NnError *error)
{
    NN_TRY(append_new(self, &last, "nnjson", error));
    self->drawn = gst_element_get_static_pad(last, "sink");
    g_object_set(last, "events-only", self->job->prints_events_only, NULL);
    if (gst_nn_input_is_live(self->input)) {
        g_autofree char *source = g_utf8_make_valid(self->input->name, -1);
        g_object_set(last, "source", source, NULL);
    }
    NN_TRY(append_new(self, &last, "fakesink sync=false", error));
    self->printed = gst_element_get_static_pad(last, "sink");
    gst_pad_add_probe(self->printed, GST_PAD_PROBE_TYPE_BUFFER, print_line, self, NULL);
    return NN_OK;
}

static NnStatus append_window(GstNnAnalysis *self, GstElement *last, NnError *error)
{
    g_autoptr(GstElement) window = NULL;
    /* A video file plays at its own speed, and a slow window holds up no camera. */
    g_autofree char *text = g_strdup_printf(
        "queue max-size-buffers=1 leaky=%d ! videoconvert ! videoscale ! %s sync=false",
        gst_nn_input_is_live(self->input) ? 2 : 0, self->job->video_sink);
    if (self->input->kind == GST_NN_INPUT_VIDEO)
        NN_TRY(append_new(self, &last, "clocksync sync-to-first=true", error));
    NN_TRY(gst_nn_parse_bin(text, &window, error));
    g_object_set(window, "name", WINDOW_NAME, NULL);
    return append(self, &last, window, error);
}

static NnStatus build(GstNnAnalysis *self, NnError *error)
{
    const GstNnJob *job = self->job;
    g_autoptr(GstElement) further = NULL;
    GstElement *last = NULL;
    /* A live source never waits: if what follows is too slow for it, the oldest frames are dropped.
     */
    if (gst_nn_input_is_live(self->input))
        NN_TRY(append_new(
            self, &last,
            "queue leaky=downstream max-size-buffers=4 max-size-bytes=0 max-size-time=0", error));
    NN_TRY(append_models(self, &last, error));
    NN_TRY(gst_nn_job_make_further_elements(job, &further, error));
    if (further) {
        NN_TRY(append_new(self, &last, "videoconvert", error));
        NN_TRY(append(self, &last, further, error));
    }
    if (job->draws && (job->output || job->shows)) {
        NN_TRY(append_new(self, &last, "videoconvert", error));
        NN_TRY(append_new(self, &last, "nnoverlay", error));
    }
    gboolean records = self->input->output && self->input->kind != GST_NN_INPUT_PHOTO;
    if (records || job->shows)
        NN_TRY(append_new(self, &last, "tee", error));
    NN_TRY(append_json(self, last, error));
    if (job->shows)
        NN_TRY(append_window(self, last, error));
    if (!records)
        return NN_OK;
    NN_TRY(gst_nn_recorder_new(self->input->output, &self->recorder, error));
    return append(self, &last, self->recorder, error);
}

/* The pipeline must be playing before it has a source, so no sink may wait for a first frame. */
static void skip_preroll(GstBin *pipeline, GstBin *parent, GstElement *element, gpointer unused)
{
    if (GST_IS_BASE_SINK(element))
        gst_base_sink_set_async_enabled(GST_BASE_SINK(element), FALSE);
}

NnStatus gst_nn_analysis_start(GstNnAnalysis *self, GstNnJob *job, const GstNnInput *input,
                               NnError *error)
{
    *self = (GstNnAnalysis){
        .job = job, .input = input, .pipeline = gst_object_ref_sink(gst_pipeline_new(NULL))};
    g_signal_connect(self->pipeline, "deep-element-added", G_CALLBACK(skip_preroll), NULL);
    NN_TRY(build(self, error));
    if (gst_element_set_state(self->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        return NN_OK;
    g_autoptr(GstMessage) message = gst_nn_analysis_wait(self, 0);
    return gst_nn_fail_with_message(message, error);
}

/* Each input's elements would repeat the warnings about a model. */
static void warn_once(GstMessage *message)
{
    static GMutex lock;
    static GHashTable *printed;
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!printed)
        printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_add(printed, g_strdup(warning->message)))
        gst_nn_say("warning: %s", warning->message);
}

GstMessage *gst_nn_analysis_wait(GstNnAnalysis *self, GstClockTime timeout)
{
    for (;; timeout = 0) {
        GstMessage *message = gst_bus_timed_pop_filtered(
            GST_ELEMENT_BUS(self->pipeline), timeout,
            GST_MESSAGE_ERROR | GST_MESSAGE_EOS | GST_MESSAGE_WARNING | GST_MESSAGE_LATENCY);
        if (!message || (GST_MESSAGE_TYPE(message) & (GST_MESSAGE_ERROR | GST_MESSAGE_EOS)))
            return message;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_LATENCY)
            gst_bin_recalculate_latency(GST_BIN(self->pipeline));
        else
            warn_once(message);
        gst_message_unref(message);
    }
}

NnStatus gst_nn_analysis_judge(GstNnAnalysis *self, GstMessage *message, NnError *error)
{
    g_autoptr(GstElement) window = gst_bin_get_by_name(GST_BIN(self->pipeline), WINDOW_NAME);
    g_autoptr(GError) reason = NULL;
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR)
        return NN_OK;
    gst_message_parse_error(message, &reason, NULL);
    /* This is how GStreamer's video sinks say that their window was closed. */
    if (window && gst_object_has_as_ancestor(GST_MESSAGE_SRC(message), GST_OBJECT(window)) &&
        g_error_matches(reason, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND)) {
        g_atomic_int_compare_and_exchange(&self->job->stop_signal, 0, SIGINT);
        return NN_OK;
    }
    return gst_nn_fail_with_message(message, error);
}

void gst_nn_analysis_clear(GstNnAnalysis *self)
{
    if (self->pipeline)
        gst_element_set_state(self->pipeline, GST_STATE_NULL);
    gst_clear_object(&self->sink);
    gst_clear_object(&self->drawn);
    gst_clear_object(&self->printed);
    gst_clear_object(&self->recorder);
    gst_clear_object(&self->pipeline);
}
