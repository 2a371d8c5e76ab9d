// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/schedule/landmark_tracks.h"

#include <math.h>

#include "gst/elements/schedule/landmark_checks.h"
#include "gst/elements/schedule/smoothing.h"

/* Landmarks older than this say nothing of the next frame. */
#define MAX_STEP GST_SECOND
/* Boxes that overlap by this much may be of one object. */
#define MIN_IOU 0.2
/* Steadied landmarks that would move less than this fraction of their size stay where they were
 * found, since a detector's box jitters by more. */
#define STILL_DISTANCE 0.02
/* For this long, landmarks are taken to keep their velocity. */
#define MAX_EXTRAPOLATION (GST_SECOND / 4)
/* A detection turns a track if it outscores all earlier ones by the margin, or has this score. */
#define OVERRULING_MARGIN 0.05
#define OVERRULING_SCORE 0.85
/* In place of an object's index. */
#define NO_OWNER (-1)
#define REMOVED (-2) /* The tracker had it on this frame, and an element since has removed it. */

/* MediaPipe's constants. A circle that jittered would shake the next crop, and so the next circle.
 */
static const GstNnSmoothing landmark_smoothing = {.min_cutoff = 0.05, .cutoff_per_speed = 80};
static const GstNnSmoothing circle_smoothing = {.min_cutoff = 0.01, .cutoff_per_speed = 10};

typedef struct {
    GstNnTrackInfo info;      /* What the object is given. */
    gint64 detector_track;    /* The tracker's number, which differs once it has lost the object. */
    GstNnTrackSeries *series; /* In which it holds its number, or NULL. */
    guint scene;
    GstClockTime time;
    GBytes *landmarks;   /* As the model gave them. */
    GstNnBox bounds;     /* Theirs. */
    GstNnPoint velocity; /* Of their bounds, in pixels a second. */
    double spin;         /* In radians a second. */
    gboolean has_velocity;
    GstNnBodyPath path;
    double deviation; /* Of a body's latest landmarks from that path. 0 for other objects. */
    GstNnSmoother smoother, circle_smoother;
    GBytes *crop_landmarks; /* What the next crop is made from. */

    /* The detector's latest object, and its box and landmarks on one and the same frame. */
    GstNnObject *detection;
    GstNnBox detection_box;
    GBytes *detection_landmarks;
    GstClockTime detection_age; /* As of the latest result. It falls with each new detection. */
    NnCoordinateMap movement;   /* From those landmarks to the latest. */
    double best_score; /* Of the detections that agreed with the landmarks on which way is up. */

    /* As of the latest result. */
    gboolean is_new, is_detected, is_found;
} Track;

static void free_track(gpointer data)
{
    Track *track = data;
    gst_nn_track_series_release(track->series, track->info.number);
    g_clear_pointer(&track->series, gst_nn_track_series_unref);
    g_clear_pointer(&track->landmarks, g_bytes_unref);
    g_clear_pointer(&track->detection_landmarks, g_bytes_unref);
    g_clear_pointer(&track->detection, gst_nn_object_unref);
    g_clear_pointer(&track->crop_landmarks, g_bytes_unref);
    gst_nn_smoother_clear(&track->smoother);
    gst_nn_smoother_clear(&track->circle_smoother);
    g_free(track);
}

void gst_nn_landmark_tracks_init(GstNnLandmarkTracks *self)
{
    *self = (GstNnLandmarkTracks){.tracks = g_ptr_array_new_with_free_func(free_track)};
}

void gst_nn_landmark_tracks_forget(GstNnLandmarkTracks *self)
{
    g_ptr_array_set_size(self->tracks, 0);
}

void gst_nn_landmark_tracks_clear(GstNnLandmarkTracks *self)
{
    g_clear_pointer(&self->tracks, g_ptr_array_unref);
}

static gboolean continues(const Track *track, guint scene, GstClockTime time)
{
    return track->landmarks && track->scene == scene && time > track->time &&
           time - track->time <= MAX_STEP;
}

/* The detector's box, moved and scaled with the landmarks. It stays upright, so a roll doesn't
 * enlarge it. */
static GstNnBox carried_box(const Track *track)
{
    GstNnBox box = track->detection_box;
    GstNnPoint center =
        gst_nn_map_point(&track->movement, gst_nn_box_center(box).x, gst_nn_box_center(box).y);
    double scale = hypot(track->movement.xx, track->movement.yx);
    return (GstNnBox){center.x - scale * box.width / 2, center.y - scale * box.height / 2,
                      scale * box.width, scale * box.height};
}

