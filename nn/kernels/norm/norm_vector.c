// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/kernels/norm/norm.h"
#include "nn/kernels/vector_functions.h"

#define STEP (UNROLL * LANES)

/* What a loop does. The flags are constants, so that each mix of them gets a loop of its own. */
typedef struct {
    NnType type;
    bool tabled, weighted, centered, clamped;
} Form;

typedef struct {
    Floats mean, scale, offset, low, high;
    const float *means, *scales, *offsets;
} Constants;

NN_INLINE Floats apply(Form form, const Constants *c, Floats x, Floats offset, size_t i)
{
    if (form.centered)
        x = v_sub(x, form.tabled ? v_load(c->means + i) : c->mean);
    if (!form.tabled)
        x = v_mul_add(x, c->scale, offset);
    if (form.tabled || form.weighted)
        x = v_mul_add(x, v_load(c->scales + i), v_load(c->offsets + i));
    return form.clamped ? v_clamp(x, c->low, c->high) : x;
}

NN_INLINE void load_step(Form form, const char *x, size_t count, Floats *values)
{
    UNROLLED (k, count) {
        if (form.type == NN_FLOAT32)
            values[k] = v_load((const float *)x + k * LANES);
        else if (k % 2 == 0)
            v_load_pair(NN_FLOAT16, (const uint16_t *)x + k * LANES, values + k);
    }
}

NN_INLINE void store_step(Form form, char *y, size_t count, const Floats *results)
{
    UNROLLED (k, count) {
        if (form.type == NN_FLOAT32)
            v_store((float *)y + k * LANES, results[k]);
#if HAVE_HALVES
        else if (k % 2 == 0)
            v_store_halves((uint16_t *)y + k * LANES, results + k);
#endif
    }
}

NN_INLINE void apply_step(Form form, const Constants *c, const char *x, char *y, size_t i,
                          size_t count)
{
    Floats values[DEEP_UNROLL], offsets[DEEP_UNROLL];
    load_step(form, x, count, values);
    UNROLLED (k, count)
        offsets[k] = form.tabled ? c->offset : v_in_order(c->offset);
    UNROLLED (k, count) {
        Floats result = apply(form, c, values[k], offsets[k], i + k * LANES);
        values[k] = form.tabled || form.weighted ? result : v_in_order(result);
    }
    store_step(form, y, count, values);
}

NN_INLINE void apply_all(Form form, const Constants *c, const char *x, char *y, size_t n)
{
    const size_t size = form.type == NN_FLOAT32 ? 4 : 2;
    size_t i = 0;
    for (const char *end = x + n / (2 * STEP) * (2 * STEP) * size; x != end;
         i += 2 * STEP, x += 2 * STEP * size, y += 2 * STEP * size) {
        prefetch_stream(x, 2 * STEP * size);
        prefetch_output(y, 2 * STEP * size);
        UNROLLED (k, 2 * UNROLL / DEEP_UNROLL)
            apply_step(form, c, x + k * STEP * size, y + k * STEP * size, i + k * STEP,
                       DEEP_UNROLL);
    }
    if (form.type == NN_FLOAT32) {
        for (; i + LANES <= n; i += LANES, x += LANES * size, y += LANES * size)
            apply_step(form, c, x, y, i, 1);
        if (i < n)
            v_store_part((float *)y,
                         apply(form, c, v_load_part((const float *)x, n - i, 0), c->offset, i),
                         n - i);
        return;
    }
    for (; i < n; i += STEP, x += STEP * size, y += STEP * size) {
        uint16_t rest[STEP] = {0};
        memcpy(rest, x, NN_MIN(n - i, STEP) * size);
        apply_step(form, c, (const char *)rest, (char *)rest, i, 4);
        memcpy(y, rest, NN_MIN(n - i, STEP) * size);
    }
}

#define DEEP_STEP (DEEP_UNROLL * LANES)

/* Takes two stretches of `n` elements side by side, so that each constant is loaded once for both.
 * They are whole periods, and the periods are whole steps. */
