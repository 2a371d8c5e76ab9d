// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/image/warped.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nn/image/border.h"
#include "nn/kernels/move/move.h"

/* An upper bound, in pixels, on how far a kernel reads past a position, in any format. */
#define INNER_MARGIN 10

/* The components that one kernel call samples together, in memory order. */
typedef struct {
    int members[3];
    NnWarpForm form;
    bool has_kernel;
    NnRect samples;  /* Those under the view's source. */
    int last_column; /* The last one that is safe for the kernel's left tap. */
} Group;

typedef struct {
    NnRowSource source;
    NnFrameFormat format;
    const NnKernels *kernels;
    int n_groups;
    Group groups[3];
    NnView view;
    NnRect content;
    bool is_inner; /* No tap comes near the source's edge. */
} Warped;

static const NnComponent *first_component(const Warped *self, const Group *group)
{
    return &self->format.components[group->members[0]];
}

static NnSourceLayout set_view(NnRowSource *source, const NnView *view, int width, int height)
{
    Warped *self = (Warped *)source;
    const NnRect bounds = view->source;
    self->view = *view;
    self->content = nn_view_content(view, width, height);
    self->is_inner = nn_warped_view_is_inside(view, self->content, INNER_MARGIN);
    for (Group *group = self->groups; group < self->groups + self->n_groups; group++) {
        const NnComponent *own = first_component(self, group);
        int across = nn_siting_pixels(own->x), down = nn_siting_pixels(own->y);
        int right = NN_DIVIDE_UP(bounds.x + bounds.width, across),
            bottom = NN_DIVIDE_UP(bounds.y + bounds.height, down);
        group->samples = (NnRect){bounds.x / across, bounds.y / down, right - bounds.x / across,
                                  bottom - bounds.y / down};
        group->last_column =
            right - NN_DIVIDE_UP(own->offset + nn_warp_reach(group->form), own->step);
    }
    return (NnSourceLayout){.content = self->content};
}

/* From pixel edges to the centres of samples. */
static NnProgression in_samples(NnProgression pixels, NnSiting siting)
{
    double scale = 1.0 / nn_siting_pixels(siting);
    return (NnProgression){pixels.start * scale + nn_siting_quarters(siting) / 4.0 - 0.5,
                           pixels.step * scale};
}

/* One row of one group. */
typedef struct {
    const Warped *self;
    const Group *group;
    const uint8_t *plane;
    ptrdiff_t stride;
    NnWarpedRow at; /* In samples. */
    int16_t *levels[3];
} WarpedRowReader;

/* For the frame's edges, and for formats that have no kernel. */
static void sample_scalar(const WarpedRowReader *r, int begin, int end)
{
    const NnFrameFormat *format = &r->self->format;
    const NnRect samples = r->group->samples;
    const int right = samples.x + samples.width - 1, bottom = samples.y + samples.height - 1;
    for (int i = begin; i < end; i++) {
        double x = NN_CLAMP(r->at.x.start + i * r->at.x.step, samples.x, right);
        double y = NN_CLAMP(r->at.y.start + i * r->at.y.step, samples.y, bottom);
        int column = (int)x, row = (int)y;
        ptrdiff_t across = column < right ? r->group->form.step : 0,
                  down = row < bottom ? r->stride : 0;
        const uint8_t *tap = r->plane + row * r->stride + column * r->group->form.step;
        for (int c = 0; c < r->group->form.count; c++, tap += r->group->form.gap) {
            double rows[2];
            for (int k = 0; k < 2; k++) {
                int left = nn_frame_sample(format, tap + k * down);
                rows[k] =
                    left + (nn_frame_sample(format, tap + k * down + across) - left) * (x - column);
            }
            double value = rows[0] + (rows[1] - rows[0]) * (y - row);
            if (nn_frame_is_deep_gray(format))
                ((float *)r->levels[c])[i] = (float)value;
            else
                r->levels[c][i] = nn_saturate(
                    (int32_t)lrint((value * nn_frame_byte_scale(format) - 128) * NN_LEVEL_ONE));
        }
    }
}

/* The clamp is harmless: a step longer than the frame is never taken, since the line would leave
 * it. */
static int64_t to_fixed_point(double samples)
{
    return (int64_t)(NN_CLAMP(samples, -NN_MAX_SIDE, NN_MAX_SIDE) * NN_WARP_ONE);
}

static NnWarpAxis axis_from(NnProgression positions, int first)
{
    return (NnWarpAxis){.start = to_fixed_point(positions.start + first * positions.step),
                        .step = to_fixed_point(positions.step)};
}

/* The reader's row, from output `first`. */
static NnWarpPatch patch_from(const WarpedRowReader *r, int first)
{
    return (NnWarpPatch){.plane = r->plane,
                         .stride = (int32_t)r->stride,
                         .form = r->group->form,
                         .x = axis_from(r->at.x, first),
                         .y = axis_from(r->at.y, first)};
}

