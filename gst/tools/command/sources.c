// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/sources.h"

#include "gst/tools/command/launch.h"

/* Sound is left undecoded. */
#define DECODER "decodebin name=decoder caps=video/x-raw(ANY) expose-all-streams=false"

/* The frames are upright by now, and GStreamer 1.22's videoflip leaves the tag that says otherwise.
 * The other tags, such as the codec's name, would be wrong in a recording too. */
static GstPadProbeReturn drop_tags(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    return GST_EVENT_TYPE(gst_pad_probe_info_get_event(info)) == GST_EVENT_TAG ? GST_PAD_PROBE_DROP
                                                                               : GST_PAD_PROBE_OK;
}

/* When libav's decoders write straight into GStreamer 1.22's buffers, avdec_msmpeg4 leaves ghosts
 * of earlier frames, at random. A copy of each frame costs little beside a model. */
static void configure_decoder(GstBin *source, GstBin *parent, GstElement *element, gpointer unused)
{
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "direct-rendering"))
        g_object_set(element, "direct-rendering", FALSE, NULL);
}

static gboolean select_video(GstElement *rtsp, guint number, GstCaps *caps, gpointer unused)
{
    return g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "media"), "video") ==
           0;
}

static void configure_rtsp(GstElement *rtsp, const GstNnAddress *address)
{
    g_object_set(rtsp, "location", address->location, "user-id", address->user, "user-pw",
                 address->password, NULL);
    /* Over UDP, a busy board loses packets, and the model would see broken pictures. */
    if (g_str_has_prefix(address->location, "rtsp:"))
        gst_util_set_object_arg(G_OBJECT(rtsp), "protocols", "tcp");
    g_signal_connect(rtsp, "select-stream", G_CALLBACK(select_video), NULL);
}

/* Left alone, a camera takes its largest mode, which may run at 2 fps. At each rate, raw video
 * comes first, since it needs no decoder. */
static GstCaps *fast_modes(GstCaps *offered)
{
    static const char *const rates[] = {"[25/1,60/1]", "[25/1,1000/1]", "[15/1,25/1]",
                                        "[10/1,15/1]", "[5/1,10/1]",    "[0/1,1000/1]"};
    static const char *const types[] = {"video/x-raw", "image/jpeg", "video/x-h264"};
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(types); j++) {
            g_autofree char *text = g_strdup_printf("%s,framerate=%s", types[j], rates[i]);
            g_autoptr(GstCaps) wanted = gst_caps_from_string(text);
            if (gst_caps_can_intersect(offered, wanted))
                return g_steal_pointer(&wanted);
        }
    }
    return NULL;
}

static NnStatus configure_camera(GstElement *source, GstElement *camera, const char *device,
                                 NnError *error)
{
    g_autoptr(GstBus) bus = gst_bus_new();
    g_object_set(camera, "device", device, NULL);
    gst_element_set_bus(source, bus);
    gboolean opens = gst_element_set_state(source, GST_STATE_READY) != GST_STATE_CHANGE_FAILURE;
    g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    g_autoptr(GstCaps) offered = gst_pad_query_caps(camera->srcpads->data, NULL);
    g_autoptr(GstCaps) modes = fast_modes(offered);
    gst_element_set_state(source, GST_STATE_NULL);
    gst_bus_set_flushing(bus, TRUE);
    gst_element_set_bus(source, NULL);
    if (!opens)
        return gst_nn_fail_with_message(failure, error);
    if (!modes)
        return nn_invalid(error,
                          "the camera gives no raw video, JPEG or H.264. A sensor that gives "
                          "Bayer video needs a launch line, with libcamerasrc or bayer2rgb");
    gst_nn_set_on_child(source, "modes", "caps", modes, NULL);
    return NN_OK;
}

NnStatus gst_nn_source_new(const GstNnInput *input, GstElement **source, NnError *error)
{
    static const char *const texts[] = {
        [GST_NN_INPUT_VIDEO] = "( filesrc name=first ! " DECODER
                               " ! videoconvert ! videoflip name=last video-direction=auto )",
        [GST_NN_INPUT_CAMERA] =
            "( v4l2src name=first ! capsfilter name=modes ! " DECODER " ! identity name=last )",
        [GST_NN_INPUT_RTSP] =
            "( rtspsrc name=first latency=200 ! " DECODER " ! identity name=last )",
    };
    g_autoptr(GstElement) bin = NULL;
    NN_TRY(gst_nn_parse_launch(texts[input->kind], &bin, error));
    g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(bin), "first");
    if (input->kind == GST_NN_INPUT_CAMERA)
        NN_TRY(configure_camera(bin, first, input->name, error));
    else if (input->kind == GST_NN_INPUT_RTSP)
        configure_rtsp(first, &input->address);
    else
        g_object_set(first, "location", input->name, NULL);
    g_signal_connect(bin, "deep-element-added", G_CALLBACK(configure_decoder), NULL);
    /* decodebin's start is asynchronous, and must not take the rest out of PLAYING. */
    g_object_set(bin, "async-handling", TRUE, NULL);
    gst_pad_add_probe(gst_nn_expose_pad(bin, "last", "src"), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      drop_tags, NULL, NULL);
    *source = g_steal_pointer(&bin);
    return NN_OK;
}
