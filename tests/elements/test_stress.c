/* Eight pipelines, whose caps, properties and states change at random while they play.
 * NN_STRESS_STEPS sets how many changes each gets. */
#include <stdlib.h>

#include "tests/support/suite.h"

#define N_PIPELINES 8
#define N_SETS 4

/* White frames become k in every place, but only with all of set k, whose width is 8 k. */
static const int divisors[N_SETS] = {7, 11, 13, 17};
static const int gammas[N_SETS] = {1, 3, 9, 27}, betas[N_SETS] = {1000, 2000, 3000, 4000};

typedef struct {
    GstElement *pipeline;
    GRand *random;
    gint n_outputs, n_wrong;
} Subject;

static gboolean matches_one_set(const float *values, size_t count)
{
    size_t k = count / (3 * 8 * 8);
    for (int j = 0; j < N_SETS; j++) {
        size_t i = 0;
        while (i < count && fabsf(values[i] - (float)(k * gammas[j] + betas[j])) < 0.02F)
            i++;
        if (i == count)
            return TRUE;
    }
    return FALSE;
}

static void on_output(GstElement *sink, GstBuffer *buffer, GstPad *pad, Subject *subject)
{
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_READ);
    g_atomic_int_add(&subject->n_wrong,
                     !matches_one_set((const float *)map.data, map.size / sizeof(float)));
    gst_buffer_unmap(buffer, &map);
    g_atomic_int_inc(&subject->n_outputs);
}

static GstElement *part(const Subject *subject, const char *name)
{
    GstElement *element = gst_bin_get_by_name(GST_BIN(subject->pipeline), name);
    gst_object_unref(element);
    return element;
}

/* GStreamer's own filters refuse an event that meets their stop, and upstream then posts an error.
 * Those alone are excused, so that any error is ours. */
static gboolean excuse_a_stop(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstPadEventFunction own = g_object_get_data(G_OBJECT(pad), "own-event-function");
    return own(pad, parent, event) || !gst_pad_is_active(GST_ELEMENT(parent)->srcpads->data);
}

static void excuse_stock_filters(GstElement *pipeline)
{
    for (const GList *link = GST_BIN_CHILDREN(pipeline); link; link = link->next) {
        const char *name = GST_OBJECT_NAME(gst_element_get_factory(link->data));
        if (!g_str_equal(name, "capsfilter") && !g_str_equal(name, "tee"))
            continue;
        GstPad *pad = GST_ELEMENT(link->data)->sinkpads->data;
        g_object_set_data(G_OBJECT(pad), "own-event-function", GST_PAD_EVENTFUNC(pad));
        gst_pad_set_event_function(pad, excuse_a_stop);
    }
}

static void change_caps(const Subject *subject)
{
    static const char *const formats[] = {"NV12", "I420", "YUY2", "RGB", "BGRx", "Y444"};
    /* videotestsrc leaves a sample of YUY2 out at an odd width. */
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING,
        formats[g_rand_int_range(subject->random, 0, G_N_ELEMENTS(formats))], "width", G_TYPE_INT,
        2 * g_rand_int_range(subject->random, 1, 45), "height", G_TYPE_INT,
        g_rand_int_range(subject->random, 1, 70), "framerate", GST_TYPE_FRACTION, 30, 1, NULL);
    g_object_set(part(subject, "camera"), "caps", caps, NULL);
}

static void change_convert(const Subject *subject)
{
    int k = g_rand_int_range(subject->random, 1, N_SETS + 1);
    g_autofree char *mean = g_strdup_printf("%d", 1 - k * divisors[k - 1]);
    g_autofree char *std = g_strdup_printf("%d", divisors[k - 1]);
    g_object_set(part(subject, "convert"), "mean", mean, "width", 8 * k, "std", std, "n-threads",
                 g_rand_int_range(subject->random, 1, 4), NULL);
}

static void change_norm(const Subject *subject)
{
    int j = g_rand_int_range(subject->random, 0, N_SETS);
    g_autofree char *gamma = g_strdup_printf("%d", gammas[j]);
    g_autofree char *beta = g_strdup_printf("%d", betas[j]);
    g_object_set(part(subject, "norm"), "gamma", gamma, "beta", beta, NULL);
}

