// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/image/separable.h"

#include <string.h>

#include "nn/image/grid.h"

/* How many rows of uncached memory are copied to a ring buffer. A taller filter reads the frame
 * directly. */
#define STAGED_ROWS 32
/* Gathering a shorter row again costs less than caching it. */
#define MIN_CACHED_ROW 128

typedef struct {
    NnRowSource source;
    NnFrameFormat format;
    NnFilter filter;
    const NnKernels *kernels;
    NnImageKernels plain; /* For rows too short for a vector. */
    int n_grids;
    bool keeps_pixels;
    NnGrid grids[2];
    size_t row_bytes, part_bytes, kept_bytes;
    size_t kept_at, kept_tags_at;
    size_t rows_at, blended_at, parts_at, floats_at, tags_at, staged_at;
} Separable;

static bool grids_share_plane(const Separable *self)
{
    return self->n_grids == 2 &&
           self->format.components[0].plane == self->format.components[1].plane;
}

static void lay_out_scratch(Separable *self, int side)
{
    size_t *total = &self->source.scratch_bytes, slack = 4 * NN_LEVEL_SLACK * sizeof(float);
    self->part_bytes = NN_ROUND_UP(self->format.width * sizeof(int16_t) + slack, NN_ALIGNMENT);
    self->rows_at = nn_reserve(total, (self->format.height + 1) * sizeof(uint8_t *));
    self->blended_at = nn_reserve(total, self->row_bytes * sizeof(int16_t) + slack);
    self->parts_at = nn_reserve(total, 4 * self->part_bytes);
    self->kept_bytes = NN_ROUND_UP((side + NN_LEVEL_SLACK) * sizeof(int16_t), NN_ALIGNMENT);
    self->kept_at = nn_reserve(total, 6 * self->kept_bytes);
    self->kept_tags_at = nn_reserve(total, sizeof(int[6]));
    self->floats_at = nn_reserve(total, side * sizeof(float));
    if (self->format.uncached) {
        self->tags_at = nn_reserve(total, sizeof(int[NN_MAX_PLANES][STAGED_ROWS]));
        self->staged_at = nn_reserve(total, NN_MAX_PLANES * STAGED_ROWS * self->row_bytes);
    }
}

static void set_axes(Separable *self, const NnAxis *x, const NnAxis *y)
{
    for (int i = 0; i < self->n_grids; i++)
        nn_grid_compute_filters(&self->grids[i], self->filter, *x, *y);
    if (grids_share_plane(self)) {
        NnGrid *luma = &self->grids[0], *chroma = &self->grids[1];
        int begin = NN_MIN(luma->begin, chroma->begin);
        int end = NN_MAX(luma->begin + luma->length, chroma->begin + chroma->length);
        nn_grid_set_span(luma, begin, end, chroma->step);
        nn_grid_set_span(chroma, begin, end, chroma->step);
    }
    for (int i = 0; i < self->n_grids; i++)
        nn_grid_fill_tables(&self->grids[i]);
    self->keeps_pixels =
        x->size == x->resized && y->size == y->resized && self->grids[0].path == NN_PATH_GATHER;
}

NnSourceLayout nn_separable_axes(const NnView *view, int width, int height, NnAxis *x, NnAxis *y)
{
    NnTurn turn = nn_direction_turn(view->direction);
    NnSourceLayout layout = {.gives_columns = turn.transpose,
                             .reversed = turn.flip_x,
                             .content = nn_view_content(view, width, height)};
    NnRect content = turn.transpose ? nn_rect_transposed(layout.content) : layout.content;
    NnRect placed = turn.transpose ? nn_rect_transposed(view->placed) : view->placed;
    int before = content.x - placed.x, after = placed.width - before - content.width;
    *x = (NnAxis){.start = view->source.x,
                  .size = view->source.width,
                  .resized = placed.width,
                  .first = turn.flip_x ? after : before,
                  .count = content.width};
    *y = (NnAxis){.start = view->source.y,
                  .size = view->source.height,
                  .resized = placed.height,
                  .first = content.y - placed.y,
                  .count = content.height,
                  .flipped = turn.flip_y};
    return layout;
}

static NnSourceLayout set_view(NnRowSource *source, const NnView *view, int width, int height)
{
    NnAxis x, y;
    NnSourceLayout layout = nn_separable_axes(view, width, height, &x, &y);
    if (layout.content.width)
        set_axes((Separable *)source, &x, &y);
    return layout;
}

