// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/runtime/model.h"

#include <string.h>

#include "gst/base/log.h"
#include "gst/base/pool.h"
#include "gst/base/transform/workers.h"
#include "gst/model/file.h"
#include "gst/runtime/cores.h"
#include "nn/arena.h"

#define GST_CAT_DEFAULT gst_nn_plan_debug

/* Reloading for another count of threads takes at most one part in this many of the time. */
#define RELOAD_SPACING 50

/* The pool and the mapping of one input or output. */
typedef struct {
    GstNnOutput pool; /* For an output, or for a copy of an input that the runtime can't read. */
    GstNnMappedTensor map;
} Slot;

/* A second copy of the model, which `thread` is loading with another count of threads. */
typedef struct {
    GThread *thread;
    int n_threads;
    gint is_done;    /* Atomic. */
    gpointer loaded; /* NULL if that failed. */
    gint64 earliest_next;
} Reload;

struct GstNnModel {
    const GstNnRuntime *runtime;
    GstNnModelIdentity identity;
    char *path;
    guint id;
    GstNnSignature signature;
    GStringChunk *names; /* The signature's, which outlive a reload. */

    GMutex lock;
    gpointer loaded;
    GstNnCoreUse core_use;
    int n_threads, n_cores;
    gint64 earliest_reload; /* G_MAXINT64 if its count of threads is fixed. */
    Reload reload;
    gboolean has_run, must_reset;
    gboolean has_shapes; /* The runtime is set up for those of `inputs`. */
    GstNnBinding *inputs;
    NnShape *output_shapes; /* Rank 0 where the shape is known only after a run. */
    Slot *input_slots, *output_slots;
};

static void keep_names(GstNnModel *self, GstNnDeclared *declared, int count)
{
    for (int i = 0; i < count; i++) {
        declared[i].tensor.name = g_string_chunk_insert(self->names, declared[i].tensor.name);
        for (int axis = 0; axis < NN_MAX_RANK; axis++)
            if (declared[i].axis_names[axis])
                declared[i].axis_names[axis] =
                    g_string_chunk_insert(self->names, declared[i].axis_names[axis]);
    }
}

static NnStatus open_file(GstNnModel *self, const GstNnSettings *settings, NnError *error)
{
    GstNnSignature *signature = &self->signature;
    GST_INFO("opening the model %s", self->path);
    NN_TRY(self->runtime->open(settings, &self->loaded, error));
    NN_TRY(self->runtime->describe(self->loaded, signature, error));
    keep_names(self, signature->inputs, signature->n_inputs);
    keep_names(self, signature->outputs, signature->n_outputs);
    self->n_threads = self->n_cores = gst_nn_count_threads(0);
    /* A reload would lose the variables, and might read weights that have changed. */
    if (gst_nn_settings_int(settings, "n-threads") || signature->is_accelerated ||
        signature->has_variables || signature->has_external_data)
        self->earliest_reload = G_MAXINT64;
    self->inputs = g_new0(GstNnBinding, signature->n_inputs);
    self->output_shapes = g_new0(NnShape, signature->n_outputs);
    self->input_slots = g_new0(Slot, signature->n_inputs + signature->n_outputs);
    self->output_slots = self->input_slots + signature->n_inputs;
    return NN_OK;
}

NnStatus gst_nn_model_open(const GstNnRuntime *runtime, const GstNnSettings *settings,
                           GstNnModel **model, NnError *error)
{
    static gint n_opened;
    GstNnModel *self = g_atomic_rc_box_new0(GstNnModel);
    self->runtime = runtime;
    gst_nn_identity_init(&self->identity, runtime, settings);
    self->names = g_string_chunk_new(256);
    self->path = g_strdup(gst_nn_settings_text(settings, "model"));
    self->id = (guint)g_atomic_int_add(&n_opened, 1) + 1;
    self->signature.metadata = gst_structure_new_empty("nn-model-metadata");
    g_mutex_init(&self->lock);
    NnStatus status =
        gst_nn_blame_file(open_file(self, settings, error), "model", self->path, error);
    if (status != NN_OK)
        g_clear_pointer(&self, gst_nn_model_unref);
    *model = self;
    return status;
}

