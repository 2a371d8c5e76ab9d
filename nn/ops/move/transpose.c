// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/loops/axes.h"
#include "nn/loops/strided.h"

enum { PERM };

static NnStatus resolve_perm(const NnValue *list, const NnShape *shape, int *perm, NnError *error)
{
    for (int axis = 0; axis < shape->rank; axis++)
        perm[axis] = shape->rank - 1 - axis;
    if (list->count && list->count != (size_t)shape->rank)
        return nn_invalid(error, "perm %s must be a permutation of the %d axes of shape %s",
                          nn_list_text(list).text, shape->rank, nn_shape_text(shape).text);
    unsigned mask = 0;
    return nn_resolve_axes(shape, "perm", list, perm, &mask, error);
}

/* The layout and color survive if the batch stays first and the channels land where a layout has
 * them. */
static void permute(const NnTensor *from, const int *perm, NnTensor *to)
{
    NnStridedLayout view = nn_layout_dense(from->shape);
    int rank = from->shape.rank, channels = nn_tensor_channel_axis(from);
    to->shape = nn_layout_permute(&view, perm).shape;
    if (channels < 0 || rank < 3 || rank > 4 || (rank == 4 && perm[0] != 0))
        return;
    to->layout = perm[rank - 3] == channels   ? NN_NCHW
                 : perm[rank - 1] == channels ? NN_NHWC
                                              : NN_LAYOUT_UNKNOWN;
    to->color = to->layout ? from->color : NN_COLOR_UNKNOWN;
}

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    int perm[NN_MAX_RANK];
    NN_TRY(resolve_perm(&attrs[PERM], &operands->inputs[0].shape, perm, error));
    permute(&operands->inputs[0], perm, &operands->outputs[0]);
    return NN_OK;
}

static NnStatus infer_back(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    const NnTensor *output = &operands->outputs[0];
    int perm[NN_MAX_RANK], inverse[NN_MAX_RANK] = {0};
    if (!output->shape.rank)
        return NN_OK;
    NN_TRY(resolve_perm(&attrs[PERM], &output->shape, perm, error));
    for (int axis = 0; axis < output->shape.rank; axis++)
        inverse[perm[axis]] = axis;
    permute(output, inverse, &operands->inputs[0]);
    return NN_OK;
}

static NnStatus plan_transpose(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    int perm[NN_MAX_RANK];
    NnStridedLayout view = nn_layout_dense(plan->operands.inputs[0].shape);
    NN_TRY(resolve_perm(&attrs[PERM], &view.shape, perm, error));
    view = nn_layout_permute(&view, perm);
    return nn_plan_copy(plan, &view, error);
}

const NnOp nn_op_transpose = {
    .name = "transpose",
    .title = "Transpose",
    .summary = "Reorders the axes",
    .flags = NN_OP_MOVES_DATA,
    .attrs = {[PERM] = {"perm",
                        "The input axis that each output axis is; if unset, they are reversed",
                        NN_ATTR_INT_LIST}},
    .infer = infer,
    .infer_back = infer_back,
    .plan = plan_transpose,
};
