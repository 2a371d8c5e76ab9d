/* The base of elements that put results on the video frames that they came from. It has the sink
 * pads `video` and `tensors`, and matches their buffers by running time.
 *
 * Offline, a frame waits for its own result. Live, it never waits. Either way, a frame with none of
 * its own gets the latest, up to `max-age`. */
#pragma once

#include <gst/video/video.h>

#include "gst/base/report.h"
#include "gst/base/tensors.h"

typedef struct {
    GstBuffer *buffer;
    GstNnSpec spec;
    GstClockTime time;
    gboolean is_last; /* Of the regions of one frame. */
} GstNnResult;

typedef struct {
    GstElement parent;
    GstPad *video, *tensors, *source;

    GMutex lock;
    GCond changed;
    GstClockTime max_age;
    GstNnSpec spec;
    GQueue results;
    gsize held_bytes;
    GstClockTime known_until; /* No result is still to come for a frame before this. */
    guint tensor_flushes;
    gboolean video_flushing, video_ended, tensors_flushing, tensors_ended;

    /* Each belongs to its pad's thread. */
    GstSegment video_segment, tensor_segment;
    int frame_width, frame_height;
    gboolean knows_liveness, is_live, has_failed;
} GstNnPairing;

typedef struct {
    GstElementClass parent;
    /* Optional. May refuse the tensors' caps. */
    NnStatus (*check)(GstNnPairing *self, const GstNnSpec *spec, NnError *error);
    /* Optional. Changes the video's caps before they are sent on. They then wait for the tensors'.
     */
    NnStatus (*amend_caps)(GstNnPairing *self, const GstNnSpec *spec, GstCaps *caps,
                           NnError *error);
    /* The frame is writable. It has several results if its regions gave one each, or none. */
    NnStatus (*attach)(GstNnPairing *self, GstBuffer *frame, GstNnResult *const *results,
                       guint count, NnError *error);
} GstNnPairingClass;

GType gst_nn_pairing_get_type(void);
#define GST_TYPE_NN_PAIRING gst_nn_pairing_get_type()
