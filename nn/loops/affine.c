// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/loops/affine.h"

#include <math.h>
#include <string.h>

void nn_affine_init(NnAffineLoop *loop, const NnPlan *plan, double low, double high)
{
    NnStorage in = nn_storage(&plan->operands.inputs[0]),
              out = nn_storage(&plan->operands.outputs[0]);
    *loop = (NnAffineLoop){.kernels = &plan->kernels,
                           .precision = nn_plan_precision(plan),
                           .in = {in.type, in.size, 1, 0},
                           .out = {out.type, out.size, 1, out.zero},
                           .described_in = in,
                           .out_gain = 1 / out.scale,
                           .limits = {low / out.scale, high / out.scale}};
    loop->clamp = low == -INFINITY && high == INFINITY ? NULL : &loop->limits;
    loop->may_be_fixed = nn_type_is_integer(in.type) && nn_type_is_integer(out.type) &&
                         in.size == out.size && in.size <= 2;
}

bool nn_affine_narrow(NnAffine *affine, double magnitude)
{
    double size = fabs(affine->scale), offset = affine->offset - affine->mean * affine->scale;
    if (!(size < 1e30 && (size > 1e-30 || size == 0) && fabs(offset) < 1e30))
        return false;
    if (fabs(offset) <= magnitude || size == 0) {
        *affine = (NnAffine){0, affine->scale, offset};
        return true;
    }
    /* Subtracting the root, the x at which y is 0, avoids cancellation. */
    double root = affine->mean - affine->offset / affine->scale;
    if (!(fabs(root) < 1e30))
        return false;
    /* The offset is y at the rounded root. It comes from the mean, since a huge mean leaves no
     * trace of the old offset in the root. */
    root = (float)root;
    *affine =
        (NnAffine){root, affine->scale, (root - affine->mean) * affine->scale + affine->offset};
    return true;
}

static bool is_unsigned(NnType type)
{
    return type == NN_UINT8 || type == NN_UINT16;
}

/* The bias that the fixed-point kernels subtract to treat a stored number as signed. */
static double bias_of(const NnStorage *storage)
{
    return is_unsigned(storage->type) ? (nn_type_max(storage->type) + 1) / 2 : 0;
}

/* Writes item `i` of the constants. False if they would overflow. */
static bool to_fixed_point(const NnAffineLoop *loop, NnAffine affine, void *scales, void *offsets,
                           size_t i)
{
    bool bytes = loop->in.size == 1;
    double offset = (bias_of(&loop->in) - affine.mean) * affine.scale + affine.offset +
                    loop->out.zero - bias_of(&loop->out) + 0.5;
    double scale = rint(affine.scale * (bytes ? NN_BYTE_SCALE_ONE : NN_WORD_SCALE_ONE));
    offset = rint(offset * (bytes ? NN_BYTE_OFFSET_ONE : NN_WORD_OFFSET_ONE));
    double most = bytes ? INT16_MAX : INT32_MAX / 8;
    if (!(fabs(scale) <= most && fabs(offset) <= most))
        return false;
    if (bytes) {
        ((int16_t *)scales)[i] = (int16_t)scale;
        ((int16_t *)offsets)[i] = (int16_t)offset;
    } else {
        ((int32_t *)scales)[i] = (int32_t)scale;
        ((int32_t *)offsets)[i] = (int32_t)offset;
    }
    return true;
}

static int fixed_limit(const NnAffineLoop *loop, double limit)
{
    NnType type = loop->out.type;
    return (int)(NN_CLAMP(rint(limit) + loop->out.zero, nn_type_min(type), nn_type_max(type)) -
                 bias_of(&loop->out));
}

static void run_fixed(const NnAffineLoop *loop, const void *scale, const void *offset,
                      size_t period, const NnBuffers *buffers, size_t at, size_t n)
{
    NnFixedAffine affines = {.scale = scale,
                             .offset = offset,
                             .period = period,
                             .unsigned_in = is_unsigned(loop->in.type),
                             .unsigned_out = is_unsigned(loop->out.type),
                             .low = fixed_limit(loop, loop->limits.low),
                             .high = fixed_limit(loop, loop->limits.high)};
    const NnFixedKernels *fixed = &loop->kernels->fixed;
    size_t size = loop->in.size;
    (size == 1 ? fixed->bytes : fixed->words)((const char *)buffers->inputs[0] + at * size,
                                              (char *)buffers->outputs[0] + at * size, n, &affines);
}

static bool runs_directly(const NnAffineLoop *loop, const NnPrecision *precision)
{
    return loop->in.type == loop->out.type && precision->norm.affine[loop->in.type];
}