/* Live, the carried box may stem from a tracker's poor prediction, so the landmarks count too. */
static double overlap(const GstNnLandmarkTracks *self, const Track *track,
                      const GstNnObject *object, NnRect frame)
{
    if (gst_nn_body_is_elsewhere(self->recipe, track->landmarks, object))
        return 0;
    GstNnBox whole = gst_nn_box_of_rect(frame);
    return MAX(gst_nn_box_iou(gst_nn_box_intersect(carried_box(track), whole), object->box),
               gst_nn_box_iou(gst_nn_box_intersect(track->bounds, whole), object->box));
}

static int find_numbered(const GPtrArray *objects, gint64 number)
{
    for (guint i = 0; i < objects->len; i++)
        if (gst_nn_object_get_track(objects->pdata[i]) == number)
            return (int)i;
    return NO_OWNER;
}

/* The unclaimed object with the track's label that overlaps it most. */
static int find_overlapping(const GstNnLandmarkTracks *self, const Track *track,
                            const GPtrArray *objects, const gboolean *is_claimed, NnRect frame)
{
    int best = NO_OWNER;
    double best_iou = MIN_IOU;
    for (guint i = 0; i < objects->len; i++) {
        const GstNnObject *object = objects->pdata[i];
        if (is_claimed[i] || !g_str_equal(object->class.label, track->detection->class.label))
            continue;
        double iou = overlap(self, track, object, frame);
        best = iou > best_iou ? (int)i : best;
        best_iou = MAX(iou, best_iou);
    }
    return best;
}

/* The ways to find a track's object, in the order in which they are tried. A body that is elsewhere
 * has its own number tried last, since the tracker may have given that to a neighbour. */
typedef enum { BY_OWN_NUMBER, BY_DETECTOR_NUMBER, BY_PLACE, BY_OWN_NUMBER_ANYWHERE, N_PASSES } Pass;

static int find_owner(const GstNnLandmarkTracks *self, const Track *track, Pass pass,
                      const GPtrArray *objects, const gboolean *is_claimed, NnRect frame)
{
    int own = find_numbered(objects, track->info.number);
    if (own != NO_OWNER && !is_claimed[own]) {
        gboolean is_near =
            !gst_nn_body_is_elsewhere(self->recipe, track->landmarks, objects->pdata[own]);
        return is_near || pass == BY_OWN_NUMBER_ANYWHERE ? own : NO_OWNER;
    }
    return pass == BY_DETECTOR_NUMBER ? find_numbered(objects, track->detector_track)
           : pass == BY_PLACE         ? find_overlapping(self, track, objects, is_claimed, frame)
                                      : NO_OWNER;
}

/* Returns the index of each track's object. */
static int *find_owners(const GstNnLandmarkTracks *self, const GPtrArray *tracks,
                        const GPtrArray *objects, const GstNnResults *results, NnRect frame)
{
    int *owners = g_new(int, tracks->len);
    g_autofree gboolean *is_claimed = g_new0(gboolean, objects->len);
    for (guint i = 0; i < tracks->len; i++)
        owners[i] = NO_OWNER;
    for (Pass pass = 0; pass < N_PASSES; pass++)
        for (guint i = 0; i < tracks->len; i++) {
            const Track *track = tracks->pdata[i];
            if (owners[i] == NO_OWNER && pass == BY_PLACE &&
                gst_nn_results_had_track(results, track->detector_track) &&
                find_numbered(objects, track->detector_track) == NO_OWNER)
                owners[i] = REMOVED;
            if (owners[i] != NO_OWNER)
                continue;
            int owner = find_owner(self, track, pass, objects, is_claimed, frame);
            if (owner == NO_OWNER || is_claimed[owner])
                continue;
            owners[i] = owner;
            is_claimed[owner] = TRUE;
        }
    return owners;
}

static void give_track(GstNnObject *object, const Track *track)
{
    const GstNnPart *part = gst_nn_object_find_part(track->detection, &gst_nn_track_kind);
    GstNnTrackInfo info = track->info;
    info.last_seen = track->time;
    gst_nn_object_take_part(object, &gst_nn_track_kind, g_bytes_new(&info, sizeof info),
                            part->model);
}

