#include "nn/plan.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "nn/util.h"

struct NnAllocation {
    struct NnAllocation *next;
    _Alignas(NN_ALIGNMENT) char bytes[];
};

static NnStatus out_of_memory(size_t count, size_t size, NnError *error)
{
    return nn_fail(error, NN_NO_MEMORY, "out of memory for %zu items of %zu bytes", count, size);
}

NnStatus nn_state_reset(NnState *state, size_t length, NnError *error)
{
    nn_state_clear(state);
    double *values = calloc(length, NN_STATE_ROWS * sizeof *values);
    if (!values)
        return out_of_memory(length, NN_STATE_ROWS * sizeof *values, error);
    state->length = length;
    for (size_t row = 0; row < NN_STATE_ROWS; row++)
        state->rows[row] = values + row * length;
    return NN_OK;
}

void nn_state_clear(NnState *state)
{
    free(state->rows[0]);
    *state = (NnState){0};
}

NnStatus nn_plan_new(const NnOp *op, const NnValue *attrs, const NnOperands *operands,
                     const NnKernels *kernels, NnPlan **plan, NnError *error)
{
    *plan = NULL;
    NnOperands inferred = *operands;
    NnStatus status = nn_op_infer(op, attrs, &inferred, error);
    if (status != NN_OK && status != NN_DEFERRED)
        return status;
    for (int i = 0; i < inferred.n_inputs; i++)
        if (!nn_tensor_is_known(&inferred.inputs[i]))
            return nn_fail(error, NN_DEFERRED, "input %d has no type or no shape yet", i);

    NnPlan *made = calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(1, sizeof *made, error);
    made->operands = inferred;
    made->kernels = *kernels;
    status = op->plan(attrs, made, error);
    if (status != NN_OK) {
        nn_plan_free(made);
        return status;
    }
    for (int i = 0; i < NN_MAX_PARAMS; i++)
        made->operands.params[i].values = NULL;
    if (nn_tensor_bytes(&inferred.inputs[0]) != nn_tensor_bytes(&inferred.outputs[0]))
        made->in_place = false;
    *plan = made;
    return NN_OK;
}

void nn_plan_free(NnPlan *plan)
{
    if (!plan)
        return;
    for (struct NnAllocation *next; plan->allocations; plan->allocations = next) {
        next = plan->allocations->next;
        free(plan->allocations);
    }
    free(plan);
}

NnStatus nn_plan_begin(NnPlan *plan, NnBuffers *buffers, NnError *error)
{
    return plan->begin ? plan->begin(plan, buffers, error) : NN_OK;
}

NnStatus nn_plan_allocate(NnPlan *plan, size_t count, size_t size, void *pointer_out,
                          NnError *error)
{
    if (count > PTRDIFF_MAX / 2 / size)
        return out_of_memory(count, size, error);
    size_t bytes = NN_ROUND_UP(sizeof(struct NnAllocation) + count * size, NN_ALIGNMENT);
    struct NnAllocation *allocation = aligned_alloc(NN_ALIGNMENT, bytes);
    if (!allocation)
        return out_of_memory(count, size, error);
    memset(allocation, 0, bytes);
    allocation->next = plan->allocations;
    plan->allocations = allocation;
    void *pointer = allocation->bytes;
    memcpy(pointer_out, &pointer, sizeof pointer);
    return NN_OK;
}

void nn_plan_add_phase(NnPlan *plan, NnPhaseFunc run, size_t n_units)
{
    assert(plan->n_phases < NN_MAX_PHASES);
    plan->phases[plan->n_phases++] = (NnPhase){run, n_units};
}
