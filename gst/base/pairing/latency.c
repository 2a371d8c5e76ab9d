// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/pairing/latency.h"

/* The latency comes down once so many delays in a row have been under a third of it. A model's
 * first run is often its slowest by far. */
#define DELAYS_TO_LOWER 32

void gst_nn_latency_add_delay(GstNnLatency *latency, GstClockTime delay)
{
    if (3 * delay < latency->reported) {
        latency->longest_delay = MAX(latency->longest_delay, delay);
        if (++latency->n_delays == DELAYS_TO_LOWER)
            *latency = (GstNnLatency){.reported = latency->longest_delay * 3 / 2};
        return;
    }
    *latency =
        (GstNnLatency){.reported = delay > latency->reported ? delay * 3 / 2 : latency->reported};
}
