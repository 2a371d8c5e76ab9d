// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/log.h"
#include "gst/base/queries.h"
#include "gst/base/transform/caps.h"

#define GST_CAT_DEFAULT gst_nn_plan_debug

static GstBaseTransformClass *parent_class;
static GstPadChainFunction parent_chain;

static void fail(GstNnTransform *self, NnStatus status, const NnError *error)
{
    /* Refused caps are resent with each buffer, so the error is posted only once. */
    if (!self->has_failed)
        gst_nn_post_error(self, status, error);
    self->has_failed = TRUE;
}

static void set_input(GstNnTransform *self, GstCaps *input)
{
    GST_OBJECT_LOCK(self);
    gst_caps_replace(&self->input, input);
    GST_OBJECT_UNLOCK(self);
}

static gboolean accept_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps)
{
    g_autoptr(GstCaps) template =
        gst_pad_get_pad_template_caps(direction == GST_PAD_SINK ? base->sinkpad : base->srcpad);
    return gst_caps_can_intersect(caps, template);
}

static GstCaps *fixate_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *input,
                            GstCaps *offered)
{
    GstNnTransform *self = (GstNnTransform *)base;
    GstCaps *output = NULL;
    NnError error;
    gst_caps_unref(offered);
    self->output.is_stale = TRUE;
    NnStatus status = gst_nn_transform_choose(self, self->active, input, &output, &error);
    if (status == NN_OK)
        return output;
    fail(self, status, &error);
    return gst_caps_new_empty();
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
    GstNnTransform *self = (GstNnTransform *)base;
    const GstNnTransformClass *klass = GST_NN_TRANSFORM_GET_CLASS(self);
    NnError error;
    gst_nn_transform_free_job(self, &self->job);
    NnStatus status = gst_nn_transform_plan(self, self->active, input, output, &self->job, &error);
    set_input(self, status == NN_OK ? input : NULL);
    if (status != NN_OK) {
        fail(self, status, &error);
        return FALSE;
    }
    self->has_failed = FALSE;
    GST_DEBUG_OBJECT(self, "planned for %" GST_PTR_FORMAT, input);
    if (klass->announce)
        klass->announce(self, self->job);
    return TRUE;
}

void gst_nn_transform_renegotiate(GstNnTransform *self)
{
    GstBaseTransform *base = &self->parent;
    g_autoptr(GstCaps) input = gst_pad_get_current_caps(base->sinkpad);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(base->srcpad);
    g_autoptr(GstCaps) output = NULL;
    gst_nn_transform_free_job(self, &self->job);
    /* Renegotiating drains the queues downstream, so it is skipped if the caps don't change. */
    if (input && self->active &&
        (!current || gst_nn_transform_choose(self, self->active, input, &output, NULL) != NN_OK ||
         !gst_caps_is_equal(output, current)))
        gst_base_transform_reconfigure_src(base);
}

/* Switches to the latest settings. Returns whether they are new. */
static gboolean adopt_settings(GstNnTransform *self)
{
    g_autoptr(GstNnSettings) latest = gst_nn_properties_get(self);
    if (latest == self->active)
        return FALSE;
    GST_DEBUG_OBJECT(self, "new settings take effect");
    gst_nn_transform_free_job(self, &self->job);
    g_clear_pointer(&self->active, gst_nn_settings_unref);
    self->active = g_steal_pointer(&latest);
    self->has_failed = FALSE;
    return TRUE;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        adopt_settings((GstNnTransform *)base);
    return parent_class->sink_event(base, event) || gst_nn_is_stopping(base->srcpad);
}

static gboolean src_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        g_atomic_int_set(&((GstNnTransform *)base)->output.peer_offers_only_params, FALSE);
    return parent_class->src_event(base, event);
}

static gboolean is_busy(GstBaseTransform *base)
{
    if (!GST_PAD_STREAM_TRYLOCK(base->sinkpad))
        return TRUE;
    GST_PAD_STREAM_UNLOCK(base->sinkpad);
    /* Video comes from the tee, which may be blocked by the very element that asks. */
    g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(base->sinkpad);
    return gst_structure_has_name(gst_caps_get_structure(template, 0), "other/tensors") &&
           gst_nn_upstream_is_busy(base->sinkpad);
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *asked)
{
    if (gst_nn_is_trial(asked))
        return gst_nn_answer_trial(base->sinkpad, asked, gst_nn_transform_try_caps);
    if (gst_nn_is_busy_query(asked))
        return is_busy(base);
    switch (GST_QUERY_TYPE(asked)) {
    case GST_QUERY_CAPS:
        gst_nn_transform_answer_caps_query((GstNnTransform *)base, direction, asked);
        return TRUE;
    case GST_QUERY_ALLOCATION:
        /* The base class would negotiate first, and this query may come during or after a stop. */
        return GST_BASE_TRANSFORM_GET_CLASS(base)->propose_allocation(base, NULL, asked);
    default: return parent_class->query(base, direction, asked);
    }
}

