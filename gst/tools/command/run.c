// SPDX-License-Identifier: LGPL-2.1-or-later
/* gst-nn run: runs models on photos, folders, videos, cameras and RTSP streams. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "gst/tools/command/analysis.h"
#include "gst/tools/command/commands.h"
#include "gst/tools/command/console.h"
#include "gst/tools/command/launch.h"
#include "gst/tools/command/outputs.h"

#define PROGRESS_DELAY G_TIME_SPAN_SECOND
#define PROGRESS_PERIOD (250 * G_TIME_SPAN_MILLISECOND)
/* As a shell reports a command that a signal has ended. */
#define EXIT_FOR_SIGNAL(number) (128 + (number))

/* It is global for the signal handler's sake. */
static GstNnJob job = {.draws = TRUE, .timeout = 10, .video_percent = -1};

static NnStatus parse_options(int argc, char **argv, NnError *error)
{
    /* As file names, the values stay the bytes that were typed, in any locale. */
    const GOptionEntry entries[] = {
        {"model", 'm', 0, G_OPTION_ARG_FILENAME_ARRAY, &job.models,
         "A model and its settings. Repeat it to run several in turn", "'MODEL [SETTING...]'"},
        {"then", 't', 0, G_OPTION_ARG_FILENAME_ARRAY, &job.further_elements,
         "Elements to put after the models, such as nnzones or nnblur", "'LAUNCH TEXT'"},
        {"events", 'e', 0, G_OPTION_ARG_NONE, &job.prints_events_only,
         "Print a line for each event, and none for the frames"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &job.output,
         "Save the drawn pictures or video in this file or folder", "PATH"},
        {"show", 's', 0, G_OPTION_ARG_NONE, &job.shows, "Show them in a window"},
        {"no-draw", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &job.draws,
         "Save or show the frames without drawing the results"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &job.timeout,
         "Wait this long for an input to start, and for each RTSP frame (10)", "SECONDS"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job.arguments},
        {NULL},
    };
    g_autoptr(GOptionContext) options = g_option_context_new("-m 'MODEL [SETTING...]' INPUT...");
    g_autoptr(GError) reason = NULL;
    g_option_context_set_summary(
        options,
        "Runs the models on each input, and prints a line of JSON for each photo or frame.\n"
        "An input is a photo, a video, a folder of those, a camera such as /dev/video0, or an\n"
        "rtsp:// address. MODEL is an .onnx or .tflite file, or its folder. A setting is one of\n"
        "nninfer's properties, as in classes=person or decode::iou=0.6.");
    g_option_context_set_description(
        options,
        "Examples:\n"
        "  gst-nn run -m \"$(gst-nn-fetch ssd-mobilenet)\" photos/ --output annotated/\n"
        "  gst-nn run -m 'yolo11n.onnx classes=person' rtsp://camera.example/stream \\\n"
        "      --then 'nnzones lines=door=0.5,1,0.5,0' --events\n\n"
        "The exit status is 1 if a model or any input failed, and 2 for a wrong command line.");
    g_option_context_add_main_entries(options, entries, NULL);
    g_option_context_add_group(options, gst_init_get_option_group());
    if (!g_option_context_parse(options, &argc, &argv, &reason))
        return nn_invalid(error, "%s", reason->message);
    if (!job.models)
        return nn_invalid(error, "name a model, as in gst-nn run -m yolo11n.onnx photo.jpg");
    if (!job.arguments)
        return nn_invalid(error, "name a photo, a folder, a video, a camera or an rtsp:// address");
    if (!(job.timeout > 0))
        return nn_invalid(error, "--timeout %g must be over 0 seconds", job.timeout);
    return NN_OK;
}

/* autovideosink chooses once, here, since it tries sinks that aren't safe to open on several
 * threads. With no display, it would quietly use a stand-in that shows nothing. */
