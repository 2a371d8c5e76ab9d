// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a recognizer has read. */
#include <string.h>

#include "gst/nn/results/json.h"

GBytes *gst_nn_text_new(const char *text, double score, gboolean is_cut)
{
    /* The characters follow the struct, in the same block. */
    gsize size = strlen(text) + 1;
    GstNnText *value = g_malloc(sizeof *value + size);
    *value =
        (GstNnText){{.label = memcpy(value + 1, text, size), .number = -1, .score = score}, is_cut};
    return g_bytes_new_take(value, sizeof *value + size);
}

static const GstNnClass *reading_of(const GstNnPart *part)
{
    return &((const GstNnText *)g_bytes_get_data(part->value, NULL))->reading;
}

static void print(const GstNnPart *part, GstNnJsonWriter *writer, cJSON *object)
{
    gst_nn_json_add_string(object, "text", reading_of(part)->label);
    gst_nn_json_add_score(writer, object, "text_score", reading_of(part)->score);
}

static void describe(const GstNnPart *part, GstStructure *structure)
{
    gst_structure_set(structure, "text", G_TYPE_STRING, reading_of(part)->label, "text-score",
                      G_TYPE_DOUBLE, reading_of(part)->score, NULL);
}

static void draw(const GstNnPart *part, GstNnPainter *painter)
{
    painter->caption(painter, reading_of(part));
}

const GstNnPartKind gst_nn_text_kind = {
    .succession = GST_NN_PART_SUPERSEDES,
    .stays_with_track = TRUE,
    .print = print,
    .describe = describe,
    .draw = draw,
};
