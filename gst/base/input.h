/* The properties that pick one tensor of a buffer, and say what its integers stand for. */
#pragma once

#include "gst/base/transform.h"

#define GST_NN_INPUT_PROPERTIES 3

typedef struct {
    int index;
    NnQuant quant;
    bool has_zero_point;
} GstNnInput;

/* Adds tensor, input-quant-scale and input-zero-point. */
void gst_nn_input_add_properties(GstNnTransformClass *klass);
/* `first` is the id of the first of them. */
GstNnInput gst_nn_input_load(const GstNnSettings *settings, guint first);

/* The tensor that is picked, with the properties laid over its caps. */
NnStatus gst_nn_input_pick(const GstNnInput *input, const GstNnSpec *spec, NnTensor *tensor,
                           NnError *error);
