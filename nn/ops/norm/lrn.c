// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "nn/loops/norm.h"

enum { AXIS, SIZE, ALPHA, BETA, BIAS };

#define MIN_RUN_LENGTH 32

/* The shape is outer x channels x inner. A unit is a tile of `inner` through all the channels, or
 * where `inner` is short, a few whole rows of channels x inner. */
typedef struct {
    const NnPrecision *precision;
    NnStorage in, out;
    NnLrn constants;
    size_t outer, channels, inner, before, after, tile;
    size_t values_at, spaced_bytes;
} Lrn;

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    int axis = 0;
    NN_TRY(nn_channel_axis(&attrs[AXIS], operands, &axis, error));
    return nn_infer_same_shape(attrs, operands, error);
}

static NnUpcoming upcoming(const Lrn *self, const NnBuffers *buffers, size_t input_at,
                           size_t output_at)
{
    size_t last = self->outer * self->channels * self->inner;
    return (NnUpcoming){(const char *)buffers->inputs[0] + NN_MIN(input_at, last) * self->in.size,
                        (const char *)buffers->outputs[0] +
                            NN_MIN(output_at, last) * self->out.size};
}

static void run_tiles(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                      void *scratch)
{
    const Lrn *self = plan->data;
    const NnPrecision *precision = self->precision;
    size_t window = self->before + 1 + self->after, tiles = NN_DIVIDE_UP(self->inner, self->tile);
    bool overwrites = buffers->inputs[0] == buffers->outputs[0];
    const void **neighbors = scratch;
    for (size_t unit = begin; unit < end; unit++) {
        size_t first = unit % tiles * self->tile, n = NN_MIN(self->tile, self->inner - first);
        size_t start = unit / tiles * self->channels * self->inner + first, loaded = 0, count = 0;
        for (size_t c = 0, at = start; c < self->channels; c++, at += self->inner) {
            if (c > self->before)
                memmove(neighbors, neighbors + 1, --count * sizeof *neighbors);
            for (; loaded < NN_MIN(c + self->after + 1, self->channels); loaded++) {
                // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): window > 0.
                size_t place = loaded % window * self->tile * precision->size;
                void *slot = (char *)scratch + self->values_at + place;
                const void *x = nn_read(precision, &self->in, buffers->inputs[0],
                                        start + loaded * self->inner, n, slot);
                neighbors[count++] =
                    overwrites && x != slot ? memcpy(slot, x, n * precision->size) : x;
            }
            NnBlock block;
            void *y = nn_target(precision, &self->out, buffers->outputs[0], at, &block);
            const NnLrnWindow around = {neighbors, count, NN_MIN(c, self->before), n, .n_rows = 1};
            precision->norm.lrn(
                &around, y, &self->constants,
                upcoming(self, buffers, start + loaded * self->inner, at + self->inner));
            nn_write(precision, &self->out, buffers->outputs[0], at, n, y);
        }
    }
}

/* Zeros between the rows keep a window from reaching into the next. */
static void run_rows(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                     void *scratch)
{
    const Lrn *self = plan->data;
    const NnPrecision *precision = self->precision;
    size_t row = self->channels * self->inner, step = self->inner * precision->size;
    size_t row_bytes = row * precision->size, gap = self->after * step, pitch = row_bytes + gap;
    size_t window = self->before + 1 + self->after;
    char *spaced = (char *)scratch + self->values_at + NN_ROUND_UP(gap, NN_ALIGNMENT);
    char *results = spaced + self->spaced_bytes, *dense = results + self->spaced_bytes;
    const void **neighbors = scratch;

    for (size_t i = 0; i < window; i++)
        neighbors[i] = spaced - self->before * step + i * step;
    for (size_t unit = begin; unit < end; unit++) {
        size_t rows = NN_MIN(self->tile, self->outer - unit * self->tile);
        size_t at = unit * self->tile * row, n = rows * row;
        if (unit == begin || rows < self->tile)
            memset(spaced - gap, 0, gap + self->spaced_bytes);
        nn_copy_strided(nn_read(precision, &self->in, buffers->inputs[0], at, n, dense),
                        (ptrdiff_t)row_bytes, spaced, (ptrdiff_t)pitch, rows, row_bytes);
        void *y = nn_target(precision, &self->out, buffers->outputs[0], at, dense);
        const NnUpcoming next = upcoming(self, buffers, at + n, at + n);
        NnLrnWindow around = {neighbors, window, self->before, row, rows, pitch / precision->size};
        if (row >= MIN_RUN_LENGTH) {
            precision->norm.lrn(&around, y, &self->constants, next);
        } else {
            /* Rows too short for vectors are taken as one, with their gaps. */
            around.n = NN_ROUND_UP((rows * pitch - gap) / precision->size, NN_TABLE_STEP);
            around.n_rows = 1;
            precision->norm.lrn(&around, results, &self->constants, next);
            nn_copy_strided(results, (ptrdiff_t)pitch, y, (ptrdiff_t)row_bytes, rows, row_bytes);
        }
        nn_write(precision, &self->out, buffers->outputs[0], at, n, y);
    }
}