static NnStatus choose_video_sink(NnError *error)
{
    g_autoptr(GstElement) sink = NULL;
    NN_TRY(gst_nn_parse_launch("autovideosink", &sink, error));
    gboolean opens = gst_element_set_state(sink, GST_STATE_READY) != GST_STATE_CHANGE_FAILURE;
    g_autoptr(GObject) chosen = gst_child_proxy_get_child_by_index(GST_CHILD_PROXY(sink), 0);
    if (opens && chosen && !g_str_equal(GST_OBJECT_NAME(chosen), "fake-video-sink"))
        job.video_sink = GST_OBJECT_NAME(gst_element_get_factory(GST_ELEMENT(chosen)));
    gst_element_set_state(sink, GST_STATE_NULL);
    return job.video_sink
               ? NN_OK
               : nn_invalid(error, "--show: no window can be opened. It needs a display, and a "
                                   "video sink such as gstreamer1.0-x's");
}

/* Finds what is wrong with the command line, before any model is loaded or file is written. */
static NnStatus check_options(GstElement *models, NnError *error)
{
    g_autoptr(GstElement) further = NULL;
    for (guint i = 0; job.models[i]; i++) {
        g_autoptr(GstElement) infer = NULL;
        NN_TRY(gst_nn_job_make_model(&job, i, &infer, error));
        g_autoptr(GstElement) namesake =
            gst_bin_get_by_name(GST_BIN(models), GST_OBJECT_NAME(infer));
        if (namesake)
            return nn_invalid(error, "two models are named %s", GST_OBJECT_NAME(infer));
        gst_bin_add(GST_BIN(models), infer);
    }
    NN_TRY(gst_nn_job_make_further_elements(&job, &further, error));
    if (job.draws && (job.output || job.shows) && !gst_nn_has_element("nnoverlay"))
        return nn_fail(error, NN_NOT_FOUND,
                       "drawing needs nnoverlay: install gstreamer1.0-nn-overlay, or build with "
                       "libpango1.0-dev");
    return job.shows ? choose_video_sink(error) : NN_OK;
}

/* These elements see no frame. They keep the shared models loaded from one input to the next. */
static NnStatus load_models(GstElement *models, NnError *error)
{
    if (gst_element_set_state(models, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE)
        return NN_OK;
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(models), GST_MESSAGE_ERROR);
    return gst_nn_fail_with_message(message, error);
}

/* A later signal ends the process at once. One that follows closely doesn't, since timeout(1) sends
 * each signal twice. */
static void request_stop(int number)
{
    static gint first_time;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    g_atomic_int_compare_and_exchange(&first_time, 0, (gint)now.tv_sec);
    g_atomic_int_set(&job.stop_signal, number);
    if (now.tv_sec - g_atomic_int_get(&first_time) >= 2)
        _exit(EXIT_FOR_SIGNAL(number));
}

static void catch_signals(void)
{
    const struct sigaction stop = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    /* nohup has set it to be ignored. */
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &stop, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
}

static void run_files(const GPtrArray *files)
{
    GstNnInput **inputs = (GstNnInput **)files->pdata;
    for (guint i = 0, n = 0; i < files->len && !gst_nn_job_is_stopping(&job); i += MAX(n, 1)) {
        for (n = 0; i + n < files->len && inputs[i + n]->kind == GST_NN_INPUT_PHOTO;)
            n++;
        if (n)
            gst_nn_run_photos(&job, inputs + i, n);
        else
            gst_nn_run_video(&job, inputs[i]);
    }
}

/* Runs a list of files in order, or one live input. */
static void run_task(gpointer data, gpointer finished)
{
    GPtrArray *inputs = data;
    if (gst_nn_input_is_live(inputs->pdata[0]))
        gst_nn_run_video(&job, inputs->pdata[0]);
    else
        run_files(inputs);
    g_async_queue_push(finished, inputs);
}

