// SPDX-License-Identifier: LGPL-2.1-or-later
#include <float.h>
#include <math.h>

#include "nn/loops/axes.h"
#include "nn/loops/reduction.h"

enum { FUNCTION, AXES, KEEP_DIMS };
typedef enum { SUM, MEAN, MIN, MAX, PROD, L1, L2, SUMSQUARE, LOGSUM, LOGSUMEXP } Function;

/* The rounding errors of a longer product add up past float32's bound. */
#define MAX_FLOAT_PRODUCT_TERMS 1024

static NnStatus reduced_axes(const NnValue *list, const NnShape *shape, unsigned *mask,
                             NnError *error)
{
    int axes[NN_MAX_RANK];
    NN_TRY(nn_resolve_axes(shape, "axes", list, axes, mask, error));
    *mask = *mask ? *mask : (1U << shape->rank) - 1;
    return NN_OK;
}

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    const NnTensor *input = &operands->inputs[0];
    unsigned axes = 0;
    NN_TRY(reduced_axes(&attrs[AXES], &input->shape, &axes, error));
    operands->outputs[0].shape =
        nn_reduced_shape(&input->shape, axes, nn_value_bool(&attrs[KEEP_DIMS]));
    if (nn_value_bool(&attrs[KEEP_DIMS]))
        nn_keep_layout(input, &operands->outputs[0], axes);
    return NN_OK;
}

static void log_sum_exp(const NnFibers *fibers, NnTotals *sums)
{
    const NnPrecision *precision = fibers->precision;
    size_t n_fibers = fibers->results.n;
    NnTotals peaks;
    nn_fibers_reduce(fibers, NN_REDUCER_max, &peaks);
    for (size_t i = 0; i < n_fibers; i++)
        if (!isfinite(nn_get_float(precision, &peaks.values, i)))
            nn_set_float(precision, &peaks.values, i, precision->type == NN_FLOAT64 ? 0 : NAN);
    nn_totals_start(sums, fibers, NN_REDUCER_sum);
    for (size_t i = 0; i < fibers->all->n_spans; i++) {
        NnBlock block;
        NnSpan span = nn_fibers_span(fibers, i);
        nn_fibers_binary(fibers, NN_BINARY_exp_difference, nn_fibers_read(fibers, span, &block),
                         &peaks.values, &block, span.n);
        nn_totals_add(sums, fibers, &block, span.n);
    }
    nn_totals_finish(sums, fibers);
    precision->math.unary[NN_UNARY_log](&sums->values, &sums->values, n_fibers, 0, 0);
    precision->math.binary[NN_BINARY_add](&sums->values, &peaks.values, false, &sums->values,
                                          n_fibers);
}

static bool reduce(const NnFibers *fibers, const void *settings, void *scratch)
{
    static const NnReducer reducers[] = {
        NN_REDUCER_sum,     NN_REDUCER_sum,     NN_REDUCER_min,
        NN_REDUCER_max,     NN_REDUCER_product, NN_REDUCER_magnitudes,
        NN_REDUCER_squares, NN_REDUCER_squares, NN_REDUCER_sum};
    const NnPrecision *precision = fibers->precision;
    Function function = *(const Function *)settings;
    NnTotals totals;
    if (function == LOGSUMEXP)
        log_sum_exp(fibers, &totals);
    else
        nn_fibers_reduce(fibers, reducers[function], &totals);
    if (function != MIN && function != MAX &&
        !nn_totals_are_sound(&totals, fibers, function == PROD ? FLT_MIN : 0))
        return false;

    void *results = &totals.values;
    size_t n_fibers = fibers->results.n;
    if (function == MEAN)
        precision->math.blend((const void *[]){results}, &(double){1 / (double)fibers->all->length},
                              1, results, n_fibers);
    if (function == L2 || function == LOGSUM)
        precision->math.unary[function == L2 ? NN_UNARY_sqrt : NN_UNARY_log](results, results,
                                                                             n_fibers, 0, 0);
    nn_write_span(precision, &fibers->all->out, fibers->buffers->outputs[0], fibers->results,
                  results);
    return true;
}

static NnStatus plan_reduce(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    Function function = nn_value_int(&attrs[FUNCTION]);
    unsigned axes = 0;
    NN_TRY(reduced_axes(&attrs[AXES], &plan->operands.inputs[0].shape, &axes, error));
    NN_TRY(nn_plan_reduction(plan, axes, reduce, &function, sizeof function, error));
    NnReduction *all = plan->data;
    if (function == PROD && all->length > MAX_FLOAT_PRODUCT_TERMS)
        all->precision = &plan->kernels.doubles;
    return NN_OK;
}

const NnOp nn_op_reduce =
    {
        .name = "reduce",
        .title = "Reduce",
        .summary = "Sums, averages or otherwise reduces along some axes",
        .attrs =
            {
                [FUNCTION] = {"function", "How to reduce the values along the axes", NN_ATTR_CHOICE,
                              .required = true,
                              .choices = (const char *const[]){"sum", "mean", "min", "max", "prod",
                                                               "l1", "l2", "sumsquare", "logsum",
                                                               "logsumexp", NULL}},
                [AXES] = {"axes", "The axes to reduce; if unset, all", NN_ATTR_INT_LIST},
                [KEEP_DIMS] = {"keep-dims", "Keep each reduced axis, with a size of 1",
                               NN_ATTR_BOOL, .initial = true},
            },
        .infer = infer,
        .plan = plan_reduce,
};
