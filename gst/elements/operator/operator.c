// SPDX-License-Identifier: LGPL-2.1-or-later
/* The one class that makes an element of each entry of the operator table.
 *
 * gst-launch-1.0 videotestsrc ! nnconvert ! nnlayernorm axis=1 ! fakesink */
#include <math.h>

#include "gst/base/settings/numbers.h"
#include "gst/base/transform/workers.h"
#include "gst/elements/elements.h"
#include "gst/elements/operator/attributes.h"
#include "gst/elements/operator/rules.h"
#include "gst/elements/operator/upstream.h"

GST_DEBUG_CATEGORY_STATIC(operator_debug);
#define GST_CAT_DEFAULT operator_debug

/* Past the ids of the settings: the read-only property that shows row 0 of the state. */
#define FIRST_STATE_ID (GST_NN_MAX_PROPERTIES + 1)

typedef struct {
    GstNnTransform parent;
    GMutex state_lock;
    NnState state;
    GstNnUpstream upstream; /* With NN_OP_READS_MODEL. */
} GstNnOperator;

typedef struct {
    GstNnTransformClass parent;
    const NnOp *op;
    GObjectGetPropertyFunc get_setting;
} GstNnOperatorClass;

typedef struct {
    const GstNnRules *rules;
    GstNnSpec input, output;
    GstNnModelSnapshot model;
    NnPlan *plan;
    GstNnWorkers *workers;
} Job;

static GstNnTransformClass *parent_class;

static const GstNnOperatorClass *class_of(gpointer self)
{
    return (const GstNnOperatorClass *)G_OBJECT_GET_CLASS(self);
}

const NnOp *gst_nn_operator_get_op(GstElement *element)
{
    return class_of(element)->op;
}

static void prefer(gconstpointer rules, const GstStructure *downstream, GstCaps *preferred)
{
    GstNnSpec wanted, input;
    if (gst_nn_spec_read(&wanted, downstream, NULL) == NN_OK &&
        gst_nn_rules_infer_back(rules, &wanted, &input))
        gst_nn_spec_append_preferred(&input, preferred);
}

static NnStatus output_for(gconstpointer context, const GstNnWanted *wanted, GstNnSpec *output,
                           NnError *error)
{
    const Job *job = context;
    NnOperands operands;
    return gst_nn_rules_infer(job->rules, &job->input, &job->model.info, wanted, &operands, output,
                              error);
}

static gboolean reads_model(gpointer self)
{
    return (class_of(self)->op->flags & NN_OP_READS_MODEL) != 0;
}

static GstNnModelSnapshot snapshot_model(GstNnTransform *base)
{
    return reads_model(base) ? gst_nn_upstream_snapshot(&((GstNnOperator *)base)->upstream, base)
                             : (GstNnModelSnapshot){0};
}

static void clear_state(GstNnOperator *self)
{
    g_mutex_lock(&self->state_lock);
    nn_state_clear(&self->state);
    g_mutex_unlock(&self->state_lock);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstNnOperator *self = (GstNnOperator *)base;
    if (reads_model(self) && gst_nn_upstream_see_event(&self->upstream, &self->parent, event))
        clear_state(self);
    return parent_class->parent.sink_event(base, event);
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont,
                                         GstBuffer *buffer)
{
    GstNnOperator *self = (GstNnOperator *)base;
    if (reads_model(self))
        gst_nn_upstream_see_buffer(&self->upstream, &self->parent, buffer);
    return parent_class->parent.submit_input_buffer(base, discont, buffer);
}

static NnStatus choose(GstNnTransform *self, gconstpointer rules, GstCaps *input, GstCaps *peer,
                       GstCaps **output, NnError *error)
{
    g_auto(GstNnModelSnapshot) model = snapshot_model(self);
    Job job = {rules, .model = model};
    if (model.metadata && *model.metadata->decoding_fault.message)
        return nn_invalid(error, "%s", model.metadata->decoding_fault.message);
    NN_TRY(gst_nn_spec_from_caps(&job.input, input, error));
    return gst_nn_choose_tensor_caps(output_for, &job, gst_caps_get_structure(input, 0), peer,
                                     output, error);
}

