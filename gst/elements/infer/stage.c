// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/infer/stage.h"

#include <gst/video/video.h>
#include <string.h>

#include "gst/base/report.h"
#include "gst/elements/infer/overrides.h"
#include "gst/elements/infer/runtimes.h"
#include "gst/model/description_file.h"

/* Enough for the decoder, the model and downstream to work on different frames. */
#define QUEUED_FRAMES 2

typedef GstBinClass GstNnStageClass;
GType gst_nn_stage_get_type(void);
G_DEFINE_TYPE(GstNnStage, gst_nn_stage, GST_TYPE_BIN)

static GstElement *add(GstNnStage *self, const char *factory, const char *name)
{
    GstElement *element = gst_element_factory_make(factory, name);
    gst_bin_add(&self->parent, element);
    return element;
}

static GstElement *add_queue(GstNnStage *self, const char *name)
{
    GstElement *queue = add(self, "queue", name);
    g_object_set(queue, "max-size-buffers", QUEUED_FRAMES, "max-size-bytes", 0, "max-size-time",
                 (guint64)0, "silent", TRUE, NULL);
    return queue;
}

static void link_pads(GstElement *from, GstElement *to, const char *pad)
{
    gst_element_link_pads_full(from, NULL, to, pad, GST_PAD_LINK_CHECK_NOTHING);
}

static GstPad *expose(GstNnStage *self, GstElement *child, const char *name)
{
    g_autoptr(GstPad) target = gst_element_get_static_pad(child, name);
    GstPad *ghost = gst_ghost_pad_new(name, target);
    gst_element_add_pad(GST_ELEMENT(self), ghost);
    return ghost;
}

static void unlink_source(GstElement *child)
{
    GstPad *source = child->srcpads->data;
    g_autoptr(GstPad) peer = gst_pad_get_peer(source);
    if (peer)
        gst_pad_unlink(source, peer);
}

static void remove_placeholder_links(GstNnStage *self)
{
    for (int i = GST_NN_CONVERT; i < GST_NN_ATTACH; i++)
        if (self->children[i])
            unlink_source(self->children[i]);
}

/* gst_parse_bin_from_description() ghosts the first unlinked pad that it finds at any depth, so no
 * child may have one. */
static void add_placeholder_links(GstNnStage *self)
{
    g_autoptr(GstPad) tensors =
        gst_element_get_static_pad(self->children[GST_NN_ATTACH], "tensors");
    GstPad *sink = tensors;
    remove_placeholder_links(self);
    for (int i = GST_NN_ATTACH - 1; i >= GST_NN_CONVERT; i--) {
        if (!self->children[i])
            continue;
        gst_pad_link_full(self->children[i]->srcpads->data, sink,
                          GST_PAD_LINK_CHECK_NO_RECONFIGURE);
        sink = self->children[i]->sinkpads->data;
    }
}

/* A caps query over the placeholder links would load the model before its settings are whole. */
static GstPadProbeReturn block_query(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    return GST_PAD_PROBE_DROP;
}

/* Answers as nnconvert would. Through the queue, the query would hold up the video until the
 * running inference has finished. */
