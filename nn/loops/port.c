#include "nn/loops/port.h"

NnPort nn_port(const NnTensor *tensor)
{
    NnPort port = {tensor->type, nn_type_size(tensor->type), 1, 0};
    if (nn_type_is_integer(tensor->type)) {
        port.scale = tensor->quant.scale ? tensor->quant.scale : 1;
        port.zero = tensor->quant.zero_point;
    }
    return port;
}

const NnReals *nn_port_reals(const NnKernels *kernels, const NnPort *port)
{
    bool fits =
        port->type == NN_FLOAT32 || (port->size <= 2 && port->scale > 1e-15 && port->scale < 1e15);
    return fits ? &kernels->floats : &kernels->doubles;
}

const NnReals *nn_plan_reals(const NnPlan *plan)
{
    NnPort in = nn_port(&plan->operands.inputs[0]), out = nn_port(&plan->operands.outputs[0]);
    const NnReals *reals = nn_port_reals(&plan->kernels, &in);
    return reals->type == NN_FLOAT64 ? reals : nn_port_reals(&plan->kernels, &out);
}

const void *nn_read_piece(const NnReals *reals, const NnPort *port, const void *tensor,
                          NnPiece piece, NnBlock *block)
{
    if (piece.stride == 1)
        return nn_read(reals, port, tensor, piece.at, piece.n, block);
    NnBlock stored;
    void *gathered = port->type == reals->type ? block : &stored;
    nn_copy_strided((const char *)tensor + piece.at * port->size,
                    (ptrdiff_t)(piece.stride * port->size), gathered, (ptrdiff_t)port->size,
                    piece.n, port->size);
    if (gathered != block)
        nn_load(reals, port, gathered, 0, piece.n, block);
    return block;
}

void nn_write_piece(const NnReals *reals, const NnPort *port, void *tensor, NnPiece piece,
                    const void *values)
{
    if (piece.stride == 1) {
        nn_write(reals, port, tensor, piece.at, piece.n, values);
        return;
    }
    NnBlock stored;
    if (port->type != reals->type) {
        nn_write(reals, port, &stored, 0, piece.n, values);
        values = &stored;
    }
    nn_copy_strided(values, (ptrdiff_t)port->size, (char *)tensor + piece.at * port->size,
                    (ptrdiff_t)(piece.stride * port->size), piece.n, port->size);
}

void nn_fill_reals(const NnReals *reals, void *values, size_t n, double value)
{
    for (size_t i = 0; i < n; i++)
        nn_set_real(reals, values, i, value);
}