/* Returns the detector's last object, where its landmarks are now; or NULL if it has left. */
static GstNnObject *make_kept_object(const Track *track, GstClockTime age, NnRect frame)
{
    GstNnBox box = gst_nn_box_intersect(carried_box(track), gst_nn_box_of_rect(frame));
    if (!gst_nn_box_round(box, frame).width)
        return NULL;
    GstNnObject *object = gst_nn_object_copy(track->detection);
    for (guint i = object->n_parts; i-- > 0;)
        gst_nn_object_move_part(object, i, &track->movement, frame);
    object->box = box;
    object->unclipped = carried_box(track);
    object->parent = -1;
    object->age = object->lag = age;
    object->predicted_shift = (GstNnPoint){0};
    give_track(object, track);
    return object;
}

static gboolean is_new_detection(const Track *track, const GstNnObject *object)
{
    return !track->detection || object->age <= track->detection_age;
}

/* While one person hides another, a track may take over the other's detections. It gives them up
 * once the two have parted. */
static void release_parted_owners(const GstNnLandmarkTracks *self, const GPtrArray *tracks,
                                  const GPtrArray *objects, int *owners)
{
    for (guint i = 0; i < tracks->len; i++) {
        const Track *track = tracks->pdata[i];
        const GstNnObject *owner = owners[i] < 0 ? NULL : objects->pdata[owners[i]];
        if (owner && gst_nn_object_get_track(owner) != track->info.number &&
            is_new_detection(track, owner) &&
            gst_nn_body_is_elsewhere(self->recipe, track->landmarks, owner))
            owners[i] = NO_OWNER;
    }
}

static gboolean is_opposed(const GstNnLandmarkTracks *self, const Track *track,
                           const GstNnObject *object)
{
    const GstNnPart *keypoints = gst_nn_object_find_part(object, &gst_nn_keypoints_kind);
    return self->follows && keypoints &&
           gst_nn_crop_opposes_keypoints(self->recipe, track->landmarks, keypoints->value);
}

/* A detection elsewhere means that the object has jumped, or the number has. And both models may
 * take an upside-down face for an upright one, and the landmarks would then stay upside down for
 * good, so a confident detection decides which way is up. */
static gboolean is_overruled(const GstNnLandmarkTracks *self, const Track *track,
                             const GstNnObject *object, NnRect frame)
{
    return is_new_detection(track, object) &&
           (overlap(self, track, object, frame) < MIN_IOU ||
            (object->class.score > MIN(track->best_score + OVERRULING_MARGIN, OVERRULING_SCORE) &&
             is_opposed(self, track, object)));
}

/* The recipe's margin allows for one frame's movement. Live, or with an interval, the landmarks are
 * older than that, so the crop moves on by the rest. */
static void advance_crop(const Track *track, const GstNnFollowedFrame *frame, GstNnRotatedBox *crop)
{
    GstClockTime age = frame->time - track->time;
    if (!track->has_velocity || age <= frame->period)
        return;
    double seconds = (double)MIN(age - frame->period, MAX_EXTRAPOLATION) / GST_SECOND;
    crop->center_x += track->velocity.x * seconds * frame->pixel_aspect;
    crop->center_y += track->velocity.y * seconds;
    crop->angle += track->spin * seconds;
}

void gst_nn_landmark_tracks_aim(const GstNnLandmarkTracks *self, const GstNnFollowedFrame *frame,
                                GArray *subjects)
{
    g_autoptr(GPtrArray) tracks = g_ptr_array_new(), objects = g_ptr_array_new();
    for (guint i = 0; self->follows && i < self->tracks->len; i++)
        if (continues(self->tracks->pdata[i], frame->scene, frame->time))
            g_ptr_array_add(tracks, self->tracks->pdata[i]);
    for (guint i = 0; i < subjects->len; i++)
        g_ptr_array_add(objects, g_array_index(subjects, GstNnSubject, i).object);
    g_autofree int *owners = find_owners(self, tracks, objects, frame->results, frame->bounds);
    release_parted_owners(self, tracks, objects, owners);
    for (guint i = 0; i < tracks->len; i++) {
        if (owners[i] == REMOVED)
            continue;
        const Track *track = tracks->pdata[i];
        const GstNnObject *owner = owners[i] == NO_OWNER ? NULL : objects->pdata[owners[i]];
        GstNnRotatedBox crop;
        if ((owner && is_overruled(self, track, owner, frame->bounds)) ||
            !gst_nn_crop_from_landmarks(self->recipe, track->crop_landmarks, frame->pixel_aspect,
                                        &crop))
            continue;
        GstNnObject *kept = owner ? NULL : make_kept_object(track, 0, frame->bounds);
        if (!owner && !kept)
            continue;
        if (kept)
            g_array_append_vals(subjects, (GstNnSubject[]){gst_nn_subject_of(kept, -1)}, 1);
        GstNnSubject *subject =
            &g_array_index(subjects, GstNnSubject, kept ? subjects->len - 1 : (guint)owners[i]);
        subject->region.track = track->info.number;
        subject->region.is_followed = TRUE;
        subject->crop = crop;
        advance_crop(track, frame, &subject->crop);
    }
}