static void close_model(gpointer data)
{
    GstNnModel *self = data;
    gst_nn_cores_remove(&self->core_use);
    if (self->reload.thread)
        g_thread_join(self->reload.thread);
    if (self->reload.loaded)
        self->runtime->close(self->reload.loaded);
    if (self->loaded)
        self->runtime->close(self->loaded);
    for (int i = 0; self->input_slots && i < self->signature.n_inputs + self->signature.n_outputs;
         i++)
        gst_nn_output_clear(&self->input_slots[i].pool);
    gst_structure_free(self->signature.metadata);
    g_mutex_clear(&self->lock);
    g_free(self->inputs);
    g_free(self->output_shapes);
    g_free(self->input_slots);
    g_free(self->path);
    g_string_chunk_free(self->names);
    gst_nn_identity_clear(&self->identity);
}

GstNnModel *gst_nn_model_ref(GstNnModel *self)
{
    return g_atomic_rc_box_acquire(self);
}

void gst_nn_model_unref(GstNnModel *self)
{
    g_atomic_rc_box_release_full(self, close_model);
}

const GstNnModelIdentity *gst_nn_model_identity(const GstNnModel *self)
{
    return &self->identity;
}

const char *gst_nn_model_path(const GstNnModel *self)
{
    return self->path;
}

const GstNnSignature *gst_nn_model_signature(const GstNnModel *self)
{
    return &self->signature;
}

guint gst_nn_model_id(const GstNnModel *self)
{
    return self->id;
}

gboolean gst_nn_model_knows_shapes(const GstNnModel *self)
{
    return self->runtime->set_shapes != NULL;
}

void gst_nn_bindings_clear(GstNnBinding *bindings, int count)
{
    for (int i = 0; i < count; i++)
        g_clear_pointer(&bindings[i].memory, gst_memory_unref);
}

static NnStatus out_of_memory(const NnTensor *tensor, NnError *error)
{
    return nn_fail(error, NN_NO_MEMORY, "out of memory for %s", nn_tensor_text(tensor).text);
}

NnStatus gst_nn_zeros_new(const NnTensor *tensor, GstMemory **memory, NnError *error)
{
    NN_TRY(nn_tensor_check(tensor, error));
    gsize size = nn_tensor_bytes(tensor), room = size + NN_ALIGNMENT + GST_NN_PADDING;
    char *block = g_try_malloc0(room);
    if (!block)
        return out_of_memory(tensor, error);
    *memory = gst_memory_new_wrapped(0, block, room, -(guintptr)block % NN_ALIGNMENT, size, block,
                                     g_free);
    return NN_OK;
}

/* A memory from the slot's pool, and its address. */
static NnStatus acquire(Slot *slot, GstNnBinding *binding, NnError *error)
{
    g_autoptr(GstBuffer) pooled = NULL;
    g_auto(GstNnMappedTensor) map = {0};
    NN_TRY(nn_tensor_check(&binding->tensor, error));
    GstNnSizes sizes = gst_nn_sizes_of(&binding->tensor, 1);
    if (gst_nn_output_acquire(&slot->pool, NULL, &sizes, &pooled, &map) != GST_FLOW_OK)
        return out_of_memory(&binding->tensor, error);
    binding->data = map.data;
    binding->memory = gst_nn_wrap_pooled_memory(pooled, 0, map.data);
    return NN_OK;
}

static NnStatus bind_input(GstNnModel *self, int index, GstMemory *memory, NnError *error)
{
    Slot *slot = &self->input_slots[index];
    GstNnBinding *input = &self->inputs[index];
    GstMapInfo *map = &slot->map.map;
    if (!memory) {
        NN_TRY(gst_nn_zeros_new(&input->tensor, &input->memory, error));
        memory = input->memory;
    }
    if (!gst_memory_map(memory, map, GST_MAP_READ))
        return nn_invalid(error, "the memory for \"%s\" can't be mapped", input->tensor.name);
    slot->map.memory = gst_memory_ref(memory);
    input->data = map->data;
    gboolean is_usable =
        self->runtime->needs_padding && self->runtime->needs_padding(self->loaded)
            ? (guintptr)map->data % NN_ALIGNMENT == 0 && map->maxsize - map->size >= GST_NN_PADDING
            : (guintptr)map->data % nn_type_size(input->tensor.type) == 0;
    if (is_usable)
        return NN_OK;
    GST_LOG("copying \"%s\", whose memory isn't aligned or padded", input->tensor.name);
    NN_TRY(acquire(slot, input, error));
    memcpy(input->data, map->data, map->size);
    return NN_OK;
}

