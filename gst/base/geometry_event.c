// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/geometry_event.h"

#include <math.h>

#include "gst/base/report.h"
#include "gst/base/slots.h"

#define EVENT_NAME "nn-geometry"

/* What the event says. With neither flag, each tensor is a whole frame, stretched. */
typedef struct {
    gboolean is_shared; /* `geometry` is that of every tensor. */
    gboolean varies;
    GstNnGeometry geometry;
} Summary;

static gboolean is_same_view(const GstNnGeometry *a, const GstNnGeometry *b)
{
    return a->xx == b->xx && a->xy == b->xy && a->x0 == b->x0 && a->yx == b->yx && a->yy == b->yy &&
           a->y0 == b->y0 && a->tensor_width == b->tensor_width &&
           a->tensor_height == b->tensor_height && a->frame_width == b->frame_width &&
           a->frame_height == b->frame_height && a->content_x == b->content_x &&
           a->content_y == b->content_y && a->content_width == b->content_width &&
           a->content_height == b->content_height;
}

static gboolean is_stretched_frame(const GstNnGeometry *geometry)
{
    return !geometry->xy && !geometry->yx && !geometry->x0 && !geometry->y0 &&
           fabs(geometry->xx * geometry->tensor_width - geometry->frame_width) < 1e-6 &&
           fabs(geometry->yy * geometry->tensor_height - geometry->frame_height) < 1e-6;
}

/* Returns FALSE if no slot of the buffer has a geometry. */
static gboolean summarize(GstBuffer *buffer, Summary *summary)
{
    gboolean has_any = FALSE, are_same = TRUE, are_stretched = TRUE, are_parts = FALSE;
    const int n_slots = gst_nn_slot_count(buffer);
    for (int slot = 0; slot < MAX(n_slots, 1); slot++) {
        GstNnGeometry geometry;
        if (!gst_nn_geometry_from_buffer(&geometry, buffer, slot))
            continue;
        are_same &= !has_any || is_same_view(&geometry, &summary->geometry);
        are_stretched &= is_stretched_frame(&geometry);
        are_parts |= geometry.region_count || geometry.tile_count;
        summary->geometry = geometry;
        has_any = TRUE;
    }
    summary->varies = are_parts || (!are_same && !are_stretched);
    summary->is_shared = are_same && !are_parts;
    return has_any;
}

/* Returns FALSE if the pad has had no such event. */
static gboolean read_event(GstPad *pad, Summary *summary)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_NN_EVENT_GEOMETRY, 0);
    if (!event || !gst_event_has_name(event, EVENT_NAME))
        return FALSE;
    const GstStructure *fields = gst_event_get_structure(event);
    summary->is_shared = gst_nn_geometry_from_structure(&summary->geometry, fields);
    summary->varies = gst_structure_has_field(fields, "varies");
    return TRUE;
}

/* The event that was last seen on a source pad, so that its fields aren't read for each buffer. */
typedef struct {
    GstEvent *event;
    Summary summary;
} Sent;

static void free_sent(gpointer data)
{
    gst_clear_event(&((Sent *)data)->event);
    g_free(data);
}

static gboolean is_sent(GstPad *pad, Sent *sent, const Summary *next)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_NN_EVENT_GEOMETRY, 0);
    if (!event || (event != sent->event && !read_event(pad, &sent->summary)))
        return FALSE;
    gst_event_replace(&sent->event, event);
    return sent->summary.varies == next->varies && sent->summary.is_shared == next->is_shared &&
           (!next->is_shared || is_same_view(&sent->summary.geometry, &next->geometry));
}

static GstPadProbeReturn send_event(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Sent *sent = data;
    Summary next = {0};
    if (!summarize(info->data, &next) || is_sent(pad, sent, &next))
        return GST_PAD_PROBE_OK;
    GstStructure *fields = gst_structure_new_empty(EVENT_NAME);
    if (next.is_shared)
        gst_nn_geometry_to_structure(&next.geometry, fields);
    if (next.varies)
        gst_structure_set(fields, "varies", G_TYPE_BOOLEAN, TRUE, NULL);
    gst_clear_event(&sent->event);
    *sent = (Sent){gst_event_new_custom(GST_NN_EVENT_GEOMETRY, fields), next};
    gst_pad_push_event(pad, gst_event_ref(sent->event));
    return GST_PAD_PROBE_OK;
}

void gst_nn_send_geometry_events(GstPad *source)
{
    gst_pad_add_probe(source, GST_PAD_PROBE_TYPE_BUFFER, send_event, g_new0(Sent, 1), free_sent);
}

static GstPadProbeReturn restore_meta(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    Summary summary = {0};
    if (gst_nn_buffer_get_geometry_meta(info->data) || !read_event(pad, &summary))
        return GST_PAD_PROBE_OK;
    if (summary.is_shared) {
        info->data = gst_buffer_make_writable(info->data);
        gst_nn_geometry_to_structure(&summary.geometry,
                                     gst_nn_buffer_add_geometry_meta(info->data));
    }
    if (!summary.varies)
        return GST_PAD_PROBE_OK;
    NnError error;
    nn_error_set(&error,
                 "the tensors have lost their geometry meta, and are made from regions, tiles or "
                 "cameras of different shapes, so their results can't be placed: put this element, "
                 "or for cameras nnunbatch, before the one that drops metas, such as gdppay");
    gst_nn_post_error(GST_OBJECT_PARENT(pad), NN_INVALID, &error);
    gst_buffer_unref(info->data);
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
    return GST_PAD_PROBE_HANDLED;
}

void gst_nn_restore_geometry(GstPad *sink)
{
    gst_pad_add_probe(sink, GST_PAD_PROBE_TYPE_BUFFER, restore_meta, NULL, NULL);
}
