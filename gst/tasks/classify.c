// SPDX-License-Identifier: LGPL-2.1-or-later
/* A classifier's one row of scores or logits. */
#include "gst/base/types.h"
#include "gst/tasks/scores.h"
#include "gst/tasks/task.h"

static void add_options(gpointer element_class, GstNnSchema *schema)
{
    gst_nn_add_property(
        element_class, schema,
        gst_nn_int_property("top-k", "For task classify, how many of the best classes to give",
                            "1 to 262144", 1));
    gst_nn_add_property(element_class, schema,
                        gst_nn_enum_property(
                            "activation",
                            "For tasks classify and read-text, what turns the model's outputs into "
                            "scores; with auto, a classifier gets a softmax unless its first "
                            "outputs all lie from 0 to 1",
                            gst_nn_enum_type("GstNnActivation", nn_activation_names, NULL),
                            NN_ACTIVATION_AUTO));
}

static NnStatus load_options(GstElement *element, GstNnSettings *settings,
                             GstNnAttachSettings *loaded, NnError *error)
{
    int top_k = loaded->classify.top_k = gst_nn_settings_int(settings, "top-k");
    loaded->classify.activation = gst_nn_settings_int(settings, "activation");
    if (top_k < 1 || top_k > GST_NN_MAX_RANKED)
        return nn_invalid(error, "top-k %d is outside 1..%d", top_k, GST_NN_MAX_RANKED);
    return NN_OK;
}

static gboolean is_one_row(const NnTensor *tensor)
{
    return gst_nn_score_shape(&tensor->shape).n_rows == 1;
}

static gboolean has_plain_integers(const NnTensor *tensor)
{
    return nn_type_is_integer(tensor->type) && !tensor->quant.scale;
}

static NnStatus check(const GstNnSpec *spec, NnError *error)
{
    const NnTensor *scores = spec->tensors;
    if (!is_one_row(scores))
        return nn_invalid(error,
                          "task classify needs one row of scores, and the tensor is %s: a batch "
                          "needs nnunbatch first. Otherwise set another task, or pick the scores "
                          "with the runtime's property outputs (model::outputs on nninfer)",
                          nn_tensor_text(scores).text);
    if (has_plain_integers(scores))
        return nn_invalid(error,
                          "task classify needs scores, and the tensor is %s with no scale: put an "
                          "nncast with input-quant-scale and dtype=float32 after the model",
                          nn_tensor_text(scores).text);
    for (const NnTensor *other = scores + 1; other < scores + spec->count; other++)
        if (is_one_row(other) && !has_plain_integers(other))
            return nn_invalid(
                error,
                "task classify reads one row of scores, and the model gives both %s "
                "(%s) and %s (%s): pick one with the runtime's property outputs "
                "(model::outputs on nninfer)",
                nn_shape_text(&scores->shape).text, scores->name ? scores->name : "unnamed",
                nn_shape_text(&other->shape).text, other->name ? other->name : "unnamed");
    return NN_OK;
}

static const NnCalibration *find_calibration(const GstNnTaskPlan *plan)
{
    return plan->metadata && plan->metadata->info.calibration.count
               ? &plan->metadata->info.calibration
               : NULL;
}

static NnStatus plan_classify(GstNnTaskPlan *plan, NnError *error)
{
    const NnShape *shape = &plan->spec.tensors[0].shape;
    const NnCalibration *calibration = find_calibration(plan);
    size_t count = nn_shape_count(shape);
    if (plan->metadata && *plan->metadata->decoding_fault.message)
        return nn_invalid(error, "%s", plan->metadata->decoding_fault.message);
    /* A line break at the end of its file reads as one more class, with no curve. */
    if (calibration && calibration->count != count &&
        (calibration->count != count + 1 || calibration->curves[count].is_set))
        return nn_invalid(error,
                          "the model's metadata calibrates %zu scores, and its output has %zu",
                          calibration->count, count);
    return gst_nn_naming_fit_scores(&plan->naming, count, shape, error);
}

static NnStatus refuse_score(double score, size_t count, NnError *error)
{
    return nn_invalid(
        error,
        "the model's outputs are being read as scores, and one is %g, outside 0 to 1: "
        "if they are logits, set activation=%s",
        score, count > 1 ? "softmax" : "sigmoid");
}

