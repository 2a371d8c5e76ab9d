#include "nn/image/resampler.h"

#include <stdlib.h>
#include <string.h>

/* The rows of uncached memory that are kept. A taller filter reads the frame itself. */
#define STAGED_ROWS 32

typedef enum {
    PICK,   /* Two taps each way: fetch only the bytes that count. */
    COARSE, /* Blend whole rows, then convolve. */
    FINE,
    WORDS, /* 16-bit samples, in float32. */
} Path;

/* Components whose samples lie alike, and so share their filters: chroma, or all the others. */
typedef struct {
    int first, count, step;
    bool is_chroma;
    int row_bytes;

    NnWeights x, y;
    Path path;
    int begin, length; /* The bytes of a row that are read. */
    NnPicks picks;
    NnSlides slides;
    bool can_slide;
    NnTaps taps; /* Otherwise. */
    NnGather gather;
    int blend_stride;
    uint8_t *coarse;
    int16_t *fine;
} Grid;

struct NnResampler {
    NnFrameFormat format;
    NnFilter filter;
    const NnKernels *kernels;
    NnImageKernels plain; /* For rows too short for a vector. */
    int n_grids;
    bool keeps_columns;
    Grid grids[2];
    int *rounded;
    size_t row_bytes, part_bytes, kept_bytes;
    size_t kept_at, kept_tags_at;
    size_t rows_at, blended_at, parts_at, floats_at, tags_at, staged_at, scratch_bytes;
};

static NnStatus allocate_grid(const NnFrameFormat *format, Grid *grid, int side, NnArena *arena,
                              NnError *error)
{
    NN_TRY(nn_weights_allocate(&grid->x, format->width, side, arena, error));
    NN_TRY(nn_weights_allocate(&grid->y, format->height, side, arena, error));
    if (format->depth > 8)
        return nn_gather_allocate(&grid->gather, nn_weights_capacity(format->width, side), 1,
                                  sizeof(float), arena, error);
    size_t blends = nn_weights_capacity(format->height, side) + side;
    NN_TRY(nn_arena_alloc(arena, grid->coarse, blends, error));
    NN_TRY(nn_arena_alloc(arena, grid->fine, blends, error));
    NN_TRY(nn_picks_allocate(&grid->picks, side, arena, error));
    NN_TRY(nn_slides_allocate(&grid->slides, side, arena, error));
    return nn_taps_allocate(&grid->taps, format->width, side, arena, error);
}

static bool grids_share_plane(const NnResampler *r)
{
    return r->n_grids == 2 && r->format.components[0].plane == r->format.components[1].plane;
}

static void lay_out_scratch(NnResampler *r, int side)
{
    size_t *total = &r->scratch_bytes, slack = 4 * NN_LEVEL_SLACK * sizeof(float);
    r->part_bytes = NN_ROUND_UP(r->format.width * sizeof(int16_t) + slack, NN_ALIGNMENT);
    r->rows_at = nn_reserve(total, (r->format.height + 1) * sizeof(uint8_t *));
    r->blended_at = nn_reserve(total, r->row_bytes * sizeof(int16_t) + slack);
    r->parts_at = nn_reserve(total, 4 * r->part_bytes);
    r->kept_bytes = NN_ROUND_UP((side + NN_LEVEL_SLACK) * sizeof(int16_t), NN_ALIGNMENT);
    r->kept_at = nn_reserve(total, 6 * r->kept_bytes);
    r->kept_tags_at = nn_reserve(total, sizeof(int[6]));
    r->floats_at = nn_reserve(total, side * sizeof(float));
    if (r->format.uncached) {
        r->tags_at = nn_reserve(total, sizeof(int[NN_MAX_PLANES][STAGED_ROWS]));
        r->staged_at = nn_reserve(total, NN_MAX_PLANES * STAGED_ROWS * r->row_bytes);
    }
}

