// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/schedule/landmark_checks.h"

#include <math.h>

/* Two sets of landmarks are on one object if their bounds overlap by this much, and they are this
 * close, as a fraction of their size. */
#define DUPLICATE_IOU 0.2
#define DUPLICATE_DISTANCE 0.15
/* As a fraction of a body's circle. For one person, the two models agree within a tenth. */
#define MAX_SHOULDER_DISTANCE 0.15
/* From this score on, a detection of a body stands without landmarks. It is nntrack's default
 * start-score. */
#define CONFIDENT_SCORE 0.6
/* From one frame to another, an object is the same if its boxes overlap by this much. */
#define SAME_OBJECT_IOU 0.3
/* In seconds. Landmarks slide from one body onto another in less time than a path takes to bend. */
#define PATH_TIME_CONSTANT 0.3

enum { LEFT_SHOULDER = 11, RIGHT_SHOULDER = 12, LEFT_HIP = 23, RIGHT_HIP = 24 };
/* The body detector's keypoints. */
enum { DETECTED_SHOULDERS = 2, N_DETECTED_KEYPOINTS = 4 };

GstNnPart *gst_nn_view_find_landmarks(const GstNnViewDetections *view)
{
    const GPtrArray *found = view->detections.results->objects;
    return view->detections.describes_picture && found->len
               ? (GstNnPart *)gst_nn_object_find_part(found->pdata[0], &gst_nn_keypoints_kind)
               : NULL;
}

void gst_nn_view_reject(GstNnViewDetections *view)
{
    g_ptr_array_set_size(view->detections.results->objects, 0);
}

static GstNnPoint midpoint(GBytes *landmarks, gsize first, gsize second)
{
    const float *values = g_bytes_get_data(landmarks, NULL);
    return (GstNnPoint){((double)values[3 * first] + values[3 * second]) / 2,
                        ((double)values[3 * first + 1] + values[3 * second + 1]) / 2};
}

static GstNnPoint torso_middle(GBytes *landmarks)
{
    GstNnPoint shoulders = midpoint(landmarks, LEFT_SHOULDER, RIGHT_SHOULDER),
               hips = midpoint(landmarks, LEFT_HIP, RIGHT_HIP);
    return (GstNnPoint){(shoulders.x + hips.x) / 2, (shoulders.y + hips.y) / 2};
}

gboolean gst_nn_body_is_outside(const GstNnCropRecipe *recipe, GBytes *landmarks, GstNnBox box,
                                NnRect frame)
{
    if (!gst_nn_landmarks_have_circle(recipe, landmarks) || !box.width)
        return FALSE;
    GstNnPoint torso = torso_middle(landmarks);
    /* A torso may lie beyond the frame's edge, where a box ends at or a little before that edge. */
    double inset = 0.1 * MIN(box.width, box.height);
    double x = CLAMP(torso.x, frame.x + inset, frame.x + frame.width - inset);
    double y = CLAMP(torso.y, frame.y + inset, frame.y + frame.height - inset);
    return x < box.x || x > box.x + box.width || y < box.y || y > box.y + box.height;
}

/* Returns the object's keypoints if they are the body detector's, and else NULL. */
static const float *body_detector_keypoints(const GstNnObject *object)
{
    const GstNnPart *part = gst_nn_object_find_part(object, &gst_nn_keypoints_kind);
    gsize n_values = 0;
    const float *keypoints = gst_nn_floats(part ? part->value : NULL, &n_values);
    return n_values / 3 == N_DETECTED_KEYPOINTS ? keypoints : NULL;
}

/* The object has moved by `shift` since the frame that the landmarks are of. */
static gboolean shoulders_disagree(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                   const GstNnObject *object, GstNnPoint shift)
{
    const float *keypoints = body_detector_keypoints(object);
    if (!keypoints || !gst_nn_landmarks_have_circle(recipe, landmarks))
        return FALSE;
    const float *detected = keypoints + 3 * (gsize)DETECTED_SHOULDERS;
    GstNnPoint shoulders = midpoint(landmarks, LEFT_SHOULDER, RIGHT_SHOULDER);
    return hypot(detected[0] - shift.x - shoulders.x, detected[1] - shift.y - shoulders.y) >
           MAX_SHOULDER_DISTANCE * gst_nn_landmarks_bounds(recipe, landmarks).width;
}

gboolean gst_nn_body_is_elsewhere(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                  const GstNnObject *object)
{
    return shoulders_disagree(recipe, landmarks, object, (GstNnPoint){0});
}

/* Returns the body detector's object whose box gave the view, or NULL. Live, the objects are those
 * of a later frame than the view's. */
