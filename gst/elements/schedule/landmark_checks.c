// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/schedule/landmark_checks.h"

#include <math.h>

/* Two sets of landmarks are on one object if their bounds overlap by this much, and they are this
 * close, as a fraction of their size. */
#define DUPLICATE_IOU 0.2
#define DUPLICATE_DISTANCE 0.15
/* As a fraction of a body's circle. For one person, the two models usually agree within a tenth. */
#define MAX_SHOULDER_DISTANCE 0.2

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

gboolean gst_nn_body_is_outside(const GstNnCropRecipe *recipe, GBytes *landmarks, GstNnBox box,
                                NnRect frame)
{
    if (!gst_nn_landmarks_have_circle(recipe, landmarks) || !box.width)
        return FALSE;
    GstNnPoint shoulders = midpoint(landmarks, LEFT_SHOULDER, RIGHT_SHOULDER),
               hips = midpoint(landmarks, LEFT_HIP, RIGHT_HIP);
    /* A torso may lie beyond the frame's edge, where a box ends at or a little before that edge. */
    double inset = 0.1 * MIN(box.width, box.height);
    double x = CLAMP((shoulders.x + hips.x) / 2, frame.x + inset, frame.x + frame.width - inset);
    double y = CLAMP((shoulders.y + hips.y) / 2, frame.y + inset, frame.y + frame.height - inset);
    return x < box.x || x > box.x + box.width || y < box.y || y > box.y + box.height;
}

gboolean gst_nn_body_is_elsewhere(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                  const GstNnObject *object)
{
    const GstNnPart *part = gst_nn_object_find_part(object, &gst_nn_keypoints_kind);
    gsize n_values = 0;
    const float *keypoints = gst_nn_floats(part ? part->value : NULL, &n_values);
    if (!gst_nn_landmarks_have_circle(recipe, landmarks) || n_values / 3 != N_DETECTED_KEYPOINTS)
        return FALSE;
    const float *detected = keypoints + 3 * (gsize)DETECTED_SHOULDERS;
    GstNnPoint shoulders = midpoint(landmarks, LEFT_SHOULDER, RIGHT_SHOULDER);
    return hypot(detected[0] - shoulders.x, detected[1] - shoulders.y) >
           MAX_SHOULDER_DISTANCE * gst_nn_landmarks_bounds(recipe, landmarks).width;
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
