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
/* Logs the events of writable results, and marks them. */
void gst_nn_event_log_add(GstNnEventLog *log, GstNnResults *results, GstNnMoment moment);

/* How far one stream's events have been read. */
typedef struct {
    guint64 start_id; /* It gets no event that was logged before this id was given. */
    guint64 log_id;   /* 0 before the first mark. */
    guint64 position;
} GstNnEventReader;

void gst_nn_event_reader_init(GstNnEventReader *reader);
/* Puts the events of any frames that were dropped since the last call before the results' own.
 * Returns how many more there were, which the log no longer has. */
guint64 gst_nn_event_reader_recover(GstNnEventReader *reader, GstNnResults **results);

/* Returns a GStreamer event for the events that have no frame. */
GstEvent *gst_nn_frameless_events_new(GstNnResults *results);
/* Returns the results that such an event holds, or NULL if it is of another kind. */
GstNnResults *gst_nn_frameless_events_parse(GstEvent *event);
