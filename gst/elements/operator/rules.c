// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/operator/rules.h"

#include <string.h>

#include "gst/base/transform/workers.h"
#include "gst/elements/operator/attributes.h"
#include "gst/model/file.h"
#include "gst/model/weights.h"

void gst_nn_rules_add_properties(GstNnTransformClass *klass, const NnOp *op)
{
    gst_nn_attributes_add(klass, op);
    gst_nn_input_add_properties(klass);
    gst_nn_transform_add_property(
        klass, gst_nn_int_property("n-threads", GST_NN_THREADS_HELP, GST_NN_THREADS_RANGE, 1));
    if (nn_op_takes_request(op)) {
        gst_nn_transform_add_property(
            klass, gst_nn_enum_property("dtype",
                                        "The output's type; auto is downstream's, else float32 for "
                                        "integer input and the input's for float",
                                        GST_NN_TYPE_DTYPE, 0));
        gst_nn_transform_add_property(
            klass,
            gst_nn_double_property(
                "quant-scale", "What one step of an integer output stands for; 0 is downstream's",
                "at least 0", 0));
        gst_nn_transform_add_property(
            klass,
            gst_nn_follows_stream(gst_nn_int_property(
                "zero-point", "The integer that stands for 0 in the output; if unset, downstream's",
                GST_NN_ZERO_POINT_RANGE, 0)));
    }
    for (int i = 0; i < nn_op_param_count(op); i++)
        gst_nn_transform_add_property(
            klass, gst_nn_text_property(op->params[i].name, op->params[i].help, NULL));
    if (nn_op_param_count(op)) {
        gst_nn_transform_add_property(
            klass, gst_nn_text_property(
                       "weights",
                       "A safetensors file with the parameters that aren't given as lists", NULL));
        gst_nn_transform_add_property(
            klass,
            gst_nn_text_property(
                "prefix", "The layer's name in the weights file, such as layer1.0.bn1", NULL));
    }
}

static NnStatus read_weights(GstElement *element, const GstNnSettings *settings, gpointer *content,
                             NnError *error)
{
    return gst_nn_weights_read(gst_nn_settings_text(settings, "weights"),
                               gst_nn_settings_text(settings, "prefix"),
                               gst_nn_operator_get_op(element), (GstNnWeights **)content, error);
}

static NnStatus load_params(GstElement *element, GstNnSettings *settings, GstNnRules *rules,
                            NnError *error)
{
    static const GstNnFileKind weights_file = {
        {"weights", "prefix"}, read_weights, (GDestroyNotify)gst_nn_weights_free};
    const NnOp *op = rules->op;
    for (int i = 0; i < nn_op_param_count(op); i++)
        NN_TRY(gst_nn_settings_list(settings, op->params[i].name, &rules->params[i].values,
                                    &rules->params[i].count, error));
    const char *path = gst_nn_settings_text(settings, "weights"),
               *prefix = gst_nn_settings_text(settings, "prefix");
    if (!path)
        return prefix
                   ? nn_invalid(error,
                                "prefix \"%s\" is set, and needs weights, the file that it is in",
                                prefix)
                   : NN_OK;
    const GstNnWeights *weights = NULL;
    NN_TRY(gst_nn_settings_read_file(settings, element, &weights_file, &weights, error));
    rules->unused_weights = path;
    for (int i = 0; i < nn_op_param_count(op); i++) {
        if (rules->params[i].count)
            continue;
        NN_TRY(gst_nn_blame_file(gst_nn_weights_get(weights, i, &rules->params[i], error),
                                 "weights", path, error));
        if (rules->params[i].count)
            rules->unused_weights = NULL;
    }
    return NN_OK;
}

NnStatus gst_nn_rules_load(GstElement *element, GstNnSettings *settings, gpointer loaded,
                           NnError *error)
{
    GstNnRules *rules = loaded;
    const NnOp *op = rules->op = gst_nn_operator_get_op(element);
    NN_TRY(gst_nn_attributes_load(settings, op, rules->attrs, error));
    rules->input = gst_nn_input_load(settings);
    rules->n_threads = gst_nn_settings_int(settings, "n-threads");
    if (nn_op_takes_request(op)) {
        NnType type = gst_nn_settings_int(settings, "dtype");
        rules->request = (NnFormatRequest){
            .type = type,
            .type_is_users = type != NN_TYPE_UNKNOWN,
            .quant = {gst_nn_settings_number(settings, "quant-scale"),
                      gst_nn_settings_int(settings, "zero-point")},
            .has_zero_point = gst_nn_settings_is_set(settings, "zero-point"),
        };
        NN_TRY(nn_tensor_check(&(NnTensor){type, .quant = rules->request.quant}, error));
    }
    return nn_op_param_count(op) ? load_params(element, settings, rules, error) : NN_OK;
}

void gst_nn_rules_read_unset(GstElement *element, GstNnSettings *settings, const char *name,
                             GValue *value)
{
    gst_nn_attributes_read_unset(settings, gst_nn_operator_get_op(element), name, value);
    gst_nn_input_read_unset(element, settings, name, value);
    if (g_str_equal(name, "zero-point"))
        gst_nn_read_zero_point(GST_BASE_TRANSFORM_SRC_PAD(element),
                               gst_nn_settings_int(settings, "tensor"), value);
}

