// SPDX-License-Identifier: LGPL-2.1-or-later
/* What has happened in a frame, and the running totals. */
#include "gst/nn/results/store.h"

GstNnEvent *gst_nn_event_copy(const GstNnEvent *event)
{
    GstNnEvent *copy = g_new(GstNnEvent, 1);
    *copy = (GstNnEvent){.type = g_strdup(event->type),
                         .name = g_strdup(event->name),
                         .direction = g_strdup(event->direction),
                         .label = g_strdup(event->label),
                         .track = event->track,
                         .dwell = event->dwell,
                         .is_detached = event->is_detached,
                         .time = event->is_detached ? event->time : GST_CLOCK_TIME_NONE,
                         .utc = event->is_detached ? event->utc : GST_CLOCK_TIME_NONE};
    return copy;
}

void gst_nn_event_detach(GstNnEvent *event, GstNnMoment moment)
{
    if (event->is_detached)
        return;
    event->is_detached = TRUE;
    event->time = moment.stream_time;
    event->utc = moment.utc;
}

void gst_nn_event_free(GstNnEvent *event)
{
    g_free(event->type);
    g_free(event->name);
    g_free(event->direction);
    g_free(event->label);
    g_free(event);
}

GstNnCount *gst_nn_count_copy(const GstNnCount *count)
{
    GstNnCount *copy = g_new(GstNnCount, 1);
    *copy = (GstNnCount){g_strdup(count->name), g_strdup(count->key), count->value};
    return copy;
}

void gst_nn_count_free(GstNnCount *count)
{
    g_free(count->name);
    g_free(count->key);
    g_free(count);
}

void gst_nn_results_add_event(GstNnResults *results, const GstNnEvent *event)
{
    g_ptr_array_add(results->events, gst_nn_event_copy(event));
}

/* Returns the results' count with this one's name and key. A new one starts at 0. */
static GstNnCount *ensure_count(GstNnResults *results, const GstNnCount *count)
{
    for (guint i = 0; i < results->counts->len; i++) {
        GstNnCount *own = results->counts->pdata[i];
        if (g_str_equal(own->name, count->name) && g_str_equal(own->key, count->key))
            return own;
    }
    GstNnCount *added = gst_nn_count_copy(&(GstNnCount){count->name, count->key, 0});
    g_ptr_array_add(results->counts, added);
    return added;
}

void gst_nn_results_set_count(GstNnResults *results, const GstNnCount *count)
{
    ensure_count(results, count)->value = count->value;
}

void gst_nn_results_add_to_count(GstNnResults *results, const GstNnCount *count)
{
    ensure_count(results, count)->value += count->value;
}
