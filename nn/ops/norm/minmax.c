// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/loops/norm.h"
#include "nn/loops/percentile.h"

enum { LOW_PERCENTILE, HIGH_PERCENTILE, MIN_SPAN, SMOOTHING };

typedef struct {
    NnAffineLoop loop;
    double percents[2], min_span, smoothing;
    size_t samples, size, chunks;
    double (*extremes)[2]; /* Of each chunk, as stored. */
    NnAffine *affines;
} MinMax;

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    if (attrs[LOW_PERCENTILE].number >= attrs[HIGH_PERCENTILE].number)
        return nn_invalid(error, "low-percentile %g must be below high-percentile %g",
                          attrs[LOW_PERCENTILE].number, attrs[HIGH_PERCENTILE].number);
    return nn_infer_same_shape(attrs, operands, error);
}

/* Extends the range. NaN propagates. */
static void widen(double range[2], double low, double high)
{
    range[0] = low < range[0] || isnan(low) ? low : range[0];
    range[1] = high > range[1] || isnan(high) ? high : range[1];
}

static NnSpan chunk_of(const MinMax *self, size_t unit)
{
    size_t first = unit % self->chunks * NN_UNIT;
    return (NnSpan){unit / self->chunks * self->size + first, 1,
                    NN_MIN(NN_UNIT, self->size - first)};
}

static void measure(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                    void *scratch)
{
    const MinMax *self = plan->data;
    const NnPrecision *precision = self->loop.precision;
    for (size_t unit = begin; unit < end; unit++) {
        NnSpan chunk = chunk_of(self, unit);
        double *range = self->extremes[unit];
        range[0] = INFINITY;
        range[1] = -INFINITY;
        for (size_t done = 0; done < chunk.n; done += NN_BLOCK) {
            NnBlock block;
            size_t n = NN_MIN(NN_BLOCK, chunk.n - done);
            const void *x =
                nn_read(precision, &self->loop.in, buffers->inputs[0], chunk.at + done, n, &block);
            widen(range, precision->math.reduce[NN_REDUCER_min](x, n),
                  precision->math.reduce[NN_REDUCER_max](x, n));
        }
    }
}

static void smooth(const MinMax *self, NnState *state, size_t sample, double range[2])
{
    bool sound = isfinite(range[0]) && isfinite(range[1]);
    for (int end = 0; end < 2; end++) {
        double *average = &state->rows[end][sample];
        if (sound)
            *average = isnan(*average)
                           ? range[end]
                           : *average * self->smoothing + range[end] * (1 - self->smoothing);
        if (!isnan(*average))
            range[end] = *average;
    }
}

static void combine(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                    void *scratch)
{
    const MinMax *self = plan->data;
    const NnStorage *in = &self->loop.described_in;
    for (size_t sample = begin; sample < end; sample++) {
        double range[2] = {INFINITY, -INFINITY};
        for (size_t i = sample * self->chunks; i < (sample + 1) * self->chunks; i++)
            widen(range, (self->extremes[i][0] - in->zero) * in->scale,
                  (self->extremes[i][1] - in->zero) * in->scale);
        if (plan->scratch_bytes && range[0] < range[1])
            nn_percentiles(&plan->kernels, in, buffers->inputs[0], sample * self->size, self->size,
                           self->percents, range, scratch);
        if (self->smoothing > 0)
            smooth(self, buffers->state, sample, range);
        double span = range[1] - range[0] < self->min_span ? self->min_span : range[1] - range[0];
        self->affines[sample] = nn_affine_fold(&self->loop, range[0], span == 0 ? 0 : 1 / span, 0);
    }
}

static void apply(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                  void *scratch)
{
    const MinMax *self = plan->data;
    for (size_t unit = begin; unit < end; unit++) {
        NnSpan chunk = chunk_of(self, unit);
        nn_affine_run(&self->loop, self->affines[unit / self->chunks], buffers, chunk.at, chunk.n);
    }
}

static NnStatus prepare_averages(NnPlan *plan, NnBuffers *buffers, NnError *error)
{
    return nn_state_prepare(buffers->state, ((const MinMax *)plan->data)->samples, error);
}

static NnStatus plan_minmax(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    const NnShape *shape = &plan->operands.inputs[0].shape;
    MinMax *self = NULL;
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    *self = (MinMax){.percents = {attrs[LOW_PERCENTILE].number, attrs[HIGH_PERCENTILE].number},
                     .min_span = attrs[MIN_SPAN].number,
                     .smoothing = attrs[SMOOTHING].number,
                     .samples = shape->dims[0],
                     .size = nn_shape_product(shape, 1, shape->rank)};
    nn_affine_init(&self->loop, plan, 0, 1);
    self->chunks = NN_DIVIDE_UP(self->size, NN_UNIT);
    NN_TRY(nn_plan_alloc(plan, self->extremes, self->samples * self->chunks, error));
    NN_TRY(nn_plan_alloc(plan, self->affines, self->samples, error));
    plan->data = self;
    plan->in_place = true;
    plan->begin = self->smoothing > 0 ? prepare_averages : NULL;
    if (self->percents[0] > 0 || self->percents[1] < 100)
        plan->scratch_bytes = nn_percentiles_scratch_bytes(self->size);
    nn_plan_add_phase(plan, measure, self->samples * self->chunks);
    nn_plan_add_phase(plan, combine, self->samples);
    nn_plan_add_phase(plan, apply, self->samples * self->chunks);
    return NN_OK;
}

const NnOp nn_op_minmax = {
    .name = "minmax",
    .title = "Min-max normalization",
    .summary = "Stretches each sample to 0..1, as for thermal and depth cameras",
    .attrs =
        {
            [LOW_PERCENTILE] = {"low-percentile", "The percentile that becomes 0", NN_ATTR_DOUBLE,
                                .initial = 0, .min = 0, .max = 100},
            [HIGH_PERCENTILE] = {"high-percentile", "The percentile that becomes 1", NN_ATTR_DOUBLE,
                                 .initial = 100, .min = 0, .max = 100},
            [MIN_SPAN] =
                {"min-span",
                 "The least range to stretch, which keeps a blank wall from turning into noise",
                 NN_ATTR_DOUBLE, .initial = 0, .min = 0, .max = DBL_MAX},
            [SMOOTHING] = {"smoothing", "The weight of the old range when a buffer updates it",
                           NN_ATTR_DOUBLE, .initial = 0, .min = 0, .max = 1},
        },
    .infer = infer,
    .infer_back = nn_infer_same_shape_back,
    .plan = plan_minmax,
};