static NnStatus plan(GstNnTransform *self, gconstpointer rules, GstCaps *input, GstCaps *output,
                     gpointer data, NnError *error)
{
    Job *job = data;
    GstNnWanted chosen;
    NnOperands operands;
    NnKernels kernels;
    job->rules = rules;
    job->model = snapshot_model(self);
    NN_TRY(gst_nn_spec_from_caps(&job->input, input, error));
    NN_TRY(gst_nn_wanted_read(&chosen, gst_caps_get_structure(output, 0), error));
    NN_TRY(gst_nn_rules_infer(rules, &job->input, &job->model.info, &chosen, &operands,
                              &job->output, error));
    NN_TRY(gst_nn_spec_check(&job->output, &chosen.spec, "downstream", error));
    NN_TRY(nn_kernels_choose(&kernels, error));
    NN_TRY(nn_plan_new(job->rules->op, job->rules->attrs, &operands, &kernels, &job->plan, error));
    return gst_nn_workers_new(job->rules->n_threads, &job->workers, error);
}

static void clear_job(gpointer data)
{
    Job *job = data;
    nn_plan_free(job->plan);
    gst_nn_model_snapshot_clear(&job->model);
    gst_nn_workers_free(job->workers);
}

static void announce(GstNnTransform *self, gpointer data)
{
    const Job *job = data;
    const NnOperands *operands = &job->plan->operands;
    GST_INFO_OBJECT(
        self, "%s to %s, on instruction set %s", nn_tensor_text(&operands->inputs[0]).text,
        nn_tensor_text(&operands->outputs[0]).text, nn_simd_name(job->plan->kernels.simd));
    if (job->plan->remark)
        GST_INFO_OBJECT(self, "%s", job->plan->remark);
    for (int i = 0; i < job->plan->n_phases; i++)
        GST_DEBUG_OBJECT(self, "phase %d has %zu units, with %zu bytes of scratch a thread", i,
                         job->plan->phases[i].n_units, job->plan->scratch_bytes);
    GST_DEBUG_OBJECT(self, "it %s",
                     job->plan->is_view    ? "copies nothing"
                     : job->plan->in_place ? "works in place where the buffer allows"
                                           : "writes a new buffer");
    if (job->rules->request.quant.scale && !job->rules->request.type &&
        nn_type_is_float(operands->outputs[0].type))
        gst_nn_post_warning(self,
                            "quant-scale has no effect on %s output: set dtype, or for the input "
                            "set input-quant-scale",
                            nn_type_name(operands->outputs[0].type));
    if (job->rules->unused_weights)
        gst_nn_post_warning(
            self,
            "weights \"%s\" has no effect, since a list is set for each parameter that it holds",
            job->rules->unused_weights);
}

static NnStatus run(GstNnOperator *self, Job *job, const GstNnMappedTensor *inputs,
                    const GstNnMappedTensor *outputs, NnError *error)
{
    NnBuffers buffers = {.state = &self->state};
    for (int i = 0; i < job->plan->operands.n_inputs; i++)
        buffers.inputs[i] = inputs[i].data;
    for (int i = 0; i < job->plan->operands.n_outputs; i++)
        buffers.outputs[i] = outputs[i].data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->state_lock);
    NN_TRY(nn_plan_begin(job->plan, &buffers, error));
    NN_TRY(gst_nn_workers_run_plan(job->workers, job->plan, &buffers, error));
    NN_TRY(nn_plan_end(job->plan, &buffers, error));
    g_clear_pointer(&locker, g_mutex_locker_free);
    gst_nn_upstream_announce_classes(&self->upstream, &self->parent, job->plan->classes);
    return NN_OK;
}

