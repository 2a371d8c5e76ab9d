// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/infer/setup.h"

#include "gst/base/settings/properties.h"
#include "gst/elements/infer/outputs.h"
#include "gst/elements/infer/overrides.h"
#include "gst/elements/infer/runtimes.h"
#include "gst/elements/infer/schedule_settings.h"
#include "gst/model/description_file.h"
#include "gst/model/model_file.h"
#include "gst/model/sources.h"
#include "gst/runtime/inference.h"

#define GST_CAT_DEFAULT gst_nn_infer_debug

static const GstNnSource from_default = {GST_NN_FROM_NNINFER, "the default"};

/* The user's settings, on the children and on nninfer. Without the runtime, which they choose. */
static GstNnDescription *describe_settings(const GstNnStage *stage, GstElement *owner,
                                           const GstNnSettings *settings)
{
    GObjectClass *classes[GST_NN_N_GROUPS] = {[GST_NN_GROUP_MODEL] = G_OBJECT_GET_CLASS(owner)};
    for (GstNnChild child = 0; child < GST_NN_N_CHILDREN; child++)
        if (child != GST_NN_MODEL)
            classes[gst_nn_child_group(child)] = G_OBJECT_GET_CLASS(stage->children[child]);
    GstNnDescription *description = gst_nn_description_new(classes);
    for (GstNnChild child = 0; child < GST_NN_N_CHILDREN; child++)
        if (child != GST_NN_MODEL)
            gst_nn_overrides_describe(stage->children[child], gst_nn_child_group(child),
                                      description);
    guint count = 0;
    g_autofree GParamSpec **properties =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(owner), &count);
    for (guint i = 0; i < count; i++) {
        const char *name = properties[i]->name;
        if (gst_nn_properties_has(owner, name) && gst_nn_settings_is_set(settings, name))
            gst_nn_description_put_value(description, (GstNnSource){GST_NN_FROM_USER, GST_NN_USER},
                                         GST_NN_GROUP_MODEL, name,
                                         gst_nn_settings_value(settings, name));
    }
    gst_nn_description_put_implied(description);
    return description;
}

static const char *own_word(const GstNnDescription *description, const char *name)
{
    return gst_nn_description_word(description, GST_NN_GROUP_MODEL, name);
}

static NnStatus find_model(GstNnDescription *description, NnError *error)
{
    const char *path = own_word(description, "model");
    return path && !description->model_file
               ? gst_nn_find_model_file(path, &description->model_file, error)
               : NN_OK;
}

/* The file in `description`, or else MODEL.ini if it exists. */
static NnStatus add_description_file(GstNnDescription *description, NnError *error)
{
    const char *named = own_word(description, "description");
    g_autofree char *beside =
        description->model_file ? g_strconcat(description->model_file, ".ini", NULL) : NULL;
    if (!named && !(beside && g_file_test(beside, G_FILE_TEST_EXISTS)))
        return NN_OK;
    return gst_nn_description_add_file(description, named ? named : beside, error);
}

/* The description file is read here without its group `runtime`, whose keys depend on the element
 * that this chooses. */
static NnStatus choose_runtime(GstNnStage *stage, GstNnDescription *description, NnError *error)
{
    NN_TRY(find_model(description, error));
    NN_TRY(add_description_file(description, error));
    NN_TRY(find_model(description, error));
    const char *text = own_word(description, "element");
    if (!description->model_file && !text)
        return nn_invalid(error, "model must be set, to an .onnx or .tflite file, or its folder");
    if (!text)
        NN_TRY(gst_nn_runtime_for(description->model_file, &text, error));
    return gst_nn_stage_set_runtime(stage, text, error);
}

NnStatus gst_nn_setup_runtime(GstNnStage *stage, GstElement *owner, const GstNnSettings *settings,
                              NnError *error)
{
    g_autoptr(GstNnDescription) description = describe_settings(stage, owner, settings);
    return choose_runtime(stage, description, error);
}

/* Launch text that names its own model keeps it. Otherwise the element gets the model's file. */
static void connect_model_file(GstElement *model, GstNnDescription *description)
{
    const GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(model), "model");
    g_autofree char *own = NULL;
    if (!property || property->value_type != G_TYPE_STRING)
        return;
    g_object_get(model, "model", &own, NULL);
    if (!own || !*own)
        gst_nn_description_put_word(description, (GstNnSource){GST_NN_FROM_NNINFER, "model"},
                                    GST_NN_GROUP_RUNTIME, "model", description->model_file);
    else if (!description->model_file && g_file_test(own, G_FILE_TEST_IS_REGULAR))
        description->model_file = g_steal_pointer(&own);
}

