// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/video/filter.h"

#include "gst/base/messages.h"
#include "gst/base/negotiation.h"
#include "gst/base/video/utc.h"
#include "gst/nn/results/analytics.h"
#include "gst/nn/results/following/following.h"
#include "gst/nn/results/structures.h"

static GstBaseTransformClass *parent_class;

NnStatus gst_nn_write_results(const GstNnAttachment *before, GstNnResults *results,
                              GstBuffer *frame, NnError *error)
{
    if (gst_nn_results_replace(before, results, frame))
        return NN_OK;
    return nn_fail(error, NN_TOO_LARGE,
                   "a frame has %u objects, and a GstAnalytics meta has room for %d: raise the "
                   "threshold, or set analytics=false on nnattach to do without that meta",
                   results->objects->len + results->segments->len, GST_NN_MAX_ANALYTICS_OBJECTS);
}

static NnStatus try_out(GstElement *element, GstNnSettings *settings, NnError *error)
{
    return g_atomic_int_get(&((GstNnVideoFilter *)element)->is_running)
               ? gst_nn_settings_load(settings, element, error)
               : NN_OK;
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    if (!GST_NN_VIDEO_FILTER_GET_CLASS(base)->converts_frames)
        return parent_class->transform_caps(base, direction, caps, filter);
    g_autoptr(GstCaps) others =
        gst_pad_get_pad_template_caps(direction == GST_PAD_SINK ? base->srcpad : base->sinkpad);
    return filter ? gst_caps_intersect_full(filter, others, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&others);
}

