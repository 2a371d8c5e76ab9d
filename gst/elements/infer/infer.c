// SPDX-License-Identifier: LGPL-2.1-or-later
/* nninfer: video in, and the same video out with a model's results.
 *
 * gst-launch-1.0 v4l2src ! nninfer model=yolo11n.onnx classes=person ! nnoverlay ! videoconvert \
 *     ! autovideosink
 *
 * While playing, new settings get a new stage. The thread that sets them loads and tries it, and
 * the streaming thread swaps it in between two frames. */
#include "gst/base/report.h"
#include "gst/base/settings/properties.h"
#include "gst/base/types.h"
#include "gst/elements/elements.h"
#include "gst/elements/infer/modes.h"
#include "gst/elements/infer/outputs.h"
#include "gst/elements/infer/overrides.h"
#include "gst/elements/infer/probe.h"
#include "gst/elements/infer/schedule_settings.h"
#include "gst/elements/infer/setup.h"
#include "gst/elements/infer/trial.h"
#include "gst/model/description_file.h"
#include "gst/model/families.h"
#include "nn/decode/activation.h"
#include "nn/decode/formats.h"

GST_DEBUG_CATEGORY(gst_nn_infer_debug);
#define GST_CAT_DEFAULT gst_nn_infer_debug

enum { STATS_PROPERTY = GST_NN_MAX_PROPERTIES + 1 };

typedef struct {
    GstBin parent;
    GstPad *sink, *source;

    GRecMutex setup_lock; /* Held while a model loads, so frames never wait for it. */
    GstNnSettings *settings;
    gboolean is_started;

    GRecMutex swap_lock;         /* Keeps a flush from falling between two stages. */
    GstNnStage *stage, *pending; /* Under the object's lock. */
    GThreadPool
        *disposal; /* Stopping a stage waits for its model's run, which the video must not. */
    GstNnStats stats;
    gboolean knows_liveness;
    gboolean output_is_unlinked; /* As of the latest frame that left the stage. */
} GstNnInfer;

typedef struct {
    GstBinClass parent;
    GstNnSchema schema;
    GObjectGetPropertyFunc get_setting;
} GstNnInferClass;

static void child_proxy_init(GstChildProxyInterface *interface);
GType gst_nn_infer_get_type(void);
G_DEFINE_TYPE_WITH_CODE(GstNnInfer, gst_nn_infer, GST_TYPE_BIN,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_CHILD_PROXY, child_proxy_init))
GST_ELEMENT_REGISTER_DEFINE(nninfer, "nninfer", GST_RANK_NONE, gst_nn_infer_get_type())

/* Returns the running stage, or with `newest` the pending one if there is one. */
static GstNnStage *get_stage(GstNnInfer *self, gboolean newest)
{
    GST_OBJECT_LOCK(self);
    GstNnStage *stage = gst_object_ref(newest && self->pending ? self->pending : self->stage);
    GST_OBJECT_UNLOCK(self);
    return stage;
}

/* Takes ownership of `stage`, and returns the pending one that it replaces, if any. */
static GstNnStage *replace_pending(GstNnInfer *self, GstNnStage *stage)
{
    GST_OBJECT_LOCK(self);
    GstNnStage *old = self->pending;
    self->pending = stage;
    GST_OBJECT_UNLOCK(self);
    return old;
}

static void discard(gpointer stage, gpointer unused)
{
    if (!stage)
        return;
    gst_element_set_state(stage, GST_STATE_NULL);
    gst_object_unref(stage);
}

/* Makes the pending stage the running one, and returns the one that it replaces. Upstream doesn't
 * renegotiate. */
static GstNnStage *install_pending(GstNnInfer *self)
{
    g_autoptr(GstProxyPad) in = gst_proxy_pad_get_internal(GST_PROXY_PAD(self->sink));
    g_autoptr(GstProxyPad) out = gst_proxy_pad_get_internal(GST_PROXY_PAD(self->source));
    GST_OBJECT_LOCK(self);
    GstNnStage *old = self->stage, *stage = g_steal_pointer(&self->pending);
    self->stage = stage;
    GST_OBJECT_UNLOCK(self);
    if (old)
        gst_bin_remove(&self->parent, GST_ELEMENT(old));
    gst_nn_scheduling_install(&stage->scheduling, GST_ELEMENT(self), &self->stats);
    gst_bin_add(&self->parent, GST_ELEMENT(stage));
    gst_pad_link_full(stage->source, GST_PAD(out), GST_PAD_LINK_CHECK_NO_RECONFIGURE);
    gst_pad_link_full(GST_PAD(in), stage->sink, GST_PAD_LINK_CHECK_NO_RECONFIGURE);
    self->knows_liveness = FALSE;
    return old;
}

