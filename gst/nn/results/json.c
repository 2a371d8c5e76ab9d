// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/json.h"

#include <cJSON.h>

#include "gst/nn/results/structures.h"

/* The entry of `earlier` for this part's model, unless it has a part of this kind already. */
static cJSON *find_earlier_entry(const GstNnObject *object, guint index, cJSON **entries,
                                 cJSON *json)
{
    const GstNnPart *part = &object->parts[index];
    cJSON *entry = NULL;
    for (guint i = 0; i < index; i++)
        if (entries[i] && object->parts[i].model == part->model)
            entry = object->parts[i].kind == part->kind ? NULL : entries[i];
    if (entry)
        return entry;
    entry = gst_nn_json_add_object(gst_nn_json_ensure_list(json, "earlier"), NULL);
    gst_nn_json_add_string(entry, "model", part->model);
    return entry;
}

static void add_parts(GstNnJsonWriter *writer, cJSON *json, const GstNnObject *object)
{
    for (const GstNnPartKind *const *kind = gst_nn_part_kinds; *kind; kind++)
        for (guint i = 0; i < object->n_parts; i++)
            if (object->parts[i].kind == *kind &&
                !gst_nn_object_has_superseded(object, &object->parts[i]))
                (*kind)->print(&object->parts[i], writer, json);

    cJSON **entries = NULL;
    for (guint i = 0; i < object->n_parts; i++) {
        const GstNnPart *part = &object->parts[i];
        if (!gst_nn_object_has_superseded(object, part))
            continue;
        entries = entries ? entries : g_new0(cJSON *, object->n_parts);
        entries[i] = find_earlier_entry(object, i, entries, json);
        part->kind->print(part, writer, entries[i]);
    }
    g_free(entries);
}

static void add_objects(GstNnJsonWriter *writer, cJSON *list, const GPtrArray *objects)
{
    for (guint i = 0; i < objects->len; i++) {
        const GstNnObject *object = objects->pdata[i];
        const GstNnBox *box = &object->box;
        cJSON *json = gst_nn_json_add_object(list, NULL);
        gst_nn_json_add_whole(writer, json, "id", object->id);
        gst_nn_json_add_whole(writer, json, "parent", object->parent);
        gst_nn_json_add_class(writer, json, &object->class);
        if (object->id >= 0)
            gst_nn_json_add_reals(writer, json, "box",
                                  (double[]){box->x, box->y, box->width, box->height}, 4);
        if (object->age)
            gst_nn_json_add_seconds(writer, json, "age", object->age);
        add_parts(writer, json, object);
    }
}

static void add_moment(GstNnJsonWriter *writer, cJSON *json, GstNnMoment moment)
{
    g_autofree char *utc = gst_nn_format_utc(moment.utc);
    gst_nn_json_add_seconds(writer, json, "time", moment.stream_time);
    gst_nn_json_add_string(json, "utc", utc);
}

static void add_event(GstNnJsonWriter *writer, cJSON *json, const GstNnEvent *event)
{
    gst_nn_json_add_string(json, "type", event->type);
    gst_nn_json_add_string(json, "name", event->name);
    gst_nn_json_add_string(json, "direction", event->direction);
    gst_nn_json_add_seconds(writer, json, "dwell", event->dwell);
    gst_nn_json_add_whole(writer, json, "track", event->track);
    gst_nn_json_add_string(json, "label", event->label);
    if (event->is_detached)
        add_moment(writer, json, (GstNnMoment){event->time, event->utc});
}

/* The counts' names serve as keys, since the results outlive the tree. */
static void add_counts(GstNnJsonWriter *writer, cJSON *json, const GPtrArray *counts)
{
    for (guint i = 0; i < counts->len; i++) {
        const GstNnCount *count = counts->pdata[i];
        cJSON *group = cJSON_GetObjectItemCaseSensitive(json, count->name);
        group = group ? group : gst_nn_json_add_object(json, count->name);
        gst_nn_append_whole(writer->text, count->value);
        gst_nn_json_add_text(writer, group, count->key);
    }
}

/* Frees the tree. */
static GString *print_tree(cJSON *root)
{
    char *printed = cJSON_PrintBuffered(root, 4096, FALSE);
    GString *line = printed ? g_string_new(printed) : NULL;
    cJSON_free(printed);
    cJSON_Delete(root);
    return line;
}

GString *gst_nn_event_print(const GstNnEvent *event, const GstNnFrameFacts *facts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    GstNnJsonWriter writer = {.text = text};
    cJSON *root = cJSON_CreateObject();
    add_event(&writer, root, event);
    if (!event->is_detached)
        add_moment(&writer, root, facts->moment);
    gst_nn_json_add_string(root, "source", facts->source);
    return print_tree(root);
}

GString *gst_nn_results_print(const GstNnResults *results, const GstNnFrameFacts *facts)
{
    g_autoptr(GString) text = g_string_sized_new(256);
    GstNnJsonWriter writer = {.text = text, .frame = facts->bounds};
    cJSON *root = cJSON_CreateObject();
    gst_nn_json_add_whole(&writer, root, "frame", facts->number);
    gst_nn_json_add_seconds(&writer, root, "pts", facts->pts);
    add_moment(&writer, root, facts->moment);
    gst_nn_json_add_string(root, "source", facts->source);
    if (facts->bounds.width) {
        gst_nn_json_add_whole(&writer, root, "width", facts->bounds.width);
        gst_nn_json_add_whole(&writer, root, "height", facts->bounds.height);
    }
    if (results->inference_status != GST_NN_NO_MODEL)
        cJSON_AddBoolToObject(root, "seen", results->inference_status == GST_NN_INFERRED);
    if (results->inference_status == GST_NN_UNCHANGED)
        cJSON_AddTrueToObject(root, "unchanged");
    add_objects(&writer, gst_nn_json_ensure_list(root, "objects"), results->objects);
    add_parts(&writer, root, results->whole);
    if (results->segments->len)
        add_objects(&writer, gst_nn_json_ensure_list(root, "segments"), results->segments);
    for (guint i = 0; i < results->events->len; i++)
        add_event(&writer, gst_nn_json_add_object(gst_nn_json_ensure_list(root, "events"), NULL),
                  results->events->pdata[i]);
    if (results->counts->len)
        add_counts(&writer, gst_nn_json_add_object(root, "counts"), results->counts);
    return print_tree(root);
}
