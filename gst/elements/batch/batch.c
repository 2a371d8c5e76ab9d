// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnbatch: the tensors of several cameras, or several of one, joined along axis 0.
 *
 * gst-launch-1.0 nnbatch name=b ! fakesink \
 *     v4l2src device=/dev/video0 ! nnconvert recipe=yolo ! b. \
 *     v4l2src device=/dev/video2 ! nnconvert recipe=yolo ! b. */
#include <string.h>

#include "gst/base/log.h"
#include "gst/base/negotiation.h"
#include "gst/base/origin.h"
#include "gst/base/pool.h"
#include "gst/base/report.h"
#include "gst/base/settings/properties.h"
#include "gst/base/slots.h"
#include "gst/elements/batch/aggregator.h"
#include "gst/elements/batch/caps.h"
#include "gst/elements/elements.h"

#define GST_CAT_DEFAULT gst_nn_caps_debug

/* How long the input may pause, while the first batch fills, before a GAP event prerolls. */
#define PREROLL_TIMEOUT (500 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    GstNnAggregator parent;

    /* Used only by the source pad's thread. These describe the batch that is being filled. */
    GstNnWindow window;
    gboolean has_new_buffers; /* That no batch has held yet. */
    GstCaps *slot_caps;       /* Or NULL, while it holds only gaps. */
    GstNnSpec slot;
    char first_pad_name[32];
    GstClockTime start;   /* Its oldest timestamp. */
    GstClockTime arrival; /* Of its oldest new buffer, in running time. */

    /* What the source pad's caps were made for. */
    GstNnSpec batch, negotiated_slot;
    guint negotiated_slots;
    int negotiated_step;
    GstClockTime batch_duration;
    GstNnOutput output;
    gboolean has_prerolled;
} GstNnBatch;

typedef struct {
    GstNnAggregatorClass parent;
    GstNnSchema schema;
} GstNnBatchClass;

GType gst_nn_batch_get_type(void);
G_DEFINE_TYPE(GstNnBatch, gst_nn_batch, GST_TYPE_NN_AGGREGATOR)
GST_ELEMENT_REGISTER_DEFINE(nnbatch, "nnbatch", GST_RANK_NONE, gst_nn_batch_get_type())
#define PARENT GST_AGGREGATOR_CLASS(gst_nn_batch_parent_class)

static GstNnWindow read_window(const GstNnSettings *settings)
{
    int frames = gst_nn_settings_int(settings, "frames"),
        step = gst_nn_settings_int(settings, "step");
    return (GstNnWindow){frames, step ? step : frames};
}

static GstNnWindow get_window(GstNnBatch *self)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    return read_window(settings);
}

/* Cameras aren't synchronized, so a batch takes `frames` periods of the fastest to fill. */
static void update_latency(GstNnBatch *self)
{
    g_autoptr(GPtrArray) pads = gst_nn_batch_list_pads(self);
    GstClockTime period = GST_CLOCK_TIME_NONE;
    for (guint i = 0; i < pads->len; i++) {
        const GstNnBatchPad *pad = pads->pdata[i];
        period = pad->caps ? MIN(period, gst_nn_frame_period(pad->caps)) : period;
    }
    period = GST_CLOCK_TIME_IS_VALID(period) ? period : GST_NN_USUAL_PERIOD;
    period *= CLAMP(get_window(self).frames, 1, GST_NN_BATCH_MAX_FRAMES);
    gst_nn_aggregator_set_wait(&self->parent, period);
}

/* Behind a slow model the cameras were held until the last batch had been sent, and need their
 * usual time from then on. */
static GstClockTime arrival_of(GstNnBatch *self, GstBuffer *buffer)
{
    GstClockTime arrival = gst_nn_batch_get_arrival(buffer);
    if (self->parent.pacer.pace == GST_NN_PACE_SLOW &&
        GST_CLOCK_TIME_IS_VALID(self->parent.pacer.sent_at))
        arrival = MAX(arrival, self->parent.pacer.sent_at);
    return MIN(arrival, gst_element_get_current_running_time(GST_ELEMENT(self)));
}

