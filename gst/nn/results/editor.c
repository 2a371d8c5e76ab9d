// SPDX-License-Identifier: LGPL-2.1-or-later
/* The installed functions that take results from a frame to an editor, and back. */
#include "gst/nn/results/editor.h"

#include <string.h>

#include "gst/nn/results/analytics.h"
#include "gst/nn/results/following/following.h"

#define MAX_TEXT_BYTES 4096

G_DEFINE_BOXED_TYPE(GstNnEditor, gst_nn_editor, gst_nn_editor_ref, gst_nn_editor_unref)

gboolean gst_nn_editor_refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean gst_nn_editor_check_text(const char *what, const char *text, GError **error)
{
    if (!text || !*text || strnlen(text, MAX_TEXT_BYTES + 1) > MAX_TEXT_BYTES)
        return gst_nn_editor_refuse(error, "%s must have 1 to %d bytes", what, MAX_TEXT_BYTES);
    return g_utf8_validate(text, -1, NULL) || gst_nn_editor_refuse(error, "%s must be UTF-8", what);
}

/* `pad` is the one that the frame has reached, or NULL. */
static GstNnEditor *open_editor(GstBuffer *frame, const GstCaps *caps, const gchar *model,
                                GstPad *pad, GError **error)
{
    int width = 0, height = 0;
    if (!gst_nn_editor_check_text("the model's name", model, error))
        return NULL;
    if (!caps || !gst_caps_is_fixed(caps) ||
        !gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                           G_TYPE_INT, &height, NULL) ||
        width < 1 || height < 1) {
        gst_nn_editor_refuse(error, "the frame's caps must be fixed, with a width and a height");
        return NULL;
    }
    GstNnEditor *editor = g_atomic_rc_box_new(GstNnEditor);
    editor->results = gst_nn_results_receive(pad, frame, gst_nn_frame_bounds(frame, width, height));
    editor->model = g_ref_string_new(model);
    return editor;
}

/**
 * gst_nn_editor_new:
 * @frame: a video frame
 * @caps: its caps
 * @model: a name for the source of the new results, which the JSON shows as `model`
 * @error: where to say what is wrong with the caps or the name
 *
 * Starts from the frame's results. The frame changes only in gst_nn_editor_apply().
 *
 * Returns: (transfer full): an editor
 *
 * Since: 0.3
 */
GstNnEditor *gst_nn_editor_new(GstBuffer *frame, const GstCaps *caps, const gchar *model,
                               GError **error)
{
    g_return_val_if_fail(GST_IS_BUFFER(frame), NULL);
    return open_editor(frame, caps, model, NULL, error);
}

/**
 * gst_nn_editor_ref:
 * @editor: an editor
 *
 * Returns: (transfer full): @editor
 *
 * Since: 0.3
 */
GstNnEditor *gst_nn_editor_ref(GstNnEditor *editor)
{
    return g_atomic_rc_box_acquire(editor);
}

static void clear_editor(gpointer data)
{
    GstNnEditor *editor = data;
    gst_nn_results_unref(editor->results);
    g_ref_string_release(editor->model);
}

/**
 * gst_nn_editor_unref:
 * @editor: (transfer full): an editor
 *
 * Releases a reference.
 *
 * Since: 0.3
 */
void gst_nn_editor_unref(GstNnEditor *editor)
{
    g_atomic_rc_box_release_full(editor, clear_editor);
}

/**
 * gst_nn_editor_get_results:
 * @editor: an editor
 *
 * Returns: (transfer full): the results as they stand. Later changes don't affect them.
 *
 * Since: 0.3
 */
GstNnResults *gst_nn_editor_get_results(GstNnEditor *editor)
{
    g_return_val_if_fail(editor, NULL);
    return gst_nn_results_ref(editor->results);
}

/**
 * gst_nn_editor_apply:
 * @editor: an editor
 * @frame: the editor's frame, or a copy of it, which must be writable
 * @error: where to say why the frame can't take them
 *
 * Puts the results on the frame, with their regions of interest and GstAnalytics entries.
 *
 * Returns: %FALSE if the frame stays as it was
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_apply(GstNnEditor *editor, GstBuffer *frame, GError **error)
{
    g_return_val_if_fail(editor && GST_IS_BUFFER(frame), FALSE);
    if (!gst_buffer_is_writable(frame))
        return gst_nn_editor_refuse(error, "the frame isn't writable: apply the editor to a copy "
                                           "of it, or use gst_nn_edit_frames()");
    return gst_nn_results_write(editor->results, frame) ||
           gst_nn_editor_refuse(error,
                                "the frame has %u objects, and a GstAnalytics meta has room for %d",
                                editor->results->objects->len, GST_NN_MAX_ANALYTICS_OBJECTS);
}

typedef struct {
    GstPad *pad; /* It owns the hook. */
    char *model;
    GstNnEditFunc edit;
    gpointer user_data;
    GDestroyNotify destroy;

    /* The streaming thread's. */
    GstNnEventReader event_reader;
    GstNnEventLog *event_log;
    GstNnMoment moment; /* Of the latest frame. */
    gboolean is_sending;
} Hook;

static void free_hook(gpointer data)
{
    Hook *hook = data;
    gst_nn_withdraw_announcement(hook->pad);
    if (hook->destroy)
        hook->destroy(hook->user_data);
    gst_nn_event_log_unref(hook->event_log);
    g_free(hook->model);
    g_free(hook);
}