static GstPadProbeReturn answer_allocation(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    GstQuery *query = gst_pad_probe_info_get_query(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

static GstPadProbeReturn claim_frame(GstPad *pad, GstPadProbeInfo *info, gpointer attach)
{
    return gst_nn_pairing_claim_frame(attach, gst_nn_origin_get_frame_number(info->data))
               ? GST_PAD_PROBE_OK
               : GST_PAD_PROBE_DROP;
}

static GstPadProbeReturn catch_drain(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    GstNnStage *self = data;
    GstEvent *event = gst_pad_probe_info_get_event(info);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (GST_EVENT_TYPE(event) != GST_EVENT_EOS || gst_event_get_seqnum(event) != self->drain_seqnum)
        return GST_PAD_PROBE_OK;
    self->is_drained = TRUE;
    g_cond_broadcast(&self->drained);
    return GST_PAD_PROBE_DROP;
}

static void gst_nn_stage_init(GstNnStage *self)
{
    GstElement **children = self->children;
    GstElement *tee = add(self, "tee", "nninfer-tee"), *video = add_queue(self, "nninfer-video");
    self->frames = add_queue(self, "nninfer-frames");
    children[GST_NN_CONVERT] = add(self, "nnconvert", "convert");
    children[GST_NN_DECODE] = add(self, "nndetect", "decode");
    children[GST_NN_ATTACH] = add(self, "nnattach", "attach");
    for (int i = 0; i < GST_NN_N_CHILDREN; i++)
        if (children[i])
            gst_nn_overrides_init(children[i]);

    link_pads(tee, self->frames, "sink");
    link_pads(self->frames, children[GST_NN_CONVERT], "sink");
    link_pads(tee, video, "sink");
    link_pads(video, children[GST_NN_ATTACH], "video");
    add_placeholder_links(self);
    self->query_blocker =
        gst_pad_add_probe(children[GST_NN_CONVERT]->srcpads->data,
                          GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, block_query, NULL, NULL);
    self->sink = expose(self, tee, "sink");
    self->source = expose(self, children[GST_NN_ATTACH], "src");
    gst_pad_add_probe(self->frames->sinkpads->data,
                      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      answer_allocation, NULL, NULL);
    gst_pad_add_probe(self->frames->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, claim_frame,
                      children[GST_NN_ATTACH], NULL);
    gst_pad_add_probe(self->source, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, catch_drain, self, NULL);
    g_mutex_init(&self->lock);
    g_cond_init(&self->drained);
}

GstNnStage *gst_nn_stage_new(GstNnStage *predecessor, GstNnSharer *sharer)
{
    GstNnStage *self = gst_object_ref_sink(g_object_new(gst_nn_stage_get_type(), NULL));
    const char *runtime = predecessor ? predecessor->runtime : NULL;
    gst_nn_scheduling_init(&self->scheduling, self->sink, self->frames,
                           self->children[GST_NN_CONVERT], self->children[GST_NN_ATTACH], sharer);
    self->has_had_detector = predecessor && predecessor->has_had_detector;
    if (runtime || gst_nn_runtime_for(NULL, &runtime, NULL) == NN_OK)
        gst_nn_stage_set_runtime(self, runtime, NULL);
    for (int i = 0; predecessor && i < GST_NN_N_CHILDREN; i++)
        if (self->children[i] && predecessor->children[i])
            gst_nn_overrides_inherit(self->children[i], predecessor->children[i]);
    return self;
}

NnStatus gst_nn_stage_set_runtime(GstNnStage *self, const char *text, NnError *error)
{
    GstElement *model = NULL, *old = self->children[GST_NN_MODEL];
    if (g_strcmp0(text, self->runtime) == 0)
        return NN_OK;
    NN_TRY(gst_nn_runtime_make(text, &model, error));
    gst_element_set_name(model, "model");
    gst_nn_overrides_init(model);
    GST_OBJECT_LOCK(self);
    self->children[GST_NN_MODEL] = model;
    GST_OBJECT_UNLOCK(self);
    if (old) {
        gst_nn_overrides_inherit(model, old);
        gst_element_set_state(old, GST_STATE_NULL);
        gst_bin_remove(&self->parent, old);
    }
    gst_bin_add(&self->parent, model);
    add_placeholder_links(self);
    g_free(self->runtime);
    self->runtime = g_strdup(text);
    return NN_OK;
}

/* The stage's metadata includes the model's side files, and a third-party element sends none. */
static GstPadProbeReturn replace_metadata(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    const GstNnStage *self = data;
    GstEvent *event = gst_pad_probe_info_get_event(info);
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        gst_pad_send_event(pad, gst_event_ref(self->metadata));
    if (event == self->metadata || !gst_event_has_name(event, GST_NN_METADATA_NAME))
        return GST_PAD_PROBE_OK;
    gst_event_unref(event);
    return GST_PAD_PROBE_HANDLED;
}

NnStatus gst_nn_stage_link(GstNnStage *self, GstEvent *metadata, NnError *error)
{
    GstElement *decoder = self->detects ? self->children[GST_NN_DECODE] : NULL;
    GstElement *model = self->children[GST_NN_MODEL], *attach = self->children[GST_NN_ATTACH];
    const char *name = decoder ? "sink" : "tensors";
    self->metadata = gst_event_ref(metadata);
    remove_placeholder_links(self);
    gst_pad_remove_probe(self->children[GST_NN_CONVERT]->srcpads->data, self->query_blocker);
    if (!gst_element_link_pads_full(self->children[GST_NN_CONVERT], NULL, model, NULL,
                                    GST_PAD_LINK_CHECK_TEMPLATE_CAPS) ||
        !gst_element_link_pads_full(model, NULL, decoder ? decoder : attach, name,
                                    GST_PAD_LINK_CHECK_TEMPLATE_CAPS))
        return nn_invalid(error, "element \"%.300s\" must take and give other/tensors",
                          self->runtime);
    if (decoder)
        link_pads(decoder, attach, "tensors");
    g_autoptr(GstPad) next = gst_element_get_static_pad(decoder ? decoder : attach, name);
    if (gst_structure_n_fields(gst_event_get_structure(metadata)))
        gst_pad_add_probe(next, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, replace_metadata, self, NULL);
    return NN_OK;
}

void gst_nn_stage_set_live(GstNnStage *self, gboolean is_live)
{
    gst_util_set_object_arg(G_OBJECT(self->frames), "leaky", is_live ? "downstream" : "no");
    g_object_set(self->frames, "max-size-buffers", is_live ? 1 : QUEUED_FRAMES, NULL);
    gst_nn_scheduling_set_live(&self->scheduling, is_live);
}

static gboolean is_flushing(GstPad *pad)
{
    GST_OBJECT_LOCK(pad);
    gboolean flushes = GST_PAD_IS_FLUSHING(pad);
    GST_OBJECT_UNLOCK(pad);
    return flushes;
}

gboolean gst_nn_stage_drain(GstNnStage *self, GstPad *pad)
{
    GstEvent *end = gst_event_new_eos();
    g_mutex_lock(&self->lock);
    self->drain_seqnum = gst_event_get_seqnum(end);
    self->is_drained = FALSE;
    g_mutex_unlock(&self->lock);
    /* Live, this spares the video the wait for the model's turn. */
    gst_nn_sharer_set_flushing(self->scheduling.sharer, TRUE);
    gst_pad_send_event(self->sink, end);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    while (!self->is_drained && !is_flushing(pad))
        g_cond_wait_until(&self->drained, &self->lock,
                          g_get_monotonic_time() + 20 * G_TIME_SPAN_MILLISECOND);
    return self->is_drained;
}

/* A prefix for the decoder's errors, which says where its format came from. It may be NULL. */
static char *explain_format(const GstNnDescription *description)
{
    const GstNnField *format = gst_nn_description_find(description, GST_NN_GROUP_DECODE, "format");
    g_autofree char *name =
        g_filename_display_name(description->model_file ? description->model_file : "element");
    if (!format || format->source.kind == GST_NN_FROM_NNINFER)
        return g_strdup_printf(
            "nothing says how to read the output of \"%s\", so set family, task or format: ", name);
    g_autofree char *source = g_filename_display_name(format->source.name);
    if (format->source.kind == GST_NN_FROM_FAMILY)
        return g_strdup_printf("%s doesn't fit \"%s\", so set another family: ", source, name);
    return format->source.kind <= GST_NN_FROM_USER
               ? NULL
               : g_strdup_printf("the format from %s doesn't fit \"%s\": ", source, name);
}

/* A child's advice names its own properties, which nninfer's user reaches by another name. */
static char *explain(const GstNnStage *self, GstNnChild child, gboolean is_error,
                     const char *message)
{
    const GstNnDescription *description = is_error ? self->description : NULL;
    g_autofree char *prefix =
        description ? gst_nn_description_blame(description, gst_nn_child_group(child), message)
                    : NULL;
    if (!prefix && description && child == GST_NN_DECODE && strstr(message, "format"))
        prefix = explain_format(description);
    g_autofree char *text =
        g_strdup_printf("%s%s (on nninfer, this element's properties are %s::NAME)",
                        prefix ? prefix : "", message, GST_OBJECT_NAME(self->children[child]));
    return g_utf8_make_valid(text, -1);
}

NnStatus gst_nn_stage_explain(const GstNnStage *self, GstNnChild child, NnStatus status,
                              NnError *error)
{
    g_autofree char *text =
        status != NN_OK && error ? explain(self, child, TRUE, error->message) : NULL;
    if (text)
        g_strlcpy(error->message, text, sizeof error->message);
    return status;
}

static void handle_message(GstBin *bin, GstMessage *message)
{
    const GstNnStage *self = (GstNnStage *)bin;
    GstObject *source = GST_MESSAGE_SRC(message);
    gboolean is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
    GstNnChild child = 0;
    while (child < GST_NN_N_CHILDREN && source != (GstObject *)self->children[child])
        child++;
    if (source && child < GST_NN_N_CHILDREN &&
        (is_error || GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)) {
        g_autoptr(GError) reason = NULL;
        g_autofree char *debug = NULL;
        (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &reason, &debug);
        g_autofree char *text = explain(self, child, is_error, reason->message);
        g_autoptr(GError) explained = g_error_new_literal(reason->domain, reason->code, text);
        gst_message_take(&message, (is_error ? gst_message_new_error
                                             : gst_message_new_warning)(source, explained, debug));
    }
    GST_BIN_CLASS(gst_nn_stage_parent_class)->handle_message(bin, message);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNnSharer *sharer = ((GstNnStage *)element)->scheduling.sharer;
    /* The model's thread may be waiting for its turn. */
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        gst_nn_sharer_set_flushing(sharer, TRUE);
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_nn_stage_parent_class)->change_state(element, transition);
    /* Messages on the bus can keep a stage alive long after it has stopped. */
    if (transition == GST_STATE_CHANGE_READY_TO_NULL)
        gst_nn_sharer_leave(sharer);
    return result;
}

static void finalize(GObject *object)
{
    GstNnStage *self = (GstNnStage *)object;
    gst_nn_scheduling_clear(&self->scheduling);
    g_free(self->runtime);
    g_clear_pointer(&self->description, gst_nn_description_free);
    gst_clear_event(&self->metadata);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->drained);
    G_OBJECT_CLASS(gst_nn_stage_parent_class)->finalize(object);
}

static void gst_nn_stage_class_init(GstNnStageClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
    klass->handle_message = handle_message;
}
