// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/runtime/inference.h"

#include <string.h>

#include "gst/base/transform/caps.h"
#include "gst/base/transform/workers.h"
#include "gst/runtime/clip.h"

#define GET_CLASS(self) ((const GstNnInferenceClass *)G_OBJECT_GET_CLASS(self))

G_DEFINE_ABSTRACT_TYPE(GstNnInference, gst_nn_inference, GST_TYPE_NN_TRANSFORM)
#define PARENT GST_BASE_TRANSFORM_CLASS(gst_nn_inference_parent_class)

/* Caches the output shapes for the latest input caps: every caps query needs them, and finding them
 * may take an inference. */
typedef struct {
    GMutex lock;
    GstCaps *input;
    GstNnSpec output;
    gboolean is_provisional; /* The shapes are an earlier input's, until the next result. */
} Prediction;

typedef struct {
    GstNnWiring wiring;
    const GArray *constants;
    const char *feedback;
    Prediction *prediction;
} Loaded;

typedef struct {
    const Loaded *loaded;
    GstNnRunner runner;
    GstNnSpec output; /* As the source pad's caps have it. */
    gboolean has_result;
} Job;

static GstNnModel *get_offered_model(GstNnInference *self)
{
    GST_OBJECT_LOCK(self);
    GstNnModel *model = self->offered_model ? gst_nn_model_ref(self->offered_model) : NULL;
    GST_OBJECT_UNLOCK(self);
    return model;
}

static void set_offered_model(GstNnInference *self, GstNnModel *model)
{
    GST_OBJECT_LOCK(self);
    g_autoptr(GstNnModel) old G_GNUC_UNUSED = self->offered_model;
    self->offered_model = model ? gst_nn_model_ref(model) : NULL;
    GST_OBJECT_UNLOCK(self);
}

static NnStatus read_model(GstElement *element, const GstNnSettings *settings, gpointer *model,
                           NnError *error)
{
    const GstNnRuntime *runtime = GET_CLASS(element)->runtime;
    g_autoptr(GstNnModel) offered = get_offered_model((GstNnInference *)element);
    if (!offered ||
        gst_nn_identity_check(gst_nn_model_identity(offered), runtime, settings, NULL) != NN_OK)
        return gst_nn_model_open(runtime, settings, (GstNnModel **)model, error);
    *model = g_steal_pointer(&offered);
    return NN_OK;
}

static NnStatus read_constants(GstElement *element, const GstNnSettings *settings,
                               gpointer *constants, NnError *error)
{
    return gst_nn_constants_read(gst_nn_settings_text(settings, "constants"), (GArray **)constants,
                                 error);
}

static void free_prediction(gpointer data)
{
    Prediction *prediction = data;
    g_mutex_clear(&prediction->lock);
    gst_clear_caps(&prediction->input);
    g_free(prediction);
}

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer data, NnError *error)
{
    static const GstNnFileKind constants_file = {
        .depends_on = {"constants"}, .read = read_constants, .free = (GDestroyNotify)g_array_unref};
    const GstNnInferenceClass *klass = GET_CLASS(element);
    Loaded *loaded = data;
    GstNnModel *model = NULL;
    int n_threads = gst_nn_settings_int(settings, "n-threads");
    if (!gst_nn_settings_text(settings, "model"))
        return nn_invalid(error, "model must be set, to a file that ends in %s",
                          klass->runtime->extension);
    if (n_threads < 0 || n_threads > GST_NN_MAX_THREADS)
        return nn_invalid(error, "n-threads %d is outside 0..%d", n_threads, GST_NN_MAX_THREADS);
    NN_TRY(
        gst_nn_settings_read_file(settings, element, &constants_file, &loaded->constants, error));
    NN_TRY(gst_nn_settings_read_file(settings, element, &klass->model_file, &model, error));
    loaded->feedback = gst_nn_settings_text(settings, "feedback");
    loaded->prediction = gst_nn_settings_own(settings, g_new0(Prediction, 1), free_prediction);
    g_mutex_init(&loaded->prediction->lock);
    return gst_nn_wiring_init(&loaded->wiring, model, loaded->constants, settings, error);
}

