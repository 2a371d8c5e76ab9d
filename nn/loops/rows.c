// SPDX-License-Identifier: LGPL-2.1-or-later
/* Short rows are measured and normalized while they are in the cache. Long ones go in three
 * phases, so that threads can share a single row. */
#include "nn/loops/rows.h"

#include "nn/loops/moments.h"

#define MAX_FUSED_ROW_LENGTH (4 * NN_UNIT)
/* Measuring a few rows together lets their square roots and divisions overlap. */
#define MAX_FUSED_ROWS ((size_t)16)
#define FUSED_ELEMENTS ((size_t)4096)

typedef struct {
    NnAffineLoop loop;
    NnMomentLoop moments;
    double epsilon;
    size_t rows, length, rows_per_unit, rows_together, chunks;
    double gamma, beta;  /* If each is one number. */
    size_t period;       /* Of the weights otherwise, which are in stored steps. */
    void *weights[2][2]; /* [in double][gamma, beta] */
    bool weights_fit_float;
    double magnitude;
    NnMoments *parts;
    NnAffine *affines;
} Rows;

static NnAffine affine_of(const NnPlan *plan, const NnBuffers *buffers, size_t row,
                          NnMoments moments)
{
    const Rows *self = plan->data;
    double variance = nn_moments_variance(&self->moments, &moments);
    double scale = self->moments.scale / sqrt(variance + self->epsilon);
    if (plan->operands.n_outputs > 1)
        nn_write_stats(plan, buffers, row, nn_moments_mean(&self->moments, &moments), variance);
    return (NnAffine){moments.mean, scale * self->gamma, self->beta};
}

NN_INLINE void apply(const Rows *self, NnAffine affine, const NnBuffers *buffers, size_t at,
                     size_t n)
{
    const NnAffineLoop *loop = &self->loop;
    if (!self->period) {
        nn_affine_run(loop, affine, buffers, at, n);
        return;
    }
    bool wide = !self->weights_fit_float || !nn_affine_narrow(&affine, self->magnitude);
    const NnPrecision *precision = wide ? &loop->kernels->doubles : &loop->kernels->floats;
    const char *gamma = self->weights[wide][0], *beta = self->weights[wide][1];
    for (size_t end = at + n; at < end; at += n) {
        NnBlock block;
        size_t first = at % self->period;
        n = NN_MIN(NN_MIN(NN_BLOCK, self->period - first), end - at);
        void *y = nn_target(precision, &loop->out, buffers->outputs[0], at, &block);
        precision->norm.affine_then_weights(
            nn_read(precision, &loop->in, buffers->inputs[0], at, n, &block), y, n, &affine,
            gamma + first * precision->size, beta + first * precision->size, loop->clamp);
        nn_write(precision, &loop->out, buffers->outputs[0], at, n, y);
    }
}

static void run_fused(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                      void *scratch)
{
    const Rows *self = plan->data;
    const size_t length = self->length, together = self->rows_together,
                 last = NN_MIN(end * self->rows_per_unit, self->rows);
    for (size_t row = begin * self->rows_per_unit; row < last; row += together) {
        NnMoments moments[MAX_FUSED_ROWS];
        NnAffine affines[MAX_FUSED_ROWS];
        size_t count = NN_MIN(together, last - row);
        nn_moments_of_runs(&self->moments, buffers->inputs[0], row * length, length, count,
                           moments);
        for (size_t i = 0; i < count; i++)
            affines[i] = affine_of(plan, buffers, row + i, moments[i]);
        for (size_t i = 0; i < count; i++)
            apply(self, affines[i], buffers, (row + i) * length, length);
    }
}

static NnSpan chunk_of(const Rows *self, size_t unit)
{
    size_t first = unit % self->chunks * NN_UNIT;
    return (NnSpan){unit / self->chunks * self->length + first, 1,
                    NN_MIN(NN_UNIT, self->length - first)};
}

static void measure_chunks(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                           void *scratch)
{
    const Rows *self = plan->data;
    for (size_t unit = begin; unit < end; unit++) {
        NnSpan chunk = chunk_of(self, unit);
        self->parts[unit] =
            nn_moments_of_run(&self->moments, buffers->inputs[0], chunk.at, chunk.n);
    }
}