static GstFlowReturn swap_stages(GstNnInfer *self)
{
    if (!gst_nn_stage_drain(self->stage, self->sink))
        return GST_FLOW_FLUSHING;
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&self->swap_lock);
    if (gst_nn_is_stopping(self->sink))
        return GST_FLOW_FLUSHING;
    GST_INFO_OBJECT(self, "the new settings take over");
    g_thread_pool_push(self->disposal, install_pending(self), NULL);
    gst_element_sync_state_with_parent(GST_ELEMENT(self->stage));
    return GST_FLOW_OK;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *frame)
{
    GstNnInfer *self = (GstNnInfer *)parent;
    g_autoptr(GstNnStage) newest = get_stage(self, TRUE);
    if (newest != self->stage && swap_stages(self) != GST_FLOW_OK) {
        gst_buffer_unref(frame);
        return GST_FLOW_FLUSHING;
    }
    if (!self->knows_liveness) {
        g_autoptr(GstQuery) query = gst_query_new_latency();
        gboolean is_live = FALSE;
        if (gst_pad_peer_query(pad, query))
            gst_query_parse_latency(query, &is_live, NULL, NULL);
        gst_nn_stage_set_live(self->stage, is_live);
        self->knows_liveness = TRUE;
    }
    /* A new stage gets the sticky events now. Its tee refuses one that meets a flush or a stop,
     * which upstream would report as an error. */
    GstFlowReturn flow = gst_proxy_pad_chain_default(pad, parent, frame);
    return flow < GST_FLOW_EOS && gst_nn_is_stopping(pad) ? GST_FLOW_FLUSHING : flow;
}

static GstFlowReturn chain_list(GstPad *pad, GstObject *parent, GstBufferList *taken)
{
    g_autoptr(GstBufferList) frames = taken;
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < gst_buffer_list_length(frames) && flow == GST_FLOW_OK; i++)
        flow = chain(pad, parent, gst_buffer_ref(gst_buffer_list_get(frames, i)));
    return flow;
}

/* NOT_LINKED would stop the stage's video queue, which could then not be drained for a swap. So
 * frames are dropped while the source pad is unlinked, and only an EOS makes that an error. */
static GstFlowReturn output_chain(GstPad *pad, GstObject *source, GstBuffer *frame)
{
    GstNnInfer *self = (GstNnInfer *)GST_OBJECT_PARENT(source);
    GstFlowReturn flow = gst_proxy_pad_chain_default(pad, source, frame);
    self->output_is_unlinked = flow == GST_FLOW_NOT_LINKED;
    return self->output_is_unlinked ? GST_FLOW_OK : flow;
}

static gboolean output_event(GstPad *pad, GstObject *source, GstEvent *event)
{
    GstNnInfer *self = (GstNnInfer *)GST_OBJECT_PARENT(source);
    gboolean is_eos = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
    gboolean is_sent = gst_pad_event_default(pad, source, event);
    if (is_eos && !is_sent && self->output_is_unlinked)
        GST_ELEMENT_FLOW_ERROR(self, GST_FLOW_NOT_LINKED);
    return is_sent;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNnInfer *self = (GstNnInfer *)parent;
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED =
        GST_EVENT_IS_SERIALIZED(event) ? NULL : g_rec_mutex_locker_new(&self->swap_lock);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
        self->knows_liveness = FALSE;
    return gst_pad_event_default(pad, parent, event) || gst_nn_is_stopping(pad);
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    g_autoptr(GstNnStage) stage = get_stage((GstNnInfer *)parent, FALSE);
    if (!gst_pad_query(stage->sink, query))
        return FALSE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
        gst_nn_prefer_fast_modes(pad, query);
    return TRUE;
}

