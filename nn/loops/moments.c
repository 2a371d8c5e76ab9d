// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/loops/moments.h"

#include <string.h>

#include "nn/loops/norm.h"

/* Columns are summed a tile at a time, and the tiles' sums added up. */
#define TILE_WIDTH ((size_t)512)
#define TILE_ROWS ((size_t)16)

/* A large gamma magnifies the rounding of the mean, and a large beta that of the variance. */
static bool has_large_weights(const NnOperands *operands)
{
    for (int which = NN_GAMMA; which <= NN_BETA; which++)
        for (size_t i = 0; i < operands->params[which].count; i++)
            if (fabs(operands->params[which].values[i]) > NN_SAFE_MAGNITUDE)
                return true;
    return false;
}

NnMomentLoop nn_moment_loop(const NnPlan *plan, bool about_zero, double epsilon)
{
    NnStorage in = nn_storage(&plan->operands.inputs[0]);
    const NnPrecision *doubles = &plan->kernels.doubles;
    bool wide = !about_zero && has_large_weights(&plan->operands);
    return (NnMomentLoop){.precision = wide ? doubles : nn_plan_precision(plan),
                          .doubles = doubles,
                          .storage = {in.type, in.size, 1, 0},
                          .scale = in.scale,
                          .zero = in.zero,
                          .about_zero = about_zero,
                          .min_reliable_squares = epsilon < 1e-30 ? 1e-25 : 0};
}

void nn_moments_join(NnMoments *total, NnMoments part)
{
    if (total->count == 0) {
        *total = part;
        return;
    }
    double rise = part.mean - total->mean, share = part.count / (total->count + part.count);
    total->mean = isfinite(rise) ? total->mean + rise * share : total->mean + part.mean;
    total->squares += part.squares + rise * rise * total->count * share;
    total->count += part.count;
}

static inline NnMoments from_sums(NnSums sums, double pivot, double count)
{
    double shift = sums.sum / count, squares = sums.squares - sums.sum * shift;
    return (NnMoments){count, pivot + shift, squares < 0 ? 0 : squares};
}

/* Whether the sums neither overflowed nor underflowed, and at least `share` of the sum of squares
 * survives subtracting the pivot's distance from the mean. */
static inline bool is_accurate(const NnMomentLoop *loop, NnSums sums, double count, double share)
{
    return sums.squares < 1e37 && sums.squares >= loop->min_reliable_squares &&
           sums.sum * sums.sum <= (1 - share) * count * sums.squares;
}

/* The exact two-pass algorithm, in double. */
static NnMoments two_pass_moments(const NnMomentLoop *loop, const void *tensor, NnSpan span)
{
    NnBlock block;
    const NnPrecision *precision = loop->doubles;
    const void *x = nn_read_span(precision, &loop->storage, tensor, span, &block);
    double count = (double)span.n;
    if (loop->about_zero)
        return (NnMoments){count, loop->zero, precision->norm.sums(x, span.n, loop->zero).squares};
    double mean = precision->norm.sums(x, span.n, 0).sum / count;
    return isfinite(mean) ? from_sums(precision->norm.sums(x, span.n, mean), mean, count)
                          : (NnMoments){count, mean, NAN};
}

/* 0 is the cheapest pivot. It is accurate enough if a few samples have a spread comparable to their
 * magnitude. */
static inline double guess_pivot(const NnPrecision *precision, const void *x, size_t n)
{
    double first = nn_get_float(precision, x, 0);
    double spread = fabs(nn_get_float(precision, x, n / 2) - first) +
                    fabs(nn_get_float(precision, x, n - 1) - first);
    return 1.5 * spread > fabs(first) ? 0 : first;
}

/* With `tries_zero`, the first pivot is 0 without a guess. */
NN_INLINE NnMoments of_block(const NnMomentLoop *loop, const void *tensor, size_t at, size_t n,
                             bool tries_zero)
{
    NnBlock block;
    const NnPrecision *precision = loop->precision;
    const void *x = nn_read(precision, &loop->storage, tensor, at, n, &block);
    double pivot = loop->about_zero ? loop->zero
                   : tries_zero     ? 0
                                    : guess_pivot(precision, x, n),
           count = (double)n;
    NnSums sums = precision->norm.sums(x, n, pivot);
    if (loop->about_zero) {
        sums.sum = 0;
    } else if (!is_accurate(loop, sums, count, 0.125)) {
        pivot = (float)(pivot + sums.sum / count);
        sums = precision->norm.sums(x, n, pivot);
    }
    return is_accurate(loop, sums, count, 0.125)
               ? from_sums(sums, pivot, count)
               : two_pass_moments(loop, tensor, (NnSpan){at, 1, n});
}