static int find_track(const GstNnLandmarkTracks *self, gint64 number)
{
    for (guint i = 0; i < self->tracks->len; i++)
        if (((const Track *)self->tracks->pdata[i])->info.number == number)
            return (int)i;
    return -1;
}

static void take_landmarks(const GstNnLandmarkTracks *self, Track *track, const GstNnRegion *region,
                           GstClockTime time, GstNnPart *part)
{
    double elapsed =
        continues(track, region->scene, time) ? (double)(time - track->time) / GST_SECOND : 0;
    GstNnBox bounds = gst_nn_landmarks_bounds(self->recipe, part->value);
    GstNnPoint before = gst_nn_box_center(track->bounds), after = gst_nn_box_center(bounds);
    track->has_velocity = elapsed > 0;
    if (gst_nn_landmarks_have_circle(self->recipe, part->value))
        track->deviation = gst_nn_body_path_extend(&track->path, part->value, elapsed);
    if (track->has_velocity) {
        NnCoordinateMap movement =
            self->follows ? gst_nn_landmarks_movement(self->recipe, track->landmarks, part->value)
                          : GST_NN_IDENTITY_MAP;
        track->spin = atan2(movement.yx, movement.xx) / elapsed;
        track->velocity =
            (GstNnPoint){(after.x - before.x) / elapsed, (after.y - before.y) / elapsed};
    }
    track->bounds = bounds;
    track->scene = region->scene;
    track->time = time;
    track->is_found = TRUE;
    g_clear_pointer(&track->landmarks, g_bytes_unref);
    track->landmarks = part->value;
    if (!self->smooths)
        gst_nn_smoother_clear(&track->smoother);
    part->value = self->smooths
                      ? gst_nn_smoother_apply(&track->smoother, landmark_smoothing,
                                              track->landmarks, elapsed, gst_nn_box_size(bounds))
                      : g_bytes_ref(track->landmarks);
    g_clear_pointer(&track->crop_landmarks, g_bytes_unref);
    track->crop_landmarks =
        gst_nn_landmarks_have_circle(self->recipe, track->landmarks)
            ? gst_nn_smoother_apply(&track->circle_smoother, circle_smoothing, track->landmarks,
                                    elapsed, gst_nn_box_size(bounds))
            : g_bytes_ref(track->landmarks);
}

/* `box` is the object's on the frame that the track's landmarks are of. */
static void take_detection(Track *track, GstNnObject *object, GstNnBox box)
{
    gint64 number = gst_nn_object_get_track(object);
    track->is_detected = TRUE;
    if (number < 0)
        return;
    if (is_new_detection(track, object)) {
        g_clear_pointer(&track->detection, gst_nn_object_unref);
        g_clear_pointer(&track->detection_landmarks, g_bytes_unref);
        track->detection = gst_nn_object_ref(object);
        track->detection_landmarks = g_bytes_ref(track->landmarks);
        track->detection_box = box;
    }
    track->detector_track = number;
    track->detection_age = object->age;
}

/* Starts a track, or starts it again from the detector's box. */
static Track *start_track(GstNnLandmarkTracks *self, int index, const GstNnObject *object)
{
    Track *track = g_new0(Track, 1);
    track->info = *(const GstNnTrackInfo *)gst_nn_object_get(object, &gst_nn_track_kind);
    track->is_new = TRUE;
    if (index < 0) {
        g_ptr_array_add(self->tracks, track);
    } else {
        free_track(self->tracks->pdata[index]);
        self->tracks->pdata[index] = track;
    }
    return track;
}

