/* nnbatch: the tensors of several cameras, or several of one, joined along axis 0.
 *
 * gst-launch-1.0 nnbatch name=b ! fakesink \
 *     v4l2src device=/dev/video0 ! nnconvert recipe=yolo ! b. \
 *     v4l2src device=/dev/video2 ! nnconvert recipe=yolo ! b. */
#include <gst/base/gstaggregator.h>
#include <stdlib.h>
#include <string.h>

#include "gst/base/negotiation.h"
#include "gst/base/pool.h"
#include "gst/base/report.h"
#include "gst/base/settings.h"
#include "gst/elements/elements.h"
#include "gst/elements/slots.h"

#define MOST_FRAMES 4096
/* Stands in for the period of a camera that gives no frame rate. */
#define USUAL_PERIOD (GST_SECOND / 30)

typedef struct {
    GstAggregatorPad parent;
    GstNnSpec spec;
    int rate[2];
    GQueue taken; /* For the batch that is being filled. Their timestamps are in the output's
                     segment. */
} GstNnBatchPad;

typedef GstAggregatorPadClass GstNnBatchPadClass;
GType gst_nn_batch_pad_get_type(void);
G_DEFINE_TYPE(GstNnBatchPad, gst_nn_batch_pad, GST_TYPE_AGGREGATOR_PAD)

typedef struct {
    GstAggregator parent;
    gint frames; /* Atomic. The rest is the source pad's thread's. */
    guint frames_now;
    char first_name[32]; /* Of the pad that gave this batch its spec. */
    GstNnSpec spec, sent;
    int sent_rate[2];
    GstClockTime longest_period;
    GstClockTime start; /* The running time of the batch that is being filled. */
    GstNnOutput output;
    gboolean must_negotiate;
} GstNnBatch;

typedef GstAggregatorClass GstNnBatchClass;
GType gst_nn_batch_get_type(void);
G_DEFINE_TYPE(GstNnBatch, gst_nn_batch, GST_TYPE_AGGREGATOR)
GST_ELEMENT_REGISTER_DEFINE(nnbatch, "nnbatch", GST_RANK_NONE, gst_nn_batch_get_type())

static void drop_taken(GstNnBatchPad *pad)
{
    g_queue_clear_full(&pad->taken, (GDestroyNotify)gst_mini_object_unref);
}

static void finalize_pad(GObject *object)
{
    drop_taken((GstNnBatchPad *)object);
    G_OBJECT_CLASS(gst_nn_batch_pad_parent_class)->finalize(object);
}

static void gst_nn_batch_pad_class_init(GstNnBatchPadClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize_pad;
}

static void gst_nn_batch_pad_init(GstNnBatchPad *pad)
{
}

static int number_of(gconstpointer pad)
{
    return (int)strtol(GST_OBJECT_NAME(pad) + strlen("sink_"), NULL, 10);
}

static gint by_number(gconstpointer a, gconstpointer b)
{
    return number_of(*(const gpointer *)a) - number_of(*(const gpointer *)b);
}

static GPtrArray *list_pads(GstNnBatch *self)
{
    GPtrArray *pads = g_ptr_array_new_with_free_func(gst_object_unref);
    GST_OBJECT_LOCK(self);
    for (GList *link = GST_ELEMENT(self)->sinkpads; link; link = link->next)
        g_ptr_array_add(pads, gst_object_ref(link->data));
    GST_OBJECT_UNLOCK(self);
    g_ptr_array_sort(pads, by_number);
    return pads;
}

