// SPDX-License-Identifier: LGPL-2.1-or-later
/* The real v4l2src, on the kernel's vivid driver, into nnconvert. It runs on the board of board.sh.
 */
#include <cJSON.h>
#include <fcntl.h>
#include <gst/allocators/allocators.h>
#include <gst/video/video.h>
#include <linux/videodev2.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WEBCAM, MULTI_PLANAR, S_VIDEO };

#define SMALL "width=320,height=180"
#define TO_LEVELS                                                                                  \
    "nnconvert name=convert width=32 height=2 antialias=false color=rgb layout=nhwc pixel-scale=1"
/* vivid's first pattern, whose colours are at three quarters, so that no clamp hides a wrong range.
 */
static const float bars[8][3] = {{191, 191, 191}, {191, 191, 0}, {0, 191, 191}, {0, 191, 0},
                                 {191, 0, 191},   {191, 0, 0},   {0, 0, 191},   {0, 0, 0}};

static void set_control(int device, const char *name, int value)
{
    g_autofree char *path = g_strdup_printf("/dev/video%d", device);
    int fd = open(path, O_RDWR);
    struct v4l2_queryctrl found = {0};
    do {
        found.id |= V4L2_CTRL_FLAG_NEXT_CTRL;
        g_assert_no_errno(ioctl(fd, VIDIOC_QUERYCTRL, &found));
    } while (!g_str_equal((const char *)found.name, name));
    g_assert_no_errno(
        ioctl(fd, VIDIOC_S_CTRL, &(struct v4l2_control){.id = found.id, .value = value}));
    close(fd);
}

/* What the latest frame was like on its way into nnconvert, and what came out. */
typedef struct {
    GstElement *pipeline;
    guint padding; /* Pixels to ask the driver for, after each row. */
    GstCaps *caps;
    guint n_memories;
    gboolean is_dmabuf;
    int stride;
    gint n_tensors;
    float levels[2][32][3];
} Capture;

static void capture_clear(Capture *capture)
{
    g_assert_cmpint(gst_element_set_state(capture->pipeline, GST_STATE_NULL), ==,
                    GST_STATE_CHANGE_SUCCESS);
    gst_object_unref(capture->pipeline);
    gst_clear_caps(&capture->caps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Capture, capture_clear)

static GstPadProbeReturn note_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Capture *capture = data;
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
    gst_caps_take(&capture->caps, gst_pad_get_current_caps(pad));
    capture->n_memories = gst_buffer_n_memory(frame);
    capture->is_dmabuf = gst_is_dmabuf_memory(gst_buffer_peek_memory(frame, 0));
    capture->stride = meta ? meta->stride[0] : 0;
    return GST_PAD_PROBE_OK;
}

/* For small NV12, as a hardware encoder on another branch would. The first entry for a meta counts.
 */
static GstPadProbeReturn ask_for_padding(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    const Capture *capture = data;
    if (capture->padding &&
        GST_QUERY_TYPE(GST_PAD_PROBE_INFO_QUERY(info)) == GST_QUERY_ALLOCATION) {
        g_autoptr(GstStructure) wishes =
            gst_structure_new("video-meta", "padding-right", G_TYPE_UINT, capture->padding, NULL);
        gst_query_add_allocation_meta(GST_PAD_PROBE_INFO_QUERY(info), GST_VIDEO_META_API_TYPE,
                                      wishes);
        gst_query_add_allocation_pool(GST_PAD_PROBE_INFO_QUERY(info), NULL,
                                      (320 + capture->padding) * 180 * 3 / 2, 0, 0);
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn note_tensor(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Capture *capture = data;
    gst_buffer_extract(GST_PAD_PROBE_INFO_BUFFER(info), 0, capture->levels, sizeof capture->levels);
    g_atomic_int_inc(&capture->n_tensors);
    return GST_PAD_PROBE_OK;
}

static void start(Capture *capture, int device, const char *line)
{
    g_autofree char *whole =
        g_strdup_printf("v4l2src name=camera device=/dev/video%d %s ! fakesink", device, line);
    g_autoptr(GError) error = NULL;
    g_test_message("%s", whole);
    capture->pipeline = gst_parse_launch(whole, &error);
    g_assert_no_error(error);
    g_autoptr(GstElement) convert = gst_bin_get_by_name(GST_BIN(capture->pipeline), "convert");
    gst_pad_add_probe(convert->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_frame, capture,
                      NULL);
    gst_pad_add_probe(convert->sinkpads->data,
                      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      ask_for_padding, capture, NULL);
    gst_pad_add_probe(convert->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_tensor, capture,
                      NULL);
    gst_element_set_state(capture->pipeline, GST_STATE_PLAYING);
}

/* The first of these messages, or any warning of ours. */
static GstMessage *wait_for(const Capture *capture, GstMessageType types)
{
    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            capture->pipeline->bus, 30 * GST_SECOND, types | GST_MESSAGE_WARNING);
        g_assert_nonnull(message);
        if (GST_MESSAGE_TYPE(message) & types ||
            g_str_equal(GST_MESSAGE_SRC_NAME(message), "convert"))
            return g_steal_pointer(&message);
    }
}

