// SPDX-License-Identifier: LGPL-2.1-or-later
/* The base of every element that reads or changes the results of video frames.
 *
 * It reads each frame's results, reports any that were lost on the way, and writes them back if
 * the subclass has changed them. New settings take effect between two frames.
 *
 * For a subclass that adds events, it recovers those of frames that were dropped on the way, posts
 * the subclass's own on the bus, and sends those that have no frame downstream. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/base/pads.h"
#include "gst/base/report.h"
#include "gst/base/settings/properties.h"
#include "gst/base/types.h"
#include "gst/nn/results/attachment.h"

#define GST_NN_ANY_VIDEO_CAPS "video/x-raw; video/x-raw(ANY)"

typedef struct {
    /* Writable, though its memory may be shared. Its regions change only through `results`. A class
     * that converts frames puts its output here instead. */
    GstBuffer *buffer;
    GstNnResults *results;  /* To change them, call gst_nn_results_make_writable() on this. */
    gconstpointer settings; /* What the schema's `load` made. */
    GstClockTime running_time, stream_time; /* Or none. */
    GstClockTime duration;                  /* The buffer's, or else the period of the caps. */
} GstNnVideoFrame;

typedef struct {
    GstBaseTransform parent;
    gint is_running; /* Atomic. A frame has passed, so the settings are known to work. */

    /* The streaming thread's. */
    int width, height;
    GstClockTime period;
    gboolean has_refused_caps;
    gboolean is_live;
    gboolean has_open_stream; /* A frame has passed since the last stream ended. */
    GstNnMoment moment;       /* Of the latest frame. */
    GstNnEventReader event_reader;

    /* Only for a class that adds events. */
    GstNnEventLog *event_log;
    guint n_received_events; /* The first so many of the results' events came from upstream. */
    GstNnResults *frameless; /* Upstream's last events, until the stream ends here too. */
} GstNnVideoFilter;

typedef struct {
    GstBaseTransformClass parent;
    GstNnSchema schema;

    /* Its output isn't video, and has the caps of its source pad's template. */
    gboolean converts_frames;

    /* Optional. Caps have arrived, which have a size. */
    NnStatus (*set_format)(GstNnVideoFilter *self, GstCaps *caps, NnError *error);
    /* Optional. What follows has nothing to do with what went before: after a flush, and at the
     * start of each stream. */
    void (*start_stream)(GstNnVideoFilter *self);
    /* A status other than NN_OK becomes an error on the bus. */
    NnStatus (*process)(GstNnVideoFilter *self, GstNnVideoFrame *frame, NnError *error);

    /* Required of a class that adds events, which it does by appending them to the results' own.
     * No more frames of this stream will come: at its end, at a flush, before a new one, and when
     * this class's `stop` is called. Add the last events to `results`, which have upstream's last
     * events and no objects. After a flush those come later, in a second call. */
    void (*end_stream)(GstNnVideoFilter *self, GstNnResults *results);
} GstNnVideoFilterClass;

/* In class_init, for a class that adds events. */
void gst_nn_video_filter_add_post_messages(GstNnVideoFilterClass *klass);
/* For a class that only reads events: adds those of the frames that were dropped on the way. */
void gst_nn_video_filter_recover_events(GstNnVideoFilter *self, GstNnResults **results);
/* Removes one of the events that came from upstream. */
void gst_nn_video_filter_remove_event(GstNnVideoFilter *self, GstNnResults *results, guint index);

GType gst_nn_video_filter_get_type(void);
#define GST_TYPE_NN_VIDEO_FILTER gst_nn_video_filter_get_type()
#define GST_NN_VIDEO_FILTER_GET_CLASS(self) ((GstNnVideoFilterClass *)G_OBJECT_GET_CLASS(self))

/* gst_nn_results_replace(), with an error that says what to set. */
NnStatus gst_nn_write_results(const GstNnAttachment *before, GstNnResults *results,
                              GstBuffer *frame, NnError *error);