static bool can_use_kernel(const WarpedRowReader *r)
{
    return r->group->has_kernel && r->group->last_column >= r->group->samples.x &&
           llabs(r->stride) * (r->self->format.height + 1) <= INT32_MAX;
}

/* Of the outputs `within`, those whose taps the kernel can read, going by x alone. */
static NnInterval inner_columns(const WarpedRowReader *r, NnInterval within)
{
    return nn_progression_between(r->at.x, r->group->samples.x + NN_WARP_DRIFT,
                                  r->group->last_column + 1 - NN_WARP_DRIFT, within);
}

/* The same by y, with `margin` more rows to spare above and below. */
static NnInterval inner_rows(const WarpedRowReader *r, int margin, NnInterval within)
{
    const NnRect samples = r->group->samples;
    return nn_progression_between(r->at.y, samples.y + margin + NN_WARP_DRIFT,
                                  samples.y + samples.height - 1 - margin - NN_WARP_DRIFT, within);
}

/* Samples the outputs `shown`: those of `inner` with the kernel, and the rest in plain C. */
static void sample_interval(const WarpedRowReader *r, NnInterval shown, NnInterval inner)
{
    if (!can_use_kernel(r))
        inner.begin = inner.end;
    if (inner.begin < inner.end) {
        const NnWarpPatch patch = patch_from(r, inner.begin);
        NnLevels levels = {.width = inner.end - inner.begin, .height = 1};
        for (int c = 0; c < 3; c++)
            levels.rows[c] = r->levels[c] + inner.begin;
        r->self->kernels->image.warp(&patch, &levels);
    }
    /* The kernel writes past its end, so these come after it. */
    if (shown.begin < inner.begin)
        sample_scalar(r, shown.begin, inner.begin);
    if (inner.end < shown.end)
        sample_scalar(r, inner.end, shown.end);
}

/* Shortens `run` to the outputs that lie, like its first, below, within or above low..high. Outside
 * that range, the positions become its nearer end, and the result is true. */
static bool clamp_run(NnProgression *positions, double low, double high, NnInterval *run)
{
    double first = positions->start + run->begin * positions->step;
    NnInterval alike = first < low    ? nn_progression_between(*positions, -INFINITY, low, *run)
                       : first > high ? nn_progression_between(*positions, high, INFINITY, *run)
                                      : nn_progression_between(*positions, low, high, *run);
    /* Rounding may put the first output on the other side of an edge. */
    run->end = alike.begin == run->begin ? alike.end : run->begin + 1;
    if (first >= low && first <= high)
        return false;
    *positions = (NnProgression){.start = NN_CLAMP(first, low, high)};
    return true;
}

static void fill_with_one_sample(const WarpedRowReader *r, NnInterval run)
{
    size_t size = nn_frame_is_deep_gray(&r->self->format) ? sizeof(float) : sizeof(int16_t);
    sample_scalar(r, run.begin, run.begin + 1);
    for (int c = 0; c < r->group->form.count; c++) {
        char *first = (char *)r->levels[c] + run.begin * size;
        nn_copy_strided(first, 0, first + size, (ptrdiff_t)size, run.end - run.begin - 1, size);
    }
}

/* With a replicated border, a row falls into runs that lie inside the frame, slide along one of its
 * edges, or stay on a corner. The kernel serves the first two. */
static void sample_replicating(const WarpedRowReader *whole, int width)
{
    const NnRect samples = whole->group->samples;
    for (NnInterval run = {0, width}; run.begin < width; run = (NnInterval){run.end, width}) {
        WarpedRowReader r = *whole;
        bool on_column = clamp_run(&r.at.x, samples.x, samples.x + samples.width - 1, &run);
        bool on_row = clamp_run(&r.at.y, samples.y, samples.y + samples.height - 1, &run);
        if (on_column && on_row) {
            fill_with_one_sample(&r, run);
        } else if (on_column) {
            /* On the last column, the kernel's load runs on into the next row of the plane. Those
             * bytes have no weight, but that row must be there, whatever the stride's sign. */
            sample_interval(&r, run, inner_rows(&r, 1, run));
        } else if (on_row) {
            r.plane += (ptrdiff_t)r.at.y.start * r.stride;
            r.stride = 0;
            sample_interval(&r, run, inner_columns(&r, run));
        } else {
            sample_interval(&r, run, inner_rows(&r, 0, inner_columns(&r, run)));
        }
    }
}

static void sample_row(const WarpedRowReader *r, NnInterval shown)
{
    if (r->self->is_inner)
        sample_interval(r, shown, shown);
    else if (r->self->view.replicates_border)
        sample_replicating(r, shown.end);
    else
        sample_interval(r, shown, inner_rows(r, 0, inner_columns(r, shown)));
}