/* A shallow copy is writable while its memory isn't, so both are asked. */
static gboolean map_in_place(const Job *job, GstBuffer *buffer, GstNnMappedTensor *map)
{
    const NnOperands *operands = &job->plan->operands;
    guint index = job->rules->input.index;
    return job->plan->in_place && operands->n_outputs == 1 && gst_buffer_is_writable(buffer) &&
           gst_nn_buffer_is_plain(buffer, &job->input) &&
           gst_buffer_is_memory_range_writable(buffer, index, 1) &&
           gst_nn_map_for_writing(map, gst_buffer_peek_memory(buffer, index),
                                  nn_type_size(operands->inputs[0].type));
}

/* The tensors that pass through, around those that were computed into `pooled`, if any were. */
static NnStatus assemble(const Job *job, GstNnStep *step, GstBuffer *pooled,
                         const GstNnMappedTensor *computed, NnError *error)
{
    const NnOperands *operands = &job->plan->operands;
    int index = pooled ? job->rules->input.index : -1;
    step->output = gst_buffer_new();
    gst_nn_copy_metadata(step->output, step->input);
    for (int i = 0; i < job->input.count;
         i += i == index ? gst_nn_rules_count_replaced(job->rules, operands) : 1) {
        GstMemory *memory =
            i == index ? gst_nn_wrap_pooled_memory(pooled, 0, computed[0].data)
                       : gst_nn_share_bytes(step->input, gst_nn_spec_offset(&job->input, i),
                                            nn_tensor_bytes(&job->input.tensors[i]));
        if (!memory)
            return nn_invalid(error, "the memory of tensor %d can't be mapped", i);
        gst_buffer_append_memory(step->output, memory);
    }
    for (int i = 1; i < operands->n_outputs && pooled; i++)
        gst_buffer_append_memory(step->output,
                                 gst_nn_wrap_pooled_memory(pooled, i, computed[i].data));
    return NN_OK;
}

static NnStatus run_out_of_place(GstNnOperator *self, Job *job, GstNnStep *step,
                                 GstNnMappedTensor *inputs, GstNnMappedTensor *outputs,
                                 NnError *error)
{
    const NnOperands *operands = &job->plan->operands;
    for (int i = 0; i < operands->n_inputs; i++)
        NN_TRY(gst_nn_map_tensor(&inputs[i], step->input, &job->input,
                                 gst_nn_rules_source(job->rules, i), error));
    GstNnSizes sizes = gst_nn_sizes_of(operands->outputs, operands->n_outputs);
    if (gst_nn_rules_count_replaced(job->rules, operands) == job->input.count)
        return gst_nn_transform_acquire(&self->parent, step, step->input, &sizes, outputs)
                   ? run(self, job, inputs, outputs, error)
                   : NN_OK;

    g_autoptr(GstBuffer) pooled = NULL;
    step->flow = gst_nn_output_acquire(&self->parent.output, NULL, &sizes, &pooled, outputs);
    if (step->flow != GST_FLOW_OK)
        return NN_OK;
    NN_TRY(run(self, job, inputs, outputs, error));
    return assemble(job, step, pooled, outputs, error);
}

