// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tasks/task.h"

#include "gst/base/origin.h"
#include "gst/base/types.h"
#include "gst/tasks/scores.h"

/* A row's position is the value of the property `task`, so new ones go last. */
static const char *const names[] = {"detect",      "classify",  "segment", "embed",
                                    "detect-text", "read-text", NULL};
static const GstNnTask *const tasks[] = {&gst_nn_detect_task,      &gst_nn_classify_task,
                                         &gst_nn_segment_task,     &gst_nn_embed_task,
                                         &gst_nn_detect_text_task, &gst_nn_read_text_task};
G_STATIC_ASSERT(G_N_ELEMENTS(names) == G_N_ELEMENTS(tasks) + 1);

void gst_nn_tasks_add_properties(gpointer element_class, GstNnSchema *schema)
{
    gst_nn_naming_add_properties(element_class, schema);
    gst_nn_add_property(
        element_class, schema,
        gst_nn_enum_property(
            "task",
            "What the tensors hold: nndetect's rows, a classifier's scores, a map "
            "of classes, an embedding, a map of text, or a text recognizer's scores",
            gst_nn_enum_type("GstNnTask", names, NULL), 0));
    gst_nn_add_property(
        element_class, schema,
        gst_nn_text_property(
            "classes",
            "The names or numbers of the classes to keep, with commas between; if unset, all",
            NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        if (tasks[i]->add_options)
            tasks[i]->add_options(element_class, schema);
}

const GstNnTask *gst_nn_task_of(const GstNnSettings *settings)
{
    return tasks[gst_nn_settings_int(settings, "task")];
}

NnStatus gst_nn_tasks_load(GstElement *element, GstNnSettings *settings, gpointer data,
                           NnError *error)
{
    GstNnAttachSettings *loaded = data;
    loaded->task = gst_nn_task_of(settings);
    loaded->selection = gst_nn_settings_own(
        settings, gst_nn_selection_parse(gst_nn_settings_text(settings, "classes")),
        (GDestroyNotify)gst_nn_selection_free);
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        if (tasks[i]->load_options)
            NN_TRY(tasks[i]->load_options(element, settings, loaded, error));
    NN_TRY(gst_nn_naming_load(element, settings, &loaded->naming, error));
    /* Without a file, the names may still come with the model. */
    return loaded->naming.labels ? gst_nn_selection_check(loaded->selection, &loaded->naming, error)
                                 : NN_OK;
}

NnStatus gst_nn_task_plan(const GstNnAttachSettings *settings, const GstCaps *caps,
                          const GstNnMetadata *metadata, GstNnTaskPlan *plan, NnError *error)
{
    *plan = (GstNnTaskPlan){.settings = settings, .metadata = metadata, .naming = settings->naming};
    NN_TRY(gst_nn_spec_from_caps(&plan->spec, caps, error));
    NN_TRY(settings->task->check(&plan->spec, error));
    if (settings->task->has_classes)
        NN_TRY(gst_nn_naming_add_metadata(&plan->naming, metadata, error));
    if (settings->task->plan)
        NN_TRY(settings->task->plan(plan, error));
    return gst_nn_selection_check(settings->selection, &plan->naming, error);
}

static GQuark condensed_quark(void)
{
    return g_quark_from_static_string("gst-nn-condensed");
}

NnStatus gst_nn_task_condense(const GstNnAttachSettings *settings, const GstNnSpec *spec,
                              GstBuffer **buffer, NnError *error)
{
    g_auto(GstNnMappedTensor) first = {0};
    GBytes *condensed = NULL;
    NnKernels kernels;
    if (!settings->task->condense)
        return NN_OK;
    NN_TRY(settings->task->check(spec, error));
    NN_TRY(nn_kernels_choose(&kernels, error));
    NN_TRY(gst_nn_map_tensor(&first, *buffer, spec, 0, error));
    NN_TRY(
        settings->task->condense(settings, &kernels, spec->tensors, first.data, &condensed, error));
    g_autoptr(GstBuffer) tensors = *buffer;
    *buffer = gst_nn_stub_new(tensors);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(*buffer), condensed_quark(), condensed,
                              (GDestroyNotify)g_bytes_unref);
    return NN_OK;
}

NnStatus gst_nn_task_read(const GstNnTaskInput *input, GstNnDetections *detections, NnError *error)
{
    const GstNnTaskPlan *plan = input->plan;
    const GstNnTask *task = plan->settings->task;
    GBytes *condensed =
        gst_mini_object_get_qdata(GST_MINI_OBJECT(input->buffer), condensed_quark());
    /* With only one of the two, the task has changed since this result arrived. */
    if (condensed || task->condense)
        return condensed && task->condense ? task->read(input, condensed, detections, error)
                                           : NN_OK;
    g_auto(GstNnMappedTensor) first = {0};
    NN_TRY(gst_nn_map_tensor(&first, input->buffer, &plan->spec, 0, error));
    NN_TRY(gst_nn_check_not_all_nan(plan->spec.tensors, first.data, error));
    return task->read(input, first.data, detections, error);
}
