// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the gst-check suites share. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/video/video.h>
#include <math.h>

#include "tests/support/camera.h"
#include "tests/support/rig.h"

/* Defines main() for these tests. */
#define SUITE(name, ...)                                                                           \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        gst_check_init(&argc, &argv);                                                              \
        camera_register();                                                                         \
        Suite *suite = suite_create(name);                                                         \
        TCase *tests = tcase_create(name);                                                         \
        suite_add_tcase(suite, tests);                                                             \
        __VA_ARGS__;                                                                               \
        return gst_check_run_suite(suite, name, __FILE__);                                         \
    }
#define ADD(test) tcase_add_test(tests, test)
#define ADD_EACH(test, cases) tcase_add_loop_test(tests, test, 0, G_N_ELEMENTS(cases))

static inline void assert_contains(const char *text, const char *part)
{
    fail_unless(text && strstr(text, part), "\"%s\" lacks \"%s\"", GST_STR_NULL(text), part);
}

static inline void assert_message(GstBus *bus, GstMessageType type, const char *part)
{
    g_autofree char *text = rig_message(bus, type);
    if (part)
        assert_contains(text, part);
    else
        fail_if(text, "unexpected: %s", text);
}

/* The pad's caps have all of these fields. */
static inline void assert_caps(GstPad *pad, const char *fields)
{
    g_autofree char *text = g_strconcat("other/tensors,", fields, NULL);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad), expected = gst_caps_from_string(text);
    g_autofree char *found = gst_caps_to_string(caps);
    fail_unless(caps && gst_caps_is_subset(caps, expected), "%s lacks %s", found, fields);
}

/* Takes ownership of the buffer. */
static inline void assert_floats_at(GstBuffer *taken, const float *expected, size_t count)
{
    g_autoptr(GstBuffer) buffer = taken;
    fail_unless(buffer && gst_buffer_get_size(buffer) == count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        float value = 0;
        gst_buffer_extract(buffer, i * sizeof value, &value, sizeof value);
        fail_unless(fabsf(value - expected[i]) < 1e-4, "item %zu is %g, not %g", i, value,
                    expected[i]);
    }
}
#define assert_floats(buffer, ...)                                                                 \
    assert_floats_at(buffer, (const float[]){__VA_ARGS__},                                         \
                     sizeof((const float[]){__VA_ARGS__}) / sizeof(float))

static inline GstBuffer *at_time(GstBuffer *buffer, int milliseconds)
{
    GST_BUFFER_PTS(buffer) = milliseconds * GST_MSECOND;
    GST_BUFFER_DURATION(buffer) = 10 * GST_MSECOND;
    return buffer;
}

/* GStreamer's tee refuses an event that arrives while it stops, and the source or queue before it
 * reports that as an error. This excuses the refusal, so that no error need be excused. */
static inline gboolean handle_tee_event(GstPad *pad, GstObject *tee, GstEvent *event)
{
    GstPadEventFunction own_handler = (GstPadEventFunction)pad->eventdata;
    gboolean is_handled = own_handler(pad, tee, event);
    GST_OBJECT_LOCK(tee);
    gboolean is_stopping = GST_STATE_TARGET(tee) < GST_STATE_PAUSED;
    GST_OBJECT_UNLOCK(tee);
    return is_handled || is_stopping;
}

/* A tee in the line should be named `t`. */
static inline GstElement *launch(const char *line)
{
    g_autoptr(GError) error = NULL;
    GstElement *pipeline = gst_parse_launch(line, &error);
    fail_if(error, "%s", error ? error->message : "");
    g_autoptr(GstElement) tee =
        GST_IS_BIN(pipeline) ? gst_bin_get_by_name(GST_BIN(pipeline), "t") : NULL;
    if (tee && g_str_equal(G_OBJECT_TYPE_NAME(tee), "GstTee")) {
        GstPad *pad = tee->sinkpads->data;
        gst_pad_set_event_function_full(pad, handle_tee_event, (gpointer)pad->eventfunc, NULL);
    }
    return gst_object_ref_sink(pipeline);
}

/* Plays to the end, and gives the first error's text, or NULL. The pipeline is left playing. */
static inline char *play(GstElement *pipeline)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end =
        gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        gst_message_parse_error(end, &error, NULL);
    return error ? g_strdup(error->message) : NULL;
}

static inline void assert_plays(GstElement *pipeline)
{
    g_autofree char *error = play(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    fail_if(error, "%s", error);
}

static inline void assert_prerolls(GstElement *pipeline)
{
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    if (gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND) == GST_STATE_CHANGE_SUCCESS)
        return;
    assert_message(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR, NULL);
    ck_abort_msg("the pipeline doesn't preroll");
}

/* Stops the pipeline and checks that no error was posted. */
static inline void assert_stops(GstElement *pipeline, GstState state)
{
    assert_message(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR, NULL);
    fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_READY),
                           GST_STATE_CHANGE_SUCCESS);
    assert_message(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR, NULL);
    gst_element_set_state(pipeline, state);
}

/* Returns a borrowed reference. */
static inline gpointer named(GstElement *pipeline, const char *name)
{
    GstElement *element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    gst_object_unref(element);
    return element;
}

/* On the source pad of the element of this name. */
static inline void add_buffer_probe(GstElement *pipeline, const char *name,
                                    GstPadProbeCallback probe, gpointer data)
{
    gst_pad_add_probe(GST_ELEMENT(named(pipeline, name))->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
                      probe, data, NULL);
}

static inline gboolean has_event(GstHarness *harness, GstEventType type)
{
    gboolean found = FALSE;
    for (GstEvent *event; (event = gst_harness_try_pull_event(harness)); gst_event_unref(event))
        found |= GST_EVENT_TYPE(event) == type;
    return found;
}
