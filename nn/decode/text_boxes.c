// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/decode/text_boxes.h"

#include <math.h>
#include <stdlib.h>

#include "nn/decode/checks.h"

/* In pixels of the map. A thinner core is a speck. */
#define MIN_CORE_SIDE 3
#define EPSILON 1e-6

typedef struct {
    int x, y;
} Point;

typedef struct {
    const NnKernels *kernels;
    const NnScoreMap *map;
    Point *outline, *hull;
    float *row;
} Workspace;

/* Lists the leftmost and the rightmost point of each of a component's rows. */
static size_t trace_outline(const NnRun *runs, const NnRun *run, Point *outline)
{
    size_t count = 0;
    for (; run; run = run->next ? &runs[run->next] : NULL) {
        if (!count || outline[count - 1].y != run->y) {
            outline[count] = (Point){run->left, run->y};
            count += 2;
        }
        outline[count - 1] = (Point){run->right, run->y};
    }
    return count;
}

static bool is_convex_turn(Point a, Point b, Point c)
{
    return (int64_t)(b.x - a.x) * (c.y - b.y) > (int64_t)(b.y - a.y) * (c.x - b.x);
}

/* Andrew's monotone chain, down one side and up the other. The hull's last point is its first
 * again. Returns the number of its edges. */
static size_t find_hull(const Point *outline, size_t count, Point *hull)
{
    size_t n = 0, start = 0;
    for (size_t i = 0; i < 2 * count - 1; i++) {
        Point next = outline[i < count ? i : 2 * count - 2 - i];
        start = i == count ? n - 1 : start;
        while (n >= start + 2 && !is_convex_turn(hull[n - 2], hull[n - 1], next))
            n--;
        hull[n++] = next;
    }
    return n - 1;
}

/* The least rectangle around a hull that has a side along this edge. */
static NnTextBox bound_along(const Point *hull, size_t n_edges, Point edge)
{
    int64_t least[2] = {INT64_MAX, INT64_MAX}, most[2] = {INT64_MIN, INT64_MIN};
    for (const Point *point = hull; point < hull + n_edges; point++) {
        const int64_t projections[] = {(int64_t)point->x * edge.x + (int64_t)point->y * edge.y,
                                       (int64_t)point->y * edge.x - (int64_t)point->x * edge.y};
        for (int axis = 0; axis < 2; axis++) {
            least[axis] = NN_MIN(least[axis], projections[axis]);
            most[axis] = NN_MAX(most[axis], projections[axis]);
        }
    }
    double squared = (double)edge.x * edge.x + (double)edge.y * edge.y, length = sqrt(squared);
    double along = (double)(least[0] + most[0]) / 2, across = (double)(least[1] + most[1]) / 2;
    return (NnTextBox){.center_x = (along * edge.x - across * edge.y) / squared,
                       .center_y = (along * edge.y + across * edge.x) / squared,
                       .width = (double)(most[0] - least[0]) / length,
                       .height = (double)(most[1] - least[1]) / length,
                       .angle = atan2(edge.y, edge.x)};
}

/* The rectangle of least area has a side along one of the hull's edges. A hull of whole points has
 * few edges, so each is tried. */
static NnTextBox find_least_rectangle(const Point *hull, size_t n_edges)
{
    NnTextBox best = {.width = INFINITY, .height = INFINITY};
    for (size_t i = 0; i < n_edges; i++) {
        Point edge = {hull[i + 1].x - hull[i].x, hull[i + 1].y - hull[i].y};
        NnTextBox box = bound_along(hull, n_edges, edge);
        if (box.width * box.height < best.width * best.height - EPSILON)
            best = box;
    }
    return best;
}

/* Narrows `span` to the x at which |slope * x + offset| <= reach. */
static void narrow_span(double slope, double offset, double reach, double span[2])
{
    if (fabs(slope) < EPSILON)
        return;
    span[0] = fmax(span[0], -offset / slope - reach / fabs(slope));
    span[1] = fmin(span[1], -offset / slope + reach / fabs(slope));
}

/* As in PP-OCR, the pixels on the rectangle's outline count too. */
static double mean_inside(const Workspace *work, const NnTextBox *box)
{
    const NnRect area = work->map->area;
    const double cosine = cos(box->angle), sine = sin(box->angle);
    const double half_width = box->width / 2 + 0.5, half_height = box->height / 2 + 0.5;
    const double reach = half_width * fabs(sine) + half_height * fabs(cosine);
    const int last_row = (int)fmin(floor(box->center_y + reach), area.height - 1);
    double sum = 0, count = 0;
    for (int y = (int)fmax(ceil(box->center_y - reach), 0); y <= last_row; y++) {
        double down = y - box->center_y, span[] = {0, area.width - 1};
        narrow_span(cosine, down * sine - box->center_x * cosine, half_width, span);
        narrow_span(-sine, down * cosine + box->center_x * sine, half_height, span);
        double left = ceil(span[0]), n = floor(span[1]) - left + 1;
        if (n < 1)
            continue;
        sum += work->kernels->floats.math.reduce[NN_REDUCER_sum](
            nn_score_map_read(work->map, (int)left, y, (size_t)n, work->row), (size_t)n);
        count += n;
    }
    return sum / count;
}

