#include <math.h>

#include "nn/kernels/math/math.h"
#include "nn/kernels/real.h"

static inline double unit_clamp(double x)
{
    return x < 0 ? 0 : x > 1 ? 1 : x;
}

static inline double softplus(double x)
{
    return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

#define MAP(name, formula, ...)                                                                    \
    static inline double name##_of(double x, double a, double b)                                   \
    {                                                                                              \
        return formula;                                                                            \
    }                                                                                              \
    static void map_##name(const void *x, void *y, size_t n, double a, double b)                   \
    {                                                                                              \
        for (size_t i = 0; i < n; i++)                                                             \
            ((Real *)y)[i] = (Real)name##_of(((const Real *)x)[i], (Real)a, (Real)b);              \
    }
NN_MAPS(MAP)

#define ZIP(name, formula)                                                                         \
    static inline double name##_of(double x, double c)                                             \
    {                                                                                              \
        return formula;                                                                            \
    }                                                                                              \
    static void zip_##name(const void *x, const void *c, bool one_c, void *y, size_t n)            \
    {                                                                                              \
        for (size_t i = 0; i < n; i++)                                                             \
            ((Real *)y)[i] =                                                                       \
                (Real)name##_of(((const Real *)x)[i], ((const Real *)c)[one_c ? 0 : i]);           \
    }
NN_ZIPS(ZIP)

#define FOLD(name, term, join, start)                                                              \
    static double fold_##name(const void *x, size_t n)                                             \
    {                                                                                              \
        double total = start;                                                                      \
        for (size_t i = 0; i < n; i++)                                                             \
            total = join##_of(total, term##_of(((const Real *)x)[i], 0, 0));                       \
        return total;                                                                              \
    }                                                                                              \
    static void accumulate_##name(const void *x, void *totals, size_t n)                           \
    {                                                                                              \
        for (size_t i = 0; i < n; i++)                                                             \
            ((Real *)totals)[i] =                                                                  \
                (Real)join##_of(((Real *)totals)[i], term##_of(((const Real *)x)[i], 0, 0));       \
    }
NN_FOLDS(FOLD)

static bool beats(Real x, Real best, NnContest contest)
{
    if (isnan(x) || isnan(best))
        return isnan(x) && (contest.last || !isnan(best));
    return x == best ? contest.last : (x < best) == contest.smallest;
}

static void challenge(const void *values, double index, NnContest contest, void *best_values,
                      void *winners, size_t n)
{
    const Real *x = values;
    Real *best = best_values;
    for (size_t i = 0; i < n; i++) {
        if (beats(x[i], best[i], contest)) {
            best[i] = x[i];
            ((Real *)winners)[i] = (Real)index;
        }
    }
}

static size_t find(const void *values, size_t n, double value, bool last)
{
    const Real *x = values;
    size_t i = last ? n - 1 : 0;
    while (x[i] != value && !isnan(x[i]))
        i = last ? i - 1 : i + 1;
    return i;
}

static void sift(const void *values, size_t n, NnSieve *sieve)
{
    for (const Real *x = values, *end = x + n; x < end; x++) {
        sieve->under_low += *x < sieve->low;
        sieve->up_to_low += *x <= sieve->low;
        sieve->up_to_high += *x <= sieve->high;
        if (*x > sieve->low && *x < sieve->high)
            sieve->between[sieve->n_between++] = (float)*x;
    }
}

static void weigh(const void *x, double weight, bool first, void *y, size_t n)
{
    for (size_t i = 0; i < n; i++)
        ((Real *)y)[i] = ((const Real *)x)[i] * (Real)weight + (first ? 0 : ((Real *)y)[i]);
}

static void filter(const void *x, const int *at, const void *weights, size_t taps, void *y,
                   size_t n)
{
    for (size_t i = 0; i < n; i++) {
        double sum = 0;
        for (size_t tap = i; tap < taps * n; tap += n)
            sum += ((const Real *)x)[at[tap]] * ((const Real *)weights)[tap];
        ((Real *)y)[i] = (Real)sum;
    }
}

#define MAP_KERNEL(name, ...) map_##name,
#define ZIP_KERNEL(name, ...) zip_##name,
#define FOLD_KERNEL(name, ...) fold_##name,
#define ACCUMULATE_KERNEL(name, ...) accumulate_##name,

void REAL_FILLER(math)(NnMathKernels *kernels)
{
    *kernels = (NnMathKernels){
        .map = {NN_MAPS(MAP_KERNEL)},
        .zip = {NN_ZIPS(ZIP_KERNEL)},
        .fold = {NN_FOLDS(FOLD_KERNEL)},
        .accumulate = {NN_FOLDS(ACCUMULATE_KERNEL)},
        .challenge = challenge,
        .find = find,
        .sift = sift,
        .weigh = weigh,
        .filter = filter,
    };
}
