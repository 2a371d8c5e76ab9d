/* nnunbatch: each slot of a batch to the pad of its camera, with its own timestamp and geometry.
 *
 * ... ! nnbatch ! nnonnx model=m.onnx ! nnunbatch name=u  \
 *     u.src_0 ! queue ! fakesink  u.src_1 ! queue ! fakesink */
#include "gst/base/negotiation.h"
#include "gst/base/report.h"
#include "gst/base/tensors.h"
#include "gst/elements/elements.h"
#include "gst/elements/slots.h"

typedef struct {
    GstPad parent;
    /* What its caps were made for. */
    guint caps_version;
    int n_slots, own_slots;
} GstNnUnbatchPad;

typedef GstPadClass GstNnUnbatchPadClass;
GType gst_nn_unbatch_pad_get_type(void);
G_DEFINE_TYPE(GstNnUnbatchPad, gst_nn_unbatch_pad, GST_TYPE_PAD)

typedef struct {
    GstElement parent;
    GstPad *sink;
    GstNnSpec spec;
    guint caps_version;
} GstNnUnbatch;

typedef GstElementClass GstNnUnbatchClass;
GType gst_nn_unbatch_get_type(void);
G_DEFINE_TYPE(GstNnUnbatch, gst_nn_unbatch, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(nnunbatch, "nnunbatch", GST_RANK_NONE, gst_nn_unbatch_get_type())

typedef struct {
    GstNnUnbatch *self;
    GstBuffer *buffer;
    int n_slots;
    GstNnSpec slot_spec;
    GHashTable *slots_of_pad; /* Its name, to an array of indices. */
    GstFlowReturn flow;
    NnStatus status;
    NnError error;
} Batch;

static void gst_nn_unbatch_pad_class_init(GstNnUnbatchPadClass *klass)
{
}

static void gst_nn_unbatch_pad_init(GstNnUnbatchPad *pad)
{
}

static void start_stream(GstNnUnbatch *self, GstPad *pad)
{
    g_autoptr(GstEvent) started = gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0);
    if (started)
        return;
    g_autofree char *id = gst_pad_create_stream_id(pad, &self->parent, GST_PAD_NAME(pad));
    gst_pad_push_event(pad, gst_event_new_stream_start(id));
}

/* The caps wait for a buffer, since only its meta says how many slots there are. */
static NnStatus prepare_pad(const Batch *batch, GstNnUnbatchPad *pad, int own_slots, NnError *error)
{
    GstNnUnbatch *self = batch->self;
    start_stream(self, &pad->parent);
    if (gst_pad_check_reconfigure(&pad->parent) || pad->caps_version != self->caps_version ||
        pad->n_slots != batch->n_slots || pad->own_slots != own_slots) {
        g_autoptr(GstCaps) input = gst_pad_get_current_caps(self->sink), caps = NULL;
        int rate[2] = {0, 1};
        gst_structure_get_fraction(gst_caps_get_structure(input, 0), "framerate", &rate[0],
                                   &rate[1]);
        gst_util_fraction_multiply(rate[0], rate[1], own_slots, 1, &rate[0], &rate[1]);
        NN_TRY(gst_nn_spell_tensor_caps(&batch->slot_spec, rate, &pad->parent, &caps, error));
        gst_pad_push_event(&pad->parent, gst_event_new_caps(caps));
        pad->caps_version = self->caps_version;
        pad->n_slots = batch->n_slots;
        pad->own_slots = own_slots;
    }
    g_autoptr(GstEvent) sent = gst_pad_get_sticky_event(&pad->parent, GST_EVENT_SEGMENT, 0);
    GstEvent *segment = sent ? NULL : gst_pad_get_sticky_event(self->sink, GST_EVENT_SEGMENT, 0);
    if (segment)
        gst_pad_push_event(&pad->parent, segment);
    return NN_OK;
}

static void send_gap(GstPad *pad, GstBuffer *timed)
{
    gst_pad_push_event(pad,
                       gst_event_new_gap(GST_BUFFER_PTS_IS_VALID(timed) ? GST_BUFFER_PTS(timed) : 0,
                                         GST_BUFFER_DURATION(timed)));
}

