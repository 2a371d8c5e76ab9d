// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/image/tables.h"

#include <string.h>

#define HALF (NN_GATHER_GROUP / 2)
/* What Lanczos needs to halve a row. */
#define MAX_SHORT_TAPS 12
/* In a shorter row, handling the edges costs more than the steady groups save. */
#define MIN_STEADY_GROUPS 10

NnStatus nn_pair_taps_allocate(NnPairTaps *pair_taps, int count, NnArena *arena, NnError *error)
{
    size_t halves = 2 * NN_DIVIDE_UP((size_t)count, NN_GATHER_GROUP / 2);
    NN_TRY(nn_arena_alloc(arena, pair_taps->starts, halves * NN_GATHER_MAX_WINDOWS, error));
    NN_TRY(nn_arena_alloc(arena, pair_taps->shuffles, halves * NN_GATHER_MAX_WINDOWS * 16, error));
    return nn_arena_alloc(arena, pair_taps->weights, halves * 16, error);
}

/* Rounds a position to 1/256, the precision of an 8-bit weight. */
static uint32_t to_256ths(int32_t position)
{
    const int dropped = NN_WEIGHT_BITS - 8;
    return ((uint32_t)position + (1 << dropped) / 2) >> dropped;
}

static int left_tap(int32_t position)
{
    return (int)(to_256ths(position) / 256);
}

/* At an integer position, it is the same as the left tap. */
static int right_tap(int32_t position)
{
    return (int)NN_DIVIDE_UP(to_256ths(position), 256);
}

/* Whether each half's `outputs` can be divided evenly among windows of this shape. */
static bool windows_fit(const NnPositions *positions, const NnPairTapsLayout *layout, int outputs,
                        int n_windows, int bytes)
{
    int each = NN_DIVIDE_UP(outputs, n_windows);
    for (int half = 0; half < positions->count; half += outputs) {
        for (int i = 0; i < outputs; i += each) {
            const int32_t *at = positions->at + half;
            int samples = right_tap(at[NN_MIN(i + each, outputs) - 1]) - left_tap(at[i]);
            if (samples * layout->step + layout->gap >= bytes)
                return false;
        }
    }
    return bytes <= layout->bytes;
}

/* Fills the half with that index, whose outputs lie `at`. */
NN_INLINE void fill_half(const NnPairTaps *pair_taps, size_t index, const int32_t *at,
                         NnPairTapsLayout layout, size_t components)
{
    const size_t outputs = HALF / components, n_windows = pair_taps->n_windows;
    const size_t first = index / 2 * 2 * n_windows + index % 2,
                 each = NN_DIVIDE_UP(outputs, n_windows);
    uint8_t bytes[2 * HALF], weights[2 * HALF]; /* Places count modulo 256. */
    for (size_t lane = 0; lane < HALF; lane++) {
        int32_t position = at[lane % outputs];
        int offset = (int)(lane / outputs) * layout.gap - layout.origin * layout.step;
        /* A weight of 256 doesn't fit a byte, so a lone tap is taken twice, at 128. */
        uint8_t right = to_256ths(position) % 256 ? to_256ths(position) % 256 : 128;
        bytes[nn_pair_slot(lane, 0, HALF)] = (uint8_t)(left_tap(position) * layout.step + offset);
        bytes[nn_pair_slot(lane, 1, HALF)] = (uint8_t)(right_tap(position) * layout.step + offset);
        weights[nn_pair_slot(lane, 0, HALF)] = 256 - right;
        weights[nn_pair_slot(lane, 1, HALF)] = right;
    }
    memcpy(pair_taps->weights + 16 * index, weights, sizeof weights);

    uint8_t owners[2 * HALF], shuffle[2 * HALF];
    for (size_t lane = 0; lane < HALF; lane++)
        owners[nn_pair_slot(lane, 0, HALF)] = owners[nn_pair_slot(lane, 1, HALF)] = lane % outputs;
    for (size_t window = 0; window < n_windows; window++) {
        int leftmost = left_tap(at[NN_MIN(window * each, outputs - 1)]) - layout.origin;
        int start = NN_MIN(leftmost * layout.step, layout.bytes - (int)pair_taps->window_bytes);
        pair_taps->starts[first + 2 * window] = start;
#pragma GCC unroll 1 /* Left as a loop, it becomes one vector. */
        for (size_t slot = 0; slot < 2 * HALF; slot++)
            shuffle[slot] = (uint8_t)(owners[slot] - window * each) < (uint8_t)each
                                ? (uint8_t)(bytes[slot] - start)
                                : NN_GATHER_NOTHING;
        memcpy(pair_taps->shuffles + (first + 2 * window) * 16, shuffle, sizeof shuffle);
    }
}

