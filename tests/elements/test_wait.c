// SPDX-License-Identifier: LGPL-2.1-or-later
/* nninfer's wait. Frame n is filled with the byte n, and so is its embedding. */
#include <gst/base/gstbasesink.h>

#include "gst/base/pairing/latency.h"
#include "gst/nn/results/store.h"
#include "tests/support/numbered.h"
#include "tests/support/suite.h"

#define SIDE 16
#define LAST_FRAME 255

/* The model runs only when the test lets it, so that no test depends on timing. */
typedef struct {
    Rig *rig;
    GAsyncQueue *entered, *released;
} Bench;

static GstPadProbeReturn hold_model(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Bench *bench = data;
    g_async_queue_push(bench->entered, bench);
    g_async_queue_pop(bench->released);
    return GST_PAD_PROBE_OK;
}

static Rig *start(const char *model, const char *settings, gboolean is_live)
{
    g_autofree char *line = g_strdup_printf(
        "nninfer name=e task=embed element=\"%s ! nnreshape shape=1,-1\" %s", model, settings);
    Rig *rig = rig_new_with_input_size(line, NULL, 2);
    gst_harness_set_live(rig->harness, is_live);
    gst_harness_set_src_caps_str(rig->harness, VIDEO("GRAY8", 16, 16));
    return rig;
}

static void start_held(Bench *bench, const char *settings)
{
    *bench = (Bench){start("identity", settings, TRUE), g_async_queue_new(), g_async_queue_new()};
    g_autoptr(GObject) convert =
        gst_child_proxy_get_child_by_name(GST_CHILD_PROXY(rig_element(bench->rig)), "convert");
    gst_pad_add_probe(GST_ELEMENT(convert)->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, hold_model,
                      bench, NULL);
}

static void clear_bench(Bench *bench)
{
    rig_free(bench->rig);
    g_async_queue_unref(bench->entered);
    g_async_queue_unref(bench->released);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, clear_bench)

static GstBuffer *make_frame(int number, GstClockTime time)
{
    GstBuffer *frame = buffer_filled((gsize)SIDE * SIDE, number);
    GST_BUFFER_PTS(frame) = time;
    return frame;
}

static void push(Rig *rig, int number)
{
    ck_assert_int_eq(gst_harness_push(rig->harness, make_frame(number, number * GST_SECOND / 30)),
                     GST_FLOW_OK);
}

/* Returns the frame's number. It must have its own result, or with `status` tells which it has. */
static int pull(Rig *rig, GstNnInferenceStatus *status)
{
    g_autoptr(GstBuffer) frame = gst_harness_pull(rig->harness);
    assert_message(rig->bus, GST_MESSAGE_ERROR, NULL);
    ck_assert(frame);
    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(frame);
    gsize size = 0;
    const float *values = gst_nn_results_get_embedding(results, &size);
    if (status)
        *status = results->inference_status;
    else
        ck_assert_int_eq(results->inference_status, GST_NN_INFERRED);
    if (results->inference_status == GST_NN_INFERRED)
        ck_assert_int_eq(lrintf(255 * values[0]), frame_number(frame));
    return frame_number(frame);
}

static void count_release(gpointer count, GstMiniObject *memory)
{
    g_atomic_int_inc((gint *)count);
}

GST_START_TEST(test_a_busy_model_neither_blocks_the_camera_nor_keeps_its_frames)
{
    gint n_released = 0;
    g_auto(Bench) bench;
    start_held(&bench, "wait=true");
    push(bench.rig, 0);
    g_async_queue_pop(bench.entered);
    for (int i = 1; i <= 50; i++) {
        GstBuffer *frame = make_frame(i, i * GST_SECOND / 30);
        gst_mini_object_weak_ref(GST_MINI_OBJECT(gst_buffer_peek_memory(frame, 0)), count_release,
                                 &n_released);
        gst_harness_push(bench.rig->harness, frame);
    }
    while (g_atomic_int_get(&n_released) < 49)
        g_usleep(1000);
    ck_assert_int_eq(gst_harness_buffers_received(bench.rig->harness), 0);
    g_async_queue_push(bench.released, &bench);
    ck_assert_int_eq(pull(bench.rig, NULL), 0);
    g_async_queue_push(bench.released, &bench);
    ck_assert_int_eq(pull(bench.rig, NULL), 50);
}
GST_END_TEST