static NnStatus settle_activation(const GstNnTaskInput *input, const double *values, size_t count,
                                  NnError *error)
{
    const NnTensor *tensor = input->plan->spec.tensors;
    NnActivation *verdict = &input->verdicts->activation;
    if (*verdict == NN_ACTIVATION_AUTO)
        *verdict = nn_activation_judge(NN_ACTIVATION_AUTO, tensor, values, count);
    for (size_t i = 0; i < count && *verdict == NN_ACTIVATION_NONE; i++)
        if (nn_activation_judge(*verdict, tensor, values + i, 1) != *verdict)
            return refuse_score(values[i], count, error);
    return NN_OK;
}

static NnStatus make_scores(const GstNnTaskInput *input, double *values, size_t count,
                            NnError *error)
{
    const GstNnTaskPlan *plan = input->plan;
    NnActivation activation = plan->settings->classify.activation;
    if (activation == NN_ACTIVATION_AUTO) {
        NN_TRY(settle_activation(input, values, count, error));
        activation = input->verdicts->activation;
    }
    nn_activate(activation, values, count);
    const NnCalibration *calibration = find_calibration(plan);
    for (size_t i = 0; i < count && calibration; i++)
        values[i] = nn_calibrate(calibration, i, values[i]);
    return NN_OK;
}

static bool is_selected(const void *context, int class)
{
    const GstNnTaskPlan *plan = context;
    return gst_nn_selection_has(plan->settings->selection, &plan->naming, class);
}

static NnStatus add_best_classes(const GstNnTaskPlan *plan, const double *scores, size_t n_classes,
                                 GstNnObject *whole, NnError *error)
{
    size_t top_k = MIN((size_t)plan->settings->classify.top_k, n_classes), count = 0;
    g_autofree NnRanked *ranked = g_new(NnRanked, 2 * top_k);
    NnRanking ranking = {.items = ranked, .capacity = top_k};
    gst_nn_rank_scores(&(NnTensor){NN_FLOAT64, {2, {1, (int64_t)n_classes}}}, scores, 0,
                       plan->settings->selection ? is_selected : NULL, plan, &ranking);
    for (size_t i = 0; i < ranking.count; i++)
        if (scores[ranked[i].index] > 1.01 + plan->spec.tensors[0].quant.scale)
            return refuse_score(scores[ranked[i].index], n_classes, error);
    GstNnClass *classes = g_new(GstNnClass, ranking.count);
    g_autoptr(GStringChunk) labels = g_string_chunk_new(256);
    while (ranking.count) {
        char digits[24];
        int class = (int)nn_ranking_pop(&ranking).index;
        classes[count++] = (GstNnClass){
            .label = g_string_chunk_insert(labels, gst_nn_naming_get(&plan->naming, class, digits)),
            .number = class,
            .score = scores[class]};
    }
    if (count)
        gst_nn_object_take_part(whole, &gst_nn_classes_kind, gst_nn_classes_new(classes, count),
                                NULL);
    g_free(classes);
    return NN_OK;
}

static NnStatus read_classes(const GstNnTaskInput *input, const void *data,
                             GstNnDetections *detections, NnError *error)
{
    const GstNnTaskPlan *plan = input->plan;
    size_t count = nn_shape_count(&plan->spec.tensors[0].shape);
    g_autofree double *scores = g_try_new(double, count + 1);
    if (!scores)
        return nn_fail(error, NN_NO_MEMORY, "out of memory for %zu scores", count);
    gst_nn_read_doubles(plan->spec.tensors, data, 0, count, scores);
    NN_TRY(make_scores(input, scores, count, error));
    if (gst_nn_naming_is_binary(&plan->naming, count)) {
        NN_TRY(gst_nn_split_binary_score(*scores, scores, error));
        count = 2;
    }
    return add_best_classes(plan, scores, count, detections->results->whole, error);
}

const GstNnTask gst_nn_classify_task = {
    .has_classes = TRUE,
    .takes_tiles = TRUE,
    .add_options = add_options,
    .load_options = load_options,
    .check = check,
    .plan = plan_classify,
    .read = read_classes,
};
