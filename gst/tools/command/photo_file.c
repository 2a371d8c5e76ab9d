// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/photo_file.h"

#include "gst/tools/command/inputs.h"
#include "gst/tools/command/launch.h"
#include "gst/tools/command/photo_headers.h"
#include "nn/tensor.h"

#define DEEP_PNG "a PNG of 16-bit colours"

/* Passes a sample through these elements, and gives the first one that comes out. */
static NnStatus pass_through(GstSample *input, const char *elements, GstSample **output,
                             NnError *error)
{
    const GstStructure *type = gst_caps_get_structure(gst_sample_get_caps(input), 0);
    /* In the time format, jpegdec takes the buffer as one picture, and doesn't search for its end.
     */
    gboolean is_framed =
        gst_structure_has_name(type, "video/x-raw") || gst_structure_has_name(type, "image/jpeg");
    g_autofree char *text = g_strdup_printf("appsrc name=in format=%s ! %s ! fakesink name=out",
                                            is_framed ? "time" : "bytes", elements);
    g_autoptr(GstElement) pipeline = NULL;
    NN_TRY(gst_nn_parse_launch(text, &pipeline, error));
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    GstFlowReturn flow = GST_FLOW_OK;
    g_object_set(source, "caps", gst_sample_get_caps(input), NULL);
    gboolean starts = gst_element_set_state(pipeline, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE;
    g_signal_emit_by_name(source, "push-buffer", gst_sample_get_buffer(input), &flow);
    g_signal_emit_by_name(source, "end-of-stream", &flow);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        bus, starts ? GST_CLOCK_TIME_NONE : 0, GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_ERROR);
    g_object_get(sink, "last-sample", output, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    if (*output)
        return NN_OK;
    return message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ASYNC_DONE
               ? nn_invalid(error, "it holds no complete picture")
               : gst_nn_fail_with_message(message, error);
}

/* decodebin might choose a hardware decoder, which takes only some files, or libav's demuxer for a
 * GIF, which can loop for ever. */
static NnStatus choose_decoder(const char *type, const char **text, NnError *error)
{
    static const struct {
        const char *type_prefix, *factory, *package, *text;
    } decoders[] = {
        {"image/jpeg", "jpegdec", "plugins-good", "jpegdec idct-method=islow"},
        /* pngdec mixes up the channels of these. */
        {DEEP_PNG, "gdkpixbufdec", "plugins-good"},
        {"image/png", "pngdec", "plugins-good"},
        {"image/webp", "webpdec", "plugins-bad"},
        {"image/x-portable-", "pnmdec", "plugins-bad"},
        {"image/bmp", "avdec_bmp", "libav"},
        {"image/tiff", "avdec_tiff", "libav"},
        {"image/gif", "avdec_gif", "libav",
         "capssetter join=false replace=true caps=image/gst-libav-gif,parsed=true,framerate=0/1 "
         "! avdec_gif"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++) {
        if (!g_str_has_prefix(type, decoders[i].type_prefix))
            continue;
        *text = decoders[i].text ? decoders[i].text : decoders[i].factory;
        return gst_nn_has_element(decoders[i].factory)
                   ? NN_OK
                   : nn_fail(error, NN_NOT_FOUND, "%s needs %s: install gstreamer1.0-%s", type,
                             decoders[i].factory, decoders[i].package);
    }
    return nn_invalid(error, "it is %s, and a photo must be JPEG, PNG, WebP, BMP, TIFF, GIF or PNM",
                      type);
}

/* Leaves only what describes the pixels. */
static GstSample *as_still(GstSample *decoded)
{
    g_autoptr(GstCaps) caps = gst_caps_copy(gst_sample_get_caps(decoded));
    g_autoptr(GstBuffer) buffer = gst_buffer_copy(gst_sample_get_buffer(decoded));
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, 0, 1, "pixel-aspect-ratio",
                        GST_TYPE_FRACTION, 1, 1, NULL);
    GST_BUFFER_PTS(buffer) = GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_DURATION(buffer) = GST_CLOCK_TIME_NONE;
    return gst_sample_new(buffer, caps, NULL, NULL);
}

NnStatus gst_nn_photo_read(const char *path, GstSample **picture, NnError *error)
{
    g_autoptr(GError) reason = NULL;
    char *data = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &data, &size, &reason))
        return nn_fail(error, NN_NOT_FOUND, "%s", reason->message);
    const guint8 *bytes = (guint8 *)data;
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(data, size);
    g_autoptr(GstCaps) caps = gst_nn_find_media_type(path, bytes, size);
    if (!caps)
        return nn_invalid(error, "it is no photo that GStreamer knows");
    const GstStructure *type = gst_caps_get_structure(caps, 0);
    const char *decoder = NULL;
    GstNnPhotoLayout layout = gst_nn_photo_layout(bytes, size);
    if (MAX(layout.width, layout.height) > NN_MAX_SIDE)
        return nn_fail(error, NN_TOO_LARGE, "it has %ux%u pixels, and the limit is %d a side",
                       layout.width, layout.height, NN_MAX_SIDE);
    if (gst_nn_is_truncated_jpeg(bytes, size))
        return nn_invalid(error, "the file is cut short");
    NN_TRY(choose_decoder(layout.has_deep_colours ? DEEP_PNG : gst_structure_get_name(type),
                          &decoder, error));

    g_autoptr(GstSample) file = gst_sample_new(buffer, caps, NULL, NULL), decoded = NULL;
    NnError cause;
    if (pass_through(file, decoder, &decoded, &cause) != NN_OK)
        return nn_invalid(error, "can't decode this %s: %.900s", gst_structure_get_name(type),
                          cause.message);
    g_autoptr(GstSample) still = as_still(decoded);
    GstVideoOrientationMethod direction = gst_nn_exif_direction(bytes, size);
    if (direction == GST_VIDEO_ORIENTATION_IDENTITY) {
        *picture = g_steal_pointer(&still);
        return NN_OK;
    }
    g_autofree char *flip =
        g_strdup_printf("videoconvert ! videoflip video-direction=%d", direction);
    return pass_through(still, flip, picture, error);
}

NnStatus gst_nn_photo_save(GstSample *picture, const char *path, NnError *error)
{
    g_autoptr(GstSample) encoded = NULL;
    g_autoptr(GError) reason = NULL;
    GstMapInfo map;
    NN_TRY(pass_through(
        picture, gst_nn_has_extension(path, "png") ? "videoconvert ! pngenc" : GST_NN_JPEG_ENCODER,
        &encoded, error));
    GstBuffer *buffer = gst_sample_get_buffer(encoded);
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return nn_fail(error, NN_NO_MEMORY, "out of memory for %s", path);
    gboolean is_saved = g_file_set_contents_full(
        path, (const char *)map.data, (gssize)map.size,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, &reason);
    gst_buffer_unmap(buffer, &map);
    return is_saved ? NN_OK : nn_invalid(error, "%s", reason->message);
}
