/* An operator's attributes as properties. They take the ids from 0, in the entry's order. */
#pragma once

#include "gst/base/transform.h"
#include "nn/op.h"

/* Leaves out those that show the state, which come last. */
void gst_nn_attributes_add(GstNnTransformClass *klass, const NnOp *op);

NnStatus gst_nn_attributes_load(GstNnSettings *settings, const NnOp *op,
                                NnValue attrs[NN_MAX_ATTRS], NnError *error);

/* The id of the first property after them. */
guint gst_nn_attributes_end(const NnOp *op);
