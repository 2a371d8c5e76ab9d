// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/infer/outputs.h"

#include <math.h>

#include "gst/base/settings/names.h"
#include "gst/base/settings/numbers.h"
#include "gst/elements/infer/overrides.h"
#include "gst/elements/infer/probe.h"
#include "gst/model/families.h"
#include "gst/tasks/task.h"
#include "nn/decode/activation.h"
#include "nn/decode/formats.h"

#define GST_CAT_DEFAULT gst_nn_infer_debug

/* So many logits don't all fall between 0 and 1 by chance, so one picture settles them. */
#define MANY_CLASSES 16

static const GstNnSource from_outputs = {GST_NN_FROM_MODEL, "the model's outputs"};
static const GstNnSource from_trials = {GST_NN_FROM_MODEL, "trial runs"};

static gboolean has_task(const GstNnDescription *description, const char *task)
{
    return gst_nn_description_is(description, GST_NN_GROUP_ATTACH, "task", task);
}

gboolean gst_nn_has_text_task(const GstNnDescription *description)
{
    return has_task(description, "detect-text") || has_task(description, "read-text");
}

/* How many scores the model gives, if it gives one row of them and nothing else. Otherwise 0. */
static size_t count_scores(const GstNnSpec *outputs)
{
    const NnShape *shape = &outputs->tensors[0].shape;
    size_t count = 0;
    for (int axis = 0; axis < shape->rank && outputs->count == 1; axis++) {
        if ((count && shape->dims[axis] > 1) || (axis && shape->dims[axis] < 1))
            return 0;
        count = shape->dims[axis] > 1 ? (size_t)shape->dims[axis] : count;
    }
    return count;
}

/* Where no source names the task, only the count of labels or a decoder's shapes may show it. */
static NnStatus settle_task(GstNnDescription *description, const GstNnNaming *naming,
                            NnError *error)
{
    size_t n_scores = count_scores(&description->outputs);
    if (gst_nn_description_find(description, GST_NN_GROUP_ATTACH, "task"))
        return NN_OK;
    if (n_scores &&
        !(naming->labels && naming->labels->names->len == (gint64)n_scores + naming->offset))
        return nn_invalid(error,
                          "nothing says what the model's output of %zu values holds: set "
                          "task=classify, task=embed, or format=landmarks",
                          n_scores);
    gst_nn_description_put_word(description, from_outputs, GST_NN_GROUP_ATTACH, "task",
                                n_scores ? "classify" : "detect");
    return NN_OK;
}

/* Text has no decoder, so nnattach applies the threshold. Of the two, the higher source's holds. */
static void move_text_threshold(GstNnDescription *description)
{
    const GstNnField *given =
        gst_nn_description_find(description, GST_NN_GROUP_DECODE, "threshold");
    const GstNnField *own =
        gst_nn_description_find(description, GST_NN_GROUP_ATTACH, "text-threshold");
    if (!given)
        return;
    if (own && own->source.kind > given->source.kind)
        gst_nn_description_remove(description, GST_NN_GROUP_ATTACH, "text-threshold");
    GstNnSource source = {MAX(given->source.kind, GST_NN_FROM_USER), given->source.name};
    gst_nn_description_put_value(description, source, GST_NN_GROUP_ATTACH, "text-threshold",
                                 &given->value);
    gst_nn_description_remove(description, GST_NN_GROUP_DECODE, "threshold");
}

/* The task that a field is for, or NULL if it has a meaning for any, or for this model's. */
static const char *task_of_field(const GstNnDescription *description, const GstNnField *field)
{
    if (field->group == GST_NN_GROUP_DECODE)
        return "detect";
    if (g_str_equal(field->property->name, "dictionary"))
        return "read-text";
    return g_str_equal(field->property->name, "activation") && !has_task(description, "read-text")
               ? "classify"
               : NULL;
}

/* Whether a field for another task is a slip, rather than left over from an earlier model or from
 * a source whose task was overridden. */
static gboolean is_mistaken(const GstNnStage *stage, const GstNnField *field,
                            const GstNnField *task)
{
    const char *name = field->property->name;
    if (field->source.kind == GST_NN_FROM_FILE)
        return task->source.kind >= GST_NN_FROM_FILE;
    if (field->source.kind > GST_NN_FROM_USER ||
        gst_nn_description_is(stage->description, field->group, name, "auto"))
        return FALSE;
    /* The others have the value `auto` or NULL, but nothing unsets a threshold. */
    return g_str_equal(name, "format") || g_str_equal(name, "dictionary") ||
           g_str_equal(name, "activation") ||
           (g_str_equal(name, "threshold") && !stage->has_had_detector);
}

