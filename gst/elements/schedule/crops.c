// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/schedule/crops.h"

#include <math.h>

#include "gst/nn/results/part.h"
#include "nn/image/align.h"

struct GstNnCropRecipe {
    const char *family;
    gsize n_needed;         /* How many landmarks the indices below assume. */
    guint32 bounded_points; /* A bit for each point that the crop is fitted to, or 0 for all. */
    int axis_from;
    int axis_to[4];    /* The axis ends at the mean of these points, */
    double axis_angle; /* and points this way in the crop, in radians clockwise from the right. */
    int detector_axis[2];       /* The same axis, in the detector's keypoints. */
    gsize n_detector_keypoints; /* A detector with another count has no such axis. 0 for any. */
    gboolean has_circle;        /* The axis is its radius, and the crop is fitted to that circle. */
    double scale;
    double shift; /* Downwards, as a fraction of the bounds' height. */
};

#define POINT_BYTES (3 * sizeof(float))

/* The wrist, the thumb but for its tip, and the two lower joints of each finger. */
#define PALM_POINTS (0xFU | 3U << 5 | 3U << 9 | 3U << 13 | 3U << 17)

/* As in MediaPipe's video mode. */
static const GstNnCropRecipe recipes[] = {
    {.family = "face-mesh",
     .n_needed = 468,
     .axis_from = 33,
     .axis_to = {263, 263, 263, 263},
     .detector_axis = {0, 1},
     .scale = 1.5},
    {.family = "hand-landmarks",
     .n_needed = 21,
     .bounded_points = PALM_POINTS,
     .axis_from = 0,
     .axis_to = {5, 9, 9, 13},
     .axis_angle = -G_PI_2,
     .detector_axis = {0, 2},
     .scale = 2,
     .shift = -0.1},
    {.family = "pose-landmarks",
     .n_needed = 35,
     .axis_from = 33,
     .axis_to = {34, 34, 34, 34},
     .axis_angle = -G_PI_2,
     .detector_axis = {0, 1},
     .n_detector_keypoints = 4,
     .has_circle = TRUE,
     .scale = 1.25},
};

const GstNnCropRecipe *gst_nn_crop_recipe_for(const char *family)
{
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++)
        if (g_strcmp0(recipes[i].family, family) == 0)
            return &recipes[i];
    return NULL;
}

/* Of the points in `chosen`, or of all if that is 0, once they have gone through the map. */
static GstNnBox mapped_bounds(GBytes *landmarks, guint32 chosen, const NnCoordinateMap *map)
{
    gsize n_values = 0;
    const float *values = gst_nn_floats(landmarks, &n_values);
    GstNnPoint low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (gsize i = 0; i < n_values / 3; i++) {
        if ((chosen && (i >= 32 || !(chosen >> i & 1))) || !gst_nn_keypoint_exists(values + 3 * i))
            continue;
        GstNnPoint point = gst_nn_map_point(map, values[3 * i], values[3 * i + 1]);
        low = (GstNnPoint){MIN(low.x, point.x), MIN(low.y, point.y)};
        high = (GstNnPoint){MAX(high.x, point.x), MAX(high.y, point.y)};
    }
    return low.x <= high.x ? (GstNnBox){low.x, low.y, high.x - low.x, high.y - low.y}
                           : (GstNnBox){0};
}

gboolean gst_nn_crop_recipe_is_of_body(const GstNnCropRecipe *recipe)
{
    return recipe && recipe->has_circle;
}

gboolean gst_nn_landmarks_have_circle(const GstNnCropRecipe *recipe, GBytes *landmarks)
{
    return gst_nn_crop_recipe_is_of_body(recipe) &&
           g_bytes_get_size(landmarks) == recipe->n_needed * POINT_BYTES;
}

GBytes *gst_nn_landmarks_without_circle(const GstNnCropRecipe *recipe, GBytes *landmarks)
{
    return gst_nn_landmarks_have_circle(recipe, landmarks)
               ? g_bytes_new_from_bytes(landmarks, 0, recipe->axis_from * POINT_BYTES)
               : g_bytes_ref(landmarks);
}

/* Returns the points that stand for the whole object: its circle's two, or else all. */
static GBytes *rigid_points(const GstNnCropRecipe *recipe, GBytes *landmarks)
{
    return gst_nn_landmarks_have_circle(recipe, landmarks)
               ? g_bytes_new_from_bytes(landmarks, recipe->axis_from * POINT_BYTES, 2 * POINT_BYTES)
               : g_bytes_ref(landmarks);
}

/* Of the landmarks' circle, once its two points have gone through the map. */
static GstNnBox circle_bounds(const GstNnCropRecipe *recipe, GBytes *landmarks,
                              const NnCoordinateMap *map)
{
    const float *ends =
        (const float *)g_bytes_get_data(landmarks, NULL) + 3 * (gsize)recipe->axis_from;
    GstNnPoint center = gst_nn_map_point(map, ends[0], ends[1]),
               top = gst_nn_map_point(map, ends[3], ends[4]);
    double radius = hypot(top.x - center.x, top.y - center.y);
    return (GstNnBox){center.x - radius, center.y - radius, 2 * radius, 2 * radius};
}

GstNnBox gst_nn_landmarks_bounds(const GstNnCropRecipe *recipe, GBytes *landmarks)
{
    return gst_nn_landmarks_have_circle(recipe, landmarks)
               ? circle_bounds(recipe, landmarks, &GST_NN_IDENTITY_MAP)
               : mapped_bounds(landmarks, 0, &GST_NN_IDENTITY_MAP);
}

