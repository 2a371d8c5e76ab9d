// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "nn/plan.h"
#include "nn/text/rules.h"

enum { MAX_BYTES, START_TOKEN, END_TOKEN };

typedef struct {
    size_t max_bytes;
    NnString tokens[2];
} TextNorm;

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    operands->outputs[0].type = NN_STRING;
    return NN_OK;
}

static NnString string_at(const void *tensor, size_t index)
{
    return nn_strings_count(tensor) ? nn_strings_get(tensor, index) : (NnString){"", 0};
}

/* The output's shape depends on the data, and `output_bytes` is an upper bound on its size. */
static NnStatus measure(NnPlan *plan, NnBuffers *buffers, NnError *error)
{
    const TextNorm *self = plan->data;
    NN_TRY(nn_strings_check(buffers->inputs[0], buffers->input_bytes, error));
    size_t count = NN_MAX(nn_strings_count(buffers->inputs[0]), 1), longest = 0;
    uint64_t bytes = nn_strings_header_bytes(count);
    for (size_t i = 0; i < count; i++) {
        size_t length = string_at(buffers->inputs[0], i).length;
        longest = NN_MAX(longest, length);
        bytes += NN_MIN(NN_TEXT_GROWTH * (uint64_t)length, self->max_bytes) +
                 self->tokens[0].length + self->tokens[1].length + 2;
    }
    if (NN_MAX(bytes, 2 * NN_TEXT_GROWTH * (uint64_t)longest) > NN_MAX_TENSOR_BYTES)
        return nn_fail(error, NN_TOO_LARGE,
                       "%zu strings with their tokens are over the limit of 1 GiB", count);
    plan->operands.outputs[0].shape = (NnShape){1, {(int64_t)count}};
    plan->scratch_bytes = 2 * NN_TEXT_GROWTH * longest + 1;
    buffers->output_bytes = (size_t)bytes;
    return NN_OK;
}

static void normalize(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                      void *scratch)
{
    const TextNorm *self = plan->data;
    size_t count = nn_shape_count(&plan->operands.outputs[0].shape);
    nn_strings_start(buffers->outputs[0], count);
    for (size_t i = 0; i < count; i++) {
        NnString parts[] = {
            self->tokens[0],
            {" ", self->tokens[0].length > 0},
            nn_text_normalize(string_at(buffers->inputs[0], i), self->max_bytes, scratch),
            {" ", self->tokens[1].length > 0},
            self->tokens[1]};
        nn_strings_open(buffers->outputs[0], i);
        for (size_t part = 0; part < NN_COUNT(parts); part++)
            nn_strings_append(buffers->outputs[0], i, parts[part]);
    }
}

static NnStatus plan_textnorm(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    TextNorm *self = NULL;
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    self->max_bytes = nn_value_int(&attrs[MAX_BYTES]);
    for (int i = 0; i < 2; i++) {
        const char *token = attrs[START_TOKEN + i].text ? attrs[START_TOKEN + i].text : "";
        size_t length = strlen(token);
        char *copy = NULL;
        NN_TRY(nn_plan_alloc(plan, copy, length + 1, error));
        self->tokens[i] = (NnString){memcpy(copy, token, length + 1), length};
    }
    plan->data = self;
    plan->begin = measure;
    nn_plan_add_phase(plan, normalize, 1);
    return NN_OK;
}

const NnOp nn_op_textnorm = {
    .name = "textnorm",
    .title = "Text normalization",
    .summary = "Prepares captions or speech-to-text output for an on-device reply model",
    .flags = NN_OP_OWN_TYPES | NN_OP_TEXT,
    .attrs =
        {
            [MAX_BYTES] = {"max-bytes",
                           "Cut the text to this many bytes, before the tokens are added",
                           NN_ATTR_INT, .initial = 300, .min = 0, .max = INT32_MAX},
            [START_TOKEN] = {"start-token", "Goes before the text, with a space unless it is empty",
                             NN_ATTR_TEXT, .initial_text = "<S>"},
            [END_TOKEN] = {"end-token", "Goes after the text, with a space unless it is empty",
                           NN_ATTR_TEXT, .initial_text = "<E>"},
        },
    .infer = infer,
    .plan = plan_textnorm,
};