static const GstNnObject *find_detected_body(const GstNnCropRecipe *recipe,
                                             const GstNnViewDetections *view,
                                             const GPtrArray *objects)
{
    if (!gst_nn_crop_recipe_is_of_body(recipe) || view->region.is_followed)
        return NULL;
    const GstNnObject *best = NULL;
    double best_iou = SAME_OBJECT_IOU;
    for (guint i = 0; i < objects->len; i++) {
        const GstNnObject *object = objects->pdata[i];
        double iou = gst_nn_box_iou(view->region_box, object->box);
        if (iou > best_iou && gst_nn_object_get_track(object) == view->region.track) {
            best = object;
            best_iou = iou;
        }
    }
    return best && body_detector_keypoints(best) ? best : NULL;
}

gboolean gst_nn_body_contradicts_detector(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                          const GstNnViewDetections *view, const GPtrArray *objects)
{
    const GstNnObject *object = find_detected_body(recipe, view, objects);
    if (!object)
        return FALSE;
    GstNnPoint before = gst_nn_box_center(view->region_box), now = gst_nn_box_center(object->box);
    return shoulders_disagree(recipe, landmarks, object,
                              (GstNnPoint){now.x - before.x, now.y - before.y});
}

void gst_nn_reject_unconfirmed_bodies(const GstNnCropRecipe *recipe, GstNnViewDetections *views,
                                      guint n_views, const GPtrArray *objects)
{
    for (guint i = 0; i < n_views; i++) {
        if (views[i].region.track >= 0 || gst_nn_view_find_landmarks(&views[i]))
            continue;
        const GstNnObject *object = find_detected_body(recipe, &views[i], objects);
        views[i].rejects_owner = object && object->class.score < CONFIDENT_SCORE;
    }
}

double gst_nn_body_path_extend(GstNnBodyPath *path, GBytes *landmarks, double elapsed)
{
    GstNnPoint torso = torso_middle(landmarks);
    if (elapsed <= 0) {
        *path = (GstNnBodyPath){.position = torso, .n_positions = 1};
        return INFINITY;
    }
    /* A short path has the gains of a least-squares line through all its positions. */
    double n = ++path->n_positions, gain = 1 - exp(-elapsed / PATH_TIME_CONSTANT);
    double alpha = fmax(gain, (4 * n - 2) / (n * (n + 1)));
    double beta = fmax(gain * gain / (2 - gain), 6 / (n * (n + 1)));
    GstNnPoint expected = {path->position.x + path->velocity.x * elapsed,
                           path->position.y + path->velocity.y * elapsed};
    GstNnPoint error = {torso.x - expected.x, torso.y - expected.y};
    path->position = (GstNnPoint){expected.x + alpha * error.x, expected.y + alpha * error.y};
    path->velocity.x += beta * error.x / elapsed;
    path->velocity.y += beta * error.y / elapsed;
    return hypot(error.x, error.y);
}

gboolean gst_nn_landmarks_are_duplicates(GBytes *first, GstNnBox first_bounds, GBytes *second,
                                         GstNnBox second_bounds)
{
    return gst_nn_box_iou(first_bounds, second_bounds) > DUPLICATE_IOU &&
           gst_nn_landmarks_distance(first, second) <
               DUPLICATE_DISTANCE * gst_nn_box_size(first_bounds);
}

static double distance_between(GstNnBox first, GstNnBox second)
{
    GstNnPoint a = gst_nn_box_center(first), b = gst_nn_box_center(second);
    return hypot(a.x - b.x, a.y - b.y);
}

void gst_nn_reject_duplicate_views(const GstNnCropRecipe *recipe, GstNnViewDetections *views,
                                   const gboolean *is_preferred, guint n_views)
{
    GstNnBox *bounds = g_new0(GstNnBox, n_views);
    for (guint i = 0; i < n_views; i++) {
        const GstNnPart *own = gst_nn_view_find_landmarks(&views[i]);
        if (own)
            bounds[i] = gst_nn_landmarks_bounds(recipe, own->value);
        for (guint k = 0; k < i && own; k++) {
            const GstNnPart *other = gst_nn_view_find_landmarks(&views[k]);
            if (!other ||
                !gst_nn_landmarks_are_duplicates(other->value, bounds[k], own->value, bounds[i]))
                continue;
            gboolean wins = is_preferred[i] != is_preferred[k]
                                ? is_preferred[i]
                                : distance_between(bounds[i], views[i].region_box) <
                                      distance_between(bounds[k], views[k].region_box);
            gst_nn_view_reject(&views[wins ? k : i]);
            own = wins ? own : NULL;
        }
    }
    g_free(bounds);
}
