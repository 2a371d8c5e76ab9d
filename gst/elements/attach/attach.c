// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnattach: a model's results, on the frames that they came from.
 *
 * gst-launch-1.0 v4l2src ! tee name=t \
 *     t. ! queue leaky=downstream max-size-buffers=1 ! nnconvert recipe=yolo \
 *        ! nnonnx model=yolo.onnx ! nndetect format=yolov8 ! a.tensors \
 *     t. ! queue ! nnattach name=a labels=coco.txt ! nnoverlay ! videoconvert ! autovideosink */
#include "gst/elements/attach/attach.h"

#include "gst/base/geometry_event.h"
#include "gst/base/messages.h"
#include "gst/base/pairing/pairing.h"
#include "gst/base/slots.h"
#include "gst/base/video/filter.h"
#include "gst/elements/attach/message.h"
#include "gst/elements/attach/tiles.h"
#include "gst/elements/attach/turned_lines.h"
#include "gst/elements/elements.h"
#include "gst/nn/results/following/branches.h"
#include "gst/nn/results/following/following.h"
#include "gst/tasks/reading_order.h"

typedef struct {
    GstNnPairing parent;
    GstNnSchedule *schedule; /* NULL outside nninfer. */

    /* The sender's. */
    GstNnSettings *settings;
    GstEvent *metadata_event;
    GstNnMetadata *metadata; /* Parsed from that event, or NULL. */
    GstNnTaskVerdicts verdicts;
    NnKernels kernels;
    GstCaps *caps; /* Those of the plan, or NULL while there is none. */
    GstNnTaskPlan plan;

    /* A result may serve many frames, and is read only for the first. */
    GstNnOutputSet *result;
    NnRect frame;
    GArray *views; /* Of GstNnViewDetections. */
    gboolean views_are_new;
    guint64 inference_id;
    guint64 n_renewals; /* As of that id. */

    GstNnModelRun run; /* What stays the same from frame to frame. */
    GstNnTrackCache track_cache;
    guint stream; /* That the cached tracks are of. */
} GstNnAttach;

typedef GstNnPairingClass GstNnAttachClass;
GType gst_nn_attach_get_type(void);
G_DEFINE_TYPE(GstNnAttach, gst_nn_attach, GST_TYPE_NN_PAIRING)
GST_ELEMENT_REGISTER_DEFINE(nnattach, "nnattach", GST_RANK_NONE, gst_nn_attach_get_type())

void gst_nn_attach_set_schedule(GstElement *attach, GstNnSchedule *schedule)
{
    ((GstNnAttach *)attach)->schedule = schedule;
}

static NnStatus check(GstNnPairing *self, const GstNnSpec *spec, NnError *error)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    return gst_nn_task_of(settings)->check(spec, error);
}

static NnStatus condense(GstNnPairing *self, const GstNnSpec *spec, GstBuffer **buffer,
                         NnError *error)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    NN_TRY(gst_nn_settings_load(settings, GST_ELEMENT(self), error));
    return gst_nn_task_condense(gst_nn_settings_loaded(settings), spec, buffer, error);
}

static guint count_labels(GstNnPairing *self)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    if (gst_nn_settings_load(settings, GST_ELEMENT(self), NULL) != NN_OK)
        return 0;
    const GstNnAttachSettings *loaded = gst_nn_settings_loaded(settings);
    return gst_nn_naming_count_classes(&loaded->naming);
}

static gboolean answer_query(GstNnPairing *self, GstQuery *query)
{
    if (!gst_nn_is_label_count_query(query))
        return FALSE;
    gst_nn_answer_label_count(query, count_labels(self));
    return TRUE;
}

static NnStatus try_out(GstElement *element, GstNnSettings *settings, NnError *error)
{
    GstNnPairing *pairing = (GstNnPairing *)element;
    g_mutex_lock(&pairing->lock);
    gboolean is_running = pairing->is_running;
    g_autoptr(GstCaps) caps = pairing->tensor_caps ? gst_caps_ref(pairing->tensor_caps) : NULL;
    g_autoptr(GstEvent) event = pairing->description ? gst_event_ref(pairing->description) : NULL;
    g_mutex_unlock(&pairing->lock);
    if (!is_running)
        return NN_OK;
    GstNnTaskPlan plan;
    g_autoptr(GstNnMetadata) metadata = event ? gst_nn_metadata_from_event(event) : NULL;
    NN_TRY(gst_nn_settings_load(settings, element, error));
    return caps ? gst_nn_task_plan(gst_nn_settings_loaded(settings), caps, metadata, &plan, error)
                : NN_OK;
}