G_GNUC_PRINTF(3, 4) static void run(Capture *capture, int device, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *rest = g_strdup_vprintf(format, arguments),
                    *line = g_strconcat("num-buffers=2 ", rest, NULL);
    va_end(arguments);
    start(capture, device, line);
    g_autoptr(GstMessage) end = wait_for(capture, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(end) != GST_MESSAGE_EOS)
        gst_structure_get(gst_message_get_structure(end), "gerror", G_TYPE_ERROR, &error, NULL);
    g_assert_no_error(error);
    g_assert_cmpint(capture->n_tensors, ==, 2);
}

static const char *field_of(const Capture *capture, const char *name)
{
    return gst_structure_get_string(gst_caps_get_structure(capture->caps, 0), name);
}

static void check_bars(const Capture *capture)
{
    const char *format = field_of(capture, "format");
    /* vivid drops the bits that a format lacks, and doesn't round. */
    float bound = g_regex_match_simple("^(RGB|BGR)1[56]$", format, 0, 0) ? 9 : 4;
    float scale = g_str_has_prefix(format, "GRAY16") ? 1.0F / 257 : 1;
    for (int i = 0; i < 2 * 8 * 3; i++) {
        const float *bar = bars[i / 3 % 8];
        float got = capture->levels[i / 24][4 * (i / 3 % 8) + 2][i % 3] * scale;
        float exact = g_str_has_prefix(format, "GRAY")
                          ? 0.2126F * bar[0] + 0.7152F * bar[1] + 0.0722F * bar[2]
                          : bar[i % 3];
        if (!(fabsf(got - exact) <= bound))
            g_test_fail_printf("%s has %.1f for %.1f in bar %d", gst_caps_to_string(capture->caps),
                               got, exact, i / 3 % 8);
    }
}

/* The formats that both vivid and nnconvert support, each with its media type. */
static GStrv list_formats(int device)
{
    g_autofree char *path = g_strdup_printf("/dev/video%d", device);
    g_autoptr(GstElement) camera = gst_element_factory_make("v4l2src", NULL),
                          convert = gst_element_factory_make("nnconvert", NULL);
    g_object_set(camera, "device", path, NULL);
    gst_element_set_state(camera, GST_STATE_READY);
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(convert->sinkpads->data),
                       both = gst_pad_query_caps(camera->srcpads->data, ours);
    gst_element_set_state(camera, GST_STATE_NULL);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < gst_caps_get_size(both); i++) {
        const GstStructure *mode = gst_caps_get_structure(both, i);
        g_autofree char *name = g_strdup_printf("%s,format=%s", gst_structure_get_name(mode),
                                                gst_structure_get_string(mode, "format"));
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static void test_formats(gconstpointer device)
{
    g_auto(GStrv) formats = list_formats(GPOINTER_TO_INT(device));
    for (const char *const *needed =
             (const char *[]){"video/x-raw,format=YVYU", "video/x-raw,format=NV61",
                              "video/x-raw,format=RGB16", "video/x-bayer,format=grbg", NULL};
         *needed; needed++)
        g_assert_true(g_strv_contains((const char *const *)formats, *needed));
    for (char **format = formats; *format; format++) {
        /* v4l2src gives this name to the kernel's big-endian RGB555X, which is another layout. */
        if (g_str_has_suffix(*format, "BGR15"))
            continue;
        /* It drops these two as truncated, before any element sees them. */
        if (GPOINTER_TO_INT(device) == MULTI_PLANAR &&
            g_regex_match_simple("NV(16|61)$", *format, 0, 0))
            continue;
        g_auto(Capture) capture = {0};
        run(&capture, GPOINTER_TO_INT(device), "! %s," SMALL " ! " TO_LEVELS " %s", *format,
            strstr(*format, "bayer") ? "tone=linear" : "");
        check_bars(&capture);
    }
}

static void test_memory(void)
{
    for (int i = 0; i < 8; i++) {
        gboolean is_dmabuf = i & 1;
        int device = i & 2 ? MULTI_PLANAR : WEBCAM;
        g_auto(Capture) capture = {.padding = i & 4 ? 56 : 0};
        run(&capture, device, "io-mode=%s ! video/x-raw,format=NV12," SMALL " ! " TO_LEVELS,
            is_dmabuf ? "dmabuf" : "mmap");
        check_bars(&capture);
        g_assert_cmpint(capture.is_dmabuf, ==, is_dmabuf);
        g_assert_cmpuint(capture.n_memories, ==, device == MULTI_PLANAR ? 2 : 1);
        g_assert_cmpint(capture.stride, ==, 320 + capture.padding);
    }
}

static void test_colorimetry(void)
{
    static const int matrices[] = {V4L2_YCBCR_ENC_601, V4L2_YCBCR_ENC_709, V4L2_YCBCR_ENC_BT2020,
                                   V4L2_YCBCR_ENC_SMPTE240M};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(matrices); i++) {
        g_auto(Capture) capture = {0};
        set_control(WEBCAM, "Y'CbCr Encoding", matrices[i / 2]);
        set_control(WEBCAM, "Quantization",
                    i % 2 ? V4L2_QUANTIZATION_FULL_RANGE : V4L2_QUANTIZATION_LIM_RANGE);
        run(&capture, WEBCAM, "! video/x-raw,format=YUY2," SMALL " ! " TO_LEVELS);
        check_bars(&capture);
        g_assert_true(g_hash_table_add(seen, g_strdup(field_of(&capture, "colorimetry"))));
    }
    set_control(WEBCAM, "Y'CbCr Encoding", V4L2_YCBCR_ENC_DEFAULT);
    set_control(WEBCAM, "Quantization", V4L2_QUANTIZATION_DEFAULT);
}

