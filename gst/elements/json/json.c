// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnjson: a line of JSON for each frame, with its results.
 *
 * ... ! nninfer model=yolo11n.onnx ! nnjson ! fdsink */
#include "gst/nn/results/json.h"

#include "gst/base/video/filter.h"
#include "gst/elements/elements.h"
#include "gst/tensor/buffer.h"

typedef struct {
    GstNnVideoFilter parent;
    gint64 n_frames;
} GstNnJson;

typedef GstNnVideoFilterClass GstNnJsonClass;
GType gst_nn_json_get_type(void);
G_DEFINE_TYPE(GstNnJson, gst_nn_json, GST_TYPE_NN_VIDEO_FILTER)
GST_ELEMENT_REGISTER_DEFINE(nnjson, "nnjson", GST_RANK_NONE, gst_nn_json_get_type())

static NnStatus process(GstNnVideoFilter *filter, GstNnVideoFrame *frame, NnError *error)
{
    GstNnFrameFacts facts = {.number = ((GstNnJson *)filter)->n_frames++,
                             .pts = GST_BUFFER_PTS(frame->buffer),
                             .stream_time = frame->stream_time,
                             .bounds = frame->results->frame};
    GString *line = gst_nn_results_print(frame->results, &facts);
    if (!line)
        return nn_fail(error, NN_NO_MEMORY, "out of memory for a line of JSON");
    g_autoptr(GstBuffer) video = frame->buffer;
    frame->buffer = gst_nn_buffer_from_string(g_string_append_c(line, '\n'));
    gst_nn_copy_metadata(frame->buffer, video);
    /* The others describe the picture, and would make a sink or a muxer skip the line. */
    GST_BUFFER_FLAGS(frame->buffer) &= GST_BUFFER_FLAG_DISCONT;
    return NN_OK;
}

static gboolean stop(GstBaseTransform *base)
{
    ((GstNnJson *)base)->n_frames = 0;
    return GST_BASE_TRANSFORM_CLASS(gst_nn_json_parent_class)->stop(base);
}

static void gst_nn_json_class_init(GstNnJsonClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Results as JSON", "Filter/Converter/Video",
        "Writes a line of JSON for each frame, with its results", GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_ANY_VIDEO_CAPS,
                             "text/x-raw, format=(string)utf8");
    klass->parent.stop = stop;
    klass->converts_frames = TRUE;
    klass->process = process;
}

static void gst_nn_json_init(GstNnJson *self)
{
}