static NnFormatRequest request_for(const GstNnRules *rules, const GstNnWanted *wanted)
{
    const NnTensor *theirs = &wanted->spec.tensors[rules->input.index];
    NnFormatRequest request = rules->request;
    request.type = request.type ? request.type : theirs->type;
    request.quant.scale = request.quant.scale ? request.quant.scale : theirs->quant.scale;
    if (!request.has_zero_point && wanted->has_zero_point[rules->input.index]) {
        request.quant.zero_point = theirs->quant.zero_point;
        request.has_zero_point = true;
    }
    return request;
}

int gst_nn_rules_source(const GstNnRules *rules, int input)
{
    int attr = input ? nn_op_tensor_attr(rules->op) : -1;
    return attr >= 0 ? nn_value_int(&rules->attrs[attr]) : rules->input.index + input;
}

int gst_nn_rules_count_replaced(const GstNnRules *rules, const NnOperands *operands)
{
    return rules->op->flags & NN_OP_MANY_INPUTS ? operands->n_inputs : 1;
}

static NnStatus add_picked_tensor(const GstNnRules *rules, const GstNnSpec *input,
                                  NnOperands *operands, NnError *error)
{
    int attr = nn_op_tensor_attr(rules->op);
    if (attr < 0 || !rules->attrs[attr].is_set)
        return NN_OK;
    int index = gst_nn_rules_source(rules, 1);
    if (index >= input->count)
        return nn_invalid(error, "%s %d is outside 0..%d: the caps have num_tensors=%d",
                          rules->op->attrs[attr].name, index, input->count - 1, input->count);
    operands->inputs[operands->n_inputs++] = input->tensors[index];
    return NN_OK;
}

NnStatus gst_nn_rules_infer(const GstNnRules *rules, const GstNnSpec *input,
                            const NnModelInfo *model, const GstNnWanted *wanted,
                            NnOperands *operands, GstNnSpec *output, NnError *error)
{
    int index = rules->input.index;
    *operands = (NnOperands){1, .model = *model};
    NN_TRY(gst_nn_input_pick(&rules->input, input, &operands->inputs[0], error));
    while (rules->op->flags & NN_OP_MANY_INPUTS && index + operands->n_inputs < input->count) {
        operands->inputs[operands->n_inputs] = input->tensors[index + operands->n_inputs];
        operands->n_inputs++;
    }
    NN_TRY(add_picked_tensor(rules, input, operands, error));
    if (!operands->inputs[0].layout && rules->op->infer_back == nn_infer_same_shape_back)
        operands->inputs[0].layout = wanted->spec.tensors[index].layout;
    memcpy(operands->params, rules->params, sizeof rules->params);
    operands->request = request_for(rules, wanted);
    NN_TRY(nn_op_infer(rules->op, rules->attrs, operands, error));

    int n_replaced = gst_nn_rules_count_replaced(rules, operands);
    int count = input->count - n_replaced + operands->n_outputs;
    if (count > NN_MAX_TENSORS)
        return nn_fail(error, NN_TOO_LARGE,
                       "the output would have %d tensors, over the limit of %d", count,
                       NN_MAX_TENSORS);
    *output = (GstNnSpec){0};
    for (int i = 0; i < input->count; i += i == index ? n_replaced : 1)
        output->tensors[output->count++] = i == index ? operands->outputs[0] : input->tensors[i];
    if (!output->tensors[index].name && !(rules->op->flags & NN_OP_MANY_INPUTS))
        output->tensors[index].name = input->tensors[index].name;
    if (!(rules->op->flags & NN_OP_MANY_INPUTS))
        output->tensors[index].is_empty = input->tensors[index].is_empty;
    for (int i = 1; i < operands->n_outputs; i++)
        output->tensors[output->count++] = operands->outputs[i];
    return NN_OK;
}

/* Downstream may give its shape more or fewer leading axes of size 1 than the attributes count on.
 */
static gboolean reverse(const GstNnRules *rules, const NnTensor *output, NnTensor *input)
{
    for (int rank = 0; rank <= NN_MAX_RANK; rank++) {
        NnOperands operands = {.outputs = {*output}};
        if (rank && !nn_shape_set_rank(&operands.outputs[0].shape, rank))
            continue;
        NnStatus status = nn_op_infer_back(rules->op, rules->attrs, &operands, NULL);
        *input = operands.inputs[0];
        if (status == NN_OK || status == NN_DEFERRED)
            return TRUE;
    }
    return FALSE;
}

static int count_outputs(const GstNnRules *rules, NnTensor input)
{
    /* Any layout does, for a rule that only needs one. */
    input.layout = input.layout ? input.layout : NN_NCHW;
    NnOperands operands = {1, {input}};
    memcpy(operands.params, rules->params, sizeof rules->params);
    NnStatus status = nn_op_infer(rules->op, rules->attrs, &operands, NULL);
    return status == NN_OK || status == NN_DEFERRED ? operands.n_outputs : 1;
}

gboolean gst_nn_rules_infer_back(const GstNnRules *rules, const GstNnSpec *wanted, GstNnSpec *input)
{
    int index = rules->input.index;
    *input = *wanted;
    for (int i = 0; i < input->count; i++)
        input->tensors[i].name = NULL;
    if (index < 0 || index >= MAX(wanted->count, 1) ||
        !reverse(rules, &wanted->tensors[index], &input->tensors[index]))
        return FALSE;
    if (rules->op->infer_back != nn_infer_same_shape_back)
        input->partial_shapes[index].rank = 0;
    if (input->tensors[index].shape.rank)
        input->count -= count_outputs(rules, input->tensors[index]) - 1;
    else if (!(rules->op->flags & NN_OP_MOVES_DATA) && !input->partial_shapes[index].rank)
        input->count = 0;
    return input->count == 0 || input->count > index;
}