NnStatus gst_nn_inference_offer_model(GstElement *element, GstNnModel *model, NnError *error)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(element);
    NN_TRY(gst_nn_identity_check(gst_nn_model_identity(model), GET_CLASS(element)->runtime,
                                 settings, error));
    if (!gst_nn_model_signature(model)->has_variables)
        set_offered_model((GstNnInference *)element, model);
    return NN_OK;
}

NnStatus gst_nn_inference_get_model(GstElement *element, GstNnModel **model, NnError *error)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(element);
    NN_TRY(gst_nn_settings_load(settings, element, error));
    *model = gst_nn_model_ref(((const Loaded *)gst_nn_settings_loaded(settings))->wiring.model);
    return NN_OK;
}

NnStatus gst_nn_inference_inspect(GstElement *element, GstNnModelInfo *info, NnError *error)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(element);
    NN_TRY(gst_nn_settings_load(settings, element, error));
    const GstNnWiring *wiring = &((const Loaded *)gst_nn_settings_loaded(settings))->wiring;
    *info = (GstNnModelInfo){{wiring->n_streamed}, {wiring->n_sent}, wiring->signature->metadata};
    for (int i = 0; i < wiring->n_streamed; i++)
        info->inputs.tensors[i] = gst_nn_wiring_streamed(wiring, i)->tensor;
    for (int i = 0; i < wiring->n_sent; i++)
        info->outputs.tensors[i] = wiring->signature->outputs[wiring->sent[i]].tensor;
    return NN_OK;
}

NnStatus gst_nn_inference_trial_run(GstElement *element, const GstNnSpec *inputs, GstBuffer *input,
                                    GstNnSpec *outputs, GstBuffer **output, NnError *error)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(element);
    g_auto(GstNnRunner) runner = {0};
    NN_TRY(gst_nn_settings_load(settings, element, error));
    const Loaded *loaded = gst_nn_settings_loaded(settings);
    NN_TRY(gst_nn_runner_init(&runner, &loaded->wiring, inputs, error));
    return gst_nn_runner_trial(&runner, input, outputs, output, error);
}

static void prefer(gconstpointer loaded, const GstStructure *downstream, GstCaps *preferred)
{
    gst_nn_inputs_prefer(&((const Loaded *)loaded)->wiring, preferred);
}

static NnStatus start_runner(const Loaded *loaded, GstCaps *input, GstNnRunner *runner,
                             NnError *error)
{
    GstNnSpec given;
    NN_TRY(gst_nn_spec_from_caps(&given, input, error));
    return gst_nn_runner_init(runner, &loaded->wiring, &given, error);
}

static NnStatus predict(const Loaded *loaded, GstCaps *input, GstNnSpec *output, NnError *error)
{
    Prediction *latest = loaded->prediction;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&latest->lock);
    if (!latest->input || !gst_caps_is_equal(latest->input, input)) {
        g_auto(GstNnRunner) runner = {0};
        gst_clear_caps(&latest->input);
        NN_TRY(start_runner(loaded, input, &runner, error));
        NN_TRY(gst_nn_runner_predict(&runner, &latest->output, error));
        latest->input = gst_caps_ref(input);
        latest->is_provisional = FALSE;
    }
    *output = latest->output;
    return NN_OK;
}

/* An output's layout is only inferred, so one that downstream asks for wins. */
static NnStatus output_for(gconstpointer spec, const GstNnWanted *wanted, GstNnSpec *output,
                           NnError *error)
{
    *output = *(const GstNnSpec *)spec;
    for (int i = 0; i < output->count; i++)
        if (wanted->spec.tensors[i].layout)
            output->tensors[i].layout = wanted->spec.tensors[i].layout;
    return NN_OK;
}