static void update_track(GstNnLandmarkTracks *self, GstClockTime time, const GPtrArray *objects,
                         const int *owners, const GstNnViewDetections *view, GstNnPart *landmarks)
{
    const GstNnRegion *region = &view->region;
    int index = find_track(self, region->track);
    Track *track = index < 0 ? NULL : self->tracks->pdata[index];
    gboolean is_followed = owners && track && region->is_followed && !track->is_new;
    int owner = is_followed ? owners[index] : find_numbered(objects, region->track);
    if (owner == REMOVED || (!is_followed && owner == NO_OWNER))
        return;
    if (!track || (self->follows && !is_followed))
        track = start_track(self, index, objects->pdata[owner]);
    take_landmarks(self, track, region, time, landmarks);
    if (owner != NO_OWNER) {
        GstNnObject *object = objects->pdata[owner];
        if (track->is_new || !is_opposed(self, track, object))
            track->best_score = fmax(track->best_score, object->class.score);
        take_detection(track, object, view->region_box);
    } else if (find_numbered(objects, track->detector_track) != NO_OWNER) {
        /* That number is now another object's. */
        track->detector_track = track->info.number;
    }
    if (self->follows)
        track->movement =
            gst_nn_landmarks_movement(self->recipe, track->detection_landmarks, track->landmarks);
}

/* Ends one of two tracks that have come to rest on one object. */
static void resolve_duplicate(Track *older, Track *newer)
{
    Track *ended = newer;
    if (!older->is_detected && newer->is_new) {
        /* The detector has found the object again, under a new number. */
        older->detector_track = newer->detector_track;
    } else if (older->deviation != newer->deviation) {
        /* One body hides another, whose landmarks have slid onto it. The detector is no guide,
         * since it may see the two as one. */
        ended = older->deviation > newer->deviation ? older : newer;
    } else if (older->is_detected != newer->is_detected) {
        ended = older->is_detected ? newer : older;
    } else if (gst_nn_box_iou(older->bounds, older->detection->box) <
               gst_nn_box_iou(newer->bounds, newer->detection->box)) {
        ended = older;
    }
    ended->is_found = FALSE;
}

static void end_duplicates(const GPtrArray *tracks)
{
    for (guint i = 0; i < tracks->len; i++)
        for (guint k = i + 1; k < tracks->len; k++) {
            Track *older = tracks->pdata[i], *newer = tracks->pdata[k];
            if (older->is_found && newer->is_found &&
                gst_nn_landmarks_are_duplicates(older->landmarks, older->bounds, newer->landmarks,
                                                newer->bounds))
                resolve_duplicate(older, newer);
        }
}

/* Between two detections a followed object's box is only a prediction, which proves nothing. */
static gboolean is_of_neighbour(const GstNnLandmarkTracks *self, const GstNnResults *results,
                                const int *owners, const GstNnViewDetections *view,
                                GBytes *landmarks)
{
    int index = owners && view->region.is_followed ? find_track(self, view->region.track) : -1;
    if (index >= 0 && !((const Track *)self->tracks->pdata[index])->is_new &&
        (owners[index] < 0 ||
         !is_new_detection(self->tracks->pdata[index], results->objects->pdata[owners[index]])))
        return FALSE;
    return gst_nn_body_is_outside(self->recipe, landmarks, view->region_box, results->frame);
}

/* Leaves one view for each object, with the points that users get. */
static void finish_views(const GstNnLandmarkTracks *self, GstNnViewDetections *views, guint n_views)
{
    gboolean *has_track = g_new(gboolean, n_views);
    for (guint i = 0; i < n_views; i++)
        has_track[i] = find_track(self, views[i].region.track) >= 0;
    gst_nn_reject_duplicate_views(self->recipe, views, has_track, n_views);
    g_free(has_track);
    for (guint i = 0; i < n_views; i++) {
        GstNnPart *landmarks = gst_nn_view_find_landmarks(&views[i]);
        if (!landmarks)
            continue;
        g_autoptr(GBytes) all = landmarks->value;
        landmarks->value = gst_nn_landmarks_without_circle(self->recipe, all);
    }
}

