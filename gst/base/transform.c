#include "gst/base/properties.h"

static GstBaseTransformClass *parent_class;

static void fail(GstNnTransform *self, NnStatus status, const NnError *error)
{
    /* Caps that were refused come again with each buffer. */
    if (!self->has_failed)
        gst_nn_post_error(self, status, error);
    self->has_failed = TRUE;
}

static void set_input(GstNnTransform *self, GstCaps *input)
{
    g_mutex_lock(&self->lock);
    gst_caps_replace(&self->input, input);
    g_mutex_unlock(&self->lock);
}

/* What each of downstream's alternatives implies, and then anything at its frame rate. */
static GstCaps *sink_caps_for(GstNnTransform *self, GstNnSettings *settings, GstCaps *downstream)
{
    const GstNnTransformClass *klass = GST_NN_TRANSFORM_GET_CLASS(self);
    g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(self->parent.sinkpad);
    g_autoptr(GstCaps) alternatives = gst_caps_normalize(gst_caps_ref(downstream));
    gboolean prefers = klass->prefer && gst_nn_transform_load(self, settings, NULL) == NN_OK;
    GstCaps *lists[2] = {gst_caps_new_empty(), gst_caps_new_empty()};
    for (guint i = 0; i < gst_caps_get_size(alternatives); i++) {
        const GstStructure *wanted = gst_caps_get_structure(alternatives, i);
        GstCaps *added[2] = {gst_caps_new_empty(), gst_caps_copy(template)};
        if (prefers)
            klass->prefer(settings->loaded, wanted, added[0]);
        for (int list = 0; list < 2; list++) {
            for (guint k = 0; k < gst_caps_get_size(added[list]); k++)
                gst_nn_copy_framerate(wanted, gst_caps_get_structure(added[list], k));
            lists[list] = gst_caps_merge(lists[list], added[list]);
        }
    }
    return gst_caps_merge(lists[0], lists[1]);
}

/* What a fixed input gives when downstream has no wishes, and then anything. */
static GstCaps *source_caps_for(GstNnTransform *self, GstNnSettings *settings, GstCaps *input)
{
    GstCaps *template = gst_pad_get_pad_template_caps(self->parent.srcpad), *own = NULL;
    if (!gst_caps_is_fixed(input) || gst_nn_transform_load(self, settings, NULL) != NN_OK ||
        GST_NN_TRANSFORM_GET_CLASS(self)->choose(self, settings->loaded, input, template, &own,
                                                 NULL) != NN_OK)
        return template;
    gst_structure_remove_fields(gst_caps_get_structure(own, 0), "layout", "color", "quant-scale",
                                "zero-point", NULL);
    return gst_caps_merge(own, template);
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    GstNnTransform *self = (GstNnTransform *)base;
    g_autoptr(GstNnSettings) settings = gst_nn_transform_get_settings(self);
    g_autoptr(GstCaps) result =
        (direction == GST_PAD_SRC ? sink_caps_for : source_caps_for)(self, settings, caps);
    return filter ? gst_caps_intersect_full(result, filter, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(result);
}

/* The base class would put the peer's own caps first, hoping for passthrough. That would hand
 * downstream's shape and type upstream unchanged. */
static void answer_caps_query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
    GstPad *other = direction == GST_PAD_SINK ? base->srcpad : base->sinkpad;
    GstCaps *filter = NULL;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(other),
                       peer = gst_pad_peer_query_caps(other, NULL);
    g_autoptr(GstCaps) usable = gst_caps_intersect_full(peer, template, GST_CAPS_INTERSECT_FIRST);
    g_autoptr(GstCaps) result = transform_caps(base, GST_PAD_DIRECTION(other), usable, filter);
    gst_query_set_caps_result(query, result);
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
    /* Negotiating drains the queues downstream, so it is left out where the caps stay. */
    if (input &&
        (!current || gst_nn_transform_choose(self, self->active, input, &output, NULL) != NN_OK ||
         !gst_caps_is_equal(output, current)))
        gst_base_transform_reconfigure_src(base);
}