static void forget_result(GstNnAttach *self)
{
    g_clear_pointer(&self->result, gst_nn_output_set_unref);
    g_array_set_size(self->views, 0);
}

static void forget_votes(GstNnAttach *self)
{
    if (self->schedule)
        gst_nn_schedule_forget_votes(self->schedule);
}

static void forget_settings(GstNnAttach *self)
{
    forget_result(self);
    g_clear_pointer(&self->settings, gst_nn_settings_unref);
    g_clear_pointer(&self->run.labels, g_hash_table_unref);
    gst_clear_caps(&self->caps);
}

/* So that a later model can tell whether its region-type names anything. */
static GHashTable *list_labels(const GstNnTaskPlan *plan)
{
    const GstNnLabelFile *labels = plan->naming.labels;
    if (!plan->settings->task->makes_objects)
        return NULL;
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!labels)
        gst_nn_selection_add_numbers(plan->settings->selection, set);
    for (guint i = 0; labels && i < labels->names->len; i++)
        if (gst_nn_labels_get(labels, i) &&
            gst_nn_selection_has(plan->settings->selection, &plan->naming,
                                 (int)i - plan->naming.offset))
            g_hash_table_add(set, g_strdup(gst_nn_labels_get(labels, i)));
    return set;
}

static NnStatus adopt_model(GstNnAttach *self, const GstNnOutputPart *part, NnError *error)
{
    const GstNnAttachSettings *settings = gst_nn_settings_loaded(self->settings);
    if (part->caps == self->caps && part->description == self->metadata_event)
        return NN_OK;
    if (part->description != self->metadata_event) {
        gst_nn_metadata_unref(self->metadata);
        gst_event_replace(&self->metadata_event, part->description);
        self->metadata = part->description ? gst_nn_metadata_from_event(part->description) : NULL;
        self->verdicts = (GstNnTaskVerdicts){0};
        gst_nn_track_cache_clear(&self->track_cache);
        forget_votes(self);
        g_clear_pointer(&self->run.labels, g_hash_table_unref);
    }
    gst_clear_caps(&self->caps);
    NN_TRY(gst_nn_task_plan(settings, part->caps, self->metadata, &self->plan, error));
    self->caps = gst_caps_ref(part->caps);
    if (!self->run.labels)
        self->run.labels = list_labels(&self->plan);
    return NN_OK;
}

static void note_region(GstBuffer *tensors, const GstNnPlacement *placement,
                        GstNnViewDetections *view)
{
    const GstStructure *geometry = gst_nn_slot(tensors, 0);
    const GstNnRegion *region = gst_nn_origin_get_region(tensors);
    view->region = region ? *region : (GstNnRegion){.track = -1};
    view->is_of_region = geometry && gst_structure_get_int(geometry, "region-id", &view->region.id);
    if (view->is_of_region && region)
        view->region_box = gst_nn_box_map(gst_nn_box_of_rect(region->box), &placement->rescale);
    else
        view->region.track = -1;
}

/* Whether an element on either branch of the tee has moved the pixels. */
static gboolean find_branch_move(GstNnAttach *self, GstBuffer *tensors, GstNnFrameMove *move)
{
    const GstStructure *geometry = gst_nn_slot(tensors, 0);
    NnRect converted = {0};
    return geometry && gst_structure_get_int(geometry, "frame-width", &converted.width) &&
           gst_structure_get_int(geometry, "frame-height", &converted.height) &&
           gst_nn_move_between_branches(self->parent.tensors, converted, self->parent.video,
                                        self->frame, move);
}

