// SPDX-License-Identifier: LGPL-2.1-or-later
/* Metadata that links a tensor buffer, or the GAP event that replaces it, to its source frame.
 *
 * A stub is an empty buffer with another buffer's timestamps, flags and untagged metas. It
 * represents that buffer inside a GAP event and in a batch. */
#pragma once

#include <gst/gst.h>

#include "nn/image/view.h"

/* A region of interest, and enough of its object to find that again in a later frame. */
typedef struct {
    int id;
    NnRect box;
    guint label_hash;
    gint64 track;       /* Or -1. */
    gboolean is_turned; /* This is the second view of a line of text, which is upside down. */

    /* From the schedule. */
    guint scene; /* It changes at a new stream, a flush or a cut. */
    gboolean has_frame_rate;
    gboolean is_followed; /* It was cropped by its last landmarks, not by its box. */
} GstNnRegion;

/* Returns a process-wide id for the frame's memory, or 0 if it has none. The branches of a tee
 * share that memory, so the id identifies a frame where timestamps don't. */
guint64 gst_nn_frame_get_memory_id(GstBuffer *frame);
void gst_nn_origin_set_memory_id(GstBuffer *tensors, guint64 id);
guint64 gst_nn_origin_get_memory_id(GstBuffer *tensors);

/* nninfer numbers its frames from 1, and their tensors and GAP events inherit the number. It is 0
 * for any other buffer. Frames lose it again before they leave. */
void gst_nn_origin_set_frame_number(GstBuffer *frame, guint64 number);
guint64 gst_nn_origin_get_frame_number(GstBuffer *buffer);
void gst_nn_origin_remove_frame_number(GstBuffer *frame);

/* The region of interest that the tensors were made from, as it was at that time. NULL if none was
 * recorded. */
void gst_nn_origin_set_region(GstBuffer *tensors, const GstNnRegion *region);
const GstNnRegion *gst_nn_origin_get_region(GstBuffer *tensors);

GstBuffer *gst_nn_stub_new(GstBuffer *buffer);

/* Takes ownership of the list, which has a stub for each slot of the batch. */
void gst_nn_origin_set_slots(GstBuffer *batch, GstBufferList *stubs);
/* Returns a borrowed list, or NULL. */
GstBufferList *gst_nn_origin_get_slots(GstBuffer *batch);

typedef enum {
    GST_NN_GAP_NONE,          /* The buffer holds tensors. */
    GST_NN_GAP_PLAIN,         /* Third-party: no frame in its time range was inferred. */
    GST_NN_GAP_SKIPPED,       /* The stub's frame was skipped on purpose. */
    GST_NN_GAP_NOTHING_FOUND, /* The stub's frame, or its region, gave an empty result. */
    GST_NN_GAP_FILLER,        /* It pads a batch, and has no frame. */
    GST_NN_GAP_NO_INPUT,      /* Another of the model's inputs was missing. */
    GST_NN_GAP_UNCHANGED,     /* The stub's frame looks like the last one that the model saw. */
} GstNnGapKind;

/* A stub of `buffer` that stands for a GAP event of this kind. */
GstBuffer *gst_nn_gap_new(GstBuffer *buffer, GstNnGapKind kind);
GstNnGapKind gst_nn_gap_get_kind(GstBuffer *buffer);

/* Takes ownership of the gap. A GAP event needs a timestamp, so `fallback` is used if the stub has
 * none. */
GstEvent *gst_nn_gap_to_event(GstBuffer *gap, GstClockTime fallback);
GstBuffer *gst_nn_gap_from_event(GstEvent *event);
