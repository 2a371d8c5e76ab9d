// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "nn/loops/axes.h"
#include "nn/loops/norm.h"

enum { FUNCTION, OPERAND_SHAPE, OPERAND_TENSOR };
enum { OPERAND };

/* Strides are 0 where a side is broadcast. */
typedef struct {
    size_t size, x, operand;
} Dim;

typedef struct {
    const NnPrecision *precision;
    NnStorage in, out;
    NnBinary function;
    size_t count;
    int rank;
    Dim dims[NN_MAX_RANK];
    size_t period; /* Of the operand along the last dimension. */
    void *operand; /* NULL if it is input 1. */
    NnStorage operand_storage;
} Arith;

static NnStatus operand_shape(const NnValue *attrs, const NnParam *operand, NnShape *shape,
                              NnError *error)
{
    const NnValue *list = &attrs[OPERAND_SHAPE];
    if (!operand->count)
        return nn_invalid(error,
                          "operand must be set, as a list or from weights, or else operand-tensor");
    *shape = operand->shape.rank ? operand->shape : (NnShape){1, {(int64_t)operand->count}};
    if (!list->count)
        return NN_OK;
    double count = list->count <= NN_MAX_RANK;
    *shape = (NnShape){(int)NN_MIN(list->count, NN_MAX_RANK)};
    for (int axis = 0; axis < shape->rank; axis++) {
        shape->dims[axis] = nn_value_item(list, axis);
        count *= fmax(list->list[axis], 0);
    }
    if (count < 1 || (count != (double)operand->count && operand->count != 1))
        return nn_invalid(
            error,
            "operand-shape %s must hold exactly the %zu numbers of operand, in at most %d axes",
            nn_list_text(list).text, operand->count, NN_MAX_RANK);
    return NN_OK;
}

static NnStatus find_operand(const NnValue *attrs, const NnOperands *operands, NnShape *shape,
                             NnError *error)
{
    if (!attrs[OPERAND_TENSOR].is_set)
        return operand_shape(attrs, &operands->params[OPERAND], shape, error);
    if (operands->params[OPERAND].count || attrs[OPERAND_SHAPE].count || operands->n_inputs < 2)
        return nn_invalid(error, "operand-tensor takes the operand from the buffer: drop operand, "
                                 "operand-shape and weights");
    *shape = operands->inputs[1].shape;
    return NN_OK;
}

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    const NnTensor *input = &operands->inputs[0];
    NnTensor *output = &operands->outputs[0];
    NnShape x = input->shape, operand;
    NN_TRY(find_operand(attrs, operands, &operand, error));
    operands->params[OPERAND].shape = operand;
    int rank = NN_MAX(x.rank, operand.rank);
    nn_shape_set_rank(&x, rank);
    nn_shape_set_rank(&operand, rank);
    output->shape = x;
    for (int axis = 0; axis < rank; axis++) {
        if (x.dims[axis] != operand.dims[axis] && NN_MIN(x.dims[axis], operand.dims[axis]) != 1)
            return nn_invalid(
                error,
                "an operand of shape %s doesn't broadcast against shape %s: counted from "
                "the last, each dimension must be equal or 1; see %s",
                nn_shape_text(&operands->params[OPERAND].shape).text,
                nn_shape_text(&input->shape).text,
                operands->n_inputs > 1 ? "nnreshape" : "operand-shape");
        output->shape.dims[axis] = NN_MAX(x.dims[axis], operand.dims[axis]);
    }
    if (nn_shape_equal(&output->shape, &input->shape))
        nn_keep_layout(input, output, 0);
    if (attrs[FUNCTION].number == NN_BINARY_greater || attrs[FUNCTION].number == NN_BINARY_less) {
        output->type = operands->request.type ? operands->request.type : NN_UINT8;
        output->quant = nn_type_is_integer(output->type) ? operands->request.quant : (NnQuant){0};
        operands->needs_no_scale = true;
    }
    return NN_OK;
}

static void binary(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                   void *scratch)
{
    const Arith *self = plan->data;
    const NnPrecision *precision = self->precision;
    const Dim *last = &self->dims[self->rank - 1];
    for (size_t at = begin * NN_UNIT, stop = NN_MIN(end * NN_UNIT, self->count), n = 0; at < stop;
         at += n) {
        size_t along = at % last->size, x = along * last->x,
               c = along % self->period * last->operand;
        n = NN_MIN(NN_MIN(NN_BLOCK - at % NN_BLOCK, stop - at),
                   NN_MIN(last->size - along, self->period - along % self->period));
        size_t index = at / last->size;
        for (int i = self->rank - 2; i >= 0; index /= self->dims[i--].size) {
            x += index % self->dims[i].size * self->dims[i].x;
            c += index % self->dims[i].size * self->dims[i].operand;
        }
        NnBlock block, operand_block;
        const void *operand = self->operand
                                  ? (char *)self->operand + c * precision->size
                                  : nn_read(precision, &self->operand_storage, buffers->inputs[1],
                                            c, last->operand ? n : 1, &operand_block);
        void *y = nn_target(precision, &self->out, buffers->outputs[0], at, &block);
        precision->math.binary[self->function](
            nn_read_span(precision, &self->in, buffers->inputs[0], (NnSpan){x, last->x, n}, &block),
            operand, !last->operand, y, n);
        nn_write(precision, &self->out, buffers->outputs[0], at, n, y);
    }
}