static GstClockTime running_time(GstAggregatorPad *pad, GstBuffer *buffer)
{
    GST_OBJECT_LOCK(pad);
    GstClockTime time =
        pad->segment.format == GST_FORMAT_TIME
            ? gst_segment_to_running_time(&pad->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
            : GST_CLOCK_TIME_NONE;
    GST_OBJECT_UNLOCK(pad);
    return time;
}

static GstClockTime output_time(GstNnBatch *self, GstClockTime running)
{
    GST_OBJECT_LOCK(self);
    GstClockTime time = gst_segment_position_from_running_time(
        &GST_AGGREGATOR_PAD(self->parent.srcpad)->segment, GST_FORMAT_TIME, running);
    GST_OBJECT_UNLOCK(self);
    return time;
}

/* Live, the latency runs from the oldest frame that is waiting. */
static GstClockTime get_next_time(GstAggregator *aggregator)
{
    GstNnBatch *self = (GstNnBatch *)aggregator;
    g_autoptr(GPtrArray) pads = list_pads(self);
    GstClockTime oldest = self->start;
    for (guint i = 0; i < pads->len; i++) {
        g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(pads->pdata[i]);
        if (buffer)
            oldest = MIN(oldest, running_time(pads->pdata[i], buffer));
    }
    return oldest;
}

static gboolean is_gap(GstBuffer *buffer)
{
    return !buffer ||
           (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && !gst_buffer_get_size(buffer));
}

/* Takes the pad's buffers into the batch. `must_send` is set if one has to wait for the next. */
static NnStatus take_buffers(GstNnBatch *self, GstNnBatchPad *pad, gboolean *must_send,
                             NnError *error)
{
    while (pad->taken.length < self->frames_now && gst_aggregator_pad_has_buffer(&pad->parent)) {
        g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(&pad->parent);
        if (!buffer)
            break;
        if (!is_gap(buffer)) {
            NnError reason;
            if (self->spec.count &&
                gst_nn_spec_check(&pad->spec, &self->spec, self->first_name, &reason) != NN_OK) {
                *must_send = pad->taken.length > 0;
                return *must_send
                           ? NN_OK
                           : nn_invalid(error, "all pads must have one shape and type: on %s, %s",
                                        GST_OBJECT_NAME(pad), reason.message);
            }
            NN_TRY(gst_nn_check_buffer(buffer, &pad->spec, error));
            if (!self->spec.count) {
                self->spec = pad->spec;
                g_strlcpy(self->first_name, GST_OBJECT_NAME(pad), sizeof self->first_name);
            }
        }
        GstClockTime time = running_time(&pad->parent, buffer);
        gst_aggregator_pad_drop_buffer(&pad->parent);
        buffer = gst_buffer_make_writable(buffer);
        GST_BUFFER_PTS(buffer) = output_time(self, time);
        self->start = MIN(self->start, time);
        g_queue_push_tail(&pad->taken, g_steal_pointer(&buffer));
    }
    return NN_OK;
}

static NnStatus negotiate_batch(GstNnBatch *self, const GPtrArray *pads, GstNnSpec *batch,
                                NnError *error)
{
    int rate[2] = {0, 1};
    *batch = self->spec;
    for (int i = 0; i < batch->count; i++) {
        batch->tensors[i].shape.dims[0] *= (int64_t)pads->len * self->frames_now;
        NN_TRY(nn_tensor_check(&batch->tensors[i], error));
    }
    for (guint i = 0; i < pads->len; i++) {
        const int *own = ((const GstNnBatchPad *)pads->pdata[i])->rate;
        if (own[0] && gst_util_fraction_compare(own[0], own[1], rate[0], rate[1]) > 0)
            memcpy(rate, own, sizeof rate);
    }
    gst_util_fraction_multiply(rate[0], rate[1], 1, (int)self->frames_now, &rate[0], &rate[1]);
    if (!self->must_negotiate && memcmp(rate, self->sent_rate, sizeof rate) == 0 &&
        self->sent.count && gst_nn_spec_check(batch, &self->sent, "", NULL) == NN_OK)
        return NN_OK;

    g_autoptr(GstCaps) caps = NULL;
    NN_TRY(gst_nn_spell_tensor_caps(batch, rate, self->parent.srcpad, &caps, error));
    gst_aggregator_set_src_caps(&self->parent, caps);
    self->sent = *batch;
    memcpy(self->sent_rate, rate, sizeof rate);
    self->must_negotiate = FALSE;
    self->output.is_stale = TRUE;
    return NN_OK;
}

static void fill_slot(const GstNnBatch *self, const GstNnMap *maps, size_t index, GstBuffer *buffer)
{
    for (int i = 0; i < self->spec.count; i++) {
        size_t size = nn_tensor_bytes(&self->spec.tensors[i]);
        char *slot = (char *)maps[i].data + index * size;
        if (is_gap(buffer))
            memset(slot, 0, size);
        else
            gst_buffer_extract(buffer, gst_nn_spec_offset(&self->spec, i), slot, size);
    }
}

static void describe_slot(GstStructure *meta, size_t index, const GstNnBatchPad *pad,
                          GstBuffer *buffer, GstBuffer *batch)
{
    const GstStructure *geometry = buffer ? gst_nn_buffer_get_geometry_meta(buffer) : NULL;
    GstStructure *slot = geometry ? gst_structure_copy(geometry) : gst_structure_new_empty("slot");
    GstBuffer *timed = buffer ? buffer : batch;
    gst_structure_set_name(slot, "slot");
    gst_structure_set(slot, "pts", G_TYPE_UINT64, GST_BUFFER_PTS(timed), "duration", G_TYPE_UINT64,
                      GST_BUFFER_DURATION(timed), "pad", G_TYPE_INT, number_of(pad), "filler",
                      G_TYPE_BOOLEAN, is_gap(buffer), NULL);
    char room[32];
    GValue value = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), slot);
    gst_structure_take_value(meta, gst_nn_slot_name(index, room), &value);
}

