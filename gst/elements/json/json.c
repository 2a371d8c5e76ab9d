// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnjson: a line of JSON for each frame, with its results, or for each event.
 *
 * ... ! nninfer model=yolo11n.onnx ! nnjson ! fdsink */
#include "gst/nn/results/json.h"

#include "gst/base/video/filter.h"
#include "gst/elements/elements.h"
#include "gst/tensor/buffer.h"

typedef struct {
    GstNnVideoFilter parent;
    /* The streaming thread's. */
    gint64 n_frames;
    GQueue event_lines; /* Buffers that downstream has yet to take. */
} GstNnJson;

typedef GstNnVideoFilterClass GstNnJsonClass;
GType gst_nn_json_get_type(void);
G_DEFINE_TYPE(GstNnJson, gst_nn_json, GST_TYPE_NN_VIDEO_FILTER)
GST_ELEMENT_REGISTER_DEFINE(nnjson, "nnjson", GST_RANK_NONE, gst_nn_json_get_type())

/* Takes the text. `video` may be NULL. */
static NnStatus make_line(GString *text, GstBuffer *video, GstBuffer **line, NnError *error)
{
    if (!text)
        return nn_fail(error, NN_NO_MEMORY, "out of memory for a line of JSON");
    *line = gst_nn_buffer_from_string(g_string_append_c(text, '\n'));
    if (video)
        gst_nn_copy_metadata(*line, video);
    /* The others describe the picture, and would make a sink or a muxer skip the line. */
    GST_BUFFER_FLAGS(*line) &= GST_BUFFER_FLAG_DISCONT;
    return NN_OK;
}

static NnStatus queue_events(GstNnJson *self, const GPtrArray *events, const GstNnFrameFacts *facts,
                             GstBuffer *video, NnError *error)
{
    for (guint i = 0; i < events->len; i++) {
        GstBuffer *line = NULL;
        NN_TRY(make_line(gst_nn_event_print(events->pdata[i], facts), video, &line, error));
        g_queue_push_tail(&self->event_lines, line);
    }
    return NN_OK;
}

/* Lines wait out a flush, and then for the segment that must come before any buffer. */
static GstFlowReturn send_events(GstNnJson *self)
{
    const GstBaseTransform *base = &self->parent.parent;
    GstFlowReturn flow = GST_FLOW_OK;
    while (self->event_lines.length && flow == GST_FLOW_OK &&
           base->segment.format != GST_FORMAT_UNDEFINED) {
        flow = gst_pad_push(base->srcpad, gst_buffer_ref(g_queue_peek_head(&self->event_lines)));
        if (flow != GST_FLOW_FLUSHING)
            gst_buffer_unref(g_queue_pop_head(&self->event_lines));
    }
    return flow;
}

/* A sink that gets neither a line nor a gap never prerolls, and would hold its pipeline up. */
static void send_gap(GstNnJson *self, GstBuffer *video)
{
    const GstBaseTransform *base = &self->parent.parent;
    GstClockTime time =
        GST_BUFFER_PTS_IS_VALID(video) ? GST_BUFFER_PTS(video) : base->segment.start;
    gst_pad_push_event(base->srcpad, gst_event_new_gap(time, GST_BUFFER_DURATION(video)));
}

static NnStatus process(GstNnVideoFilter *filter, GstNnVideoFrame *frame, NnError *error)
{
    GstNnJson *self = (GstNnJson *)filter;
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    g_autoptr(GstBuffer) video = g_steal_pointer(&frame->buffer);
    const GstNnFrameFacts facts = {.number = self->n_frames++,
                                   .pts = GST_BUFFER_PTS(video),
                                   .moment = filter->moment,
                                   .source = gst_nn_settings_text(settings, "source"),
                                   .bounds = frame->results->frame};
    gboolean writes_frames = !gst_nn_settings_int(settings, "events-only");
    filter->event_reader.skips_frameless = writes_frames;
    gst_nn_video_filter_recover_events(filter, &frame->results);
    if (writes_frames)
        return make_line(gst_nn_results_print(frame->results, &facts), video, &frame->buffer,
                         error);
    if (!frame->results->events->len)
        send_gap(self, video);
    return queue_events(self, frame->results->events, &facts, video, error);
}

static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output)
{
    GstFlowReturn flow =
        GST_BASE_TRANSFORM_CLASS(gst_nn_json_parent_class)->generate_output(base, output);
    return flow == GST_FLOW_OK && !*output ? send_events((GstNnJson *)base) : flow;
}

static void write_frameless(GstNnJson *self, GstNnResults **results)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    if (!gst_nn_settings_int(settings, "events-only"))
        return;
    const GstNnFrameFacts facts = {.source = gst_nn_settings_text(settings, "source")};
    gst_nn_video_filter_recover_events(&self->parent, results);
    NnError error;
    NnStatus status = queue_events(self, (*results)->events, &facts, NULL, &error);
    if (status != NN_OK)
        gst_nn_post_error(self, status, &error);
    send_events(self);
}

/* They are of the old segment, and a sink would drop or delay the lines by them. */
static void remove_timestamps(GQueue *lines)
{
    for (GList *link = lines->head; link; link = link->next) {
        GstBuffer *line = link->data = gst_buffer_make_writable(link->data);
        GST_BUFFER_PTS(line) = GST_BUFFER_DTS(line) = GST_CLOCK_TIME_NONE;
    }
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstNnJson *self = (GstNnJson *)base;
    GstBaseTransformClass *parent = GST_BASE_TRANSFORM_CLASS(gst_nn_json_parent_class);
    g_autoptr(GstNnResults) frameless = gst_nn_frameless_events_parse(event);
    if (frameless) {
        write_frameless(self, &frameless);
        gst_event_unref(event);
        return TRUE;
    }
    GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP)
        remove_timestamps(&self->event_lines);
    /* A seek to the very end may bring no segment. */
    if (type == GST_EVENT_EOS && self->event_lines.length &&
        base->segment.format == GST_FORMAT_UNDEFINED) {
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        parent->sink_event(base, gst_event_new_segment(&segment));
        send_events(self);
    }
    gboolean is_handled = parent->sink_event(base, event);
    if (type == GST_EVENT_SEGMENT)
        send_events(self);
    return is_handled;
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnJson *self = (GstNnJson *)base;
    self->n_frames = 0;
    g_queue_clear_full(&self->event_lines, (GDestroyNotify)gst_buffer_unref);
    return GST_BASE_TRANSFORM_CLASS(gst_nn_json_parent_class)->stop(base);
}

static void gst_nn_json_class_init(GstNnJsonClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Results as JSON", "Filter/Converter/Video",
        "Writes a line of JSON for each frame, with its results, or for each event", GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_ANY_VIDEO_CAPS,
                             "text/x-raw, format=(string)utf8");
    gst_nn_add_property(klass, &klass->schema,
                        gst_nn_text_property("source",
                                             "A name for the camera, which is written in each line",
                                             NULL));
    gst_nn_add_property(klass, &klass->schema,
                        gst_nn_bool_property("events-only",
                                             "Write a line for each event, and none for frames",
                                             FALSE));
    klass->parent.sink_event = sink_event;
    klass->parent.generate_output = generate_output;
    klass->parent.stop = stop;
    klass->converts_frames = TRUE;
    klass->process = process;
}

static void gst_nn_json_init(GstNnJson *self)
{
}
