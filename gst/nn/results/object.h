// SPDX-License-Identifier: LGPL-2.1-or-later
/* An object: a class, a box and parts. Only its sole owner may change one. */
#pragma once

#include "gst/nn/results/part.h"

struct _GstNnObject {
    gatomicrefcount n_references;
    int id, parent; /* Or -1. */
    GstNnClass class;
    GstNnBox box;
    GstNnBox unclipped;         /* For gst_nn_object_get_unclipped_box(). It may be out of date. */
    GstClockTime age;           /* How much older the frame in which it was found is. */
    GstClockTime lag;           /* How long before this frame its box was where it is now. */
    GstNnPoint predicted_shift; /* How far a tracker has moved the box since a model saw it. */

    /* Which detection it is. One inference may serve many frames, and these are the same on each.
     */
    guint64 model_id; /* As in GstNnModelRun, or 0 for an app's or another element's object. */
    guint detection_index;

    GstNnPart *parts; /* In the order in which they were given. */
    guint n_parts;
    GPtrArray *all_classes; /* For gst_nn_object_get_classes(), made on demand. */
};

GstNnObject *gst_nn_object_new(const char *label, int class, double score);
GstNnObject *gst_nn_object_copy(const GstNnObject *object);
/* Replaces the object in this slot with a copy if it is shared, and returns it. */
GstNnObject *gst_nn_object_make_writable(gpointer *slot);

/* Takes `value`, and does nothing if that is NULL. `model` is a GRefString, or NULL. */
void gst_nn_object_take_part(GstNnObject *object, const GstNnPartKind *kind, GBytes *value,
                             char *model);
/* Adds a copy. */
void gst_nn_object_add_part(GstNnObject *object, const GstNnPart *part);
void gst_nn_object_remove_part(GstNnObject *object, guint index);

/* The latest part of this kind, or NULL. */
const GstNnPart *gst_nn_object_find_part(const GstNnObject *object, const GstNnPartKind *kind);
/* The data of that part's value, or NULL. */
gconstpointer gst_nn_object_get(const GstNnObject *object, const GstNnPartKind *kind);
/* Whether a later model's part has taken this one's place. */
gboolean gst_nn_object_has_superseded(const GstNnObject *object, const GstNnPart *part);

/* Whether it has all the parts of `earlier`, unchanged and none of them newly superseded. */
gboolean gst_nn_object_only_gained_parts(const GstNnObject *object, const GstNnObject *earlier);

/* Returns the box as its detector gave it, before the frame's edge cut it. That is the box itself
 * if it has been changed since. */
GstNnBox gst_nn_object_get_unclipped_box(const GstNnObject *object, NnRect frame);

/* Returns the box where a model saw it, without a tracker's prediction. */
GstNnBox gst_nn_object_get_seen_box(const GstNnObject *object, NnRect frame);

/* Takes one part through a map. Returns FALSE if it has left `visible`, and so been removed. */
gboolean gst_nn_object_move_part(GstNnObject *object, guint index, const NnCoordinateMap *map,
                                 NnRect visible);
/* Takes the box and all parts through a map, and clips the box and the masks to `visible`. Returns
 * FALSE if no pixel of the box is left. */
gboolean gst_nn_object_move(GstNnObject *object, const NnCoordinateMap *map, NnRect visible);
/* Adds what another tile has found of the same object. */
void gst_nn_object_join(GstNnObject *object, const GstNnObject *other);

GstNnClass *gst_nn_class_copy(const GstNnClass *class);
void gst_nn_class_free(GstNnClass *class);
gboolean gst_nn_class_equal(const GstNnClass *a, const GstNnClass *b);
/* Whether it stands for all that is of no interest. */
gboolean gst_nn_class_is_background(const GstNnClass *class);