static NnStatus read_part(GstNnAttach *self, const GstNnOutputPart *part,
                          const GstNnFrameMove *move, NnError *error)
{
    const GstNnAttachSettings *settings = gst_nn_settings_loaded(self->settings);
    NN_TRY(adopt_model(self, part, error));
    if (gst_nn_slot_count(part->buffer) > 1)
        return nn_invalid(error, "the tensors are a batch of %d, which needs nnunbatch first",
                          gst_nn_slot_count(part->buffer));
    GstNnTaskInput input = {
        .plan = &self->plan,
        .verdicts = &self->verdicts,
        .kernels = &self->kernels,
        .buffer = part->buffer,
        .placement = gst_nn_placement_of(part->buffer, self->frame, move),
    };
    const GstStructure *geometry = gst_nn_slot(part->buffer, 0);
    gboolean is_tile = geometry && gst_structure_has_field(geometry, "tile-count");
    if (is_tile && !settings->task->takes_tiles)
        return nn_invalid(error, "task %s, so it can't take nnconvert's tiles",
                          settings->task == &gst_nn_embed_task ? "embed gives a frame one embedding"
                                                               : "read-text reads one line");
    GstNnViewDetections view = {.detections.results = gst_nn_results_new()};
    note_region(part->buffer, &input.placement, &view);
    if (is_tile)
        view.tile = gst_nn_place_box(&input.placement, input.placement.content);
    NnStatus status = gst_nn_task_read(&input, &view.detections, error);
    g_array_append_val(self->views, view);
    return status;
}

/* The lines of all the tiles are sorted together, in the first. */
static void sort_for_reading(GstNnViewDetections *views, guint count)
{
    for (guint i = count; i-- > 0;) {
        GPtrArray *objects = views[i].detections.results->objects;
        if (!i || !views[i].tile.width) {
            gst_nn_sort_for_reading(objects, &views[i].detections.to_picture);
            continue;
        }
        while (objects->len)
            g_ptr_array_add(views->detections.results->objects,
                            g_ptr_array_steal_index_fast(objects, 0));
    }
}

static NnStatus read_result(GstNnAttach *self, GstNnSettings *settings, GstNnOutputSet *result,
                            NnRect frame, NnError *error)
{
    if (settings != self->settings) {
        forget_settings(self);
        NN_TRY(nn_kernels_choose(&self->kernels, error));
        self->settings = gst_nn_settings_ref(settings);
        forget_votes(self);
    }
    if (result == self->result && frame.width == self->frame.width &&
        frame.height == self->frame.height)
        return NN_OK;
    forget_result(self);
    self->frame = frame;
    const GstNnOutputPart *parts = result ? (const GstNnOutputPart *)result->parts->data : NULL;
    guint n_parts = result ? result->parts->len : 0;
    GstNnFrameMove move;
    gboolean has_moved = n_parts && find_branch_move(self, parts->buffer, &move);
    for (guint i = 0; i < n_parts; i++)
        NN_TRY(read_part(self, &parts[i], has_moved ? &move : NULL, error));
    gst_nn_choose_turned_lines(self->views);
    gst_nn_join_tiles((GstNnViewDetections *)self->views->data, self->views->len,
                      has_moved ? move.visible : frame);
    if (n_parts && self->plan.settings->task->has_reading_order)
        sort_for_reading((GstNnViewDetections *)self->views->data, self->views->len);
    self->result = result ? g_atomic_rc_box_acquire(result) : NULL;
    self->views_are_new = TRUE;
    return NN_OK;
}

/* That of the nninfer which it is the child `attach` of, or else its own. */
static char *find_model_name(GstNnAttach *self)
{
    g_autoptr(GstObject) stage = gst_object_get_parent(GST_OBJECT(self));
    g_autoptr(GstObject) owner = stage ? gst_object_get_parent(stage) : NULL;
    GstElementFactory *factory = owner ? gst_element_get_factory(GST_ELEMENT(owner)) : NULL;
    gboolean is_inside = factory && g_str_equal(GST_OBJECT_NAME(factory), "nninfer");
    g_autofree char *name = gst_object_get_name(is_inside ? owner : GST_OBJECT(self));
    return g_ref_string_new(name);
}

/* A renewed result counts as a new inference, so that a tracker sees its objects stand still. */
static GstNnModelRun describe_run(GstNnAttach *self, const GstNnMatch *match)
{
    if (self->views_are_new || match->n_renewals != self->n_renewals)
        self->inference_id = gst_nn_new_id();
    self->n_renewals = match->n_renewals;
    GstNnModelRun run = self->run;
    run.inference_id = match->result ? self->inference_id : 0;
    run.has_unknown_labels = !self->caps;
    run.is_of_regions = match->result && match->result->is_of_regions;
    run.status = match->is_own         ? GST_NN_INFERRED
                 : match->is_unchanged ? GST_NN_UNCHANGED
                                       : GST_NN_NOT_INFERRED;
    run.result_age = match->result ? match->age : GST_CLOCK_TIME_NONE;
    return run;
}