static NnStatus choose(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *peer,
                       GstCaps **output, NnError *error)
{
    GstNnSpec expected;
    NN_TRY(predict(loaded, input, &expected, error));
    return gst_nn_choose_tensor_caps(output_for, &expected, gst_caps_get_structure(input, 0), peer,
                                     output, error);
}

static NnStatus plan(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer data, NnError *error)
{
    Job *job = data;
    job->loaded = loaded;
    NN_TRY(gst_nn_spec_from_caps(&job->output, output, error));
    return start_runner(loaded, input, &job->runner, error);
}

static void clear_job(gpointer job)
{
    gst_nn_runner_clear(&((Job *)job)->runner);
}

static void reset_state(GstNnInference *self)
{
    gst_nn_state_reset(&self->state);
    self->must_reset_model = TRUE;
}

/* State lasts while the model, its feedback and the input's shapes do. */
static void check_state(GstNnInference *self, const Job *job)
{
    const GstNnSpec *given = &job->runner.given;
    GString *key = g_string_new(job->loaded->feedback);
    g_string_append_printf(key, " %u", gst_nn_model_id(job->loaded->wiring.model));
    for (int i = 0; i < given->count; i++)
        g_string_append_printf(key, " %s", nn_tensor_text(&given->tensors[i]).text);
    if (g_strcmp0(key->str, self->state_key) != 0)
        reset_state(self);
    g_free(self->state_key);
    self->state_key = g_string_free(key, FALSE);
}

static void announce(GstNnTransform *base, gpointer data)
{
    GstNnInference *self = (GstNnInference *)base;
    const Job *job = data;
    const GstNnWiring *wiring = &job->loaded->wiring;
    const GstNnInputs *fitted = &job->runner.fitted;
    const char *path = gst_nn_model_path(wiring->model);
    check_state(self, job);
    if (self->announced_model == gst_nn_model_id(wiring->model))
        return;
    self->announced_model = gst_nn_model_id(wiring->model);
    gst_pad_push_event(base->parent.srcpad,
                       gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_STICKY,
                                            gst_structure_copy(wiring->signature->metadata)));
    if (wiring->signature->warning[0])
        gst_nn_post_warning(self, "model \"%s\": %s", path, wiring->signature->warning);
    if (fitted->rows % fitted->rows_per_run)
        gst_nn_post_warning(self,
                            "model \"%s\" takes a batch of %d and gets %d, so it also runs on "
                            "zeros: to use it fully, put nnbatch before it, with %d slots",
                            path, (int)fitted->rows_per_run, (int)fitted->rows,
                            (int)fitted->rows_per_run);
}

static gboolean has_same_shapes(const GstNnSpec *a, const GstNnSpec *b)
{
    for (int i = 0; i < a->count; i++)
        if (!nn_shape_equivalent(&a->tensors[i].shape, &b->tensors[i].shape) ||
            a->tensors[i].is_empty != b->tensors[i].is_empty)
            return FALSE;
    return TRUE;
}

static void confirm_prediction(Prediction *latest, const GstNnSpec *found)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&latest->lock);
    for (int i = 0; i < found->count && latest->is_provisional; i++)
        if (!found->tensors[i].is_empty)
            latest->output.tensors[i].shape = found->tensors[i].shape;
    latest->is_provisional = FALSE;
}

/* The shapes may depend on the data, so the caps follow each result. */
static NnStatus update_caps(GstNnTransform *self, Job *job, const GstNnSpec *found, NnError *error)
{
    if (has_same_shapes(found, &job->output))
        return NN_OK;
    g_autoptr(GstCaps) input = gst_pad_get_current_caps(self->parent.sinkpad), caps = NULL;
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(self->parent.srcpad, NULL);
    if (!input)
        return NN_OK;
    NN_TRY(gst_nn_choose_tensor_caps(output_for, found, gst_caps_get_structure(input, 0), peer,
                                     &caps, error));
    gst_pad_push_event(self->parent.srcpad, gst_event_new_caps(caps));
    job->output = *found;
    return NN_OK;
}