/* With `wait`, live frames are late by the model's time. */
static void add_latency(GstNnInfer *self, GstQuery *answered)
{
    g_autoptr(GstNnStage) stage = get_stage(self, FALSE);
    GstClockTime own = gst_nn_pairing_get_latency(stage->scheduling.attach), least = 0, most = 0;
    gboolean is_live = FALSE;
    gst_query_parse_latency(answered, &is_live, &least, &most);
    gst_query_set_latency(answered, is_live, least + own,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
}

/* Queries and seeks go around the stage, so that none is lost in a swap. */
static gboolean source_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstNnInfer *self = (GstNnInfer *)parent;
    if (GST_QUERY_TYPE(query) == GST_QUERY_SCHEDULING || !gst_pad_peer_query(self->sink, query))
        return gst_pad_query_default(pad, parent, query);
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
        add_latency(self, query);
    return TRUE;
}

static gboolean source_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    return GST_EVENT_TYPE(event) == GST_EVENT_SEEK
               ? gst_pad_push_event(((GstNnInfer *)parent)->sink, event)
               : gst_pad_event_default(pad, parent, event);
}

/* These change in the running children, so a slider loses no result. */
static const struct {
    const char *name;
    GstNnChild child;
} adjustable[] = {
    {"threshold", GST_NN_DECODE}, {"interval", GST_NN_CONVERT}, {"post-messages", GST_NN_ATTACH}};

/* These have no value that means "the description's", so being unset does. */
static gboolean follows_description(const char *name)
{
    static const char *const names[] = {"threshold", "regions", "interval", "post-messages", NULL};
    return g_strv_contains(names, name);
}

static gboolean differs(const GstNnSettings *before, const GstNnSettings *after, const char *name)
{
    g_autofree char *old = gst_nn_value_as_text(gst_nn_settings_value(before, name));
    g_autofree char *new = gst_nn_value_as_text(gst_nn_settings_value(after, name));
    return g_strcmp0(old, new) != 0 ||
           (follows_description(name) &&
            gst_nn_settings_is_set(before, name) != gst_nn_settings_is_set(after, name));
}

/* Setting a path again asks for the file that is there now. */
static gboolean reloads_model(const GstNnSettings *settings)
{
    return gst_nn_settings_file_was_set(settings, "model") ||
           gst_nn_settings_file_was_set(settings, "element");
}

static gboolean needs_new_stage(GstNnInfer *self, const GstNnStage *stage,
                                const GstNnSettings *settings)
{
    const GstNnSchema *schema = &((GstNnInferClass *)G_OBJECT_GET_CLASS(self))->schema;
    int n_changes = 0;
    for (guint i = 0; i < schema->n_properties; i++)
        n_changes += !gst_nn_is_schedule_setting(schema->properties[i]->name) &&
                     differs(self->settings, settings, schema->properties[i]->name);
    for (size_t i = 0; i < G_N_ELEMENTS(adjustable); i++)
        if (adjustable[i].child != GST_NN_DECODE || stage->detects)
            n_changes -= differs(self->settings, settings, adjustable[i].name);
    return n_changes > 0 || reloads_model(settings) ||
           gst_nn_settings_file_was_set(settings, "labels") ||
           gst_nn_settings_file_was_set(settings, "dictionary") ||
           gst_nn_settings_file_was_set(settings, "description");
}

static NnStatus check_ranges(const GstNnSettings *settings, NnError *error)
{
    double threshold = gst_nn_settings_number(settings, "threshold");
    if (!(threshold >= 0 && threshold <= 1))
        return nn_invalid(error, "threshold %g is outside 0..1", threshold);
    if (gst_nn_settings_int(settings, "interval") < 1)
        return nn_invalid(error, "interval %d must be at least 1, which is every frame",
                          gst_nn_settings_int(settings, "interval"));
    return NN_OK;
}

