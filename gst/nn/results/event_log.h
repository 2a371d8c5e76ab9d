// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeps events from being lost with a frame that is dropped, as by a leaky queue or a flush.
 *
 * Whatever adds events logs all those of each frame that leaves it, and marks their place in the
 * log on the frame. A reader that finds a gap between two marks takes the missing events from the
 * log. GStreamer's own events couldn't do this, since a leaky queue drops them too. */
#pragma once

#include "gst/nn/results.h"

/* A log keeps this many of its latest events. */
#define GST_NN_MAX_LOGGED_EVENTS 4096

/* When a frame is. Either may be none. */
typedef struct {
    GstClockTime stream_time;
    GstClockTime utc; /* Since 1970. */
} GstNnMoment;
#define GST_NN_NO_MOMENT ((GstNnMoment){GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE})

/* The stream time of a frame that is passing this pad. */
GstNnMoment gst_nn_moment_at_pad(GstPad *pad, GstBuffer *frame);

typedef struct GstNnEventLog GstNnEventLog;

/* The entries of the log from `first` up to `end` are among a frame's events. */
typedef struct {
    GstNnEventLog *log; /* A reference, or NULL. */
    guint64 first, end;
} GstNnEventMark;

void gst_nn_event_mark_copy(GstNnEventMark *to, const GstNnEventMark *from);
void gst_nn_event_mark_clear(GstNnEventMark *mark);

GstNnEventLog *gst_nn_event_log_new(void);
void gst_nn_event_log_unref(GstNnEventLog *log);
/* Logs the events of a frame's writable results, and marks them. */
void gst_nn_event_log_add(GstNnEventLog *log, GstNnResults *results, GstNnMoment moment);
/* The same for events that have no frame, and take the last one's moment. Returns a GStreamer event
 * that holds them, or NULL if the log is still empty. It may hold none, and serve only to tell a
 * reader what it has missed. */
GstEvent *gst_nn_event_log_add_frameless(GstNnEventLog *log, GstNnResults *results,
                                         GstNnMoment moment);
/* Returns the results that such an event holds, or NULL if it is of another kind. */
GstNnResults *gst_nn_frameless_events_parse(GstEvent *event);

/* How far one stream's events have been read. */
typedef struct {
    guint64 start_id; /* It gets no event that was logged before this id was given. */
    guint64 log_id;   /* 0 before the first mark. */
    guint64 position;
    gboolean skips_frameless; /* It recovers only the events of frames. */
} GstNnEventReader;

void gst_nn_event_reader_init(GstNnEventReader *reader);
/* Returns a reader that has read up to the end of these results. */
GstNnEventReader gst_nn_event_reader_after(const GstNnResults *results);
/* Puts the events that were missed since the last call before the results' own, and removes any
 * that were read already. If the log no longer has them all, `element` posts a warning, unless
 * it is NULL. */
void gst_nn_event_reader_recover(GstNnEventReader *reader, GstNnResults **results,
                                 GstElement *element);
gboolean gst_nn_event_reader_follows(const GstNnEventReader *reader, const GstNnResults *results);