/* Downstream's pool is for other caps, so the query ends here. */
static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *asked)
{
    gst_query_add_allocation_param(asked, NULL, &(GstAllocationParams){.align = 63});
    return TRUE;
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont,
                                         GstBuffer *buffer)
{
    GstNnTransform *self = (GstNnTransform *)base;
    if (adopt_settings(self))
        gst_nn_transform_renegotiate(self);
    if (!gst_pad_has_current_caps(base->sinkpad)) {
        fail(self, NN_INVALID,
             &(NnError){"a buffer came with no caps: put a caps filter before this element"});
        gst_buffer_unref(buffer);
        return GST_FLOW_NOT_NEGOTIATED;
    }
    self->n_outputs = 0;
    return parent_class->submit_input_buffer(base, discont, buffer);
}

static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output)
{
    GstNnTransform *self = (GstNnTransform *)base;
    GstNnStep step = {g_steal_pointer(&base->queued_buf), self->n_outputs++};
    if (!step.input)
        return GST_FLOW_OK;
    if (!self->job) {
        g_autoptr(GstCaps) from = gst_pad_get_current_caps(base->sinkpad),
                           to = gst_pad_get_current_caps(base->srcpad);
        if (!from || !to || !set_caps(base, from, to))
            step.flow =
                gst_nn_is_stopping(base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    }
    NnError error;
    NnStatus status =
        self->job ? GST_NN_TRANSFORM_GET_CLASS(self)->process(self, self->job, &step, &error)
                  : NN_OK;
    if (status == NN_OK && step.flow == GST_FLOW_ERROR)
        status = nn_fail(&error, NN_NO_MEMORY, "no output buffer could be allocated");
    if (status != NN_OK) {
        gst_nn_post_error(self, status, &error);
        gst_clear_buffer(&step.output);
        step.flow = GST_FLOW_ERROR;
    }
    if (step.has_more && step.output)
        base->queued_buf = g_steal_pointer(&step.input);
    gst_clear_buffer(&step.input);
    *output = step.output;
    return step.flow;
}

gboolean gst_nn_transform_acquire(GstNnTransform *self, GstNnStep *step, GstBuffer *like,
                                  const GstNnSizes *sizes, GstNnMappedTensor *maps)
{
    step->flow =
        gst_nn_output_acquire(&self->output, self->parent.srcpad, sizes, &step->output, maps);
    if (step->flow == GST_FLOW_OK)
        gst_nn_copy_metadata(step->output, like);
    return step->flow == GST_FLOW_OK;
}

void gst_nn_transform_send_gap(GstNnTransform *self, GstBuffer *input, GstNnGapKind kind)
{
    gst_pad_push_event(self->parent.srcpad, gst_nn_gap_to_event(gst_nn_gap_new(input, kind),
                                                                self->parent.segment.start));
}

/* A tee whose branches have stopped refuses caps, which would be reported as an error. */
static GstFlowReturn chain(GstPad *pad, GstObject *element, GstBuffer *buffer)
{
    GstFlowReturn flow = parent_chain(pad, element, buffer);
    return flow == GST_FLOW_NOT_NEGOTIATED &&
                   gst_nn_is_stopping(GST_BASE_TRANSFORM_SRC_PAD(element))
               ? GST_FLOW_FLUSHING
               : flow;
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnTransform *self = (GstNnTransform *)base;
    gst_nn_transform_free_job(self, &self->job);
    gst_nn_output_clear(&self->output);
    gst_clear_buffer(&base->queued_buf);
    g_clear_pointer(&self->active, gst_nn_settings_unref);
    set_input(self, NULL);
    gst_nn_properties_forget_files(self);
    return TRUE;
}

static NnStatus choose_template(GstNnTransform *self, gconstpointer loaded, GstCaps *input,
                                GstCaps *peer, GstCaps **output, NnError *error)
{
    g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(self->parent.srcpad);
    *output = gst_caps_copy(template);
    return NN_OK;
}

static void gst_nn_transform_class_init(GstNnTransformClass *klass)
{
    parent_class = g_type_class_peek_parent(klass);
    GstBaseTransformClass *base = &klass->parent;
    base->transform_caps = gst_nn_transform_transform_caps;
    base->accept_caps = accept_caps;
    base->fixate_caps = fixate_caps;
    base->set_caps = set_caps;
    base->sink_event = sink_event;
    base->src_event = src_event;
    base->query = query;
    base->propose_allocation = propose_allocation;
    base->submit_input_buffer = submit_input_buffer;
    base->generate_output = generate_output;
    base->stop = stop;
    klass->schema.try_out = gst_nn_transform_try_settings;
    klass->choose = choose_template;
}

static void gst_nn_transform_init(GstNnTransform *self, const GstNnTransformClass *klass)
{
    gst_nn_properties_init(self, &klass->schema);
    gst_base_transform_set_passthrough(&self->parent, FALSE);
    if (g_once_init_enter(&parent_chain))
        g_once_init_leave(&parent_chain, GST_PAD_CHAINFUNC(self->parent.sinkpad));
    gst_pad_set_chain_function(self->parent.sinkpad, chain);
}

GST_NN_DEFINE_BASE_TYPE(GstNnTransform, gst_nn_transform, GST_TYPE_BASE_TRANSFORM)

void gst_nn_transform_add_property(GstNnTransformClass *klass, GParamSpec *property)
{
    gst_nn_add_property(klass, &klass->schema, property);
}
