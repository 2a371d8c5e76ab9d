/* Resamples the components of a frame onto the output grid, a row at a time. */
#pragma once

#include "nn/image/frame.h"
#include "nn/image/tables.h"
#include "nn/kernels/kernels.h"

typedef struct NnResampler NnResampler;

/* For the first `n_components`, and outputs of up to `side` each way. It lives in `arena`, and
 * keeps `kernels`. */
NnStatus nn_resampler_new(const NnFrameFormat *format, int n_components, NnFilter filter, int side,
                          const NnKernels *kernels, NnArena *arena, NnResampler **resampler,
                          NnError *error);
size_t nn_resampler_scratch_bytes(const NnResampler *resampler);

/* The axes are in pixels, along the frame's own rows and columns. */
void nn_resampler_set_axes(NnResampler *resampler, const NnAxis *x, const NnAxis *y);

/* Makes scratch forget the rows of the frame before. */
void nn_resampler_start(const NnResampler *resampler, void *scratch);

/* Writes a row of levels for each component, or of float32 for 16-bit gray. */
void nn_resampler_row(const NnResampler *resampler, const NnFrame *frame, int row,
                      int16_t *const levels[3], void *scratch);

/* For RGB: the frame's own pixels, if the row is just those; or else NULL. */
const uint8_t *nn_resampler_own_row(const NnResampler *resampler, const NnFrame *frame, int row,
                                    void *scratch);