void gst_nn_landmark_tracks_update(GstNnLandmarkTracks *self, GstClockTime time,
                                   const GstNnResults *results, GstNnViewDetections *views,
                                   guint n_views)
{
    g_autofree int *owners =
        self->follows ? find_owners(self, self->tracks, results->objects, results, results->frame)
                      : NULL;
    if (owners)
        release_parted_owners(self, self->tracks, results->objects, owners);
    for (guint i = 0; i < self->tracks->len; i++) {
        Track *track = self->tracks->pdata[i];
        track->is_new = track->is_detected = track->is_found = FALSE;
    }
    for (guint i = 0; i < n_views; i++) {
        GstNnPart *landmarks = gst_nn_view_find_landmarks(&views[i]);
        GstNnRegion *region = &views[i].region;
        region->is_followed &= self->follows;
        if (!landmarks)
            continue;
        if (is_of_neighbour(self, results, owners, &views[i], landmarks->value) ||
            gst_nn_body_contradicts_detector(self->recipe, landmarks->value, &views[i],
                                             results->objects))
            gst_nn_view_reject(&views[i]);
        else if ((self->follows || self->smooths) && region->track >= 0 && region->has_frame_rate &&
                 GST_CLOCK_TIME_IS_VALID(time))
            update_track(self, time, results->objects, owners, &views[i], landmarks);
    }
    if (self->follows)
        end_duplicates(self->tracks);
    for (guint i = self->tracks->len; i-- > 0;)
        if (!((const Track *)self->tracks->pdata[i])->is_found)
            g_ptr_array_remove_index(self->tracks, i);
    if (self->recipe)
        finish_views(self, views, n_views);
    gst_nn_reject_unconfirmed_bodies(self->recipe, views, n_views, results->objects);
}

void gst_nn_landmark_tracks_renew(GstNnLandmarkTracks *self, GstClockTime time)
{
    for (guint i = 0; i < self->tracks->len; i++) {
        Track *track = self->tracks->pdata[i];
        if (!GST_CLOCK_TIME_IS_VALID(time) || time <= track->time)
            continue;
        track->time = time;
        track->velocity = (GstNnPoint){0};
        track->spin = 0;
    }
}

void gst_nn_landmark_tracks_drop_ended(GstNnLandmarkTracks *self, const GstNnResults *results)
{
    for (guint i = 0; i < results->events->len; i++) {
        const GstNnEvent *event = results->events->pdata[i];
        int index = g_str_equal(event->type, "end") ? find_track(self, event->track) : -1;
        if (index >= 0)
            g_ptr_array_remove_index(self->tracks, index);
    }
}

void gst_nn_landmark_tracks_hold(GstNnLandmarkTracks *self, const GstNnResults *results)
{
    for (guint i = 0; self->follows && i < self->tracks->len; i++) {
        Track *track = self->tracks->pdata[i];
        if (!track->series)
            track->series = gst_nn_track_series_ref(results->track_series);
        gst_nn_track_series_hold(track->series, track->info.number, track->time, carried_box(track),
                                 results->frame);
    }
}

/* How landmarks that are `age` old get onto this frame. A detector's box jumps with each detection,
 * so followed landmarks go by their own velocity while they are recent. */
static void choose_motion(const GstNnLandmarkTracks *self, const Track *track, gboolean is_kept,
                          GstClockTime age, GstNnViewDetections *view)
{
    double seconds = (double)age / GST_SECOND;
    GstNnPoint shift = {track->velocity.x * seconds, track->velocity.y * seconds};
    gboolean is_still = self->smooths && track->has_velocity &&
                        hypot(shift.x, shift.y) < STILL_DISTANCE * gst_nn_box_size(track->bounds);
    gboolean extrapolates = self->follows && track->has_velocity && age <= MAX_EXTRAPOLATION;
    view->ignores_owner = is_still || extrapolates || is_kept;
    view->shift = extrapolates && !is_still ? shift : (GstNnPoint){0};
}

void gst_nn_landmark_tracks_restore(const GstNnLandmarkTracks *self, GstClockTime age,
                                    GstNnResults *results, GstNnViewDetections *views,
                                    guint n_views)
{
    g_autofree int *owners =
        self->follows ? find_owners(self, self->tracks, results->objects, results, results->frame)
                      : NULL;
    for (guint i = 0; i < n_views; i++) {
        int index = find_track(self, views[i].region.track);
        if (index < 0 || (owners && owners[index] == REMOVED)) {
            views[i].ignores_owner = FALSE;
            continue;
        }
        const Track *track = self->tracks->pdata[index];
        gboolean is_kept = owners && owners[index] == NO_OWNER;
        GstNnObject *kept = is_kept ? make_kept_object(track, age, results->frame) : NULL;
        if (kept)
            gst_nn_results_add_object(results, kept);
        else if (owners && !is_kept &&
                 gst_nn_object_get_track(results->objects->pdata[owners[index]]) !=
                     track->info.number)
            give_track(gst_nn_results_edit_object(results, owners[index]), track);
        choose_motion(self, track, is_kept, age, &views[i]);
    }
}
