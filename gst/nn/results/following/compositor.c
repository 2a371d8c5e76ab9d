// SPDX-License-Identifier: LGPL-2.1-or-later
/* The follower of a compositor. It runs in the compositor's output thread. It reads the inputs when
 * they have been selected for a frame, since only then does the compositor hold the lock that keeps
 * an app from releasing a pad, and its buffer with it. */
#include "gst/nn/results/following/followers.h"
#include "gst/nn/results/following/following.h"
#include "gst/nn/results/following/topology.h"

/* Twice this many of the latest tracks keep their new numbers. */
#define TRACKS_PER_GENERATION 8192

/* Each camera's tracks count from 1. The first stream keeps its numbers, and the others' tracks get
 * new ones from its series. */
typedef struct {
    GstNnTrackSeries *series;
    GHashTable *numbers, *older_numbers; /* From a Renumbering to itself. */
    GstNnEventLog *event_log;
    GstNnMoment moment; /* Of the latest output. */

    /* For the frame that is being composed. */
    GPtrArray *inputs; /* Its inputs' metas, which `delivery` points into. NULL between frames. */
    GstNnDelivery delivery;
    gboolean has_results, has_input_without_detector;
} Follower;

/* What it keeps on each of the compositor's sink pads. */
typedef struct {
    GstNnEventReader event_reader;
    GstNnTrackSeries *series; /* Of the latest frame. */
} Input;

typedef struct {
    guint64 series_id;
    gint64 original, number;
} Renumbering;

static guint hash_renumbering(gconstpointer key)
{
    const Renumbering *track = key;
    return (guint)(track->series_id * 65599 + (guint64)track->original);
}

static gboolean is_same_track(gconstpointer a, gconstpointer b)
{
    const Renumbering *first = a, *second = b;
    return first->series_id == second->series_id && first->original == second->original;
}

static void forget_tracks(Follower *self)
{
    g_clear_pointer(&self->series, gst_nn_track_series_unref);
    g_clear_pointer(&self->numbers, g_hash_table_unref);
    g_clear_pointer(&self->older_numbers, g_hash_table_unref);
}

static void forget_inputs(Follower *self)
{
    if (self->inputs)
        gst_nn_delivery_clear(&self->delivery);
    g_clear_pointer(&self->inputs, g_ptr_array_unref);
}

static void free_follower(gpointer self)
{
    forget_inputs(self);
    forget_tracks(self);
    gst_nn_event_log_unref(((Follower *)self)->event_log);
    g_free(self);
}

static gint64 renumber(Follower *self, guint64 series_id, gint64 original)
{
    Renumbering key = {series_id, original};
    const Renumbering *known = self->numbers ? g_hash_table_lookup(self->numbers, &key) : NULL;
    if (known)
        return known->number;
    known = self->older_numbers ? g_hash_table_lookup(self->older_numbers, &key) : NULL;
    key.number = known ? known->number : gst_nn_track_series_next(self->series);
    if (!self->numbers || g_hash_table_size(self->numbers) == TRACKS_PER_GENERATION) {
        g_clear_pointer(&self->older_numbers, g_hash_table_unref);
        self->older_numbers = self->numbers;
        self->numbers = g_hash_table_new_full(hash_renumbering, is_same_track, g_free, NULL);
    }
    Renumbering *kept = g_new(Renumbering, 1);
    *kept = key;
    g_hash_table_add(self->numbers, kept);
    return key.number;
}

static void renumber_tracks(Follower *self, GstNnResults **shared)
{
    const GstNnTrackSeries *series = (*shared)->track_series;
    if (!self->series)
        self->series = gst_nn_track_series_ref((*shared)->track_series);
    if (!series || series == self->series)
        return;
    GstNnResults *results = gst_nn_results_make_writable(shared);
    for (guint i = 0; i < results->objects->len; i++) {
        const GstNnPart *part =
            gst_nn_object_find_part(results->objects->pdata[i], &gst_nn_track_kind);
        if (!part)
            continue;
        GstNnTrackInfo track = *(const GstNnTrackInfo *)g_bytes_get_data(part->value, NULL);
        track.number = renumber(self, series->id, track.number);
        gst_nn_object_take_part(gst_nn_results_edit_object(results, i), &gst_nn_track_kind,
                                g_bytes_new(&track, sizeof track), part->model);
    }
    for (guint i = 0; i < results->events->len; i++) {
        GstNnEvent *event = results->events->pdata[i];
        event->track = event->track < 0 ? -1 : renumber(self, series->id, event->track);
    }
}

static void free_input(gpointer input)
{
    g_clear_pointer(&((Input *)input)->series, gst_nn_track_series_unref);
    g_free(input);
}

static Input *input_of(gpointer pad)
{
    GQuark key = g_quark_from_static_string("gst-nn-compositor-input");
    if (!g_object_get_qdata(pad, key))
        g_object_set_qdata_full(pad, key, g_new0(Input, 1), free_input);
    return g_object_get_qdata(pad, key);
}

/* A compositor drops the frames of an input that is faster than its output. */
static void recover_events(GstPad *pad, GstNnResults **results)
{
    Input *input = input_of(pad);
    gst_nn_event_reader_recover(&input->event_reader, results, GST_PAD_PARENT(pad));
    g_clear_pointer(&input->series, gst_nn_track_series_unref);
    input->series = gst_nn_track_series_ref((*results)->track_series);
}

