// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/track/tracking.h"

#include <math.h>

/* A track outlasts this many gaps between results, so that one miss never ends it. */
#define GAPS_TO_WAIT 2.5
/* A pause in the video of this many gaps is a stall, and says nothing of the model's rate. */
#define GAPS_OF_A_STALL 4
/* In seconds: how long a track waits once it has moved out of the frame. */
#define EXIT_TIME 0.5

/* The tracker of one model's objects. */
typedef struct {
    guint64 model_id;
    NnTracker tracker;
    guint64 inference_id; /* The latest that the tracker was given. */
    GArray *matches;      /* For that inference: an NnTrackMatch for each `detection_index`. */
    double result_time;   /* NaN before the first. */
    double gap;           /* Between its last two results, or 0. */
    double longest_step;  /* Between two frames since then. */
    /* For other elements: the time of the last frame with regions, and since the one before it. */
    double regions_time, regions_gap;
} Model;

/* One frame's work. */
typedef struct {
    GstNnTracking *tracking;
    const GstNnTrackingSettings *settings;
    GstNnFrameTime time;
    const NnTrackPicture *picture; /* Or NULL. */
    GstNnResults *results;
    NnCoordinateMap to_tracker;
} Step;

/* What a tracker's listener works on. Only `step` is needed to end tracks. */
typedef struct {
    const Step *step;
    guint64 model_id;
    const GPtrArray *objects;
    const NnTrackMatch *matches;
} Listening;

static int64_t on_start(void *data, int detection, double *first_seen)
{
    const Listening *listening = data;
    GstNnOpenTracks *open = &listening->step->tracking->open;
    GstNnResults *results = listening->step->results;
    const GstNnObject *object = listening->objects->pdata[detection];
    gint64 held =
        gst_nn_open_tracks_resume(open, listening->model_id, object, results->frame,
                                  listening->matches, listening->objects->len, first_seen);
    return held >= 0
               ? held
               : gst_nn_open_tracks_start(open, listening->model_id, object, *first_seen, results);
}

static void on_end(void *data, int64_t number)
{
    gst_nn_open_tracks_give_up(&((const Listening *)data)->step->tracking->open, number);
}

static void expire_tracks(const Step *step, Model *model, double seen_before)
{
    nn_tracker_expire(&model->tracker, seen_before,
                      (NnTrackListener){.end = on_end, .data = &(Listening){.step = step}});
}

static double to_seconds(GstClockTime time)
{
    return (double)time / GST_SECOND;
}

static void clear_model(gpointer data)
{
    Model *model = data;
    nn_tracker_clear(&model->tracker);
    g_array_unref(model->matches);
}

static gboolean has_run(const GstNnResults *results, guint64 model_id)
{
    for (guint i = 0; i < results->runs->len; i++)
        if (g_array_index(results->runs, GstNnModelRun, i).model_id == model_id)
            return TRUE;
    return FALSE;
}

static Model *find_model(const Step *step, guint64 model_id)
{
    GArray *models = step->tracking->models;
    for (guint i = 0; i < models->len; i++)
        if (g_array_index(models, Model, i).model_id == model_id)
            return &g_array_index(models, Model, i);
    Model model = {.model_id = model_id,
                   .matches = g_array_new(FALSE, FALSE, sizeof(NnTrackMatch)),
                   .result_time = NAN,
                   .regions_time = NAN};
    g_array_append_val(models, model);
    return &g_array_index(models, Model, models->len - 1);
}

/* How long something waits that waits at least `least`, where results come `gap` apart. */
static double wait_for(const Step *step, double least, double gap)
{
    return MAX(least, step->settings->follows_gaps ? GAPS_TO_WAIT * gap : 0);
}

/* Notes the time since the last frame, and frees the trackers of models that have gone for good, as
 * a mixer's input may. */
