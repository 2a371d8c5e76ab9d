// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "nn/loops/storage.h"

enum { FUNCTION, ALPHA, BETA };

#define NAME(name, ...) #name,
#define DEFAULTS(name, formula, a, b) {a, b},

typedef struct {
    const NnPrecision *precision;
    NnStorage in, out;
    size_t count;
    NnUnary function;
    double alpha, beta;
} UnaryPlan;

static void map(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                void *scratch)
{
    const UnaryPlan *self = plan->data;
    const NnPrecision *precision = self->precision;
    NN_FOR_BLOCKS (at, n, begin, end, self->count) {
        NnBlock block;
        void *y = nn_target(precision, &self->out, buffers->outputs[0], at, &block);
        precision->math.unary[self->function](
            nn_read(precision, &self->in, buffers->inputs[0], at, n, &block), y, n, self->alpha,
            self->beta);
        nn_write(precision, &self->out, buffers->outputs[0], at, n, y);
    }
}

/* Whether float32's rounding of a scaled integer could change the result by more than its bound. */
static bool is_ill_conditioned(NnUnary function)
{
    switch (function) {
    case NN_UNARY_acos:
    case NN_UNARY_acosh:
    case NN_UNARY_asin:
    case NN_UNARY_atanh:
    case NN_UNARY_ceil:
    case NN_UNARY_cos:
    case NN_UNARY_floor:
    case NN_UNARY_round:
    case NN_UNARY_shrink:
    case NN_UNARY_sin:
    case NN_UNARY_tan:
    case NN_UNARY_thresholdedrelu: return true;
    default: return false;
    }
}

static const double defaults[][2] = {NN_UNARIES(DEFAULTS)};

static double default_alpha(const NnValue *attrs)
{
    return attrs[FUNCTION].is_set ? defaults[nn_value_int(&attrs[FUNCTION])][0] : 0;
}

static double default_beta(const NnValue *attrs)
{
    return attrs[FUNCTION].is_set ? defaults[nn_value_int(&attrs[FUNCTION])][1] : 0;
}

static NnStatus plan_math(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    const NnTensor *input = &plan->operands.inputs[0];
    NnUnary function = nn_value_int(&attrs[FUNCTION]);
    UnaryPlan *self = NULL;
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    *self = (UnaryPlan){.precision = nn_plan_precision(plan),
                        .in = nn_storage(input),
                        .out = nn_storage(&plan->operands.outputs[0]),
                        .count = nn_shape_count(&input->shape),
                        .function = function,
                        .alpha = attrs[ALPHA].is_set ? attrs[ALPHA].number : default_alpha(attrs),
                        .beta = attrs[BETA].is_set ? attrs[BETA].number : default_beta(attrs)};
    if (self->in.scale != 1 && is_ill_conditioned(function))
        self->precision = &plan->kernels.doubles;
    plan->data = self;
    plan->in_place = true;
    nn_plan_add_phase(plan, map, NN_DIVIDE_UP(self->count, NN_UNIT));
    return NN_OK;
}

const NnOp nn_op_math = {
    .name = "math",
    .title = "Maths",
    .summary = "Applies a function or an activation to each element",
    .attrs =
        {
            [FUNCTION] = {"function", "The function, by its ONNX name in lower case",
                          NN_ATTR_CHOICE, .required = true,
                          .choices = (const char *const[]){NN_UNARIES(NAME) NULL}},
            [ALPHA] = {"alpha",
                       "ONNX's alpha, clip's minimum or shrink's lambd; if unset, ONNX's default",
                       NN_ATTR_DOUBLE, .optional = true, .when_unset = default_alpha},
            [BETA] = {"beta",
                      "ONNX's beta, clip's maximum, selu's gamma or shrink's bias; if unset, "
                      "ONNX's default",
                      NN_ATTR_DOUBLE, .optional = true, .when_unset = default_beta},
        },
    .infer = nn_infer_same_shape,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_math,
};
