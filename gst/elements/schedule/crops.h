// SPDX-License-Identifier: LGPL-2.1-or-later
/* The geometry of landmarks: their bounds, their movement, and the crop for the next frame. */
#pragma once

#include "gst/nn/results/shapes.h"

/* How a family of models crops an object from its own landmarks. */
typedef struct GstNnCropRecipe GstNnCropRecipe;

/* Returns NULL for a family that has none, or for a NULL name. */
const GstNnCropRecipe *gst_nn_crop_recipe_for(const char *family);

/* The crop is a square, in pixels that are square too: its x is the frame's times `pixel_aspect`.
 * Returns FALSE if the landmarks lack a point that the recipe needs. */
gboolean gst_nn_crop_from_landmarks(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                    double pixel_aspect, GstNnRotatedBox *crop);

/* Three zeros stand for a keypoint that was NaN. */
static inline gboolean gst_nn_keypoint_exists(const float keypoint[3])
{
    return keypoint[0] || keypoint[1] || keypoint[2];
}

static inline double gst_nn_box_size(GstNnBox box)
{
    return (box.width + box.height) / 2;
}

static inline GstNnPoint gst_nn_box_center(GstNnBox box)
{
    return (GstNnPoint){box.x + box.width / 2, box.y + box.height / 2};
}

/* The recipe may be NULL. */
gboolean gst_nn_crop_recipe_is_of_body(const GstNnCropRecipe *recipe);

/* Whether the landmarks end in two points that only give the next crop, as a body's do: the centre
 * of a circle around the object, and the top of that circle. The recipe may be NULL. */
gboolean gst_nn_landmarks_have_circle(const GstNnCropRecipe *recipe, GBytes *landmarks);

/* Returns a new reference to the landmarks, without their circle if they have one. */
GBytes *gst_nn_landmarks_without_circle(const GstNnCropRecipe *recipe, GBytes *landmarks);

/* Those of their circle, or else of all the points. */
GstNnBox gst_nn_landmarks_bounds(const GstNnCropRecipe *recipe, GBytes *landmarks);

/* The mean distance between corresponding points, or infinity if none correspond. */
double gst_nn_landmarks_distance(GBytes *first, GBytes *second);

/* The shift, turn and scale that best take `before` to `after`, or the identity if none does. Limbs
 * move by themselves, so where there is a circle only that counts. */
NnCoordinateMap gst_nn_landmarks_movement(const GstNnCropRecipe *recipe, GBytes *before,
                                          GBytes *after);

/* Whether the landmarks and the detector's keypoints differ by over 45 degrees on which way is up.
 */
gboolean gst_nn_crop_opposes_keypoints(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                       GBytes *keypoints);
