// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/recorder.h"

#include <gst/video/video.h>

#include "gst/tools/command/inputs.h"
#include "gst/tools/command/launch.h"

#define FINISH_TIMEOUT (10 * G_TIME_SPAN_SECOND)
#define DEFAULT_PERIOD (GST_SECOND / 25)
#define TO_I420 "videoconvert ! video/x-raw,format=I420 ! "

/* The best first. Each keeps a constant quality, since no one bitrate suits every size. */
static const struct {
    const char *factory, *extensions, *text;
} encoders[] = {
    {"x264enc", "mkv|mp4",
     TO_I420 "x264enc speed-preset=superfast tune=zerolatency pass=qual quantizer=23 "
             "bitrate=100000"},
    {"openh264enc", "mkv|mp4",
     TO_I420
     "openh264enc name=openh264 complexity=low qp-min=24 qp-max=24 bitrate=20000000 ! h264parse"},
    {"jpegenc", "mkv", GST_NN_JPEG_ENCODER},
    {"vp8enc", "webm",
     TO_I420 "vp8enc deadline=1 cpu-used=8 lag-in-frames=0 min-quantizer=16 max-quantizer=16"},
};

static NnStatus choose_encoder(const char *path, const char **text, NnError *error)
{
    if (!gst_nn_has_extension(path, GST_NN_VIDEO_EXTENSIONS))
        return nn_invalid(error,
                          "--output %s: video is saved as .mkv, .mp4 or .webm, and a "
                          "folder's name ends in /",
                          path);
    for (size_t i = 0; i < G_N_ELEMENTS(encoders); i++) {
        *text = encoders[i].text;
        if (gst_nn_has_extension(path, encoders[i].extensions) &&
            gst_nn_has_element(encoders[i].factory))
            return NN_OK;
    }
    return nn_fail(error, NN_NOT_FOUND,
                   "--output %s: no encoder for this format is installed. Name an .mkv file, or "
                   "for .mp4 install gstreamer1.0-plugins-ugly",
                   path);
}

NnStatus gst_nn_recorder_check(const char *path, NnError *error)
{
    const char *text = NULL;
    return choose_encoder(path, &text, error);
}

/* A file has one size, so later frames are scaled to the first one's, whose sides are made even for
 * H.264. Players expect the limited range, which videoconvert gives only by way of RGB. */
static GstPadProbeReturn start_file(GstPad *pad, GstPadProbeInfo *info, gpointer recorder)
{
    /* Until the first frame the caps may change, as they do when videoflip gets a rotation tag. */
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        g_autoptr(GstElement) file = gst_bin_get_by_name(recorder, "file");
        gst_element_set_locked_state(file, FALSE);
        gst_element_sync_state_with_parent(file);
        return GST_PAD_PROBE_REMOVE;
    }
    GstEvent *event = gst_pad_probe_info_get_event(info);
    GstCaps *caps = NULL;
    GstVideoInfo video;
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
        return GST_PAD_PROBE_OK;
    gst_event_parse_caps(event, &caps);
    if (!gst_video_info_from_caps(&video, caps))
        return GST_PAD_PROBE_OK;
    g_autoptr(GstCaps) format = gst_caps_new_simple(
        "video/x-raw", "width", G_TYPE_INT, GST_ROUND_UP_2(video.width), "height", G_TYPE_INT,
        GST_ROUND_UP_2(video.height), "pixel-aspect-ratio", GST_TYPE_FRACTION, video.par_n,
        video.par_d, NULL);
    if (video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255)
        gst_caps_set_simple(format, "format", G_TYPE_STRING, "RGBx", NULL);
    gst_nn_set_on_child(recorder, "format", "caps", format, NULL);
    return GST_PAD_PROBE_OK;
}

/* Muxers drop frames that have no timestamp, as those of a raw MJPEG or H.264 file may not. */
static GstPadProbeReturn fill_in_time(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    GstClockTime *next = data;
    GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
    if (!GST_BUFFER_PTS_IS_VALID(frame))
        GST_BUFFER_PTS(frame) = *next;
    if (!GST_BUFFER_DURATION_IS_VALID(frame) || !GST_BUFFER_DURATION(frame))
        GST_BUFFER_DURATION(frame) = DEFAULT_PERIOD;
    *next = GST_BUFFER_PTS(frame) + GST_BUFFER_DURATION(frame);
    return GST_PAD_PROBE_OK;
}

/* openh264enc holds no frame back, and prints a false error when it is drained. */
static GstPadProbeReturn skip_drain(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    GstEvent *event = gst_pad_probe_info_get_event(info);
    if (GST_EVENT_TYPE(event) != GST_EVENT_EOS)
        return GST_PAD_PROBE_OK;
    gst_pad_push_event(GST_PAD_PARENT(pad)->srcpads->data, event);
    return GST_PAD_PROBE_HANDLED;
}

NnStatus gst_nn_recorder_new(const char *path, GstElement **recorder, NnError *error)
{
    const char *encoder = NULL;
    NN_TRY(choose_encoder(path, &encoder, error));
    g_autofree char *text = g_strdup_printf(
        "queue max-size-buffers=2 ! videoscale ! videoconvert ! capsfilter name=format ! %s ! %s "
        "name=muxer ! filesink name=file sync=false",
        encoder,
        gst_nn_has_extension(path, "mp4")    ? "mp4mux"
        : gst_nn_has_extension(path, "webm") ? "webmmux offset-to-zero=true"
                                             : "matroskamux offset-to-zero=true");
    NN_TRY(gst_nn_parse_bin(text, recorder, error));
    g_autoptr(GstElement) openh264 = gst_bin_get_by_name(GST_BIN(*recorder), "openh264");
    if (openh264)
        gst_pad_add_probe(openh264->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, skip_drain,
                          NULL, NULL);
    /* The file is opened at the first frame, so an input that gives none leaves no empty one. */
    g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(*recorder), "file");
    g_object_set(file, "location", path, NULL);
    gst_element_set_locked_state(file, TRUE);
    gst_pad_add_probe((*recorder)->sinkpads->data,
                      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_BUFFER, start_file,
                      *recorder, NULL);
    gst_pad_add_probe((*recorder)->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, fill_in_time,
                      g_new0(GstClockTime, 1), g_free);
    /* h264parse drops the durations again, and players skip an MP4's last frame if it has none. */
    g_autoptr(GstElement) muxer = gst_bin_get_by_name(GST_BIN(*recorder), "muxer");
    gst_pad_add_probe(muxer->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, fill_in_time,
                      g_new0(GstClockTime, 1), g_free);
    return NN_OK;
}

void gst_nn_recorder_finish(GstElement *recorder)
{
    g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(recorder), "file");
    gint64 deadline = g_get_monotonic_time() + FINISH_TIMEOUT;
    gst_pad_send_event(recorder->sinkpads->data, gst_event_new_eos());
    /* The bus gets no EOS from one sink alone. */
    while (g_get_monotonic_time() < deadline) {
        g_autoptr(GstEvent) end = gst_pad_get_sticky_event(file->sinkpads->data, GST_EVENT_EOS, 0);
        if (end)
            return;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}