NnStatus nn_resampler_new(const NnFrameFormat *format, int n_components, NnFilter filter, int side,
                          const NnKernels *kernels, NnArena *arena, NnResampler **resampler,
                          NnError *error)
{
    NnResampler *r = NULL;
    NN_TRY(nn_arena_alloc(arena, r, 1, error));
    *r = (NnResampler){*format, filter, kernels};
    nn_image_kernels_c(&r->plain);
    r->n_grids = format->model == NN_PIXELS_YUV && n_components == 3 ? 2 : 1;
    r->grids[0].count = r->n_grids == 2 ? 1 : n_components;
    r->grids[1] = (Grid){.first = 1, .count = 2, .is_chroma = true};
    for (Grid *grid = r->grids; grid < r->grids + r->n_grids; grid++) {
        bool halved = grid->is_chroma && format->half_chroma_x;
        grid->step = format->components[grid->first].step;
        grid->row_bytes = (halved ? NN_DIVIDE_UP(format->width, 2) : format->width) * grid->step;
        r->row_bytes = NN_MAX(r->row_bytes, NN_ROUND_UP((size_t)grid->row_bytes, NN_ALIGNMENT));
        NN_TRY(allocate_grid(format, grid, side, arena, error));
    }
    if (grids_share_plane(r))
        r->grids[0].row_bytes = r->grids[1].row_bytes;
    NN_TRY(nn_arena_alloc(arena, r->rounded, NN_MAX(format->width, format->height), error));
    lay_out_scratch(r, side);
    *resampler = r;
    return NN_OK;
}

size_t nn_resampler_scratch_bytes(const NnResampler *resampler)
{
    return resampler->scratch_bytes;
}

/* Whole samples, and enough of them for a vector where the row has that many. */
static void set_span(Grid *grid, int begin, int end, int step)
{
    int least = NN_MIN(NN_ROUND_UP(NN_IMAGE_MIN_RUN, step), grid->row_bytes);
    begin -= begin % step;
    grid->length = NN_MAX(NN_ROUND_UP(end, step) - begin, least);
    grid->begin = NN_MIN(begin, grid->row_bytes - grid->length);
}

static void fill_blends(const NnResampler *r, Grid *grid)
{
    grid->blend_stride = NN_ROUND_UP(grid->y.most_taps, 2);
    for (int i = 0; i < grid->y.count; i++) {
        int length = grid->y.lengths[i];
        size_t at = (size_t)i * grid->blend_stride;
        nn_weights_round(&grid->y, i, grid->path == COARSE ? 256 : 1 << NN_WEIGHT_BITS, r->rounded);
        for (int tap = 0; tap < grid->blend_stride; tap++) {
            int weight = tap < length ? r->rounded[tap] : 0;
            if (grid->path == FINE)
                grid->fine[at + tap] = (int16_t)weight;
            else
                grid->coarse[at + tap] = (uint8_t)weight;
            if (grid->path == COARSE && weight == 256) {
                /* 256 is no byte. As a lone tap, the row is taken twice. */
                grid->y.firsts[i] += tap;
                grid->y.lengths[i] = 1;
                grid->coarse[at] = grid->coarse[at + 1] = 128;
                break;
            }
        }
    }
}

static void fill_tables(const NnResampler *r, Grid *grid)
{
    int origin = grid->begin / grid->step;
    if (r->format.depth > 8) {
        grid->path = WORDS;
        /* Words hold no NaN, so any sample does for an unused tap. */
        NnGatherLayout layout = {origin, grid->step / 2, 1, 0, sizeof(float)};
        nn_gather_fill(&grid->gather, &grid->x, &layout);
    } else if (grid->x.most_taps <= 2 && grid->y.most_taps <= 2 && !grid->x.has_negative &&
               !grid->y.has_negative && grid->length >= NN_IMAGE_MIN_RUN) {
        grid->path = PICK;
        const NnComponent *u = &r->format.components[1], *v = u + 1;
        int gap = grid->is_chroma && u->plane == v->plane ? abs(v->offset - u->offset) : 0;
        NnPickLayout layout = {origin, grid->step, grid->length - grid->step + 1 + gap, gap};
        nn_picks_fill(&grid->picks, &grid->x, &layout);
    } else {
        grid->path =
            grid->y.has_negative || grid->y.most_taps > NN_MOST_COARSE_ROWS ? FINE : COARSE;
        fill_blends(r, grid);
        grid->can_slide = nn_slides_fill(&grid->slides, &grid->x, origin);
        if (!grid->can_slide)
            nn_taps_fill(&grid->taps, &grid->x, origin, r->rounded);
    }
}