static void offer_a_bad_value(const Subject *subject)
{
    fail_unless(gst_element_get_state(subject->pipeline, NULL, NULL, 60 * GST_SECOND));
    if (GST_STATE(subject->pipeline) >= GST_STATE_PAUSED)
        g_object_set(part(subject, "norm"), "beta", "5", "gamma", "1,2", NULL);
}

static void change_state(const Subject *subject)
{
    gst_element_set_state(subject->pipeline,
                          g_rand_int_range(subject->random, GST_STATE_NULL, GST_STATE_PLAYING + 1));
}

static void flush(const Subject *subject)
{
    gst_element_get_state(subject->pipeline, NULL, NULL, 60 * GST_SECOND);
    if (GST_STATE(subject->pipeline) >= GST_STATE_PAUSED)
        gst_element_seek_simple(part(subject, "sink"), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0);
}

static void play_on(const Subject *subject)
{
    int before = g_atomic_int_get(&subject->n_outputs);
    gst_element_set_state(subject->pipeline, GST_STATE_PLAYING);
    for (int waits = 0; g_atomic_int_get(&subject->n_outputs) < before + 3; waits++) {
        g_autoptr(GstBus) bus = gst_element_get_bus(subject->pipeline);
        assert_message(bus, GST_MESSAGE_ERROR, NULL);
        fail_if(waits > 60000, "the pipeline has stalled");
        g_usleep(1000);
    }
}

static gpointer direct(gpointer data)
{
    static void (*const steps[])(const Subject *) = {change_caps,       change_convert, change_norm,
                                                     offer_a_bad_value, change_state,   flush,
                                                     play_on,           play_on};
    const Subject *subject = data;
    const char *count = g_getenv("NN_STRESS_STEPS");
    for (long i = count ? strtol(count, NULL, 10) : 60; i > 0; i--)
        steps[g_rand_int_range(subject->random, 0, G_N_ELEMENTS(steps))](subject);
    play_on(subject);
    gst_element_set_state(subject->pipeline, GST_STATE_NULL);
    return NULL;
}

GST_START_TEST(test_every_output_matches_one_whole_set)
{
#define CAMERA "videotestsrc pattern=white ! capsfilter name=camera caps-change-mode=delayed ! "
#define WORK                                                                                       \
    "nnconvert name=convert height=8 color=rgb ! queue max-size-buffers=2 ! "                      \
    "nnbatchnorm name=norm mean=0 variance=1 epsilon=0 n-threads=2 ! "
#define SINK "fakesink name=sink signal-handoffs=true"
    static const char *const lines[] = {
        CAMERA WORK SINK,
        CAMERA WORK "nnbatch ! nnunbatch ! " SINK,
        CAMERA WORK "tee name=t ! queue ! " SINK " t. ! queue ! nnsoftmax ! fakesink",
        CAMERA "tee name=t ! queue ! nnconvert width=6 height=1 color=gray ! a.tensors "
               "t. ! queue ! nnattach name=a ! " WORK SINK,
    };
    Subject subjects[N_PIPELINES];
    GThread *threads[N_PIPELINES];
    for (int i = 0; i < N_PIPELINES; i++) {
        subjects[i] = (Subject){launch(lines[i % G_N_ELEMENTS(lines)]), g_rand_new_with_seed(i)};
        g_signal_connect(part(&subjects[i], "sink"), "handoff", G_CALLBACK(on_output),
                         &subjects[i]);
        excuse_stock_filters(subjects[i].pipeline);
        change_caps(&subjects[i]);
        change_convert(&subjects[i]);
        change_norm(&subjects[i]);
    }
    for (int i = 0; i < N_PIPELINES; i++)
        threads[i] = g_thread_new("director", direct, &subjects[i]);
    for (int i = 0; i < N_PIPELINES; i++) {
        g_thread_join(threads[i]);
        fail_unless_equals_int(subjects[i].n_wrong, 0);
        gst_object_unref(subjects[i].pipeline);
        g_rand_free(subjects[i].random);
    }
}
GST_END_TEST

SUITE("stress", ADD(test_every_output_matches_one_whole_set))