static void recover_events(Hook *hook, GstNnResults **results)
{
    g_autoptr(GstElement) element = gst_pad_get_parent_element(hook->pad);
    gst_nn_event_reader_recover(&hook->event_reader, results, element);
}

static gboolean edit_frame(GstPad *pad, Hook *hook, GstBuffer **frame, GError **error)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autoptr(GstNnEditor) editor = open_editor(*frame, caps, hook->model, pad, error);
    if (!editor || !gst_nn_results_check(editor->results, error))
        return FALSE;
    recover_events(hook, &editor->results);
    hook->edit(editor, *frame, hook->user_data);
    hook->moment = gst_nn_moment_at_pad(pad, *frame);
    gst_nn_event_log_add(hook->event_log, gst_nn_results_make_writable(&editor->results),
                         hook->moment);
    /* A language binding may still hold the frame. The copy shares its memory. */
    *frame = gst_buffer_make_writable(*frame);
    return gst_nn_editor_apply(editor, *frame, error);
}

/* A sink pad may show its probes both a list and then its buffers, which would be edited twice. */
static GstPadProbeReturn send_one_by_one(GstPad *pad, GstPadProbeInfo *info)
{
    g_autoptr(GstBufferList) frames = gst_pad_probe_info_get_buffer_list(info);
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < gst_buffer_list_length(frames) && flow == GST_FLOW_OK; i++)
        flow = (GST_PAD_IS_SINK(pad) ? gst_pad_chain : gst_pad_push)(
            pad, gst_buffer_ref(gst_buffer_list_get(frames, i)));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = flow;
    return GST_PAD_PROBE_HANDLED;
}

/* A source pad that is passing on EOS refuses any other event, so its peer gets it directly. */
static void send_before_end(GstPad *pad, Hook *hook, GstEvent *event)
{
    g_autoptr(GstPad) sink = GST_PAD_IS_SRC(pad) ? gst_pad_get_peer(pad) : gst_object_ref(pad);
    hook->is_sending = TRUE;
    if (sink)
        gst_pad_send_event(sink, event);
    else
        gst_event_unref(event);
    hook->is_sending = FALSE;
}

/* Events with no frame go through the hook's log too. At the end of the stream, a reader must also
 * hear of the app's events on the last frames, which may have been dropped. */
static GstPadProbeReturn relay_frameless(GstPad *pad, GstPadProbeInfo *info, Hook *hook)
{
    g_autoptr(GstNnResults) results = gst_nn_frameless_events_parse(info->data);
    if (results && !hook->is_sending) {
        recover_events(hook, &results);
        GstEvent *relayed = gst_nn_event_log_add_frameless(
            hook->event_log, gst_nn_results_make_writable(&results), hook->moment);
        if (!relayed)
            return GST_PAD_PROBE_DROP;
        gst_event_unref(info->data);
        info->data = relayed;
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) {
        results = gst_nn_results_new();
        GstEvent *last = gst_nn_event_log_add_frameless(hook->event_log, results, hook->moment);
        if (last)
            send_before_end(pad, hook, last);
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn edit_data(GstPad *pad, GstPadProbeInfo *info, gpointer hook)
{
    g_autoptr(GError) error = NULL;
    if (info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)
        return relay_frameless(pad, info, hook);
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST)
        return send_one_by_one(pad, info);
    if (edit_frame(pad, hook, (GstBuffer **)&info->data, &error)) {
        gst_nn_announce_results(pad);
        return GST_PAD_PROBE_OK;
    }
    g_autoptr(GstElement) element = gst_pad_get_parent_element(pad);
    if (element)
        gst_element_post_message(element,
                                 gst_message_new_error(GST_OBJECT(element), error, G_STRLOC));
    gst_mini_object_unref(info->data);
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
    return GST_PAD_PROBE_HANDLED;
}

/**
 * gst_nn_edit_frames:
 * @pad: a pad that video passes
 * @model: a name for the source of the new results, which the JSON shows as `model`
 * @edit: (scope notified) (closure user_data) (destroy destroy): is called for each frame
 * @user_data: is passed to @edit
 * @destroy: (nullable): frees @user_data
 *
 * Calls @edit with an editor for each frame that passes @pad, and then applies it. The results
 * follow the frame as `nninfer`'s do. If an element before @pad has dropped any, the pad's element
 * posts an error.
 *
 * Returns: the id of a probe, for gst_pad_remove_probe()
 *
 * Since: 0.3
 */
gulong gst_nn_edit_frames(GstPad *pad, const gchar *model, GstNnEditFunc edit, gpointer user_data,
                          GDestroyNotify destroy)
{
    g_return_val_if_fail(GST_IS_PAD(pad) && model && edit, 0);
    Hook *hook = g_new(Hook, 1);
    *hook = (Hook){.pad = pad,
                   .model = g_strdup(model),
                   .edit = edit,
                   .user_data = user_data,
                   .destroy = destroy,
                   .event_log = gst_nn_event_log_new(),
                   .moment = GST_NN_NO_MOMENT};
    gst_nn_event_reader_init(&hook->event_reader);
    gst_nn_follow_downstream(pad);
    return gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, edit_data, hook, free_hook);
}