static NnStatus send_slot(const Batch *batch, GstPad *pad, int index, GstFlowReturn *flow,
                          NnError *error)
{
    g_autoptr(GstBuffer) buffer = gst_buffer_new();
    gboolean is_filler = FALSE;
    const GstStructure *slot =
        gst_nn_slot_count(batch->buffer) ? gst_nn_slot(batch->buffer, index) : NULL;
    /* A copy of the batch's meta for each slot would cost the square of their number. */
    gst_buffer_copy_into(buffer, batch->buffer, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS,
                         0, -1);
    if (!slot)
        gst_nn_copy_metadata(buffer, batch->buffer);
    if (slot) {
        GstNnGeometry geometry;
        gst_structure_get(slot, "pts", G_TYPE_UINT64, &GST_BUFFER_PTS(buffer), "duration",
                          G_TYPE_UINT64, &GST_BUFFER_DURATION(buffer), "filler", G_TYPE_BOOLEAN,
                          &is_filler, NULL);
        if (gst_nn_geometry_from_structure(&geometry, slot))
            gst_nn_geometry_to_structure(&geometry, gst_nn_buffer_add_geometry_meta(buffer));
    }
    if (is_filler) {
        send_gap(pad, buffer);
        return NN_OK;
    }
    for (int i = 0; i < batch->slot_spec.count; i++) {
        GstNnLoan *loan = NULL;
        gsize size = nn_tensor_bytes(&batch->slot_spec.tensors[i]);
        NN_TRY(gst_nn_loan_new(batch->buffer, &batch->self->spec, i, &loan, error));
        gst_buffer_append_memory(buffer, gst_nn_loan_to_memory(loan, index * size, size));
    }
    *flow = gst_pad_push(pad, g_steal_pointer(&buffer));
    return NN_OK;
}

/* One pad that flows keeps the batches coming, unless another has failed. */
static GstFlowReturn combine(GstFlowReturn so_far, GstFlowReturn next)
{
    if (so_far <= GST_FLOW_NOT_NEGOTIATED || so_far == GST_FLOW_FLUSHING)
        return so_far;
    return next == GST_FLOW_NOT_LINKED || (next == GST_FLOW_EOS && so_far == GST_FLOW_OK) ? so_far
                                                                                          : next;
}

static gboolean serve_pad(GstElement *element, GstPad *pad, gpointer data)
{
    Batch *batch = data;
    const GArray *slots = g_hash_table_lookup(batch->slots_of_pad, GST_PAD_NAME(pad));
    GstFlowReturn flow = GST_FLOW_OK;
    batch->status =
        prepare_pad(batch, (GstNnUnbatchPad *)pad, slots ? (int)slots->len : 1, &batch->error);
    if (!slots && batch->status == NN_OK)
        send_gap(pad, batch->buffer);
    for (guint i = 0; slots && i < slots->len && flow == GST_FLOW_OK && batch->status == NN_OK; i++)
        batch->status = send_slot(batch, pad, g_array_index(slots, int, i), &flow, &batch->error);
    /* A pad that was released meanwhile has no say. */
    g_autoptr(GstObject) owner = gst_pad_get_parent(pad);
    batch->flow = combine(batch->flow, owner ? flow : GST_FLOW_OK);
    return batch->status == NN_OK;
}

