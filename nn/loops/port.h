/* How an operator gets reals out of a tensor, and back into one, a block at a time. */
#pragma once

#include "nn/plan.h"

#define NN_BLOCK ((size_t)1024)
/* About how many elements make a unit of work. */
#define NN_UNIT ((size_t)16384)

/* Room for a block of reals, or of stored numbers. */
typedef union {
    _Alignas(NN_ALIGNMENT) double doubles[NN_BLOCK];
    float floats[2 * NN_BLOCK];
} NnBlock;

/* real = (stored - zero) * scale */
typedef struct {
    NnType type;
    size_t size;
    double scale;
    int32_t zero;
} NnPort;

NnPort nn_port(const NnTensor *tensor);

/* float32, unless it would lose digits of input 0 or output 0. */
const NnReals *nn_plan_reals(const NnPlan *plan);
const NnReals *nn_port_reals(const NnKernels *kernels, const NnPort *port);

/* `n` elements from index `at`: in `block`, or where they lie if they are reals already. */
static inline const void *nn_read(const NnReals *reals, const NnPort *port, const void *tensor,
                                  size_t at, size_t n, void *block)
{
    const char *stored = (const char *)tensor + at * port->size;
    if (port->type == reals->type)
        return stored;
    reals->number.load[port->type](stored, block, n, port->scale, port->zero);
    return block;
}

/* The same, but always into `block`. */
static inline void nn_load(const NnReals *reals, const NnPort *port, const void *tensor, size_t at,
                           size_t n, void *block)
{
    reals->number.load[port->type]((const char *)tensor + at * port->size, block, n, port->scale,
                                   port->zero);
}

/* Where to compute the elements from index `at`, for nn_write() to have the least to do. */
static inline void *nn_target(const NnReals *reals, const NnPort *port, void *tensor, size_t at,
                              void *block)
{
    return port->type == reals->type ? (char *)tensor + at * port->size : block;
}

static inline void nn_write(const NnReals *reals, const NnPort *port, void *tensor, size_t at,
                            size_t n, const void *values)
{
    char *stored = (char *)tensor + at * port->size;
    if (stored != values)
        reals->number.store[port->type](values, stored, n, 1 / port->scale, port->zero);
}

/* Up to NN_BLOCK elements, `stride` apart. */
typedef struct {
    size_t at, stride, n;
} NnPiece;

const void *nn_read_piece(const NnReals *reals, const NnPort *port, const void *tensor,
                          NnPiece piece, NnBlock *block);
void nn_write_piece(const NnReals *reals, const NnPort *port, void *tensor, NnPiece piece,
                    const void *values);

static inline double nn_real(const NnReals *reals, const void *values, size_t i)
{
    return reals->type == NN_FLOAT32 ? ((const float *)values)[i] : ((const double *)values)[i];
}

static inline void nn_set_real(const NnReals *reals, void *values, size_t i, double value)
{
    if (reals->type == NN_FLOAT32)
        ((float *)values)[i] = (float)value;
    else
        ((double *)values)[i] = value;
}

void nn_fill_reals(const NnReals *reals, void *values, size_t n, double value);

/* For an operator that maps each element by itself: loops over the blocks of a window of units. */
#define NN_FOR_BLOCKS(at, n, begin, end, count)                                                    \
    for (size_t at = (begin)*NN_UNIT, n; /* NOLINT(bugprone-macro-parentheses) */                  \
         (at) < NN_MIN((end)*NN_UNIT, count) && ((n) = NN_MIN(NN_BLOCK, (count) - (at)));          \
         (at) += (n))