static void update_models(const Step *step)
{
    GstNnTracking *tracking = step->tracking;
    if (!tracking->models) {
        tracking->models = g_array_new(FALSE, FALSE, sizeof(Model));
        g_array_set_clear_func(tracking->models, clear_model);
    }
    for (guint i = tracking->models->len; i-- > 0;) {
        Model *model = &g_array_index(tracking->models, Model, i);
        double wait = MAX(step->settings->tracker.max_lost_time, GAPS_TO_WAIT * model->gap);
        model->longest_step = MAX(model->longest_step, step->time.time - tracking->previous_time);
        if (model->model_id && !has_run(step->results, model->model_id) &&
            !(step->time.time - model->result_time <= wait)) {
            expire_tracks(step, model, INFINITY);
            g_array_remove_index_fast(tracking->models, i);
        }
    }
    tracking->previous_time = step->time.time;
}

/* Returns the tracker's settings, now that the model has given a new result. */
static NnTrackSettings note_result(const Step *step, Model *model)
{
    double gap = isnan(model->result_time) ? 0 : step->time.time - model->result_time;
    /* Other elements' regions come only with objects, so their rate is that of the frames. */
    gap = model->model_id ? gap : MIN(gap, model->longest_step);
    gboolean has_stalled = model->gap && model->longest_step > GAPS_OF_A_STALL * model->gap;
    double usual_gap = has_stalled ? model->gap : gap;
    step->tracking->longest_gap = MAX(step->tracking->longest_gap, MIN(gap, model->gap));
    model->gap = gap;
    model->result_time = step->time.time;
    model->longest_step = 0;
    NnTrackSettings settings = step->settings->tracker;
    settings.max_lost_time = wait_for(step, settings.max_lost_time, usual_gap);
    settings.max_exit_time =
        step->settings->follows_gaps ? wait_for(step, EXIT_TIME, usual_gap) : INFINITY;
    return settings;
}

/* Tracks must also end while no result comes: where other elements have found nothing, or a model
 * has stopped. A model's first gap may be of any length. */
static void note_no_result(const Step *step, Model *model)
{
    double gap = model->model_id ? model->gap : model->longest_step;
    if (gap)
        expire_tracks(step, model,
                      step->time.time - wait_for(step, step->settings->tracker.max_lost_time, gap));
}

static NnTrackBox box_for_tracker(const Step *step, GstNnBox in_frame)
{
    GstNnBox box = gst_nn_box_map(in_frame, &step->to_tracker);
    return (NnTrackBox){.center = {box.x + box.width / 2, box.y + box.height / 2},
                        .sides = {box.width, box.height}};
}

static void update_camera(const Step *step)
{
    const GPtrArray *objects = step->results->objects;
    g_autofree NnTrackBox *boxes = g_new(NnTrackBox, objects->len);
    for (guint i = 0; i < objects->len; i++)
        boxes[i] = box_for_tracker(step, ((const GstNnObject *)objects->pdata[i])->box);
    nn_camera_update(&step->tracking->camera, step->time.time, step->picture, boxes,
                     (int)objects->len);
} // NOLINT(clang-analyzer-unix.Malloc): g_autofree frees the boxes.

static NnCameraPosition camera_before(const Step *step, GstClockTime lag)
{
    return nn_camera_position(&step->tracking->camera, step->time.time - to_seconds(lag));
}

