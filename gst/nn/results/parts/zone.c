// SPDX-License-Identifier: LGPL-2.1-or-later
/* The name of a zone that an object is in. */
#include "gst/nn/results/json.h"

static void print(const GstNnPart *part, GstNnJsonWriter *writer, cJSON *object)
{
    gst_nn_json_add_string(gst_nn_json_ensure_list(object, "zones"), NULL,
                           g_bytes_get_data(part->value, NULL));
}

static void describe(const GstNnPart *part, GstStructure *structure)
{
    const GValue *earlier = gst_structure_get_value(structure, "zones");
    GValue list = G_VALUE_INIT, name = G_VALUE_INIT;
    gst_value_array_init(&list, 1);
    if (earlier)
        g_value_copy(earlier, &list);
    g_value_set_string(g_value_init(&name, G_TYPE_STRING), g_bytes_get_data(part->value, NULL));
    gst_value_array_append_and_take_value(&list, &name);
    gst_structure_take_value(structure, "zones", &list);
}

const GstNnPartKind gst_nn_zone_kind = {
    .succession = GST_NN_PART_ACCUMULATES,
    .print = print,
    .describe = describe,
};
