// SPDX-License-Identifier: LGPL-2.1-or-later
/* Concat and Split, which are one copy in two directions. Seen as a matrix whose rows are the axes
 * before `axis`, the whole tensor is its parts side by side. */
#include <inttypes.h>
#include <string.h>

#include "nn/loops/axes.h"
#include "nn/plan.h"
#include "nn/util.h"

enum { AXIS, SIZES, NUM_OUTPUTS };

#define UNIT_BYTES ((size_t)1 << 16)

typedef struct {
    bool joins;
    int n_parts;
    size_t n_rows, row_bytes, rows_per_unit;
    size_t widths[NN_MAX_TENSORS]; /* Of each part's rows, in bytes. */
} Parts;

static void copy_rows(const char *from, size_t from_stride, char *to, size_t to_stride,
                      size_t n_rows, size_t width)
{
    /* With a constant width, the compiler inlines memcpy() as one load and one store. */
#define COPY(bytes)                                                                                \
    for (size_t row = 0; row < n_rows; row++)                                                      \
        memcpy(to + row * to_stride, from + row * from_stride, bytes);                             \
    break
    switch (width) {
    case 1: COPY(1);
    case 2: COPY(2);
    case 3: COPY(3);
    case 4: COPY(4);
    case 6: COPY(6);
    case 8: COPY(8);
    case 12: COPY(12);
    case 16: COPY(16);
    default: COPY(width);
    }
#undef COPY
}

static void copy_parts(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                       void *scratch)
{
    const Parts *self = plan->data;
    for (size_t unit = begin; unit < end; unit++) {
        size_t row = unit * self->rows_per_unit, at = row * self->row_bytes;
        size_t n_rows = NN_MIN(self->rows_per_unit, self->n_rows - row);
        for (int i = 0; i < self->n_parts; at += self->widths[i++]) {
            size_t width = self->widths[i];
            if (self->joins)
                copy_rows((const char *)buffers->inputs[i] + row * width, width,
                          (char *)buffers->outputs[0] + at, self->row_bytes, n_rows, width);
            else
                copy_rows((const char *)buffers->inputs[0] + at, self->row_bytes,
                          (char *)buffers->outputs[i] + row * width, width, n_rows, width);
        }
    }
}

static NnStatus plan_parts(const NnValue *attrs, NnPlan *plan, bool joins, NnError *error)
{
    const NnOperands *operands = &plan->operands;
    const NnTensor *whole = joins ? operands->outputs : operands->inputs,
                   *parts = joins ? operands->inputs : operands->outputs;
    Parts *self = NULL;
    int axis = 0;
    NN_TRY(nn_shape_axis(&whole->shape, "axis", nn_value_int(&attrs[AXIS]), &axis, error));
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    *self = (Parts){.joins = joins,
                    .n_parts = joins ? operands->n_inputs : operands->n_outputs,
                    .n_rows = nn_shape_product(&whole->shape, 0, axis)};
    self->row_bytes = nn_tensor_bytes(whole) / self->n_rows;
    self->rows_per_unit = NN_DIVIDE_UP(UNIT_BYTES, self->row_bytes);
    for (int i = 0; i < self->n_parts; i++)
        self->widths[i] = nn_tensor_bytes(&parts[i]) / self->n_rows;
    plan->data = self;
    plan->is_view = self->n_parts == 1;
    if (!plan->is_view)
        nn_plan_add_phase(plan, copy_parts, NN_DIVIDE_UP(self->n_rows, self->rows_per_unit));
    return NN_OK;
}

static NnStatus check_format(const NnTensor *first, const NnTensor *other, NnError *error)
{
    double scale = first->quant.scale ? first->quant.scale : 1,
           other_scale = other->quant.scale ? other->quant.scale : 1;
    if (first->type && other->type && first->type != other->type)
        return nn_invalid(error, "the tensors must have one type, and have %s and %s: add nncast",
                          nn_type_name(first->type), nn_type_name(other->type));
    if (nn_type_is_integer(first->type) &&
        (scale != other_scale || first->quant.zero_point != other->quant.zero_point))
        return nn_invalid(error,
                          "the tensors must have one scale and zero point, and have %.9g and %d, "
                          "and %.9g and %d: add nncast",
                          scale, first->quant.zero_point, other_scale, other->quant.zero_point);
    return NN_OK;
}