GST_START_TEST(test_the_models_time_is_reported_as_latency)
{
    g_auto(Bench) bench;
    start_held(&bench, "wait=true");
    gst_harness_set_upstream_latency(bench.rig->harness, GST_SECOND);
    /* Once the camera is three frames on, the first has left the video's queue. */
    push(bench.rig, 0);
    g_async_queue_pop(bench.entered);
    for (int i = 1; i <= 4; i++)
        push(bench.rig, i);
    g_usleep(50000);
    g_async_queue_push(bench.released, &bench);
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(bench.rig->bus, 60 * GST_SECOND, GST_MESSAGE_LATENCY);
    ck_assert(message);
    ck_assert_uint_ge(gst_harness_query_latency(bench.rig->harness), 1050 * GST_MSECOND);
    g_async_queue_push(bench.released, &bench);
    ck_assert_int_eq(pull(bench.rig, NULL), 0);
    ck_assert_int_eq(pull(bench.rig, NULL), 4);

    GstNnInferenceStatus status = GST_NN_NO_MODEL;
    g_object_set(rig_element(bench.rig), "wait", FALSE, NULL);
    push(bench.rig, 5);
    ck_assert_int_eq(pull(bench.rig, &status), 5);
    ck_assert_int_eq(status, GST_NN_NOT_INFERRED);
    ck_assert_uint_eq(gst_harness_query_latency(bench.rig->harness), GST_SECOND);
    g_async_queue_push(bench.released, &bench);
}
GST_END_TEST

