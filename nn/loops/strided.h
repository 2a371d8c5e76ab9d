/* The copy behind most operators that only move data. */
#pragma once

#include "nn/plan.h"

/* Output 0, in row-major order, is the input read through these. They count elements. */
typedef struct {
    NnShape shape;
    int64_t strides[NN_MAX_RANK];
    int64_t offset;
} NnView;

NnView nn_view_dense(NnShape shape);
/* Axis i of the result is axis perm[i]. */
NnView nn_view_permute(const NnView *view, const int *perm);

/* A view that is the whole input, in its order, costs nothing. */
NnStatus nn_plan_copy(NnPlan *plan, const NnView *view, NnError *error);