/* A slow model shouldn't idle while we wait for a dead camera. So live, the batch goes once it has
 * every camera that the last one had, and another joins when it has a frame queued. */
static gboolean has_active_cameras(GstNnBatch *self, const GPtrArray *pads)
{
    gboolean has_any = FALSE;
    for (guint i = 0; i < pads->len && self->parent.pacer.pace == GST_NN_PACE_SLOW; i++) {
        GstNnBatchPad *pad = pads->pdata[i];
        if (!pad->was_in_last_batch)
            continue;
        if (!pad->has_share &&
            !(get_window(self).frames == 1 && gst_aggregator_pad_has_buffer(&pad->parent)))
            return FALSE;
        has_any = TRUE;
    }
    return has_any;
}

/* Live, a batch's deadline counts from the arrival of its oldest buffer. Timestamps may be missing
 * or wrong, and the latency that upstream reports is the slowest camera's. */
static GstClockTime get_next_time(GstAggregator *aggregator)
{
    GstNnBatch *self = (GstNnBatch *)aggregator;
    g_autoptr(GPtrArray) pads = gst_nn_batch_list_pads(self);
    GstClockTime oldest = self->arrival;
    gboolean can_take = FALSE;
    for (guint i = 0; i < pads->len; i++) {
        GstNnBatchPad *pad = pads->pdata[i];
        g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(&pad->parent);
        if (buffer)
            oldest = MIN(oldest, arrival_of(self, buffer));
        /* The pad's own queue is too short for several frames. */
        can_take |= buffer && get_window(self).frames > 1 &&
                    (int)pad->taken.length < MAX(self->window.frames, 1);
    }
    return gst_nn_aggregator_deadline(&self->parent, oldest,
                                      !can_take && !has_active_cameras(self, pads));
}

static NnStatus check_slot(GstNnBatch *self, const GstNnBatchPad *pad, GstBuffer *buffer,
                           gboolean *must_send, NnError *error)
{
    NnError reason;
    if (!pad->caps)
        return nn_invalid(error, "a buffer came to %s with no caps", GST_OBJECT_NAME(pad));
    if (self->slot_caps &&
        gst_nn_spec_check(&pad->spec, &self->slot, self->first_pad_name, &reason) != NN_OK) {
        *must_send = pad->taken.length > 0;
        return *must_send ? NN_OK
                          : nn_invalid(error, "all pads must have one shape and type: on %s, %s",
                                       GST_OBJECT_NAME(pad), reason.message);
    }
    NN_TRY(gst_nn_check_buffer(buffer, &pad->spec, error));
    if (!self->slot_caps) {
        self->slot_caps = gst_caps_ref(pad->caps);
        self->slot = pad->spec;
        g_strlcpy(self->first_pad_name, GST_OBJECT_NAME(pad), sizeof self->first_pad_name);
    }
    return NN_OK;
}

/* Takes the pad's buffers into the batch. `must_send` is set if one has to wait for the next. */
static NnStatus take_buffers(GstNnBatch *self, GstNnBatchPad *pad, gboolean *must_send,
                             NnError *error)
{
    while ((int)pad->taken.length < self->window.frames &&
           gst_aggregator_pad_has_buffer(&pad->parent)) {
        g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(&pad->parent);
        if (buffer && pad->n_to_skip) {
            pad->n_to_skip -= gst_aggregator_pad_drop_buffer(&pad->parent);
            gst_nn_pacer_note_taken(&self->parent.pacer, pad, buffer, FALSE);
            continue;
        }
        if (buffer && !gst_nn_gap_get_kind(buffer))
            NN_TRY(check_slot(self, pad, buffer, must_send, error));
        if (!buffer || *must_send)
            break;
        GstClockTime time = gst_nn_aggregator_output_time(
            &self->parent, gst_nn_batch_pad_running_time(pad, buffer));
        self->start = MIN(self->start, time);
        self->arrival = MIN(self->arrival, arrival_of(self, buffer));
        gst_aggregator_pad_drop_buffer(&pad->parent);
        gst_nn_pacer_note_taken(&self->parent.pacer, pad, buffer,
                                (int)pad->taken.length + 1 == self->window.frames);
        buffer = gst_buffer_make_writable(buffer);
        GST_BUFFER_PTS(buffer) = time;
        self->has_new_buffers = TRUE;
        pad->taken_stream = g_atomic_int_get(&pad->stream);
        g_queue_push_tail(&pad->taken, g_steal_pointer(&buffer));
    }
    return NN_OK;
}