static void show_progress(guint n_files, gint64 elapsed)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int percent = g_atomic_int_get(&job.video_percent), n_frames = g_atomic_int_get(&job.n_frames);
    if (n_files > 1)
        g_string_append_printf(text, "%d of %u files, ", g_atomic_int_get(&job.n_files_done),
                               n_files);
    if (percent >= 0)
        g_string_append_printf(text, "%d%% of the video, ", percent);
    if (n_frames)
        g_string_append_printf(text, "frame %u, ", (guint)n_frames);
    g_string_append_printf(text, "%d s", (int)(elapsed / G_TIME_SPAN_SECOND));
    gst_nn_show_progress(text->str);
}

/* Live inputs run at the same time, beside the files. Returns whether every file was finished. */
static gboolean run_inputs(void)
{
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GPtrArray *files = g_ptr_array_new();
    g_ptr_array_add(tasks, files);
    for (guint i = 0; i < job.inputs->len; i++) {
        GstNnInput *input = job.inputs->pdata[i];
        if (input->has_failed)
            continue;
        if (gst_nn_input_is_live(input))
            g_ptr_array_add(tasks, g_ptr_array_new());
        g_ptr_array_add(gst_nn_input_is_live(input) ? tasks->pdata[tasks->len - 1] : files, input);
    }
    GThreadPool *threads = g_thread_pool_new(run_task, finished, -1, FALSE, NULL);
    guint n_running = 0;
    for (guint i = files->len ? 0 : 1; i < tasks->len; i++, n_running++)
        g_thread_pool_push(threads, tasks->pdata[i], NULL);
    for (gint64 start = g_get_monotonic_time(); n_running;) {
        n_running -= g_async_queue_timeout_pop(finished, PROGRESS_PERIOD) != NULL;
        gint64 elapsed = g_get_monotonic_time() - start;
        if (elapsed > PROGRESS_DELAY && isatty(STDERR_FILENO))
            show_progress(files->len, elapsed);
    }
    g_thread_pool_free(threads, FALSE, TRUE);
    gst_nn_show_progress(NULL);
    return (guint)job.n_files_done == files->len;
}

static guint count_failures(void)
{
    guint n_failed = 0;
    for (guint i = 0; i < job.inputs->len; i++)
        n_failed += ((GstNnInput *)job.inputs->pdata[i])->has_failed;
    return n_failed;
}

static int run(GstElement *models)
{
    NnError error;
    if (check_options(models, &error) != NN_OK)
        return gst_nn_exit_with(GST_NN_EXIT_USAGE, error.message);
    job.inputs = gst_nn_inputs_find((const char *const *)job.arguments);
    if (count_failures() == job.inputs->len)
        return GST_NN_EXIT_REFUSED;
    if (job.output && gst_nn_outputs_assign(job.inputs, job.output, &error) != NN_OK)
        return gst_nn_exit_with(GST_NN_EXIT_USAGE, error.message);
    if (load_models(models, &error) != NN_OK)
        return gst_nn_exit_with(GST_NN_EXIT_REFUSED, error.message);
    catch_signals();
    gboolean is_complete = run_inputs();
    guint n_failed = count_failures();
    if (n_failed && job.inputs->len > 1)
        gst_nn_say("%u of %u inputs failed", n_failed, job.inputs->len);
    if (n_failed || job.has_lost_data)
        return GST_NN_EXIT_REFUSED;
    return is_complete ? 0 : EXIT_FOR_SIGNAL(job.stop_signal);
}

int gst_nn_command_run(int argc, char **argv)
{
    NnError error;
    if (parse_options(argc, argv, &error) != NN_OK)
        return gst_nn_exit_with(GST_NN_EXIT_USAGE, error.message);
    g_autoptr(GstElement) models = gst_object_ref_sink(gst_pipeline_new(NULL));
    int status = run(models);
    gst_element_set_state(models, GST_STATE_NULL);
    return status;
}
