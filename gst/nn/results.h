// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the models have found in a video frame. */
#pragma once

#include <gst/gst.h>
#include <gst/nn/api.h>

G_BEGIN_DECLS

/**
 * SECTION:results
 * @title: Reading results
 *
 * These functions give the objects, classes and segments that the models have found in a frame.
 *
 * |[<!-- language="C" -->
 * static void print_objects(GstBuffer *frame)
 * {
 *     g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(frame);
 *     GPtrArray *objects = gst_nn_results_get_objects(results);
 *     for (guint i = 0; i < objects->len; i++) {
 *         const GstNnObject *object = g_ptr_array_index(objects, i);
 *         gdouble x, y, width, height;
 *         gst_nn_object_get_box(object, &x, &y, &width, &height);
 *         g_print("%s at %.0f, %.0f\n", gst_nn_object_get_class(object)->label, x, y);
 *     }
 * }
 * ]|
 */

/**
 * GstNnClass:
 * @label: its name, or else its number as text
 * @number: the model's number for it, or -1
 * @score: the model's score, or NaN
 * @model: (nullable): the name of the classifier that gave it
 *
 * The class of an object or a frame.
 *
 * Since: 0.2
 */
typedef struct {
    gchar *label;
    gint number;
    gdouble score;
    gchar *model;
} GstNnClass;

#define GST_TYPE_NN_CLASS (gst_nn_class_get_type())
GST_NN_API GType gst_nn_class_get_type(void);

/**
 * GstNnObject:
 *
 * A detected object or a segment. Positions are pixel edges of the whole frame. It never changes.
 *
 * Since: 0.2
 */
typedef struct _GstNnObject GstNnObject;

#define GST_TYPE_NN_OBJECT (gst_nn_object_get_type())
GST_NN_API GType gst_nn_object_get_type(void);

GST_NN_API GstNnObject *gst_nn_object_ref(GstNnObject *object);
GST_NN_API void gst_nn_object_unref(GstNnObject *object);
GST_NN_API gint gst_nn_object_get_id(const GstNnObject *object);
GST_NN_API gint gst_nn_object_get_parent(const GstNnObject *object);
GST_NN_API gint64 gst_nn_object_get_track(const GstNnObject *object);
GST_NN_API GstClockTime gst_nn_object_get_age(const GstNnObject *object);
GST_NN_API const GstNnClass *gst_nn_object_get_class(const GstNnObject *object);
GST_NN_API void gst_nn_object_get_box(const GstNnObject *object, gdouble *x, gdouble *y,
                                      gdouble *width, gdouble *height);
GST_NN_API gboolean gst_nn_object_get_rotated_box(const GstNnObject *object, gdouble *center_x,
                                                  gdouble *center_y, gdouble *width,
                                                  gdouble *height, gdouble *degrees);
GST_NN_API const gfloat *gst_nn_object_get_keypoints(const GstNnObject *object, gsize *n_values);
GST_NN_API const gfloat *gst_nn_object_get_keypoints_from(const GstNnObject *object,
                                                          const gchar *model, gsize *n_values);
GST_NN_API GPtrArray *gst_nn_object_get_classes(const GstNnObject *object);
GST_NN_API const gchar *gst_nn_object_get_text(const GstNnObject *object, gdouble *score);
GST_NN_API const gfloat *gst_nn_object_get_embedding(const GstNnObject *object, gsize *n_values);
GST_NN_API const gfloat *gst_nn_object_get_embedding_from(const GstNnObject *object,
                                                          const gchar *model, gsize *n_values);
GST_NN_API gchar **gst_nn_object_get_zones(const GstNnObject *object);
GST_NN_API GBytes *gst_nn_object_render_mask(const GstNnObject *object, gint *x, gint *y,
                                             gint *width, gint *height);

/**
 * GstNnEvent:
 * @type: what happened, such as "enter"
 * @name: (nullable): where it happened, such as a zone's name
 * @direction: (nullable): which way, such as "in"
 * @label: (nullable): the label of the object that it happened to
 * @track: that object's track, or -1
 * @dwell: how long the object had been there, or %GST_CLOCK_TIME_NONE
 * @is_detached: whether it happened in an earlier frame, which was dropped, or after the last one
 * @time: if it is detached, that frame's stream time, or %GST_CLOCK_TIME_NONE
 * @utc: if it is detached, that frame's nanoseconds since 1970, or %GST_CLOCK_TIME_NONE
 *
 * Something that happened in a frame.
 *
 * Since: 0.3
 */
typedef struct {
    gchar *type, *name, *direction, *label;
    gint64 track;
    GstClockTime dwell;
    gboolean is_detached;
    GstClockTime time, utc;
} GstNnEvent;

#define GST_TYPE_NN_EVENT (gst_nn_event_get_type())
GST_NN_API GType gst_nn_event_get_type(void);

/**
 * GstNnCount:
 * @name: the counter's name, such as a line's
 * @key: what it counts, such as "in"
 * @value: the count
 *
 * A count as it stands at a frame.
 *
 * Since: 0.3
 */
typedef struct {
    gchar *name, *key;
    guint64 value;
} GstNnCount;

#define GST_TYPE_NN_COUNT (gst_nn_count_get_type())
GST_NN_API GType gst_nn_count_get_type(void);

/**
 * GstNnResults:
 *
 * A frame's objects, classes and segments. It never changes, and doesn't hold the frame.
 *
 * Since: 0.2
 */
typedef struct _GstNnResults GstNnResults;

#define GST_TYPE_NN_RESULTS (gst_nn_results_get_type())
GST_NN_API GType gst_nn_results_get_type(void);

GST_NN_API GstNnResults *gst_nn_results_from_buffer(GstBuffer *frame);
GST_NN_API GstNnResults *gst_nn_results_ref(GstNnResults *results);
GST_NN_API void gst_nn_results_unref(GstNnResults *results);
GST_NN_API gboolean gst_nn_results_check(const GstNnResults *results, GError **error);
GST_NN_API gboolean gst_nn_results_is_seen(const GstNnResults *results);
GST_NN_API GPtrArray *gst_nn_results_get_objects(const GstNnResults *results);
GST_NN_API GPtrArray *gst_nn_results_get_segments(const GstNnResults *results);
GST_NN_API GPtrArray *gst_nn_results_get_classes(const GstNnResults *results);
GST_NN_API const gchar *gst_nn_results_get_text(const GstNnResults *results, gdouble *score);
GST_NN_API const gfloat *gst_nn_results_get_embedding(const GstNnResults *results, gsize *n_values);
GST_NN_API GPtrArray *gst_nn_results_get_events(const GstNnResults *results);
GST_NN_API GPtrArray *gst_nn_results_get_events_since(const GstNnResults *results,
                                                      const GstNnResults *earlier);
GST_NN_API GPtrArray *gst_nn_results_get_counts(const GstNnResults *results);
GST_NN_API gchar *gst_nn_results_to_json(const GstNnResults *results);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNnObject, gst_nn_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNnResults, gst_nn_results_unref)

G_END_DECLS
