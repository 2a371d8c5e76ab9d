// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/video/filter.h"

#include "gst/base/negotiation.h"
#include "gst/nn/results/analytics.h"
#include "gst/nn/results/following/following.h"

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

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    const GstNnVideoFilterClass *klass = GST_NN_VIDEO_FILTER_GET_CLASS(base);
    GstEventType type = GST_EVENT_TYPE(event);
    if (klass->start_stream && (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START))
        klass->start_stream((GstNnVideoFilter *)base);
    return parent_class->sink_event(base, event) || gst_nn_is_stopping(base->srcpad);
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
    NN_TRY(klass->process(self, frame, error));
    return frame->results == received.results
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

static gboolean stop(GstBaseTransform *base)
{
    g_atomic_int_set(&((GstNnVideoFilter *)base)->is_running, FALSE);
    ((GstNnVideoFilter *)base)->has_refused_caps = FALSE;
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
    klass->parent.stop = stop;
    klass->schema.try_out = try_out;
}

static void gst_nn_video_filter_init(GstNnVideoFilter *self, const GstNnVideoFilterClass *klass)
{
    gst_nn_properties_init(self, &klass->schema);
    gst_base_transform_set_passthrough(&self->parent, FALSE);
}

GST_NN_DEFINE_BASE_TYPE(GstNnVideoFilter, gst_nn_video_filter, GST_TYPE_BASE_TRANSFORM)
