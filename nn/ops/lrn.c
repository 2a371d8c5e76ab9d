#include <string.h>

#include "nn/loops/norm.h"

enum { AXIS, SIZE, ALPHA, BETA, BIAS };

#define SHORTEST_RUN 32

/* The shape is outer x channels x inner. A unit is a tile of `inner` through all the channels, or
 * where `inner` is short, a few whole rows of channels x inner. */
typedef struct {
    const NnReals *reals;
    NnPort in, out;
    NnResponse response;
    size_t outer, channels, inner, before, after, tile;
    void *channels_before, *channels_after; /* For each element of those rows. */
    size_t values_at;
} Lrn;

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    int axis = 0;
    NN_TRY(nn_channel_axis(&attrs[AXIS], operands, &axis, error));
    return nn_infer_same_shape(attrs, operands, error);
}

static void respond(const Lrn *self, const NnBuffers *buffers, size_t at, const void *x, size_t n,
                    const NnNeighbor *neighbors, size_t count)
{
    NnBlock block;
    void *y = nn_target(self->reals, &self->out, buffers->outputs[0], at, &block);
    self->reals->norm.respond(x, y, n, neighbors, count, &self->response);
    nn_write(self->reals, &self->out, buffers->outputs[0], at, n, y);
}

static void run_tiles(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                      void *scratch)
{
    const Lrn *self = plan->data;
    size_t window = self->before + 1 + self->after, tiles = NN_DIVIDE_UP(self->inner, self->tile);
    bool overwrites = buffers->inputs[0] == buffers->outputs[0];
    NnNeighbor *neighbors = scratch;
    for (size_t unit = begin; unit < end; unit++) {
        size_t first = unit % tiles * self->tile, n = NN_MIN(self->tile, self->inner - first);
        size_t at = unit / tiles * self->channels * self->inner + first, loaded = 0, count = 0;
        for (size_t c = 0; c < self->channels; c++) {
            if (c > self->before)
                memmove(neighbors, neighbors + 1, --count * sizeof *neighbors);
            for (; loaded < NN_MIN(c + self->after + 1, self->channels); loaded++) {
                void *slot = (char *)scratch + self->values_at +
                             loaded % window * self->tile * self->reals->size;
                const void *x = nn_read(self->reals, &self->in, buffers->inputs[0],
                                        at + loaded * self->inner, n, slot);
                if (overwrites && x != slot)
                    x = memcpy(slot, x, n * self->reals->size);
                neighbors[count++] = (NnNeighbor){x};
            }
            respond(self, buffers, at + c * self->inner, neighbors[NN_MIN(c, self->before)].values,
                    n, neighbors, count);
        }
    }
}

static void run_rows(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                     void *scratch)
{
    const Lrn *self = plan->data;
    size_t size = self->reals->size, step = self->inner * size,
           window = self->before + 1 + self->after;
    char *values =
        (char *)scratch + self->values_at + NN_ROUND_UP(self->before * step, NN_ALIGNMENT);
    NnNeighbor *neighbors = scratch;
    for (size_t unit = begin; unit < end; unit++) {
        size_t at = unit * self->tile,
               n = NN_MIN(self->tile, self->outer * self->channels * self->inner - at);
        nn_load(self->reals, &self->in, buffers->inputs[0], at, n, values);
        for (size_t done = 0; done < n; done += NN_BLOCK) {
            for (size_t i = 0; i < window; i++) {
                ptrdiff_t shift = (ptrdiff_t)i - (ptrdiff_t)self->before;
                const char *reach = shift < 0 ? self->channels_before : self->channels_after;
                neighbors[i] =
                    (NnNeighbor){values + done * size + shift * (ptrdiff_t)step,
                                 shift ? reach + done * size : NULL, fabs((double)shift)};
            }
            respond(self, buffers, at + done, values + done * size, NN_MIN(NN_BLOCK, n - done),
                    neighbors, window);
        }
    }
}

static NnStatus plan_rows(NnPlan *plan, Lrn *self, NnError *error)
{
    size_t row = self->channels * self->inner, size = self->reals->size;
    self->tile = NN_MAX(NN_BLOCK / nn_affine_period(row), 1) * nn_affine_period(row);
    NN_TRY(nn_arena_allocate(&plan->arena, self->tile, size, &self->channels_before, error));
    NN_TRY(nn_arena_allocate(&plan->arena, self->tile, size, &self->channels_after, error));
    for (size_t i = 0; i < self->tile; i++) {
        size_t c = i / self->inner % self->channels;
        nn_set_real(self->reals, self->channels_before, i, (double)c);
        nn_set_real(self->reals, self->channels_after, i, (double)(self->channels - 1 - c));
    }
    plan->scratch_bytes +=
        (self->tile + (self->before + self->after) * self->inner) * size + NN_ALIGNMENT;
    nn_plan_add_phase(plan, run_rows, NN_DIVIDE_UP(self->outer * row, self->tile));
    return NN_OK;
}

static NnStatus plan_lrn(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    const NnShape *shape = &plan->operands.inputs[0].shape;
    int axis = 0;
    Lrn *self = NULL;
    NN_TRY(nn_channel_axis(&attrs[AXIS], &plan->operands, &axis, error));
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    size_t size = nn_value_int(&attrs[SIZE]), channels = shape->dims[axis];
    *self = (Lrn){nn_plan_reals(plan),
                  nn_port(&plan->operands.inputs[0]),
                  nn_port(&plan->operands.outputs[0]),
                  {attrs[ALPHA].number / (double)size, attrs[BETA].number, attrs[BIAS].number},
                  nn_shape_product(shape, 0, axis),
                  channels,
                  nn_shape_product(shape, axis + 1, shape->rank),
                  NN_MIN((size - 1) / 2, channels - 1),
                  NN_MIN(size / 2, channels - 1)};
    plan->data = self;
    plan->in_place = true;
    size_t window = self->before + 1 + self->after;
    nn_reserve(&plan->scratch_bytes, window * sizeof(NnNeighbor));
    self->values_at = plan->scratch_bytes;
    if (self->inner < SHORTEST_RUN)
        return plan_rows(plan, self, error);
    self->tile =
        NN_CLAMP(8 * NN_BLOCK / window / SHORTEST_RUN * SHORTEST_RUN, SHORTEST_RUN, NN_BLOCK);
    plan->scratch_bytes += NN_MIN(window, channels) * self->tile * self->reals->size;
    nn_plan_add_phase(plan, run_tiles, self->outer * NN_DIVIDE_UP(self->inner, self->tile));
    return NN_OK;
}

const NnOp nn_op_lrn = {
    .name = "lrn",
    .title = "Local response normalization",
    .summary = "Divides by a power of the squares of neighbouring channels",
    .attrs =
        {
            NN_CHANNEL_AXIS_ATTR,
            {"size", "How many channels the window has; an even one has its extra channel after",
             NN_ATTR_INT, 5, 1, INT32_MAX},
            {"alpha", "Scales the sum of squares, after division by size", NN_ATTR_DOUBLE, 1e-4},
            {"beta", "The exponent of the divisor", NN_ATTR_DOUBLE, 0.75},
            {"bias", "Added before the power is taken", NN_ATTR_DOUBLE, 1},
        },
    .infer = infer,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_lrn,
};