static NnStatus change_while_playing(GstNnInfer *self, GstNnSettings *settings, NnError *error)
{
    g_autoptr(GstNnStage) newest = get_stage(self, TRUE);
    NN_TRY(check_ranges(settings, error));
    if (!needs_new_stage(self, newest, settings)) {
        NN_TRY(gst_nn_schedule_settings_apply(newest, settings, error));
        for (size_t i = 0; i < G_N_ELEMENTS(adjustable); i++)
            if (differs(self->settings, settings, adjustable[i].name))
                gst_nn_overrides_replace(newest->children[adjustable[i].child], adjustable[i].name,
                                         gst_nn_settings_value(settings, adjustable[i].name));
        return NN_OK;
    }
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(self->sink);
    GstNnStage *stage = gst_nn_stage_new(
        newest, gst_nn_sharer_new(newest->scheduling.sharer, reloads_model(settings)));
    NnStatus status = gst_nn_setup(stage, GST_ELEMENT(self), settings,
                                   reloads_model(settings) ? NULL : newest, error);
    if (status == NN_OK)
        status = gst_nn_stage_try(stage, caps, GST_ELEMENT(self), error);
    discard(status == NN_OK ? replace_pending(self, stage) : stage, NULL);
    return status;
}

static NnStatus try_out(GstElement *element, GstNnSettings *settings, NnError *error)
{
    GstNnInfer *self = (GstNnInfer *)element;
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&self->setup_lock);
    /* Before the start, this only lets model::NAME find its element. Errors wait, since the file
     * may yet be made. */
    if (self->is_started)
        NN_TRY(change_while_playing(self, settings, error));
    else
        gst_nn_setup_runtime(self->stage, element, settings, NULL);
    gst_nn_settings_unref(self->settings);
    self->settings = gst_nn_settings_ref(settings);
    return NN_OK;
}

static void read_unset(GstElement *element, GstNnSettings *settings, const char *name,
                       GValue *value)
{
    g_autoptr(GstNnStage) stage = get_stage((GstNnInfer *)element, TRUE);
    if (stage->metadata && (gst_nn_is_schedule_setting(name) || g_str_equal(name, "share")))
        g_value_copy(gst_nn_schedule_setting(stage, settings, name), value);
    /* Before the setup, nnattach has its own default, which isn't nninfer's. */
    if (!follows_description(name) || (g_str_equal(name, "post-messages") && !stage->metadata))
        return;
    for (GstNnChild child = 0; child < GST_NN_N_CHILDREN; child++)
        if (gst_nn_child_group(child) == gst_nn_shorthand_group(name))
            g_object_get_property(G_OBJECT(stage->children[child]), name, value);
    if (g_str_equal(name, "threshold") && stage->metadata &&
        gst_nn_has_text_task(stage->description))
        g_object_get_property(G_OBJECT(stage->children[GST_NN_ATTACH]), "text-threshold", value);
}

/* The action signal "describe". It sets up a stage of its own, so it works in any state. */
static GstStructure *describe(GstNnInfer *self)
{
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&self->setup_lock);
    g_autoptr(GstNnStage) newest = get_stage(self, TRUE);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(self->sink);
    GstNnStage *stage =
        gst_nn_stage_new(newest, gst_nn_sharer_new(newest->scheduling.sharer, FALSE));
    NnError error;
    caps = caps ? caps : gst_caps_from_string(GST_NN_PROBE_CAPS);
    NnStatus status = gst_nn_setup(stage, GST_ELEMENT(self), self->settings, NULL, &error);
    if (status == NN_OK)
        status = gst_nn_stage_try(stage, caps, GST_ELEMENT(self), &error);
    g_autofree char *refusal = status == NN_OK ? NULL : g_utf8_make_valid(error.message, -1);
    g_autofree char *text = gst_nn_description_print(stage->description, refusal);
    GstStructure *answer = gst_structure_new("nn-description", "text", G_TYPE_STRING, text, NULL);
    if (refusal)
        gst_structure_set(answer, "error", G_TYPE_STRING, refusal, NULL);
    discard(stage, NULL);
    return answer;
}

static gboolean start(GstNnInfer *self)
{
    NnError error;
    gst_nn_stats_reset(&self->stats);
    g_rec_mutex_lock(&self->setup_lock);
    NnStatus status = check_ranges(self->settings, &error);
    if (status == NN_OK)
        status = gst_nn_setup(self->stage, GST_ELEMENT(self), self->settings, NULL, &error);
    self->disposal = g_thread_pool_new(discard, NULL, 1, FALSE, NULL);
    self->is_started = status == NN_OK;
    g_rec_mutex_unlock(&self->setup_lock);
    if (status != NN_OK)
        gst_nn_post_error(self, status, &error);
    return status == NN_OK;
}