static void fill_batch(GstNnBatch *self, const GPtrArray *pads, GstBuffer *batch,
                       const GstNnMap *maps)
{
    GstStructure *meta = gst_nn_buffer_add_geometry_meta(batch);
    gst_structure_set(meta, "n-slots", G_TYPE_INT, (int)(pads->len * self->frames_now), NULL);
    GST_BUFFER_PTS(batch) = output_time(self, self->start);
    if (self->sent_rate[0])
        GST_BUFFER_DURATION(batch) =
            gst_util_uint64_scale_int(GST_SECOND, self->sent_rate[1], self->sent_rate[0]);
    for (size_t i = 0; i < pads->len * self->frames_now; i++) {
        GstNnBatchPad *pad = pads->pdata[i / self->frames_now];
        g_autoptr(GstBuffer) buffer = g_queue_pop_head(&pad->taken);
        fill_slot(self, maps, i, buffer);
        describe_slot(meta, i, pad, buffer, batch);
    }
}

static void start_batch(GstNnBatch *self)
{
    g_autoptr(GPtrArray) pads = list_pads(self);
    for (guint i = 0; i < pads->len; i++)
        drop_taken(pads->pdata[i]);
    self->spec.count = 0;
    self->start = GST_CLOCK_TIME_NONE;
    self->frames_now = 0;
}

static NnStatus send_batch(GstNnBatch *self, const GPtrArray *pads, GstFlowReturn *flow,
                           NnError *error)
{
    GstNnSpec spec;
    GstNnMap maps[NN_MAX_TENSORS] = {0};
    GstBuffer *batch = NULL;
    NN_TRY(negotiate_batch(self, pads, &spec, error));
    GstNnSizes sizes = gst_nn_sizes_of(spec.tensors, spec.count);
    *flow = gst_nn_output_acquire(&self->output, self->parent.srcpad, &sizes, &batch, maps);
    if (*flow != GST_FLOW_OK)
        return NN_OK;
    fill_batch(self, pads, batch, maps);
    gst_nn_unmap_all(maps, spec.count);
    GST_OBJECT_LOCK(self);
    GST_AGGREGATOR_PAD(self->parent.srcpad)->segment.position = GST_BUFFER_PTS(batch);
    GST_OBJECT_UNLOCK(self);
    *flow = gst_aggregator_finish_buffer(&self->parent, batch);
    return NN_OK;
}

static NnStatus collect(GstNnBatch *self, gboolean timeout, GstFlowReturn *flow, NnError *error)
{
    g_autoptr(GPtrArray) pads = list_pads(self);
    gboolean is_full = TRUE, has_ended = TRUE, must_send = FALSE;
    if (!self->frames_now) {
        int frames = g_atomic_int_get(&self->frames);
        if (frames < 1 || frames > MOST_FRAMES)
            return nn_invalid(error, "frames %d is outside 1..%d", frames, MOST_FRAMES);
        self->frames_now = frames;
    }
    for (guint i = 0; i < pads->len; i++) {
        GstNnBatchPad *pad = pads->pdata[i];
        if (!must_send)
            NN_TRY(take_buffers(self, pad, &must_send, error));
        gboolean is_eos = gst_aggregator_pad_is_eos(&pad->parent);
        is_full = is_full && (is_eos || pad->taken.length == self->frames_now);
        has_ended = has_ended && is_eos;
    }
    if (!is_full && !timeout && !must_send)
        return NN_OK;
    NnStatus status = self->spec.count ? send_batch(self, pads, flow, error) : NN_OK;
    start_batch(self);
    if (*flow == GST_FLOW_OK && has_ended && pads->len)
        *flow = GST_FLOW_EOS;
    return status;
}

static GstFlowReturn aggregate(GstAggregator *aggregator, gboolean timeout)
{
    GstFlowReturn flow = GST_FLOW_OK;
    NnError error;
    NnStatus status = collect((GstNnBatch *)aggregator, timeout, &flow, &error);
    if (status == NN_OK)
        return flow;
    gst_nn_post_error(aggregator, status, &error);
    return GST_FLOW_ERROR;
}

/* The caps wait for the first batch, when the pads can be counted. */
static gboolean negotiate(GstAggregator *aggregator)
{
    ((GstNnBatch *)aggregator)->must_negotiate = TRUE;
    return TRUE;
}