static NnStatus update_tracker(const Step *step, Model *model, const GPtrArray *objects,
                               NnError *error)
{
    if (objects->len > NN_MAX_TRACKS)
        return nn_fail(error, NN_TOO_LARGE,
                       "a model has found %u objects in one frame, over the limit of %d that can "
                       "be tracked: raise its threshold, or set its classes or max-detections",
                       objects->len, NN_MAX_TRACKS);
    g_autofree NnObservation *observations = g_new(NnObservation, objects->len);
    g_autofree NnTrackMatch *matches = g_new(NnTrackMatch, objects->len);
    GstClockTime lag = objects->len ? GST_CLOCK_TIME_NONE : 0;
    for (guint i = 0; i < objects->len; i++) {
        const GstNnObject *object = objects->pdata[i];
        gsize n_keypoint_values = 0;
        gst_nn_object_get_keypoints(object, &n_keypoint_values);
        observations[i] = (NnObservation){box_for_tracker(step, object->box), object->class.score,
                                          g_str_hash(object->class.label), n_keypoint_values > 0};
        lag = MIN(lag, object->lag);
    }
    const NnTrackInput input = {
        .time = step->time.time - to_seconds(lag),
        .detections = observations,
        .count = (int)objects->len,
        .frame = box_for_tracker(
            step, gst_nn_box_of_rect(step->picture ? step->picture->shown : step->results->frame)),
        .camera = camera_before(step, lag),
        .picture = step->picture,
        .lag = to_seconds(lag),
        .picture_camera = camera_before(step, 0),
    };
    const NnTrackSettings settings = note_result(step, model);
    Listening listening = {step, model->model_id, objects, matches};
    NN_TRY(nn_tracker_update(&model->tracker, &settings, &input,
                             (NnTrackListener){on_start, on_end, &listening}, matches, error));
    g_array_set_size(model->matches, 0);
    for (guint i = 0; i < objects->len; i++) {
        guint index = ((const GstNnObject *)objects->pdata[i])->detection_index;
        while (model->matches->len <= index)
            g_array_append_vals(model->matches, &(NnTrackMatch){.track = -1}, 1);
        g_array_index(model->matches, NnTrackMatch, index) = matches[i];
    }
    return NN_OK;
}

/* How far something has moved in this frame's pixels over the last `lag`, with the camera. */
static GstNnPoint movement_over(const Step *step, const Model *model, const NnTrackMatch *match,
                                GstClockTime lag)
{
    const NnCameraPosition now = camera_before(step, 0),
                           then = model->tracker.doubts_camera ? now : camera_before(step, lag);
    double moved[2];
    for (int i = 0; i < 2; i++)
        moved[i] = match->velocity[i] * to_seconds(lag) + (now.position[i] - then.position[i]);
    return (GstNnPoint){moved[0] / step->to_tracker.xx, moved[1] / step->to_tracker.yy};
}

/* Moves an object to where it should be by this frame. A second model may have seen a later frame
 * than the first, so each part has a lag of its own. An object that has left gets an empty box. */
static void catch_up(const Step *step, const Model *model, const NnTrackMatch *match,
                     GstNnObject *object)
{
    const NnRect frame = step->results->frame;
    for (guint i = object->n_parts; i-- > 0;) {
        GstNnPoint moved = movement_over(step, model, match, object->parts[i].lag);
        if (!moved.x && !moved.y)
            continue;
        object->parts[i].lag = 0;
        gst_nn_object_move_part(
            object, i, &(NnCoordinateMap){.xx = 1, .yy = 1, .x0 = moved.x, .y0 = moved.y}, frame);
    }
    GstNnPoint moved = movement_over(step, model, match, object->lag);
    if (!moved.x && !moved.y)
        return;
    object->unclipped = gst_nn_object_get_unclipped_box(object, frame);
    object->unclipped.x += moved.x;
    object->unclipped.y += moved.y;
    object->predicted_shift = moved;
    object->box = gst_nn_box_intersect(object->unclipped, gst_nn_box_of_rect(frame));
    object->lag = 0;
    if (!gst_nn_box_round(object->box, frame).width)
        object->box = (GstNnBox){0};
}

static GstClockTime running_time_before(GstNnFrameTime time, double seconds)
{
    if (!GST_CLOCK_TIME_IS_VALID(time.running_time))
        return GST_CLOCK_TIME_NONE;
    double before = rint(MAX(seconds, 0) * GST_SECOND);
    return before < (double)time.running_time ? time.running_time - (GstClockTime)before : 0;
}

static gboolean has_part_like(const GstNnObject *object, const GstNnPart *part)
{
    for (guint i = 0; i < object->n_parts; i++)
        if (object->parts[i].kind == part->kind &&
            g_strcmp0(object->parts[i].model, part->model) == 0)
            return TRUE;
    return FALSE;
}

