// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/model/metadata.h"

#include <string.h>

#include "gst/model/dictionary.h"
#include "gst/model/label_formats.h"

#define QUERY_NAME "nn-label-count"

/* Ultralytics writes each value as Python prints it in ONNX files, and as JSON in TFLite's. */
static gboolean matches(const GstStructure *keys, const char *key, const char *pattern,
                        size_t numbers[2])
{
    const char *text = gst_structure_get_string(keys, key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(regex, text, 0, &match))
        return FALSE;
    for (int i = 0; i < 2 && numbers; i++) {
        g_autofree char *digits = g_match_info_fetch(match, i + 1);
        numbers[i] = g_ascii_strtoull(digits, NULL, 10);
    }
    return TRUE;
}

static void copy_word(const GstStructure *keys, const char *key, char *to, size_t size)
{
    if (matches(keys, key, "^\\w+\\z", NULL))
        g_strlcpy(to, gst_structure_get_string(keys, key), size);
}

static void read_ultralytics_keys(const GstStructure *keys, NnModelInfo *info)
{
    size_t shape[2];
    /* Other projects have a key `task` too, with words of their own. */
    if (matches(keys, "task", "^(detect|pose|segment|obb|classify|semantic|depth)\\z", NULL))
        copy_word(keys, "task", info->task, sizeof info->task);
    copy_word(keys, "head", info->head, sizeof info->head);
    info->is_end_to_end = matches(keys, "end2end", "^\\s*true", NULL) ||
                          matches(keys, "args", "\\bnms\\W*:\\W*true", NULL);
    if (matches(keys, "kpt_shape", "^\\W*([1-9]\\d{0,3})\\W+([23])\\W*$", shape)) {
        info->n_keypoints = shape[0];
        info->keypoint_size = shape[1];
    }
}

/* TensorFlow Lite's library takes each line as it is, and an empty one as an unused class. */
static NnStatus read_packed_labels(const char *text, GstNnLabelFile **labels, NnError *error)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", GST_NN_MAX_LABELS + 1);
    return gst_nn_labels_from_names((const char *const *)lines, GST_NN_IN_METADATA, labels, error);
}

static void read_labels(const GstStructure *keys, const char *source, GstNnMetadata *metadata)
{
    const char *names = gst_structure_get_string(keys, "names");
    const char *packed = gst_structure_get_string(keys, GST_NN_TFLITE_LABELS_KEY);
    NnStatus status = NN_OK;
    NnError reason;
    if (names)
        status = gst_nn_labels_parse_literal(names, source, &metadata->labels, &reason);
    else if (packed)
        status = read_packed_labels(packed, &metadata->labels, &reason);
    /* Ultralytics' names are exactly the model's classes. Other labels may have a background. */
    if (names && metadata->labels)
        metadata->info.n_classes = metadata->labels->names->len;
    if (gst_structure_has_field_typed(keys, GST_NN_DESCRIBED_LABELS_KEY, GST_TYPE_NN_LABEL_FILE)) {
        g_clear_pointer(&metadata->labels, gst_nn_labels_unref);
        gst_structure_get(keys, GST_NN_DESCRIBED_LABELS_KEY, GST_TYPE_NN_LABEL_FILE,
                          &metadata->labels, NULL);
    } else if (status != NN_OK) {
        metadata->fault = reason;
    }
}

GstNnMetadata *gst_nn_metadata_new(const GstStructure *keys, const char *source)
{
    GstNnMetadata *metadata = g_atomic_rc_box_new0(GstNnMetadata);
    GstNnTfliteMetadata *tflite = &metadata->tflite;
    const char *fault = gst_structure_get_string(keys, GST_NN_METADATA_FAULT_KEY);
    const char *characters = gst_structure_get_string(keys, GST_NN_DICTIONARY_KEY);
    metadata->keys = gst_structure_copy(keys);
    read_ultralytics_keys(keys, &metadata->info);
    read_labels(keys, source, metadata);
    if (characters)
        gst_nn_dictionary_parse(characters, &metadata->dictionary, NULL);
    if (fault)
        nn_error_set(&metadata->general_fault, "%s", fault);
    NnStatus status = gst_nn_tflite_metadata_parse(keys, tflite, &metadata->general_fault);
    if (fault && *tflite->label_file && !metadata->labels)
        nn_error_set(&metadata->fault, "%s", fault);
    if (tflite->is_calibrated && status != NN_OK)
        metadata->decoding_fault = metadata->general_fault;
    else if (tflite->is_calibrated)
        gst_nn_tflite_read_calibration(
            gst_structure_get_string(keys, GST_NN_TFLITE_CALIBRATION_KEY), tflite,
            &metadata->decoding_fault);
    metadata->info.anchors = tflite->anchors;
    metadata->info.calibration = tflite->calibration;
    return metadata;
}

GstNnMetadata *gst_nn_metadata_from_event(GstEvent *event)
{
    return GST_EVENT_TYPE(event) == GST_EVENT_CUSTOM_DOWNSTREAM_STICKY &&
                   gst_event_has_name(event, GST_NN_METADATA_NAME)
               ? gst_nn_metadata_new(gst_event_get_structure(event), GST_NN_IN_METADATA)
               : NULL;
}

GstNnMetadata *gst_nn_metadata_ref(GstNnMetadata *metadata)
{
    return metadata ? g_atomic_rc_box_acquire(metadata) : NULL;
}

static void clear(gpointer data)
{
    GstNnMetadata *metadata = data;
    gst_structure_free(metadata->keys);
    g_clear_pointer(&metadata->dictionary, g_ptr_array_unref);
    gst_nn_tflite_metadata_clear(&metadata->tflite);
    g_clear_pointer(&metadata->labels, gst_nn_labels_unref);
}

void gst_nn_metadata_unref(GstNnMetadata *metadata)
{
    if (metadata)
        g_atomic_rc_box_release_full(metadata, clear);
}

size_t gst_nn_query_label_count(GstPad *source)
{
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(QUERY_NAME));
    guint count = 0;
    if (gst_pad_peer_query(source, query))
        gst_structure_get_uint(gst_query_get_structure(query), "count", &count);
    return count;
}

gboolean gst_nn_is_label_count_query(GstQuery *query)
{
    const GstStructure *structure = gst_query_get_structure(query);
    return GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && structure &&
           gst_structure_has_name(structure, QUERY_NAME);
}

void gst_nn_answer_label_count(GstQuery *query, guint count)
{
    gst_structure_set(gst_query_writable_structure(query), "count", G_TYPE_UINT, count, NULL);
}