void nn_pair_taps_fill(NnPairTaps *pair_taps, const NnPositions *positions,
                       const NnPairTapsLayout *layout)
{
#define SHAPE(windows, bytes) {windows, bytes},
    static const struct {
        int n_windows, bytes;
    } shapes[] = {NN_GATHER_SHAPES(SHAPE)};
    pair_taps->paired = layout->gap > 0;
    pair_taps->steady_begin = pair_taps->steady_end = 0;
    int outputs = HALF >> pair_taps->paired;
    size_t i = 0;
    while (i + 1 < NN_COUNT(shapes) &&
           !windows_fit(positions, layout, outputs, shapes[i].n_windows, shapes[i].bytes))
        i++;
    pair_taps->n_windows = shapes[i].n_windows;
    pair_taps->window_bytes = shapes[i].bytes;
    pair_taps->n_groups = NN_DIVIDE_UP(positions->count, 2 * outputs);
    for (size_t half = 0; half < 2 * pair_taps->n_groups; half++) {
        if (pair_taps->paired)
            fill_half(pair_taps, half, positions->at + half * outputs, *layout, 2);
        else
            fill_half(pair_taps, half, positions->at + half * outputs, *layout, 1);
    }
}

static size_t first_window(const NnPairTaps *pair_taps, size_t half)
{
    return half / 2 * 2 * pair_taps->n_windows + half % 2;
}

/* Whether the half has the same shuffle and weights as `model`, at a regular offset from it. */
static bool is_steady_half(const NnPairTaps *pair_taps, size_t half, size_t model)
{
    size_t own = first_window(pair_taps, half), other = first_window(pair_taps, model);
    for (size_t i = 0; i < 2 * pair_taps->n_windows; i += 2)
        if (pair_taps->starts[own + i] + model * pair_taps->steady_step !=
                pair_taps->starts[other + i] + half * pair_taps->steady_step ||
            memcmp(pair_taps->shuffles + 16 * (own + i), pair_taps->shuffles + 16 * (other + i),
                   16) != 0)
            return false;
    return memcmp(pair_taps->weights + 16 * half, pair_taps->weights + 16 * model, 16) == 0;
}

static bool is_steady(const NnPairTaps *pair_taps, size_t group, size_t model)
{
    return is_steady_half(pair_taps, 2 * group, 2 * model) &&
           is_steady_half(pair_taps, 2 * group + 1, 2 * model);
}

void nn_pair_taps_find_steady(NnPairTaps *pair_taps, const NnPositions *rows)
{
    const size_t middle = pair_taps->n_groups / 2;
    if (pair_taps->n_windows > NN_MOST_STEADY_WINDOWS || pair_taps->n_groups < MIN_STEADY_GROUPS)
        return;
    for (size_t i = 0; i < 16; i++)
        if (pair_taps->weights[32 * middle + i] % (256 / 8))
            return;
    for (int i = 0; i < rows->count; i++)
        if (rows->at[i] % (NN_WEIGHT_ONE / 8))
            return;
    const uint32_t *starts = pair_taps->starts + first_window(pair_taps, 2 * middle);
    pair_taps->steady_step = starts[1] - starts[0];
    if (!is_steady(pair_taps, middle, middle))
        return;
    size_t begin = middle, end = middle + 1;
    while (begin > 0 && is_steady(pair_taps, begin - 1, middle))
        begin--;
    while (end < pair_taps->n_groups && is_steady(pair_taps, end, middle))
        end++;
    pair_taps->steady_begin = begin;
    pair_taps->steady_end = end;
}

