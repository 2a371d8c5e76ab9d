#include "nn/loops/bundle.h"

#include <math.h>
#include <string.h>

/* How many terms float32 sums by itself, across. */
#define TERMS_IN_REALS 128
/* A shorter line isn't worth reading along. */
#define SHORTEST_LINE 48
#define MOST_TRANSPOSED (SHORTEST_LINE * NN_BLOCK / 8)

static size_t count_of(const NnLoops *loops)
{
    size_t count = 1;
    for (int i = 0; i < loops->rank; i++)
        count *= loops->dims[i].size;
    return count;
}

static size_t offset_of(const NnLoops *loops, size_t index, bool of_result)
{
    size_t offset = 0;
    for (int i = loops->rank - 1; i >= 0; i--) {
        size_t stride = of_result ? loops->dims[i].result_stride : loops->dims[i].stride;
        offset += (i ? index % loops->dims[i].size : index) * stride;
        index = i ? index / loops->dims[i].size : 0;
    }
    return offset;
}

/* Sorts the axes into the kept and the reduced ones, and joins neighbours of one kind. */
static void collapse(NnBundles *self, const NnShape *shape, unsigned axes)
{
    const NnLoops *last = NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        NnLoops *loops = axes >> axis & 1 ? &self->reduced : &self->kept;
        if (shape->dims[axis] == 1)
            continue;
        if (loops != last)
            loops->dims[loops->rank++].size = 1;
        loops->dims[loops->rank - 1].size *= shape->dims[axis];
        loops->dims[loops->rank - 1].stride = nn_shape_product(shape, axis + 1, shape->rank);
        last = loops;
    }
    size_t stride = 1;
    for (int i = self->kept.rank - 1; i >= 0; stride *= self->kept.dims[i--].size)
        self->kept.dims[i].result_stride = stride;
}

/* Pieces run along the innermost dimension, unless it is too short to be worth a vector. */
static void choose_run(NnBundles *self)
{
    NnLoops *best = NULL;
    int best_index = 0;
    size_t best_merit = 0;
    for (int across = 0; across < 2; across++) {
        NnLoops *loops = across ? &self->kept : &self->reduced;
        for (int i = 0; i < loops->rank; i++) {
            size_t merit = loops->dims[i].size;
            if (loops->dims[i].stride == 1 && merit >= (across ? 16 : SHORTEST_LINE))
                merit = SIZE_MAX;
            if (merit > best_merit) {
                best = loops;
                best_index = i;
                best_merit = merit;
            }
        }
    }
    self->run = self->stride = self->result_stride = 1;
    if (!best)
        return;
    self->across = best == &self->kept;
    self->run = best->dims[best_index].size;
    self->stride = best->dims[best_index].stride;
    self->result_stride = self->across ? best->dims[best_index].result_stride : 1;
    best->rank--;
    memmove(best->dims + best_index, best->dims + best_index + 1,
            (best->rank - best_index) * sizeof *best->dims);
}

static const float *transpose_lines(const NnBundle *bundle, float *room)
{
    const NnBundles *all = bundle->all;
    size_t lines = bundle->results.n, length = all->length, size = sizeof(float);
    if (!all->across || all->stride != length || all->reduced.rank != 1 ||
        all->reduced.dims[0].stride != 1 || all->in.type != NN_FLOAT32 ||
        all->reals->type != NN_FLOAT32 || lines * length > MOST_TRANSPOSED)
        return NULL;
    NnTransposition shape = {lines,
                             length,
                             size,
                             (ptrdiff_t)(length * size),
                             (ptrdiff_t)(lines * size),
                             (ptrdiff_t)(lines * length * size)};
    all->kernels->move.transpose((const float *)bundle->buffers->inputs[0] + bundle->at, room,
                                 &shape);
    return room;
}

static void run_bundles(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                        void *scratch)
{
    const NnBundles *self = plan->data;
    size_t splits = self->across ? NN_DIVIDE_UP(self->run, self->piece_size) : 1;
    size_t last = NN_MIN(end * self->bundles_per_unit, self->n_bundles);
    for (size_t i = begin * self->bundles_per_unit; i < last; i++) {
        size_t first = i % splits * self->piece_size;
        NnBundle bundle = {self,
                           buffers,
                           self->reals,
                           offset_of(&self->kept, i / splits, false) + first * self->stride,
                           {offset_of(&self->kept, i / splits, true) + first * self->result_stride,
                            self->result_stride,
                            self->across ? NN_MIN(self->piece_size, self->run - first) : 1}};
        float room[MOST_TRANSPOSED];
        bundle.transposed = transpose_lines(&bundle, room);
        if (!self->func(&bundle, self->settings, scratch)) {
            bundle.transposed = NULL;
            bundle.reals = &self->kernels->doubles;
            self->func(&bundle, self->settings, scratch);
        }
    }
}