static NnStatus remove_fields_of_other_tasks(GstNnStage *stage, NnError *error)
{
    GstNnDescription *description = stage->description;
    const GstNnField *task = gst_nn_description_find(description, GST_NN_GROUP_ATTACH, "task");
    const GstNnField *format = gst_nn_description_find(description, GST_NN_GROUP_DECODE, "format");
    /* A detector's rows have the shape of a map, and would be drawn as one. */
    if (format && has_task(description, "segment"))
        return nn_invalid(error,
                          "task segment is for a map of classes, and by %s this is a detector, "
                          "whose masks come with its objects: leave task out",
                          format->source.name);
    for (guint i = description->fields->len; i > 0; i--) {
        const GstNnField *field = description->fields->pdata[i - 1];
        const char *needed = task_of_field(description, field);
        if (!needed || has_task(description, needed))
            continue;
        if (is_mistaken(stage, field, task))
            return nn_invalid(error,
                              "%s is for task %s, and this model's task is %s: leave it out (it "
                              "comes from %s)",
                              field->property->name, needed,
                              gst_nn_description_word(description, GST_NN_GROUP_ATTACH, "task"),
                              field->source.name);
        g_ptr_array_remove_index(description->fields, i - 1);
    }
    return NN_OK;
}

static int get_int(const GstNnDescription *description, const char *name, int otherwise)
{
    const GstNnField *field = gst_nn_description_find(description, GST_NN_GROUP_DECODE, name);
    g_auto(GValue) number = G_VALUE_INIT;
    return field && g_value_transform(&field->value, g_value_init(&number, G_TYPE_INT))
               ? g_value_get_int(&number)
               : otherwise;
}

static int format_named(const char *name)
{
    int format = 0;
    while (!g_str_equal(nn_format_names[format], name))
        format++;
    return format;
}

/* Broken text gives an empty list, and nndetect reports it. */
static double *parse_list(const GstNnDescription *description, const char *name, NnValue *value)
{
    double *list = NULL;
    gst_nn_parse_numbers(name, gst_nn_description_word(description, GST_NN_GROUP_DECODE, name),
                         &list, &value->count, NULL);
    value->list = list;
    value->is_set = value->count > 0;
    return list;
}

/* Replaces `auto`, unless the named format would read the tensors in another order. */
static void record_format(GstNnDescription *description, const NnModelOutput *output,
                          const NnReading *reading)
{
    const GstNnField *format = gst_nn_description_find(description, GST_NN_GROUP_DECODE, "format");
    NnReading named;
    if (!reading->evidence || (format && format->source.kind == GST_NN_FROM_CHILD) ||
        nn_format_read(format_named(reading->name), reading->is_transposed, output, &named, NULL) !=
            NN_OK ||
        named.may_swap != reading->may_swap || named.is_transposed != reading->is_transposed)
        return;
    GstNnSource source = {GST_NN_FROM_MODEL, reading->evidence};
    gst_nn_description_remove(description, GST_NN_GROUP_DECODE, "format");
    gst_nn_description_put_word(description, source, GST_NN_GROUP_DECODE, "format", reading->name);
    if (reading->is_transposed)
        gst_nn_description_put_number(description, source, GST_NN_GROUP_DECODE, "transposed", TRUE);
    /* Fractions would show that the choice was wrong, and a named format takes them. */
    if (reading->needs_pixels && !named.needs_pixels && !reading->decoder->task)
        gst_nn_description_put_number(description, source, GST_NN_GROUP_DECODE, "normalized",
                                      FALSE);
}

/* Ultralytics' tasks can have one another's shapes, and nndetect checks the values of a format that
 * it has chosen more strictly than a named one's. So where the shapes are the only evidence, the
 * format is only printed, and nndetect chooses it again. */
static void leave_choice_to_decoder(GstNnStage *stage, const NnReading *reading)
{
    GstNnDescription *description = stage->description;
    GstNnField *format = gst_nn_description_find(description, GST_NN_GROUP_DECODE, "format");
    if (!format || !reading->decoder || !reading->evidence || reading->is_confirmed ||
        reading->is_named || !reading->decoder->task || format->is_applied)
        return;
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_set_enum(g_value_init(&value, format->property->value_type), format_named("auto"));
    gst_nn_overrides_replace(stage->children[GST_NN_DECODE], "format", &value);
    format->is_applied = TRUE;
}