static NnStatus negotiate_batch(GstNnBatch *self, const GPtrArray *pads, const GstNnSpec *slot,
                                NnError *error)
{
    guint n_slots = pads->len * self->window.frames;
    if (!self->parent.must_negotiate && n_slots == self->negotiated_slots &&
        self->window.step == self->negotiated_step &&
        gst_nn_spec_check(slot, &self->negotiated_slot, "", NULL) == NN_OK)
        return NN_OK;
    g_autoptr(GstCaps) caps = NULL;
    NN_TRY(gst_nn_batch_choose_caps(GST_AGGREGATOR(self), pads, slot, self->window, &self->batch,
                                    &caps, error));
    GST_INFO_OBJECT(self, "%u slots give %" GST_PTR_FORMAT, n_slots, caps);
    gst_aggregator_set_src_caps(GST_AGGREGATOR(self), caps);
    int count = 0, seconds = 1;
    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &count, &seconds);
    self->batch_duration = count ? gst_nn_frame_period(caps) : GST_CLOCK_TIME_NONE;
    self->negotiated_slot = *slot;
    self->negotiated_slots = n_slots;
    self->negotiated_step = self->window.step;
    self->parent.must_negotiate = FALSE;
    self->output.is_stale = TRUE;
    return NN_OK;
}

/* Caps must come before the segment that a GAP event needs. */
static NnStatus negotiate_for_gap(GstNnBatch *self, const GPtrArray *pads, NnError *error)
{
    for (guint i = 0; i < pads->len; i++) {
        const GstNnBatchPad *pad = pads->pdata[i];
        if (pad->caps)
            return negotiate_batch(self, pads, &pad->spec, error);
    }
    return NN_OK;
}

static void fill_slot(const GstNnBatch *self, const GstNnMappedTensor *maps, size_t index,
                      GstBuffer *buffer)
{
    for (int i = 0; i < self->slot.count; i++) {
        size_t size = nn_tensor_bytes(&self->slot.tensors[i]);
        char *slot = (char *)maps[i].data + index * size;
        if (gst_nn_gap_get_kind(buffer))
            memset(slot, 0, size);
        else
            gst_buffer_extract(buffer, gst_nn_spec_offset(&self->slot, i), slot, size);
    }
}

static void describe_slot(GstStructure *meta, size_t index, const GstNnBatchPad *pad,
                          GstBuffer *buffer)
{
    gboolean is_filler = gst_nn_gap_get_kind(buffer) != GST_NN_GAP_NONE;
    const GstStructure *geometry = is_filler ? NULL : gst_nn_buffer_get_geometry_meta(buffer);
    GstStructure *slot = geometry ? gst_structure_copy(geometry) : gst_structure_new_empty("slot");
    gst_structure_set_name(slot, "slot");
    gst_structure_set(slot, "pts", G_TYPE_UINT64, GST_BUFFER_PTS(buffer), "duration", G_TYPE_UINT64,
                      GST_BUFFER_DURATION(buffer), "pad", G_TYPE_INT,
                      gst_nn_batch_pad_get_number(pad), "stream", G_TYPE_INT, pad->taken_stream,
                      "filler", G_TYPE_BOOLEAN, is_filler, NULL);
    char room[32];
    GValue value = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), slot);
    gst_structure_take_value(meta, gst_nn_slot_name(index, room), &value);
}

