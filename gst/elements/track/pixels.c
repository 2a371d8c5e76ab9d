// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/track/pixels.h"

#include <gst/allocators/allocators.h>

#include "gst/base/log.h"

/* Mapping a GPU's memory would download the whole frame. */
static gboolean is_in_reach(const GstCapsFeatures *features)
{
    for (guint i = 0; i < gst_caps_features_get_size(features); i++) {
        const char *feature = gst_caps_features_get_nth(features, i);
        if (g_str_has_prefix(feature, "memory:") &&
            !g_str_equal(feature, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY) &&
            !g_str_equal(feature, GST_CAPS_FEATURE_MEMORY_DMABUF))
            return FALSE;
    }
    return TRUE;
}

void gst_nn_track_pixels_set_caps(GstNnTrackPixels *self, const GstCaps *caps)
{
    /* Colours are only compared with each other, so any matrix will do. */
    static const GstVideoColorimetry any_matrix = {.matrix = GST_VIDEO_COLOR_MATRIX_BT601};
    self->is_readable = is_in_reach(gst_caps_get_features(caps, 0)) &&
                        gst_nn_video_read(&self->video, caps, &any_matrix, NULL) == NN_OK &&
                        !self->video.needs_unpacking;
    if (!self->is_readable)
        GST_CAT_INFO(gst_nn_plan_debug,
                     "tracking by boxes alone, since pixels are costly to read in %" GST_PTR_FORMAT,
                     caps);
}

NnTrackPicture *gst_nn_track_pixels_map(GstNnTrackPixels *self, GstBuffer *frame)
{
    if (!self->is_readable || gst_nn_frame_map(&self->mapped, &self->video, frame, NULL) != NN_OK)
        return NULL;
    self->picture = (NnTrackPicture){.kernels = &self->kernels,
                                     .format = &self->mapped.format,
                                     .frame = &self->mapped.frame,
                                     .shown = self->mapped.shown};
    return &self->picture;
}

void gst_nn_track_pixels_unmap(GstNnTrackPixels *self)
{
    gst_nn_frame_unmap(&self->mapped);
}
