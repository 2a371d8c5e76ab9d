#include <float.h>
#include <math.h>

#include "nn/loops/bundle.h"

enum { AXIS, P, EPSILON };

typedef struct {
    bool euclidean;
    double epsilon;
} Settings;

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    int axis = 0;
    NN_TRY(nn_shape_axis(&operands->inputs[0].shape, "axis", nn_value_int(&attrs[AXIS]), &axis,
                         error));
    return nn_infer_same_shape(attrs, operands, error);
}

static bool normalize(const NnBundle *bundle, const void *data, void *scratch)
{
    const Settings *settings = data;
    const NnMathKernels *math = &bundle->reals->math;
    size_t lines = bundle->results.n;
    NnTotals norms;
    nn_bundle_fold(bundle, settings->euclidean ? NN_FOLD_squares : NN_FOLD_magnitudes, &norms);
    /* Underflow matters only where epsilon doesn't take the norm's place. */
    if (!nn_totals_are_sound(&norms, bundle, settings->epsilon < 1e-15 ? 1e-30 : 0))
        return false;
    if (settings->euclidean)
        math->map[NN_MAP_sqrt](&norms.reals, &norms.reals, lines, 0, 0);
    math->map[NN_MAP_clip](&norms.reals, &norms.reals, lines, settings->epsilon, INFINITY);
    math->map[NN_MAP_reciprocal](&norms.reals, &norms.reals, lines, 0, 0);
    for (size_t i = 0; i < bundle->all->n_pieces; i++) {
        NnBlock block;
        NnPiece piece = nn_bundle_piece(bundle, i);
        nn_bundle_write_zip(bundle, piece, NN_ZIP_mul, nn_bundle_read(bundle, piece, &block),
                            &norms.reals);
    }
    return true;
}

static NnStatus plan_lpnorm(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    int axis = 0;
    NN_TRY(nn_shape_axis(&plan->operands.inputs[0].shape, "axis", nn_value_int(&attrs[AXIS]), &axis,
                         error));
    Settings settings = {attrs[P].number == 2, attrs[EPSILON].number};
    plan->in_place = true;
    return nn_plan_bundles(plan, 1U << axis, normalize, &settings, sizeof settings, error);
}

const NnOp nn_op_lpnorm = {
    .name = "lpnorm",
    .title = "Lp normalization",
    .summary = "Scales vectors, such as embeddings, to a length of 1",
    .attrs =
        {
            {"axis", "The axis that a vector lies along", NN_ATTR_INT, -1},
            {"p", "2 for the Euclidean length, or 1 for the sum of magnitudes", NN_ATTR_INT, 2, 1,
             2},
            {"epsilon", "The least length to divide by", NN_ATTR_DOUBLE, 1e-12, 0, DBL_MAX},
        },
    .infer = infer,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_lpnorm,
};
