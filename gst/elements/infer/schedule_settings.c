// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/infer/schedule_settings.h"

#include "gst/base/settings/properties.h"
#include "nn/motion/detector.h"

void gst_nn_schedule_settings_add(gpointer element_class, GstNnSchema *schema)
{
    GParamSpec *properties[] = {
        gst_nn_bool_property("motion",
                             "Skip a frame that looks like the last one that the model saw, and "
                             "keep that one's results",
                             FALSE),
        gst_nn_double_property(
            "motion-threshold",
            "The change in a small patch of the picture that counts as motion, in levels of 255",
            "above 0, up to 255", NN_MOTION_THRESHOLD),
        gst_nn_double_property("max-load",
                               "On live video, the share of the time for which the model may run",
                               "above 0, up to 1", 1),
        gst_nn_bool_property("per-track",
                             "Run the model on a tracked object only until its answers agree, and "
                             "cache the outcome until the object has grown by a fifth",
                             FALSE),
        gst_nn_bool_property("follow",
                             "Crop a tracked object by its last landmarks, and keep the object as "
                             "long as the landmark model finds it",
                             TRUE),
        gst_nn_bool_property("smooth", "Smooth a tracked object's landmarks over time", TRUE),
        gst_nn_bool_property(
            "wait",
            "On live video, send only the frames that the model ran on, each with its own result",
            FALSE),
        gst_nn_text_property("share",
                             "A group's name; the elements of one process that are in the same "
                             "group use one loaded model",
                             NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(element_class, schema, properties[i]);
}

gboolean gst_nn_is_schedule_setting(const char *name)
{
    static const char *const names[] = {"motion", "motion-threshold", "max-load", "per-track",
                                        "follow", "smooth",           "wait",     NULL};
    return g_strv_contains(names, name);
}

const GValue *gst_nn_schedule_setting(const GstNnStage *stage, const GstNnSettings *settings,
                                      const char *name)
{
    const GstNnField *field =
        gst_nn_settings_is_set(settings, name)
            ? NULL
            : gst_nn_description_find(stage->description, GST_NN_GROUP_MODEL, name);
    return field ? &field->value : gst_nn_settings_value(settings, name);
}

static gboolean is_on(const GstNnStage *stage, const GstNnSettings *settings, const char *name)
{
    return g_value_get_boolean(gst_nn_schedule_setting(stage, settings, name));
}

static NnStatus check_per_track(const GstNnStage *stage, NnError *error)
{
    const char *task = gst_nn_description_word(stage->description, GST_NN_GROUP_ATTACH, "task");
    gboolean has_regions = FALSE;
    g_object_get(stage->children[GST_NN_CONVERT], "regions", &has_regions, NULL);
    if (!has_regions)
        return nn_invalid(error, "per-track is for a model that runs on an earlier one's objects: "
                                 "set regions=true or region-type");
    if (!g_strv_contains((const char *const[]){"classify", "embed", "read-text", NULL}, task))
        return nn_invalid(error,
                          "per-track is for classes, embeddings and text, which stay true while an "
                          "object moves, and this model's task is %s: set interval instead",
                          task);
    return NN_OK;
}

NnStatus gst_nn_schedule_settings_apply(GstNnStage *stage, const GstNnSettings *settings,
                                        NnError *error)
{
    const char *family = gst_nn_description_word(stage->description, GST_NN_GROUP_MODEL, "family");
    const GstNnCropRecipe *recipe = stage->detects ? gst_nn_crop_recipe_for(family) : NULL;
    double max_load = g_value_get_double(gst_nn_schedule_setting(stage, settings, "max-load"));
    const GstNnScheduleRules rules = {
        .motion = is_on(stage, settings, "motion"),
        .motion_threshold =
            g_value_get_double(gst_nn_schedule_setting(stage, settings, "motion-threshold")),
        .per_track = is_on(stage, settings, "per-track"),
        .recipe = recipe,
        .follow = recipe && is_on(stage, settings, "follow"),
        .smooth = stage->detects && is_on(stage, settings, "smooth")};
    if (!(rules.motion_threshold > 0 && rules.motion_threshold <= 255))
        return nn_invalid(
            error, "motion-threshold %g must be above 0 and at most 255: it is in levels of 255",
            rules.motion_threshold);
    if (!(max_load > 0 && max_load <= 1))
        return nn_invalid(error,
                          "max-load %g must be above 0 and at most 1: it is a fraction of the time",
                          max_load);
    if (rules.per_track)
        NN_TRY(check_per_track(stage, error));
    gst_nn_scheduling_set_rules(&stage->scheduling, &rules, max_load);
    gst_nn_pairing_set_wait(stage->scheduling.attach, is_on(stage, settings, "wait"));
    return NN_OK;
}
