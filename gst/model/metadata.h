// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a model says about itself. Inference elements send it downstream in a sticky event, with a
 * string for each key. */
#pragma once

#include <gst/gst.h>

#include "gst/model/labels.h"
#include "gst/model/tflite_metadata.h"

#define GST_NN_METADATA_NAME "nn-model-metadata"
/* Inside nninfer, this key holds the description's labels, as a boxed GstNnLabelFile. */
#define GST_NN_DESCRIBED_LABELS_KEY "described-labels"
/* How messages name this source of labels and settings. */
#define GST_NN_IN_METADATA "the model's metadata"

/* Reference-counted and immutable. Each fault is empty, or says why a part couldn't be read. */
typedef struct {
    GstStructure *keys;
    NnModelInfo info;
    GstNnTfliteMetadata tflite;
    GstNnLabelFile *labels; /* Or NULL. */
    GPtrArray *dictionary;  /* A text recognizer's characters, or NULL. */
    NnError fault;          /* Of the labels. */
    NnError decoding_fault; /* Of the score calibration. */
    NnError general_fault;  /* Of TensorFlow Lite's metadata, or of a packed file. */
} GstNnMetadata;

/* `source` is where the labels among the keys come from. */
GstNnMetadata *gst_nn_metadata_new(const GstStructure *keys, const char *source);
/* Returns NULL unless the event is the metadata event. */
GstNnMetadata *gst_nn_metadata_from_event(GstEvent *event);
/* Both accept NULL. */
GstNnMetadata *gst_nn_metadata_ref(GstNnMetadata *metadata);
void gst_nn_metadata_unref(GstNnMetadata *metadata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNnMetadata, gst_nn_metadata_unref)

/* Asks the element downstream that names the classes how many labels it has. Returns 0 if no
 * element answers. */
size_t gst_nn_query_label_count(GstPad *source);
gboolean gst_nn_is_label_count_query(GstQuery *query);
void gst_nn_answer_label_count(GstQuery *query, guint count);