static void start_frame(const NnRowSource *source, void *scratch)
{
    const Separable *self = (const Separable *)source;
    memset((char *)scratch + self->kept_tags_at, 0xff, sizeof(int[6]));
    if (self->format.uncached)
        memset((char *)scratch + self->tags_at, 0xff, sizeof(int[NN_MAX_PLANES][STAGED_ROWS]));
}

/* What one thread reads from. */
typedef struct {
    const Separable *self;
    const NnGrid *grid;
    const NnFrame *frame;
    char *scratch;
} RowReader;

/* Returns the grid's span of a row. With `may_stage` it may be a copy, which stays valid for the
 * next STAGED_ROWS rows. */
static const uint8_t *find_row(const RowReader *r, int plane, int row, bool may_stage)
{
    const uint8_t *bytes =
        r->frame->planes[plane] + row * r->frame->strides[plane] + r->grid->begin;
    if (!r->self->format.uncached || !may_stage)
        return bytes;
    int slot = plane * STAGED_ROWS + row % STAGED_ROWS;
    int *tag = (int *)(r->scratch + r->self->tags_at) + slot;
    uint8_t *staged = (uint8_t *)r->scratch + r->self->staged_at + slot * r->self->row_bytes;
    if (*tag != row)
        memcpy(staged, bytes, r->grid->length);
    *tag = row;
    return staged;
}

/* The vertical pass over one plane, with what every row needs looked up once. */
typedef struct {
    RowReader reader;
    int plane;
    bool stages_rows;
    const uint8_t *top;
    ptrdiff_t stride, prefetch_stride;
    const NnImageKernels *image;
    const uint8_t **rows;
    void *blended;
} Blender;

static Blender blender_of(const RowReader *r, int plane)
{
    const Separable *self = r->self;
    const bool uncached = self->format.uncached;
    return (Blender){.reader = *r,
                     .plane = plane,
                     .stages_rows = uncached && r->grid->y.most_taps <= STAGED_ROWS,
                     .top = find_row(r, plane, 0, false),
                     .stride = r->frame->strides[plane],
                     .prefetch_stride = uncached ? 0 : r->frame->strides[plane],
                     .image =
                         r->grid->length < NN_IMAGE_MIN_RUN ? &self->plain : &self->kernels->image,
                     .rows = (const uint8_t **)(r->scratch + self->rows_at),
                     .blended = r->scratch + self->blended_at};
}

static void blend(const Blender *b, int output)
{
    const NnGrid *grid = b->reader.grid;
    const NnWeights *y = &grid->y;
    const int first = y->firsts[output], count = y->lengths[output];
    const uint8_t **rows = b->rows;
    for (int i = 0; i < count; i++)
        rows[i] = b->stages_rows ? find_row(&b->reader, b->plane, first + i, true)
                                 : b->top + (first + i) * b->stride;
    rows[count] = rows[count - 1];

    const size_t at = (size_t)output * grid->blend_stride;
    const int rows_ahead = y->firsts[NN_MIN(output + 1, y->count - 1)] - first;
    if (grid->path == NN_PATH_COARSE)
        b->image->blend_coarse(rows, grid->coarse + at, NN_MAX(count, 2), b->blended, grid->length,
                               rows_ahead * b->prefetch_stride);
    else if (grid->path == NN_PATH_FINE)
        b->image->blend_fine(rows, grid->fine + at, count, b->blended, grid->length);
    else
        for (int i = 0; i < count; i++)
            b->image->multiply_add_words(rows[i], b->reader.self->format.big_endian,
                                         (float)y->values[(size_t)output * y->stride + i], i == 0,
                                         b->blended, grid->length / 2);
}

static void filter_words(const Separable *self, const NnGrid *grid, const float *sums,
                         int16_t *levels, char *scratch)
{
    const NnPrecision *floats = &self->kernels->floats;
    bool stays_float = nn_frame_is_deep_gray(&self->format);
    void *filtered = stays_float ? (void *)levels : scratch + self->floats_at;
    floats->math.filter(sums, grid->float_taps.at, grid->float_taps.weights,
                        grid->float_taps.n_taps, filtered, grid->x.count);
    if (!stays_float)
        floats->number.store[NN_INT16](filtered, levels, grid->x.count,
                                       NN_LEVEL_ONE * nn_frame_byte_scale(&self->format),
                                       -128 * NN_LEVEL_ONE);
}

/* Whether component c + 1 comes before component c in memory. */
static bool is_swapped(const RowReader *r, int c)
{
    const NnComponent *own = &r->self->format.components[c];
    return r->grid->gap && own[1].offset < own[0].offset;
}

