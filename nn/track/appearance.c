// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/track/appearance.h"

#include <string.h>

#define ROWS 32
#define N_SAMPLES (ROWS * NN_ROW_SAMPLES)
#define BAND_SAMPLES (N_SAMPLES / NN_APPEARANCE_BANDS)
/* The middle of a box is sampled, since its rim is mostly background. */
#define SAMPLED_WIDTH 0.5
#define SAMPLED_HEIGHT 0.9
/* What a count of 1 becomes. */
#define ROOT_ONE 128
#define NEUTRAL_CHROMA 128

#define DITHERED(edge)                                                                             \
    {                                                                                              \
        (edge) - 2, (edge) + 1, (edge), (edge)-1, (edge) + 2, (edge), (edge)-1, (edge) + 1,        \
            (edge) + 1, (edge)-1, (edge), (edge) + 2, (edge)-1, (edge), (edge) + 1, (edge)-2       \
    }

/* Most things are dull, so the chroma bins are narrow around gray. */
static const NnBinEdges bin_edges = {
    .luma_raise = {0, 1, 0, 9, 0, 5, 0, 13, 0, 3, 0, 11, 0, 7, 0, 15},
    .luma_lower = {15, 0, 7, 0, 11, 0, 3, 0, 13, 0, 5, 0, 9, 0, 1, 0},
    .chroma_edges = {DITHERED(112), DITHERED(125), DITHERED(132), DITHERED(145)},
};

/* The part of a box that is sampled along one axis, in pixels. */
typedef struct {
    double start, length;
} Span;

static Span sampled_span(const NnTrackPicture *picture, const NnTrackBox *box, int axis)
{
    double center = box->center[axis] * picture->scale[axis];
    double half =
        box->sides[axis] * picture->scale[axis] * (axis ? SAMPLED_HEIGHT : SAMPLED_WIDTH) / 2;
    double least = axis ? picture->shown.y : picture->shown.x;
    double most = least + (axis ? picture->shown.height : picture->shown.width);
    double start = NN_MAX(center - half, least);
    return (Span){start, NN_MIN(center + half, most) - start};
}

/* Spaces the samples evenly. Where a window can't hold its own, they close up around its middle. */
static NnSamplePattern make_pattern(Span span, int n_samples, int step, int offset)
{
    NnSamplePattern pattern;
    double spacing = span.length / NN_ROW_SAMPLES;
    int widest = (NN_WINDOW_BYTES - 1 - offset) / step / (NN_WINDOW_SAMPLES - 1);
    double within = NN_MIN(spacing, widest);
    for (int k = 0; k < NN_WINDOWS; k++) {
        double first = span.start + (k + 0.5) * NN_WINDOW_SAMPLES * spacing -
                       within * (NN_WINDOW_SAMPLES - 1) / 2;
        int start = NN_MIN((int)first * step, n_samples * step - NN_WINDOW_BYTES);
        pattern.starts[k] = (size_t)start;
        for (int i = 0; i < NN_WINDOW_SAMPLES; i++) {
            int byte = NN_MIN((int)(first + i * within), n_samples - 1) * step + offset;
            pattern.picks[k * NN_WINDOW_SAMPLES + i] =
                (uint8_t)NN_MIN(byte - start, NN_WINDOW_BYTES - 1);
        }
    }
    return pattern;
}

static bool sample_component(const NnTrackPicture *picture, const NnComponent *component,
                             const Span spans[2], uint8_t *samples)
{
    const NnFrameFormat *format = picture->format;
    int across = nn_siting_pixels(component->x), down = nn_siting_pixels(component->y);
    int n_samples = NN_DIVIDE_UP(format->width, across);
    if (n_samples * component->step < NN_WINDOW_BYTES)
        return false;
    const uint8_t *rows[ROWS], *plane = picture->frame->planes[component->plane];
    for (int row = 0; row < ROWS; row++) {
        int y = (int)(spans[1].start + spans[1].length * (row + 0.5) / ROWS);
        rows[row] = plane + (NN_MIN(y, format->height - 1) >> (down - 1)) *
                                picture->frame->strides[component->plane];
    }
    Span span = {spans[0].start / across, spans[0].length / across};
    bool is_deep = format->depth > 8;
    NnSamplePattern high = make_pattern(span, n_samples, component->step,
                                        component->offset + (is_deep && !format->big_endian));
    picture->kernels->sample(rows, ROWS, &high, samples);
    if (!is_deep || !format->in_low_bits)
        return true;
    uint8_t low_bytes[N_SAMPLES];
    NnSamplePattern low =
        make_pattern(span, n_samples, component->step, component->offset + format->big_endian);
    picture->kernels->sample(rows, ROWS, &low, low_bytes);
    for (int i = 0, shift = format->depth - 8; i < N_SAMPLES; i++)
        samples[i] = (uint8_t)((samples[i] << 8 | low_bytes[i]) >> shift);
    return true;
}

static void measure_length(NnAppearance *appearance, const NnTrackKernels *kernels)
{
    appearance->length =
        sqrtf((float)kernels->dot(appearance->roots, appearance->roots, NN_APPEARANCE_BINS));
}

static void add_band(const uint8_t *restrict bins, int16_t *restrict roots)
{
#pragma GCC unroll 8
    for (int i = 0; i < BAND_SAMPLES; i++)
        roots[bins[i]]++;
#pragma GCC unroll 8
    for (int i = 0; i < NN_COLOR_BINS; i++)
        if (roots[i])
            roots[i] = (int16_t)(ROOT_ONE * sqrtf(roots[i]));
}

void nn_appearance_sample(NnAppearance *appearance, const NnTrackPicture *picture,
                          const NnTrackBox *box)
{
    const NnFrameFormat *format = picture->format;
    const Span spans[] = {sampled_span(picture, box, 0), sampled_span(picture, box, 1)};
    uint8_t samples[3][N_SAMPLES], bins[N_SAMPLES];
    uint8_t *const components[] = {samples[0], samples[1], samples[2]};
    memset(appearance, 0, sizeof *appearance);
    if (!(spans[0].length > 0 && spans[1].length > 0))
        return;
    for (int c = 0; c < 3; c++) {
        if (c >= nn_frame_components(format))
            memset(samples[c], NEUTRAL_CHROMA, N_SAMPLES);
        else if (!sample_component(picture, &format->components[c], spans, samples[c]))
            return;
    }
    if (format->model == NN_PIXELS_RGB)
        picture->kernels->to_ycbcr(components, ROWS);
    picture->kernels->find_bins(components, ROWS, &bin_edges, bins);
    for (size_t band = 0; band < NN_APPEARANCE_BANDS; band++)
        add_band(bins + band * BAND_SAMPLES, appearance->roots + band * NN_COLOR_BINS);
    measure_length(appearance, picture->kernels);
}

double nn_appearance_similarity(const NnAppearance *a, const NnAppearance *b,
                                const NnTrackKernels *kernels)
{
    return (float)kernels->dot(a->roots, b->roots, NN_APPEARANCE_BINS) / (a->length * b->length);
}

void nn_appearance_blend(NnAppearance *appearance, const NnAppearance *latest, double fraction,
                         const NnTrackKernels *kernels)
{
    const int16_t weight = (int16_t)(fraction * INT16_MAX);
    for (size_t i = 0; i < NN_APPEARANCE_BINS; i++) {
        int16_t change = (int16_t)(latest->roots[i] - appearance->roots[i]);
        appearance->roots[i] =
            (int16_t)(appearance->roots[i] + ((change * weight + (1 << 14)) >> 15));
    }
    measure_length(appearance, kernels);
}
