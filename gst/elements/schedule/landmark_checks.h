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

/* Whether two sets of landmarks, of which these are the bounds, are on one object. */
gboolean gst_nn_landmarks_are_duplicates(GBytes *first, GstNnBox first_bounds, GBytes *second,
                                         GstNnBox second_bounds);

/* Of the views whose landmarks are on one object, keeps one: a preferred one if there is any, and
 * else the one whose region is nearest to them. `is_preferred` has an entry for each view. */
void gst_nn_reject_duplicate_views(const GstNnCropRecipe *recipe, GstNnViewDetections *views,
                                   const gboolean *is_preferred, guint n_views);