static void plan_rows(NnPlan *plan, Lrn *self)
{
    size_t pitch = (self->channels + self->after) * self->inner, size = self->precision->size;
    self->tile = NN_DIVIDE_UP(NN_BLOCK, pitch);
    self->spaced_bytes = NN_ROUND_UP((self->tile * pitch + NN_TABLE_STEP) * size, NN_ALIGNMENT);
    plan->scratch_bytes += 4 * self->spaced_bytes;
    nn_plan_add_phase(plan, run_rows, NN_DIVIDE_UP(self->outer, self->tile));
}

static NnStatus plan_lrn(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    const NnShape *shape = &plan->operands.inputs[0].shape;
    int axis = 0;
    Lrn *self = NULL;
    NN_TRY(nn_channel_axis(&attrs[AXIS], &plan->operands, &axis, error));
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    size_t size = nn_value_int(&attrs[SIZE]), channels = shape->dims[axis];
    *self = (Lrn){
        .precision = nn_plan_precision(plan),
        .in = nn_storage(&plan->operands.inputs[0]),
        .out = nn_storage(&plan->operands.outputs[0]),
        .constants = {attrs[ALPHA].number / (double)size, attrs[BETA].number, attrs[BIAS].number},
        .outer = nn_shape_product(shape, 0, axis),
        .channels = channels,
        .inner = nn_shape_product(shape, axis + 1, shape->rank),
        .before = NN_MIN((size - 1) / 2, channels - 1),
        .after = NN_MIN(size / 2, channels - 1)};
    plan->data = self;
    plan->in_place = true;
    size_t window = self->before + 1 + self->after;
    nn_reserve(&plan->scratch_bytes, window * sizeof(void *));
    self->values_at = plan->scratch_bytes;
    if (self->inner < MIN_RUN_LENGTH) {
        plan_rows(plan, self);
        return NN_OK;
    }
    self->tile =
        NN_CLAMP(8 * NN_BLOCK / window / MIN_RUN_LENGTH * MIN_RUN_LENGTH, MIN_RUN_LENGTH, NN_BLOCK);
    plan->scratch_bytes += NN_MIN(window, channels) * self->tile * self->precision->size;
    nn_plan_add_phase(plan, run_tiles, self->outer * NN_DIVIDE_UP(self->inner, self->tile));
    return NN_OK;
}

const NnOp nn_op_lrn = {
    .name = "lrn",
    .title = "Local response normalization",
    .summary = "Divides by a power of the squares of neighbouring channels",
    .attrs =
        {
            [AXIS] = NN_CHANNEL_AXIS_ATTR,
            [SIZE] = {"size",
                      "How many channels the window has; an even one has its extra channel after",
                      NN_ATTR_INT, .initial = 5, .min = 1, .max = INT32_MAX},
            [ALPHA] = {"alpha", "Scales the sum of squares, after division by size", NN_ATTR_DOUBLE,
                       .initial = 1e-4},
            [BETA] = {"beta", "The exponent of the divisor", NN_ATTR_DOUBLE, .initial = 0.75},
            [BIAS] = {"bias", "Added before the power is taken", NN_ATTR_DOUBLE, .initial = 1},
        },
    .infer = infer,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_lrn,
};