gboolean gst_nn_crop_from_landmarks(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                    double pixel_aspect, GstNnRotatedBox *crop)
{
    gsize n_values = 0;
    const float *values = gst_nn_floats(landmarks, &n_values);
    if (n_values / 3 < recipe->n_needed)
        return FALSE;
    const float *from = values + 3 * (gsize)recipe->axis_from;
    GstNnPoint axis = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(recipe->axis_to); i++) {
        const float *to = values + 3 * (gsize)recipe->axis_to[i];
        if (!gst_nn_keypoint_exists(from) || !gst_nn_keypoint_exists(to))
            return FALSE;
        axis.x += ((double)to[0] - from[0]) * pixel_aspect;
        axis.y += (double)to[1] - from[1];
    }
    double angle = atan2(axis.y, axis.x) - recipe->axis_angle;
    NnCoordinateMap from_upright = {
        .xx = cos(angle), .xy = -sin(angle), .yx = sin(angle), .yy = cos(angle)};
    NnCoordinateMap to_upright = gst_nn_map_compose((NnCoordinateMap){.xx = pixel_aspect, .yy = 1},
                                                    gst_nn_map_invert(from_upright));
    GstNnBox bounds = recipe->has_circle
                          ? circle_bounds(recipe, landmarks, &to_upright)
                          : mapped_bounds(landmarks, recipe->bounded_points, &to_upright);
    GstNnPoint center = gst_nn_map_point(&from_upright, bounds.x + bounds.width / 2,
                                         bounds.y + (0.5 + recipe->shift) * bounds.height);
    double side = recipe->scale * MAX(bounds.width, bounds.height);
    *crop = (GstNnRotatedBox){center.x, center.y, side, side, angle};
    return side >= 1;
}

/* The x and y of the points that two sets of landmarks both have. */
typedef struct {
    GArray *first, *second; /* Of double. */
} PointPairs;

static void clear_pairs(PointPairs *pairs)
{
    g_array_unref(pairs->first);
    g_array_unref(pairs->second);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PointPairs, clear_pairs)

static PointPairs pair_points(GBytes *first, GBytes *second)
{
    gsize n_values = 0, n_other = 0;
    const float *a = gst_nn_floats(first, &n_values), *b = gst_nn_floats(second, &n_other);
    PointPairs pairs = {g_array_sized_new(FALSE, FALSE, sizeof(double), n_values),
                        g_array_sized_new(FALSE, FALSE, sizeof(double), n_values)};
    for (gsize i = 0; i < n_values && n_values == n_other; i += 3) {
        if (!gst_nn_keypoint_exists(a + i) || !gst_nn_keypoint_exists(b + i))
            continue;
        g_array_append_vals(pairs.first, (const double[]){a[i], a[i + 1]}, 2);
        g_array_append_vals(pairs.second, (const double[]){b[i], b[i + 1]}, 2);
    }
    return pairs;
}

gboolean gst_nn_crop_opposes_keypoints(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                       GBytes *keypoints)
{
    gsize n_landmarks = 0, n_keypoints = 0;
    const float *own = gst_nn_floats(landmarks, &n_landmarks),
                *theirs = gst_nn_floats(keypoints, &n_keypoints);
    if (!own || !theirs || n_landmarks / 3 < recipe->n_needed ||
        n_keypoints / 3 <= (gsize)recipe->detector_axis[1] ||
        (recipe->n_detector_keypoints && n_keypoints / 3 != recipe->n_detector_keypoints))
        return FALSE;
    const float *ends[] = {own + 3 * (gsize)recipe->axis_from, own + 3 * (gsize)recipe->axis_to[1],
                           theirs + 3 * (gsize)recipe->detector_axis[0],
                           theirs + 3 * (gsize)recipe->detector_axis[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (!gst_nn_keypoint_exists(ends[i]))
            return FALSE;
    double turn = atan2((double)ends[1][1] - ends[0][1], (double)ends[1][0] - ends[0][0]) -
                  atan2((double)ends[3][1] - ends[2][1], (double)ends[3][0] - ends[2][0]);
    return cos(turn) < cos(G_PI / 4);
}

double gst_nn_landmarks_distance(GBytes *first, GBytes *second)
{
    g_auto(PointPairs) pairs = pair_points(first, second);
    const double *a = (double *)pairs.first->data, *b = (double *)pairs.second->data;
    double sum = 0;
    for (guint i = 0; i < pairs.first->len; i += 2)
        sum += hypot(a[i] - b[i], a[i + 1] - b[i + 1]);
    return pairs.first->len ? 2 * sum / pairs.first->len : INFINITY;
}

NnCoordinateMap gst_nn_landmarks_movement(const GstNnCropRecipe *recipe, GBytes *before,
                                          GBytes *after)
{
    NnCoordinateMap map;
    if (!before || before == after)
        return GST_NN_IDENTITY_MAP;
    g_autoptr(GBytes) from = rigid_points(recipe, before), to = rigid_points(recipe, after);
    g_auto(PointPairs) pairs = pair_points(from, to);
    return nn_align_points((double *)pairs.second->data, (double *)pairs.first->data,
                           pairs.first->len / 2, 1, &map)
               ? map
               : GST_NN_IDENTITY_MAP;
}