/* Returns whether the input has results, or has lost them. */
static gboolean add_input(Follower *self, GstVideoAggregatorPad *pad, const GstVideoInfo *output)
{
    GstBuffer *frame = gst_video_aggregator_pad_get_current_buffer(pad);
    if (!frame || !gst_buffer_get_size(frame))
        return FALSE;
    GstNnFrameMove move = gst_nn_compositor_move(pad, output);
    GstBuffer *metas = gst_nn_copy_results_metas(frame);
    g_ptr_array_add(self->inputs, metas);
    g_auto(GstNnAttachment) input;
    gst_nn_attachment_receive(&input, GST_PAD(pad), metas,
                              gst_nn_frame_bounds(frame, pad->info.width, pad->info.height));
    if (move.visible.width) {
        if (gst_nn_repeats_events(GST_PAD(pad), frame))
            gst_nn_remove_events(&input.results);
        recover_events(GST_PAD(pad), &input.results);
        renumber_tracks(self, &input.results);
        gst_nn_delivery_add(&self->delivery, &input, metas, &move);
        self->has_input_without_detector |=
            !gst_nn_results_have_detector(input.results, input.results->n_partial_runs);
    }
    return gst_nn_buffer_get_attachment(frame) || input.results->loss;
}

static void read_inputs(Follower *self, GstElement *compositor)
{
    const GstVideoInfo *output = &((GstVideoAggregator *)compositor)->info;
    g_autoptr(GPtrArray) pads = gst_nn_element_list_pads(compositor, GST_PAD_SINK);
    forget_inputs(self);
    self->inputs = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    self->has_results = self->has_input_without_detector = FALSE;
    gst_nn_delivery_init(&self->delivery, output);
    for (guint i = 0; i < pads->len; i++)
        self->has_results |= add_input(self, pads->pdata[i], output);
    GstNnResults *results = self->delivery.moved.results;
    results->n_partial_runs = self->has_input_without_detector ? results->runs->len : 0;
    g_clear_pointer(&results->track_series, gst_nn_track_series_unref);
    results->track_series = gst_nn_track_series_ref(self->series);
    /* Those are the numbers from before the renumbering. */
    g_clear_pointer(&results->given_tracks, g_bytes_unref);
}

static void on_samples_selected(GstElement *compositor, GstSegment *segment, guint64 pts,
                                guint64 dts, guint64 duration, GstStructure *info, gpointer self)
{
    read_inputs(self, compositor);
}

/* Gives the last events of an input's stream the track numbers that its frames got. Returns NULL if
 * none of those has been shown. */
static GstEvent *relay_frameless(Follower *self, GstElement *compositor, GstNnResults **results)
{
    g_autoptr(GPtrArray) pads = gst_nn_element_list_pads(compositor, GST_PAD_SINK);
    for (guint i = 0; i < pads->len; i++) {
        Input *input = input_of(pads->pdata[i]);
        if (!gst_nn_event_reader_follows(&input->event_reader, *results))
            continue;
        gst_nn_event_reader_recover(&input->event_reader, results, compositor);
        GstNnResults *own = gst_nn_results_make_writable(results);
        g_clear_pointer(&own->track_series, gst_nn_track_series_unref);
        own->track_series = gst_nn_track_series_ref(input->series);
        renumber_tracks(self, results);
        return gst_nn_event_log_add_frameless(self->event_log, own, self->moment);
    }
    return NULL;
}

static GstPadProbeReturn watch_event(Follower *self, GstPad *source, GstPadProbeInfo *info)
{
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_STREAM_START)
        forget_tracks(self);
    g_autoptr(GstNnResults) frameless = gst_nn_frameless_events_parse(info->data);
    if (!frameless)
        return GST_PAD_PROBE_OK;
    GstEvent *relayed = relay_frameless(self, GST_PAD_PARENT(source), &frameless);
    if (!relayed)
        return GST_PAD_PROBE_DROP;
    gst_event_unref(info->data);
    info->data = relayed;
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn watch_output(GstPad *source, GstPadProbeInfo *info, gpointer data)
{
    Follower *self = data;
    if (!(info->type & GST_PAD_PROBE_TYPE_BUFFER))
        return watch_event(self, source, info);
    /* The follower has come too late for this frame's signal, or an app has turned signals off. */
    if (!self->inputs) {
        g_object_set(GST_PAD_PARENT(source), "emit-signals", TRUE, NULL);
        read_inputs(self, GST_PAD_PARENT(source));
    }
    if (self->has_results) {
        self->moment = gst_nn_moment_at_pad(source, info->data);
        gst_nn_event_log_add(self->event_log, self->delivery.moved.results, self->moment);
        info->data = gst_buffer_make_writable(info->data);
        gst_nn_delivery_finish(&self->delivery, info->data,
                               gst_nn_buffer_get_attachment(info->data) != NULL);
    }
    forget_inputs(self);
    return GST_PAD_PROBE_OK;
}

void gst_nn_add_compositor_follower(GstElement *compositor)
{
    g_autoptr(GstPad) source = gst_element_get_static_pad(compositor, "src");
    Follower *self = g_new0(Follower, 1);
    self->event_log = gst_nn_event_log_new();
    self->moment = GST_NN_NO_MOMENT;
    gst_pad_add_probe(source, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      watch_output, self, free_follower);
    /* After an app's own handlers, which may move the inputs. */
    g_signal_connect_after(compositor, "samples-selected", G_CALLBACK(on_samples_selected), self);
    g_object_set(compositor, "emit-signals", TRUE, NULL);
}
