// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/photo_file.h"

#include <string.h>

#include "gst/tools/command/inputs.h"
#include "gst/tools/command/launch.h"
#include "gst/tools/command/photo_headers.h"
#include "gst/tools/command/turning.h"
#include "nn/tensor.h"

#define DEEP_PNG "a PNG of 16-bit colours"
#define CMYK_JPEG "a JPEG in CMYK"

static GstFlowReturn keep_first(GstPad *pad, GstObject *parent, GstBuffer *taken)
{
    g_autoptr(GstBuffer) buffer = taken;
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    GstSample **first = gst_pad_get_element_private(pad);
    if (!*first)
        *first = gst_sample_new(buffer, caps, NULL, NULL);
    return GST_FLOW_OK;
}

static gboolean accept_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    gst_event_unref(event);
    return TRUE;
}

/* Passes a sample through these elements, and gives the first one that comes out. They work on this
 * thread: a pipeline would take longer to set up than a small photo takes to decode. */
static NnStatus pass_through(GstSample *input, const char *text, GstSample **output, NnError *error)
{
    g_autoptr(GstElement) element = NULL;
    NN_TRY((strchr(text, '!') ? gst_nn_parse_bin : gst_nn_parse_launch)(text, &element, error));
    g_autoptr(GstPad) source = gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC));
    g_autoptr(GstPad) sink = gst_object_ref_sink(gst_pad_new("sink", GST_PAD_SINK));
    g_autoptr(GstBus) bus = gst_bus_new();
    gst_pad_set_element_private(sink, output);
    gst_pad_set_chain_function(sink, keep_first);
    gst_pad_set_event_function(sink, accept_event);
    gst_pad_link_full(source, element->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_link_full(element->srcpads->data, sink, GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_set_active(source, TRUE);
    gst_pad_set_active(sink, TRUE);
    gst_element_set_bus(element, bus);
    gst_element_set_state(element, GST_STATE_PLAYING);
    gst_nn_push_picture(source, "photo", input);
    gst_pad_push_event(source, gst_event_new_eos());
    gst_element_set_state(element, GST_STATE_NULL);
    g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    gst_bus_set_flushing(bus, TRUE);
    if (*output)
        return NN_OK;
    return failure ? gst_nn_fail_with_message(failure, error)
                   : nn_invalid(error, "it holds no complete picture");
}

/* decodebin might choose a hardware decoder, which takes only some files, or libav's demuxer for a
 * GIF, which can loop for ever. */
static NnStatus choose_decoder(const char *type, const char **text, NnError *error)
{
    static const struct {
        const char *type_prefix, *factory, *package, *text;
    } decoders[] = {
        /* Its caps leave JPEG to jpegdec, which lacks CMYK, but it goes by the file's contents. */
        {CMYK_JPEG, "gdkpixbufdec", "plugins-good",
         "capssetter join=false replace=true caps=image/png ! gdkpixbufdec"},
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

GstFlowReturn gst_nn_push_picture(GstPad *source, const char *stream_id, GstSample *picture)
{
    GstEvent *start = gst_event_new_stream_start(stream_id);
    GstSegment segment;
    gst_event_set_group_id(start, gst_util_group_id_next());
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(source, start);
    gst_pad_push_event(source, gst_event_new_caps(gst_sample_get_caps(picture)));
    gst_pad_push_event(source, gst_event_new_segment(&segment));
    return gst_pad_push(source, gst_buffer_ref(gst_sample_get_buffer(picture)));
}

static NnStatus turn_upright(GstSample *picture, GstVideoOrientationMethod direction,
                             GstSample **upright, NnError *error)
{
    g_autoptr(GstCaps) turnable = gst_caps_from_string(GST_NN_TURNABLE_CAPS);
    g_autoptr(GstSample) converted = NULL;
    if (!gst_caps_can_intersect(gst_sample_get_caps(picture), turnable))
        NN_TRY(pass_through(picture, "videoconvert ! capsfilter caps=video/x-raw,format=RGBA",
                            &converted, error));
    return gst_nn_turn_picture(converted ? converted : picture, direction, upright, error);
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
    NN_TRY(choose_decoder(layout.has_deep_colours ? DEEP_PNG
                          : layout.is_cmyk        ? CMYK_JPEG
                                                  : gst_structure_get_name(type),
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
    return turn_upright(still, direction, picture, error);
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
