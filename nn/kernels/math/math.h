/* Maps and reductions over reals. Each may work in place, and passes NaN on as NumPy does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "nn/kernels/isa.h"

/* Each function of x, with the settings a and b: its name, its definition, and their defaults. */
#define NN_MAPS(MAP)                                                                               \
    MAP(identity, x, 0, 0)                                                                         \
    MAP(abs, fabs(x), 0, 0)                                                                        \
    MAP(acos, acos(x), 0, 0)                                                                       \
    MAP(acosh, acosh(x), 0, 0)                                                                     \
    MAP(asin, asin(x), 0, 0)                                                                       \
    MAP(asinh, asinh(x), 0, 0)                                                                     \
    MAP(atan, atan(x), 0, 0)                                                                       \
    MAP(atanh, atanh(x), 0, 0)                                                                     \
    MAP(ceil, ceil(x), 0, 0)                                                                       \
    MAP(celu, x < 0 ? a * expm1(x / a) : x, 1, 0)                                                  \
    MAP(clip, (x < a ? a : x) > b ? b : x < a ? a : x, -INFINITY, INFINITY)                        \
    MAP(cos, cos(x), 0, 0)                                                                         \
    MAP(cosh, cosh(x), 0, 0)                                                                       \
    MAP(elu, x < 0 ? a * expm1(x) : x, 1, 0)                                                       \
    MAP(erf, erf(x), 0, 0)                                                                         \
    MAP(exp, exp(x), 0, 0)                                                                         \
    MAP(floor, floor(x), 0, 0)                                                                     \
    MAP(gelu, x / 2 * erfc(-x * M_SQRT1_2), 0, 0)                                                  \
    MAP(hardsigmoid, unit_clamp(a *x + b), 0.2, 0.5)                                               \
    MAP(hardswish, unit_clamp(x / 6 + 0.5) * x, 0, 0)                                              \
    MAP(leakyrelu, x < 0 ? a * x : x, 0.01, 0)                                                     \
    MAP(log, log(x), 0, 0)                                                                         \
    MAP(mish, tanh(softplus(x)) * x, 0, 0)                                                         \
    MAP(neg, -x, 0, 0)                                                                             \
    MAP(reciprocal, 1 / x, 0, 0)                                                                   \
    MAP(relu, x < 0 ? 0 : x, 0, 0)                                                                 \
    MAP(round, rint(x), 0, 0)                                                                      \
    MAP(rsqrt, 1 / sqrt(x), 0, 0)                                                                  \
    MAP(selu, (x < 0 ? a * expm1(x) : x) * b, 1.67326319217681884, 1.05070102214813232)            \
    MAP(shrink, x<-a ? x + b : x> a ? x - b : 0, 0.5, 0)                                           \
    MAP(sigmoid, 1 / (1 + exp(-x)), 0, 0)                                                          \
    MAP(sign, x<0 ? -1 : x> 0 ? 1 : x, 0, 0)                                                       \
    MAP(silu, x / (1 + exp(-x)), 0, 0)                                                             \
    MAP(sin, sin(x), 0, 0)                                                                         \
    MAP(sinh, sinh(x), 0, 0)                                                                       \
    MAP(softplus, softplus(x), 0, 0)                                                               \
    MAP(softsign, x / (1 + fabs(x)), 0, 0)                                                         \
    MAP(sqrt, sqrt(x), 0, 0)                                                                       \
    MAP(square, (x) * (x), 0, 0)                                                                   \
    MAP(tan, tan(x), 0, 0)                                                                         \
    MAP(tanh, tanh(x), 0, 0)                                                                       \
    MAP(thresholdedrelu, x <= a ? 0 : x, 1, 0)

/* Each function of x and c. The last is for softmax, where x is at most c. */
#define NN_ZIPS(ZIP)                                                                               \
    ZIP(add, x + c)                                                                                \
    ZIP(sub, x - c)                                                                                \
    ZIP(mul, (x) * (c))                                                                            \
    ZIP(div, x / c)                                                                                \
    ZIP(pow, pow(x, c))                                                                            \
    ZIP(min, x < c || isnan(x) ? x : c)                                                            \
    ZIP(max, x > c || isnan(x) ? x : c)                                                            \
    ZIP(prelu, x < 0 ? c * x : x)                                                                  \
    ZIP(greater, x > c)                                                                            \
    ZIP(less, x < c)                                                                               \
    ZIP(exp_difference, exp(x - c))

/* Each reduction: the term that x gives, the zip that joins two, and the result of no terms. */
#define NN_FOLDS(FOLD)                                                                             \
    FOLD(sum, identity, add, 0)                                                                    \
    FOLD(magnitudes, abs, add, 0)                                                                  \
    FOLD(squares, square, add, 0)                                                                  \
    FOLD(product, identity, mul, 1)                                                                \
    FOLD(min, identity, min, INFINITY)                                                             \
    FOLD(max, identity, max, -INFINITY)

#define NN_MAP_NAME(name, ...) NN_MAP_##name,
#define NN_ZIP_NAME(name, ...) NN_ZIP_##name,
#define NN_FOLD_NAME(name, ...) NN_FOLD_##name,
typedef enum { NN_MAPS(NN_MAP_NAME) NN_MAP_COUNT } NnMap;
typedef enum { NN_ZIPS(NN_ZIP_NAME) NN_ZIP_COUNT } NnZip;
typedef enum { NN_FOLDS(NN_FOLD_NAME) NN_FOLD_COUNT } NnFold;

/* Which value wins, and which of equal ones. A NaN beats every number. */
typedef struct {
    bool smallest, last;
} NnContest;

/* How many values have been under `low`, at most `low`, and at most `high`. Those that lie strictly
 * between the two are copied to `between`. */
typedef struct {
    float low, high;
    size_t under_low, up_to_low, up_to_high, n_between;
    float *between;
} NnSieve;

typedef struct {
    void (*map[NN_MAP_COUNT])(const void *x, void *y, size_t n, double a, double b);
    /* `c` is n reals, or with `one_c` a single one. */
    void (*zip[NN_ZIP_COUNT])(const void *x, const void *c, bool one_c, void *y, size_t n);
    /* Sums are formed in the reals' precision, so keep to a few thousand terms. */
    double (*fold[NN_FOLD_COUNT])(const void *x, size_t n);
    /* Joins the term of x[i] to totals[i]. */
    void (*accumulate[NN_FOLD_COUNT])(const void *x, void *totals, size_t n);

    /* Where x[i] beats best[i] it takes its place, and winners[i] becomes `index`. */
    void (*challenge)(const void *x, double index, NnContest contest, void *best, void *winners,
                      size_t n);
    /* The first or last index of `value`, which is among x, and may be NaN. */
    size_t (*find)(const void *x, size_t n, double value, bool last);

    /* Adds up to a few thousand values, which float32 can hold, and none of which is NaN. `between`
     * has room for all. */
    void (*sift)(const void *x, size_t n, NnSieve *sieve);

    /* y = x * weight, plus what y held unless `first`. */
    void (*weigh)(const void *x, double weight, bool first, void *y, size_t n);
    /* y[i] = the sum over t < taps of x[at[t * n + i]] * weights[t * n + i] */
    void (*filter)(const void *x, const int *at, const void *weights, size_t taps, void *y,
                   size_t n);
} NnMathKernels;

NN_DECLARE_FILLERS(nn_math_kernels, NnMathKernels);