static NnStatus set_format(GstNnVideoFilter *self, GstCaps *caps, NnError *error)
{
    const GstNnVideoFilterClass *klass = GST_NN_VIDEO_FILTER_GET_CLASS(self);
    if (!gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &self->width,
                           "height", G_TYPE_INT, &self->height, NULL) ||
        self->width < 1 || self->height < 1)
        return nn_invalid(error, "the caps have no width and height, and must have both");
    self->period = gst_nn_frame_period(caps);
    return klass->set_format ? klass->set_format(self, caps, error) : NN_OK;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
    GstNnVideoFilter *self = (GstNnVideoFilter *)base;
    NnError error;
    NnStatus status = set_format(self, input, &error);
    /* Caps that were refused come again with each event and buffer. */
    if (status != NN_OK && !self->has_refused_caps)
        gst_nn_post_error(base, status, &error);
    self->has_refused_caps = status != NN_OK;
    return status == NN_OK;
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *asked)
{
    GstQueryType type = GST_QUERY_TYPE(asked);
    if (direction == GST_PAD_SINK && (type == GST_QUERY_CAPS || type == GST_QUERY_ACCEPT_CAPS))
        gst_nn_follow_upstream(base->sinkpad);
    if (type != GST_QUERY_ALLOCATION || !GST_NN_VIDEO_FILTER_GET_CLASS(base)->converts_frames)
        return parent_class->query(base, direction, asked);
    /* No pixel is read, so a decoder needn't copy its frames into GStreamer's usual strides. */
    gst_query_add_allocation_meta(asked, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

void gst_nn_video_filter_add_post_messages(GstNnVideoFilterClass *klass)
{
    gst_nn_add_property(klass, &klass->schema,
                        gst_nn_bool_property("post-messages", "Post each event on the bus", FALSE));
}

void gst_nn_video_filter_remove_event(GstNnVideoFilter *self, GstNnResults *results, guint index)
{
    g_ptr_array_remove_index(results->events, index);
    self->n_received_events--;
}

void gst_nn_video_filter_recover_events(GstNnVideoFilter *self, GstNnResults **results)
{
    const GstNnMoment now = self->moment;
    gst_nn_event_reader_recover(&self->event_reader, results, GST_ELEMENT(self));
    if (!GST_CLOCK_TIME_IS_VALID(now.utc) || !GST_CLOCK_TIME_IS_VALID(now.stream_time))
        return;
    /* An app's hook and a compositor log only the stream time. */
    for (guint i = 0; i < (*results)->events->len; i++) {
        const GstNnEvent *event = (*results)->events->pdata[i];
        if (GST_CLOCK_TIME_IS_VALID(event->utc) || !GST_CLOCK_TIME_IS_VALID(event->time))
            continue;
        GstNnEvent *own = gst_nn_results_make_writable(results)->events->pdata[i];
        own->utc = now.utc + own->time - now.stream_time;
    }
}

static void receive_events(GstNnVideoFilter *self, GstNnResults **results)
{
    gst_nn_video_filter_recover_events(self, results);
    self->n_received_events = gst_nn_results_make_writable(results)->events->len;
}

static void post_event(GstNnVideoFilter *self, const GstNnEvent *event)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    const char *name = GST_OBJECT_NAME(gst_element_get_factory(GST_ELEMENT(self)));
    if (gst_nn_settings_int(settings, "post-messages"))
        gst_nn_post_results(self, gst_nn_event_to_structure(name, event, self->moment));
}

/* A track's `end` is its last event, also where a later element adds one because of that end. */
static void move_before_end_of_track(GPtrArray *events, guint index)
{
    const GstNnEvent *event = events->pdata[index];
    for (guint i = 0; i < index; i++) {
        const GstNnEvent *earlier = events->pdata[i];
        if (earlier->track == event->track && g_str_equal(earlier->type, "end")) {
            g_ptr_array_insert(events, (int)i, g_ptr_array_steal_index(events, index));
            return;
        }
    }
}

static void post_added_events(GstNnVideoFilter *self, GPtrArray *events)
{
    for (guint i = self->n_received_events; i < events->len; i++) {
        post_event(self, events->pdata[i]);
        move_before_end_of_track(events, i);
    }
}

/* Returns what takes the stream's last events downstream, or NULL. */
static GstEvent *end_stream(GstNnVideoFilter *self)
{
    gboolean has_work = self->has_open_stream || self->frameless;
    self->has_open_stream = FALSE;
    if (!self->event_log)
        return NULL;
    g_autoptr(GstNnResults) results =
        self->frameless ? g_steal_pointer(&self->frameless) : gst_nn_results_new();
    receive_events(self, &results);
    if (has_work)
        GST_NN_VIDEO_FILTER_GET_CLASS(self)->end_stream(self, results);
    post_added_events(self, results->events);
    return gst_nn_event_log_add_frameless(self->event_log, results, self->moment);
}

/* Takes the event, which may be NULL. If a flush refuses it, readers find its events in the log. */
static void send_frameless(GstNnVideoFilter *self, GstEvent *event)
{
    if (event)
        gst_pad_push_event(self->parent.srcpad, event);
}

/* Upstream's last events wait for the end of the stream, since a frame that videorate has held back
 * may still come before it. Returns FALSE for an event of another kind. */
static gboolean hold_frameless(GstNnVideoFilter *self, GstEvent *event)
{
    GstNnResults *results = self->event_log ? gst_nn_frameless_events_parse(event) : NULL;
    if (!results)
        return FALSE;
    g_clear_pointer(&self->frameless, gst_nn_results_unref);
    self->frameless = results;
    if (!self->has_open_stream)
        send_frameless(self, end_stream(self));
    return TRUE;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstNnVideoFilter *self = (GstNnVideoFilter *)base;
    const GstNnVideoFilterClass *klass = GST_NN_VIDEO_FILTER_GET_CLASS(base);
    if (hold_frameless(self, event)) {
        gst_event_unref(event);
        return TRUE;
    }
    GstEventType type = GST_EVENT_TYPE(event);
    gboolean starts_stream = type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START;
    GstEvent *last_events = starts_stream || type == GST_EVENT_EOS ? end_stream(self) : NULL;
    if (starts_stream && klass->start_stream)
        klass->start_stream(self);
    /* Nothing gets through after the end of a stream, or before the end of a flush. */
    if (type != GST_EVENT_FLUSH_STOP)
        send_frameless(self, g_steal_pointer(&last_events));
    gboolean is_handled = parent_class->sink_event(base, event);
    send_frameless(self, last_events);
    return is_handled || gst_nn_is_stopping(base->srcpad);
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont,
                                         GstBuffer *buffer)
{
    if (gst_pad_has_current_caps(base->sinkpad) || gst_nn_is_stopping(base->srcpad)) {
        GstFlowReturn flow = parent_class->submit_input_buffer(base, discont, buffer);
        /* A tee whose branches have stopped refuses caps, which would be reported as an error. */
        return flow == GST_FLOW_NOT_NEGOTIATED && gst_nn_is_stopping(base->srcpad)
                   ? GST_FLOW_FLUSHING
                   : flow;
    }
    NnError error;
    gst_nn_post_error(
        base,
        nn_invalid(&error, "a buffer came with no caps: put a caps filter before this element"),
        &error);
    gst_buffer_unref(buffer);
    return GST_FLOW_NOT_NEGOTIATED;
}

static gboolean upstream_is_live(GstNnVideoFilter *self)
{
    g_autoptr(GstQuery) latency = gst_query_new_latency();
    gboolean is_live = FALSE;
    if (gst_pad_peer_query(self->parent.sinkpad, latency))
        gst_query_parse_latency(latency, &is_live, NULL, NULL);
    return is_live;
}

static void note_moment(GstNnVideoFilter *self, const GstNnVideoFrame *frame)
{
    if (!self->has_open_stream)
        self->is_live = upstream_is_live(self);
    self->has_open_stream = TRUE;
    self->moment = (GstNnMoment){frame->stream_time, gst_nn_utc_from_meta(frame->buffer)};
    if (self->is_live && !GST_CLOCK_TIME_IS_VALID(self->moment.utc))
        self->moment.utc = gst_nn_utc_from_clock(GST_ELEMENT(self), frame->running_time);
}

static NnStatus process(GstNnVideoFilter *self, GstNnVideoFrame *frame, NnError *error)
{
    const GstNnVideoFilterClass *klass = GST_NN_VIDEO_FILTER_GET_CLASS(self);
    const GstSegment *segment = &self->parent.segment;
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    NN_TRY(gst_nn_settings_load(settings, GST_ELEMENT(self), error));
    g_atomic_int_set(&self->is_running, TRUE);
    if (!klass->converts_frames)
        frame->buffer = gst_buffer_make_writable(frame->buffer);
    g_auto(GstNnAttachment) received;
    gst_nn_attachment_receive(&received, self->parent.sinkpad, frame->buffer,
                              gst_nn_frame_bounds(frame->buffer, self->width, self->height));
    if (received.results->loss)
        return nn_invalid(error, "%s", received.results->loss);

    GstClockTime pts = GST_BUFFER_PTS(frame->buffer), duration = GST_BUFFER_DURATION(frame->buffer);
    gboolean has_times = segment->format == GST_FORMAT_TIME;
    frame->results = gst_nn_results_ref(received.results);
    frame->settings = gst_nn_settings_loaded(settings);
    frame->running_time = has_times ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, pts)
                                    : GST_CLOCK_TIME_NONE;
    frame->stream_time =
        has_times ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, pts) : GST_CLOCK_TIME_NONE;
    frame->duration = duration && GST_CLOCK_TIME_IS_VALID(duration) ? duration : self->period;
    note_moment(self, frame);
    if (self->event_log)
        receive_events(self, &frame->results);
    NN_TRY(klass->process(self, frame, error));
    if (self->event_log) {
        post_added_events(self, frame->results->events);
        gst_nn_event_log_add(self->event_log, frame->results, self->moment);
    }
    return frame->results == received.results || klass->converts_frames
               ? NN_OK
               : gst_nn_write_results(&received, frame->results, frame->buffer, error);
}

