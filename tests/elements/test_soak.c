// SPDX-License-Identifier: LGPL-2.1-or-later
/* Many frames and many restarts lose no frame, memory or file descriptor. NN_SOAK=full runs a
 * million frames and a thousand restarts, and otherwise it is a twentieth of that. */
#include <malloc.h>

#include "tests/support/suite.h"

#define CAMERA VIDEO("NV12", 16, 16)
#define WORK                                                                                       \
    " ! " CAMERA " ! nnconvert width=8 height=8 ! queue max-size-buffers=4 ! "                     \
    "nnbatchnorm statistics=running emit-stats=true ! nnbatch frames=2 ! nnunbatch ! "             \
    "nnsoftmax ! fakesink name=sink signal-handoffs=true"
#define TRACKING                                                                                   \
    " ! " CAMERA " ! nntrack max-lost-time=100000000 ! tee name=t "                                \
    "! nnconvert regions=true width=4 height=4 ! nnreshape shape=1,-1 ! a.tensors "                \
    "t. ! nnattach name=a task=embed post-messages=false ! nntrack ! fakesink name=sink "          \
    "signal-handoffs=true"
#define COUNTING                                                                                   \
    " ! " CAMERA " ! nntrack max-lost-time=100000000 ! nnzones lines=a=0.5,0,0.5,1 "               \
    "zones=b=0,0,0.5,0,0.5,1,0,1 ignore=0.8,0,1,0,1,1,0.8,1 ! tee name=t ! fakesink name=sink "    \
    "signal-handoffs=true async=false t. ! identity drop-probability=0.5 ! nnjson "                \
    "events-only=true "                                                                            \
    "! fakesink async=false"
/* Room for the pools to reach their depth. A leak of one small block a frame is far over it. */
#define SLACK_BYTES (64 << 10)

typedef struct {
    gint64 bytes;
    int descriptors;
} Use;

typedef struct {
    int seen, measure_at[2];
    Use use[2];
} Watch;

static Use measure(void)
{
    struct mallinfo2 heap = mallinfo2();
    Use use = {(gint64)(heap.uordblks + heap.hblkhd)};
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    while (g_dir_read_name(descriptors))
        use.descriptors++;
    return use;
}

static void on_output(GstElement *sink, GstBuffer *buffer, GstPad *pad, Watch *watch)
{
    watch->seen++;
    for (int i = 0; i < 2; i++)
        if (watch->seen == watch->measure_at[i])
            watch->use[i] = measure();
}

/* The track of the last of its kind has ended by then, so new tracks never stop coming. */
static GstPadProbeReturn add_object(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    static const char *const types[] = {"a", "b", "c", "d", "e", "f", "g"};
    GstBuffer *frame = gst_buffer_make_writable(info->data);
    guint64 number = GST_BUFFER_OFFSET(frame);
    gst_buffer_add_video_region_of_interest_meta(frame, types[number % G_N_ELEMENTS(types)],
                                                 number % 4 * 4, 0, 4, 4);
    info->data = frame;
    return GST_PAD_PROBE_OK;
}

static void soak(const char *work, int frames, int starts)
{
    g_autofree char *line =
        g_strdup_printf("videotestsrc name=camera num-buffers=%d%s", frames, work);
    g_autoptr(GstElement) pipeline = launch(line);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    Watch watch = {0, {frames * (starts / 5) + frames / 2, frames * starts - frames / 10}};
    g_signal_connect(sink, "handoff", G_CALLBACK(on_output), &watch);
    if (strstr(work, "nntrack"))
        add_buffer_probe(pipeline, "camera", add_object, NULL);
    for (int i = 0; i < starts; i++) {
        fail_if(play(pipeline));
        gst_element_set_state(pipeline, GST_STATE_NULL);
    }
    g_print("%d frames, %d starts: %+" G_GINT64_FORMAT " bytes, %+d descriptors\n", watch.seen,
            starts, watch.use[1].bytes - watch.use[0].bytes,
            watch.use[1].descriptors - watch.use[0].descriptors);
    fail_unless_equals_int(watch.seen, frames * starts);
    fail_unless(watch.use[0].bytes > 0 && watch.use[1].bytes < watch.use[0].bytes + SLACK_BYTES);
    fail_unless_equals_int(watch.use[1].descriptors, watch.use[0].descriptors);
}

static int share(int full)
{
    return g_strcmp0(g_getenv("NN_SOAK"), "full") == 0 ? full : full / 20;
}

GST_START_TEST(test_frames)
{
    soak(WORK, share(1000000), 1);
}
GST_END_TEST

GST_START_TEST(test_restarts)
{
    soak(WORK, 20, share(1000));
}
GST_END_TEST

GST_START_TEST(test_tracks)
{
    soak(TRACKING, share(200000), 1);
}
GST_END_TEST

GST_START_TEST(test_zones)
{
    soak(COUNTING, share(200000), 1);
}
GST_END_TEST

SUITE("soak", tcase_set_timeout(tests, 1200), ADD(test_frames), ADD(test_restarts),
      ADD(test_tracks), ADD(test_zones))
