// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/image/filter.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

const char *const nn_method_names[] = {[NN_METHOD_AUTO] = "auto",
                                       [NN_NEAREST] = "nearest",
                                       [NN_BILINEAR] = "bilinear",
                                       [NN_BICUBIC] = "bicubic",
                                       [NN_LANCZOS] = "lanczos",
                                       [NN_AREA] = "area",
                                       NULL};

/* An axis in the units of its samples. */
typedef struct {
    NnFilter filter;
    int begin, end;
    double origin, step; /* Output i is centered on origin + (i + 1/2) * step. */
    double widening, radius;
} Sampling;

static double sinc(double x)
{
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double cubic(double x, double a)
{
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

static double weight_at(const Sampling *s, double distance)
{
    double x = distance / s->widening;
    if (distance >= s->radius)
        return 0;
    switch (s->filter.method) {
    case NN_BICUBIC: return cubic(x, s->filter.antialias ? -0.5 : -0.75);
    case NN_LANCZOS: return sinc(x) * sinc(distance / s->radius);
    case NN_AREA: return NN_MIN(s->radius - distance, NN_MIN(s->step, 1));
    default: return 1 - x;
    }
}

static Sampling sampling_of(NnFilter filter, const NnAxis *axis)
{
    int pixels = nn_siting_pixels(axis->siting);
    Sampling s = {.filter = filter,
                  .begin = axis->start / pixels,
                  .end = NN_DIVIDE_UP(axis->start + axis->size, pixels),
                  .origin = (double)axis->start / pixels + nn_siting_quarters(axis->siting) / 4.0,
                  .step = (double)axis->size / axis->resized / pixels};
    s.widening = filter.antialias ? NN_MAX(s.step, 1) : 1;
    switch (filter.method) {
    case NN_METHOD_AUTO:
    case NN_NEAREST: s.radius = 0; break;
    case NN_BILINEAR: s.radius = s.widening; break;
    case NN_BICUBIC: s.radius = 2 * s.widening; break;
    case NN_LANCZOS: s.radius = filter.antialias ? 3 * s.widening : 4; break;
    case NN_AREA: s.radius = (s.step + 1) / 2; break;
    }
    return s;
}

/* In integers, so that no rounding moves a center across an edge. */
static int nearest_sample(const NnAxis *axis, int output)
{
    int64_t halves = 2 * axis->start + nn_siting_quarters(axis->siting);
    int64_t center = halves * axis->resized + (2 * (int64_t)output + 1) * axis->size;
    return (int)(center / (2 * nn_siting_pixels(axis->siting) * (int64_t)axis->resized));
}

static int output_of(const NnAxis *axis, int i)
{
    return axis->flipped ? axis->resized - 1 - axis->first - i : axis->first + i;
}

static double center_of(const Sampling *s, int output)
{
    return s->origin + (output + 0.5) * s->step - 0.5;
}

/* Finds the samples under a triangle, and returns how many there are. */
static inline int find_triangle_taps(const Sampling *s, double center, int *first)
{
    /* Compilers vectorize truncation. It differs from floor() only where the clamp takes over. */
    const double reach = s->radius - 1e-9;
    *first = NN_CLAMP((int)(center - reach + 1), s->begin, s->end - 1);
    return NN_MIN((int)(center + reach + 1), s->end) - *first;
}

/* A fast compute_weights() for the antialiased bilinear filter. */
static int compute_triangle_weights(const Sampling *s, int output, int *first, double *values)
{
    double center = center_of(s, output), total = 0;
    int length = find_triangle_taps(s, center, first);
    double distance = *first - center;
    for (int tap = 0; tap < length; tap++) {
        total += values[tap] = s->radius - fabs(distance);
        distance++;
    }
    for (int tap = 0; tap < length; tap++)
        values[tap] *= 1 / total;
    return length;
}

/* Computes one output's weights, and returns the number of taps. */
static int compute_weights(const Sampling *s, int output, int *first, double *values)
{
    double center = center_of(s, output), total = 0;
    int low = (int)ceil(center - s->radius), high = (int)floor(center + s->radius);
    /* OpenCV replicates the border. Pillow and the area filter leave out taps beyond it. */
    bool repeats = !s->filter.antialias && s->filter.method != NN_AREA;
    *first = NN_CLAMP(low, s->begin, s->end - 1);
    int length = NN_CLAMP(high, s->begin, s->end - 1) + 1 - *first;
    memset(values, 0, length * sizeof *values);
    for (int at = low; at <= high; at++) {
        int inside = NN_CLAMP(at, s->begin, s->end - 1);
        double weight = repeats || inside == at ? weight_at(s, fabs(at - center)) : 0;
        values[inside - *first] += weight;
        total += weight;
    }
    if (total == 0) /* Off-centre siting can put a footprint wholly past the samples. */
        total = values[0] = 1;

    /* With zero weights trimmed, every method has a single tap at a scale of 1. */
    int skipped = 0;
    while (fabs(values[length - 1]) < 1e-11 * total)
        length--;
    while (fabs(values[skipped]) < 1e-11 * total)
        skipped++;
    for (int tap = skipped; tap < length; tap++)
        values[tap - skipped] = values[tap] / total;
    *first += skipped;
    return length - skipped;
}

size_t nn_weights_capacity(int size, int count)
{
    /* Lanczos is the widest: 6 samples for each one that it steps over, or 8 in all. */
    return 6 * (size_t)size + 10 * (size_t)count;
}

size_t nn_quad_weights_capacity(int size, int count)
{
    /* The outputs that fill up the last group have up to `size` taps each. */
    return (nn_weights_capacity(size, count) + count + NN_SHORT_GROUP * ((size_t)size + 1)) / 4;
}

static int padded_count(int count)
{
    return NN_ROUND_UP(count, NN_SHORT_GROUP);
}

NnStatus nn_weights_allocate(NnWeights *weights, int size, int count, NnArena *arena,
                             NnError *error)
{
    NN_TRY(nn_arena_alloc(arena, weights->firsts, padded_count(count), error));
    NN_TRY(nn_arena_alloc(arena, weights->lengths, padded_count(count), error));
    NN_TRY(nn_arena_alloc(arena, weights->distances, padded_count(count), error));
    return nn_arena_alloc(arena, weights->values, nn_weights_capacity(size, count), error);
}

/* Fills in what follows from `firsts` and `lengths`. */
static void finish_weights(NnWeights *weights, int count)
{
    int *firsts = weights->firsts, *lengths = weights->lengths;
    int most_taps = 0, begin = INT_MAX, end = 0;
    for (int i = 0; i < count; i++) {
        most_taps = NN_MAX(most_taps, lengths[i]);
        begin = NN_MIN(begin, firsts[i]);
        end = NN_MAX(end, firsts[i] + lengths[i]);
    }
    for (int i = count; i < padded_count(count); i++) {
        firsts[i] = firsts[count - 1];
        lengths[i] = lengths[count - 1];
    }
    weights->count = count;
    weights->most_taps = most_taps;
    weights->begin = begin;
    weights->end = end;
}

void nn_weights_compute(NnWeights *weights, NnFilter filter, const NnAxis *axis)
{
    const Sampling s = sampling_of(filter, axis);
    weights->stride = NN_MIN((int)(2 * s.radius) + 2, s.end - s.begin);
    weights->has_negative = false;
    weights->radius = 0;
    for (int i = 0; i < axis->count; i++) {
        int output = output_of(axis, i), first = 0, length = 1;
        double *values = weights->values + (size_t)i * weights->stride;
        if (filter.method == NN_NEAREST) {
            first = NN_CLAMP(nearest_sample(axis, output), s.begin, s.end - 1);
            values[0] = 1;
        } else if (filter.method == NN_BILINEAR && s.widening > 1) {
            length = compute_triangle_weights(&s, output, &first, values);
        } else {
            length = compute_weights(&s, output, &first, values);
            for (int tap = 0; tap < length; tap++)
                weights->has_negative |= values[tap] < 0;
        }
        weights->firsts[i] = first;
        weights->lengths[i] = length;
    }
    finish_weights(weights, axis->count);
}

bool nn_weights_compute_triangles(NnWeights *weights, NnFilter filter, const NnAxis *axis)
{
    /* Over more taps than this radius spans, a sum in float32 drifts by a step of the weights. */
    const double largest_radius = 256;
    const Sampling s = sampling_of(filter, axis);
    if (filter.method != NN_BILINEAR || s.radius > largest_radius)
        return false;
    const int count = axis->count;
    const double start = center_of(&s, output_of(axis, 0)), step = axis->flipped ? -s.step : s.step;
    int *firsts = weights->firsts, *lengths = weights->lengths;
    float *distances = weights->distances;
    for (int i = 0; i < count; i++) {
        const double center = start + i * step;
        int first = 0;
        lengths[i] = find_triangle_taps(&s, center, &first);
        firsts[i] = first;
        distances[i] = (float)(first - center);
    }
    for (int i = count; i < padded_count(count); i++)
        distances[i] = distances[count - 1];
    weights->has_negative = false;
    weights->radius = (float)s.radius;
    finish_weights(weights, count);
    return true;
}

typedef float QuadFloats __attribute__((vector_size(4 * sizeof(float))));
typedef int32_t QuadInts __attribute__((vector_size(4 * sizeof(int32_t))));

/* A triangle's height at these distances, or 0 where no taps are left. */
static inline QuadFloats triangle_heights(float radius, QuadFloats distances, QuadInts taps_left)
{
    const QuadFloats heights = radius - (QuadFloats)((QuadInts)distances & INT32_MAX);
    return (QuadFloats)((QuadInts)heights & (taps_left > 0));
}

/* Both passes add the same numbers in the same order, so the running sum ends at the total. */
static void round_triangles(const NnWeights *weights, int one, NnQuadWeights *quads)
{
    const int n_taps = (int)nn_quad_taps(weights), end = padded_count(weights->count);
    const float radius = weights->radius;
    for (int i = 0; i < end; i += 4) {
        QuadFloats first, total = {0}, sum = {0};
        QuadInts lengths, given = {0};
        memcpy(&first, weights->distances + i, sizeof first);
        memcpy(&lengths, weights->lengths + i, sizeof lengths);
        QuadFloats distances = first;
        QuadInts left = lengths;
        for (int tap = 0; tap < n_taps; tap++, distances += 1, left -= 1)
            total += triangle_heights(radius, distances, left);
        const QuadFloats scale = (float)one / total;
        distances = first;
        left = lengths;
        for (int tap = 0; tap < n_taps; tap++, distances += 1, left -= 1) {
            sum += triangle_heights(radius, distances, left);
            const QuadInts rounded = __builtin_convertvector(sum * scale + 0.5F, QuadInts);
            *quads++ = __builtin_convertvector(rounded - given, NnQuadWeights);
            given = rounded;
        }
    }
}

/* Rounding the running sum keeps the errors from adding up. */
void nn_weights_round(const NnWeights *weights, int one, NnQuadWeights *quads)
{
    if (weights->radius > 0) {
        round_triangles(weights, one, quads);
        return;
    }
    const int n_taps = (int)nn_quad_taps(weights);
    for (int i = 0; i < padded_count(weights->count); i++) {
        const double *values =
            weights->values + (size_t)NN_MIN(i, weights->count - 1) * weights->stride;
        NnQuadWeights *quad = quads + (size_t)i / 4 * n_taps;
        double sum = one + 0.5; /* It stays positive, so truncation rounds it. */
        for (int tap = 0, given = one, length = weights->lengths[i]; tap < n_taps; tap++) {
            sum += tap < length ? values[tap] * one : 0;
            quad[tap][i % 4] = (int16_t)((int)sum - given);
            given = (int)sum;
        }
    }
}

static void finish_positions(NnPositions *positions, int count)
{
    int32_t first = positions->at[0], last = positions->at[count - 1];
    for (int i = 0; i < NN_POSITION_SLACK; i++)
        positions->at[count + i] = last;
    positions->count = count;
    positions->begin = NN_MIN(first, last) / NN_WEIGHT_ONE;
    positions->end = NN_DIVIDE_UP(NN_MAX(first, last), NN_WEIGHT_ONE) + 1;
}

bool nn_positions_compute(NnPositions *positions, NnFilter filter, const NnAxis *axis)
{
    const Sampling s = sampling_of(filter, axis);
    if (filter.method != NN_BILINEAR || s.widening > 1)
        return false;
    const int count = axis->count, low = s.begin * NN_WEIGHT_ONE,
              high = (s.end - 1) * NN_WEIGHT_ONE;
    /* Adding a half makes the truncation round. Negative values are clamped anyway. */
    const double first = center_of(&s, output_of(axis, 0)) * NN_WEIGHT_ONE + 0.5;
    const double step = (axis->flipped ? -s.step : s.step) * NN_WEIGHT_ONE;
    int32_t *at = positions->at;
    for (int i = 0; i < count; i++)
        at[i] = NN_CLAMP((int32_t)(first + i * step), low, high);
    finish_positions(positions, count);
    return true;
}

bool nn_positions_from_weights(NnPositions *positions, const NnWeights *weights)
{
    if (weights->most_taps > 2 || weights->has_negative)
        return false;
    for (int i = 0; i < weights->count; i++) {
        double second = weights->lengths[i] == 2 ? weights->values[i * weights->stride + 1] : 0;
        positions->at[i] = (int32_t)lrint((weights->firsts[i] + second) * NN_WEIGHT_ONE);
    }
    finish_positions(positions, weights->count);
    return true;
}