static NnStatus attach(GstNnPairing *pairing, GstNnSettings *settings, GstBuffer *frame,
                       const GstNnMatch *match, NnError *error)
{
    GstNnAttach *self = (GstNnAttach *)pairing;
    const GstNnAttachSettings *loaded = gst_nn_settings_loaded(settings);
    NN_TRY(read_result(self, settings, match->result,
                       gst_nn_frame_bounds(frame, pairing->frame_width, pairing->frame_height),
                       error));
    if (!self->run.name) {
        self->run.name = find_model_name(self);
        self->run.model_id = gst_nn_new_id();
    }
    /* A new stream numbers its tracks from 1 again. */
    if (match->stream != self->stream)
        gst_nn_track_cache_clear(&self->track_cache);
    self->stream = match->stream;
    g_auto(GstNnAttachment) earlier;
    gst_nn_attachment_receive(&earlier, pairing->video, frame, self->frame);
    g_autoptr(GstNnResults) results = gst_nn_results_ref(earlier.results);
    gst_nn_results_make_writable(&results);
    results->skips_analytics |= !gst_nn_settings_int(settings, "analytics");
    GstNnMerge merge = {.run = describe_run(self, match),
                        .views = (GstNnViewDetections *)self->views->data,
                        .n_views = self->views->len,
                        .exports = earlier.exports,
                        .is_own = match->is_own,
                        .age = match->age,
                        .removes_rejected = gst_nn_settings_int(settings, "remove-rejected")};
    if (results->inference_status == GST_NN_NO_MODEL)
        results->inference_status = merge.run.status;
    if (self->schedule)
        gst_nn_schedule_serve(
            self->schedule, &(GstNnServedResult){.match = match,
                                                 .is_new = self->views_are_new,
                                                 .views = (GstNnViewDetections *)self->views->data,
                                                 .n_views = self->views->len,
                                                 .results = results});
    self->views_are_new = FALSE;
    gst_nn_merge_detections(results, &merge, &self->track_cache);
    NN_TRY(gst_nn_write_results(&earlier, results, frame, error));
    gst_nn_announce_results(pairing->source);
    if (loaded->naming.posts_messages)
        gst_nn_post_results(self, gst_nn_describe_merge(results, &merge, GST_BUFFER_PTS(frame)));
    return NN_OK;
}

static void forget_model(GstNnAttach *self)
{
    forget_settings(self);
    gst_clear_event(&self->metadata_event);
    g_clear_pointer(&self->metadata, gst_nn_metadata_unref);
    self->verdicts = (GstNnTaskVerdicts){0};
    g_clear_pointer(&self->run.name, g_ref_string_release);
    gst_nn_track_cache_clear(&self->track_cache);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_nn_attach_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        forget_model((GstNnAttach *)element);
    return result;
}

static void finalize(GObject *object)
{
    g_array_unref(((GstNnAttach *)object)->views);
    G_OBJECT_CLASS(gst_nn_attach_parent_class)->finalize(object);
}

static void gst_nn_attach_class_init(GstNnAttachClass *klass)
{
    gst_element_class_set_static_metadata(
        &klass->parent, "Attach results", "Filter/Analyzer/Video",
        "Puts detections, classes, masks, embeddings or text on their frames, and in a message",
        GST_NN_AUTHOR);
    GParamSpec *properties[] = {
        gst_nn_bool_property("remove-rejected",
                             "Remove an object in whose region the model finds nothing", FALSE),
        gst_nn_bool_property(
            "analytics", "Also write the results in a GstAnalytics meta, where GStreamer has that",
            TRUE),
    };
    gst_nn_tasks_add_properties(klass, &klass->schema);
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(klass, &klass->schema, properties[i]);
    klass->schema.loaded_size = sizeof(GstNnAttachSettings);
    klass->schema.load = gst_nn_tasks_load;
    klass->schema.try_out = try_out;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->parent.change_state = change_state;
    klass->check = check;
    klass->condense = condense;
    klass->description_name = GST_NN_METADATA_NAME;
    klass->answer_query = answer_query;
    klass->attach = attach;
}

static void clear_view(gpointer view)
{
    gst_nn_results_unref(((GstNnViewDetections *)view)->detections.results);
}

static void gst_nn_attach_init(GstNnAttach *self)
{
    self->views = g_array_new(FALSE, FALSE, sizeof(GstNnViewDetections));
    g_array_set_clear_func(self->views, clear_view);
    gst_nn_follow_downstream(self->parent.source);
    gst_nn_restore_geometry(self->parent.tensors);
}