static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output)
{
    GstNnVideoFrame frame = {.buffer = g_steal_pointer(&base->queued_buf)};
    NnError error;
    NnStatus status = frame.buffer ? process((GstNnVideoFilter *)base, &frame, &error) : NN_OK;
    g_clear_pointer(&frame.results, gst_nn_results_unref);
    if (status != NN_OK) {
        gst_nn_post_error(base, status, &error);
        gst_clear_buffer(&frame.buffer);
    }
    *output = frame.buffer;
    return status == NN_OK ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static gboolean start(GstBaseTransform *base)
{
    GstNnVideoFilter *self = (GstNnVideoFilter *)base;
    self->moment = GST_NN_NO_MOMENT;
    gst_nn_event_reader_init(&self->event_reader);
    if (GST_NN_VIDEO_FILTER_GET_CLASS(self)->end_stream)
        self->event_log = gst_nn_event_log_new();
    return TRUE;
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnVideoFilter *self = (GstNnVideoFilter *)base;
    /* The pads have stopped, so the last events can only go on the bus. */
    GstEvent *last_events = end_stream(self);
    gst_clear_event(&last_events);
    g_clear_pointer(&self->event_log, gst_nn_event_log_unref);
    g_atomic_int_set(&self->is_running, FALSE);
    self->has_refused_caps = FALSE;
    gst_nn_properties_forget_files(base);
    return TRUE;
}

static void gst_nn_video_filter_class_init(GstNnVideoFilterClass *klass)
{
    parent_class = g_type_class_peek_parent(klass);
    klass->parent.transform_caps = transform_caps;
    klass->parent.set_caps = set_caps;
    klass->parent.query = query;
    klass->parent.sink_event = sink_event;
    klass->parent.submit_input_buffer = submit_input_buffer;
    klass->parent.generate_output = generate_output;
    klass->parent.start = start;
    klass->parent.stop = stop;
    klass->schema.try_out = try_out;
}

static void gst_nn_video_filter_init(GstNnVideoFilter *self, const GstNnVideoFilterClass *klass)
{
    gst_nn_properties_init(self, &klass->schema);
    gst_base_transform_set_passthrough(&self->parent, FALSE);
}

GST_NN_DEFINE_BASE_TYPE(GstNnVideoFilter, gst_nn_video_filter, GST_TYPE_BASE_TRANSFORM)