NN_INLINE void apply_twice(Form form, const Constants *c, const char *x, char *y, size_t n,
                           size_t period)
{
    const size_t size = form.type == NN_FLOAT32 ? 4 : 2, bytes = DEEP_STEP * size;
    const char *in[2] = {x, x + n * size};
    char *out[2] = {y, y + n * size};
    for (size_t done = 0; done < n; done += period) {
        const float *means = c->means, *scales = c->scales, *offsets = c->offsets;
        for (const float *end = scales + period; scales < end; scales += DEEP_STEP) {
            Floats factors[DEEP_UNROLL], sums[2][DEEP_UNROLL], values[DEEP_UNROLL];
            UNROLLED (k, DEEP_UNROLL) {
                sums[0][k] = v_load(offsets + k * LANES);
                factors[k] = v_load(scales + k * LANES);
            }
            UNROLLED (k, DEEP_UNROLL)
                sums[1][k] = v_in_order(sums[0][k]);
            UNROLLED (side, 2) {
                prefetch_stream(in[side], bytes);
                prefetch_output(out[side], bytes);
                load_step(form, in[side], DEEP_UNROLL, values);
                UNROLLED (k, form.centered ? DEEP_UNROLL : 0)
                    values[k] = v_sub(values[k], v_load(means + k * LANES));
                UNROLLED (k, DEEP_UNROLL)
                    sums[side][k] = v_in_order(v_mul_add(values[k], factors[k], sums[side][k]));
            }
            UNROLLED (side, 2) {
                UNROLLED (k, form.clamped ? DEEP_UNROLL : 0)
                    sums[side][k] = v_clamp(sums[side][k], c->low, c->high);
                store_step(form, out[side], DEEP_UNROLL, sums[side]);
                in[side] += bytes;
                out[side] += bytes;
            }
            means = form.centered ? means + DEEP_STEP : NULL;
            offsets += DEEP_STEP;
        }
    }
}

NN_INLINE void apply_periods(Form form, const Constants *c, const char *x, char *y, size_t n,
                             size_t period)
{
    assert(period >= 1);
    const size_t size = form.type == NN_FLOAT32 ? 4 : 2;
    if (!form.tabled) {
        apply_all(form, c, x, y, n);
        return;
    }
    const size_t half = period % DEEP_STEP ? 0 : n / (2 * period) * period;
    apply_twice(form, c, x, y, half, period);
    for (size_t i = 2 * half; i < n; i += period)
        apply_all(form, c, x + i * size, y + i * size, NN_MIN(period, n - i));
}

NN_INLINE void apply_form(Form form, Constants c, bool centered, const NnClamp *clamp,
                          const void *x, void *y, size_t n, size_t period)
{
    if (clamp) {
        c.low = v_set((float)clamp->low);
        c.high = v_set((float)clamp->high);
    }
#define APPLY(is_centered, is_clamped)                                                             \
    apply_periods((Form){form.type, form.tabled, form.weighted, is_centered, is_clamped}, &c, x,   \
                  y, n, period)
    if (centered && clamp)
        APPLY(true, true);
    else if (centered)
        APPLY(true, false);
    else if (clamp)
        APPLY(false, true);
    else
        APPLY(false, false);
}

NN_INLINE Constants of_affine(const NnAffine *affine)
{
    return (Constants){v_set((float)affine->mean), v_set((float)affine->scale),
                       v_set((float)affine->offset)};
}

#define AFFINE_KERNELS(name, type)                                                                 \
    static void affine_##name(const void *x, void *y, size_t n, const NnAffine *affine,            \
                              const NnClamp *clamp)                                                \
    {                                                                                              \
        apply_form((Form){type}, of_affine(affine), affine->mean != 0, clamp, x, y, n, n);         \
    }                                                                                              \
    static void affine_arrays_##name(const void *x, void *y, size_t n,                             \
                                     const NnAffineArrays *table, const NnClamp *clamp)            \
    {                                                                                              \
        Constants c = {.means = table->mean, .scales = table->scale, .offsets = table->offset};    \
        apply_form((Form){type, .tabled = true}, c, table->mean, clamp, x, y, n, table->period);   \
    }

AFFINE_KERNELS(floats, NN_FLOAT32)
#if HAVE_HALVES
AFFINE_KERNELS(halves, NN_FLOAT16)
#endif