/* `maps` is NULL for a batch of gaps alone. */
static void fill_batch(GstNnBatch *self, const GPtrArray *pads, GstBuffer *batch,
                       const GstNnMappedTensor *maps)
{
    guint n_slots = pads->len * self->window.frames;
    GST_BUFFER_PTS(batch) = self->start;
    GST_BUFFER_DURATION(batch) = self->batch_duration;
    g_autoptr(GstBuffer) filler = gst_nn_gap_new(batch, GST_NN_GAP_FILLER);
    GstBufferList *stubs = gst_buffer_list_new_sized(n_slots);
    GstStructure *meta = gst_nn_buffer_add_geometry_meta(batch);
    gst_structure_set(meta, "n-slots", G_TYPE_INT, (int)n_slots, NULL);
    const GList *next = NULL;
    for (guint i = 0; i < n_slots; i++) {
        const GstNnBatchPad *pad = pads->pdata[i / self->window.frames];
        next = i % self->window.frames ? g_list_next(next) : pad->taken.head;
        GstBuffer *buffer = next ? next->data : filler;
        if (maps)
            fill_slot(self, maps, i, buffer);
        describe_slot(meta, i, pad, buffer);
        gst_buffer_list_add(stubs, gst_nn_stub_new(buffer));
    }
    gst_nn_origin_set_slots(batch, stubs);
}

static void start_batch(GstNnBatch *self)
{
    g_autoptr(GPtrArray) pads = gst_nn_batch_list_pads(self);
    for (guint i = 0; i < pads->len; i++)
        gst_nn_batch_pad_drop_taken(pads->pdata[i]);
    gst_clear_caps(&self->slot_caps);
    self->start = self->arrival = GST_CLOCK_TIME_NONE;
    self->window.frames = 0;
    self->has_new_buffers = FALSE;
}

/* The next batch starts with the buffers that it shares with the one that was sent. */
static void advance_window(GstNnBatch *self, const GPtrArray *pads)
{
    GstNnWindow window = self->window, latest = get_window(self);
    if (window.step >= window.frames || latest.frames != window.frames ||
        latest.step != window.step) {
        start_batch(self);
        for (guint i = 0; i < pads->len; i++)
            ((GstNnBatchPad *)pads->pdata[i])->n_to_skip = MAX(window.step - window.frames, 0);
        return;
    }
    self->start = self->arrival = GST_CLOCK_TIME_NONE;
    self->has_new_buffers = FALSE;
    gboolean holds_tensors = FALSE;
    for (guint i = 0; i < pads->len; i++) {
        GQueue *taken = &((GstNnBatchPad *)pads->pdata[i])->taken;
        for (int k = 0; k < window.step && taken->length; k++)
            gst_buffer_unref(g_queue_pop_head(taken));
        for (const GList *link = taken->head; link; link = link->next) {
            self->start = MIN(self->start, GST_BUFFER_PTS(link->data));
            holds_tensors |= !gst_nn_gap_get_kind(link->data);
        }
    }
    if (!holds_tensors)
        gst_clear_caps(&self->slot_caps);
    update_latency(self);
}

static GstFlowReturn send(GstNnBatch *self, GstBuffer *batch)
{
    self->has_prerolled = TRUE;
    return gst_nn_aggregator_send(&self->parent, batch);
}

