// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/image/grid.h"

#include <stdlib.h>
#include <string.h>

NnStatus nn_grid_init(NnGrid *grid, const NnFrameFormat *format, int first, int count, int side,
                      NnArena *arena, NnError *error)
{
    const NnComponent *own = &format->components[first];
    *grid = (NnGrid){.format = format, .first = first, .count = count, .step = own->step};
    if (count == 2 && own[0].plane == own[1].plane)
        grid->gap = abs(own[1].offset - own[0].offset);
    grid->row_bytes = NN_DIVIDE_UP(format->width, nn_siting_pixels(own->x)) * grid->step;

    NN_TRY(nn_weights_allocate(&grid->x, format->width, side, arena, error));
    NN_TRY(nn_weights_allocate(&grid->y, format->height, side, arena, error));
    if (format->depth > 8)
        return nn_float_taps_allocate(&grid->float_taps, nn_weights_capacity(format->width, side),
                                      1, sizeof(float), arena, error);
    size_t blends = 4 * nn_quad_weights_capacity(format->height, side);
    NN_TRY(nn_arena_alloc(arena, grid->columns.at, side + NN_POSITION_SLACK, error));
    NN_TRY(nn_arena_alloc(arena, grid->rows.at, side + NN_POSITION_SLACK, error));
    NN_TRY(nn_arena_alloc(arena, grid->rounded,
                          nn_quad_weights_capacity(NN_MAX(format->width, format->height), side),
                          error));
    NN_TRY(nn_arena_alloc(arena, grid->coarse, blends, error));
    NN_TRY(nn_arena_alloc(arena, grid->fine, blends, error));
    NN_TRY(nn_pair_taps_allocate(&grid->pair_taps, side, arena, error));
    NN_TRY(nn_short_taps_allocate(&grid->short_taps, side, arena, error));
    return nn_taps_allocate(&grid->taps, format->width, side, arena, error);
}

static NnPath choose_path(NnGrid *grid, NnFilter filter, const NnAxis *x, const NnAxis *y)
{
    bool may_gather = grid->format->depth == 8 && grid->row_bytes >= NN_IMAGE_MIN_RUN;
    if (may_gather && nn_positions_compute(&grid->columns, filter, x) &&
        nn_positions_compute(&grid->rows, filter, y))
        return NN_PATH_GATHER;
    if (grid->format->depth > 8 || !nn_weights_compute_triangles(&grid->x, filter, x) ||
        !nn_weights_compute_triangles(&grid->y, filter, y)) {
        nn_weights_compute(&grid->x, filter, x);
        nn_weights_compute(&grid->y, filter, y);
        if (may_gather && nn_positions_from_weights(&grid->columns, &grid->x) &&
            nn_positions_from_weights(&grid->rows, &grid->y))
            return NN_PATH_GATHER;
    }
    if (grid->format->depth > 8)
        return NN_PATH_WORDS;
    return grid->y.has_negative || grid->y.most_taps > NN_MOST_COARSE_ROWS ? NN_PATH_FINE
                                                                           : NN_PATH_COARSE;
}

void nn_grid_compute_filters(NnGrid *grid, NnFilter filter, NnAxis x, NnAxis y)
{
    x.siting = grid->format->components[grid->first].x;
    y.siting = grid->format->components[grid->first].y;
    grid->width = x.count;
    grid->path = choose_path(grid, filter, &x, &y);
    bool gathers = grid->path == NN_PATH_GATHER;
    nn_grid_set_span(grid, (gathers ? grid->columns.begin : grid->x.begin) * grid->step,
                     (gathers ? grid->columns.end : grid->x.end) * grid->step, grid->step);
}

void nn_grid_set_span(NnGrid *grid, int begin, int end, int step)
{
    int least = NN_MIN(NN_ROUND_UP(NN_IMAGE_MIN_RUN, step), grid->row_bytes);
    begin -= begin % step;
    grid->length = NN_MAX(NN_ROUND_UP(end, step) - begin, least);
    grid->begin = NN_MIN(begin, grid->row_bytes - grid->length);
}

static void fill_fine_blends(NnGrid *grid)
{
    const size_t n_taps = grid->blend_stride;
    nn_weights_round(&grid->y, NN_WEIGHT_ONE, grid->rounded);
    for (size_t i = 0; i < (size_t)grid->y.count; i++)
        for (size_t tap = 0; tap < n_taps; tap++)
            grid->fine[i * n_taps + tap] = grid->rounded[i / 4 * n_taps + tap][i % 4];
}

/* A weight of 256 doesn't fit a byte, so such an output takes its one row twice, at 128. */
static void halve_whole_weights(NnGrid *grid, size_t quad)
{
    const size_t n_taps = grid->blend_stride;
    for (size_t i = 4 * quad; i < 4 * quad + 4; i++) {
        for (size_t tap = 0; tap < n_taps; tap++) {
            if (grid->rounded[quad * n_taps + tap][i % 4] == 256) {
                grid->y.firsts[i] += (int)tap;
                grid->y.lengths[i] = 1;
                memset(grid->coarse + i * n_taps, 128, 2);
            }
        }
    }
}

static void fill_coarse_blends(NnGrid *grid)
{
    const size_t n_taps = grid->blend_stride, n_quads = NN_DIVIDE_UP((size_t)grid->y.count, 4);
    const NnQuadWeights *quads = grid->rounded;
    nn_weights_round(&grid->y, 256, grid->rounded);
    for (size_t quad = 0; quad < n_quads; quad++) {
        uint8_t *coarse = grid->coarse + 4 * quad * n_taps;
        NnQuadWeights bits = {0};
        for (size_t tap = 0; tap < n_taps; tap++) {
            const NnQuadWeights weights = *quads++;
            bits |= weights;
            for (size_t k = 0; k < 4; k++)
                coarse[k * n_taps + tap] = (uint8_t)weights[k];
        }
        if ((uint64_t)(bits >> 8))
            halve_whole_weights(grid, quad);
    }
}

void nn_grid_fill_tables(NnGrid *grid)
{
    int origin = grid->begin / grid->step;
    if (grid->path == NN_PATH_WORDS) {
        /* Integer samples can't be NaN, so an unused tap may point at any of them. */
        NnFloatTapsLayout layout = {.origin = origin,
                                    .step = grid->step / 2,
                                    .channels = 1,
                                    .zero_at = 0,
                                    .float_size = sizeof(float)};
        nn_float_taps_fill(&grid->float_taps, &grid->x, &layout);
    } else if (grid->path == NN_PATH_GATHER) {
        NnPairTapsLayout layout = {.origin = origin,
                                   .step = grid->step,
                                   .bytes = grid->length - grid->step + 1 + grid->gap,
                                   .gap = grid->gap};
        nn_pair_taps_fill(&grid->pair_taps, &grid->columns, &layout);
        nn_pair_taps_find_steady(&grid->pair_taps, &grid->rows);
    } else {
        grid->blend_stride = nn_quad_taps(&grid->y);
        if (grid->path == NN_PATH_FINE)
            fill_fine_blends(grid);
        else
            fill_coarse_blends(grid);
        nn_weights_round(&grid->x, NN_WEIGHT_ONE, grid->rounded);
        grid->has_short_taps =
            nn_short_taps_fill(&grid->short_taps, &grid->x, grid->rounded, origin);
        if (!grid->has_short_taps)
            nn_taps_fill(&grid->taps, &grid->x, grid->rounded, origin,
                         grid->gap && grid->step == 2);
    }
}
