// SPDX-License-Identifier: LGPL-2.1-or-later
/* A frame that is shown again still has its objects, but its events have happened only once. */
#include "gst/nn/results/following/followers.h"

gboolean gst_nn_repeats_events(GstPad *pad, GstBuffer *frame)
{
    const GstNnAttachment *stored = gst_nn_buffer_get_attachment(frame);
    if (!stored || !stored->results->events->len)
        return FALSE;
    /* Only the copies of one frame share their results. */
    GQuark key = g_quark_from_static_string("gst-nn-latest-results-with-events");
    if (g_object_get_qdata(G_OBJECT(pad), key) == stored->results)
        return TRUE;
    g_object_set_qdata_full(G_OBJECT(pad), key, gst_nn_results_ref(stored->results),
                            (GDestroyNotify)gst_nn_results_unref);
    return FALSE;
}

void gst_nn_remove_events(GstNnResults **results)
{
    GstNnResults *own = gst_nn_results_make_writable(results);
    g_ptr_array_set_size(own->events, 0);
    own->event_mark.first = own->event_mark.end;
}

static GstPadProbeReturn watch_output(GstPad *source, GstPadProbeInfo *info, gpointer unused)
{
    if (!gst_nn_repeats_events(source, info->data))
        return GST_PAD_PROBE_OK;
    info->data = gst_buffer_make_writable(info->data);
    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(info->data);
    gst_nn_remove_events(&results);
    gst_nn_results_write(results, info->data);
    return GST_PAD_PROBE_OK;
}

void gst_nn_add_repeater_follower(GstElement *repeater)
{
    g_autoptr(GstPad) source = gst_element_get_static_pad(repeater, "src");
    gst_pad_add_probe(source, GST_PAD_PROBE_TYPE_BUFFER, watch_output, NULL, NULL);
}
