// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a photo's file says that GStreamer's decoders don't act on. */
#pragma once

#include <gst/video/video.h>

/* How a JPEG, PNG, WebP or TIFF file's picture must be turned to be upright, by its EXIF
 * orientation. */
GstVideoOrientationMethod gst_nn_exif_direction(const guint8 *file, size_t size);

/* Whether it is a JPEG file that ends within its picture. jpegdec would make the rest up. */
gboolean gst_nn_is_truncated_jpeg(const guint8 *file, size_t size);

typedef struct {
    guint32 width, height;
    gboolean has_deep_colours; /* Its samples have 16 bits, and it isn't plain gray. */
    gboolean is_cmyk;
} GstNnPhotoLayout;

/* Of a JPEG or PNG file. It is all zeros for any other. */
GstNnPhotoLayout gst_nn_photo_layout(const guint8 *file, size_t size);