static gboolean take_caps(GstNnBatch *self, GstNnBatchPad *pad, GstCaps *caps)
{
    NnError error;
    NnStatus status = gst_nn_spec_from_caps(&pad->spec, caps, &error);
    if (status != NN_OK) {
        gst_nn_post_error(self, status, &error);
        return FALSE;
    }
    if (!gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &pad->rate[0],
                                    &pad->rate[1]))
        pad->rate[0] = 0;
    /* Cameras run free of each other, so a batch takes a frame's period to fill. */
    GstClockTime period = pad->rate[0] > 0
                              ? gst_util_uint64_scale_int(GST_SECOND, pad->rate[1], pad->rate[0])
                              : USUAL_PERIOD;
    self->longest_period = MAX(self->longest_period, period);
    GstClockTime latency =
        self->longest_period * CLAMP(g_atomic_int_get(&self->frames), 1, MOST_FRAMES);
    gst_aggregator_set_latency(&self->parent, latency, latency);
    return TRUE;
}

static gboolean sink_event(GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
        return GST_AGGREGATOR_CLASS(gst_nn_batch_parent_class)->sink_event(aggregator, pad, event);
    g_autoptr(GstEvent) taken = event;
    GstCaps *caps = NULL;
    gst_event_parse_caps(taken, &caps);
    return take_caps((GstNnBatch *)aggregator, (GstNnBatchPad *)pad, caps);
}

/* Downstream's shapes with a batch of 1, and then anything. */
static GstCaps *slot_caps(GstAggregator *aggregator)
{
    g_autoptr(GstCaps) peer = gst_caps_normalize(gst_pad_peer_query_caps(aggregator->srcpad, NULL));
    GstCaps *caps = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(peer); i++) {
        GstNnSpec spec;
        if (gst_nn_spec_read(&spec, gst_caps_get_structure(peer, i), NULL) != NN_OK)
            continue;
        /* Three axes are a picture whose batch of 1 was dropped. */
        for (int k = 0; k < spec.count; k++)
            if (spec.tensors[k].shape.rank == 2 || spec.tensors[k].shape.rank > 3)
                spec.tensors[k].shape.dims[0] = 1;
        GstStructure *slot = gst_nn_spec_to_structure(&spec);
        gst_nn_spec_add_labels(&spec, slot);
        caps = gst_caps_merge_structure(caps, slot);
    }
    return gst_caps_merge(caps, gst_caps_from_string(GST_NN_TENSOR_CAPS));
}

static gboolean sink_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        return TRUE;
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
        return GST_AGGREGATOR_CLASS(gst_nn_batch_parent_class)->sink_query(aggregator, pad, query);
    GstCaps *filter = NULL;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) caps = slot_caps(aggregator);
    g_autoptr(GstCaps) result =
        filter ? gst_caps_intersect_full(caps, filter, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref(caps);
    gst_query_set_caps_result(query, result);
    return TRUE;
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    start_batch((GstNnBatch *)aggregator);
    return GST_FLOW_OK;
}

static gboolean stop(GstAggregator *aggregator)
{
    GstNnBatch *self = (GstNnBatch *)aggregator;
    start_batch(self);
    gst_nn_output_clear(&self->output);
    self->sent.count = 0;
    self->longest_period = 0;
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *property)
{
    int frames = g_value_get_int(value);
    if ((frames < 1 || frames > MOST_FRAMES) &&
        gst_pad_has_current_caps(GST_AGGREGATOR(object)->srcpad))
        gst_nn_post_warning(
            object, "Ignoring frames=%d, and keeping what was set before: it is outside 1..%d",
            frames, MOST_FRAMES);
    else
        g_atomic_int_set(&((GstNnBatch *)object)->frames, frames);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *property)
{
    g_value_set_int(value, g_atomic_int_get(&((GstNnBatch *)object)->frames));
}

static void gst_nn_batch_class_init(GstNnBatchClass *klass)
{
    static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE(
        "sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, GST_STATIC_CAPS(GST_NN_TENSOR_CAPS));
    static GstStaticPadTemplate source = GST_STATIC_PAD_TEMPLATE(
        "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(GST_NN_TENSOR_CAPS));
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element, "Batch", "Muxer/Tensor",
        "Joins the tensors of several cameras, or several of one, along axis 0", GST_NN_AUTHOR);
    gst_element_class_add_static_pad_template_with_gtype(element, &sink,
                                                         gst_nn_batch_pad_get_type());
    gst_element_class_add_static_pad_template_with_gtype(element, &source, GST_TYPE_AGGREGATOR_PAD);
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    g_object_class_install_property(
        G_OBJECT_CLASS(klass), 1,
        gst_nn_int_property("frames", "How many buffers a batch takes from each pad", 1));
    klass->get_next_time = get_next_time;
    klass->aggregate = aggregate;
    klass->negotiate = negotiate;
    klass->sink_event = sink_event;
    klass->sink_query = sink_query;
    klass->flush = flush;
    klass->stop = stop;
    g_type_ensure(gst_nn_pool_get_type());
}

static void gst_nn_batch_init(GstNnBatch *self)
{
    self->frames = 1;
    self->start = GST_CLOCK_TIME_NONE;
}
