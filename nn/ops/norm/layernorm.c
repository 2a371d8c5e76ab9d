// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/loops/rows.h"

enum { AXIS, PARAMS_AXIS, EPSILON, EMIT_STATS, CLAMP };

static NnStatus describe(const NnValue *attrs, const NnShape *shape, NnRowNorm *norm,
                         NnError *error)
{
    *norm = (NnRowNorm){.epsilon = attrs[EPSILON].number, .clamp = &attrs[CLAMP]};
    NN_TRY(nn_shape_axis(shape, "axis", nn_value_int(&attrs[AXIS]), &norm->axis, error));
    int params_axis = attrs[PARAMS_AXIS].is_set ? nn_value_int(&attrs[PARAMS_AXIS]) : norm->axis;
    NN_TRY(nn_shape_axis(shape, "params-axis", params_axis, &norm->params_axis, error));
    return nn_check_clamp(norm->clamp, error);
}

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    const NnShape *shape = &operands->inputs[0].shape;
    NnRowNorm norm;
    NN_TRY(describe(attrs, shape, &norm, error));
    NnShape weights = nn_shape_part(shape, norm.params_axis, shape->rank);
    NN_TRY(nn_shape_param(operands, NN_GAMMA, "gamma", weights, error));
    NN_TRY(nn_shape_param(operands, NN_BETA, "beta", weights, error));
    if (nn_value_bool(&attrs[EMIT_STATS]))
        nn_add_stats_outputs(operands, nn_shape_part(shape, 0, norm.axis));
    return nn_infer_same_shape(attrs, operands, error);
}

static NnStatus plan_layernorm(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    NnRowNorm norm;
    NN_TRY(describe(attrs, &plan->operands.inputs[0].shape, &norm, error));
    return nn_plan_row_norm(plan, &norm, error);
}

const NnOp nn_op_layernorm = {
    .name = "layernorm",
    .title = "Layer normalization",
    .summary = "Normalizes by the mean and variance over an axis and all after it",
    .attrs =
        {
            [AXIS] = {"axis", "The first axis that the mean and variance are taken over",
                      NN_ATTR_INT, .initial = -1},
            [PARAMS_AXIS] = {"params-axis",
                             "The first axis of gamma and beta; if unset, it is axis", NN_ATTR_INT,
                             .optional = true},
            [EPSILON] = NN_EPSILON_ATTR,
            [EMIT_STATS] = NN_EMIT_STATS_ATTR,
            [CLAMP] = NN_CLAMP_ATTRS,
        },
    .params = {NN_GAMMA_PARAM, NN_BETA_PARAM},
    .infer = infer,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_layernorm,
};
