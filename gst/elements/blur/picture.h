// SPDX-License-Identifier: LGPL-2.1-or-later
/* A video frame, mapped for writing and described as the core's hider takes it. */
#pragma once

#include <gst/video/video.h>

#include "nn/blur/hider.h"

#define GST_NN_PICTURE_FORMATS                                                                     \
    "{ I420, YV12, NV12, NV21, NV16, Y42B, Y444, YUY2, UYVY, RGB, BGR, RGBx, BGRx, xRGB, xBGR, "   \
    "RGBA, BGRA, ARGB, ABGR, GRAY8 }"

/* The buffer is writable. Memory that anyone else holds is replaced with a copy. It is an error if
 * the rows' places aren't certain. After success, call gst_video_frame_unmap() on `mapped`. */
NnStatus gst_nn_picture_map(NnPicture *picture, GstVideoFrame *mapped, GstVideoInfo *video,
                            GstBuffer *buffer, NnError *error);
