/* The operator table: a new operator is one row here. */
#include <string.h>

#include "nn/op.h"
#include "nn/util.h"

#define ROW(op) extern const NnOp op;
#include "rows.h"
#undef ROW

#define ROW(op) &(op),
static const NnOp *const table[] = {
#include "rows.h"
    NULL};

const NnOp *nn_op_at(size_t index)
{
    return index < NN_COUNT(table) ? table[index] : NULL;
}

NnStatus nn_op_find(const char *name, const NnOp **op, NnError *error)
{
    for (size_t i = 0; (*op = nn_op_at(i)); i++)
        if (strcmp((*op)->name, name) == 0)
            return NN_OK;
    return nn_fail(error, NN_NOT_FOUND, "operator \"%s\" not found", name);
}