static NnStatus infer_concat(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    NnTensor first = operands->inputs[0], *output = &operands->outputs[0];
    int axis = 0;
    for (int i = 1; i < operands->n_inputs; i++)
        nn_shape_set_rank(&first.shape, NN_MAX(first.shape.rank, operands->inputs[i].shape.rank));
    NN_TRY(nn_shape_axis(&first.shape, "axis", nn_value_int(&attrs[AXIS]), &axis, error));
    output->shape = first.shape;
    nn_keep_layout(&first, output, operands->n_inputs > 1 ? 1U << axis : 0);
    for (int i = 1; i < operands->n_inputs; i++) {
        const NnTensor *input = &operands->inputs[i];
        NnShape shape = input->shape;
        nn_shape_set_rank(&shape, first.shape.rank);
        output->shape.dims[axis] += shape.dims[axis];
        shape.dims[axis] = first.shape.dims[axis];
        if (!nn_shape_equal(&shape, &first.shape))
            return nn_invalid(error, "shapes %s and %s may differ only along axis %d",
                              nn_shape_text(&operands->inputs[0].shape).text,
                              nn_shape_text(&input->shape).text, nn_value_int(&attrs[AXIS]));
        NN_TRY(check_format(&first, input, error));
        if (input->layout && input->layout != output->layout)
            output->layout = NN_LAYOUT_UNKNOWN;
        if (input->color != output->color)
            output->color = NN_COLOR_UNKNOWN;
    }
    return NN_OK;
}

static NnStatus plan_concat(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    return plan_parts(attrs, plan, true, error);
}

const NnOp nn_op_concat = {
    .name = "concat",
    .title = "Concatenate",
    .summary = "Joins a buffer's tensors, from the chosen one on, along an axis",
    .flags = NN_OP_MOVES_DATA | NN_OP_MANY_INPUTS,
    .attrs = {[AXIS] = {"axis", "The axis to join along", NN_ATTR_INT}},
    .infer = infer_concat,
    .plan = plan_concat,
};

static NnStatus part_sizes(const NnValue *attrs, int64_t total, int64_t *sizes, int *count,
                           NnError *error)
{
    const NnValue *list = &attrs[SIZES];
    if (list->count > NN_MAX_TENSORS)
        return nn_fail(error, NN_TOO_LARGE, "sizes has %zu numbers, over the limit of %d tensors",
                       list->count, NN_MAX_TENSORS);
    *count = list->count                 ? (int)list->count
             : attrs[NUM_OUTPUTS].is_set ? nn_value_int(&attrs[NUM_OUTPUTS])
                                         : 2;
    if (attrs[NUM_OUTPUTS].is_set && *count != nn_value_int(&attrs[NUM_OUTPUTS]))
        return nn_invalid(error, "sizes has %d numbers, and num-outputs is %d: drop one of the two",
                          *count, nn_value_int(&attrs[NUM_OUTPUTS]));
    int64_t left = total;
    bool fits = true;
    for (int i = 0; i < *count && fits; left -= sizes[i++]) {
        sizes[i] = list->count ? nn_value_item(list, i) : NN_MIN(NN_DIVIDE_UP(total, *count), left);
        fits = sizes[i] > 0 && sizes[i] <= left;
    }
    if (fits && !left)
        return NN_OK;
    return list->count ? nn_invalid(error,
                                    "sizes %s must each be at least 1, and add up to %" PRId64
                                    ", the size of axis %d",
                                    nn_list_text(list).text, total, nn_value_int(&attrs[AXIS]))
                       : nn_invalid(error,
                                    "num-outputs %d leaves a part of axis %d, of size %" PRId64
                                    ", empty: set sizes, or another axis",
                                    *count, nn_value_int(&attrs[AXIS]), total);
}

static NnStatus infer_split(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    const NnTensor *input = &operands->inputs[0];
    int64_t sizes[NN_MAX_TENSORS] = {0};
    int axis = 0, count = 0;
    NN_TRY(nn_shape_axis(&input->shape, "axis", nn_value_int(&attrs[AXIS]), &axis, error));
    NN_TRY(part_sizes(attrs, input->shape.dims[axis], sizes, &count, error));
    operands->n_outputs = count;
    for (int i = 0; i < count; i++) {
        NnTensor *output = &operands->outputs[i];
        *output = (NnTensor){input->type, input->shape, .quant = input->quant};
        output->shape.dims[axis] = sizes[i];
        nn_keep_layout(input, output, count > 1 ? 1U << axis : 0);
    }
    return NN_OK;
}

static NnStatus plan_split(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    return plan_parts(attrs, plan, false, error);
}

const NnOp nn_op_split = {
    .name = "split",
    .title = "Split",
    .summary = "Cuts a tensor into several along an axis",
    .flags = NN_OP_MOVES_DATA,
    .attrs =
        {
            [AXIS] = {"axis", "The axis to cut along", NN_ATTR_INT},
            [SIZES] = {"sizes",
                       "Each part's size along the axis; if unset, they are equal but for a "
                       "smaller last one",
                       NN_ATTR_INT_LIST},
            [NUM_OUTPUTS] = {"num-outputs", "How many parts there are without sizes; if unset, 2",
                             NN_ATTR_INT, .min = 1, .max = NN_MAX_TENSORS, .optional = true},
        },
    .infer = infer_split,
    .plan = plan_split,
};