static void combine_chunks(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                           void *scratch)
{
    const Rows *self = plan->data;
    for (size_t row = begin; row < end; row++) {
        NnMoments total = {0};
        for (size_t chunk = 0; chunk < self->chunks; chunk++)
            nn_moments_join(&total, self->parts[row * self->chunks + chunk]);
        self->affines[row] = affine_of(plan, buffers, row, total);
    }
}

static void apply_chunks(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                         void *scratch)
{
    const Rows *self = plan->data;
    for (size_t unit = begin; unit < end; unit++) {
        NnSpan chunk = chunk_of(self, unit);
        apply(self, self->affines[unit / self->chunks], buffers, chunk.at, chunk.n);
    }
}

static NnStatus fold_weights(NnPlan *plan, Rows *self, size_t count, NnError *error)
{
    const NnParam *params = plan->operands.params;
    double gain = self->loop.out_gain, largest[2] = {1, 0};
    if (params[NN_GAMMA].count <= 1 && params[NN_BETA].count <= 1) {
        self->gamma = nn_param_at(&params[NN_GAMMA], 0, 1) * gain;
        self->beta = nn_param_at(&params[NN_BETA], 0, 0) * gain;
        return NN_OK;
    }
    self->gamma = 1;
    self->period = NN_ROUND_UP(NN_MIN(self->length, NN_BLOCK), count);
    for (int which = NN_GAMMA; which <= NN_BETA; which++) {
        float *floats = NULL;
        double *doubles = NULL;
        NN_TRY(nn_plan_alloc(plan, floats, self->period + NN_TABLE_STEP, error));
        NN_TRY(nn_plan_alloc(plan, doubles, self->period, error));
        for (size_t i = 0; i < self->period; i++) {
            double weight = nn_param_at(&params[which], i % count, which == NN_GAMMA);
            doubles[i] = weight * gain;
            floats[i] = (float)doubles[i];
            largest[which] = NN_MAX(largest[which], fabs(weight));
        }
        self->weights[0][which] = floats;
        self->weights[1][which] = doubles;
    }
    /* Gamma magnifies the rounding of the mean, and beta cancels. */
    self->magnitude = NN_SAFE_MAGNITUDE / 2.0 / largest[NN_GAMMA];
    self->weights_fit_float =
        self->loop.precision->type == NN_FLOAT32 && largest[NN_BETA] <= NN_SAFE_MAGNITUDE &&
        largest[NN_GAMMA] <= (self->moments.about_zero ? 1e10 : NN_SAFE_MAGNITUDE);
    return NN_OK;
}

NnStatus nn_plan_row_norm(NnPlan *plan, const NnRowNorm *norm, NnError *error)
{
    const NnShape *shape = &plan->operands.inputs[0].shape;
    Rows *self = NULL;
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    plan->data = self;
    plan->in_place = true;
    nn_affine_init(&self->loop, plan, norm->clamp[0].number, norm->clamp[1].number);
    self->moments = nn_moment_loop(plan, norm->about_zero, norm->epsilon);
    self->epsilon = norm->epsilon;
    self->rows = nn_shape_product(shape, 0, norm->axis);
    self->length = nn_shape_product(shape, norm->axis, shape->rank);
    NN_TRY(
        fold_weights(plan, self, nn_shape_product(shape, norm->params_axis, shape->rank), error));

    if (self->length <= MAX_FUSED_ROW_LENGTH) {
        self->rows_together = NN_CLAMP(FUSED_ELEMENTS / self->length, 1, MAX_FUSED_ROWS);
        /* The same rows go together however threads share the units. */
        self->rows_per_unit = NN_ROUND_UP(NN_DIVIDE_UP(NN_UNIT, self->length), self->rows_together);
        nn_plan_add_phase(plan, run_fused, NN_DIVIDE_UP(self->rows, self->rows_per_unit));
        return NN_OK;
    }
    self->chunks = NN_DIVIDE_UP(self->length, NN_UNIT);
    NN_TRY(nn_plan_alloc(plan, self->parts, self->rows * self->chunks, error));
    NN_TRY(nn_plan_alloc(plan, self->affines, self->rows, error));
    nn_plan_add_phase(plan, measure_chunks, self->rows * self->chunks);
    nn_plan_add_phase(plan, combine_chunks, self->rows);
    nn_plan_add_phase(plan, apply_chunks, self->rows * self->chunks);
    return NN_OK;
}