/* False for a speck. */
static bool measure_core(const Workspace *work, const NnRun *runs, const NnRun *first,
                         NnTextBox *core)
{
    size_t n_points = trace_outline(runs, first, work->outline);
    if (n_points / 2 < MIN_CORE_SIDE)
        return false;
    *core = find_least_rectangle(work->hull, find_hull(work->outline, n_points, work->hull));
    if (fmin(core->width, core->height) < MIN_CORE_SIDE - EPSILON)
        return false;
    core->score = mean_inside(work, core);
    return true;
}

static NnTextBox unclip(NnTextBox box, double ratio, NnRect area)
{
    double growth = ratio * box.width * box.height / (box.width + box.height);
    box = (NnTextBox){.center_x = area.x + box.center_x,
                      .center_y = area.y + box.center_y,
                      .width = box.width + growth,
                      .height = box.height + growth,
                      .angle = box.angle,
                      .score = fmin(box.score, 1)};
    if (box.width * fabs(cos(box.angle)) < box.height * fabs(sin(box.angle)))
        box = (NnTextBox){box.center_x, box.center_y,       box.height,
                          box.width,    box.angle + M_PI_2, box.score};
    box.angle = remainder(box.angle, M_PI);
    return box;
}

static NnStatus append_box(NnTextBoxes *found, NnTextBox box, NnError *error)
{
    if (found->count == found->capacity) {
        size_t capacity = 2 * found->capacity + 16;
        NnTextBox *boxes = realloc(found->boxes, capacity * sizeof *boxes);
        if (!boxes)
            return nn_fail(error, NN_NO_MEMORY, "out of memory for %zu lines of text", capacity);
        *found = (NnTextBoxes){boxes, found->count, capacity};
    }
    found->boxes[found->count++] = box;
    return NN_OK;
}

static NnStatus collect_boxes(const Workspace *work, const NnComponents *components,
                              const NnTextBoxRules *rules, NnTextBoxes *found, NnError *error)
{
    for (size_t i = 0; i < components->count; i++) {
        const NnRun *run = &components->runs[i];
        NnTextBox core;
        if (run->first != i || !measure_core(work, components->runs, run, &core))
            continue;
        if (core.score > 1 + NN_SCORE_MARGIN)
            return nn_invalid(error,
                              "a text detector's map must hold probabilities, and a part of this "
                              "one has a mean of %g: export the model with its sigmoid",
                              core.score);
        if (core.score >= rules->threshold)
            NN_TRY(append_box(found, unclip(core, rules->unclip_ratio, work->map->area), error));
    }
    return NN_OK;
}

/* Ties go by position, so that the order doesn't depend on the C library. */
static int compare_boxes(const void *first, const void *second)
{
    const NnTextBox *a = first, *b = second;
    double difference = a->score != b->score         ? b->score - a->score
                        : a->center_y != b->center_y ? a->center_y - b->center_y
                                                     : a->center_x - b->center_x;
    return (difference > 0) - (difference < 0);
}

NnStatus nn_find_text_boxes(const NnKernels *kernels, const NnScoreMap *map,
                            const NnTextBoxRules *rules, NnTextBoxes *found, NnError *error)
{
    const size_t max_points = 2 * ((size_t)map->area.height + 1);
    NnArena arena = {0};
    NnComponents components = {0};
    Workspace work = {.kernels = kernels, .map = map};
    NnStatus status = nn_arena_alloc(&arena, work.outline, max_points, error);
    if (status == NN_OK)
        status = nn_arena_alloc(&arena, work.hull, 2 * max_points, error);
    if (status == NN_OK)
        status = nn_arena_alloc(&arena, work.row, map->area.width, error);
    if (status == NN_OK)
        status = nn_find_components(kernels, map, rules->map_threshold, &components, error);
    if (status == NN_OK)
        status = collect_boxes(&work, &components, rules, found, error);
    free(components.runs);
    nn_arena_clear(&arena);
    if (found->count)
        qsort(found->boxes, found->count, sizeof *found->boxes, compare_boxes);
    found->count = NN_MIN(found->count, rules->max_lines);
    return status;
}