void nn_affine_run(const NnAffineLoop *loop, NnAffine affine, const NnBuffers *buffers, size_t at,
                   size_t n)
{
    union {
        int16_t for_bytes;
        int32_t for_words;
    } scale, offset;
    if (loop->may_be_fixed && to_fixed_point(loop, affine, &scale, &offset, 0)) {
        run_fixed(loop, &scale, &offset, 0, buffers, at, n);
        return;
    }
    const NnPrecision *precision = loop->precision;
    if (precision->type == NN_FLOAT32 && !nn_affine_narrow(&affine, NN_SAFE_MAGNITUDE))
        precision = &loop->kernels->doubles;
    const char *in = buffers->inputs[0];
    char *out = buffers->outputs[0];
    if (runs_directly(loop, precision)) {
        precision->norm.affine[loop->in.type](in + at * loop->in.size, out + at * loop->in.size, n,
                                              &affine, loop->clamp);
        return;
    }
    for (size_t end = at + n; at < end; at += n) {
        NnBlock block;
        n = NN_MIN(NN_BLOCK, end - at);
        void *y = nn_target(precision, &loop->out, out, at, &block);
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): never NULL for its own type.
        precision->norm.affine[precision->type](nn_read(precision, &loop->in, in, at, n, &block), y,
                                                n, &affine, loop->clamp);
        nn_write(precision, &loop->out, out, at, n, y);
    }
}

size_t nn_affine_period(size_t row)
{
    size_t period = row;
    while (period < 256 || (period % NN_TABLE_STEP && period < 1024))
        period += row;
    return period;
}

static size_t column_bytes(size_t period)
{
    return NN_ROUND_UP((period + NN_TABLE_STEP) * sizeof(double), NN_ALIGNMENT);
}

size_t nn_affine_table_bytes(size_t channels, size_t inner)
{
    return 3 * column_bytes(nn_affine_period(channels * inner));
}

/* Fills the first row. False if a map doesn't fit the table's arithmetic. */
static bool fill_row(const NnAffineLoop *loop, NnAffineTable *table, const NnAffine *affines)
{
    const NnPrecision *precision = table->precision;
    table->centered = false;
    for (size_t c = 0, i = 0; c < table->channels; c++) {
        NnAffine affine = affines[c];
        if (precision && precision->type == NN_FLOAT32 &&
            !nn_affine_narrow(&affine, NN_SAFE_MAGNITUDE))
            return false;
        table->centered |= affine.mean != 0;
        for (size_t end = i + table->inner; i < end; i++) {
            if (precision) {
                nn_set_float(precision, table->mean, i, affine.mean);
                nn_set_float(precision, table->scale, i, affine.scale);
                nn_set_float(precision, table->offset, i, affine.offset);
            } else if (!to_fixed_point(loop, affine, table->scale, table->offset, i)) {
                return false;
            }
        }
    }
    return true;
}

NnAffineTable nn_affine_table(const NnAffineLoop *loop, const NnAffine *affines, size_t channels,
                              size_t inner, void *memory)
{
    size_t row = channels * inner, period = nn_affine_period(row), column = column_bytes(period);
    NnAffineTable table = {.channels = channels,
                           .inner = inner,
                           .period = period,
                           .precision = loop->may_be_fixed ? NULL : loop->precision,
                           .centered = false,
                           .mean = memory,
                           .scale = (char *)memory + column,
                           .offset = (char *)memory + 2 * column};
    while (!fill_row(loop, &table, affines))
        table.precision = table.precision ? &loop->kernels->doubles : loop->precision;
    size_t size = table.precision ? table.precision->size : 2 * loop->in.size;
    for (char *items = memory; items <= (char *)table.offset; items += column)
        for (size_t filled = row; filled < period; filled *= 2)
            memcpy(items + filled * size, items, NN_MIN(filled, period - filled) * size);
    return table;
}

static NnAffineArrays arrays_from(const NnAffineTable *table, size_t first)
{
    size_t skipped = first * table->precision->size;
    return (NnAffineArrays){table->centered ? (char *)table->mean + skipped : NULL,
                            (char *)table->scale + skipped, (char *)table->offset + skipped,
                            table->period - first};
}

void nn_affine_run_table(const NnAffineLoop *loop, const NnAffineTable *table,
                         const NnBuffers *buffers, size_t at, size_t n)
{
    const NnPrecision *precision = table->precision;
    const char *in = buffers->inputs[0];
    char *out = buffers->outputs[0];
    if (!precision) {
        run_fixed(loop, table->scale, table->offset, table->period, buffers, at, n);
        return;
    }
    NnAffineArrays affines = arrays_from(table, 0);
    if (runs_directly(loop, precision)) {
        precision->norm.affine_arrays[loop->in.type](
            in + at * loop->in.size, out + at * loop->in.size, n, &affines, loop->clamp);
        return;
    }
    for (size_t start = at, end = at + n; at < end; at += n) {
        NnBlock block;
        affines = arrays_from(table, (at - start) % table->period);
        n = NN_MIN(NN_MIN(NN_BLOCK, affines.period), end - at);
        void *y = nn_target(precision, &loop->out, out, at, &block);
        precision->norm.affine_arrays[precision->type](
            nn_read(precision, &loop->in, in, at, n, &block), y, n, &affines, loop->clamp);
        nn_write(precision, &loop->out, out, at, n, y);
    }
}