static NnStatus process(GstNnTransform *base, gpointer data, GstNnStep *step, NnError *error)
{
    GstNnInference *self = (GstNnInference *)base;
    Job *job = data;
    GstNnSpec found;
    if (self->must_reset_model)
        gst_nn_model_reset(job->loaded->wiring.model);
    self->must_reset_model = FALSE;
    NN_TRY(gst_nn_check_buffer(step->input, &job->runner.given, error));
    GstNnSlots slots = gst_nn_slots_read(step->input);
    gboolean is_clip = gst_nn_is_clip(&job->runner, &slots, &job->output);
    g_autoptr(GstBuffer) output =
        is_clip ? gst_nn_clip_stub_new(step->input, &slots) : gst_nn_stub_new(step->input);
    g_autoptr(GstBuffer) input =
        is_clip && slots.n_fillers
            ? gst_nn_clip_repeat_frames(step->input, &slots, &job->runner.given)
            : gst_buffer_ref(step->input);
    if (!input) {
        gst_nn_transform_send_gap(base, output, GST_NN_GAP_NO_INPUT);
        return NN_OK;
    }
    NN_TRY(gst_nn_state_run(&self->state, &job->runner, input, &slots, &found, output, error));
    if (gst_nn_spec_is_empty(&found)) {
        gst_nn_transform_send_gap(base, output, GST_NN_GAP_NOTHING_FOUND);
        return NN_OK;
    }
    step->output = g_steal_pointer(&output);
    if (!job->has_result)
        confirm_prediction(job->loaded->prediction, &found);
    job->has_result = TRUE;
    return update_caps(base, job, &found, error);
}

/* A model that loads and fits the stream may still fail when it runs. So a new one, or one with new
 * constants, runs once before it replaces the one that is playing. */
static NnStatus try_settings(GstElement *element, GstNnSettings *settings, NnError *error)
{
    g_autoptr(GstCaps) input = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SINK_PAD(element));
    g_autoptr(GstNnSettings) current = gst_nn_properties_get(element);
    NN_TRY(gst_nn_transform_try_settings(element, settings, error));
    const Loaded *before = gst_nn_settings_loaded(current),
                 *after = gst_nn_settings_loaded(settings);
    if (!input || !after ||
        (before && before->wiring.model == after->wiring.model &&
         before->constants == after->constants))
        return NN_OK;
    g_auto(GstNnRunner) runner = {0};
    g_autoptr(GstBuffer) output = NULL;
    GstNnSpec sent;
    NN_TRY(start_runner(after, input, &runner, error));
    return gst_nn_runner_trial(&runner, NULL, &sent, &output, error);
}

static gboolean differs_in_sides_only(const GstNnSpec *before, const GstNnSpec *after)
{
    const NnTensor *old = before->tensors, *new = after->tensors;
    return before->count == 1 && after->count == 1 && old->type == new->type &&
           old->layout == new->layout && old->shape.rank == new->shape.rank &&
           old->shape.dims[0] == new->shape.dims[0];
}

/* A prediction may take a whole inference, and photos or lines of text each have a size of their
 * own. So after such a change the output caps stay until the next result shows its shapes, unless
 * downstream no longer takes them. */