void nn_resampler_set_axes(NnResampler *r, const NnAxis *x, const NnAxis *y)
{
    for (Grid *grid = r->grids; grid < r->grids + r->n_grids; grid++) {
        NnAxis across = *x, down = *y;
        across.halved = grid->is_chroma && r->format.half_chroma_x;
        across.cosited = r->format.cosited_x;
        down.halved = grid->is_chroma && r->format.half_chroma_y;
        down.cosited = r->format.cosited_y;
        nn_weights_compute(&grid->x, r->filter, &across);
        nn_weights_compute(&grid->y, r->filter, &down);
        set_span(grid, grid->x.begin * grid->step, grid->x.end * grid->step, grid->step);
    }
    if (grids_share_plane(r)) {
        Grid *luma = &r->grids[0], *chroma = &r->grids[1];
        int begin = NN_MIN(luma->begin, chroma->begin);
        int end = NN_MAX(luma->begin + luma->length, chroma->begin + chroma->length);
        set_span(luma, begin, end, chroma->step);
        set_span(chroma, begin, end, chroma->step);
    }
    for (int i = 0; i < r->n_grids; i++)
        fill_tables(r, &r->grids[i]);
    r->keeps_columns = x->size == x->resized && !x->flipped;
}

void nn_resampler_start(const NnResampler *r, void *scratch)
{
    memset((char *)scratch + r->kept_tags_at, 0xff, sizeof(int[6]));
    if (r->format.uncached)
        memset((char *)scratch + r->tags_at, 0xff, sizeof(int[NN_MAX_PLANES][STAGED_ROWS]));
}

/* Lists the rows that an output needs, with the last once more to make their number even. */
static const uint8_t **find_rows(const NnResampler *r, const Grid *grid, const NnFrame *frame,
                                 int plane, int output, char *scratch)
{
    const uint8_t **rows = (const uint8_t **)(scratch + r->rows_at);
    int first = grid->y.firsts[output], count = grid->y.lengths[output];
    for (int i = 0; i < count; i++)
        rows[i] = frame->planes[plane] + (first + i) * frame->strides[plane] + grid->begin;
    if (r->format.uncached && grid->y.most_taps <= STAGED_ROWS) {
        for (int i = 0; i < count; i++) {
            int slot = plane * STAGED_ROWS + (first + i) % STAGED_ROWS;
            int *tag = (int *)(scratch + r->tags_at) + slot;
            uint8_t *staged = (uint8_t *)scratch + r->staged_at + slot * r->row_bytes;
            if (*tag != first + i)
                memcpy(staged, rows[i], grid->length);
            *tag = first + i;
            rows[i] = staged;
        }
    }
    rows[count] = rows[count - 1];
    return rows;
}

/* How far the next output's rows are from this one's. */
static ptrdiff_t ahead_of(const NnResampler *r, const Grid *grid, const NnFrame *frame, int plane,
                          int output)
{
    const NnWeights *y = &grid->y;
    int rows = y->firsts[NN_MIN(output + 1, y->count - 1)] - y->firsts[output];
    return r->format.uncached ? 0 : rows * frame->strides[plane];
}

static void blend(const NnResampler *r, const Grid *grid, const NnFrame *frame, int plane,
                  int output, char *scratch)
{
    const uint8_t **rows = find_rows(r, grid, frame, plane, output, scratch);
    void *blended = scratch + r->blended_at;
    const NnImageKernels *image = grid->length < NN_IMAGE_MIN_RUN ? &r->plain : &r->kernels->image;
    int count = grid->y.lengths[output];
    size_t at = (size_t)output * grid->blend_stride;
    if (grid->path == COARSE)
        image->blend_coarse(rows, grid->coarse + at, NN_ROUND_UP(count, 2), blended, grid->length,
                            ahead_of(r, grid, frame, plane, output));
    else if (grid->path == FINE)
        image->blend_fine(rows, grid->fine + at, NN_ROUND_UP(count, 2), blended, grid->length);
    else
        for (int i = 0; i < count; i++)
            image->weigh_words(rows[i], r->format.big_endian,
                               (float)grid->y.values[(size_t)output * grid->y.stride + i], i == 0,
                               blended, grid->length / 2);
}

static void filter_words(const NnResampler *r, const Grid *grid, const float *sums, int16_t *levels,
                         char *scratch)
{
    const NnReals *floats = &r->kernels->floats;
    bool stays_float = nn_frame_is_deep_gray(&r->format);
    void *filtered = stays_float ? (void *)levels : scratch + r->floats_at;
    floats->math.filter(sums, grid->gather.at, grid->gather.weights, grid->gather.n_taps, filtered,
                        grid->x.count);
    if (!stays_float)
        floats->number.store[NN_INT16](filtered, levels, grid->x.count, NN_LEVEL_ONE / 256.0,
                                       -128 * NN_LEVEL_ONE);
}