/* Gives the description the user's settings and the description file's, the runtime's included. */
static NnStatus describe_runtime(GstNnStage *stage, GstElement *owner,
                                 const GstNnSettings *settings, NnError *error)
{
    NN_TRY(choose_runtime(stage, stage->description, error));
    GstElement *model = stage->children[GST_NN_MODEL];
    GstNnDescription *description = describe_settings(stage, owner, settings);
    description->model_file = g_steal_pointer(&stage->description->model_file);
    gst_nn_description_free(stage->description);
    stage->description = description;
    description->classes[GST_NN_GROUP_RUNTIME] = G_OBJECT_GET_CLASS(model);
    gst_nn_overrides_describe(model, GST_NN_GROUP_RUNTIME, description);
    connect_model_file(model, description);
    return add_description_file(description, error);
}

/* `metadata` stays NULL for a third-party element, which says nothing until it runs. */
static NnStatus load_model(GstNnStage *stage, GstNnStage *running, const GstStructure **metadata,
                           NnError *error)
{
    GstElement *model = stage->children[GST_NN_MODEL];
    GstNnModelInfo info;
    gst_nn_description_apply(stage->description, GST_NN_GROUP_RUNTIME, model);
    NN_TRY(gst_nn_sharer_join(stage->scheduling.sharer, model,
                              own_word(stage->description, "share"), error));
    if (!G_TYPE_CHECK_INSTANCE_TYPE(model, GST_TYPE_NN_INFERENCE))
        return NN_OK;
    if (running && G_OBJECT_TYPE(running->children[GST_NN_MODEL]) == G_OBJECT_TYPE(model)) {
        g_autoptr(GstNnSettings) ours = gst_nn_properties_get(model);
        g_autoptr(GstNnSettings) theirs = gst_nn_properties_get(running->children[GST_NN_MODEL]);
        gst_nn_settings_share_files(ours, theirs);
    }
    NN_TRY(gst_nn_stage_explain(stage, GST_NN_MODEL, gst_nn_inference_inspect(model, &info, error),
                                error));
    stage->description->inputs = info.inputs;
    stage->description->outputs = info.outputs;
    *metadata = info.metadata;
    return NN_OK;
}

/* Applies the child's fields, and checks them now, so that an error can name their source. */
static NnStatus configure(GstNnStage *stage, GstNnChild child, NnError *error)
{
    GstElement *element = stage->children[child];
    gst_nn_description_apply(stage->description, gst_nn_child_group(child), element);
    if (child == GST_NN_MODEL && !G_TYPE_CHECK_INSTANCE_TYPE(element, GST_TYPE_NN_INFERENCE))
        return NN_OK;
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(element);
    return gst_nn_stage_explain(stage, child, gst_nn_settings_load(settings, element, error),
                                error);
}

static GstEvent *make_metadata_event(const GstNnDescription *description)
{
    GstStructure *keys = gst_structure_copy(description->metadata->keys);
    if (description->labels)
        gst_structure_set(keys, GST_NN_DESCRIBED_LABELS_KEY, GST_TYPE_NN_LABEL_FILE,
                          description->labels, NULL);
    return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, keys);
}

static void log_description(const GstNnStage *stage, GstElement *owner)
{
    GST_INFO_OBJECT(owner, "the model runs on %s", stage->runtime);
    for (GstNnChild child = 0; child < GST_NN_N_CHILDREN; child++)
        for (guint i = 0; i < stage->description->fields->len; i++) {
            const GstNnField *field = stage->description->fields->pdata[i];
            g_autofree char *text = gst_nn_value_as_text(&field->value);
            if (text && field->group == gst_nn_child_group(child))
                GST_INFO_OBJECT(owner, "%s::%s=%.200s, from %s",
                                GST_OBJECT_NAME(stage->children[child]), field->property->name,
                                text, field->source.name);
        }
}

NnStatus gst_nn_setup(GstNnStage *stage, GstElement *owner, const GstNnSettings *settings,
                      GstNnStage *running, NnError *error)
{
    const GstStructure *metadata = NULL;
    g_clear_pointer(&stage->description, gst_nn_description_free);
    stage->description = describe_settings(stage, owner, settings);
    NN_TRY(describe_runtime(stage, owner, settings, error));
    NN_TRY(load_model(stage, running, &metadata, error));
    GstNnDescription *description = stage->description;
    NN_TRY(gst_nn_describe_model(description, metadata, error));
    gst_nn_description_put_number(description, from_default, GST_NN_GROUP_ATTACH, "post-messages",
                                  FALSE);
    NN_TRY(configure(stage, GST_NN_CONVERT, error));
    NN_TRY(configure(stage, GST_NN_MODEL, error));
    NN_TRY(configure(stage, GST_NN_ATTACH, error));
    NN_TRY(gst_nn_settle_outputs(stage, error));
    NN_TRY(configure(stage, GST_NN_ATTACH, error));
    stage->detects = gst_nn_description_is(description, GST_NN_GROUP_ATTACH, "task", "detect");
    if (stage->detects)
        NN_TRY(configure(stage, GST_NN_DECODE, error));
    stage->has_had_detector |= stage->detects || gst_nn_has_text_task(description);
    NN_TRY(gst_nn_schedule_settings_apply(stage, settings, error));
    log_description(stage, owner);
    g_autoptr(GstEvent) event = make_metadata_event(description);
    return gst_nn_stage_link(stage, event, error);
}
