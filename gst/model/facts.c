// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/model/facts.h"

#include <math.h>
#include <string.h>

#include "gst/model/families.h"

void gst_nn_facts_clear(GstNnModelFacts *facts)
{
    g_free(facts->source);
    g_free(facts->config);
    gst_nn_metadata_unref(facts->metadata);
    g_clear_pointer(&facts->labels, gst_nn_labels_unref);
    *facts = (GstNnModelFacts){0};
}

static const char *tflite_task(const GstNnTfliteMetadata *tflite, const GstNnSpec *outputs)
{
    if (tflite->has_boxes || tflite->anchors.count)
        return "detect";
    if (!tflite->labels_name_axis || outputs->count != 1)
        return NULL;
    const NnShape *shape = &outputs->tensors[0].shape;
    int n_long_axes = 0;
    for (int axis = 1; axis < shape->rank; axis++)
        n_long_axes += shape->dims[axis] != 1;
    if (n_long_axes <= 1)
        return "classify";
    return shape->rank == 4 ? "segment" : NULL;
}

static void read_tflite(const GstNnMetadata *metadata, const NnTensor *input,
                        const GstNnSpec *outputs, GstNnModelFacts *facts)
{
    const GstNnTfliteMetadata *tflite = &metadata->tflite;
    facts->family = gst_nn_family_recognize(tflite->title, outputs);
    facts->has_normalization = tflite->has_normalization;
    memcpy(facts->mean, tflite->mean, sizeof facts->mean);
    memcpy(facts->std, tflite->std, sizeof facts->std);
    /* The makers' own code gives such an input the pixels as they are. */
    facts->takes_plain_pixels = input->type == NN_UINT8;
    /* Only MediaPipe runs these models, and it resizes as OpenCV does. */
    facts->skips_antialiasing = tflite->anchors.count > 0;
    facts->task = facts->family ? NULL : tflite_task(tflite, outputs);
    facts->has_threshold = tflite->has_threshold && g_strcmp0(facts->task, "detect") == 0;
    facts->threshold = tflite->threshold;
    if (tflite->has_unusual_boxes && !tflite->anchors.count && outputs->count == 4)
        nn_error_set(&facts->task_fault,
                     "its metadata says that the boxes are not top, left, bottom and right as "
                     "fractions, which format ssd reads: set format to one that fits");
    if (*metadata->general_fault.message)
        nn_error_set(&facts->preprocessing_fault, "its metadata is broken, so set family: %s",
                     metadata->general_fault.message);
}

void gst_nn_model_read_facts(GstNnMetadata *metadata, const NnTensor *input,
                             const GstNnSpec *outputs, GstNnModelFacts *facts)
{
    gst_nn_ultralytics_read(metadata, GST_NN_IN_METADATA, facts);
    if (!facts->is_ultralytics)
        read_tflite(metadata, input, outputs, facts);
    if (metadata->dictionary && outputs->count == 1 && outputs->tensors[0].shape.rank == 3) {
        facts->family = "ppocr-rec";
        facts->task = "read-text";
    }
}

static gboolean words_differ(const char *a, const char *b)
{
    return a && b && *a && *b && !g_str_equal(a, b);
}

static gboolean labels_differ(const GstNnLabelFile *a, const GstNnLabelFile *b)
{
    for (guint i = 0; a && b && i < MAX(a->names->len, b->names->len); i++)
        if (g_strcmp0(gst_nn_labels_get(a, i), gst_nn_labels_get(b, i)) != 0)
            return TRUE;
    return FALSE;
}

static gboolean preprocessing_differs(const GstNnModelFacts *own, const GstNnModelFacts *other,
                                      gboolean has_fixed_size)
{
    if (words_differ(own->family, other->family) || (own->family && other->config))
        return TRUE;
    if (!has_fixed_size && own->size.width && other->size.width &&
        (own->size.width != other->size.width || own->size.height != other->size.height))
        return TRUE;
    if (!own->has_normalization || !other->has_normalization)
        return own->has_normalization && other->config;
    /* Published numbers are rounded, so half a level is agreement. */
    for (int c = 0; c < 3; c++)
        if (fabs(own->mean[c] - other->mean[c]) > 0.5 || fabs(own->std[c] - other->std[c]) > 0.5)
            return TRUE;
    return FALSE;
}

static gboolean task_differs(const GstNnModelFacts *own, const GstNnModelFacts *other)
{
    if (!own->metadata || !other->metadata)
        return words_differ(own->task, other->task);
    const NnModelInfo *a = &own->metadata->info, *b = &other->metadata->info;
    return words_differ(own->task, other->task) || words_differ(a->task, b->task) ||
           (a->n_keypoints && b->n_keypoints && a->n_keypoints != b->n_keypoints);
}

GstNnTopics gst_nn_facts_compare(const GstNnModelFacts *own, const GstNnModelFacts *other,
                                 gboolean has_fixed_size)
{
    return (labels_differ(own->labels, other->labels) ? GST_NN_TOPIC_LABELS : 0) |
           (preprocessing_differs(own, other, has_fixed_size) ? GST_NN_TOPIC_PREPROCESSING : 0) |
           (task_differs(own, other) ? GST_NN_TOPIC_TASK : 0);
}