NnStatus nn_taps_allocate(NnTaps *taps, int size, int count, NnArena *arena, NnError *error)
{
    size_t outputs = NN_ROUND_UP((size_t)count, 8);
    size_t padding = 7 * (size_t)size + outputs * NN_TAP_RUN;
    NN_TRY(nn_arena_alloc(arena, taps->starts, outputs, error));
    return nn_arena_alloc(arena, taps->weights, 2 * (nn_weights_capacity(size, count) + padding),
                          error);
}

void nn_taps_fill(NnTaps *taps, const NnWeights *weights, const NnQuadWeights *quads, int origin,
                  bool paired)
{
    const size_t per_run = NN_TAP_RUN >> paired,
                 reach = NN_ROUND_UP(weights->most_taps, per_run / 2);
    taps->paired = paired;
    taps->n_groups = NN_DIVIDE_UP((size_t)weights->count, 8);
    taps->n_runs = NN_DIVIDE_UP(reach, per_run);
    taps->ends_early = reach % per_run;
    size_t padded = taps->n_runs * NN_TAP_RUN;
    memset(taps->starts, 0, taps->n_groups * 8 * sizeof *taps->starts);
    memset(taps->weights, 0, taps->n_groups * 8 * padded * sizeof *taps->weights);
    const size_t count = weights->count, n_taps = nn_quad_taps(weights);
    const int last_start = NN_MAX(weights->end - (int)reach, origin);
    for (size_t i = 0; i < count; i++) {
        /* Padding goes in front where it would reach far past the end of the row. */
        const int first = weights->firsts[i], start = NN_MIN(first, last_start);
        const NnQuadWeights *quad = quads + i / 4 * n_taps;
        int16_t *group = taps->weights + i / 8 * 8 * padded + i % 8 * NN_TAP_RUN;
        taps->starts[i] = (start - origin) * sizeof(int16_t) << paired;
        for (size_t tap = 0, at = first - start; tap < (size_t)weights->lengths[i]; tap++, at++) {
            int16_t *run = group + (at << paired) / NN_TAP_RUN * 8 * NN_TAP_RUN;
            if (paired)
                run[nn_paired_tap_slot(at % 4, 0)] = run[nn_paired_tap_slot(at % 4, 1)] =
                    quad[tap][i % 4];
            else
                run[at % NN_TAP_RUN] = quad[tap][i % 4];
        }
    }
}

NnStatus nn_short_taps_allocate(NnShortTaps *short_taps, int count, NnArena *arena, NnError *error)
{
    size_t outputs = NN_ROUND_UP((size_t)count, NN_SHORT_GROUP);
    NN_TRY(nn_arena_alloc(arena, short_taps->starts, outputs / 4, error));
    NN_TRY(nn_arena_alloc(arena, short_taps->shuffles, outputs * 4, error));
    return nn_arena_alloc(arena, short_taps->weights, outputs * MAX_SHORT_TAPS, error);
}

/* Writes a quad's first and second taps in the order of nn_pair_slot(). */
static inline void store_tap_pairs(void *to, NnQuadWeights first, NnQuadWeights second)
{
    int16_t pairs[8];
    for (size_t k = 0; k < 4; k++) {
        pairs[nn_pair_slot(k, 0, 4)] = first[k];
        pairs[nn_pair_slot(k, 1, 4)] = second[k];
    }
    memcpy(to, pairs, sizeof pairs);
}

bool nn_short_taps_fill(NnShortTaps *short_taps, const NnWeights *weights,
                        const NnQuadWeights *quads, int origin)
{
    const size_t n_groups = NN_DIVIDE_UP((size_t)weights->count, NN_SHORT_GROUP),
                 n_pairs = nn_quad_taps(weights) / 2;
    if (weights->most_taps > MAX_SHORT_TAPS)
        return false;
    short_taps->n_groups = n_groups;
    short_taps->n_pairs = n_pairs;
    const NnShortTaps table = *short_taps;
    for (size_t quad = 0; quad < 4 * n_groups; quad++) {
        const int *firsts = weights->firsts + 4 * quad;
        const int start = NN_MIN(NN_MIN(firsts[0], firsts[1]), NN_MIN(firsts[2], firsts[3]));
        /* The first pairs must lie in one window. */
        if (NN_MAX(NN_MAX(firsts[0], firsts[1]), NN_MAX(firsts[2], firsts[3])) + 2 > start + 8)
            return false;
        NnQuadWeights places;
        for (size_t k = 0; k < 4; k++)
            places[k] = (int16_t)(firsts[k] - start);
        /* The two bytes of each place's level. */
        const NnQuadWeights bytes = places * 0x0202 + 0x0100;
        table.starts[quad] = (start - origin) * sizeof(int16_t);
        store_tap_pairs(table.shuffles + 16 * quad, bytes, bytes + 0x0202);
        int16_t *own = table.weights + quad / 4 * n_pairs * 32 + quad % 4 * 8;
        for (size_t pair = 0; pair < n_pairs; pair++, quads += 2)
            store_tap_pairs(own + 32 * pair, quads[0], quads[1]);
    }
    return true;
}