/* This width is no multiple of four, so the driver's rows aren't what GStreamer would make them. */
static void test_interlaced(void)
{
    for (const char *const *format = (const char *[]){"x-raw,format=UYVY", "x-raw,format=NV12",
                                                      "x-bayer,format=rggb", NULL};
         *format; format++) {
        g_auto(Capture) capture = {0};
        run(&capture, S_VIDEO,
            "! video/%s,width=322,height=240,interlace-mode=interleaved ! " TO_LEVELS " %s",
            *format, strstr(*format, "bayer") ? "tone=linear" : "");
        check_bars(&capture);
    }
}

static double rate_of(const Capture *capture)
{
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(gst_caps_get_structure(capture->caps, 0), "framerate", &frames,
                               &seconds);
    return (double)frames / seconds;
}

static void test_choice_of_mode(void)
{
    g_auto(Capture) unfiltered = {0};
    run(&unfiltered, WEBCAM, "! " TO_LEVELS);
    check_bars(&unfiltered);
    g_assert_cmpstr(field_of(&unfiltered, "format"), ==, "YUY2");
    gst_element_set_state(unfiltered.pipeline, GST_STATE_NULL);

    /* The manual's filters. */
    for (const char *const *rate = (const char *[]){"30/1", "[25/1,60/1]", NULL}; *rate; rate++) {
        g_auto(Capture) filtered = {0};
        run(&filtered, WEBCAM, "! video/x-raw,framerate=%s ! " TO_LEVELS, *rate);
        check_bars(&filtered);
        g_assert_cmpfloat(rate_of(&filtered), >=, 25);
    }
}

#define INFER                                                                                      \
    "nninfer element=\"nnreshape shape=1,-1\" task=embed convert::width=32 convert::height=2 "     \
    "convert::antialias=false convert::layout=nhwc convert::pixel-scale=1"

/* Live video doesn't wait for inference, so no fixed count of frames guarantees a tensor. */
static double rate_taken_by(const char *line)
{
    g_auto(Capture) capture = {0};
    start(&capture, WEBCAM, line);
    for (int waits = 0; !g_atomic_int_get(&capture.n_tensors); waits++, g_usleep(10000))
        g_assert_cmpint(waits, <, 6000);
    gst_element_set_state(capture.pipeline, GST_STATE_NULL);
    check_bars(&capture);
    return rate_of(&capture);
}

static void test_nninfer_takes_a_fast_mode(void)
{
    g_assert_cmpfloat(rate_taken_by("! " INFER), >=, 25);
    /* It has no fast mode of this size. */
    g_assert_cmpfloat(rate_taken_by("! video/x-raw,width=1920,height=1080 ! " INFER), <, 25);
}