/* Reads the trial's outputs as nndetect will read the stream's. */
static NnStatus read_format(GstNnDescription *description, const GstNnProbe *probe,
                            const GstNnNaming *naming, NnReading *reading, NnError *error)
{
    NnModelOutput output = {.tensors = probe->outputs.tensors,
                            .n_tensors = probe->outputs.count,
                            .model = description->metadata->info};
    g_autofree double *anchors G_GNUC_UNUSED = parse_list(description, "anchors", &output.anchors);
    g_autofree double *scales G_GNUC_UNUSED =
        parse_list(description, "box-scales", &output.box_scales);
    NnModelInfo *model = &output.model;
    int n_keypoints = get_int(description, "keypoints", (int)model->n_keypoints);
    if ((size_t)n_keypoints != model->n_keypoints) {
        model->n_keypoints = n_keypoints;
        model->keypoint_size = 0;
    }
    model->input_width = probe->size.width;
    model->input_height = probe->size.height;
    model->n_labels = gst_nn_naming_count_classes(naming);
    int format = get_int(description, "format", format_named("auto"));
    bool is_transposed = get_int(description, "transposed", FALSE);
    NnStatus status = nn_format_read(format, is_transposed, &output, reading, error);
    /* labels=coco has three counts. The usual one may still settle what the shapes leave open. */
    if (status != NN_OK && naming->labels && naming->labels->follows_model) {
        model->n_labels = naming->labels->names->len;
        status = nn_format_read(format, is_transposed, &output, reading, NULL);
    }
    if (status == NN_OK)
        record_format(description, &output, reading);
    return status;
}

static gboolean has_empty_output(const GstNnSpec *outputs)
{
    for (int i = 0; i < outputs->count; i++)
        if (outputs->tensors[i].is_empty)
            return TRUE;
    return FALSE;
}

/* A family's IoU is for the formats that need suppression. Setting it would turn it on for all. */
static void keep_suppression_off(GstNnDescription *description)
{
    const GstNnField *iou = gst_nn_description_find(description, GST_NN_GROUP_DECODE, "iou");
    if (iou && iou->source.kind >= GST_NN_FROM_FAMILY)
        gst_nn_description_remove(description, GST_NN_GROUP_DECODE, "iou");
}

static gboolean has_normalization_from_user(const GstNnDescription *description)
{
    static const char *const names[] = {"recipe", "config", "pixel-scale", "mean", "std"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const GstNnField *field =
            gst_nn_description_find(description, GST_NN_GROUP_CONVERT, names[i]);
        if (field && field->source.kind < GST_NN_FROM_FAMILY)
            return TRUE;
    }
    return FALSE;
}

/* A detector that gets another model's preprocessing finds nothing, or other objects. */
static NnStatus check_family(const GstNnDescription *description, const NnReading *reading,
                             NnError *error)
{
    const char *family = gst_nn_description_word(description, GST_NN_GROUP_MODEL, "family");
    const GstNnField *recipe =
        gst_nn_description_find(description, GST_NN_GROUP_CONVERT, family ? "recipe" : "config");
    const NnDecoder *decoder = reading->decoder;
    /* Ultralytics' own formats all take the yolo family's values. */
    if (!recipe || g_strcmp0(family, reading->name) == 0 || decoder->task ||
        has_normalization_from_user(description))
        return NN_OK;
    if (g_strv_contains(gst_nn_family_names(), reading->name))
        return nn_invalid(
            error,
            "the preprocessing from %s doesn't fit \"%s\", whose output has format %s: set "
            "family=%s. If this export takes other values, set convert::recipe",
            recipe->source.name, description->model_file, reading->name, reading->name);
    if (family && description->metadata->tflite.has_normalization &&
        (decoder == &nn_decoder_ssd || decoder == &nn_decoder_ssd_anchors))
        return nn_invalid(error,
                          "family=%s doesn't fit \"%s\", whose output has format %s, and whose "
                          "metadata gives its preprocessing: leave family out",
                          family, description->model_file, reading->name);
    return NN_OK;
}

/* YOLOv7's heads have the shapes of YOLOv5's, and other anchors. Only the file's name hints at it.
 */
