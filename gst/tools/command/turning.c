// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/turning.h"

/* The rows that a tile reads stay in the first-level cache. */
#define TILE 64

/* Where the output's rows and columns come from. */
typedef struct {
    gboolean swaps_axes, reverses_x, reverses_y; /* x and y are the input's. */
} Turn;

static const Turn turns[] = {
    [GST_VIDEO_ORIENTATION_90R] = {.swaps_axes = TRUE, .reverses_y = TRUE},
    [GST_VIDEO_ORIENTATION_180] = {.reverses_x = TRUE, .reverses_y = TRUE},
    [GST_VIDEO_ORIENTATION_90L] = {.swaps_axes = TRUE, .reverses_x = TRUE},
    [GST_VIDEO_ORIENTATION_HORIZ] = {.reverses_x = TRUE},
    [GST_VIDEO_ORIENTATION_VERT] = {.reverses_y = TRUE},
    [GST_VIDEO_ORIENTATION_UL_LR] = {.swaps_axes = TRUE},
    [GST_VIDEO_ORIENTATION_UR_LL] = {.swaps_axes = TRUE, .reverses_x = TRUE, .reverses_y = TRUE},
};

static void gather_pixels(guint8 *to, const guint8 *from, ptrdiff_t step, int count, int size)
{
    if (size == 1) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            to[i] = from[i * step];
        return;
    }
    for (int i = 0; i < count; i++, to += size, from += step)
        for (int byte = 0; byte < size; byte++)
            to[byte] = from[byte];
}

/* In these formats, a plane has the size of the component with its number. */
static void turn_plane(const GstVideoFrame *in, GstVideoFrame *out, int plane, Turn turn)
{
    int size = GST_VIDEO_FRAME_COMP_PSTRIDE(in, plane);
    int width = GST_VIDEO_FRAME_COMP_WIDTH(out, plane);
    int height = GST_VIDEO_FRAME_COMP_HEIGHT(out, plane);
    ptrdiff_t x_step = size, y_step = GST_VIDEO_FRAME_PLANE_STRIDE(in, plane);
    ptrdiff_t stride = GST_VIDEO_FRAME_PLANE_STRIDE(out, plane);
    const guint8 *from = in->data[plane];
    guint8 *to = out->data[plane];
    if (turn.reverses_x) {
        from += x_step * (GST_VIDEO_FRAME_COMP_WIDTH(in, plane) - 1);
        x_step = -x_step;
    }
    if (turn.reverses_y) {
        from += y_step * (GST_VIDEO_FRAME_COMP_HEIGHT(in, plane) - 1);
        y_step = -y_step;
    }
    ptrdiff_t across = turn.swaps_axes ? y_step : x_step, down = turn.swaps_axes ? x_step : y_step;
    for (int top = 0; top < height; top += TILE)
        for (int x = 0; x < width; x += TILE)
            for (int y = top; y < MIN(top + TILE, height); y++)
                gather_pixels(to + y * stride + (ptrdiff_t)x * size, from + y * down + x * across,
                              across, MIN(TILE, width - x), size);
}

NnStatus gst_nn_turn_picture(GstSample *picture, GstVideoOrientationMethod direction,
                             GstSample **turned, NnError *error)
{
    Turn turn = turns[direction];
    GstVideoInfo before, after;
    GstVideoFrame in, out;
    g_autoptr(GstCaps) caps = gst_caps_copy(gst_sample_get_caps(picture));
    gst_video_info_from_caps(&before, caps);
    if (turn.swaps_axes)
        gst_caps_set_simple(caps, "width", G_TYPE_INT, before.height, "height", G_TYPE_INT,
                            before.width, NULL);
    gst_video_info_from_caps(&after, caps);
    void *pixels = g_try_malloc(after.size);
    if (!pixels)
        return nn_fail(error, NN_NO_MEMORY, "out of memory to turn it upright");
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, after.size);
    if (!gst_video_frame_map(&in, &before, gst_sample_get_buffer(picture), GST_MAP_READ))
        return nn_invalid(error, "its decoded picture can't be read");
    gst_video_frame_map(&out, &after, buffer, GST_MAP_WRITE);
    for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&in); plane++)
        turn_plane(&in, &out, (int)plane, turn);
    gst_video_frame_unmap(&out);
    gst_video_frame_unmap(&in);
    *turned = gst_sample_new(buffer, caps, NULL, NULL);
    return NN_OK;
}