static void skip_prediction(GstNnInference *self, GstCaps *input)
{
    GstPad *source = self->parent.parent.srcpad;
    const Job *job = self->parent.job;
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(source);
    g_auto(GstNnRunner) runner = {0};
    if (!job || !current || gst_nn_model_knows_shapes(job->loaded->wiring.model) ||
        start_runner(job->loaded, input, &runner, NULL) != NN_OK ||
        !differs_in_sides_only(&job->runner.given, &runner.given) ||
        !gst_pad_peer_query_accept_caps(source, current))
        return;
    Prediction *latest = job->loaded->prediction;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&latest->lock);
    if (!latest->input || gst_caps_is_equal(latest->input, input))
        return;
    gst_caps_replace(&latest->input, input);
    latest->is_provisional = TRUE;
    for (int i = 0; i < latest->output.count; i++)
        latest->output.tensors[i].shape = job->output.tensors[i].shape;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP ||
        GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
        reset_state((GstNnInference *)base);
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        GstCaps *caps = NULL;
        gst_event_parse_caps(event, &caps);
        skip_prediction((GstNnInference *)base, caps);
    }
    /* An earlier model's metadata isn't about our outputs. */
    if (gst_event_has_name(event, "nn-model-metadata")) {
        gst_event_unref(event);
        return TRUE;
    }
    return PARENT->sink_event(base, event);
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnInference *self = (GstNnInference *)base;
    reset_state(self);
    g_clear_pointer(&self->state_key, g_free);
    self->announced_model = 0;
    set_offered_model(self, NULL);
    return PARENT->stop(base);
}

void gst_nn_inference_set_runtime(GstNnInferenceClass *klass, const GstNnRuntime *runtime,
                                  const char *variable)
{
    g_autofree char *model_help = g_strdup_printf("The %s file", runtime->extension);
    g_autofree char *library_help = g_strdup_printf(
        "The runtime's shared library; if unset, the one in %s, or else the system's", variable);
    GParamSpec *properties[] = {
        gst_nn_text_property("model", g_intern_string(model_help), NULL),
        gst_nn_int_property(
            "n-threads",
            "How many threads the runtime uses; 0 divides the cores among the "
            "models that are running. It takes effect when the model is next loaded",
            GST_NN_THREADS_RANGE, 0),
        gst_nn_text_property("constants",
                             "Constant inputs, as NAME=VALUE;... A value is a .npy file, or a list "
                             "of numbers, in which width and height are the picture's",
                             NULL),
        gst_nn_text_property("feedback",
                             "Recurrent state, as OUTPUT=INPUT;... It starts as zeros, and again "
                             "after a flush or a new stream",
                             NULL),
        gst_nn_text_property(
            "outputs", "Which outputs to send, in which order, by index or name; if unset, all",
            NULL),
        gst_nn_text_property("library", g_intern_string(library_help), NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_transform_add_property(&klass->parent, properties[i]);
    klass->runtime = runtime;
    /* A runtime fixes its threads as it loads, which is too slow to repeat for n-threads alone. */
    klass->model_file = (GstNnFileKind){.depends_on = {"model", "library"},
                                        .read = read_model,
                                        .free = (GDestroyNotify)gst_nn_model_unref};
    memcpy(klass->model_file.depends_on + 2, runtime->options, sizeof runtime->options);
}

static void finalize(GObject *object)
{
    g_clear_pointer(&((GstNnInference *)object)->offered_model, gst_nn_model_unref);
    G_OBJECT_CLASS(gst_nn_inference_parent_class)->finalize(object);
}

static void gst_nn_inference_class_init(GstNnInferenceClass *klass)
{
    GstNnTransformClass *transform = &klass->parent;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(transform), GST_NN_TENSOR_CAPS, GST_NN_TENSOR_CAPS);
    transform->parent.sink_event = sink_event;
    transform->parent.stop = stop;
    transform->schema.loaded_size = sizeof(Loaded);
    transform->schema.load = load;
    transform->schema.try_out = try_settings;
    transform->prefer = prefer;
    transform->choose = choose;
    transform->job_size = sizeof(Job);
    transform->plan = plan;
    transform->clear_job = clear_job;
    transform->announce = announce;
    transform->process = process;
}

static void gst_nn_inference_init(GstNnInference *self)
{
}
