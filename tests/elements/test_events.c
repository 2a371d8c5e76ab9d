// SPDX-License-Identifier: LGPL-2.1-or-later
/* Each event reaches its readers exactly once, whatever happens to the frames. */
#include <cJSON.h>
#include <gst/app/gstappsink.h>

#include "gst/nn/nn.h"
#include "tests/support/suite.h"

#define SOURCE                                                                                     \
    "videotestsrc name=source num-buffers=200 pattern=black ! "                                    \
    "video/x-raw,format=I420,width=160,height=80,"                                                 \
    "framerate=10/1 ! identity name=plant "
#define ZONES " ! nnzones name=zones lines=door=0.5,1,0.5,0 zones=mat=0.3,0,0.7,0,0.7,1,0.3,1 "
#define LINES " ! nnjson events-only=true ! appsink name=out sync=false "

static int frame_number(GstBuffer *frame)
{
    return (int)(GST_BUFFER_PTS(frame) / (GST_SECOND / 10));
}

/* Someone walks from left to right every six seconds. The last is on the mat as the video ends. */
static void plant_walker(GstNnEditor *editor, GstBuffer *frame, gpointer unused)
{
    int step = frame_number(frame) % 60;
    g_autofree char *label = g_strdup_printf("walker %d", frame_number(frame) / 60);
    if (step < 35)
        gst_nn_editor_add_object(editor, -1, label, -1, 1, 4 * step, 20, 20, 40, NULL);
    if (step % 20 == 19)
        gst_nn_editor_add_event(editor, -1, "bell", label, NULL, GST_CLOCK_TIME_NONE, NULL);
}

static void edit_at(GstElement *pipeline, const char *name, GstNnEditFunc edit, gpointer data)
{
    gst_nn_edit_frames(GST_ELEMENT(named(pipeline, name))->srcpads->data, name, edit, data, NULL);
}

static GstElement *launch_walk(const char *rest)
{
    g_autofree char *line = g_strconcat(SOURCE, rest, NULL);
    GstElement *pipeline = launch(line);
    edit_at(pipeline, "plant", plant_walker, NULL);
    return pipeline;
}

static void append_line(GstElement *sink, GstBuffer *line, GstPad *pad, gpointer text)
{
    GstMapInfo map;
    gst_buffer_map(line, &map, GST_MAP_READ);
    g_string_append_len(text, (char *)map.data, (gssize)map.size);
    gst_buffer_unmap(line, &map);
}

/* All that has reached the sink. */
static char *take_text(GstElement *pipeline)
{
    GString *text = g_string_new(NULL);
    for (GstSample *sample; (sample = gst_app_sink_try_pull_sample(named(pipeline, "out"), 0));
         gst_sample_unref(sample)) {
        append_line(NULL, gst_sample_get_buffer(sample), NULL, text);
    }
    return g_string_free(text, FALSE);
}

/* Plays to the end, though the sink's samples are yet to be taken. */
static char *text_of(GstElement *pipeline)
{
    g_object_set(named(pipeline, "out"), "wait-on-eos", FALSE, NULL);
    g_autofree char *error = play(pipeline);
    fail_if(error, "%s", error);
    char *text = take_text(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return text;
}

static char *run_walk(const char *rest)
{
    g_autoptr(GstElement) pipeline = launch_walk(rest);
    return text_of(pipeline);
}

static char *without(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

static int count_of(const char *text, const char *part)
{
    g_auto(GStrv) pieces = g_strsplit(text, part, -1);
    return *text ? (int)g_strv_length(pieces) - 1 : 0;
}

/* Each track has one start and then one end, and is in the zone or not. Returns how many there are.
 */
static int assert_paired(const char *text)
{
    enum { UNKNOWN, OUTSIDE, INSIDE, ENDED } states[100] = {UNKNOWN};
    static const struct {
        const char *type;
        int before, after;
    } steps[] = {{"start", UNKNOWN, OUTSIDE},
                 {"enter", OUTSIDE, INSIDE},
                 {"leave", INSIDE, OUTSIDE},
                 {"end", OUTSIDE, ENDED}};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        cJSON *event = cJSON_Parse(*line);
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            if (!g_str_equal(cJSON_GetObjectItem(event, "type")->valuestring, steps[i].type))
                continue;
            int track = cJSON_GetObjectItem(event, "track")->valueint;
            fail_unless(track < 100 && (int)states[track] == steps[i].before, "%s in\n%s", *line,
                        text);
            states[track] = steps[i].after;
        }
        cJSON_Delete(event);
    }
    int n_ended = 0;
    for (int track = 0; track < 100; track++) {
        fail_unless(states[track] == UNKNOWN || states[track] == ENDED, "%d in\n%s", track, text);
        n_ended += states[track] == ENDED;
    }
    return n_ended;
}