static NnStatus send_batch(GstNnBatch *self, const GPtrArray *pads, GstFlowReturn *flow,
                           NnError *error)
{
    if (!self->slot_caps) {
        NN_TRY(negotiate_for_gap(self, pads, error));
        g_autoptr(GstBuffer) gaps = gst_buffer_new();
        fill_batch(self, pads, gaps, NULL);
        *flow = send(self, gst_nn_gap_new(gaps, GST_NN_GAP_SKIPPED));
        return NN_OK;
    }
    GstNnMappedTensor maps[NN_MAX_TENSORS] = {0};
    GstBuffer *batch = NULL;
    NN_TRY(negotiate_batch(self, pads, &self->slot, error));
    GstNnSizes sizes = gst_nn_sizes_of(self->batch.tensors, self->batch.count);
    *flow =
        gst_nn_output_acquire(&self->output, GST_AGGREGATOR_SRC_PAD(self), &sizes, &batch, maps);
    if (*flow != GST_FLOW_OK)
        return NN_OK;
    fill_batch(self, pads, batch, maps);
    gst_nn_unmap_all(maps, self->batch.count);
    for (guint i = 0; i < pads->len; i++) {
        GstNnBatchPad *pad = pads->pdata[i];
        pad->was_in_last_batch = pad->has_share;
    }
    *flow = send(self, batch);
    return NN_OK;
}

static gboolean is_starved_in_preroll(GstNnBatch *self, const GPtrArray *pads)
{
    GST_OBJECT_LOCK(self);
    gboolean is_playing = GST_STATE(self) == GST_STATE_PLAYING;
    GST_OBJECT_UNLOCK(self);
    if (self->has_prerolled || is_playing || gst_nn_is_stopping(GST_AGGREGATOR_SRC_PAD(self)))
        return FALSE;
    for (guint i = 0; i < pads->len; i++) {
        GstNnBatchPad *pad = pads->pdata[i];
        if (!gst_aggregator_pad_has_buffer(&pad->parent) &&
            !gst_aggregator_pad_is_eos(&pad->parent) && !g_atomic_pointer_get(&pad->queued_event))
            return TRUE;
    }
    return FALSE;
}

/* Another branch of a tee may have prerolled and filled its queue. Then no more frames come until
 * the sink after us prerolls too. Offline, the base class has no timer to offer. */
static NnStatus preroll_if_starved(GstNnBatch *self, const GPtrArray *pads, GstFlowReturn *flow,
                                   NnError *error)
{
    for (gint64 start = g_get_monotonic_time(); g_get_monotonic_time() - start < PREROLL_TIMEOUT;
         g_usleep(1000))
        if (!is_starved_in_preroll(self, pads))
            return NN_OK;
    NN_TRY(negotiate_for_gap(self, pads, error));
    g_autoptr(GstBuffer) timed = gst_buffer_new();
    GST_BUFFER_PTS(timed) = self->start;
    *flow = send(self, gst_nn_gap_new(timed, GST_NN_GAP_FILLER));
    return NN_OK;
}

static NnStatus collect(GstNnAggregator *base, gboolean timeout, GstFlowReturn *flow,
                        NnError *error)
{
    GstNnBatch *self = (GstNnBatch *)base;
    g_autoptr(GPtrArray) pads = gst_nn_batch_list_pads(self);
    gboolean is_full = TRUE, has_ended = TRUE, must_send = FALSE;
    if (!self->window.frames) {
        GstNnSpec unused;
        self->window = get_window(self);
        NN_TRY(gst_nn_batch_stack(&(GstNnSpec){0}, pads->len, self->window, &unused, error));
        update_latency(self);
    }
    for (guint i = 0; i < pads->len; i++) {
        GstNnBatchPad *pad = pads->pdata[i];
        if (!must_send)
            NN_TRY(take_buffers(self, pad, &must_send, error));
        gboolean is_eos = gst_aggregator_pad_is_eos(&pad->parent);
        is_full = is_full && (is_eos || (int)pad->taken.length == self->window.frames);
        has_ended = has_ended && is_eos;
    }
    gboolean is_due = timeout && (gst_nn_aggregator_is_overdue(base, self->arrival) ||
                                  has_active_cameras(self, pads));
    if (!is_full && !must_send && !is_due)
        return preroll_if_starved(self, pads, flow, error);
    NnStatus status = self->has_new_buffers ? send_batch(self, pads, flow, error) : NN_OK;
    if (must_send || has_ended)
        start_batch(self);
    else
        advance_window(self, pads);
    gst_nn_pacer_release(&self->parent.pacer, pads);
    if (*flow == GST_FLOW_OK && has_ended && pads->len)
        *flow = GST_FLOW_EOS;
    return status;
}

