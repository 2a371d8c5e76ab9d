#include "nn/loops/bundle.h"

enum { AXIS, LOG };

/* Up to this many exponentials are kept in scratch, rather than worked out twice. */
#define MOST_KEPT ((size_t)32768)

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    int axis = 0;
    NN_TRY(nn_shape_axis(&operands->inputs[0].shape, "axis", nn_value_int(&attrs[AXIS]), &axis,
                         error));
    return nn_infer_same_shape(attrs, operands, error);
}

static bool keeps_exponentials(const NnBundles *all)
{
    return all->n_pieces * all->piece_size <= MOST_KEPT;
}

static bool softmax(const NnBundle *bundle, const void *settings, void *scratch)
{
    const NnBundles *all = bundle->all;
    bool logarithm = *(const bool *)settings, kept = keeps_exponentials(all) && !logarithm;
    size_t kept_stride = kept ? all->piece_size * bundle->reals->size : 0;
    NnTotals peaks, sums;
    NnBlock block;
    nn_bundle_fold(bundle, NN_FOLD_max, &peaks);

    nn_totals_start(&sums, bundle, NN_FOLD_sum);
    for (size_t i = 0; i < all->n_pieces; i++) {
        NnPiece piece = nn_bundle_piece(bundle, i);
        char *terms = (char *)scratch + i * kept_stride;
        nn_bundle_zip(bundle, NN_ZIP_exp_difference, nn_bundle_read(bundle, piece, &block),
                      &peaks.reals, terms, piece.n);
        nn_totals_add(&sums, bundle, terms, piece.n);
    }
    nn_totals_finish(&sums, bundle);
    bundle->reals->math.map[logarithm ? NN_MAP_log : NN_MAP_reciprocal](&sums.reals, &sums.reals,
                                                                        bundle->results.n, 0, 0);

    for (size_t i = 0; i < all->n_pieces; i++) {
        NnPiece piece = nn_bundle_piece(bundle, i);
        char *terms = (char *)scratch + i * kept_stride;
        if (!kept)
            nn_bundle_zip(bundle, logarithm ? NN_ZIP_sub : NN_ZIP_exp_difference,
                          nn_bundle_read(bundle, piece, &block), &peaks.reals, terms, piece.n);
        nn_bundle_write_zip(bundle, piece, logarithm ? NN_ZIP_sub : NN_ZIP_mul, terms, &sums.reals);
    }
    return true;
}

static NnStatus plan_softmax(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    int axis = 0;
    bool logarithm = nn_value_bool(&attrs[LOG]);
    NN_TRY(nn_shape_axis(&plan->operands.inputs[0].shape, "axis", nn_value_int(&attrs[AXIS]), &axis,
                         error));
    NN_TRY(nn_plan_bundles(plan, 1U << axis, softmax, &logarithm, sizeof logarithm, error));
    NnBundles *all = plan->data;
    /* Scaled integers are rounded before they are subtracted, which shows once they are large. */
    if (nn_type_is_integer(all->in.type) &&
        all->in.scale * (1 << 8 * NN_MIN(all->in.size, 2)) > 128)
        all->reals = &plan->kernels.doubles;
    plan->scratch_bytes =
        (keeps_exponentials(all) ? all->n_pieces : 1) * all->piece_size * all->reals->size;
    plan->in_place = true;
    return NN_OK;
}

const NnOp nn_op_softmax = {
    .name = "softmax",
    .title = "Softmax",
    .summary = "Turns scores into probabilities that sum to 1",
    .attrs =
        {
            {"axis", "The axis that the scores lie along", NN_ATTR_INT, -1},
            {"log", "Give the logarithms of the probabilities", NN_ATTR_BOOL},
        },
    .infer = infer,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_softmax,
};
