#include <float.h>
#include <math.h>

#include "nn/loops/axes.h"
#include "nn/loops/bundle.h"

enum { FUNCTION, AXES, KEEP_DIMS };
typedef enum { SUM, MEAN, MIN, MAX, PROD, L1, L2, SUMSQUARE, LOGSUM, LOGSUMEXP } Function;

/* The rounding errors of a longer product add up past float32's bound. */
#define LONGEST_FLOAT_PRODUCT 1024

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
        nn_keep_labels(input, &operands->outputs[0], axes);
    return NN_OK;
}

static void log_sum_exp(const NnBundle *bundle, NnTotals *sums)
{
    const NnReals *reals = bundle->reals;
    size_t lines = bundle->results.n;
    NnTotals peaks;
    nn_bundle_fold(bundle, NN_FOLD_max, &peaks);
    for (size_t i = 0; i < lines; i++)
        if (!isfinite(nn_real(reals, &peaks.reals, i)))
            nn_set_real(reals, &peaks.reals, i, reals->type == NN_FLOAT64 ? 0 : NAN);
    nn_totals_start(sums, bundle, NN_FOLD_sum);
    for (size_t i = 0; i < bundle->all->n_pieces; i++) {
        NnBlock block;
        NnPiece piece = nn_bundle_piece(bundle, i);
        nn_bundle_zip(bundle, NN_ZIP_exp_difference, nn_bundle_read(bundle, piece, &block),
                      &peaks.reals, &block, piece.n);
        nn_totals_add(sums, bundle, &block, piece.n);
    }
    nn_totals_finish(sums, bundle);
    reals->math.map[NN_MAP_log](&sums->reals, &sums->reals, lines, 0, 0);
    reals->math.zip[NN_ZIP_add](&sums->reals, &peaks.reals, false, &sums->reals, lines);
}

static bool reduce(const NnBundle *bundle, const void *settings, void *scratch)
{
    static const NnFold folds[] = {NN_FOLD_sum,     NN_FOLD_sum,     NN_FOLD_min,
                                   NN_FOLD_max,     NN_FOLD_product, NN_FOLD_magnitudes,
                                   NN_FOLD_squares, NN_FOLD_squares, NN_FOLD_sum};
    const NnReals *reals = bundle->reals;
    Function function = *(const Function *)settings;
    NnTotals totals;
    if (function == LOGSUMEXP)
        log_sum_exp(bundle, &totals);
    else
        nn_bundle_fold(bundle, folds[function], &totals);
    if (function != MIN && function != MAX &&
        !nn_totals_are_sound(&totals, bundle, function == PROD ? FLT_MIN : 0))
        return false;

    void *results = &totals.reals;
    size_t lines = bundle->results.n;
    if (function == MEAN)
        reals->math.weigh(results, 1 / (double)bundle->all->length, true, results, lines);
    if (function == L2 || function == LOGSUM)
        reals->math.map[function == L2 ? NN_MAP_sqrt : NN_MAP_log](results, results, lines, 0, 0);
    nn_write_piece(reals, &bundle->all->out, bundle->buffers->outputs[0], bundle->results, results);
    return true;
}

static NnStatus plan_reduce(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    Function function = nn_value_int(&attrs[FUNCTION]);
    unsigned axes = 0;
    NN_TRY(reduced_axes(&attrs[AXES], &plan->operands.inputs[0].shape, &axes, error));
    NN_TRY(nn_plan_bundles(plan, axes, reduce, &function, sizeof function, error));
    NnBundles *all = plan->data;
    if (function == PROD && all->length > LONGEST_FLOAT_PRODUCT)
        all->reals = &plan->kernels.doubles;
    return NN_OK;
}

const NnOp nn_op_reduce = {
    .name = "reduce",
    .title = "Reduce",
    .summary = "Sums, averages or otherwise reduces along some axes",
    .attrs =
        {
            {"function", "What to make of the values along the axes", NN_ATTR_CHOICE,
             .required = true,
             .choices = (const char *const[]){"sum", "mean", "min", "max", "prod", "l1", "l2",
                                              "sumsquare", "logsum", "logsumexp", NULL}},
            {"axes", "The axes to reduce; unset, all", NN_ATTR_INT_LIST},
            {"keep-dims", "Keep each reduced axis, with a size of 1", NN_ATTR_BOOL, true},
        },
    .infer = infer,
    .plan = plan_reduce,
};
