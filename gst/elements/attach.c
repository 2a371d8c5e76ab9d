/* nnattach: nndetect's rows, as regions of interest on the frames that they came from.
 *
 * gst-launch-1.0 v4l2src ! tee name=t \
 *     t. ! queue leaky=downstream max-size-buffers=1 ! nnconvert recipe=yolo \
 *        ! nnonnx model=yolo.onnx ! nndetect format=yolov8 ! a.tensors \
 *     t. ! queue ! nnattach name=a labels=coco.txt ! nnoverlay ! videoconvert ! autovideosink */
#include <math.h>

#if defined(HAVE_ANALYTICS)
#include <gst/analytics/analytics.h>
#endif

#include "gst/base/pairing.h"
#include "gst/base/settings.h"
#include "gst/elements/elements.h"
#include "gst/elements/frames.h"
#include "gst/model/labels.h"
#include "gst/nn/geometry.h"

enum { X1, Y1, X2, Y2, SCORE, CLASS, ROW };

typedef struct {
    GstNnPairing parent;
    /* Under the object's lock. The labels are read when the first frame needs them. */
    char *path;
    GPtrArray *labels;
    gboolean is_running;
} GstNnAttach;

typedef GstNnPairingClass GstNnAttachClass;
GType gst_nn_attach_get_type(void);
G_DEFINE_TYPE(GstNnAttach, gst_nn_attach, GST_TYPE_NN_PAIRING)
GST_ELEMENT_REGISTER_DEFINE(nnattach, "nnattach", GST_RANK_NONE, gst_nn_attach_get_type())

static NnStatus check(GstNnPairing *self, const GstNnSpec *spec, NnError *error)
{
    const NnTensor *rows = &spec->tensors[0];
    NnShape shape = rows->shape;
    if (!nn_shape_set_rank(&shape, 2) || shape.dims[1] != ROW)
        return nn_invalid(error,
                          "the tensor is %s, and must be nndetect's [1, detections, 6]; a batch "
                          "needs nnunbatch first",
                          nn_tensor_text(rows).text);
    return NN_OK;
}

typedef struct {
    GstBuffer *buffer;
    NnRect bounds;
    GPtrArray *labels;
    int next_id;
    GValue detections;
} Frame;

static void add_analytics(GstBuffer *buffer, const char *label, NnRect box, double score)
{
#if defined(HAVE_ANALYTICS)
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
    GstAnalyticsODMtd added;
    gst_analytics_relation_meta_add_od_mtd(
        meta ? meta : gst_buffer_add_analytics_relation_meta(buffer), g_quark_from_string(label),
        box.x, box.y, box.width, box.height, (float)score, &added);
#endif
}

static void add_region(Frame *frame, const GstNnGeometry *geometry, double row[ROW])
{
    if (!(row[CLASS] >= 0 && row[CLASS] < G_MAXINT &&
          isfinite(row[X1] + row[Y1] + row[X2] + row[Y2] + row[SCORE]) && row[X2] > row[X1] &&
          row[Y2] > row[Y1]))
        return;
    for (int i = X1; i <= Y2; i++)
        row[i] *= i % 2 ? geometry->tensor_height : geometry->tensor_width;
    gst_nn_geometry_box_to_frame(geometry, &row[X1], &row[Y1], &row[X2], &row[Y2]);
    /* The video may have been scaled since, or on its own branch. */
    for (int i = X1; i <= Y2; i++)
        row[i] = rint(row[i] * (i % 2 ? (double)frame->bounds.height / geometry->frame_height
                                      : (double)frame->bounds.width / geometry->frame_width));
    NnRect box = gst_nn_clip(frame->bounds, row[X1], row[Y1], row[X2], row[Y2]);
    if (!box.width)
        return;

    char room[24];
    const char *label = gst_nn_labels_get(frame->labels, (int)row[CLASS], 0, room);
    GstVideoRegionOfInterestMeta *meta = gst_buffer_add_video_region_of_interest_meta(
        frame->buffer, label, box.x, box.y, box.width, box.height);
    meta->id = frame->next_id++;
    GstStructure *detection =
        gst_structure_new("detection", "label", G_TYPE_STRING, label, "score", G_TYPE_DOUBLE,
                          row[SCORE], "class", G_TYPE_INT, (int)row[CLASS], NULL);
    gst_video_region_of_interest_meta_add_param(meta, gst_structure_copy(detection));
    add_analytics(frame->buffer, label, box, row[SCORE]);

    GValue item = G_VALUE_INIT;
    gst_structure_set(detection, "region-id", G_TYPE_INT, meta->id, "x", G_TYPE_INT, box.x, "y",
                      G_TYPE_INT, box.y, "width", G_TYPE_INT, box.width, "height", G_TYPE_INT,
                      box.height, NULL);
    g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), detection);
    gst_value_array_append_and_take_value(&frame->detections, &item);
}