static void affine_then_weights(const void *x, void *y, size_t n, const NnAffine *affine,
                                const void *gamma, const void *beta, const NnClamp *clamp)
{
    Constants c = of_affine(affine);
    c.scales = gamma;
    c.offsets = beta;
    apply_form((Form){.type = NN_FLOAT32, .weighted = true}, c, affine->mean != 0, clamp, x, y, n,
               n);
}

NN_INLINE void add_deviation(Floats x, Floats pivot, Floats *sum, Floats *squares)
{
    Floats deviation = v_sub(x, pivot);
    *sum = v_add(*sum, deviation);
    *squares = v_mul_add(deviation, deviation, *squares);
}

NN_INLINE float sum_of_four(const Floats x[4])
{
    return v_sum(v_add(v_add(x[0], x[1]), v_add(x[2], x[3])));
}

NN_INLINE NnSums sum_row(const float *x, size_t n, float pivot)
{
    Floats pivots = v_set(pivot), sums[4] = {0}, squares[4] = {0};
#pragma GCC unroll 2
    for (const float *end = x + n / (2 * STEP) * (2 * STEP); x < end; x += 2 * STEP) {
        prefetch_stream(x, 2 * STEP * sizeof *x);
        UNROLLED (k, 8)
            add_deviation(v_load(x + k * LANES), pivots, &sums[k % 4], &squares[k % 4]);
    }
    for (n %= 2 * STEP; n >= LANES; n -= LANES, x += LANES)
        add_deviation(v_load(x), pivots, &sums[0], &squares[0]);
    if (n)
        add_deviation(v_load_part(x, n, pivot), pivots, &sums[1], &squares[1]);
    return (NnSums){sum_of_four(sums), sum_of_four(squares)};
}

/* The compiler drops the subtraction of a constant 0. */
static NnSums row_sums(const void *x, size_t n, double pivot)
{
    return pivot == 0 ? sum_row(x, n, 0) : sum_row(x, n, (float)pivot);
}

NN_INLINE void sum_columns(const float *x, size_t rows, size_t stride, const float *pivots,
                           float *sums_out, float *squares_out, size_t count, size_t lanes)
{
    Floats pivot[4], sums[4] = {0}, squares[4] = {0};
    UNROLLED (k, count)
        pivot[k] = v_load_n(pivots + k * LANES, lanes);
    for (size_t row = 0; row < rows; row++, x += stride) {
        UNROLLED (k, count) {
            if (k * LANES % 16 == 0)
                prefetch_line(x + rows * stride + k * LANES);
            add_deviation(v_load_n(x + k * LANES, lanes), pivot[k], &sums[k], &squares[k]);
        }
    }
    UNROLLED (k, count) {
        float *sum = sums_out + k * LANES, *square = squares_out + k * LANES;
        v_store_n(sum, v_add(v_load_n(sum, lanes), sums[k]), lanes);
        v_store_n(square, v_add(v_load_n(square, lanes), squares[k]), lanes);
    }
}

static void column_sums(const void *values, size_t rows, size_t stride, size_t width,
                        const void *pivot_values, void *sum_values, void *square_values)
{
    assert(width <= stride);
    const float *x = values, *pivots = pivot_values;
    float *sums = sum_values, *squares = square_values;
    size_t i = 0;
    for (; i + STEP <= width; i += STEP)
        sum_columns(x + i, rows, stride, pivots + i, sums + i, squares + i, 4, LANES);
    for (; i + LANES <= width; i += LANES)
        sum_columns(x + i, rows, stride, pivots + i, sums + i, squares + i, 1, LANES);
    if (i < width)
        sum_columns(x + i, rows, stride, pivots + i, sums + i, squares + i, 1, width - i);
}

/* The window that most models have. Its channels' addresses stay in registers. */
#define USUAL_WINDOW 5
/* Between these, float32 holds the base and its power. */
#define LEAST_BASE 1e-15F
#define MOST_BASE 1e15F

typedef struct {
    const void *const *channels;
    const float *own;
    size_t count;
    bool has_usual_power; /* Beta is 0.75, and the bias is at least LEAST_BASE. */
    Floats alpha, bias, exponent;
    Floats least, total; /* Of the bases so far. */
} Response;