NnStatus nn_plan_bundles(NnPlan *plan, unsigned axes, NnBundleFunc func, const void *settings,
                         size_t settings_size, NnError *error)
{
    NnBundles *self = NULL;
    char *copy = NULL;
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    NN_TRY(nn_plan_alloc(plan, copy, settings_size, error));
    *self = (NnBundles){&plan->kernels,
                        nn_plan_reals(plan),
                        nn_port(&plan->operands.inputs[0]),
                        nn_port(&plan->operands.outputs[0]),
                        .func = func,
                        .settings = memcpy(copy, settings, settings_size)};
    plan->data = self;
    collapse(self, &plan->operands.inputs[0].shape, axes);
    self->length = count_of(&self->reduced);
    choose_run(self);

    /* Strided pieces of one bundle share their cache lines, so those must stay in the cache. */
    self->piece_size =
        NN_MIN(self->run, self->across && self->stride > 4 ? NN_BLOCK / 8 : NN_BLOCK);
    size_t splits = NN_DIVIDE_UP(self->run, self->piece_size);
    self->n_pieces = count_of(&self->reduced) * (self->across ? 1 : splits);
    self->n_bundles = count_of(&self->kept) * (self->across ? splits : 1);
    self->bundles_per_unit = NN_DIVIDE_UP(NN_UNIT, self->n_pieces * self->piece_size);
    nn_plan_add_phase(plan, run_bundles, NN_DIVIDE_UP(self->n_bundles, self->bundles_per_unit));
    return NN_OK;
}

NnPiece nn_bundle_piece(const NnBundle *bundle, size_t index)
{
    const NnBundles *all = bundle->all;
    if (all->across)
        return (NnPiece){bundle->at + offset_of(&all->reduced, index, false), all->stride,
                         bundle->results.n};
    size_t splits = NN_DIVIDE_UP(all->run, NN_BLOCK), first = index * NN_BLOCK, at = bundle->at;
    if (all->reduced.rank) {
        first = index % splits * NN_BLOCK;
        at += offset_of(&all->reduced, index / splits, false);
    }
    return (NnPiece){at + first * all->stride, all->stride, NN_MIN(NN_BLOCK, all->run - first)};
}

void nn_bundle_write_zip(const NnBundle *bundle, NnPiece piece, NnZip zip, const void *x,
                         const void *of_lines)
{
    NnBlock block;
    const NnPort *out = &bundle->all->out;
    void *tensor = bundle->buffers->outputs[0];
    void *y = piece.stride == 1 ? nn_target(bundle->reals, out, tensor, piece.at, &block) : &block;
    nn_bundle_zip(bundle, zip, x, of_lines, y, piece.n);
    nn_write_piece(bundle->reals, out, tensor, piece, y);
}

#define START(name, term, join, start) start,
#define JOIN(name, term, join, start) NN_ZIP_##join,
static const double starts[] = {NN_FOLDS(START)};
static const NnZip joins[] = {NN_FOLDS(JOIN)};

static bool spills_to_doubles(const NnTotals *totals, const NnBundle *bundle)
{
    return bundle->all->n_pieces > TERMS_IN_REALS && joins[totals->fold] == NN_ZIP_add;
}

void nn_totals_start(NnTotals *totals, const NnBundle *bundle, NnFold fold)
{
    totals->fold = fold;
    totals->n_added = 0;
    if (!bundle->all->across)
        return;
    nn_fill_reals(bundle->reals, &totals->reals, bundle->results.n, starts[fold]);
    if (spills_to_doubles(totals, bundle))
        memset(&totals->doubles, 0, bundle->results.n * sizeof(double));
}

static void spill(NnTotals *totals, const NnBundle *bundle)
{
    for (size_t i = 0; i < bundle->results.n; i++)
        totals->doubles.doubles[i] += nn_real(bundle->reals, &totals->reals, i);
    nn_fill_reals(bundle->reals, &totals->reals, bundle->results.n, 0);
}

void nn_totals_add(NnTotals *totals, const NnBundle *bundle, const void *x, size_t n)
{
    const NnMathKernels *math = &bundle->reals->math;
    totals->n_added++;
    if (bundle->all->across) {
        math->accumulate[totals->fold](x, &totals->reals, n);
        if (totals->n_added % TERMS_IN_REALS == 0 && spills_to_doubles(totals, bundle))
            spill(totals, bundle);
        return;
    }
    double part = math->fold[totals->fold](x, n), *total = totals->doubles.doubles;
    if (totals->n_added == 1)
        *total = part;
    else
        bundle->all->kernels->doubles.math.zip[joins[totals->fold]](total, &part, true, total, 1);
}

void nn_totals_finish(NnTotals *totals, const NnBundle *bundle)
{
    if (bundle->all->across && !spills_to_doubles(totals, bundle))
        return;
    if (bundle->all->across)
        spill(totals, bundle);
    for (size_t i = 0; i < bundle->results.n; i++)
        nn_set_real(bundle->reals, &totals->reals, i, totals->doubles.doubles[i]);
}

void nn_bundle_fold(const NnBundle *bundle, NnFold fold, NnTotals *totals)
{
    nn_totals_start(totals, bundle, fold);
    for (size_t i = 0; i < bundle->all->n_pieces; i++) {
        NnBlock block;
        NnPiece piece = nn_bundle_piece(bundle, i);
        nn_totals_add(totals, bundle, nn_bundle_read(bundle, piece, &block), piece.n);
    }
    nn_totals_finish(totals, bundle);
}

bool nn_totals_are_sound(const NnTotals *totals, const NnBundle *bundle, double least)
{
    if (bundle->reals->type == NN_FLOAT64)
        return true;
    int unsound = 0;
    for (size_t i = 0; i < bundle->results.n; i++) {
        float size = fabsf(totals->reals.floats[i]);
        unsound |= !((size < 1e37F) & (size >= (float)least));
    }
    return !unsound;
}

NnShape nn_reduced_shape(const NnShape *shape, unsigned axes, bool keep_dims)
{
    NnShape left = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (keep_dims || !(axes >> axis & 1))
            left.dims[left.rank++] = axes >> axis & 1 ? 1 : shape->dims[axis];
    return nn_shape_part(&left, 0, left.rank);
}
