// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds out whether a frame with no results never had any, or has lost them on its way. */
#include "gst/nn/results/following/following.h"
#include "gst/nn/results/following/geometry.h"
#include "gst/nn/results/following/topology.h"

/* A sticky event. Frames that were on their way before their source of results come before it.
 * It has a type of its own, since gdppay keeps only 16 bits of one, and GStreamer's custom type
 * would then seem to belong before the caps. */
#define ANNOUNCEMENT                                                                               \
    ((GstEventType)GST_EVENT_MAKE_TYPE(96, GST_EVENT_TYPE_DOWNSTREAM | GST_EVENT_TYPE_SERIALIZED | \
                                               GST_EVENT_TYPE_STICKY))

static GQuark source_mark(void)
{
    return g_quark_from_static_string("gst-nn-results-source");
}

/* The seqnum of the announcement that this pad has made, or 0 if it is no source of results. */
static guint32 own_announcement(GstPad *pad)
{
    return GPOINTER_TO_UINT(g_object_get_qdata(G_OBJECT(pad), source_mark()));
}

/* The seqnum of the latest announcement that has passed this pad, or 0. */
static guint32 latest_announcement(GstPad *pad)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, ANNOUNCEMENT, 0);
    return event ? gst_event_get_seqnum(event) : 0;
}

void gst_nn_announce_results(GstPad *pad)
{
    guint32 own = own_announcement(pad);
    if (own && own == latest_announcement(pad))
        return;
    GstEvent *event = gst_event_new_custom(ANNOUNCEMENT, gst_structure_new_empty("nn-results"));
    g_object_set_qdata(G_OBJECT(pad), source_mark(), GUINT_TO_POINTER(gst_event_get_seqnum(event)));
    (GST_PAD_IS_SRC(pad) ? gst_pad_push_event : gst_pad_send_event)(pad, event);
}

void gst_nn_withdraw_announcement(GstPad *pad)
{
    g_object_set_qdata(G_OBJECT(pad), source_mark(), NULL);
}

static gboolean carries(GstPad *pad, const char *prefix)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    return caps &&
           g_str_has_prefix(gst_structure_get_name(gst_caps_get_structure(caps, 0)), prefix);
}

static gboolean carries_stream(GstPad *pad, const char *stream_id)
{
    g_autofree char *own = gst_pad_get_stream_id(pad);
    return g_strcmp0(own, stream_id) == 0;
}

/* A frame of such a mixer has results only while an input with results is being shown. */
static gboolean mixes_results(GstElement *element)
{
    return gst_nn_element_is_a(element, "GstCompositor") ||
           (GST_CHECK_VERSION(1, 28, 0) && gst_nn_element_is_a(element, "GstGLVideoMixer"));
}

static gboolean keeps_results(GstElement *element)
{
    static const char *const harmless[] = {"GstQueue",    "GstTee",       "GstCapsFilter",
                                           "GstIdentity", "GstVideoRate", "GstNnVideoFilter"};
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (gst_nn_element_is_a(element, harmless[i]))
            return TRUE;
    return gst_nn_filter_kind_of(element) != NULL;
}

/* A walk upstream from a frame that has no results. The pipeline may have changed since that frame
 * set out, so the walk goes by what came with it. */
typedef struct {
    guint32 announcement;
    gboolean has_found_announcer;
    GHashTable *path; /* The elements between the frame and where the walk is, in case of a loop. */
    GString *suspects; /* The elements on the way that may have dropped the results. */
} Walk;

static gboolean comes_from_results_source(Walk *walk, GstPad *pad, const char *stream_id);

static gboolean any_carries_stream(const GPtrArray *pads, const char *stream_id)
{
    for (guint i = 0; i < pads->len; i++)
        if (carries_stream(pads->pdata[i], stream_id))
            return TRUE;
    return FALSE;
}

/* A selector passes on one of the inputs that have the frame's stream, so each must have results.
 * Any other mixer makes a new stream of them all. */
