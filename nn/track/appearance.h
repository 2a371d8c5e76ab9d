// SPDX-License-Identifier: LGPL-2.1-or-later
/* An object's colours: a histogram for the upper half of its box, and one for the lower. Their
 * square roots are kept, so that the cosine between two is the Bhattacharyya coefficient. */
#pragma once

#include "nn/image/frame.h"
#include "nn/image/view.h"
#include "nn/track/box.h"
#include "nn/track/kernels.h"

#define NN_APPEARANCE_BANDS 2
#define NN_APPEARANCE_BINS ((size_t)NN_APPEARANCE_BANDS * NN_COLOR_BINS)

/* Zeroed, it is unknown. */
typedef struct {
    int16_t roots[NN_APPEARANCE_BINS];
    float length; /* Of that vector. */
} NnAppearance;

/* A frame whose pixels can be read. It is not Bayer. */
typedef struct {
    const NnTrackKernels *kernels;
    const NnFrameFormat *format;
    const NnFrame *frame;
    NnRect shown;
    double scale[2]; /* From the tracker's unit of length to this frame's pixels. */
} NnTrackPicture;

static inline bool nn_appearance_is_known(const NnAppearance *appearance)
{
    return appearance->length > 0;
}

/* Leaves it unknown if the box is outside the picture, or the frame's rows are too short. */
void nn_appearance_sample(NnAppearance *appearance, const NnTrackPicture *picture,
                          const NnTrackBox *box);

/* From 0 to 1. Both must be known. */
double nn_appearance_similarity(const NnAppearance *a, const NnAppearance *b,
                                const NnTrackKernels *kernels);

/* Moves it this fraction of the way to `latest`. */
void nn_appearance_blend(NnAppearance *appearance, const NnAppearance *latest, double fraction,
                         const NnTrackKernels *kernels);