/* Installs fresh children, so that this model's description doesn't affect the next start. */
static void stop(GstNnInfer *self)
{
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&self->setup_lock);
    g_autoptr(GstNnStage) newest = get_stage(self, TRUE);
    self->is_started = FALSE;
    if (self->disposal)
        g_thread_pool_free(g_steal_pointer(&self->disposal), FALSE, TRUE);
    discard(replace_pending(self, gst_nn_stage_new(newest, gst_nn_sharer_new(NULL, FALSE))), NULL);
    discard(install_pending(self), NULL);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNnInfer *self = (GstNnInfer *)element;
    gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
    GstStateChangeReturn result =
        starts && !start(self)
            ? GST_STATE_CHANGE_FAILURE
            : GST_ELEMENT_CLASS(gst_nn_infer_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (starts && result == GST_STATE_CHANGE_FAILURE))
        stop(self);
    return result;
}

static GObject *get_child_by_index(GstChildProxy *proxy, guint index)
{
    g_autoptr(GstNnStage) stage = get_stage((GstNnInfer *)proxy, TRUE);
    GST_OBJECT_LOCK(stage);
    index += index >= GST_NN_MODEL && !stage->children[GST_NN_MODEL];
    GObject *child = index < GST_NN_N_CHILDREN ? gst_object_ref(stage->children[index]) : NULL;
    GST_OBJECT_UNLOCK(stage);
    return child;
}

static guint get_children_count(GstChildProxy *proxy)
{
    g_autoptr(GObject) last = get_child_by_index(proxy, GST_NN_N_CHILDREN - 1);
    return GST_NN_N_CHILDREN - !last;
}

static void child_proxy_init(GstChildProxyInterface *interface)
{
    interface->get_child_by_index = get_child_by_index;
    interface->get_children_count = get_children_count;
}

