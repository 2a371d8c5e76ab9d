/* What the gst-check suites share. */
#pragma once

#include <gst/check/gstcheck.h>
#include <math.h>

#include "tests/support/rig.h"

/* Defines main() for these tests. */
#define SUITE(name, ...)                                                                           \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        gst_check_init(&argc, &argv);                                                              \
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

/* Takes the buffer. */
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

static inline GstElement *launch(const char *line)
{
    g_autoptr(GError) error = NULL;
    GstElement *pipeline = gst_parse_launch(line, &error);
    fail_if(error, "%s", error ? error->message : "");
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

static inline gboolean has_event(GstHarness *harness, GstEventType type)
{
    gboolean found = FALSE;
    for (GstEvent *event; (event = gst_harness_try_pull_event(harness)); gst_event_unref(event))
        found |= GST_EVENT_TYPE(event) == type;
    return found;
}