static const struct {
    const char *launch;
    gboolean changes_times;
} droppers[] = {
    {"identity drop-probability=0.8"},
    {"identity drop-probability=0.8 ! videoflip video-direction=90r ! videoscale ! "
     "video/x-raw,width=40,height=80 ! nntrack ! identity drop-probability=0.5"},
    {"queue leaky=downstream max-size-buffers=1 ! identity sleep-time=5000"},
    {"queue leaky=upstream max-size-buffers=1 ! identity sleep-time=5000"},
    {"videorate ! video/x-raw,framerate=1/1", TRUE},
    {"videorate ! video/x-raw,framerate=25/1 ! identity drop-probability=0.5", TRUE},
    {"compositor ! video/x-raw,framerate=2/1 ! identity drop-probability=0.5", TRUE},
};

GST_START_TEST(test_dropped_frames_lose_no_event)
{
    g_autofree char *line =
        g_strconcat("! nntrack" ZONES "! ", droppers[__i__].launch, LINES, NULL);
    g_autofree char *all = run_walk("! nntrack" ZONES LINES), *found = run_walk(line);
    fail_unless_equals_int(assert_paired(all), 4);
    fail_unless_equals_int(count_of(all, "bell"), 10);
    fail_unless_equals_int(count_of(all, "cross"), 4);
    const char *ignored = droppers[__i__].changes_times ? ",\"time\":[0-9.]+" : "^$";
    g_autofree char *expected = without(ignored, all), *got = without(ignored, found);
    fail_unless_equals_string(got, expected);
}
GST_END_TEST

GST_START_TEST(test_zones_hear_of_every_end)
{
    g_autofree char *line = g_strconcat("! nntrack ! ", droppers[__i__].launch, ZONES LINES, NULL);
    g_autofree char *found = run_walk(line);
    fail_unless_equals_int(assert_paired(found), 4);
    fail_unless_equals_int(count_of(found, "bell"), 10);
}
GST_END_TEST

static GstPadProbeReturn pass_only(GstPad *pad, GstPadProbeInfo *info, gpointer number)
{
    return frame_number(info->data) == GPOINTER_TO_INT(number) ? GST_PAD_PROBE_OK
                                                               : GST_PAD_PROBE_DROP;
}

GST_START_TEST(test_a_later_frame_has_them_with_their_own_times)
{
    g_autoptr(GstElement) pipeline =
        launch_walk("! nntrack" ZONES "! nnjson ! appsink name=out sync=false");
    add_buffer_probe(pipeline, "zones", pass_only, GINT_TO_POINTER(15));
    g_autofree char *text = text_of(pipeline);
    fail_unless_equals_int(count_of(text, "\n"), 1);
    assert_contains(
        text,
        "\"events\":[{\"type\":\"start\",\"track\":1,\"label\":\"walker 0\",\"time\":0},{\"type"
        "\":\"enter\",\"name\":\"mat\",\"track\":1,\"label\":\"walker 0\",\"time\":1}]");
}
GST_END_TEST

