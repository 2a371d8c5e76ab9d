// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/attachment.h"

#define FRAMELESS_EVENTS "nn-events"

typedef struct {
    guint64 id; /* Process-wide, and so it says which readers had started by then. */
    GstNnEvent *event;
} Entry;

struct GstNnEventLog {
    guint64 id;
    GMutex lock;
    GArray *ring;  /* An Entry for each of the latest events. */
    guint64 count; /* Of all that were ever logged. */
};

static void clear_entry(gpointer entry)
{
    gst_nn_event_free(((Entry *)entry)->event);
}

static Entry *entry_at(const GstNnEventLog *log, guint64 position)
{
    return &g_array_index(log->ring, Entry, position % GST_NN_MAX_LOGGED_EVENTS);
}

GstNnEventLog *gst_nn_event_log_new(void)
{
    GstNnEventLog *log = g_atomic_rc_box_new0(GstNnEventLog);
    log->id = gst_nn_new_id();
    g_mutex_init(&log->lock);
    log->ring = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(log->ring, clear_entry);
    return log;
}

static void clear_log(gpointer log)
{
    g_mutex_clear(&((GstNnEventLog *)log)->lock);
    g_array_unref(((GstNnEventLog *)log)->ring);
}

void gst_nn_event_log_unref(GstNnEventLog *log)
{
    g_atomic_rc_box_release_full(log, clear_log);
}

void gst_nn_event_mark_copy(GstNnEventMark *to, const GstNnEventMark *from)
{
    gst_nn_event_mark_clear(to);
    *to = *from;
    to->log = from->log ? g_atomic_rc_box_acquire(from->log) : NULL;
}

void gst_nn_event_mark_clear(GstNnEventMark *mark)
{
    g_clear_pointer(&mark->log, gst_nn_event_log_unref);
}

void gst_nn_event_log_add(GstNnEventLog *log, GstNnResults *results, GstNnMoment moment)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&log->lock);
    gst_nn_event_mark_copy(&results->event_mark,
                           &(GstNnEventMark){log, log->count, log->count + results->events->len});
    for (guint i = 0; i < results->events->len; i++, log->count++) {
        Entry entry = {gst_nn_new_id(), gst_nn_event_copy(results->events->pdata[i])};
        gst_nn_event_detach(entry.event, moment);
        if (log->count < GST_NN_MAX_LOGGED_EVENTS) {
            g_array_append_val(log->ring, entry);
        } else {
            clear_entry(entry_at(log, log->count));
            *entry_at(log, log->count) = entry;
        }
    }
}

void gst_nn_event_reader_init(GstNnEventReader *reader)
{
    *reader = (GstNnEventReader){.start_id = gst_nn_new_id()};
}

guint64 gst_nn_event_reader_recover(GstNnEventReader *reader, GstNnResults **results)
{
    const GstNnEventMark mark = (*results)->event_mark;
    if (!mark.log)
        return 0;
    /* Another log means that a selector has chosen another stream, whose past is not wanted. */
    gboolean is_first = !reader->log_id;
    guint64 from = is_first || reader->log_id == mark.log->id ? reader->position : mark.first;
    reader->log_id = mark.log->id;
    reader->position = MAX(from, mark.end);
    if (from >= mark.first)
        return 0;

    GstNnResults *own = gst_nn_results_make_writable(results);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&mark.log->lock);
    guint64 oldest = CLAMP(mark.log->count - mark.log->ring->len, from, mark.first);
    int n_recovered = 0;
    for (guint64 position = oldest; position < mark.first; position++) {
        const Entry *entry = entry_at(mark.log, position);
        if (entry->id > reader->start_id)
            g_ptr_array_insert(own->events, n_recovered++, gst_nn_event_copy(entry->event));
    }
    own->event_mark.first -= n_recovered;
    return is_first && reader->start_id > mark.log->id ? 0 : oldest - from;
}

/* The results are on an empty buffer, so that an app reads them as it does a frame's. */
GstEvent *gst_nn_frameless_events_new(GstNnResults *results)
{
    g_autoptr(GstBuffer) holder = gst_buffer_new();
    GstNnAttachment attachment = {.results = gst_nn_results_ref(results),
                                  .exports = g_array_new(FALSE, FALSE, sizeof(GstNnExport))};
    gst_nn_buffer_take_attachment(holder, &attachment);
    return gst_event_new_custom(
        GST_EVENT_CUSTOM_DOWNSTREAM,
        gst_structure_new(FRAMELESS_EVENTS, "buffer", GST_TYPE_BUFFER, holder, NULL));
}

GstNnResults *gst_nn_frameless_events_parse(GstEvent *event)
{
    g_autoptr(GstBuffer) holder = NULL;
    if (gst_event_has_name(event, FRAMELESS_EVENTS))
        gst_structure_get(gst_event_get_structure(event), "buffer", GST_TYPE_BUFFER, &holder, NULL);
    return holder ? gst_nn_results_from_buffer(holder) : NULL;
}