static void collapse(Arith *self, const NnOperands *operands)
{
    const NnShape *shape = &operands->outputs[0].shape;
    NnShape x = operands->inputs[0].shape, operand = operands->params[OPERAND].shape;
    nn_shape_set_rank(&x, shape->rank);
    nn_shape_set_rank(&operand, shape->rank);
    self->dims[0] = (Dim){1, 1, 0};
    for (int axis = 0; axis < shape->rank; axis++) {
        bool varies = operand.dims[axis] > 1 && operands->params[OPERAND].count != 1;
        Dim dim = {shape->dims[axis], x.dims[axis] > 1 ? nn_shape_product(&x, axis + 1, x.rank) : 0,
                   varies ? nn_shape_product(&operand, axis + 1, x.rank) : 0};
        if (dim.size == 1)
            continue;
        const Dim *before = &self->dims[NN_MAX(self->rank - 1, 0)];
        if (self->rank && before->x == dim.x * dim.size &&
            before->operand == dim.operand * dim.size)
            dim.size *= self->dims[--self->rank].size;
        self->dims[self->rank++] = dim;
    }
    self->rank = NN_MAX(self->rank, 1);
    self->period = self->dims[self->rank - 1].size;
}

/* Whether rounding to float32 first could change a result by more than its bound. */
static bool needs_doubles(const Arith *self, const NnParam *operand)
{
    bool compares = self->function == NN_BINARY_greater || self->function == NN_BINARY_less;
    bool scaled = self->in.scale != 1;
    for (size_t i = 0; i < operand->count; i++) {
        double c = operand->values[i], size = fabs(c);
        bool rounds = scaled || (float)c != c, large = size > NN_SAFE_MAGNITUDE;
        if ((isfinite(c) && size > 1e30) || (c != 0 && size < 1e-30) ||
            (rounds && large &&
             (self->function <= NN_BINARY_sub || self->function == NN_BINARY_pow)))
            return true;
    }
    return compares && scaled;
}

/* The operand's values aren't known at planning time, so this goes by the ranges of the two types.
 */
static bool tensors_need_doubles(const Arith *self, const NnPlan *plan)
{
    const NnStorage *sides[] = {&self->in, &self->operand_storage};
    bool cancels = self->function <= NN_BINARY_sub,
         is_exact = self->function == NN_BINARY_greater || self->function == NN_BINARY_less ||
                    self->function == NN_BINARY_pow;
    for (size_t i = 0; i < NN_COUNT(sides); i++) {
        double range =
            (nn_type_max(sides[i]->type) - nn_type_min(sides[i]->type)) * sides[i]->scale;
        if (nn_storage_precision(&plan->kernels, sides[i])->type == NN_FLOAT64 ||
            (sides[i]->scale != 1 && (is_exact || (cancels && range > NN_SAFE_MAGNITUDE))))
            return true;
    }
    return false;
}

static NnStatus plan_arith(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    const NnOperands *operands = &plan->operands;
    const NnParam *operand = &operands->params[OPERAND];
    Arith *self = NULL;
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    *self = (Arith){.precision = nn_plan_precision(plan),
                    .in = nn_storage(&operands->inputs[0]),
                    .out = nn_storage(&operands->outputs[0]),
                    .function = nn_value_int(&attrs[FUNCTION]),
                    .count = nn_shape_count(&operands->outputs[0].shape)};
    if (needs_doubles(self, operand))
        self->precision = &plan->kernels.doubles;
    collapse(self, operands);
    plan->data = self;
    nn_plan_add_phase(plan, binary, NN_DIVIDE_UP(self->count, NN_UNIT));
    if (operands->n_inputs > 1) {
        self->operand_storage = nn_storage(&operands->inputs[1]);
        if (tensors_need_doubles(self, plan))
            self->precision = &plan->kernels.doubles;
        return NN_OK;
    }

    size_t count = operand->count;
    if (self->rank == 2 && self->dims[0].x == self->period && self->dims[1].x &&
        !self->dims[0].operand) {
        /* A number for each channel, with the channels last: repeat it, for longer runs. */
        self->dims[0] = (Dim){self->count, 1, 1};
        self->rank = 1;
        self->period = count = nn_affine_period(count);
    }
    NN_TRY(nn_arena_allocate(&plan->arena, count, self->precision->size, &self->operand, error));
    for (size_t i = 0; i < count; i++)
        nn_set_float(self->precision, self->operand, i, operand->values[i % operand->count]);
    plan->in_place = self->count == nn_shape_count(&operands->inputs[0].shape);
    return NN_OK;
}

const NnOp nn_op_arith =
    {
        .name = "arith",
        .title = "Arithmetic",
        .summary = "Combines each element with a constant or another tensor, broadcast as in NumPy",
        .attrs =
            {
                [FUNCTION] = {"function", "The operation, with the tensor on its left",
                              NN_ATTR_CHOICE, .required = true,
                              .choices =
                                  (const char *const[]){"add", "sub", "mul", "div", "pow", "min",
                                                        "max", "prelu", "greater", "less", NULL}},
                [OPERAND_SHAPE] = {"operand-shape",
                                   "The operand's shape, such as 3,1,1 for the channels of NCHW; "
                                   "if unset, it lies along the last axis",
                                   NN_ATTR_INT_LIST},
                [OPERAND_TENSOR] =
                    {"operand-tensor",
                     "Which tensor of the buffer is the operand; if unset, the constant is",
                     NN_ATTR_INT, .max = NN_MAX_TENSORS - 1, .optional = true,
                     .picks_tensor = true},
            },
        .params = {{"operand", "The constant that the tensor is combined with",
                    (const char *const[]){"weight", "alpha", NULL}}},
        .infer = infer,
        .infer_back = nn_infer_same_shape_back,
        .plan = plan_arith,
};