/* The horizontal pass from a blended row to one component, or to two with paired taps. */
typedef struct {
    const NnGrid *grid;
    bool deinterleaves; /* The blended row is first split, for this and its grid's next passes. */
    const void *samples;
    int16_t *out[2];
} Convolution;

/* Lists the passes that read a plane's blended row, and returns how many there are. */
static size_t list_convolutions(RowReader r, int plane, int16_t *const parts[4],
                                const NnLevels *levels, Convolution list[3])
{
    const Separable *self = r.self;
    const char *blended = r.scratch + self->blended_at;
    size_t count = 0;
    for (r.grid = self->grids; r.grid < self->grids + self->n_grids; r.grid++) {
        const NnGrid *grid = r.grid;
        const size_t grid_begin = count;
        for (int c = grid->first; c < grid->first + grid->count; c++) {
            const NnComponent *component = &self->format.components[c];
            if (grid->path == NN_PATH_GATHER || component->plane != plane)
                continue;
            Convolution *pass = &list[count++];
            *pass =
                (Convolution){grid, .samples = blended, .out = {levels->rows[c], levels->rows[c]}};
            if (grid->path == NN_PATH_WORDS) {
                pass->samples = (const float *)blended + component->offset / 2;
            } else if (!grid->has_short_taps && grid->taps.paired) {
                pass->out[!is_swapped(&r, c)] = levels->rows[c + 1];
                break;
            } else if (grid->step > 1) {
                pass->deinterleaves = pass == &list[grid_begin];
                pass->samples = parts[component->offset];
            }
        }
    }
    return count;
}

/* One blend of each row serves all of the plane's components, also those of a packed frame. */
static void convolve_plane(RowReader r, int plane, int first, const NnLevels *levels)
{
    const Separable *self = r.self;
    const NnImageKernels *image = &self->kernels->image;
    int16_t *parts[4];
    for (size_t i = 0; i < 4; i++)
        parts[i] = (int16_t *)(r.scratch + self->parts_at + i * self->part_bytes);
    Convolution passes[3];
    Convolution *const end = passes + list_convolutions(r, plane, parts, levels, passes);
    if (end == passes)
        return;
    r.grid = passes[0].grid;
    const Blender blender = blender_of(&r, plane);
    for (int row = first; row < first + (int)levels->height; row++) {
        blend(&blender, row);
        for (Convolution *pass = passes; pass < end; pass++) {
            const NnGrid *grid = pass->grid;
            if (pass->deinterleaves)
                image->deinterleave(blender.blended, grid->step, parts, grid->length / grid->step);
            if (grid->path == NN_PATH_WORDS)
                filter_words(self, grid, pass->samples, pass->out[0], r.scratch);
            else if (grid->has_short_taps)
                image->convolve_short(pass->samples, &grid->short_taps, pass->out[0]);
            else
                image->convolve(pass->samples, &grid->taps, pass->out);
            for (int k = 0; k < 2; k++)
                pass->out[k] += levels->stride;
        }
    }
}

/* Fills the first component of `levels` from component `c`, and the second too if it is paired. */
static void gather_at(const RowReader *r, int c, const int32_t *positions, NnLevels levels)
{
    bool swapped = is_swapped(r, c);
    const NnComponent *own = &r->self->format.components[c + swapped];
    NnRowPositions rows = {.top = find_row(r, own->plane, 0, false),
                           .stride = r->frame->strides[own->plane],
                           .positions = positions};
    const int32_t fractions[2] = {positions[0] % NN_WEIGHT_ONE};
    if (r->self->format.uncached) {
        int upper = positions[0] / NN_WEIGHT_ONE;
        rows.top = find_row(r, own->plane, upper, true);
        rows.stride = find_row(r, own->plane, upper + (fractions[0] > 0), true) - rows.top;
        rows.positions = fractions;
    }
    rows.top += own->offset;
    if (swapped)
        levels = (NnLevels){
            {levels.rows[1], levels.rows[0]}, levels.stride, levels.width, levels.height};
    r->self->kernels->image.gather(&rows, &r->grid->pair_taps, &levels);
}

