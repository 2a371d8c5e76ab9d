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

static void recalculate_pipeline(GstElement *element, gpointer unused)
{
    /* Of two at once, the one that had asked first might tell the sinks last. */
    static GMutex lock;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    g_autoptr(GstObject) top = gst_object_ref(element);
    for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
        gst_object_unref(top);
    if (GST_IS_PIPELINE(top))
        gst_bin_recalculate_latency(GST_BIN(top));
}

void gst_nn_latency_announce(GstElement *element)
{
    gst_element_post_message(element, gst_message_new_latency(GST_OBJECT(element)));
    /* It takes the sinks' state locks, which a streaming thread must not wait for. */
    gst_element_call_async(element, recalculate_pipeline, NULL, NULL);
}
