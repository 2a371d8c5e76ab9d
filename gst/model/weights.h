/* An operator's parameters, from a safetensors file. Only their own pages are read. */
#pragma once

#include <glib.h>

#include "nn/op.h"

/* Fills in those of `params` that are empty from the tensors under `prefix`, which may be NULL.
 * Their values are added to `owned`, for g_free(). */
NnStatus gst_nn_weights_parse(GBytes *bytes, const char *prefix, const NnOp *op,
                              NnParam params[NN_MAX_PARAMS], GPtrArray *owned, NnError *error);
NnStatus gst_nn_weights_read(const char *path, const char *prefix, const NnOp *op,
                             NnParam params[NN_MAX_PARAMS], GPtrArray *owned, NnError *error);
