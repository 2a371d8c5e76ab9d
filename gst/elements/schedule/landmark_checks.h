// SPDX-License-Identifier: LGPL-2.1-or-later
/* Whose landmarks these are. A crop also shows an object's neighbours, and the model may choose one
 * of those. */
#pragma once

#include "gst/elements/attach/merging.h"
#include "gst/elements/schedule/crops.h"

/* Returns the landmarks that the model found in the view, or NULL. */
GstNnPart *gst_nn_view_find_landmarks(const GstNnViewDetections *view);

/* Makes the view one in which the model found nothing. */
void gst_nn_view_reject(GstNnViewDetections *view);

/* Whether these are a body's landmarks, and the middle of its torso is outside the box. */
gboolean gst_nn_body_is_outside(const GstNnCropRecipe *recipe, GBytes *landmarks, GstNnBox box,
                                NnRect frame);

/* Whether these are a body's landmarks, and the body detector has this object's shoulders somewhere
 * else. Its boxes are squares, so those of people side by side overlap too much to tell. */
gboolean gst_nn_body_is_elsewhere(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                  const GstNnObject *object);

/* The same test, for the object among `objects` whose box gave the view. The two models disagree if
 * the second has chosen a neighbour, or if each has imagined a body where there is none. */
gboolean gst_nn_body_contradicts_detector(const GstNnCropRecipe *recipe, GBytes *landmarks,
                                          const GstNnViewDetections *view,
                                          const GPtrArray *objects);

/* Marks for removal each weak, untracked object of the body detector that has got no landmarks. */
void gst_nn_reject_unconfirmed_bodies(const GstNnCropRecipe *recipe, GstNnViewDetections *views,
                                      guint n_views, const GPtrArray *objects);

/* The path of a body's torso, as an alpha-beta filter that expects a steady velocity. */
typedef struct {
    GstNnPoint position, velocity; /* In pixels, and pixels a second. */
    double n_positions;
} GstNnBodyPath;

/* Returns how far the torso is from where it was expected. With an `elapsed` of 0 seconds, the path
 * starts again and that is infinite. */
double gst_nn_body_path_extend(GstNnBodyPath *path, GBytes *landmarks, double elapsed);

/* Whether two sets of landmarks, of which these are the bounds, are on one object. */
gboolean gst_nn_landmarks_are_duplicates(GBytes *first, GstNnBox first_bounds, GBytes *second,
                                         GstNnBox second_bounds);

/* Of the views whose landmarks are on one object, keeps one: a preferred one if there is any, and
 * else the one whose region is nearest to them. `is_preferred` has an entry for each view. */
void gst_nn_reject_duplicate_views(const GstNnCropRecipe *recipe, GstNnViewDetections *views,
                                   const gboolean *is_preferred, guint n_views);
