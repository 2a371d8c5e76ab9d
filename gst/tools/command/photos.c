// SPDX-License-Identifier: LGPL-2.1-or-later
/* Photos go through one pipeline, each as a stream of its own, while threads decode the next. */
#include <malloc.h>

#include "gst/tools/command/analysis.h"
#include "gst/tools/command/photo_file.h"

/* Each decoded photo takes its memory until it is done, so more cores don't get more of them. */
#define MAX_DECODERS 4
#define POLL_TIME (100 * GST_MSECOND)
#define SHOW_TIME (2 * G_TIME_SPAN_SECOND)

typedef struct {
    GstNnInput *input;
    GAsyncQueue *done; /* Gets the Decoding itself. */
    GstSample *picture;
    NnError error;
} Decoding;

typedef struct {
    GstNnJob *job;
    GstNnInput **photos;
    guint n_photos;
    GstNnAnalysis analysis;
    GstPad *source;
    guint n_drawn; /* The first photos, up to the latest that was drawn. */
    guint n_done;  /* The first photos, which have been printed or have failed. */
} Batch;

static void decode(gpointer data, gpointer unused)
{
    Decoding *decoding = data;
    if (!decoding->input->has_failed)
        gst_nn_photo_read(decoding->input->name, &decoding->picture, &decoding->error);
    g_async_queue_push(decoding->done, decoding);
}

static void free_decoding(gpointer data)
{
    Decoding *decoding = data;
    g_clear_pointer(&decoding->picture, gst_sample_unref);
    g_async_queue_unref(decoding->done);
    g_free(decoding);
}

static void mark_done(Batch *self, guint n_done)
{
    if (n_done <= self->n_done)
        return;
    g_atomic_int_add(&self->job->n_files_done, (gint)(n_done - self->n_done));
    self->n_done = n_done;
}

static void save(GstNnInput *photo, GstPad *pad, GstBuffer *frame)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autoptr(GstSample) picture = gst_sample_new(frame, caps, NULL, NULL);
    NnError error;
    if (gst_nn_photo_save(picture, photo->output, &error) == NN_OK)
        return;
    gst_nn_input_fail(photo, error.message);
    g_clear_pointer(&photo->output, g_free);
}

/* A stream's id is its photo's index. */
static GstPadProbeReturn note_drawn(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Batch *self = data;
    g_autofree char *id = gst_pad_get_stream_id(pad);
    guint64 index = 0;
    if (!id || !g_ascii_string_to_unsigned(id, 10, 0, self->n_photos - 1, &index, NULL)) {
        GST_ELEMENT_ERROR(self->analysis.pipeline, STREAM, FAILED,
                          ("an element of --then starts a stream of its own, so the results can't "
                           "be matched to their photos"),
                          (NULL));
        return GST_PAD_PROBE_DROP;
    }
    GstNnInput *photo = self->photos[index];
    self->analysis.input = photo;
    if (photo->output)
        save(photo, pad, gst_pad_probe_info_get_buffer(info));
    self->n_drawn = index + 1;
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn note_printed(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Batch *self = data;
    if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) ||
        GST_EVENT_TYPE(gst_pad_probe_info_get_event(info)) == GST_EVENT_GAP)
        mark_done(self, self->n_drawn);
    return GST_PAD_PROBE_OK;
}

static void leave_on_screen(GstNnJob *job)
{
    gint64 end = g_get_monotonic_time() + SHOW_TIME;
    while (g_get_monotonic_time() < end && !gst_nn_job_is_stopping(job))
        g_usleep(GST_TIME_AS_USECONDS(POLL_TIME));
}

