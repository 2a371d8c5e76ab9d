#include <math.h>

#include "nn/kernels/norm/norm.h"
#include "nn/kernels/real.h"

static inline Real clamped(Real y, const NnClamp *clamp)
{
    if (!clamp)
        return y;
    return y < (Real)clamp->low ? (Real)clamp->low : y > (Real)clamp->high ? (Real)clamp->high : y;
}

static void apply_line(const void *from, void *to, size_t n, const NnLine *line,
                       const NnClamp *clamp)
{
    const Real *x = from;
    Real *y = to, mean = (Real)line->mean, scale = (Real)line->scale, offset = (Real)line->offset;
    for (size_t i = 0; i < n; i++)
        y[i] = clamped((x[i] - mean) * scale + offset, clamp);
}

static void apply_lines(const void *from, void *to, size_t n, const NnLineTable *table,
                        const NnClamp *clamp)
{
    const Real *x = from, *mean = table->mean, *scale = table->scale, *offset = table->offset;
    Real *y = to;
    for (size_t start = 0; start < n; start += table->period)
        for (size_t i = 0; i < table->period && start + i < n; i++)
            y[start + i] =
                clamped((x[start + i] - (mean ? mean[i] : 0)) * scale[i] + offset[i], clamp);
}

static void line_then_weights(const void *from, void *to, size_t n, const NnLine *line,
                              const void *gamma, const void *beta, const NnClamp *clamp)
{
    Real *y = to;
    apply_line(from, to, n, line, NULL);
    for (size_t i = 0; i < n; i++)
        y[i] = clamped(y[i] * ((const Real *)gamma)[i] + ((const Real *)beta)[i], clamp);
}

static NnSums strided_sums(const Real *x, size_t n, size_t stride, double pivot)
{
    NnSums sums = {0};
    for (size_t i = 0; i < n; i++) {
        double deviation = x[i * stride] - pivot;
        sums.sum += deviation;
        sums.squares += deviation * deviation;
    }
    return sums;
}

static NnSums row_sums(const void *x, size_t n, double pivot)
{
    return strided_sums(x, n, 1, pivot);
}

static void column_sums(const void *x, size_t rows, size_t stride, size_t width, const void *pivots,
                        void *sums, void *squares)
{
    for (size_t i = 0; i < width; i++) {
        NnSums column = strided_sums((const Real *)x + i, rows, stride, ((const Real *)pivots)[i]);
        ((Real *)sums)[i] += (Real)column.sum;
        ((Real *)squares)[i] += (Real)column.squares;
    }
}

static void respond_within(const Real *x, Real *y, size_t begin, size_t end,
                           const void *const *neighbors, size_t count, const NnResponse *response)
{
    for (size_t i = begin; i < end; i++) {
        double squares = 0;
        for (size_t k = 0; k < count; k++) {
            double value = ((const Real *)neighbors[k])[i];
            squares += value * value;
        }
        y[i] = (Real)(x[i] / pow(response->bias + response->alpha * squares, response->beta));
    }
}

static void respond(const void *x, void *y, size_t n, const void *const *neighbors, size_t count,
                    const NnResponse *response, NnUpcoming next)
{
    respond_within(x, y, 0, n, neighbors, count, response);
}

#if !defined(NN_DOUBLES)
void nn_respond_exactly(const float *x, float *y, size_t begin, size_t end,
                        const void *const *neighbors, size_t count, const NnResponse *response)
{
    respond_within(x, y, begin, end, neighbors, count, response);
}
#endif

void REAL_FILLER(norm)(NnNormKernels *kernels)
{
    *kernels = (NnNormKernels){.line_then_weights = line_then_weights,
                               .sums = row_sums,
                               .column_sums = column_sums,
                               .respond = respond};
    kernels->line[REAL_TYPE] = apply_line;
    kernels->lines[REAL_TYPE] = apply_lines;
}