/* With no meta, as after a network, each index of axis 0 is the slot of the pad of that number. */
static NnStatus find_slots(Batch *batch, NnError *error)
{
    const GstNnSpec *spec = &batch->self->spec;
    int n_described = gst_nn_slot_count(batch->buffer);
    NN_TRY(gst_nn_check_buffer(batch->buffer, spec, error));
    batch->n_slots = n_described > 0 ? n_described : (int)spec->tensors[0].shape.dims[0];
    batch->slot_spec = *spec;
    for (int i = 0; i < spec->count; i++) {
        if (spec->tensors[i].shape.dims[0] % batch->n_slots)
            return nn_invalid(
                error,
                "tensor %d has shape %s, and its axis 0 must be a multiple of the batch's %d slots",
                i, nn_shape_text(&spec->tensors[i].shape).text, batch->n_slots);
        batch->slot_spec.tensors[i].shape.dims[0] /= batch->n_slots;
    }
    for (int i = 0; i < batch->n_slots; i++) {
        const GstStructure *slot = n_described > 0 ? gst_nn_slot(batch->buffer, i) : NULL;
        int number = i;
        if (slot)
            gst_structure_get_int(slot, "pad", &number);
        g_autofree char *name = g_strdup_printf("src_%d", number);
        GArray *slots = g_hash_table_lookup(batch->slots_of_pad, name);
        if (!slots)
            g_hash_table_insert(batch->slots_of_pad, g_steal_pointer(&name),
                                slots = g_array_new(FALSE, FALSE, sizeof(int)));
        g_array_append_val(slots, i);
    }
    return NN_OK;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *taken)
{
    g_autoptr(GstBuffer) buffer = taken;
    g_autoptr(GHashTable) slots =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    Batch batch = {(GstNnUnbatch *)parent, buffer, .slots_of_pad = slots};
    batch.flow = GST_ELEMENT(parent)->numsrcpads ? GST_FLOW_NOT_LINKED : GST_FLOW_OK;
    batch.status = gst_pad_has_current_caps(pad)
                       ? find_slots(&batch, &batch.error)
                       : nn_invalid(&batch.error, "a buffer came with no caps");
    if (batch.status == NN_OK)
        gst_element_foreach_src_pad(GST_ELEMENT(parent), serve_pad, &batch);
    if (batch.status == NN_OK)
        return batch.flow;
    gst_nn_post_error(parent, batch.status, &batch.error);
    return GST_FLOW_ERROR;
}

static gboolean forward_event(GstElement *element, GstPad *pad, gpointer event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
        start_stream((GstNnUnbatch *)element, pad);
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS || GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START ||
        GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP || gst_pad_has_current_caps(pad))
        gst_pad_push_event(pad, gst_event_ref(event));
    return TRUE;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *taken)
{
    GstNnUnbatch *self = (GstNnUnbatch *)parent;
    g_autoptr(GstEvent) event = taken;
    GstCaps *caps = NULL;
    NnError error;
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) {
        if (GST_EVENT_TYPE(event) != GST_EVENT_STREAM_START)
            gst_element_foreach_src_pad(&self->parent, forward_event, event);
        return TRUE;
    }
    gst_event_parse_caps(event, &caps);
    self->caps_version++;
    NnStatus status = gst_nn_spec_from_caps(&self->spec, caps, &error);
    if (status != NN_OK)
        gst_nn_post_error(self, status, &error);
    return status == NN_OK;
}

static GstPad *request_pad(GstElement *element, GstPadTemplate *template, const char *wanted,
                           const GstCaps *caps)
{
    g_autofree char *name = wanted && !g_str_has_suffix(wanted, "%u") ? g_strdup(wanted) : NULL;
    for (guint number = 0; !name; number++) {
        name = g_strdup_printf("src_%u", number);
        g_autoptr(GstPad) existing = gst_element_get_static_pad(element, name);
        if (existing)
            g_clear_pointer(&name, g_free);
    }
    GstPad *pad = gst_pad_new_from_template(template, name);
    return gst_element_add_pad(element, pad) ? pad : NULL;
}

static void release_pad(GstElement *element, GstPad *pad)
{
    g_autoptr(GstPad) held = gst_object_ref(pad);
    gst_element_remove_pad(element, held);
    gst_pad_set_active(held, FALSE);
}

static void gst_nn_unbatch_class_init(GstNnUnbatchClass *klass)
{
    static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                                               GST_STATIC_CAPS(GST_NN_TENSOR_CAPS));
    static GstStaticPadTemplate source = GST_STATIC_PAD_TEMPLATE(
        "src_%u", GST_PAD_SRC, GST_PAD_REQUEST, GST_STATIC_CAPS(GST_NN_TENSOR_CAPS));
    gst_element_class_set_static_metadata(klass, "Unbatch", "Demuxer/Tensor",
                                          "Sends each slot of a batch to the pad of its camera",
                                          GST_NN_AUTHOR);
    gst_element_class_add_static_pad_template(klass, &sink);
    gst_element_class_add_static_pad_template_with_gtype(klass, &source,
                                                         gst_nn_unbatch_pad_get_type());
    klass->request_new_pad = request_pad;
    klass->release_pad = release_pad;
}

static void gst_nn_unbatch_init(GstNnUnbatch *self)
{
    self->sink = gst_pad_new_from_template(
        gst_element_class_get_pad_template(GST_ELEMENT_GET_CLASS(self), "sink"), "sink");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);
    gst_element_add_pad(&self->parent, self->sink);
}
