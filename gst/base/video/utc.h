// SPDX-License-Identifier: LGPL-2.1-or-later
/* The date and time at which a frame was taken, in nanoseconds since 1970. */
#pragma once

#include <gst/gst.h>

/* From a reference timestamp meta of the NTP or the Unix epoch. None if the frame has neither. */
GstClockTime gst_nn_utc_from_meta(GstBuffer *frame);

/* From the system's clock, for a live frame that has reached this element. */
GstClockTime gst_nn_utc_from_clock(GstElement *element, GstClockTime running_time);
