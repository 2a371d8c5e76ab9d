#include <math.h>

#include "nn/loops/axes.h"
#include "nn/loops/bundle.h"
#include "nn/loops/keys.h"

enum { AXIS, KEEP_DIMS, SMALLEST, LAST_INDEX };

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    const NnTensor *input = &operands->inputs[0];
    NnTensor *output = &operands->outputs[0];
    int axis = 0;
    NN_TRY(nn_shape_axis(&input->shape, "axis", nn_value_int(&attrs[AXIS]), &axis, error));
    *output =
        (NnTensor){operands->request.type ? operands->request.type : NN_INT64,
                   nn_reduced_shape(&input->shape, 1U << axis, nn_value_bool(&attrs[KEEP_DIMS]))};
    operands->needs_no_scale = true;
    double greatest = output->type == NN_FLOAT16   ? 0x1p11
                      : output->type == NN_FLOAT32 ? 0x1p24
                                                   : nn_type_max(output->type);
    if ((double)input->shape.dims[axis] - 1 > greatest)
        return nn_invalid(
            error, "dtype %s holds indices up to %.0f, and axis %d of shape %s needs more",
            nn_type_name(output->type), greatest, axis, nn_shape_text(&input->shape).text);
    if (nn_value_bool(&attrs[KEEP_DIMS]))
        nn_keep_labels(input, output, 1U << axis);
    return NN_OK;
}

static void search_across(const NnBundle *bundle, NnContest contest, NnBlock *winners)
{
    NnBlock best, block;
    size_t lines = bundle->results.n;
    nn_fill_reals(bundle->reals, winners, lines, 0);
    nn_fill_reals(bundle->reals, &best, lines, contest.smallest ? INFINITY : -INFINITY);
    for (size_t i = 0; i < bundle->all->n_pieces; i++)
        bundle->reals->math.challenge(nn_bundle_read(bundle, nn_bundle_piece(bundle, i), &block),
                                      (double)i, contest, &best, winners, lines);
}

static double search_along(const NnBundle *bundle, NnContest contest)
{
    const NnMathKernels *math = &bundle->reals->math;
    double best = contest.smallest ? INFINITY : -INFINITY, winner = 0;
    NnBlock block;
    for (size_t i = 0; i < bundle->all->n_pieces; i++) {
        NnPiece piece = nn_bundle_piece(bundle, i);
        double peak = math->fold[contest.smallest ? NN_FOLD_min : NN_FOLD_max](
            nn_bundle_read(bundle, piece, &block), piece.n);
        bundle->all->kernels->doubles.math.challenge(&peak, (double)i, contest, &best, &winner, 1);
    }
    NnPiece piece = nn_bundle_piece(bundle, (size_t)winner);
    return winner * NN_BLOCK +
           (double)math->find(nn_bundle_read(bundle, piece, &block), piece.n, best, contest.last);
}

/* For 64-bit integers, which a double can't tell apart. */
static void search_keys(const NnBundle *bundle, NnContest contest, double *winners)
{
    const NnBundles *all = bundle->all;
    uint64_t best[NN_BLOCK] = {0}, keys[NN_BLOCK];
    nn_fill_reals(bundle->reals, winners, bundle->results.n, 0);
    for (size_t i = 0; i < all->n_pieces; i++) {
        NnPiece piece = nn_bundle_piece(bundle, i);
        nn_order_keys(&all->in, bundle->buffers->inputs[0], piece, keys);
        for (size_t k = 0; k < piece.n; k++) {
            uint64_t key = contest.smallest ? ~keys[k] : keys[k];
            size_t line = all->across ? k : 0;
            if (key > best[line] || (contest.last && key == best[line])) {
                best[line] = key;
                winners[line] = (double)(all->across ? i : i * NN_BLOCK + k);
            }
        }
    }
}

static bool search(const NnBundle *bundle, const void *settings, void *scratch)
{
    NnContest contest = *(const NnContest *)settings;
    NnBlock winners;
    if (bundle->all->in.type >= NN_INT64)
        search_keys(bundle, contest, winners.doubles);
    else if (bundle->all->across)
        search_across(bundle, contest, &winners);
    else
        nn_set_real(bundle->reals, &winners, 0, search_along(bundle, contest));
    nn_write_piece(bundle->reals, &bundle->all->out, bundle->buffers->outputs[0], bundle->results,
                   &winners);
    return true;
}

static NnStatus plan_argmax(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    int axis = 0;
    NnContest contest = {nn_value_bool(&attrs[SMALLEST]), nn_value_bool(&attrs[LAST_INDEX])};
    NN_TRY(nn_shape_axis(&plan->operands.inputs[0].shape, "axis", nn_value_int(&attrs[AXIS]), &axis,
                         error));
    NN_TRY(nn_plan_bundles(plan, 1U << axis, search, &contest, sizeof contest, error));
    /* Stored numbers are in the order of real ones, and float32 holds any usual index. */
    NnBundles *all = plan->data;
    all->in = (NnPort){all->in.type, all->in.size, 1, 0};
    all->reals =
        all->length > 1 << 24 ? &plan->kernels.doubles : nn_port_reals(&plan->kernels, &all->in);
    return NN_OK;
}

const NnOp nn_op_argmax = {
    .name = "argmax",
    .title = "Argmax",
    .summary = "Gives the index of the greatest value along an axis, as int64 unless dtype is set",
    .attrs =
        {
            {"axis", "The axis to search along", NN_ATTR_INT, -1},
            {"keep-dims", "Keep that axis, with a size of 1", NN_ATTR_BOOL, true},
            {"smallest", "Find the least value instead", NN_ATTR_BOOL},
            {"last-index", "Of equal values take the last, rather than the first", NN_ATTR_BOOL},
        },
    .infer = infer,
    .plan = plan_argmax,
};
