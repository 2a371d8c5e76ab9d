// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/attachment.h"

#define FRAMELESS_EVENTS "nn-events"

typedef struct {
    guint64 id; /* Process-wide, and so it says which readers had started by then. */
    GstNnEvent *event;
    gboolean is_frameless;
} Entry;

struct GstNnEventLog {
    guint64 id;
    GMutex lock;
    GArray *ring;  /* An Entry for each of the latest events. */
    guint64 count; /* Of all that were ever logged. */
    guint64 first_entry_id;
};

GstNnMoment gst_nn_moment_at_pad(GstPad *pad, GstBuffer *frame)
{
    GstNnMoment moment = GST_NN_NO_MOMENT;
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment = NULL;
    if (event)
        gst_event_parse_segment(event, &segment);
    if (segment && segment->format == GST_FORMAT_TIME)
        moment.stream_time =
            gst_segment_to_stream_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(frame));
    return moment;
}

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

static void add_entries(GstNnEventLog *log, GstNnResults *results, GstNnMoment moment,
                        gboolean is_frameless)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&log->lock);
    gst_nn_event_mark_copy(&results->event_mark,
                           &(GstNnEventMark){log, log->count, log->count + results->events->len});
    for (guint i = 0; i < results->events->len; i++, log->count++) {
        Entry entry = {gst_nn_new_id(), gst_nn_event_copy(results->events->pdata[i]), is_frameless};
        gst_nn_event_detach(entry.event, moment);
        if (!log->count)
            log->first_entry_id = entry.id;
        if (log->count < GST_NN_MAX_LOGGED_EVENTS) {
            g_array_append_val(log->ring, entry);
        } else {
            clear_entry(entry_at(log, log->count));
            *entry_at(log, log->count) = entry;
        }
    }
}

void gst_nn_event_log_add(GstNnEventLog *log, GstNnResults *results, GstNnMoment moment)
{
    add_entries(log, results, moment, FALSE);
}

GstEvent *gst_nn_event_log_add_frameless(GstNnEventLog *log, GstNnResults *results,
                                         GstNnMoment moment)
{
    for (guint i = 0; i < results->events->len; i++)
        gst_nn_event_detach(results->events->pdata[i], moment);
    add_entries(log, results, moment, TRUE);
    if (!results->event_mark.end)
        return NULL;
    /* On a buffer, so that an app reads them as it does a frame's. GStreamer can't parse an empty
     * one back from text, as gdpdepay must. */
    g_autoptr(GstBuffer) holder = gst_buffer_new_memdup("", 1);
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

/* Puts the events that the reader hasn't read, up to the mark, at the front of `events`. Returns
 * how many of them the log no longer has. */
static guint64 prepend_unread(const GstNnEventReader *reader, const GstNnEventMark *mark,
                              GPtrArray *events)
{
    GstNnEventLog *log = mark->log;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&log->lock);
    guint64 oldest = CLAMP(log->count - log->ring->len, reader->position, mark->first);
    int index = 0;
    for (guint64 position = oldest; position < mark->first; position++) {
        const Entry *entry = entry_at(log, position);
        if (entry->id > reader->start_id && !(entry->is_frameless && reader->skips_frameless))
            g_ptr_array_insert(events, index++, gst_nn_event_copy(entry->event));
    }
    gboolean has_joined_late = !reader->position && log->first_entry_id < reader->start_id;
    return has_joined_late ? 0 : oldest - reader->position;
}

void gst_nn_event_reader_init(GstNnEventReader *reader)
{
    *reader = (GstNnEventReader){.start_id = gst_nn_new_id()};
}

GstNnEventReader gst_nn_event_reader_after(const GstNnResults *results)
{
    const GstNnEventMark *mark = &results->event_mark;
    return mark->log ? (GstNnEventReader){.log_id = mark->log->id, .position = mark->end}
                     : (GstNnEventReader){0};
}

gboolean gst_nn_event_reader_follows(const GstNnEventReader *reader, const GstNnResults *results)
{
    return results->event_mark.log && results->event_mark.log->id == reader->log_id;
}

void gst_nn_event_reader_recover(GstNnEventReader *reader, GstNnResults **results,
                                 GstElement *element)
{
    const GstNnEventMark mark = (*results)->event_mark;
    if (!mark.log)
        return;
    /* A selector has chosen another stream, whose past is not wanted. */
    if (reader->log_id && reader->log_id != mark.log->id)
        reader->position = mark.first;
    reader->log_id = mark.log->id;
    if (reader->position < mark.first) {
        guint64 n_lost =
            prepend_unread(reader, &mark, gst_nn_results_make_writable(results)->events);
        if (n_lost && element)
            GST_ELEMENT_WARNING(element, STREAM, FAILED,
                                ("%" G_GUINT64_FORMAT " events are lost, since the frames that "
                                 "were dropped in a row had over %d: read the events before "
                                 "what drops the frames",
                                 n_lost, GST_NN_MAX_LOGGED_EVENTS),
                                (NULL));
    } else if (reader->position > mark.first && mark.end > mark.first) {
        /* The events of the stream's end have overtaken a frame that videorate held back. */
        GPtrArray *events = gst_nn_results_make_writable(results)->events;
        guint64 n_read = MIN(reader->position, mark.end) - mark.first;
        g_ptr_array_remove_range(events, 0, (guint)MIN(n_read, events->len));
    }
    reader->position = MAX(reader->position, mark.end);
}
