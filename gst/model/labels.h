/* The names of a model's classes. */
#pragma once

#include <glib.h>

#include "nn/status.h"

/* An array of strings, each on one line. A class that a config gives no name is NULL. The text is a
 * label a line, or a Hugging Face config.json with id2label. */
NnStatus gst_nn_labels_parse(const char *text, size_t length, gboolean is_json, GPtrArray **labels,
                             NnError *error);
/* A file named *.json is a config. A folder stands for its config.json. */
NnStatus gst_nn_labels_read(const char *path, GPtrArray **labels, NnError *error);

/* Label `class + offset`, or else the class's number, written to `room`. `labels` may be NULL. */
const char *gst_nn_labels_get(const GPtrArray *labels, int class, int offset, char room[24]);

#define GST_NN_LABELS_HELP                                                                         \
    "A text file with a label a line, or a Hugging Face config.json; unset, classes show as "      \
    "numbers"