/* A block is usually like the one before, which predicts a good pivot better than three samples. */
static inline bool is_near_zero(NnMoments moments)
{
    return moments.mean * moments.mean * moments.count < 4 * moments.squares;
}

void nn_moments_of_runs(const NnMomentLoop *loop, const void *tensor, size_t at, size_t n,
                        size_t n_runs, NnMoments *moments)
{
    bool tries_zero = false;
    for (NnMoments *run = moments; run < moments + n_runs; run++, at += n) {
        for (size_t done = 0; done < n; done += NN_BLOCK) {
            NnMoments block =
                of_block(loop, tensor, at + done, NN_MIN(n - done, NN_BLOCK), tries_zero);
            tries_zero = is_near_zero(block);
            if (done)
                nn_moments_join(run, block);
            else
                *run = block;
        }
    }
}

size_t nn_moments_scratch_bytes(void)
{
    return (TILE_ROWS + 3) * TILE_WIDTH * sizeof(double);
}

/* While columns are added, `mean` is a pivot, `count` the sum of the deviations from it, and
 * `squares` that of their squares. In double, that cancels harmlessly. */
static inline void add_column(NnMoments *channel, NnSums sums, double pivot, double count)
{
    double rise = pivot - channel->mean;
    channel->count += sums.sum + count * rise;
    channel->squares += sums.squares + (2 * sums.sum + count * rise) * rise;
}

/* Leaves three rows of `n` floats in scratch: the pivots, the sums and the squares. */
static void sum_strip(const NnMomentLoop *loop, const void *tensor, NnSpan column, size_t n,
                      char *scratch)
{
    const NnPrecision *precision = loop->precision;
    bool direct = loop->storage.type == precision->type;
    size_t row_bytes = TILE_WIDTH * precision->size;
    char *sums = scratch + row_bytes, *squares = sums + row_bytes, *widened = squares + row_bytes;
    nn_load(precision, &loop->storage, tensor, column.at, n, scratch);
    memset(sums, 0, 2 * row_bytes);
    for (size_t first = 0; first < column.n; first += TILE_ROWS) {
        size_t rows = NN_MIN(TILE_ROWS, column.n - first), at = column.at + first * column.stride;
        for (size_t row = 0; row < rows && !direct; row++)
            nn_load(precision, &loop->storage, tensor, at + row * column.stride, n,
                    widened + row * row_bytes);
        precision->norm.column_sums(direct ? (const char *)tensor + at * precision->size : widened,
                                    rows, direct ? column.stride : TILE_WIDTH, n, scratch, sums,
                                    squares);
    }
}

/* Adds `rows` rows of `width` columns, a period apart. */
static void add_columns(const NnMomentLoop *loop, const NnInterleaving *shape, const void *tensor,
                        size_t at, size_t rows, size_t width, NnMoments *channels, char *scratch)
{
    const NnPrecision *precision = loop->precision;
    size_t channel = 0, repeat = 0;
    for (size_t first = 0; first < width; first += TILE_WIDTH) {
        size_t n = NN_MIN(TILE_WIDTH, width - first);
        sum_strip(loop, tensor, (NnSpan){at + first, shape->period, rows}, n, scratch);
        for (size_t i = 0; i < n; i++) {
            NnSums column = {nn_get_float(precision, scratch, TILE_WIDTH + i),
                             nn_get_float(precision, scratch, 2 * TILE_WIDTH + i)};
            double pivot = nn_get_float(precision, scratch, i);
            if (!is_accurate(loop, column, (double)rows, 0.05)) {
                NnMoments exact =
                    two_pass_moments(loop, tensor, (NnSpan){at + first + i, shape->period, rows});
                column = (NnSums){0, exact.squares};
                pivot = exact.mean;
            }
            if (isnan(channels[channel].mean))
                channels[channel].mean = isfinite(pivot) ? pivot : 0;
            add_column(&channels[channel], column, pivot, (double)rows);
            if (++repeat == shape->inner) {
                repeat = 0;
                channel = channel + 1 == shape->channels ? 0 : channel + 1;
            }
        }
    }
}

void nn_moments_of_channels(const NnMomentLoop *loop, const NnInterleaving *shape,
                            const void *tensor, size_t at, size_t n, NnMoments *moments,
                            void *scratch)
{
    for (size_t c = 0; c < shape->channels; c++)
        moments[c] = (NnMoments){.mean = NAN};
    size_t rows = n / shape->period, rest = n % shape->period, count = n / shape->channels;
    if (rows)
        add_columns(loop, shape, tensor, at, rows, shape->period, moments, scratch);
    if (rest)
        add_columns(loop, shape, tensor, at + n - rest, 1, rest, moments, scratch);
    for (size_t c = 0; c < shape->channels; c++)
        moments[c] = from_sums((NnSums){moments[c].count, moments[c].squares}, moments[c].mean,
                               (double)count);
}