/* Gives back what models before the tracker have said of this track, and haven't this time. Each
 * model keeps its place in the order, so the latest embedding is always the same model's. */
static void restore_cached_parts(GstNnTrackCache *cache, gint64 track, GstNnObject *object)
{
    const GstNnObject *cached = gst_nn_track_cache_get(cache, track);
    guint n_own = object->n_parts;
    g_autoptr(GstNnObject) own = cached ? gst_nn_object_copy(object) : NULL;
    for (guint i = n_own; cached && i-- > 0;)
        if (object->parts[i].kind->stays_with_track && has_part_like(cached, &object->parts[i]))
            gst_nn_object_remove_part(object, i);
    for (guint i = 0; cached && i < cached->n_parts; i++) {
        const GstNnPart *part = &cached->parts[i];
        if (!has_part_like(own, part)) {
            gst_nn_object_add_part(object, part);
            continue;
        }
        gboolean is_back = has_part_like(object, part);
        for (guint k = 0; k < n_own && !is_back; k++)
            if (own->parts[k].kind == part->kind &&
                g_strcmp0(own->parts[k].model, part->model) == 0)
                gst_nn_object_add_part(object, &own->parts[k]);
    }
    gst_nn_track_cache_put(cache, track, object);
}

static void give_track(const Step *step, const NnTrackMatch *match, GstNnObject *object)
{
    if (match->track < 0)
        return;
    GstNnTrackInfo track = {
        .number = match->track,
        .first_seen = running_time_before(step->time, step->time.time - match->first_seen),
        .last_seen = running_time_before(step->time, to_seconds(object->age))};
    restore_cached_parts(&step->tracking->cache, match->track, object);
    gst_nn_object_take_part(object, &gst_nn_track_kind, g_bytes_new(&track, sizeof track),
                            step->tracking->name);
}

/* Returns the model's objects, made writable. Of the objects of apps and other elements, those that
 * have a track already are left as they are. */
static GPtrArray *list_objects(GstNnResults *results, guint64 model_id)
{
    GPtrArray *objects = g_ptr_array_new();
    for (guint i = 0; i < results->objects->len; i++) {
        const GstNnObject *found = results->objects->pdata[i];
        const GstNnPart *track = gst_nn_object_find_part(found, &gst_nn_track_kind);
        if (found->model_id != model_id || (!model_id && track && track->model))
            continue;
        GstNnObject *object = gst_nn_results_edit_object(results, i);
        /* Another tracker's numbers would collide with ours. */
        if (track && !model_id)
            gst_nn_object_remove_part(object, gst_nn_object_find_part(object, &gst_nn_track_kind) -
                                                  object->parts);
        if (!model_id)
            object->detection_index = objects->len;
        g_ptr_array_add(objects, object);
    }
    return objects;
}

/* Children that have gone along with a tracked parent are in a new place on each frame. */
static gboolean move_with_parents(const GPtrArray *objects)
{
    for (guint i = 0; i < objects->len; i++) {
        const GstNnObject *object = objects->pdata[i];
        if (object->age && !object->lag)
            return TRUE;
    }
    return FALSE;
}

/* Other elements' regions are taken to be new on each frame that has any. One with none may have
 * been skipped, so it means that nothing was found only once the regions are overdue. */
static gboolean note_regions(const Step *step, Model *model, guint n_regions)
{
    double gap = isnan(model->regions_time) ? 0 : step->time.time - model->regions_time;
    if (!n_regions)
        return model->tracker.count && gap > MAX(EXIT_TIME, GAPS_TO_WAIT * model->regions_gap);
    model->regions_time = step->time.time;
    model->regions_gap = gap;
    return TRUE;
}

