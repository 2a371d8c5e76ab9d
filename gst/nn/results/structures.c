// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/structures.h"

/* Every object of every frame has these, and looking a name up takes a lock. */
typedef struct {
    GQuark label, score, class;
} ClassFields;

static const ClassFields *class_fields(void)
{
    static ClassFields fields;
    static gsize is_filled;
    if (g_once_init_enter(&is_filled)) {
        fields =
            (ClassFields){g_quark_from_static_string("label"), g_quark_from_static_string("score"),
                          g_quark_from_static_string("class")};
        g_once_init_leave(&is_filled, TRUE);
    }
    return &fields;
}

void gst_nn_structure_set_class(GstStructure *structure, const GstNnClass *class)
{
    const ClassFields *fields = class_fields();
    gst_structure_id_set(structure, fields->label, G_TYPE_STRING, class->label, fields->score,
                         G_TYPE_DOUBLE, class->score, fields->class, G_TYPE_INT, class->number,
                         NULL);
}

void gst_nn_structure_get_class(const GstStructure *structure, GstNnClass *class)
{
    const GValue *score = gst_structure_id_get_value(structure, class_fields()->score);
    const GValue *number = gst_structure_id_get_value(structure, class_fields()->class);
    class->score = score && G_VALUE_HOLDS_DOUBLE(score) ? g_value_get_double(score) : class->score;
    class->number = number && G_VALUE_HOLDS_INT(number) ? g_value_get_int(number) : class->number;
}

GstStructure *gst_nn_class_to_structure(const char *name, const GstNnClass *class)
{
    GstStructure *structure = gst_structure_new_empty(name);
    gst_nn_structure_set_class(structure, class);
    return structure;
}

void gst_nn_object_describe_parts(const GstNnObject *object, GstStructure *structure)
{
    if (object->parent >= 0)
        gst_structure_set(structure, "parent-id", G_TYPE_INT, object->parent, NULL);
    for (guint i = 0; i < object->n_parts; i++)
        if (!gst_nn_object_has_superseded(object, &object->parts[i]))
            object->parts[i].kind->describe(&object->parts[i], structure);
}

void gst_nn_structure_set_box(GstStructure *structure, NnRect box)
{
    gst_structure_set(structure, "x", G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y, "width",
                      G_TYPE_INT, box.width, "height", G_TYPE_INT, box.height, NULL);
}

void gst_nn_structure_set_floats(GstStructure *structure, const char *name, GBytes *floats)
{
    GValue value = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&value, GST_TYPE_BUFFER), gst_buffer_new_wrapped_bytes(floats));
    gst_structure_take_value(structure, name, &value);
}

void gst_nn_array_take_structure(GValue *array, GstStructure *structure)
{
    GValue item = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), structure);
    gst_value_array_append_and_take_value(array, &item);
}

char *gst_nn_format_utc(GstClockTime utc)
{
    if (!GST_CLOCK_TIME_IS_VALID(utc))
        return NULL;
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)(utc / GST_SECOND));
    g_autofree char *seconds = g_date_time_format(date, "%Y-%m-%dT%H:%M:%S");
    return g_strdup_printf("%s.%03uZ", seconds, (guint)(utc % GST_SECOND / GST_MSECOND));
}

static void set_text(GstStructure *structure, const char *name, const char *text)
{
    g_autofree char *valid = text && *text ? g_utf8_make_valid(text, -1) : NULL;
    if (valid)
        gst_structure_set(structure, name, G_TYPE_STRING, valid, NULL);
}

static void set_time(GstStructure *structure, const char *name, GstClockTime time)
{
    if (GST_CLOCK_TIME_IS_VALID(time))
        gst_structure_set(structure, name, G_TYPE_UINT64, time, NULL);
}

GstStructure *gst_nn_event_to_structure(const char *name, const GstNnEvent *event,
                                        GstNnMoment moment)
{
    GstStructure *structure = gst_structure_new_empty(name);
    g_autofree char *utc = gst_nn_format_utc(moment.utc);
    set_text(structure, "type", event->type);
    set_text(structure, "name", event->name);
    set_text(structure, "direction", event->direction);
    set_time(structure, "dwell", event->dwell);
    if (event->track >= 0)
        gst_structure_set(structure, "track", G_TYPE_INT64, event->track, NULL);
    set_text(structure, "label", event->label);
    set_time(structure, "time", moment.stream_time);
    set_text(structure, "utc", utc);
    return structure;
}