/* Normalizes `count` vectors from element `i` of the channels. */
NN_INLINE void respond(Response *r, size_t i, float *y, size_t count, size_t lanes)
{
    Floats bases[UNROLL];
    UNROLLED (k, count) {
        Floats value = v_load_n((const float *)r->channels[0] + i + k * LANES, lanes);
        bases[k] = v_mul(value, value);
    }
#pragma GCC unroll 4
    for (size_t channel = 1; channel < r->count; channel++) {
        UNROLLED (k, count) {
            Floats value = v_load_n((const float *)r->channels[channel] + i + k * LANES, lanes);
            bases[k] = v_mul_add(value, value, bases[k]);
        }
    }
    UNROLLED (k, count) {
        bases[k] = v_mul_add(bases[k], r->alpha, r->bias);
        r->total = v_add(r->total, bases[k]);
        r->least = r->has_usual_power ? r->least : v_at_most(r->least, bases[k]);
    }
    UNROLLED (k, count) {
        Floats factor = r->has_usual_power
                            ? v_to_minus_three_quarters(bases[k])
                            : v_exp_below_88(v_mul(v_log_normal(bases[k]), r->exponent));
        bases[k] = v_mul(v_load_n(r->own + i + k * LANES, lanes), factor);
    }
    UNROLLED (k, count)
        v_store_n(y + k * LANES, bases[k], lanes);
}

/* Returns false if float32 couldn't hold some base or its power. */
NN_INLINE bool respond_to_rows(NnLrnWindow window, size_t count, bool has_usual_power, float *y,
                               const NnLrn *constants, NnUpcoming next)
{
    Response r = {.channels = window.channels,
                  .own = window.channels[window.own],
                  .count = count,
                  .has_usual_power = has_usual_power,
                  .alpha = v_set((float)constants->alpha),
                  .bias = v_set((float)constants->bias),
                  .exponent = v_set((float)-constants->beta),
                  .least = v_set(1)};
    for (size_t row = 0; row < window.n_rows; row++) {
        size_t i = row * window.stride;
        const size_t end = i + window.n;
        for (; i + STEP <= end; i += STEP, y += STEP) {
            UNROLLED (k, STEP * sizeof *y / NN_ALIGNMENT) {
                prefetch_line(next.input);
                prefetch_line(next.output);
                next = (NnUpcoming){next.input + NN_ALIGNMENT, next.output + NN_ALIGNMENT};
            }
            respond(&r, i, y, UNROLL, LANES);
        }
        for (; i + LANES <= end; i += LANES, y += LANES)
            respond(&r, i, y, 1, LANES);
        if (i < end)
            respond(&r, i, y, 1, end - i);
        y += end - i;
    }
    return v_all(v_both(v_less(v_set(LEAST_BASE), r.least), v_less(r.total, v_set(MOST_BASE))));
}

static bool try_lrn(NnLrnWindow window, float *y, const NnLrn *constants, NnUpcoming next)
{
    /* A steep power, or terms that cancel, would magnify float32's rounding. */
    if (fabs(constants->beta) > 2 || constants->alpha < 0 || constants->bias < 0)
        return false;
    if (constants->beta != 0.75 || constants->bias < LEAST_BASE)
        return respond_to_rows(window, window.count, false, y, constants, next);
    if (window.count != USUAL_WINDOW)
        return respond_to_rows(window, window.count, true, y, constants, next);
    const void *channels[USUAL_WINDOW];
    UNROLLED (k, USUAL_WINDOW)
        channels[k] = window.channels[k];
    window.channels = channels;
    return respond_to_rows(window, USUAL_WINDOW, true, y, constants, next);
}

static void lrn(const NnLrnWindow *window, void *y, const NnLrn *constants, NnUpcoming next)
{
    assert(window->own < window->count);
    if (!try_lrn(*window, y, constants, next))
        nn_lrn_in_double(window, y, constants);
}

void NN_ISA_NAME(nn_norm_kernels)(NnNormKernels *kernels)
{
    kernels->affine[NN_FLOAT32] = affine_floats;
    kernels->affine_arrays[NN_FLOAT32] = affine_arrays_floats;
#if HAVE_HALVES
    kernels->affine[NN_FLOAT16] = affine_halves;
    kernels->affine_arrays[NN_FLOAT16] = affine_arrays_halves;
#endif
    kernels->affine_then_weights = affine_then_weights;
    kernels->sums = row_sums;
    kernels->column_sums = column_sums;
    kernels->lrn = lrn;
}
