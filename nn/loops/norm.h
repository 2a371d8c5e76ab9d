// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the normalization operators have in common. */
#pragma once

#include <float.h>
#include <math.h>

#include "nn/loops/affine.h"

// clang-format off
#define NN_EPSILON_ATTR \
    {"epsilon", "Added to the variance", NN_ATTR_DOUBLE, .initial = 1e-5, .min = 0, .max = DBL_MAX}
#define NN_CLAMP_ATTRS \
    {"clamp-min", "The least output: 0 for a fused ReLU", NN_ATTR_DOUBLE, .initial = -INFINITY}, \
    {"clamp-max", "The greatest output: 6 for a fused ReLU6", NN_ATTR_DOUBLE, .initial = INFINITY}
#define NN_CHANNEL_AXIS_ATTR \
    {"axis", "The channel axis; if unset, the caps' layout or else the parameters' length decides", \
     NN_ATTR_INT, .optional = true}
#define NN_EMIT_STATS_ATTR \
    {"emit-stats", "Append the mean and the variance that were used, as two more tensors", NN_ATTR_BOOL}
#define NN_GAMMA_PARAM {"gamma", "The scales; 1 if left out", (const char *const[]){"weight", "gamma", NULL}}
#define NN_BETA_PARAM {"beta", "The offsets; 0 if left out", (const char *const[]){"bias", "beta", NULL}}
// clang-format on

/* The first two parameters of every operator that has them. */
enum { NN_GAMMA, NN_BETA };

/* `clamp` is the values of NN_CLAMP_ATTRS. */
NnStatus nn_check_clamp(const NnValue clamp[2], NnError *error);

NnStatus nn_channel_axis(const NnValue *axis, const NnOperands *operands, int *resolved,
                         NnError *error);

/* Sets a parameter's shape, or refuses one whose element count doesn't match. */
NnStatus nn_shape_param(NnOperands *operands, int index, const char *name, NnShape shape,
                        NnError *error);

static inline double nn_param_at(const NnParam *param, size_t i, double missing)
{
    return param->count ? param->values[param->count == 1 ? 0 : i] : missing;
}

/* Adds the mean and the variance as outputs 1 and 2. */
void nn_add_stats_outputs(NnOperands *operands, NnShape shape);
/* Writes element `i` of those outputs, if they exist. */
void nn_write_stats(const NnPlan *plan, const NnBuffers *buffers, size_t i, double mean,
                    double variance);