static gboolean negotiate(GstAggregator *aggregator)
{
    g_atomic_int_set(&((GstNnBatch *)aggregator)->output.peer_offers_only_params, FALSE);
    return PARENT->negotiate(aggregator);
}

static NnStatus note_caps(GstNnAggregator *base, GstNnBatchPad *pad, NnError *error)
{
    GstNnBatch *self = (GstNnBatch *)base;
    g_autoptr(GPtrArray) pads = gst_nn_batch_list_pads(self);
    GstNnSpec batch;
    update_latency(self);
    return gst_nn_batch_stack(&pad->spec, pads->len, get_window(self), &batch, error);
}

static GstCaps *get_sink_caps(GstAggregator *aggregator, GstPad *pad)
{
    return gst_nn_batch_get_slot_caps(aggregator);
}

static NnStatus try_caps(GstElement *element, GstPad *pad, GstCaps *caps, NnError *error)
{
    return gst_nn_batch_try_caps(GST_AGGREGATOR(element), pad, caps,
                                 get_window((GstNnBatch *)element), error);
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    GstNnBatch *self = (GstNnBatch *)aggregator;
    g_autoptr(GPtrArray) pads = gst_nn_batch_list_pads(self);
    start_batch(self);
    gst_nn_pacer_reset(&self->parent.pacer, pads);
    self->has_prerolled = FALSE;
    return GST_FLOW_OK;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNnBatch *self = (GstNnBatch *)element;
    GstStateChangeReturn result = GST_ELEMENT_CLASS(PARENT)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        gst_nn_output_clear(&self->output);
        self->batch_duration = GST_CLOCK_TIME_NONE;
    }
    return result;
}

static NnStatus try_out(GstElement *element, GstNnSettings *settings, NnError *error)
{
    return gst_nn_batch_try_frames(GST_AGGREGATOR(element), read_window(settings), error);
}

static void gst_nn_batch_class_init(GstNnBatchClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    GstAggregatorClass *aggregator = GST_AGGREGATOR_CLASS(klass);
    gst_element_class_set_static_metadata(
        element, "Batch", "Muxer/Tensor",
        "Joins the tensors of several cameras, or several of one, along axis 0", GST_NN_AUTHOR);
    gst_nn_add_property(klass, &klass->schema,
                        gst_nn_int_property("frames",
                                            "How many buffers a batch takes from each pad",
                                            "1 to " G_STRINGIFY(GST_NN_BATCH_MAX_FRAMES), 1));
    gst_nn_add_property(
        klass, &klass->schema,
        gst_nn_int_property("step",
                            "The number of buffers from the start of one batch to that of the "
                            "next, for a sliding window; 0 means the same as frames",
                            "0 to " G_STRINGIFY(GST_NN_BATCH_MAX_FRAMES), 0));
    klass->schema.try_out = try_out;
    element->change_state = change_state;
    aggregator->get_next_time = get_next_time;
    aggregator->negotiate = negotiate;
    aggregator->flush = flush;
    klass->parent.collect = collect;
    klass->parent.note_caps = note_caps;
    klass->parent.get_sink_caps = get_sink_caps;
    klass->parent.try_caps = try_caps;
}

static void gst_nn_batch_init(GstNnBatch *self)
{
    gst_nn_properties_init(self, &((GstNnBatchClass *)G_OBJECT_GET_CLASS(self))->schema);
    self->start = self->arrival = self->batch_duration = GST_CLOCK_TIME_NONE;
}
