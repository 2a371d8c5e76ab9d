// SPDX-License-Identifier: LGPL-2.1-or-later
/* The JSON that docs/results.md describes. */
#pragma once

#include "gst/nn/results/store.h"

/* What nnjson knows of a frame beyond its results. */
typedef struct {
    gint64 number;    /* Or -1. */
    GstClockTime pts; /* Or none. */
    GstNnMoment moment;
    const char *source; /* Or NULL. */
    NnRect bounds;      /* It has no width if that isn't known. */
} GstNnFrameFacts;

/* Returns one line with no line break, or NULL if memory runs out. */
GString *gst_nn_results_print(const GstNnResults *results, const GstNnFrameFacts *facts);
/* The same for one event, with the times and the source of its frame. */
GString *gst_nn_event_print(const GstNnEvent *event, const GstNnFrameFacts *facts);

/* The rest is for the kinds of part. cJSON writes the structure and the strings. Numbers go in as
 * ready text, since it would print each twice to get 17 digits, and make a node for each run of a
 * mask. Keys are static strings. */
struct GstNnJsonWriter {
    GString *text;
    NnRect frame;
};

void gst_nn_append_whole(GString *text, guint64 number);
/* Puts what has been appended to the writer's text under a key, and empties the text. */
void gst_nn_json_add_text(GstNnJsonWriter *writer, cJSON *parent, const char *key);

/* With no key, `parent` is a list. */
cJSON *gst_nn_json_add_object(cJSON *parent, const char *key);
cJSON *gst_nn_json_ensure_list(cJSON *parent, const char *key);

/* Each of these adds nothing for a value that stands for none: NULL, empty, negative or NaN. */
void gst_nn_json_add_string(cJSON *parent, const char *key, const char *text);
void gst_nn_json_add_whole(GstNnJsonWriter *writer, cJSON *parent, const char *key, gint64 number);
void gst_nn_json_add_seconds(GstNnJsonWriter *writer, cJSON *parent, const char *key,
                             GstClockTime time);
void gst_nn_json_add_score(GstNnJsonWriter *writer, cJSON *parent, const char *key, double score);
void gst_nn_json_add_class(GstNnJsonWriter *writer, cJSON *parent, const GstNnClass *class);

void gst_nn_json_add_reals(GstNnJsonWriter *writer, cJSON *parent, const char *key,
                           const double *numbers, size_t count);
/* With a `row_size`, as a list of lists. */
void gst_nn_json_add_floats(GstNnJsonWriter *writer, cJSON *parent, const char *key, GBytes *floats,
                            size_t row_size);
