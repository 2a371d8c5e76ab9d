// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/loops/channels.h"

enum { AXIS, EPSILON, STATISTICS, SMOOTHING, EMIT_STATS, CLAMP };
enum { MEAN = NN_BETA + 1, VARIANCE };
enum { FIXED, BATCH, RUNNING };

typedef struct {
    size_t channels;
    double smoothing;
    bool normalizes;
    double *first[NN_STATE_ROWS]; /* Initial averages. NaN means the first buffer's. */
} Averages;

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    static const char *const names[] = {"gamma", "beta", "mean", "variance"};
    const NnParam *params = operands->params;
    if (attrs[STATISTICS].number == FIXED && !(params[MEAN].count && params[VARIANCE].count))
        return nn_invalid(error,
                          "statistics=fixed needs mean and variance, as lists or from weights, "
                          "and %s is not set; statistics=batch uses the buffer's own",
                          names[params[MEAN].count ? VARIANCE : MEAN]);
    for (size_t i = 0; i < params[VARIANCE].count; i++)
        if (params[VARIANCE].values[i] < 0)
            return nn_invalid(error, "variance %g, of channel %zu, must not be negative",
                              params[VARIANCE].values[i], i);
    NN_TRY(nn_check_clamp(&attrs[CLAMP], error));

    int axis = 0;
    NN_TRY(nn_channel_axis(&attrs[AXIS], operands, &axis, error));
    NnShape channels = nn_shape_part(&operands->inputs[0].shape, axis, axis + 1);
    for (int i = 0; i < NN_MAX_PARAMS; i++)
        NN_TRY(nn_shape_param(operands, i, names[i], channels, error));
    if (nn_value_bool(&attrs[EMIT_STATS]))
        nn_add_stats_outputs(operands, channels);
    return nn_infer_same_shape(attrs, operands, error);
}

static NnStatus prepare_averages(NnPlan *plan, NnBuffers *buffers, NnError *error)
{
    const Averages *averages = nn_channel_norm_context(plan);
    return nn_state_prepare(buffers->state, averages->channels, error);
}

static void update_averages(const void *context, const NnBuffers *buffers, double *means,
                            double *variances, size_t count)
{
    const Averages *self = context;
    double *measured[NN_STATE_ROWS] = {means, variances};
    bool sound = true;
    for (size_t c = 0; c < count; c++)
        sound = sound && isfinite(means[c]) && isfinite(variances[c]);

    for (int row = 0; row < NN_STATE_ROWS; row++) {
        for (size_t c = 0; c < count; c++) {
            double *average = &buffers->state->rows[row][c], now = measured[row][c];
            if (isnan(*average))
                *average = self->first[row][c];
            if (sound)
                *average = isnan(*average)
                               ? now
                               : *average * self->smoothing + now * (1 - self->smoothing);
            if (self->normalizes && !isnan(*average))
                measured[row][c] = *average;
        }
    }
}

static NnStatus plan_batchnorm(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    const NnParam *params = plan->operands.params;
    NnChannelNorm norm = {.epsilon = attrs[EPSILON].number, .clamp = &attrs[CLAMP]};
    NN_TRY(nn_channel_axis(&attrs[AXIS], &plan->operands, &norm.axis, error));
    norm.groups = plan->operands.inputs[0].shape.dims[norm.axis];
    if (attrs[STATISTICS].number == FIXED) {
        norm.mean = &params[MEAN];
        norm.variance = &params[VARIANCE];
        return nn_plan_channel_norm(plan, &norm, error);
    }

    Averages *averages = NULL;
    NN_TRY(nn_plan_alloc(plan, averages, 1, error));
    *averages =
        (Averages){norm.groups, attrs[SMOOTHING].number, attrs[STATISTICS].number == RUNNING};
    for (int row = 0; row < NN_STATE_ROWS; row++) {
        NN_TRY(nn_plan_alloc(plan, averages->first[row], norm.groups, error));
        for (size_t c = 0; c < norm.groups; c++)
            averages->first[row][c] = nn_param_at(&params[MEAN + row], c, NAN);
    }
    norm.hook = update_averages;
    norm.context = averages;
    plan->begin = prepare_averages;
    return nn_plan_channel_norm(plan, &norm, error);
}

const NnOp nn_op_batchnorm = {
    .name = "batchnorm",
    .title = "Batch normalization",
    .summary = "Normalizes each channel by fixed, measured or running statistics",
    .attrs =
        {
            [AXIS] = NN_CHANNEL_AXIS_ATTR,
            [EPSILON] = NN_EPSILON_ATTR,
            [STATISTICS] = {"statistics",
                            "Which mean and variance to use: the given ones, each buffer's own, or "
                            "their running averages",
                            NN_ATTR_CHOICE,
                            .choices = (const char *const[]){"fixed", "batch", "running", NULL}},
            [SMOOTHING] = {"smoothing",
                           "The weight of the old running average when a buffer updates it",
                           NN_ATTR_DOUBLE, .initial = 0.9, .min = 0, .max = 1},
            [EMIT_STATS] = NN_EMIT_STATS_ATTR,
            [CLAMP] = NN_CLAMP_ATTRS,
            {"running-mean", "The running average of each channel's mean", NN_ATTR_STATE,
             .initial = 0},
            {"running-variance", "The running average of each channel's variance", NN_ATTR_STATE,
             .initial = 1},
        },
    .params =
        {
            NN_GAMMA_PARAM,
            NN_BETA_PARAM,
            {"mean", "Each channel's mean",
             (const char *const[]){"running_mean", "moving_mean", NULL}},
            {"variance", "Each channel's variance",
             (const char *const[]){"running_var", "moving_variance", "moving_var", NULL}},
        },
    .infer = infer,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_batchnorm,
};