/* Fills the first of `levels` for component `c`, and the second too if it is paired. */
static void pick_pair(const NnResampler *r, const Grid *grid, int c, NnRowPair pair,
                      int16_t *const *levels)
{
    const NnComponent *component = &r->format.components[c];
    bool swapped = grid->picks.paired && component[1].offset < component->offset;
    pair.upper += component[swapped].offset;
    pair.lower += component[swapped].offset;
    r->kernels->image.pick(&pair, &grid->picks,
                           swapped ? (int16_t *[]){levels[1], levels[0]} : levels);
}

/* Where outputs share rows of the frame, the last two are kept as levels. */
static void pick_through_kept(const NnResampler *r, const Grid *grid, int c, int first,
                              NnRowPair pair, int16_t *const *levels, char *scratch)
{
    int16_t *kept[2][2];
    for (int i = 0; i < 2; i++) {
        int row = first + (i && pair.lower_weight), slot = 3 * (row % 2) + c,
            *tag = (int *)(scratch + r->kept_tags_at) + slot;
        for (int k = 0; k < 2; k++)
            kept[i][k] = (int16_t *)(scratch + r->kept_at + (slot + k) * r->kept_bytes);
        const uint8_t *bytes = i ? pair.lower : pair.upper;
        if (*tag != row)
            pick_pair(r, grid, c, (NnRowPair){bytes, bytes, 0, pair.ahead}, kept[i]);
        *tag = row;
    }
    for (int k = 0; k <= grid->picks.paired; k++)
        r->kernels->image.blend_levels(kept[0][k], kept[1][k], pair.lower_weight, levels[k],
                                       grid->x.count);
}

static void pick_row(const NnResampler *r, const Grid *grid, const NnFrame *frame, int row,
                     int16_t *const levels[3], char *scratch)
{
    const NnWeights *y = &grid->y;
    double lower = y->lengths[row] == 2 ? y->values[row * y->stride + 1] : 0;
    bool shares_rows = y->most_taps == 2 && y->end - y->begin <= y->count;
    for (int c = grid->first; c < grid->first + grid->count; c += 1 + grid->picks.paired) {
        int plane = r->format.components[c].plane;
        const uint8_t **rows = find_rows(r, grid, frame, plane, row, scratch);
        NnRowPair pair = {rows[0], rows[1], NN_MIN((int)(lower * 32768 + 0.5), INT16_MAX),
                          ahead_of(r, grid, frame, plane, row)};
        if (shares_rows)
            pick_through_kept(r, grid, c, y->firsts[row], pair, levels + c, scratch);
        else
            pick_pair(r, grid, c, pair, levels + c);
    }
}

void nn_resampler_row(const NnResampler *r, const NnFrame *frame, int row, int16_t *const levels[3],
                      void *scratch)
{
    const NnImageKernels *image = &r->kernels->image;
    int16_t *blended = (int16_t *)((char *)scratch + r->blended_at), *parts[4];
    for (size_t i = 0; i < 4; i++)
        parts[i] = (int16_t *)((char *)scratch + r->parts_at + i * r->part_bytes);
    int blended_plane = -1;

    for (const Grid *grid = r->grids; grid < r->grids + r->n_grids; grid++) {
        if (grid->path == PICK) {
            pick_row(r, grid, frame, row, levels, scratch);
            continue;
        }
        for (int c = grid->first; c < grid->first + grid->count; c++) {
            const NnComponent *component = &r->format.components[c];
            bool new_plane = c == grid->first || component->plane != component[-1].plane;
            if (blended_plane != component->plane)
                blend(r, grid, frame, component->plane, row, scratch);
            blended_plane = component->plane;
            if (grid->path == WORDS) {
                filter_words(r, grid, (float *)blended + component->offset / 2, levels[c], scratch);
                continue;
            }
            if (new_plane && grid->step > 1)
                image->split(blended, grid->step, parts, grid->length / grid->step);
            const int16_t *samples = grid->step > 1 ? parts[component->offset] : blended;
            if (grid->can_slide)
                image->slide(samples, &grid->slides, levels[c]);
            else
                image->convolve(samples, &grid->taps, levels[c]);
        }
    }
}

const uint8_t *nn_resampler_own_row(const NnResampler *r, const NnFrame *frame, int row,
                                    void *scratch)
{
    const Grid *grid = r->grids;
    if (!r->keeps_columns || grid->y.most_taps > 1)
        return NULL;
    return find_rows(r, grid, frame, 0, row, scratch)[0] +
           (grid->x.begin * grid->step - grid->begin);
}