static NnStatus process(GstNnTransform *base, gpointer data, GstNnStep *step, NnError *error)
{
    GstNnOperator *self = (GstNnOperator *)base;
    Job *job = data;
    NN_TRY(gst_nn_check_buffer(step->input, &job->input, error));
    if (job->plan->is_view && !gst_nn_buffer_is_plain(step->input, &job->input))
        return assemble(job, step, NULL, NULL, error);

    g_auto(GstNnMappedTensor) shared = {0};
    if (job->plan->is_view || map_in_place(job, step->input, &shared)) {
        step->output = g_steal_pointer(&step->input);
        return shared.data ? run(self, job, &shared, &shared, error) : NN_OK;
    }
    GstNnMappedTensor inputs[NN_MAX_TENSORS] = {0}, outputs[NN_MAX_OUTPUTS] = {0};
    NnStatus status = run_out_of_place(self, job, step, inputs, outputs, error);
    gst_nn_unmap_all(inputs, G_N_ELEMENTS(inputs));
    gst_nn_unmap_all(outputs, G_N_ELEMENTS(outputs));
    return status;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *property)
{
    GstNnOperator *self = (GstNnOperator *)object;
    if (id < FIRST_STATE_ID) {
        class_of(self)->get_setting(object, id, value, property);
        return;
    }
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->state_lock);
    const double *row = self->state.rows[id - FIRST_STATE_ID];
    if (self->state.length && !isnan(row[0]))
        g_value_take_string(value, gst_nn_format_numbers(row, self->state.length));
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnOperator *self = (GstNnOperator *)base;
    clear_state(self);
    gst_nn_upstream_clear(&self->upstream, &self->parent);
    return parent_class->parent.stop(base);
}

static void finalize(GObject *object)
{
    g_mutex_clear(&((GstNnOperator *)object)->state_lock);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void class_init(gpointer data, gpointer entry)
{
    GstNnOperatorClass *klass = data;
    GstNnTransformClass *transform = data;
    GObjectClass *object = data;
    const NnOp *op = klass->op = entry;
    parent_class = g_type_class_peek_parent(klass);
    gst_element_class_set_static_metadata(data, op->title, "Filter/Tensor", op->summary,
                                          GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(transform), GST_NN_TENSOR_CAPS, GST_NN_TENSOR_CAPS);
    gst_nn_rules_add_properties(transform, op);
    klass->get_setting = object->get_property;
    object->get_property = get_property;
    object->finalize = finalize;
    for (const NnAttr *attr = op->attrs + gst_nn_attributes_count(op);
         attr < op->attrs + nn_op_attr_count(op); attr++)
        g_object_class_install_property(
            object, FIRST_STATE_ID + (guint)attr->initial,
            g_param_spec_string(attr->name, attr->name, attr->help, NULL,
                                G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
    transform->parent.stop = stop;
    transform->parent.sink_event = sink_event;
    transform->parent.submit_input_buffer = submit_input_buffer;
    transform->schema.loaded_size = sizeof(GstNnRules);
    transform->schema.load = gst_nn_rules_load;
    transform->schema.read_unset = gst_nn_rules_read_unset;
    transform->prefer = prefer;
    transform->choose = choose;
    transform->job_size = sizeof(Job);
    transform->plan = plan;
    transform->clear_job = clear_job;
    transform->announce = announce;
    transform->process = process;
}

static void instance_init(GTypeInstance *instance, gpointer klass)
{
    g_mutex_init(&((GstNnOperator *)instance)->state_lock);
}

static gboolean register_operators(GstPlugin *plugin)
{
    GST_DEBUG_CATEGORY_INIT(operator_debug, "nnoperator", 0, "The elements of the operator table");
    const NnOp *op = NULL;
    for (size_t i = 0; (op = nn_op_at(i)); i++) {
        if (op->flags & (NN_OP_INTERNAL | NN_OP_TEXT))
            continue;
        g_autofree char *name = g_strconcat("nn", op->name, NULL);
        g_autofree char *type_name =
            g_strdup_printf("GstNn%c%s", g_ascii_toupper(op->name[0]), op->name + 1);
        GTypeInfo info = {.class_size = sizeof(GstNnOperatorClass),
                          .class_init = class_init,
                          .class_data = op,
                          .instance_size = sizeof(GstNnOperator),
                          .instance_init = instance_init};
        if (!gst_element_register(
                plugin, name, GST_RANK_NONE,
                g_type_register_static(GST_TYPE_NN_TRANSFORM, type_name, &info, 0)))
            return FALSE;
    }
    return TRUE;
}

GST_ELEMENT_REGISTER_DEFINE_CUSTOM(nnoperators, register_operators)
