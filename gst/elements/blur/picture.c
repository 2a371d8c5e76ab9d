// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/blur/picture.h"

#include <string.h>

static NnStatus check_layout(const GstVideoInfo *video, GstBuffer *buffer, NnError *error)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (meta && (meta->format != GST_VIDEO_INFO_FORMAT(video) ||
                 meta->n_planes != GST_VIDEO_INFO_N_PLANES(video) ||
                 (int)meta->width < video->width || (int)meta->height < video->height))
        return nn_invalid(error, "the video meta describes %s %ux%u, and the caps %s %dx%d",
                          gst_video_format_to_string(meta->format), meta->width, meta->height,
                          GST_VIDEO_INFO_NAME(video), video->width, video->height);
    /* Padding takes a byte for each row, or else a row between two planes. */
    gsize size = gst_buffer_get_size(buffer),
          least_padding = GST_VIDEO_INFO_N_PLANES(video) > 1 ? MIN(video->height, video->stride[0])
                                                             : video->height;
    if (!meta && size >= video->size + least_padding)
        return nn_invalid(
            error,
            "a buffer of %zu bytes is too large for %s %dx%d, which takes %zu, and has "
            "no video meta to say where its rows are: put rawvideoparse with "
            "plane-strides and plane-offsets after the source",
            size, GST_VIDEO_INFO_NAME(video), video->width, video->height, video->size);
    return NN_OK;
}

static void describe_planes(NnPicture *picture, const GstVideoFrame *mapped)
{
    const GstVideoFormatInfo *format = mapped->info.finfo;
    gint black[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];
    gst_video_color_range_offsets(mapped->info.colorimetry.range, format, black, scales);
    *picture = (NnPicture){mapped->info.width, mapped->info.height, (int)format->n_planes};
    /* In YUY2, the chroma comes last and gives the plane its positions of two pixels. */
    for (guint c = 0; c < MIN(format->n_components, GST_VIDEO_COMP_A); c++) {
        NnPicturePlane *plane = &picture->planes[format->plane[c]];
        if (!plane->data)
            memset(plane->black, 255, sizeof plane->black); /* Alpha is opaque. */
        plane->data = mapped->data[format->plane[c]];
        plane->stride = GST_VIDEO_FRAME_COMP_STRIDE(mapped, c);
        plane->step = format->pixel_stride[c];
        plane->x_shift = (int)format->w_sub[c];
        plane->y_shift = (int)format->h_sub[c];
        plane->black[format->poffset[c]] = (guint8)black[c];
    }
    NnPicturePlane *first = &picture->planes[0];
    first->has_luma_pair = first->x_shift > 0;
    if (first->has_luma_pair) {
        first->first_luma = (int)format->poffset[GST_VIDEO_COMP_Y];
        first->black[first->first_luma + 2] = first->black[first->first_luma];
    }
}

/* GStreamer maps a plane by its first byte, and trusts the video meta for the rest. */
static NnStatus check_extent(const NnPicture *picture, const GstVideoFrame *mapped, NnError *error)
{
    for (int i = 0; i < picture->n_planes; i++) {
        const NnPicturePlane *plane = &picture->planes[i];
        const GstMapInfo *map = &mapped->map[mapped->meta ? i : 0];
        gint64 first = plane->data - map->data,
               last = first + (gint64)plane->stride *
                                  (nn_plane_positions(picture->height, plane->y_shift) - 1),
               row_bytes = (gint64)nn_plane_positions(picture->width, plane->x_shift) * plane->step;
        if (ABS(plane->stride) < row_bytes || MIN(first, last) < 0 ||
            MAX(first, last) + row_bytes > (gint64)map->size)
            return nn_invalid(
                error,
                "plane %d of %s %dx%d, with a stride of %d, doesn't fit its memory of "
                "%zu bytes",
                i, GST_VIDEO_INFO_NAME(&mapped->info), picture->width, picture->height,
                (int)plane->stride, map->size);
    }
    return NN_OK;
}

NnStatus gst_nn_picture_map(NnPicture *picture, GstVideoFrame *mapped, GstVideoInfo *video,
                            GstBuffer *buffer, NnError *error)
{
    NN_TRY(check_layout(video, buffer, error));
    if (!gst_video_frame_map(mapped, video, buffer,
                             GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return nn_invalid(error, "a frame of %zu bytes can't be mapped for writing as %s %dx%d",
                          gst_buffer_get_size(buffer), GST_VIDEO_INFO_NAME(video), video->width,
                          video->height);
    describe_planes(picture, mapped);
    NnStatus status = check_extent(picture, mapped, error);
    if (status != NN_OK)
        gst_video_frame_unmap(mapped);
    return status;
}