static void finalize(GObject *object)
{
    GstNnInfer *self = (GstNnInfer *)object;
    gst_object_unref(self->stage);
    gst_nn_settings_unref(self->settings);
    gst_nn_stats_clear(&self->stats);
    g_rec_mutex_clear(&self->setup_lock);
    g_rec_mutex_clear(&self->swap_lock);
    G_OBJECT_CLASS(gst_nn_infer_parent_class)->finalize(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *property)
{
    if (id == STATS_PROPERTY)
        g_value_take_boxed(value, gst_nn_stats_to_structure(&((GstNnInfer *)object)->stats));
    else
        ((GstNnInferClass *)G_OBJECT_GET_CLASS(object))->get_setting(object, id, value, property);
}

/* It is read-only, and so no setting. */
static void add_stats_property(GstNnInferClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    klass->get_setting = object->get_property;
    object->get_property = get_property;
    g_object_class_install_property(
        object, STATS_PROPERTY,
        g_param_spec_boxed("stats", "stats",
                           "The counts of frames, runs and skipped frames since the start, and the "
                           "latest model-time and result-age in nanoseconds",
                           GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void add_properties(GstNnInferClass *klass)
{
    static const char *const tasks[] = {"auto",  "detect",      "classify",  "segment",
                                        "embed", "detect-text", "read-text", NULL};
    int automatic = 0;
    while (nn_format_decoder(automatic))
        automatic++;
    GParamSpec *properties[] = {
        gst_nn_text_property("model", "An .onnx or .tflite file, or a folder with one", NULL),
        gst_nn_text_property(
            "description",
            "A key file with the model's settings; if unset, any MODEL.ini beside the model", NULL),
        gst_nn_enum_property(
            "family",
            "The kind of model, which determines its preprocessing, decoder and alignment; auto "
            "detects it from the model's metadata and the files beside it",
            gst_nn_enum_type("GstNnFamily", gst_nn_family_names(), NULL), 0),
        gst_nn_enum_property(
            "task", "What the model's output holds; auto takes it from the model's description",
            gst_nn_enum_type("GstNnInferTask", tasks, NULL), 0),
        gst_nn_enum_property(
            "format", "A detector's output format; auto takes it from the model's description",
            gst_nn_enum_type("GstNnInferFormat", nn_format_names, NULL), automatic),
        gst_nn_enum_property(
            "activation",
            "What turns a classifier's output into scores; auto detects it by trial runs",
            gst_nn_enum_type("GstNnActivation", nn_activation_names, NULL), NN_ACTIVATION_AUTO),
        gst_nn_text_property("labels",
                             "A file with the classes' names, or coco, coco80, coco90, coco91 or "
                             "voc; if unset, the model's description gives them",
                             NULL),
        gst_nn_text_property("label-names",
                             "The classes' names, with commas between, in place of labels", NULL),
        gst_nn_text_property("dictionary",
                             "For a text recognizer, a file with a character on each line; if "
                             "unset, the one in the model's metadata",
                             NULL),
        gst_nn_follows_stream(
            gst_nn_double_property("threshold",
                                   "The score that a detection must exceed; if unset, the default "
                                   "of the model's family or format",
                                   "0 to 1", 0.25)),
        gst_nn_text_property(
            "classes",
            "The names or numbers of the classes to keep, with commas between; if unset, all",
            NULL),
        gst_nn_follows_stream(
            gst_nn_int_property("interval", "Run the model on every Nth frame", "at least 1", 1)),
        gst_nn_text_property(
            "tiles", "Run the model on each tile of the frame: 3x2 is three columns and two rows",
            NULL),
        gst_nn_follows_stream(gst_nn_bool_property("regions",
                                                   "Run the model on each object that an earlier "
                                                   "element found; if unset, the family decides",
                                                   FALSE)),
        gst_nn_text_property(
            "region-type", "Run the model on the objects with these comma-separated labels", NULL),
        gst_nn_text_property("element",
                             "Launch text for an inference element to use in place of ours", NULL),
        gst_nn_follows_stream(
            gst_nn_bool_property("post-messages", "Post the results on the bus", FALSE)),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(klass, &klass->schema, properties[i]);
    gst_nn_schedule_settings_add(klass, &klass->schema);
    add_stats_property(klass);
    klass->schema.try_out = try_out;
    klass->schema.read_unset = read_unset;
}

static void gst_nn_infer_class_init(GstNnInferClass *klass)
{
    static GstStaticPadTemplate templates[] = {
        GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS("video/x-raw(ANY)")),
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS("video/x-raw(ANY)")),
    };
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    GST_DEBUG_CATEGORY_INIT(gst_nn_infer_debug, "nninfer", 0, "How nninfer runs its model");
    gst_element_class_set_static_metadata(
        element, "Run a model", "Filter/Analyzer/Video",
        "Runs a model on video as its description says, and puts the results on the frames",
        GST_NN_AUTHOR);
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++)
        gst_element_class_add_static_pad_template(element, &templates[i]);
    add_properties(klass);
    g_signal_new_class_handler("describe", G_TYPE_FROM_CLASS(klass),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(describe), NULL,
                               NULL, NULL, GST_TYPE_STRUCTURE, 0);
    element->change_state = change_state;
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static GstPad *add_pad(GstNnInfer *self, const char *name)
{
    GstPad *pad = gst_ghost_pad_new_no_target_from_template(
        name, gst_element_class_get_pad_template(g_type_class_peek(gst_nn_infer_get_type()), name));
    gst_element_add_pad(GST_ELEMENT(self), pad);
    return pad;
}

static void gst_nn_infer_init(GstNnInfer *self)
{
    const GstNnInferClass *klass = g_type_class_peek(gst_nn_infer_get_type());
    g_rec_mutex_init(&self->setup_lock);
    g_rec_mutex_init(&self->swap_lock);
    gst_nn_stats_init(&self->stats);
    gst_nn_properties_init(self, &klass->schema);
    self->settings = gst_nn_properties_get(self);
    self->sink = add_pad(self, "sink");
    self->source = add_pad(self, "src");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_chain_list_function(self->sink, chain_list);
    gst_pad_set_event_function(self->sink, sink_event);
    gst_pad_set_query_function(self->sink, sink_query);
    gst_pad_set_event_function(self->source, source_event);
    gst_pad_set_query_function(self->source, source_query);
    g_autoptr(GstProxyPad) output = gst_proxy_pad_get_internal(GST_PROXY_PAD(self->source));
    gst_pad_set_chain_function(GST_PAD(output), output_chain);
    gst_pad_set_event_function(GST_PAD(output), output_event);
    self->pending = gst_nn_stage_new(NULL, gst_nn_sharer_new(NULL, FALSE));
    install_pending(self);
}