GST_START_TEST(test_the_sink_gets_the_latency_though_the_app_ignores_the_bus)
{
    g_autoptr(GstElement) pipeline = gst_parse_launch(
        "videotestsrc is-live=true ! video/x-raw,width=16,height=16 ! nninfer name=e wait=true "
        "task=embed element=\"identity sleep-time=100000 ! nnreshape shape=1,-1\" "
        "! fakesink name=sink sync=true",
        NULL);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_autoptr(GstElement) infer = gst_bin_get_by_name(GST_BIN(pipeline), "e");
    gst_child_proxy_set(GST_CHILD_PROXY(infer), "convert::pixel-scale", 1.0, "convert::width", 2,
                        "convert::height", 2, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (int i = 0; gst_base_sink_get_latency(GST_BASE_SINK(sink)) < 100 * GST_MSECOND; i++) {
        ck_assert_int_lt(i, 6000);
        g_usleep(10000);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST(test_the_latency_rises_at_once_and_falls_after_a_slow_start)
{
    GstNnLatency latency = {0};
    gst_nn_latency_add_delay(&latency, 1000);
    for (int i = 0; i < 31; i++)
        gst_nn_latency_add_delay(&latency, 100 - i);
    ck_assert_uint_eq(latency.reported, 1500);
    gst_nn_latency_add_delay(&latency, 90);
    for (int i = 0; i < 100; i++)
        gst_nn_latency_add_delay(&latency, 50 + i);
    ck_assert_uint_eq(latency.reported, 150);
    gst_nn_latency_add_delay(&latency, 200);
    ck_assert_uint_eq(latency.reported, 300);
}
GST_END_TEST

GST_START_TEST(test_offline_it_changes_nothing)
{
    g_autoptr(Rig) rig = start("identity", "wait=true interval=3", FALSE);
    for (int i = 0; i < 10; i++) {
        GstNnInferenceStatus status = GST_NN_NO_MODEL;
        push(rig, i);
        ck_assert_int_eq(pull(rig, &status), i);
        ck_assert_int_eq(status, i % 3 ? GST_NN_NOT_INFERRED : GST_NN_INFERRED);
    }
}
GST_END_TEST

GST_START_TEST(test_a_still_picture_keeps_flowing)
{
    g_autoptr(Rig) rig = start("identity", "wait=true motion=true", TRUE);
    for (int i = 0; i < 10; i++) {
        GstNnInferenceStatus status = GST_NN_NO_MODEL;
        gst_harness_push(rig->harness, make_frame(7, i * GST_SECOND / 30));
        pull(rig, &status);
        ck_assert_int_eq(status, i ? GST_NN_UNCHANGED : GST_NN_INFERRED);
    }
}
GST_END_TEST

/* The model's thread counts a frame a moment after that frame may have left. */
static guint64 count_runs(Rig *rig)
{
    for (;; g_usleep(1000)) {
        g_autoptr(GstStructure) stats = NULL;
        guint64 frames = 0, runs = 0, skipped = 0;
        g_object_get(rig_element(rig), "stats", &stats, NULL);
        gst_structure_get(stats, "frames", G_TYPE_UINT64, &frames, "runs", G_TYPE_UINT64, &runs,
                          "skipped", G_TYPE_UINT64, &skipped, NULL);
        if (runs + skipped == frames)
            return runs;
    }
}

static void finish(Rig *rig)
{
    gst_harness_push_event(rig->harness, gst_event_new_eos());
    for (gboolean has_ended = FALSE; !has_ended;) {
        g_autoptr(GstEvent) event = gst_harness_pull_event(rig->harness);
        ck_assert(event);
        has_ended = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
    }
}

static GstClockTime unreliable_time(GRand *random, int number)
{
    const GstClockTime times[] = {GST_CLOCK_TIME_NONE, 0, g_rand_int(random)};
    guint choice = g_rand_int_range(random, 0, 9);
    return choice < G_N_ELEMENTS(times) ? times[choice] : (GstClockTime)number * GST_SECOND / 30;
}

GST_START_TEST(test_every_run_sends_its_frame_and_no_other_is_sent)
{
    static const char *const settings[] = {"wait=true", "wait=true interval=3",
                                           "wait=true max-load=0.3"};
    g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
    g_autoptr(Rig) rig = start("identity sleep-time=300", settings[__i__ % 3], TRUE);
    for (int i = 0; i <= LAST_FRAME; i++, g_usleep(g_rand_int_range(random, 0, 400)))
        gst_harness_push(rig->harness, make_frame(i, unreliable_time(random, i)));
    finish(rig);
    guint count = gst_harness_buffers_received(rig->harness);
    ck_assert_uint_ge(count, 1);
    ck_assert_uint_eq(count, count_runs(rig));
    for (int previous = -1; count; count--) {
        int number = pull(rig, NULL);
        ck_assert_int_gt(number, previous);
        previous = number;
    }
}
GST_END_TEST

GST_START_TEST(test_flushes_new_streams_and_new_models)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
    g_autoptr(Rig) rig = start("identity sleep-time=300", "wait=true", TRUE);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (int i = 0; i <= LAST_FRAME; i++, g_usleep(g_rand_int_range(random, 0, 400))) {
        g_autofree char *model =
            g_strdup_printf("identity sleep-time=%d ! nnreshape shape=1,-1", i);
        int event = g_rand_int_range(random, 0, 30);
        if (event == 0) {
            gst_harness_push_event(rig->harness, gst_event_new_flush_start());
            gst_harness_push_event(rig->harness, gst_event_new_flush_stop(TRUE));
        } else if (event == 1) {
            gst_harness_push_event(rig->harness, gst_event_new_stream_start(model));
        } else if (event == 2) {
            g_object_set(rig_element(rig), "element", model, NULL);
        }
        if (event < 2)
            gst_harness_push_event(rig->harness, gst_event_new_segment(&segment));
        gst_harness_push(rig->harness, make_frame(i, unreliable_time(random, i)));
    }
    /* Odd seeds stop with frames on their way. */
    for (int previous = -1; __i__ % 2 == 0 && previous < LAST_FRAME;) {
        int number = pull(rig, NULL);
        ck_assert_int_gt(number, previous);
        previous = number;
    }
    gst_element_set_state(rig->harness->element, GST_STATE_READY);
    while (gst_harness_buffers_in_queue(rig->harness))
        pull(rig, NULL);
}
GST_END_TEST

SUITE("wait", ADD(test_a_busy_model_neither_blocks_the_camera_nor_keeps_its_frames),
      ADD(test_the_models_time_is_reported_as_latency),
      ADD(test_the_sink_gets_the_latency_though_the_app_ignores_the_bus),
      ADD(test_the_latency_rises_at_once_and_falls_after_a_slow_start),
      ADD(test_offline_it_changes_nothing), ADD(test_a_still_picture_keeps_flowing),
      tcase_add_loop_test(tests, test_every_run_sends_its_frame_and_no_other_is_sent, 0, 6),
      tcase_add_loop_test(tests, test_flushes_new_streams_and_new_models, 0, 6))