/* The first line of that camera's that has a result. */
static cJSON *read_result(FILE *lines, const char *device)
{
    for (char text[8192]; fgets(text, sizeof text, lines);) {
        cJSON *line = cJSON_Parse(text);
        if (cJSON_HasObjectItem(line, "embedding") &&
            g_strcmp0(cJSON_GetStringValue(cJSON_GetObjectItem(line, "source")), device) == 0)
            return line;
        if (!line)
            g_printerr("%s", text);
        cJSON_Delete(line);
    }
    g_error("gst-nn run gave no result for %s", device);
}

/* On the console, the command would show its progress among the tests' results. */
static void join_streams(gpointer unused)
{
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

/* The two webcams have 25 fps only up to 1280x720, and would choose 3840x2160. */
static void test_the_command_takes_fast_modes(void)
{
    static char model[] =
        "'' 'element=nnreshape shape=1,-1' task=embed convert::width=32 convert::height=2 "
        "convert::antialias=false convert::layout=nhwc convert::pixel-scale=1";
    char *command[] = {"/build/gst/tools/gst-nn",
                       "run",
                       "--timeout=120",
                       "-m",
                       model,
                       "/dev/video0",
                       "/dev/video1",
                       NULL};
    GPid process = 0;
    int output = -1, status = -1;
    g_assert_true(g_spawn_async_with_pipes(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                           join_streams, NULL, &process, NULL, &output, NULL,
                                           NULL));
    FILE *lines = fdopen(output, "r");
    for (char **device = command + 5; *device; device++) {
        cJSON *line = read_result(lines, *device);
        const cJSON *levels = cJSON_GetObjectItem(line, "embedding");
        g_assert_cmpint(cJSON_GetObjectItem(line, "width")->valueint, <=, 1280);
        for (int i = 0; i < 8 * 3; i++)
            g_assert_cmpfloat_with_epsilon(
                cJSON_GetArrayItem(levels, (i / 3 * 4 + 1) * 3 + i % 3)->valuedouble,
                bars[i / 3][i % 3], 6);
        cJSON_Delete(line);
    }
    kill(process, SIGINT);
    while (fgetc(lines) != EOF)
        continue;
    (void)fclose(lines);
    waitpid(process, &status, 0);
    g_assert_cmpint(status, ==, 0);
}

/* An unplugged camera doesn't come back, so this test runs last, on a new one each time. */
static void test_unplugging(void)
{
    for (int is_dmabuf = 0; is_dmabuf < 2; is_dmabuf++) {
        g_auto(Capture) capture = {0};
        g_autofree char *line =
            g_strdup_printf("io-mode=%s ! video/x-raw,format=NV12," SMALL " ! queue ! " TO_LEVELS,
                            is_dmabuf ? "dmabuf" : "mmap");
        start(&capture, is_dmabuf ? MULTI_PLANAR : WEBCAM, line);
        for (int waits = 0; g_atomic_int_get(&capture.n_tensors) < 3; waits++, g_usleep(10000))
            g_assert_cmpint(waits, <, 3000);
        set_control(is_dmabuf ? MULTI_PLANAR : WEBCAM, "Disconnect", 1);
        g_autoptr(GstMessage) error = wait_for(&capture, GST_MESSAGE_ERROR);
        g_assert_cmpstr(GST_MESSAGE_SRC_NAME(error), ==, "camera");
        gst_element_set_state(capture.pipeline, GST_STATE_NULL);
        check_bars(&capture);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    gst_init(&argc, &argv);
    for (int device = WEBCAM; device <= S_VIDEO; device++)
        set_control(device, "OSD Text Mode", 2);
    g_test_add_data_func("/single-planar-formats", GINT_TO_POINTER(WEBCAM), test_formats);
    g_test_add_data_func("/multi-planar-formats", GINT_TO_POINTER(MULTI_PLANAR), test_formats);
    g_test_add_func("/memory", test_memory);
    g_test_add_func("/colorimetry", test_colorimetry);
    g_test_add_func("/interlaced", test_interlaced);
    g_test_add_func("/choice-of-mode", test_choice_of_mode);
    g_test_add_func("/nninfer", test_nninfer_takes_a_fast_mode);
    g_test_add_func("/command", test_the_command_takes_fast_modes);
    g_test_add_func("/unplugging", test_unplugging);
    return g_test_run();
}