/* Points a reader at the start of `levels`, for that row of the view. */
static WarpedRowReader reader_of(const Warped *self, const Group *group, const NnFrame *frame,
                                 NnWarpedRow row, const NnLevels *levels)
{
    const NnComponent *own = first_component(self, group);
    WarpedRowReader reader = {.self = self,
                              .group = group,
                              .plane = frame->planes[own->plane] + own->offset,
                              .stride = frame->strides[own->plane],
                              .at = {in_samples(row.x, own->x), in_samples(row.y, own->y)}};
    for (int c = 0; c < 3; c++)
        reader.levels[c] = levels->rows[group->members[c]];
    return reader;
}

/* Where no tap is near an edge, one call of the kernel samples all of a group's rows. They count
 * from the view's top in integers, so that no result depends on where a thread's rows begin.
 * Returns false if the kernel can't read some group. */
static bool read_inner_rows(const Warped *self, const NnFrame *frame, int first,
                            const NnLevels *levels)
{
    const NnWarpedRow top = nn_warped_row(&self->view, self->content, 0),
                      next = nn_warped_row(&self->view, self->content, 1);
    for (const Group *group = self->groups; group < self->groups + self->n_groups; group++) {
        const WarpedRowReader r = reader_of(self, group, frame, top, levels);
        if (!can_use_kernel(&r))
            return false;
        const NnComponent *own = first_component(self, group);
        NnWarpPatch patch = patch_from(&r, 0);
        patch.x.row_step = to_fixed_point((next.x.start - top.x.start) / nn_siting_pixels(own->x));
        patch.y.row_step = to_fixed_point((next.y.start - top.y.start) / nn_siting_pixels(own->y));
        patch.x.start += first * patch.x.row_step;
        patch.y.start += first * patch.y.row_step;
        NnLevels members = *levels;
        memcpy(members.rows, r.levels, sizeof members.rows);
        self->kernels->image.warp(&patch, &members);
    }
    return true;
}

static void read_rows(const NnRowSource *source, const NnFrame *frame, int first,
                      const NnLevels *levels, void *scratch)
{
    const Warped *self = (const Warped *)source;
    if (self->is_inner && read_inner_rows(self, frame, first, levels))
        return;
    for (size_t y = 0; y < levels->height; y++) {
        const NnLevels part = nn_levels_part(levels, y, 1);
        NnWarpedRow row = nn_warped_row(&self->view, self->content, first + (int)y);
        NnInterval shown =
            self->is_inner || self->view.replicates_border
                ? (NnInterval){0, (int)levels->width}
                : nn_warped_row_inside(row, self->view.source, -0.5, (int)levels->width);
        for (const Group *group = self->groups; group < self->groups + self->n_groups; group++) {
            const WarpedRowReader reader = reader_of(self, group, frame, row, &part);
            sample_row(&reader, shown);
        }
    }
}

static bool are_interleaved(const NnComponent *a, const NnComponent *b)
{
    return a->plane == b->plane && a->step == b->step && a->x == b->x && a->y == b->y;
}

static bool has_kernel(NnWarpForm form)
{
#define MATCHES(own_step, own_count, own_gap)                                                      \
    (form.step == (own_step) && form.count == (own_count) && form.gap == (own_gap)) ||
    return NN_WARP_FORMS(MATCHES) false;
}

/* In every format, components that lie together are evenly spaced. */
static void form_groups(Warped *self, int n_components)
{
    const NnComponent *all = self->format.components;
    for (int first = 0; first < n_components;) {
        Group *group = &self->groups[self->n_groups++];
        int count = 1;
        while (first + count < n_components && are_interleaved(&all[first], &all[first + count]))
            count++;
        for (int c = first; c < first + count; c++) {
            int rank = 0;
            for (int other = first; other < first + count; other++)
                rank += all[other].offset < all[c].offset;
            group->members[rank] = c;
        }
        int gap = count > 1 ? all[group->members[1]].offset - all[group->members[0]].offset : 0;
        group->form = (NnWarpForm){.step = all[first].step, .count = count, .gap = gap};
        group->has_kernel = self->format.depth == 8 && has_kernel(group->form);
        first += count;
    }
}

static void start_frame(const NnRowSource *source, void *scratch)
{
}

NnStatus nn_warped_new(const NnFrameFormat *format, int n_components, const NnKernels *kernels,
                       NnArena *arena, NnRowSource **source, NnError *error)
{
    Warped *self = NULL;
    NN_TRY(nn_arena_alloc(arena, self, 1, error));
    *self = (Warped){
        .source = {.set_view = set_view, .start_frame = start_frame, .read_rows = read_rows},
        .format = *format,
        .kernels = kernels};
    form_groups(self, n_components);
    *source = &self->source;
    return NN_OK;
}
