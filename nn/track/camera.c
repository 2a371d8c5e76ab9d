// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/track/camera.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* In cells. A block's contrast is its least difference from itself, moved by this much. */
#define CONTRAST_SHIFT 2
#define LEAST_CONTRAST (2 * NN_CELL_ONE * NN_BLOCK_SIDE * NN_BLOCK_SIDE)
/* A block matches where it differs by under this share of its contrast. */
#define MATCH_SHARE 0.9
#define DESCENT_STEPS 3
/* In cells. Blocks agree within the first, and less movement than the second is noise. */
#define AGREEMENT 0.75
#define LEAST_MOVEMENT 0.15
/* The background is so many blocks, this share of the usable ones, and so many columns of blocks
 * from end to end. Less may all be on one thing that the detector has missed. */
#define LEAST_BLOCKS 6
#define LEAST_SHARE 0.4
#define LEAST_SPAN 4
/* Of the blocks that have moved. A camera's own caption, which never moves, covers fewer. */
#define STAYED_SHARE 0.3
/* After a jolt, this many blocks are sought over this share of the frame to each side. */
#define N_SOUGHT 5
#define SEARCH_SHARE 0.125

/* One frame's work. Positions are in cells. */
typedef struct {
    const NnCamera *camera;
    const NnTrackKernels *kernels;
    int blocks[NN_CAMERA_BLOCKS], n_blocks; /* Those that have contrast and no object. */
} Search;

typedef struct {
    int x, y;
} Cell;

typedef struct {
    double offset[2];
    int column; /* Of its block. */
} Match;

typedef struct {
    double offset[2];
    int n_agreeing;
    int first_column, last_column;
} Consensus;

void nn_camera_init(NnCamera *camera, NnSimd simd)
{
    *camera = (NnCamera){0};
    nn_motion_kernels_init(&camera->grid_kernels, simd);
}

void nn_camera_clear(NnCamera *camera)
{
    nn_thumbnail_clear(&camera->reference);
    nn_thumbnail_clear(&camera->latest);
    nn_luma_grid_clear(&camera->grid);
    *camera = (NnCamera){.grid_kernels = camera->grid_kernels};
}

static Cell block_corner(const NnThumbnail *thumbnail, int block)
{
    const int n_across = NN_CAMERA_BLOCK_COLUMNS, n_down = NN_CAMERA_BLOCKS / n_across;
    const int rim = NN_BLOCK_SIDE + 2 * CONTRAST_SHIFT;
    return (Cell){
        CONTRAST_SHIFT + (thumbnail->columns - rim) * (2 * (block % n_across) + 1) / (2 * n_across),
        CONTRAST_SHIFT + (thumbnail->rows - rim) * (2 * (block / n_across) + 1) / (2 * n_down)};
}

/* Between a block of the reference, and the cells of `thumbnail` at a shift from it. INT_MAX if
 * those are outside. */
static int difference(const Search *search, const NnThumbnail *thumbnail, Cell corner, Cell shift)
{
    int x = corner.x + shift.x, y = corner.y + shift.y;
    if (x < 0 || y < 0 || x > thumbnail->columns - NN_BLOCK_SIDE ||
        y > thumbnail->rows - NN_BLOCK_SIDE)
        return INT_MAX;
    return search->kernels->block_difference(
        search->camera->reference.cells + corner.y * thumbnail->columns + corner.x,
        thumbnail->cells + y * thumbnail->columns + x, thumbnail->columns);
}

/* The diagonals count too, since a straight edge can't show movement along itself. */
static int measure_contrast(const Search *search, int block)
{
    static const Cell shifts[] = {{CONTRAST_SHIFT, 0},
                                  {0, CONTRAST_SHIFT},
                                  {CONTRAST_SHIFT, CONTRAST_SHIFT},
                                  {CONTRAST_SHIFT, -CONTRAST_SHIFT}};
    const NnThumbnail *thumbnail = &search->camera->reference;
    int least = INT_MAX;
    for (size_t i = 0; i < NN_COUNT(shifts); i++) {
        int found = difference(search, thumbnail, block_corner(thumbnail, block), shifts[i]);
        least = NN_MIN(least, found);
    }
    return least;
}

/* Where the tip of a V through three differences lies, from the middle one. The tip is never below
 * zero. */
static double locate_minimum(int before, int middle, int after)
{
    int rise = NN_MAX(before, after) - middle;
    return rise ? NN_CLAMP(0.5 * (before - after), -middle, middle) / rise : 0;
}