/* When output rows share source rows, the last two resampled rows are cached. */
static void gather_through_cache(const RowReader *r, int c, int32_t position,
                                 const NnLevels *levels, size_t y)
{
    const Separable *self = r->self;
    int lower_weight = position % NN_WEIGHT_ONE;
    int16_t *kept[2][2];
    for (int i = 0; i < 2; i++) {
        int row = position / NN_WEIGHT_ONE + (i && lower_weight), slot = 3 * (row % 2) + c;
        int *tag = (int *)(r->scratch + self->kept_tags_at) + slot;
        for (int k = 0; k < 2; k++)
            kept[i][k] = (int16_t *)(r->scratch + self->kept_at + (slot + k) * self->kept_bytes);
        if (*tag != row)
            gather_at(r, c, (int32_t[]){row * NN_WEIGHT_ONE, (row + 1) * NN_WEIGHT_ONE},
                      (NnLevels){.rows = {kept[i][0], kept[i][1]}, .height = 1});
        *tag = row;
    }
    for (int k = 0; k <= r->grid->pair_taps.paired; k++)
        self->kernels->image.blend_levels(kept[0][k], kept[1][k], lower_weight,
                                          levels->rows[c + k] + y * levels->stride, levels->width);
}

static void gather_rows(const RowReader *r, int first, const NnLevels *levels)
{
    const NnGrid *grid = r->grid;
    const NnPositions *rows = &grid->rows;
    bool shares_rows = rows->end - rows->begin < rows->count && grid->width >= MIN_CACHED_ROW &&
                       !grid->pair_taps.steady_end;
    for (int c = grid->first; c < grid->first + grid->count; c += 1 + grid->pair_taps.paired) {
        for (size_t y = 0; shares_rows && y < levels->height; y++)
            gather_through_cache(r, c, rows->at[first + y], levels, y);
        if (!shares_rows)
            gather_at(
                r, c, rows->at + first,
                (NnLevels){.rows = {levels->rows[c], levels->rows[c + grid->pair_taps.paired]},
                           .stride = levels->stride,
                           .height = levels->height});
    }
}

static void read_together(RowReader r, int first, const NnLevels *levels)
{
    const NnGrid *grids = r.self->grids, *end = grids + r.self->n_grids;
    bool convolves = false;
    for (r.grid = grids; r.grid < end; r.grid++) {
        if (r.grid->path == NN_PATH_GATHER)
            gather_rows(&r, first, levels);
        else
            convolves = true;
    }
    for (int plane = 0; convolves && plane < NN_MAX_PLANES; plane++)
        convolve_plane(r, plane, first, levels);
}

static void read_rows(const NnRowSource *source, const NnFrame *frame, int first,
                      const NnLevels *levels, void *scratch)
{
    const RowReader reading = {
        .self = (const Separable *)source, .frame = frame, .scratch = scratch};
    /* Staged rows lie in a ring, so they are taken one output at a time. */
    size_t count = reading.self->format.uncached ? 1 : levels->height;
    for (size_t y = 0; y < levels->height; y += count) {
        NnLevels part = nn_levels_part(levels, y, count);
        read_together(reading, first + (int)y, &part);
    }
}

static const uint8_t *find_unchanged_row(const NnRowSource *source, const NnFrame *frame, int row,
                                         void *scratch)
{
    const Separable *self = (const Separable *)source;
    const NnGrid *grid = self->grids;
    if (!self->keeps_pixels)
        return NULL;
    const RowReader reading = {.self = self, .grid = grid, .frame = frame, .scratch = scratch};
    return find_row(&reading, 0, grid->rows.at[row] / NN_WEIGHT_ONE, true) +
           (grid->columns.begin * grid->step - grid->begin);
}

NnStatus nn_separable_new(const NnFrameFormat *format, int n_components, NnFilter filter, int side,
                          const NnKernels *kernels, NnArena *arena, NnRowSource **source,
                          NnError *error)
{
    Separable *self = NULL;
    NN_TRY(nn_arena_alloc(arena, self, 1, error));
    *self = (Separable){.source = {.set_view = set_view,
                                   .start_frame = start_frame,
                                   .read_rows = read_rows,
                                   .find_unchanged_row = find_unchanged_row},
                        .format = *format,
                        .filter = filter,
                        .kernels = kernels};
    nn_image_kernels_c(&self->plain);
    self->n_grids = format->model != NN_PIXELS_RGB && n_components > 1 ? 2 : 1;
    NN_TRY(nn_grid_init(&self->grids[0], &self->format, 0, self->n_grids == 2 ? 1 : n_components,
                        side, arena, error));
    if (self->n_grids == 2)
        NN_TRY(
            nn_grid_init(&self->grids[1], &self->format, 1, n_components - 1, side, arena, error));
    if (grids_share_plane(self))
        self->grids[0].row_bytes = self->grids[1].row_bytes;
    self->row_bytes = NN_ROUND_UP(
        (size_t)NN_MAX(self->grids[0].row_bytes, self->grids[1].row_bytes), NN_ALIGNMENT);
    lay_out_scratch(self, side);
    *source = &self->source;
    return NN_OK;
}
