// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/video/utc.h"

#define NTP_TO_UNIX (G_GUINT64_CONSTANT(2208988800) * GST_SECOND)

GstClockTime gst_nn_utc_from_meta(GstBuffer *frame)
{
    gpointer state = NULL;
    for (const GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered(
                                   frame, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE));) {
        const GstReferenceTimestampMeta *stamp = (const GstReferenceTimestampMeta *)meta;
        if (!gst_caps_get_size(stamp->reference) || !GST_CLOCK_TIME_IS_VALID(stamp->timestamp))
            continue;
        const GstStructure *reference = gst_caps_get_structure(stamp->reference, 0);
        if (gst_structure_has_name(reference, "timestamp/x-unix"))
            return stamp->timestamp;
        /* A camera with no date counts its NTP time from when it was turned on. */
        if (gst_structure_has_name(reference, "timestamp/x-ntp") && stamp->timestamp >= NTP_TO_UNIX)
            return stamp->timestamp - NTP_TO_UNIX;
    }
    return GST_CLOCK_TIME_NONE;
}

GstClockTime gst_nn_utc_from_clock(GstElement *element, GstClockTime running_time)
{
    GstClockTime now = (GstClockTime)g_get_real_time() * GST_USECOND;
    GstClockTime running_now = gst_element_get_current_running_time(element);
    if (!GST_CLOCK_TIME_IS_VALID(running_time) || !GST_CLOCK_TIME_IS_VALID(running_now))
        return now;
    /* No frame is taken after it arrives, whatever its timestamp says. */
    return now - (GstClockTime)CLAMP(GST_CLOCK_DIFF(running_time, running_now), 0, (gint64)now);
}