static NnStatus add_result(Frame *frame, const GstNnResult *result, NnError *error)
{
    GstNnGeometry geometry;
    /* With no meta, the model saw the whole frame. */
    if (!gst_nn_geometry_from_buffer(&geometry, result->buffer, 0) || geometry.frame_width < 1 ||
        geometry.frame_height < 1)
        geometry =
            (GstNnGeometry){.xx = 1, .yy = 1, .tensor_width = 1, 1, 1, 1, .content_width = 1, 1};
    g_auto(GstNnMap) rows = {0};
    NN_TRY(gst_nn_map_tensor(&rows, result->buffer, &result->spec, 0, error));
    for (size_t at = 0; at < nn_shape_count(&result->spec.tensors[0].shape); at += ROW) {
        double row[ROW];
        gst_nn_read_doubles(&result->spec.tensors[0], rows.data, at, ROW, row);
        add_region(frame, &geometry, row);
    }
    return NN_OK;
}

static NnStatus get_labels(GstNnAttach *self, GPtrArray **labels, NnError *error)
{
    GST_OBJECT_LOCK(self);
    NnStatus status =
        self->path && !self->labels ? gst_nn_labels_read(self->path, &self->labels, error) : NN_OK;
    *labels = self->labels ? g_ptr_array_ref(self->labels) : NULL;
    self->is_running = status == NN_OK;
    GST_OBJECT_UNLOCK(self);
    return status;
}

static NnStatus attach(GstNnPairing *self, GstBuffer *buffer, GstNnResult *const *results,
                       guint count, NnError *error)
{
    g_autoptr(GPtrArray) labels = NULL;
    NN_TRY(get_labels((GstNnAttach *)self, &labels, error));
    Frame frame = {buffer, {0, 0, self->frame_width, self->frame_height}, labels};
    const GstVideoMeta *whole =
        gst_buffer_get_video_crop_meta(buffer) ? gst_buffer_get_video_meta(buffer) : NULL;
    if (whole)
        frame.bounds = (NnRect){0, 0, (int)whole->width, (int)whole->height};
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered(
                             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));)
        frame.next_id =
            MAX(frame.next_id, MIN(((GstVideoRegionOfInterestMeta *)meta)->id, G_MAXINT / 2) + 1);

    NnStatus status = NN_OK;
    g_value_init(&frame.detections, GST_TYPE_ARRAY);
    for (guint i = 0; i < count && status == NN_OK; i++)
        status = add_result(&frame, results[i], error);
    GstStructure *message =
        gst_structure_new("nnattach", "pts", G_TYPE_UINT64, GST_BUFFER_PTS(buffer), NULL);
    gst_structure_take_value(message, "detections", &frame.detections);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
    return status;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *property)
{
    GstNnAttach *self = (GstNnAttach *)object;
    const char *path = g_value_get_string(value);
    GPtrArray *labels = NULL;
    NnError error;
    GST_OBJECT_LOCK(self);
    gboolean works =
        !self->is_running || !path || !*path || gst_nn_labels_read(path, &labels, &error) == NN_OK;
    if (works) {
        g_free(self->path);
        self->path = path && *path ? g_strdup(path) : NULL;
        g_clear_pointer(&self->labels, g_ptr_array_unref);
        self->labels = labels;
    }
    GST_OBJECT_UNLOCK(self);
    if (!works)
        gst_nn_post_warning(self, "Ignoring labels=%s, and keeping what was set before: %s", path,
                            error.message);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *property)
{
    GST_OBJECT_LOCK(object);
    g_value_set_string(value, ((GstNnAttach *)object)->path);
    GST_OBJECT_UNLOCK(object);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNnAttach *self = (GstNnAttach *)element;
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_nn_attach_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        GST_OBJECT_LOCK(self);
        self->is_running = FALSE;
        g_clear_pointer(&self->labels, g_ptr_array_unref);
        GST_OBJECT_UNLOCK(self);
    }
    return result;
}

static void finalize(GObject *object)
{
    g_free(((GstNnAttach *)object)->path);
    G_OBJECT_CLASS(gst_nn_attach_parent_class)->finalize(object);
}

static void gst_nn_attach_class_init(GstNnAttachClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    gst_element_class_set_static_metadata(
        &klass->parent, "Attach detections", "Filter/Analyzer/Video",
        "Puts detections on their frames as regions of interest, and in a message", GST_NN_AUTHOR);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    g_object_class_install_property(object, 1,
                                    gst_nn_text_property("labels", GST_NN_LABELS_HELP, NULL));
    klass->parent.change_state = change_state;
    klass->check = check;
    klass->attach = attach;
}

static void gst_nn_attach_init(GstNnAttach *self)
{
}