static gboolean inputs_have_results(Walk *walk, GstElement *element, GstPad *source,
                                    const char *stream_id)
{
    g_autoptr(GPtrArray) inputs = gst_nn_element_list_pads(element, GST_PAD_SINK);
    if (inputs->len == 1)
        return comes_from_results_source(walk, inputs->pdata[0], stream_id);
    g_autofree char *current_id = gst_pad_get_stream_id(source);
    /* An element on the way may have given the stream a new id. */
    const char *selected = any_carries_stream(inputs, stream_id) ? stream_id : current_id;
    gboolean selects = any_carries_stream(inputs, selected), all = TRUE, any = FALSE;
    for (guint i = 0; i < inputs->len; i++) {
        GstPad *input = inputs->pdata[i];
        if ((selects && !carries_stream(input, selected)) ||
            !(carries(input, "video/") || carries(input, "image/")))
            continue;
        gboolean has_results = comes_from_results_source(walk, input, selected);
        all &= has_results;
        any |= has_results;
    }
    return selects ? any && all : any;
}

static gboolean comes_from_results_source(Walk *walk, GstPad *pad, const char *stream_id)
{
    guint32 announcement = own_announcement(pad);
    walk->has_found_announcer |= announcement == walk->announcement;
    if (announcement)
        return TRUE;
    /* Video that is made from tensors is a new picture. */
    if (carries(pad, "other/tensor"))
        return FALSE;
    if (GST_PAD_IS_SINK(pad) || GST_IS_PROXY_PAD(pad)) {
        g_autoptr(GstPad) earlier = GST_PAD_IS_SINK(pad)
                                        ? gst_pad_get_peer(pad)
                                        : GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(pad)));
        return earlier && comes_from_results_source(walk, earlier, stream_id);
    }
    g_autoptr(GstElement) element = gst_pad_get_parent_element(pad);
    if (!element || mixes_results(element) || !g_hash_table_add(walk->path, element))
        return FALSE;
    gboolean has_results = inputs_have_results(walk, element, pad, stream_id);
    g_hash_table_remove(walk->path, element);
    g_autofree char *name = gst_element_get_name(element);
    if (has_results && !keeps_results(element))
        g_string_append_printf(walk->suspects, "%s%s", walk->suspects->len ? " or " : "", name);
    return has_results;
}

/* Returns why a frame that has reached this pad has no results, or NULL if it never had any. */
static char *explain_missing_results(GstPad *pad)
{
    guint32 announcement = latest_announcement(pad);
    if (!announcement || own_announcement(pad))
        return NULL;
    g_autoptr(GString) suspects = g_string_new(NULL);
    g_autoptr(GHashTable) path = g_hash_table_new(NULL, NULL);
    g_autofree char *stream_id = gst_pad_get_stream_id(pad);
    Walk walk = {.announcement = announcement, .path = path, .suspects = suspects};
    if (!comes_from_results_source(&walk, pad, stream_id) || !walk.has_found_announcer)
        return NULL;
    return g_strdup_printf("%s has dropped the frame's results: put it before nninfer or nnattach, "
                           "or after the last element that reads them",
                           suspects->len ? suspects->str : "an element or a probe");
}

/* Notes the frame's size in its results. If they are for another size, they are lost. */
static void check_frame_size(GstNnAttachment *attachment, NnRect bounds)
{
    NnRect known = attachment->results->frame;
    if (gst_nn_rect_equal(known, bounds))
        return;
    if (known.width) {
        gst_nn_attachment_clear(attachment);
        gst_nn_attachment_init(attachment);
        gst_nn_results_note_loss(
            attachment->results,
            g_strdup_printf("an element has changed the frame from %dx%d to %dx%d without moving "
                            "its results: put it before nninfer or nnattach, or after the last "
                            "element that reads them",
                            known.width, known.height, bounds.width, bounds.height));
    }
    gst_nn_results_make_writable(&attachment->results)->frame = bounds;
}

void gst_nn_attachment_receive(GstNnAttachment *attachment, GstPad *pad, GstBuffer *frame,
                               NnRect bounds)
{
    gst_nn_attachment_read(attachment, frame);
    check_frame_size(attachment, bounds);
    if (pad && !gst_nn_buffer_get_attachment(frame))
        gst_nn_results_note_loss(attachment->results, explain_missing_results(pad));
}

GstNnResults *gst_nn_results_receive(GstPad *pad, GstBuffer *frame, NnRect bounds)
{
    g_auto(GstNnAttachment) attachment;
    gst_nn_attachment_receive(&attachment, pad, frame, bounds);
    return g_steal_pointer(&attachment.results);
}