static NnStatus track_model(const Step *step, const GstNnModelRun *run, NnError *error)
{
    Model *model = find_model(step, run->model_id);
    g_autoptr(GPtrArray) objects = list_objects(step->results, run->model_id);
    gboolean is_new =
        run->model_id ? run->inference_id &&
                            (run->inference_id != model->inference_id || move_with_parents(objects))
                      : note_regions(step, model, objects->len);
    if (is_new) {
        NN_TRY(update_tracker(step, model, objects, error));
        model->inference_id = run->inference_id;
    } else if (!run->inference_id && !objects->len) {
        note_no_result(step, model);
    }
    for (guint i = 0; i < objects->len; i++) {
        GstNnObject *object = objects->pdata[i];
        if (object->detection_index >= model->matches->len)
            continue;
        const NnTrackMatch *match =
            &g_array_index(model->matches, NnTrackMatch, object->detection_index);
        catch_up(step, model, match, object);
        give_track(step, match, object);
    }
    return NN_OK;
}

static void share_series(GstNnTracking *tracking, GstNnResults *results)
{
    if (results->track_series) {
        /* A tracked camera has joined a mixer upstream, and may have the numbers of our tracks. */
        if (tracking->open.series != results->track_series)
            gst_nn_tracking_end_tracks(tracking, results);
        g_clear_pointer(&tracking->open.series, gst_nn_track_series_unref);
        tracking->open.series = gst_nn_track_series_ref(results->track_series);
        return;
    }
    if (!tracking->open.series)
        tracking->open.series = gst_nn_track_series_new();
    results->track_series = gst_nn_track_series_ref(tracking->open.series);
}

static void remove_departed(GstNnResults *results)
{
    guint count = results->objects->len;
    for (guint i = count; i-- > 0;) {
        const GstNnObject *object = results->objects->pdata[i];
        if (object->model_id && object->box.width <= 0)
            g_ptr_array_remove_index(results->objects, i);
    }
    if (results->objects->len < count)
        gst_nn_results_release_orphans(results);
}

gboolean gst_nn_tracking_is_idle(const GstNnTracking *tracking, const GstNnResults *results)
{
    for (guint i = 0; tracking->models && i < tracking->models->len; i++)
        if (g_array_index(tracking->models, Model, i).tracker.count)
            return FALSE;
    return !results->objects->len;
}

NnStatus gst_nn_tracking_apply(GstNnTracking *tracking, const GstNnTrackingSettings *settings,
                               GstNnFrameTime time, NnTrackPicture *picture, GstNnResults *results,
                               NnError *error)
{
    share_series(tracking, results);
    if (!tracking->first_frame.width)
        tracking->first_frame = results->frame;
    const Step step = {tracking,
                       settings,
                       time,
                       picture,
                       results,
                       gst_nn_map_between(gst_nn_box_of_rect(results->frame),
                                          gst_nn_box_of_rect(tracking->first_frame))};
    if (picture) {
        picture->scale[0] = 1 / step.to_tracker.xx;
        picture->scale[1] = 1 / step.to_tracker.yy;
    }
    update_camera(&step);
    update_models(&step);
    NN_TRY(track_model(&step, &(GstNnModelRun){0}, error));
    for (guint i = 0; i < results->runs->len; i++) {
        GstNnModelRun *run = &g_array_index(results->runs, GstNnModelRun, i);
        if (!run->is_tracked)
            NN_TRY(track_model(&step, run, error));
        run->is_tracked = TRUE;
    }
    gst_nn_open_tracks_end_lost(&tracking->open, time.running_time, settings->tracker.max_lost_time,
                                results);
    remove_departed(results);
    gst_nn_results_record_tracks(results);
    return NN_OK;
}

void gst_nn_tracking_end_tracks(GstNnTracking *tracking, GstNnResults *results)
{
    gst_nn_open_tracks_end_all(&tracking->open, results);
    g_clear_pointer(&tracking->models, g_array_unref);
    gst_nn_track_cache_clear(&tracking->cache);
    nn_camera_clear(&tracking->camera);
    tracking->first_frame = (NnRect){0};
    tracking->previous_time = tracking->longest_gap = 0;
}

void gst_nn_tracking_clear(GstNnTracking *tracking)
{
    g_clear_pointer(&tracking->open.series, gst_nn_track_series_unref);
    g_clear_pointer(&tracking->name, g_ref_string_release);
}
