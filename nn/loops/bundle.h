/* Operators that work along some axes, such as softmax and the reductions.
 *
 * A "line" is the elements that give one result. A bundle is either one line, read along its
 * length, or many, read across: one element of each at a time. Either way it is a series of pieces
 * for the vector kernels, so an operator is written once. */
#pragma once

#include "nn/loops/port.h"

/* Nested loops, outermost first. Strides count elements of the input, and of the results. */
typedef struct {
    int rank;
    struct {
        size_t size, stride, result_stride;
    } dims[NN_MAX_RANK];
} NnLoops;

typedef struct NnBundle NnBundle;

/* Gives false, having written nothing, to be run again in double. */
typedef bool (*NnBundleFunc)(const NnBundle *bundle, const void *settings, void *scratch);

typedef struct {
    const NnKernels *kernels;
    const NnReals *reals;
    NnPort in, out;
    NnLoops kept, reduced; /* Without the dimension that the pieces run along, which is: */
    size_t run, stride, result_stride;
    bool across;
    size_t length;     /* Of a line. */
    size_t piece_size; /* The most elements in a piece. */
    size_t n_pieces, n_bundles, bundles_per_unit;
    NnBundleFunc func;
    const void *settings;
} NnBundles;

struct NnBundle {
    const NnBundles *all;
    const NnBuffers *buffers;
    const NnReals *reals;
    size_t at;
    NnPiece results;         /* Its `n` is the number of lines. */
    const float *transposed; /* Short, dense lines of float32, as dense pieces; or NULL. */
};

/* Plans a phase that runs `func` on every bundle. Bit i of `axes` stands for axis i. The settings
 * are copied. The plan's data is the NnBundles. */
NnStatus nn_plan_bundles(NnPlan *plan, unsigned axes, NnBundleFunc func, const void *settings,
                         size_t settings_size, NnError *error);

NnPiece nn_bundle_piece(const NnBundle *bundle, size_t index);

static inline const void *nn_bundle_read(const NnBundle *bundle, NnPiece piece, NnBlock *block)
{
    if (bundle->transposed)
        return bundle->transposed + (piece.at - bundle->at) * piece.n;
    return nn_read_piece(bundle->reals, &bundle->all->in, bundle->buffers->inputs[0], piece, block);
}

/* Writes zip(x, the real of x's line) to the piece of output 0. */
void nn_bundle_write_zip(const NnBundle *bundle, NnPiece piece, NnZip zip, const void *x,
                         const void *of_lines);

/* y = zip(x, the real of x's line) */
static inline void nn_bundle_zip(const NnBundle *bundle, NnZip zip, const void *x,
                                 const void *of_lines, void *y, size_t n)
{
    bundle->reals->math.zip[zip](x, of_lines, !bundle->all->across, y, n);
}

/* A fold of each line, piece by piece. */
typedef struct {
    NnBlock reals; /* The result, once finished. */
    NnBlock doubles;
    NnFold fold;
    size_t n_added;
} NnTotals;

void nn_totals_start(NnTotals *totals, const NnBundle *bundle, NnFold fold);
void nn_totals_add(NnTotals *totals, const NnBundle *bundle, const void *x, size_t n);
void nn_totals_finish(NnTotals *totals, const NnBundle *bundle);

/* All three, over the input. */
void nn_bundle_fold(const NnBundle *bundle, NnFold fold, NnTotals *totals);

/* Whether float32 can be trusted with these totals: all finite, and at least `least` in size. */
bool nn_totals_are_sound(const NnTotals *totals, const NnBundle *bundle, double least);

/* The shape that is left. A scalar has shape 1. */
NnShape nn_reduced_shape(const NnShape *shape, unsigned axes, bool keep_dims);
