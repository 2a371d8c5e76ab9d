// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns or mirrors a photo. videoflip takes twice as long to turn a large one as jpegdec does to
 * decode it, since it goes down whole columns. */
#pragma once

#include <gst/video/video.h>

#include "nn/status.h"

/* The formats that it takes. */
#define GST_NN_TURNABLE_CAPS                                                                       \
    "video/x-raw,format={I420,GRAY8,GRAY16_BE,GRAY16_LE,RGB,BGR,RGBA,BGRA,ARGB}"

NnStatus gst_nn_turn_picture(GstSample *picture, GstVideoOrientationMethod direction,
                             GstSample **turned, NnError *error);