/* Descends from `shift` to the block's best match, and returns whether that is one. */
static bool match_block(const Search *search, int block, Cell shift, double offset[2])
{
    static const Cell steps[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    const NnThumbnail *thumbnail = &search->camera->latest;
    Cell corner = block_corner(thumbnail, block);
    int here = difference(search, thumbnail, corner, shift);
    for (int round = 0; round <= DESCENT_STEPS; round++) {
        int around[NN_COUNT(steps)], best = 0;
        for (int i = 0; i < (int)NN_COUNT(steps); i++) {
            around[i] = difference(search, thumbnail, corner,
                                   (Cell){shift.x + steps[i].x, shift.y + steps[i].y});
            if (around[i] == INT_MAX)
                return false;
            best = around[i] < around[best] ? i : best;
        }
        if (here <= around[best]) {
            offset[0] = shift.x + locate_minimum(around[0], here, around[1]);
            offset[1] = shift.y + locate_minimum(around[2], here, around[3]);
            return here < MATCH_SHARE * search->camera->contrasts[block];
        }
        here = around[best];
        shift = (Cell){shift.x + steps[best].x, shift.y + steps[best].y};
    }
    return false;
}

static bool agree(const double a[2], const double b[2])
{
    return fabs(a[0] - b[0]) < AGREEMENT && fabs(a[1] - b[1]) < AGREEMENT;
}

/* Of the matches that agree with this one. Its offset is their mean. */
static Consensus gather(const Match *matches, int n_matches, const Match *leader)
{
    Consensus group = {.first_column = leader->column, .last_column = leader->column};
    for (const Match *match = matches; match < matches + n_matches; match++) {
        if (!agree(match->offset, leader->offset))
            continue;
        group.n_agreeing++;
        group.offset[0] += match->offset[0];
        group.offset[1] += match->offset[1];
        group.first_column = NN_MIN(group.first_column, match->column);
        group.last_column = NN_MAX(group.last_column, match->column);
    }
    group.offset[0] /= group.n_agreeing;
    group.offset[1] /= group.n_agreeing;
    return group;
}

/* The largest group of blocks that match near `guess` and agree. */
static Consensus find_consensus(const Search *search, Cell guess)
{
    Match matches[NN_CAMERA_BLOCKS];
    int n_matches = 0;
    for (int i = 0; i < search->n_blocks; i++) {
        matches[n_matches].column = search->blocks[i] % NN_CAMERA_BLOCK_COLUMNS;
        n_matches += match_block(search, search->blocks[i], guess, matches[n_matches].offset);
    }
    Consensus best = {0};
    for (int i = 0; best.n_agreeing < n_matches - i; i++) {
        Consensus group = gather(matches, n_matches, &matches[i]);
        best = group.n_agreeing > best.n_agreeing ? group : best;
    }
    return best;
}

static Cell seek_block(const Search *search, int block, Cell around)
{
    const NnThumbnail *thumbnail = &search->camera->latest;
    Cell corner = block_corner(thumbnail, block), best = around;
    Cell reach = {(int)(SEARCH_SHARE * thumbnail->columns), (int)(SEARCH_SHARE * thumbnail->rows)};
    int least = INT_MAX;
    /* Every other shift, as on a chessboard. The descent finds those in between. */
    for (int y = around.y - reach.y; y <= around.y + reach.y; y++)
        for (int x = around.x - reach.x + (y & 1); x <= around.x + reach.x; x += 2) {
            int found = difference(search, thumbnail, corner, (Cell){x, y});
            best = found < least ? (Cell){x, y} : best;
            least = NN_MIN(found, least);
        }
    return best;
}

static bool is_enough(const Search *search, Consensus consensus)
{
    return consensus.n_agreeing >= LEAST_BLOCKS &&
           consensus.n_agreeing >= LEAST_SHARE * search->n_blocks &&
           consensus.last_column - consensus.first_column + 1 >= LEAST_SPAN;
}

/* A camera moves the whole picture. If part of it has stayed, then what has moved is something
 * else, such as shadows on a bare wall. */
static bool has_part_stayed(const Search *search, Consensus moved)
{
    const double *before = search->camera->offset;
    Cell shift = {(int)lrint(before[0]), (int)lrint(before[1])};
    int n_stayed = 0;
    for (int i = 0; i < search->n_blocks && !agree(moved.offset, before); i++) {
        double offset[2];
        n_stayed += match_block(search, search->blocks[i], shift, offset) &&
                    agree(offset, before) && !agree(offset, moved.offset);
    }
    return n_stayed >= STAYED_SHARE * moved.n_agreeing;
}

static Consensus find_offset(const Search *search)
{
    const NnCamera *camera = search->camera;
    Cell expected = {(int)lrint(camera->offset[0] + camera->step[0]),
                     (int)lrint(camera->offset[1] + camera->step[1])};
    if (search->n_blocks < LEAST_BLOCKS)
        return (Consensus){0};
    Consensus consensus = find_consensus(search, expected);
    for (int i = 0; i < N_SOUGHT && !is_enough(search, consensus); i++) {
        int block = search->blocks[search->n_blocks * (i + 1) / (N_SOUGHT + 1)];
        consensus = find_consensus(search, seek_block(search, block, expected));
    }
    return is_enough(search, consensus) && !has_part_stayed(search, consensus) ? consensus
                                                                               : (Consensus){0};
}

static void list_blocks(Search *search, const NnTrackPicture *picture, const double cell_sides[2],
                        const NnTrackBox *objects, int n_objects)
{
    for (int block = 0; block < NN_CAMERA_BLOCKS; block++) {
        if (search->camera->contrasts[block] < LEAST_CONTRAST)
            continue;
        Cell corner = block_corner(&search->camera->reference, block);
        NnTrackBox box = {{picture->shown.x / picture->scale[0] +
                               (corner.x + NN_BLOCK_SIDE / 2.0) * cell_sides[0],
                           picture->shown.y / picture->scale[1] +
                               (corner.y + NN_BLOCK_SIDE / 2.0) * cell_sides[1]},
                          {NN_BLOCK_SIDE * cell_sides[0], NN_BLOCK_SIDE * cell_sides[1]}};
        double covered = 0;
        for (int i = 0; i < n_objects; i++)
            covered += nn_track_box_shared_area(&box, &objects[i]);
        if (2 * covered < nn_track_box_area(&box))
            search->blocks[search->n_blocks++] = block;
    }
}

static void renew_reference(NnCamera *camera, const Search *search)
{
    NnThumbnail unused = camera->reference;
    camera->reference = camera->latest;
    camera->latest = unused;
    camera->offset[0] = camera->offset[1] = 0;
    for (int block = 0; block < NN_CAMERA_BLOCKS; block++)
        camera->contrasts[block] = measure_contrast(search, block);
}

/* Returns whether it could be measured. */
static bool add_movement(NnCamera *camera, const NnTrackPicture *picture, const NnTrackBox *objects,
                         int n_objects, double position[2])
{
    if (!picture || !nn_thumbnail_fill(&camera->latest, picture, 2 * NN_BLOCK_SIDE, &camera->grid,
                                       &camera->grid_kernels)) {
        camera->reference.area.width = 0;
        return false;
    }
    const double cell_sides[] = {camera->latest.cell_side / picture->scale[0],
                                 camera->latest.cell_side / picture->scale[1]};
    Search search = {.camera = camera, .kernels = picture->kernels};
    if (memcmp(&camera->latest.area, &camera->reference.area, sizeof(NnRect)) == 0)
        list_blocks(&search, picture, cell_sides, objects, n_objects);
    Consensus consensus = find_offset(&search);
    double distance = hypot(consensus.offset[0], consensus.offset[1]);
    for (int i = 0; i < 2; i++) {
        double offset = distance < LEAST_MOVEMENT ? 0 : consensus.offset[i];
        camera->step[i] = consensus.n_agreeing ? offset - camera->offset[i] : 0;
        camera->offset[i] = offset;
        position[i] += camera->step[i] * cell_sides[i];
    }
    if (distance > CONTRAST_SHIFT || 4 * consensus.n_agreeing <= 3 * search.n_blocks)
        renew_reference(camera, &search);
    return consensus.n_agreeing > 0;
}

void nn_camera_update(NnCamera *camera, double time, const NnTrackPicture *picture,
                      const NnTrackBox *objects, int n_objects)
{
    NnCameraPosition now = camera->history[camera->newest];
    bool is_measured = add_movement(camera, picture, objects, n_objects, now.position);
    now.measured_since = is_measured ? fmin(now.measured_since, now.time) : INFINITY;
    now.time = time;
    camera->newest = (camera->newest + 1) % NN_CAMERA_HISTORY;
    camera->history[camera->newest] = now;
    camera->n_positions = NN_MIN(camera->n_positions + 1, NN_CAMERA_HISTORY);
}

NnCameraPosition nn_camera_position(const NnCamera *camera, double time)
{
    NnCameraPosition nearest = camera->history[camera->newest];
    for (int age = 1; age < camera->n_positions; age++) {
        const NnCameraPosition *older =
            &camera->history[(camera->newest - age + NN_CAMERA_HISTORY) % NN_CAMERA_HISTORY];
        if (fabs(older->time - time) >= fabs(nearest.time - time))
            break;
        nearest = *older;
    }
    return nearest;
}