static NnStatus set_shapes(GstNnModel *self, const GstNnBinding *inputs, GstNnBinding *outputs,
                           NnError *error)
{
    const GstNnSignature *signature = &self->signature;
    if (self->must_reset && self->has_run && self->runtime->reset) {
        self->has_run = FALSE;
        NN_TRY(self->runtime->reset(self->loaded, error));
    }
    self->must_reset = FALSE;
    for (int i = 0; i < signature->n_inputs; i++) {
        self->has_shapes &= nn_shape_equal(&self->inputs[i].tensor.shape, &inputs[i].tensor.shape);
        self->inputs[i].tensor = inputs[i].tensor;
    }
    if (!self->has_shapes && self->runtime->set_shapes) {
        memset(self->output_shapes, 0, signature->n_outputs * sizeof *self->output_shapes);
        NN_TRY(self->runtime->set_shapes(self->loaded, self->inputs, self->output_shapes, error));
    }
    self->has_shapes = TRUE;
    for (int i = 0; i < signature->n_outputs; i++) {
        outputs[i] = (GstNnBinding){signature->outputs[i].tensor, outputs[i].is_wanted};
        outputs[i].tensor.shape = self->output_shapes[i];
    }
    return NN_OK;
}

static NnStatus bind_and_invoke(GstNnModel *self, const GstNnBinding *inputs, GstNnBinding *outputs,
                                NnError *error)
{
    for (int i = 0; i < self->signature.n_inputs; i++)
        NN_TRY(bind_input(self, i, inputs[i].memory, error));
    for (int i = 0; i < self->signature.n_outputs; i++)
        if (nn_tensor_is_known(&outputs[i].tensor) && nn_shape_count(&outputs[i].tensor.shape))
            NN_TRY(acquire(&self->output_slots[i], &outputs[i], error));
    self->has_run = TRUE;
    return self->runtime->invoke(self->loaded, self->inputs, outputs, error);
}

static NnStatus invoke(GstNnModel *self, const GstNnBinding *inputs, GstNnBinding *outputs,
                       NnError *error)
{
    NnStatus status = bind_and_invoke(self, inputs, outputs, error);
    for (int i = 0; i < self->signature.n_inputs; i++)
        gst_nn_unmap(&self->input_slots[i].map);
    gst_nn_bindings_clear(self->inputs, self->signature.n_inputs);
    for (int i = 0; i < self->signature.n_outputs; i++) {
        GstNnBinding *output = &outputs[i];
        gsize size = status == NN_OK && output->is_wanted ? nn_tensor_bytes(&output->tensor) : 0;
        if (!size)
            gst_nn_bindings_clear(output, 1);
        else if (output->memory->size != size)
            gst_memory_resize(output->memory, 0, size);
    }
    return status;
}

/* A runtime prepares itself as it describes the model, though the signature is known by now. */
static NnStatus describe_again(const GstNnRuntime *runtime, gpointer loaded, NnError *error)
{
    GstNnSignature *signature = g_new0(GstNnSignature, 1);
    signature->metadata = gst_structure_new_empty("unused");
    NnStatus status = runtime->describe(loaded, signature, error);
    gst_structure_free(signature->metadata);
    g_free(signature);
    return status;
}

