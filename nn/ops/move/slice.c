// SPDX-License-Identifier: LGPL-2.1-or-later
#include <inttypes.h>

#include "nn/loops/axes.h"
#include "nn/loops/strided.h"

enum { STARTS, ENDS, AXES, STEPS };

static int64_t item_or(const NnValue *list, size_t i, int64_t missing)
{
    return list->count ? nn_value_item(list, list->count == 1 ? 0 : i) : missing;
}

/* As Python slices. */
static NnStatus slice_axis(const NnValue *attrs, size_t i, int axis, NnStridedLayout *view,
                           NnError *error)
{
    int64_t size = view->shape.dims[axis], step = item_or(&attrs[STEPS], i, 1);
    if (step == 0)
        return nn_invalid(error, "steps %s holds 0, and a step must not be zero",
                          nn_list_text(&attrs[STEPS]).text);
    int64_t start = item_or(&attrs[STARTS], i, step > 0 ? 0 : size);
    int64_t end = item_or(&attrs[ENDS], i, step > 0 ? size : -size - 1);
    int64_t first = start < 0 ? start + size : start, stop = end < 0 ? end + size : end;
    first = NN_CLAMP(first, 0, step > 0 ? size : size - 1);
    stop = step > 0 ? NN_CLAMP(stop, 0, size) : NN_CLAMP(stop, -1, size - 1);
    int64_t count = step > 0 ? NN_DIVIDE_UP(stop - first, step) : NN_DIVIDE_UP(first - stop, -step);
    if (count < 1)
        return nn_invalid(error,
                          "starts %" PRId64 ", ends %" PRId64 " and steps %" PRId64
                          " leave axis %d, of size %" PRId64 ", empty, which caps can't describe",
                          start, end, step, axis, size);
    view->offset += first * view->strides[axis];
    view->strides[axis] *= count > 1 ? step : 1;
    view->shape.dims[axis] = count;
    return NN_OK;
}

static NnStatus slice(const NnValue *attrs, const NnShape *shape, NnStridedLayout *view,
                      NnError *error)
{
    static const char *const names[] = {"starts", "ends", "axes", "steps"};
    size_t count = 0;
    for (int i = STARTS; i <= STEPS; i++)
        count = NN_MAX(count, attrs[i].count);
    if (!count)
        return nn_invalid(error, "starts, ends or steps must be set");
    for (int i = STARTS; i <= STEPS; i++) {
        if (attrs[i].count > (size_t)shape->rank)
            return nn_invalid(error, "%s %s has more numbers than shape %s has axes", names[i],
                              nn_list_text(&attrs[i]).text, nn_shape_text(shape).text);
        if (attrs[i].count > (i == AXES ? 0 : 1) && attrs[i].count != count)
            return nn_invalid(error, "%s %s must have %zu numbers, as the other lists do", names[i],
                              nn_list_text(&attrs[i]).text, count);
    }
    int axes[NN_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    unsigned mask = 0;
    NN_TRY(nn_resolve_axes(shape, "axes", &attrs[AXES], axes, &mask, error));
    *view = nn_layout_dense(*shape);
    for (size_t i = 0; i < count; i++)
        NN_TRY(slice_axis(attrs, i, axes[i], view, error));
    return NN_OK;
}

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    const NnTensor *input = &operands->inputs[0];
    NnTensor *output = &operands->outputs[0];
    NnStridedLayout view;
    NN_TRY(slice(attrs, &input->shape, &view, error));
    output->shape = view.shape;
    output->layout = input->layout;
    int channels = nn_tensor_channel_axis(input);
    if (channels >= 0 && view.shape.dims[channels] == input->shape.dims[channels])
        output->color = view.strides[channels] < 0 ? nn_reversed_color(input->color) : input->color;
    return NN_OK;
}

static NnStatus plan_slice(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    NnStridedLayout view;
    NN_TRY(slice(attrs, &plan->operands.inputs[0].shape, &view, error));
    return nn_plan_copy(plan, &view, error);
}

const NnOp nn_op_slice = {
    .name = "slice",
    .title = "Slice",
    .summary = "Crops, thins out or reverses along some axes",
    .flags = NN_OP_MOVES_DATA,
    .attrs =
        {
            [STARTS] = {"starts",
                        "The first index along each axis; a negative one counts from the end",
                        NN_ATTR_INT_LIST},
            [ENDS] =
                {"ends",
                 "The index to stop before along each axis; if unset, the slice runs to the end",
                 NN_ATTR_INT_LIST},
            [AXES] = {"axes", "The axes that the other lists are for; if unset, the first ones",
                      NN_ATTR_INT_LIST},
            [STEPS] = {"steps", "The step along each axis; a negative one reverses",
                       NN_ATTR_INT_LIST},
        },
    .infer = infer,
    .plan = plan_slice,
};