static NnStatus check_anchors(const GstNnDescription *description, const NnReading *reading,
                              NnError *error)
{
    g_autofree char *name = g_path_get_basename(description->model_file);
    if (reading->decoder != &nn_decoder_yolov5_heads || reading->is_named || !reading->evidence ||
        !g_regex_match_simple("yolo.?v?7", name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return NN_OK;
    return nn_invalid(
        error,
        "model \"%s\" may be a YOLOv7, and its outputs don't show its anchors: set "
        "decode::anchors=12,16,19,36,40,28,36,75,76,55,72,146,142,110,192,243,459,401 for "
        "YOLOv7's, or format=yolov5-heads for YOLOv5's, which YOLOv7-tiny has too",
        description->model_file);
}

/* Leaves the format to nndetect where a trial can't settle it. `reading` then stays zeroed. */
static NnStatus settle_format(GstNnStage *stage, const GstNnNaming *naming, NnReading *reading,
                              NnError *error)
{
    GstNnDescription *description = stage->description;
    g_auto(GstNnProbe) probe = {0};
    NnReading found;
    gboolean has_run = gst_nn_probe_init(&probe, stage) && gst_nn_probe_run(&probe, 0);
    /* Only a model that has chosen its own detections can give none. */
    gboolean is_end_to_end = has_run && has_empty_output(&probe.outputs);
    if (has_run && !is_end_to_end) {
        NnStatus status = read_format(description, &probe, naming, &found, error);
        /* The video's own size may still show what the trial's size leaves open. */
        if (status != NN_OK && gst_nn_description_has_fixed_size(description))
            return gst_nn_stage_explain(stage, GST_NN_DECODE, status, error);
        if (status == NN_OK)
            *reading = found;
    }
    if (reading->decoder && description->model_file) {
        NN_TRY(check_family(description, reading, error));
        NN_TRY(check_anchors(description, reading, error));
    }
    leave_choice_to_decoder(stage, reading);
    const NnDecoder *decoder =
        reading->decoder ? reading->decoder
                         : nn_format_decoder(get_int(description, "format", format_named("auto")));
    if (decoder ? decoder->suppression == NN_SUPPRESS_ON_REQUEST
                : is_end_to_end || description->metadata->info.is_end_to_end)
        keep_suppression_off(description);
    return NN_OK;
}

/* nndetect must know the classes too, or others would fill its rows. It takes only numbers. */
static void put_class_numbers(GstNnDescription *description, const GstNnSelection *selection,
                              const GstNnNaming *naming)
{
    g_auto(GStrv) items = gst_nn_split_names(
        gst_nn_description_word(description, GST_NN_GROUP_ATTACH, "classes"), ',');
    g_autoptr(GString) numbers = g_string_new(NULL);
    for (char **item = items; *item; item++)
        if (g_ascii_string_to_unsigned(*item, 10, 0, G_MAXINT, NULL, NULL))
            g_string_append_printf(numbers, ",%s", *item);
    for (guint i = 0; selection && naming->labels && i < naming->labels->names->len; i++) {
        gint64 class = (gint64)i - naming->offset;
        if (class >= 0 && class <= G_MAXINT && gst_nn_selection_has(selection, naming, (int)class))
            g_string_append_printf(numbers, ",%d", (int)class);
    }
    if (numbers->len)
        gst_nn_description_put_word(description, (GstNnSource){GST_NN_FROM_NNINFER, "classes"},
                                    GST_NN_GROUP_DECODE, "classes", numbers->str + 1);
}

static NnStatus settle_detector(GstNnStage *stage, const GstNnSelection *selection,
                                GstNnNaming *naming, NnError *error)
{
    GstNnDescription *description = stage->description;
    NnReading reading = {0};
    NN_TRY(settle_format(stage, naming, &reading, error));
    gst_nn_description_put_word(description, (GstNnSource){GST_NN_FROM_NNINFER, "the default"},
                                GST_NN_GROUP_DECODE, "format", "auto");
    /* Without a reading, only labels that fit any count show which numbers the classes have. */
    NnClassRange classes = {reading.n_classes, reading.counts_from_one};
    NnStatus status = gst_nn_naming_fit_detector(naming, classes, description->metadata, error);
    if (status == NN_OK)
        put_class_numbers(description, selection, naming);
    return reading.decoder ? gst_nn_stage_explain(stage, GST_NN_ATTACH, status, error) : NN_OK;
}

/* Trials can prove that outputs are logits, but not that they never will be. Left unset, nnattach
 * reads probabilities the same way, and refuses a value that disproves them. */
static void leave_to_be_checked(GstNnDescription *description, const char *name)
{
    gst_nn_description_find(description, GST_NN_GROUP_ATTACH, name)->is_applied = TRUE;
}

static void settle_activation(GstNnStage *stage)
{
    g_auto(GstNnProbe) probe = {0};
    NnActivation verdict = NN_ACTIVATION_AUTO;
    if (gst_nn_description_find(stage->description, GST_NN_GROUP_ATTACH, "activation") ||
        !gst_nn_probe_init(&probe, stage))
        return;
    for (int picture = 0; picture < GST_NN_N_PROBE_PICTURES; picture++) {
        size_t count = 0;
        g_autofree double *values =
            gst_nn_probe_run(&probe, picture) ? gst_nn_probe_read_output(&probe, &count) : NULL;
        if (!values)
            return;
        verdict = nn_activation_judge(verdict, probe.outputs.tensors, values, count);
        if (verdict != NN_ACTIVATION_AUTO &&
            (verdict != NN_ACTIVATION_NONE || count >= MANY_CLASSES))
            break;
    }
    if (verdict == NN_ACTIVATION_AUTO)
        return;
    gst_nn_description_put_word(stage->description, from_trials, GST_NN_GROUP_ATTACH, "activation",
                                nn_activation_names[verdict]);
    if (verdict == NN_ACTIVATION_NONE)
        leave_to_be_checked(stage->description, "activation");
}

static NnStatus settle_classifier(GstNnStage *stage, GstNnNaming *naming, NnError *error)
{
    size_t n_scores = count_scores(&stage->description->outputs);
    NnShape shape = {2, {1, (gint64)n_scores}};
    NnStatus status = n_scores ? gst_nn_naming_fit_scores(naming, n_scores, &shape, error) : NN_OK;
    NN_TRY(gst_nn_stage_explain(stage, GST_NN_ATTACH, status, error));
    settle_activation(stage);
    return NN_OK;
}

/* One value for each pixel, which may be a logit or a probability. Plain integers are classes. */
static gboolean may_be_mask(const NnTensor *tensor)
{
    int n_long_axes = 0;
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        n_long_axes += tensor->shape.dims[axis] > 1;
    return n_long_axes <= 2 && (nn_type_is_float(tensor->type) || tensor->quant.scale);
}

static void settle_mask_threshold(GstNnStage *stage)
{
    GstNnDescription *description = stage->description;
    g_auto(GstNnProbe) probe = {0};
    gboolean has_fractions = FALSE, has_negatives = FALSE, exceeds_one = FALSE;
    if (gst_nn_description_find(description, GST_NN_GROUP_ATTACH, "mask-threshold") ||
        !may_be_mask(description->outputs.tensors) || !gst_nn_probe_init(&probe, stage))
        return;
    for (int picture = 0; picture < GST_NN_N_PROBE_PICTURES && !(has_fractions && has_negatives);
         picture++) {
        size_t count = 0;
        g_autofree double *values =
            gst_nn_probe_run(&probe, picture) ? gst_nn_probe_read_output(&probe, &count) : NULL;
        if (!values || !may_be_mask(probe.outputs.tensors))
            return;
        double tolerance = 1e-3 + probe.outputs.tensors[0].quant.scale;
        for (size_t i = 0; i < count; i++) {
            has_fractions |= fabs(values[i] - rint(values[i])) > 1e-3;
            has_negatives |= values[i] < -tolerance;
            exceeds_one |= values[i] > 1 + tolerance;
        }
    }
    /* Whole numbers may be classes, and positive ones may be a mask from 0 to 255. nnattach judges
     * those by the real output. */
    if (!has_fractions || (exceeds_one && !has_negatives))
        return;
    gst_nn_description_put_number(description, from_trials, GST_NN_GROUP_ATTACH, "mask-threshold",
                                  has_negatives ? 0 : 0.5);
    if (!has_negatives)
        leave_to_be_checked(description, "mask-threshold");
}

NnStatus gst_nn_settle_outputs(GstNnStage *stage, NnError *error)
{
    GstNnDescription *description = stage->description;
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(stage->children[GST_NN_ATTACH]);
    NN_TRY(gst_nn_settings_load(settings, stage->children[GST_NN_ATTACH], error));
    const GstNnAttachSettings *loaded = gst_nn_settings_loaded(settings);
    GstNnNaming naming = loaded->naming;
    if (!naming.labels && description->labels) {
        naming.labels = description->labels;
        naming.path = description->labels->source;
    }
    NN_TRY(gst_nn_stage_explain(stage, GST_NN_ATTACH,
                                gst_nn_selection_check(loaded->selection, &naming, error), error));
    NN_TRY(settle_task(description, &naming, error));
    if (gst_nn_has_text_task(description))
        move_text_threshold(description);
    NN_TRY(remove_fields_of_other_tasks(stage, error));
    if (has_task(description, "detect"))
        return settle_detector(stage, loaded->selection, &naming, error);
    if (has_task(description, "classify"))
        return settle_classifier(stage, &naming, error);
    if (has_task(description, "segment"))
        settle_mask_threshold(stage);
    return NN_OK;
}