/* Whether there were new ones. */
static gboolean adopt_settings(GstNnTransform *self)
{
    g_autoptr(GstNnSettings) latest = gst_nn_transform_get_settings(self);
    if (latest == self->active)
        return FALSE;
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

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *asked)
{
    const GstStructure *structure =
        GST_QUERY_TYPE(asked) == GST_QUERY_CUSTOM ? gst_query_get_structure(asked) : NULL;
    if (structure && gst_structure_has_name(structure, GST_NN_TRIAL_QUERY))
        return gst_nn_transform_answer_trial((GstNnTransform *)base, asked);
    if (GST_QUERY_TYPE(asked) != GST_QUERY_CAPS)
        return parent_class->query(base, direction, asked);
    answer_caps_query(base, direction, asked);
    return TRUE;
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

gboolean gst_nn_transform_acquire(GstNnTransform *self, GstNnStep *step, const GstNnSizes *sizes,
                                  GstNnMap *maps)
{
    step->flow =
        gst_nn_output_acquire(&self->output, self->parent.srcpad, sizes, &step->output, maps);
    if (step->flow == GST_FLOW_OK)
        gst_nn_copy_metadata(step->output, step->input);
    return step->flow == GST_FLOW_OK;
}

void gst_nn_transform_send_gap(GstNnTransform *self, GstBuffer *input)
{
    GstClockTime start =
        GST_BUFFER_PTS_IS_VALID(input) ? GST_BUFFER_PTS(input) : self->parent.segment.start;
    gst_pad_push_event(self->parent.srcpad, gst_event_new_gap(start, GST_BUFFER_DURATION(input)));
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnTransform *self = (GstNnTransform *)base;
    gst_nn_transform_free_job(self, &self->job);
    gst_nn_output_clear(&self->output);
    gst_clear_buffer(&base->queued_buf);
    g_clear_pointer(&self->active, gst_nn_settings_unref);
    set_input(self, NULL);
    /* The next start reads the files again. */
    g_rec_mutex_lock(&self->commit_lock);
    g_mutex_lock(&self->lock);
    g_autoptr(GstNnSettings) loaded = self->settings;
    self->settings = gst_nn_settings_copy(loaded, loaded);
    g_mutex_unlock(&self->lock);
    g_rec_mutex_unlock(&self->commit_lock);
    return TRUE;
}

static NnStatus choose_template(GstNnTransform *self, gconstpointer loaded, GstCaps *input,
                                GstCaps *peer, GstCaps **output, NnError *error)
{
    g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(self->parent.srcpad);
    *output = gst_caps_copy(template);
    return NN_OK;
}

static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **properties)
{
    gst_nn_transform_commit((GstNnTransform *)object);
    G_OBJECT_CLASS(parent_class)->dispatch_properties_changed(object, count, properties);
}

static void finalize(GObject *object)
{
    GstNnTransform *self = (GstNnTransform *)object;
    g_clear_pointer(&self->draft, gst_nn_settings_unref);
    gst_nn_settings_unref(self->settings);
    g_mutex_clear(&self->lock);
    g_rec_mutex_clear(&self->commit_lock);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void gst_nn_transform_class_init(GstNnTransformClass *klass)
{
    parent_class = g_type_class_peek_parent(klass);
    G_OBJECT_CLASS(klass)->dispatch_properties_changed = dispatch_properties_changed;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GstBaseTransformClass *base = &klass->parent;
    base->transform_caps = transform_caps;
    base->accept_caps = accept_caps;
    base->fixate_caps = fixate_caps;
    base->set_caps = set_caps;
    base->sink_event = sink_event;
    base->query = query;
    base->propose_allocation = propose_allocation;
    base->submit_input_buffer = submit_input_buffer;
    base->generate_output = generate_output;
    base->stop = stop;
    klass->choose = choose_template;
    g_type_ensure(gst_nn_pool_get_type());
}

static void gst_nn_transform_init(GstNnTransform *self, const GstNnTransformClass *klass)
{
    g_mutex_init(&self->lock);
    g_rec_mutex_init(&self->commit_lock);
    self->settings = gst_nn_settings_new(klass->properties, klass->n_properties);
    gst_base_transform_set_passthrough(&self->parent, FALSE);
}

GST_NN_DEFINE_SHARED_TYPE(GstNnTransform, gst_nn_transform, GST_TYPE_BASE_TRANSFORM,
                          G_TYPE_FLAG_ABSTRACT)

void gst_nn_transform_add_pads(GstNnTransformClass *klass, const char *sink_caps,
                               const char *source_caps)
{
    g_autoptr(GstCaps) sink = gst_caps_from_string(sink_caps),
                       source = gst_caps_from_string(source_caps);
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass), gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, sink));
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass), gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, source));
}