static GstPadProbeReturn add_date(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    g_autoptr(GstCaps) reference = gst_caps_new_empty_simple("timestamp/x-unix");
    GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
    gst_buffer_add_reference_timestamp_meta(
        frame, reference, GST_BUFFER_PTS(frame) + 60 * GST_SECOND, GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(test_an_app_s_events_on_the_last_frames_arrive)
{
    g_autoptr(GstElement) pipeline = launch_walk("! identity name=dropper" LINES);
    add_buffer_probe(pipeline, "source", add_date, NULL);
    add_buffer_probe(pipeline, "dropper", pass_only, GINT_TO_POINTER(30));
    g_autofree char *text = text_of(pipeline);
    fail_unless_equals_int(count_of(text, "bell"), 10);
    assert_contains(text, "\"time\":1.9,\"utc\":\"1970-01-01T00:01:01.900Z\"}\n");
    assert_contains(text, "\"time\":19.9,\"utc\":\"1970-01-01T00:01:19.900Z\"}\n");
}
GST_END_TEST

GST_START_TEST(test_an_app_asks_for_what_it_has_missed)
{
    g_autoptr(GstElement) pipeline = launch_walk("! nntrack" ZONES "! appsink name=out sync=false");
    g_autoptr(GString) types = g_string_new(NULL);
    g_autoptr(GstNnResults) earlier = NULL;
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (int i = 0; i <= 30; i++) {
        g_autoptr(GstSample) sample = gst_app_sink_pull_sample(named(pipeline, "out"));
        if (i != 15 && i != 30)
            continue;
        g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(gst_sample_get_buffer(sample));
        g_autoptr(GPtrArray) events = gst_nn_results_get_events_since(results, earlier);
        for (guint k = 0; k < events->len; k++) {
            const GstNnEvent *event = events->pdata[k];
            g_string_append_printf(types, "%s %d, ", event->type,
                                   (int)(event->time / (GST_SECOND / 10)));
        }
        g_auto(GStrv) zones =
            gst_nn_object_get_zones(gst_nn_results_get_objects(results)->pdata[0]);
        g_autofree char *names = g_strjoinv(",", zones);
        fail_unless_equals_string(names, i == 15 ? "mat" : "");
        g_clear_pointer(&earlier, gst_nn_results_unref);
        earlier = g_steal_pointer(&results);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
    fail_unless_equals_string(types->str, "start 0, enter 10, bell 19, cross 19, leave 27, ");
}
GST_END_TEST

GST_START_TEST(test_a_compositor_renumbers_the_last_events_too)
{
    g_autoptr(GstElement) pipeline =
        launch_walk("! tee name=t ! queue ! nntrack ! compositor name=c sink_1::ypos=80" ZONES LINES
                    "t. ! queue ! nntrack ! c.");
    g_autofree char *text = text_of(pipeline);
    fail_unless_equals_int(assert_paired(text), 8);
    fail_unless_equals_int(count_of(text, "cross"), 8);
}
GST_END_TEST

/* Each flush finds frames in the queues, and some find a line waiting in the paused sink. */
GST_START_TEST(test_seeks_leave_every_event_paired)
{
    g_autoptr(GstElement) pipeline = launch_walk(
        "! nntrack ! queue max-size-buffers=9" ZONES "! queue max-size-buffers=9 ! nnjson "
        "events-only=true ! fakesink name=out sync=false signal-handoffs=true");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
    g_signal_connect(named(pipeline, "out"), "handoff", G_CALLBACK(append_line), text);
    g_object_set(named(pipeline, "source"), "num-buffers", -1, NULL);
    assert_prerolls(pipeline);
    for (int i = 0; i < 10; i++) {
        GstClockTime start = g_rand_int_range(random, 0, 30) * GST_SECOND / 10;
        fail_unless(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                     GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, 4 * GST_SECOND));
        g_usleep(g_rand_int_range(random, 0, 3000));
    }
    assert_plays(pipeline);
    fail_unless(assert_paired(text->str) > 0);
}
GST_END_TEST

GST_START_TEST(test_a_pipeline_with_no_events_prerolls)
{
    g_autoptr(GstElement) pipeline = launch("videotestsrc ! nnjson events-only=true ! fakesink");
    assert_prerolls(pipeline);
    assert_stops(pipeline, GST_STATE_NULL);
}
GST_END_TEST

/* gdppay sends a custom event as text, and gdpdepay stops at one that it can't parse. */
GST_START_TEST(test_the_custom_event_can_be_serialized)
{
    g_autoptr(Rig) rig = rig_new("nntrack", VIDEO("GRAY8", 8, 4));
    GstBuffer *frame = at_time(buffer_filled(32, 0), 0);
    gst_buffer_add_video_region_of_interest_meta(frame, "cat", 0, 0, 4, 4);
    gst_buffer_unref(rig_run(rig, frame));
    gst_harness_push_event(rig->harness, gst_event_new_eos());
    g_autoptr(GstEvent) event = NULL;
    while ((event = gst_harness_try_pull_event(rig->harness)) &&
           !gst_event_has_name(event, "nn-events"))
        gst_event_unref(event);
    fail_unless(event);
    const GstStructure *structure = gst_event_get_structure(event);
    g_autofree char *text = gst_structure_to_string(structure);
    g_autoptr(GstStructure) parsed = gst_structure_from_string(text, NULL);
    fail_unless(parsed, "%s", text);
    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(
        gst_value_get_buffer(gst_structure_get_value(structure, "buffer")));
    const GstNnEvent *end = gst_nn_results_get_events(results)->pdata[0];
    fail_unless_equals_string(end->type, "end");
}
GST_END_TEST

GST_START_TEST(test_a_stop_posts_the_last_events)
{
    g_autoptr(GstElement) pipeline = launch_walk(
        "! nntrack post-messages=true ! nnzones zones=all=0,0,1,0,1,1,0,1 post-messages=true ! "
        "fakesink");
    g_autoptr(GString) types = g_string_new(NULL);
    assert_prerolls(pipeline);
    gst_element_set_state(pipeline, GST_STATE_READY);
    for (GstMessage *message;
         (message = gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ELEMENT));
         gst_message_unref(message)) {
        const GstStructure *event = gst_message_get_structure(message);
        g_string_append_printf(types, "%s %s, ", gst_structure_get_name(event),
                               gst_structure_get_string(event, "type"));
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
    fail_unless_equals_string(types->str,
                              "nntrack start, nnzones enter, nnzones leave, nntrack end, ");
}
GST_END_TEST

static void ring_often(GstNnEditor *editor, GstBuffer *frame, gpointer unused)
{
    for (int i = 0; i < 100; i++)
        gst_nn_editor_add_event(editor, -1, "bell", NULL, NULL, GST_CLOCK_TIME_NONE, NULL);
}

GST_START_TEST(test_a_loss_past_the_limit_is_reported)
{
    g_autoptr(GstElement) pipeline =
        launch("videotestsrc num-buffers=50 ! video/x-raw,framerate=10/1 ! identity name=bell ! "
               "identity name=dropper ! nnjson events-only=true ! fakesink");
    edit_at(pipeline, "bell", ring_often, NULL);
    add_buffer_probe(pipeline, "dropper", pass_only, GINT_TO_POINTER(49));
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_WARNING | GST_MESSAGE_EOS);
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    assert_contains(warning->message, "904 events are lost");
    gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST

static char *utc_of(gboolean is_live, const char *reference, GstClockTime time)
{
    g_autoptr(Rig) rig = rig_new("nnjson", VIDEO("GRAY8", 8, 4));
    gst_harness_set_live(rig->harness, is_live);
    GstBuffer *frame = at_time(buffer_filled(32, 0), 0);
    g_autoptr(GstCaps) caps = reference ? gst_caps_from_string(reference) : NULL;
    if (caps)
        gst_buffer_add_reference_timestamp_meta(frame, caps, time, GST_CLOCK_TIME_NONE);
    g_autoptr(GstBuffer) output = rig_run(rig, frame);
    char line[256] = "";
    gst_buffer_extract(output, 0, line, sizeof line - 1);
    const char *utc = strstr(line, "\"utc\":\"");
    return utc ? g_strndup(utc + 7, strcspn(utc + 7, "\"")) : NULL;
}

GST_START_TEST(test_utc)
{
    g_autofree char *ntp = utc_of(TRUE, "timestamp/x-ntp,host=camera", 3908988800250 * GST_MSECOND),
                    *posix = utc_of(FALSE, "timestamp/x-unix", 2200000000007 * GST_MSECOND),
                    *other = utc_of(FALSE, "timestamp/x-decklink-stream", GST_SECOND);
    fail_unless_equals_string(ntp, "2023-11-14T22:13:20.250Z");
    fail_unless_equals_string(posix, "2039-09-18T23:06:40.007Z");
    fail_unless_equals_pointer(other, NULL);
}
GST_END_TEST

/* The frame takes a second to arrive, and has the time at which it was taken. */
GST_START_TEST(test_live_utc_is_from_the_clock)
{
    gint64 before = g_get_real_time();
    g_autoptr(GstElement) pipeline =
        launch("videotestsrc is-live=true num-buffers=1 ! identity sleep-time=1000000 ! nnjson ! "
               "appsink name=out sync=false");
    g_autofree char *text = text_of(pipeline);
    cJSON *line = cJSON_Parse(text);
    g_autoptr(GDateTime) date =
        g_date_time_new_from_iso8601(cJSON_GetObjectItem(line, "utc")->valuestring, NULL);
    gint64 taken = g_date_time_to_unix(date) * G_USEC_PER_SEC + g_date_time_get_microsecond(date);
    fail_unless(taken > before - G_USEC_PER_SEC / 2 && taken < g_get_real_time() - 900000, "%s",
                text);
    cJSON_Delete(line);
}
GST_END_TEST

SUITE("events", ADD_EACH(test_dropped_frames_lose_no_event, droppers),
      ADD_EACH(test_zones_hear_of_every_end, droppers),
      ADD(test_a_later_frame_has_them_with_their_own_times),
      ADD(test_an_app_s_events_on_the_last_frames_arrive),
      ADD(test_an_app_asks_for_what_it_has_missed),
      ADD(test_a_compositor_renumbers_the_last_events_too),
      tcase_add_loop_test(tests, test_seeks_leave_every_event_paired, 0, 5),
      ADD(test_a_pipeline_with_no_events_prerolls), ADD(test_the_custom_event_can_be_serialized),
      ADD(test_a_stop_posts_the_last_events), ADD(test_a_loss_past_the_limit_is_reported),
      ADD(test_utc), ADD(test_live_utc_is_from_the_clock))
