/* A model, loaded by ONNX Runtime. */
#pragma once

#include "gst/base/spec.h"

typedef struct GstNnSession GstNnSession;

typedef struct {
    const char *model, *provider;
    const char *provider_options; /* "key=value,key=value", or NULL. */
    int n_threads;
} GstNnSessionOptions;

NnStatus gst_nn_session_new(const GstNnSessionOptions *options, GstNnSession **session,
                            NnError *error);
void gst_nn_session_free(GstNnSession *self);

/* The inputs' types, and their shapes if only the batch is free, which is then 1. */
GstNnSpec gst_nn_session_preferred(const GstNnSession *self);

/* Checks the inputs, and gives the outputs. Where the model doesn't say how their shapes follow
 * from the inputs', it is run once on zeros, and `may_vary` is set. */
NnStatus gst_nn_session_infer(GstNnSession *self, const GstNnSpec *inputs, GstNnSpec *outputs,
                              gboolean *may_vary, NnError *error);

/* Writes the outputs where they are wanted. */
NnStatus gst_nn_session_run_into(GstNnSession *self, const GstNnSpec *inputs,
                                 void *const *input_data, const GstNnSpec *outputs,
                                 void *const *output_data, NnError *error);

/* Appends the runtime's own memory of each output to `buffer`. `outputs` may have empty shapes. */
NnStatus gst_nn_session_run(GstNnSession *self, const GstNnSpec *inputs, void *const *input_data,
                            GstNnSpec *outputs, GstBuffer *buffer, NnError *error);