NnStatus nn_float_taps_allocate(NnFloatTaps *float_taps, size_t outputs, size_t taps,
                                size_t float_size, NnArena *arena, NnError *error)
{
    NN_TRY(
        nn_arena_allocate(arena, outputs, taps * sizeof *float_taps->at, &float_taps->at, error));
    return nn_arena_allocate(arena, outputs, taps * float_size, &float_taps->weights, error);
}

void nn_float_taps_fill(NnFloatTaps *float_taps, const NnWeights *weights,
                        const NnFloatTapsLayout *layout)
{
    float_taps->n_taps = weights->most_taps;
    size_t slot = 0;
    for (int tap = 0; tap < weights->most_taps; tap++) {
        for (int i = 0; i < weights->count; i++) {
            bool used = tap < weights->lengths[i];
            double weight = used ? weights->values[(size_t)i * weights->stride + tap] : 0;
            int at = (weights->firsts[i] + tap - layout->origin) * layout->step;
            for (int channel = 0; channel < layout->channels; channel++, slot++) {
                float_taps->at[slot] = used ? at + channel : layout->zero_at;
                if (layout->float_size == sizeof(float))
                    ((float *)float_taps->weights)[slot] = (float)weight;
                else
                    ((double *)float_taps->weights)[slot] = weight;
            }
        }
    }
}

/* The first sample that up to four outputs take, or -1 if they don't fit a window. */
static int window_start(const int *at, size_t count, int zero_at)
{
    int low = zero_at, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = at[i] == zero_at ? low : NN_MIN(low, at[i]);
        high = at[i] == zero_at ? high : NN_MAX(high, at[i]);
    }
    return high - low < 4 ? low : -1;
}

NnStatus nn_near_taps_make(NnNearTaps *near_taps, const NnFloatTaps *float_taps, size_t n,
                           int zero_at, NnArena *arena, NnError *error)
{
    *near_taps = (NnNearTaps){0};
    for (size_t tap = 0; tap < float_taps->n_taps; tap++)
        for (size_t i = 0; i < n; i += 4)
            if (window_start(float_taps->at + tap * n + i, NN_MIN(4, n - i), zero_at) < 0)
                return NN_OK;
    NnNearTaps made = {.n_taps = float_taps->n_taps, .n = NN_ROUND_UP(n, NN_NEAR_GROUP)};
    NN_TRY(nn_arena_alloc(arena, made.starts, made.n_taps * made.n / 4, error));
    NN_TRY(nn_arena_alloc(arena, made.places, made.n_taps * made.n, error));
    NN_TRY(nn_arena_alloc(arena, made.weights, made.n_taps * made.n, error));
    for (size_t to = 0; to < made.n_taps * made.n; to++) {
        size_t i = to % made.n, from = to / made.n * n + i;
        if (i % 4 == 0)
            made.starts[to / 4] =
                i < n ? window_start(float_taps->at + from, NN_MIN(4, n - i), zero_at) : 0;
        bool used = i < n && float_taps->at[from] != zero_at;
        made.places[to] =
            used ? (float_taps->at[from] - made.starts[to / 4]) * 0x04040404 + 0x03020100
                 : (int32_t)0x80808080;
        made.weights[to] = used ? ((const float *)float_taps->weights)[from] : 0;
    }
    *near_taps = made;
    return NN_OK;
}
