// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives the tracker a frame's pixels, where they can be read cheaply. */
#pragma once

#include "gst/elements/convert/frames.h"
#include "nn/track/appearance.h"

/* Starts zeroed, but for the kernels. */
typedef struct {
    NnTrackKernels kernels;
    gboolean is_readable;
    GstNnVideo video;
    GstNnFrame mapped;
    NnTrackPicture picture;
} GstNnTrackPixels;

void gst_nn_track_pixels_set_caps(GstNnTrackPixels *self, const GstCaps *caps);

/* Returns the picture, with no scale; or NULL. Unmap it in either case. */
NnTrackPicture *gst_nn_track_pixels_map(GstNnTrackPixels *self, GstBuffer *frame);
void gst_nn_track_pixels_unmap(GstNnTrackPixels *self);