/* The file is checked on both sides of the load, since it may be replaced at any time. */
static NnStatus open_again(const GstNnModel *self, int n_threads, gpointer *loaded, NnError *error)
{
    const GstNnModelIdentity *identity = &self->identity;
    g_autoptr(GstNnSettings) settings = gst_nn_settings_derive(identity->settings, NULL);
    g_auto(GValue) count = G_VALUE_INIT;
    g_value_set_int(g_value_init(&count, G_TYPE_INT), n_threads);
    gst_nn_settings_set(settings, "n-threads", &count);
    NN_TRY(gst_nn_identity_check(identity, self->runtime, identity->settings, error));
    NN_TRY(self->runtime->open(settings, loaded, error));
    NN_TRY(describe_again(self->runtime, *loaded, error));
    return gst_nn_identity_check(identity, self->runtime, identity->settings, error);
}

static gpointer run_reload(gpointer data)
{
    GstNnModel *self = data;
    Reload *reload = &self->reload;
    gint64 start = g_get_monotonic_time();
    NnError error;
    if (open_again(self, reload->n_threads, &reload->loaded, &error) != NN_OK) {
        GST_INFO("%s keeps its threads: %s", self->path, error.message);
        g_clear_pointer(&reload->loaded, self->runtime->close);
    }
    reload->earliest_next = start + RELOAD_SPACING * (g_get_monotonic_time() - start);
    g_atomic_int_set(&reload->is_done, TRUE);
    return NULL;
}

static void finish_reload(GstNnModel *self)
{
    g_thread_join(self->reload.thread);
    const Reload reload = self->reload;
    self->reload = (Reload){0};
    self->earliest_reload = reload.loaded ? reload.earliest_next : G_MAXINT64;
    if (!reload.loaded)
        return;
    GST_INFO("%s goes from %d to %d threads", self->path, self->n_threads, reload.n_threads);
    self->runtime->close(self->loaded);
    self->loaded = reload.loaded;
    self->n_threads = reload.n_threads;
    self->has_run = self->has_shapes = FALSE;
}

/* A runtime fixes its threads as it loads, so a new share of the cores takes a reload. That may
 * take seconds, in which results would expire, so the old copy runs meanwhile. */
static void adapt_threads(GstNnModel *self)
{
    Reload *reload = &self->reload;
    if (reload->thread && g_atomic_int_get(&reload->is_done))
        finish_reload(self);
    gint64 now = g_get_monotonic_time();
    if (reload->thread || self->earliest_reload == G_MAXINT64)
        return;
    reload->n_threads = gst_nn_cores_advise(&self->core_use, self->n_threads, self->n_cores, now);
    if (reload->n_threads != self->n_threads && now >= self->earliest_reload)
        reload->thread = g_thread_try_new("nn-reload", run_reload, self, NULL);
}

NnStatus gst_nn_model_run(GstNnModel *self, const GstNnBinding *inputs, GstNnBinding *outputs,
                          NnError *error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    adapt_threads(self);
    NnStatus status = set_shapes(self, inputs, outputs, error);
    gint64 start = g_get_monotonic_time();
    if (status == NN_OK)
        status = invoke(self, inputs, outputs, error);
    if (!self->signature.is_accelerated)
        gst_nn_cores_record_run(&self->core_use, start, g_get_monotonic_time());
    return gst_nn_blame_file(status, "model", self->path, error);
}

static NnStatus predict(GstNnModel *self, const GstNnBinding *inputs, GstNnBinding *outputs,
                        NnError *error)
{
    gboolean is_known = TRUE;
    NN_TRY(set_shapes(self, inputs, outputs, error));
    for (int i = 0; i < self->signature.n_outputs; i++)
        is_known &= !outputs[i].is_wanted || outputs[i].tensor.shape.rank;
    if (is_known)
        return NN_OK;
    GST_DEBUG("running %s on zeros, to learn the shapes of its outputs", self->path);
    NnStatus status = invoke(self, inputs, outputs, error);
    gst_nn_bindings_clear(outputs, self->signature.n_outputs);
    self->must_reset = TRUE;
    return status;
}

NnStatus gst_nn_model_predict(GstNnModel *self, const GstNnBinding *inputs, GstNnBinding *outputs,
                              NnError *error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    return gst_nn_blame_file(predict(self, inputs, outputs, error), "model", self->path, error);
}

void gst_nn_model_reset(GstNnModel *self)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->must_reset = TRUE;
}