/* Pushes the photos in order, and ends the stream. It stands in for a source element's task. */
static gpointer feed(gpointer data)
{
    Batch *self = data;
    guint n_decoders = MIN(g_get_num_processors(), MAX_DECODERS), n_queued = 0;
    GThreadPool *decoders = g_thread_pool_new(decode, NULL, (int)n_decoders, FALSE, NULL);
    GQueue ahead = G_QUEUE_INIT;
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0;
         i < self->n_photos && flow == GST_FLOW_OK && !gst_nn_job_is_stopping(self->job); i++) {
        for (; n_queued < MIN(i + n_decoders, self->n_photos); n_queued++) {
            Decoding *next = g_new(Decoding, 1);
            *next = (Decoding){.input = self->photos[n_queued], .done = g_async_queue_new()};
            g_queue_push_tail(&ahead, next);
            g_thread_pool_push(decoders, next, NULL);
        }
        Decoding *decoding = g_queue_pop_head(&ahead);
        g_async_queue_pop(decoding->done);
        g_autofree char *id = g_strdup_printf("%u", i);
        if (decoding->picture)
            flow = gst_nn_push_picture(self->source, id, decoding->picture);
        else if (!decoding->input->has_failed)
            gst_nn_input_fail(decoding->input, decoding->error.message);
        if (decoding->picture && self->job->shows)
            leave_on_screen(self->job);
        free_decoding(decoding);
    }
    g_thread_pool_free(decoders, TRUE, TRUE);
    g_queue_clear_full(&ahead, free_decoding);
    GstElement *pipeline = self->analysis.pipeline;
    if (flow < GST_FLOW_EOS)
        GST_ELEMENT_FLOW_ERROR(pipeline, flow);
    else if (gst_pad_has_current_caps(self->source))
        gst_pad_push_event(self->source, gst_event_new_eos());
    else
        gst_bus_post(GST_ELEMENT_BUS(pipeline), gst_message_new_eos(NULL));
    return NULL;
}

static NnStatus run_batch(Batch *self, NnError *error)
{
    g_autoptr(GstPad) source = gst_object_ref_sink(gst_pad_new("photos", GST_PAD_SRC));
    g_autoptr(GstMessage) message = NULL;
    NN_TRY(gst_nn_analysis_start(&self->analysis, self->job, self->photos[0], error));
    self->source = source;
    gst_pad_add_probe(self->analysis.drawn, GST_PAD_PROBE_TYPE_BUFFER, note_drawn, self, NULL);
    gst_pad_add_probe(self->analysis.printed,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note_printed,
                      self, NULL);
    gst_pad_set_active(source, TRUE);
    gst_pad_link_full(source, self->analysis.sink, GST_PAD_LINK_CHECK_NOTHING);
    GThread *feeder = g_thread_new("photos", feed, self);
    while (!message)
        message = gst_nn_analysis_wait(&self->analysis, GST_CLOCK_TIME_NONE);
    gst_element_set_state(self->analysis.pipeline, GST_STATE_NULL);
    g_thread_join(feeder);
    NN_TRY(gst_nn_analysis_judge(&self->analysis, message, error));
    if (!gst_nn_job_is_stopping(self->job))
        mark_done(self, self->n_photos);
    return NN_OK;
}

/* glibc would give each large photo's memory back to the kernel, and fault it in again. */
static void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    if (mallopt(M_MMAP_THRESHOLD, 32 << 20))
        mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

/* Several photos are under way when an element fails. So they then run one at a time, until one
 * has gone through, which shows whose error it is. */
void gst_nn_run_photos(GstNnJob *job, GstNnInput **photos, guint n_photos)
{
    gboolean runs_alone = FALSE;
    keep_freed_memory();
    for (guint first = 0; first < n_photos && !gst_nn_job_is_stopping(job);) {
        Batch batch = {
            .job = job, .photos = photos + first, .n_photos = runs_alone ? 1 : n_photos - first};
        NnError error;
        runs_alone = run_batch(&batch, &error) != NN_OK;
        gst_nn_analysis_clear(&batch.analysis);
        if (runs_alone && batch.n_done >= batch.n_photos - 1) {
            gst_nn_input_fail(batch.photos[batch.n_photos - 1], error.message);
            mark_done(&batch, batch.n_photos);
        }
        first += batch.n_done;
    }
}
