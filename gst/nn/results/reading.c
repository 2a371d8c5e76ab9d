// SPDX-License-Identifier: LGPL-2.1-or-later
/* The installed functions that read results. */
#include <math.h>

#include "gst/nn/results/attachment.h"
#include "gst/nn/results/json.h"

G_DEFINE_BOXED_TYPE(GstNnClass, gst_nn_class, gst_nn_class_copy, gst_nn_class_free)
G_DEFINE_BOXED_TYPE(GstNnEvent, gst_nn_event, gst_nn_event_copy, gst_nn_event_free)
G_DEFINE_BOXED_TYPE(GstNnCount, gst_nn_count, gst_nn_count_copy, gst_nn_count_free)
G_DEFINE_BOXED_TYPE(GstNnObject, gst_nn_object, gst_nn_object_ref, gst_nn_object_unref)
G_DEFINE_BOXED_TYPE(GstNnResults, gst_nn_results, gst_nn_results_ref, gst_nn_results_unref)

/**
 * gst_nn_object_ref:
 * @object: an object
 *
 * Returns: (transfer full): @object
 *
 * Since: 0.2
 */
GstNnObject *gst_nn_object_ref(GstNnObject *object)
{
    g_atomic_ref_count_inc(&object->n_references);
    return object;
}

/**
 * gst_nn_object_get_id:
 * @object: an object
 *
 * Returns: a number that no other object of the frame has, or -1 for a segment. It is the id of
 * its region of interest, unless an earlier region has the same.
 *
 * Since: 0.2
 */
gint gst_nn_object_get_id(const GstNnObject *object)
{
    g_return_val_if_fail(object, -1);
    return object->id;
}

/**
 * gst_nn_object_get_parent:
 * @object: an object
 *
 * Returns: the id of the object in which a second model found it, or -1
 *
 * Since: 0.2
 */
gint gst_nn_object_get_parent(const GstNnObject *object)
{
    g_return_val_if_fail(object, -1);
    return object->parent;
}

/**
 * gst_nn_object_get_track:
 * @object: an object
 *
 * Returns: the number that `nntrack` gives it on every frame, or -1 if it has none yet
 *
 * Since: 0.2
 */
gint64 gst_nn_object_get_track(const GstNnObject *object)
{
    g_return_val_if_fail(object, -1);
    const GstNnTrackInfo *track = gst_nn_object_get(object, &gst_nn_track_kind);
    return track ? track->number : -1;
}

/**
 * gst_nn_object_get_age:
 * @object: an object
 *
 * Returns: the time from the frame in which it was detected to this one
 *
 * Since: 0.2
 */
GstClockTime gst_nn_object_get_age(const GstNnObject *object)
{
    g_return_val_if_fail(object, 0);
    return object->age;
}

/**
 * gst_nn_object_get_class:
 * @object: an object
 *
 * Returns: (transfer none): what it was detected as
 *
 * Since: 0.2
 */
const GstNnClass *gst_nn_object_get_class(const GstNnObject *object)
{
    g_return_val_if_fail(object, NULL);
    return &object->class;
}

/**
 * gst_nn_object_get_box:
 * @object: an object
 * @x: (out): the left edge of its upright box
 * @y: (out): the top edge
 * @width: (out): the width
 * @height: (out): the height
 *
 * Since: 0.2
 */
void gst_nn_object_get_box(const GstNnObject *object, gdouble *x, gdouble *y, gdouble *width,
                           gdouble *height)
{
    g_return_if_fail(object && x && y && width && height);
    *x = object->box.x;
    *y = object->box.y;
    *width = object->box.width;
    *height = object->box.height;
}

/**
 * gst_nn_object_get_rotated_box:
 * @object: an object
 * @center_x: (out): the centre's x
 * @center_y: (out): the centre's y
 * @width: (out): the side that is horizontal at 0 degrees
 * @height: (out): the other side
 * @degrees: (out): clockwise on the screen
 *
 * Returns: whether it has a rotated box
 *
 * Since: 0.2
 */
gboolean gst_nn_object_get_rotated_box(const GstNnObject *object, gdouble *center_x,
                                       gdouble *center_y, gdouble *width, gdouble *height,
                                       gdouble *degrees)
{
    g_return_val_if_fail(object && center_x && center_y && width && height && degrees, FALSE);
    const GstNnRotatedBox *found = gst_nn_object_get(object, &gst_nn_rotated_box_kind);
    const GstNnRotatedBox box = found ? *found : (GstNnRotatedBox){0};
    *center_x = box.center_x;
    *center_y = box.center_y;
    *width = box.width;
    *height = box.height;
    *degrees = box.angle * 180 / G_PI;
    return found != NULL;
}

/* Of the latest such part, and with a `model` of the latest that it gave. */
static const gfloat *get_floats(const GstNnObject *object, const GstNnPartKind *kind,
                                const gchar *model, gsize *n_values)
{
    GBytes *value = NULL;
    for (const GstNnPart *part = object->parts; part < object->parts + object->n_parts; part++)
        if (part->kind == kind && (!model || g_strcmp0(part->model, model) == 0))
            value = part->value;
    return gst_nn_floats(value, n_values);
}

/**
 * gst_nn_object_get_keypoints:
 * @object: an object
 * @n_values: (out): three times the number of keypoints, or 0
 *
 * Returns: (array length=n_values) (transfer none): x, y and a score for each keypoint, from the
 * last model that gave any
 *
 * Since: 0.2
 */
const gfloat *gst_nn_object_get_keypoints(const GstNnObject *object, gsize *n_values)
{
    g_return_val_if_fail(object && n_values, NULL);
    return get_floats(object, &gst_nn_keypoints_kind, NULL, n_values);
}

/**
 * gst_nn_object_get_keypoints_from:
 * @object: an object
 * @model: the name of an `nninfer`, an `nnattach` or an editor
 * @n_values: (out): three times the number of keypoints, or 0
 *
 * Returns: (array length=n_values) (transfer none): the keypoints that this model gave, even if a
 * later one has given others
 *
 * Since: 0.3
 */
const gfloat *gst_nn_object_get_keypoints_from(const GstNnObject *object, const gchar *model,
                                               gsize *n_values)
{
    g_return_val_if_fail(object && model && n_values, NULL);
    return get_floats(object, &gst_nn_keypoints_kind, model, n_values);
}

static GPtrArray *list_classes(const GstNnObject *object)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)gst_nn_class_free);
    for (const GstNnPart *part = object->parts; part < object->parts + object->n_parts; part++) {
        gsize count = 0;
        const GstNnClass *classes =
            gst_nn_classes(part->kind == &gst_nn_classes_kind ? part->value : NULL, &count);
        for (gsize i = 0; i < count; i++) {
            GstNnClass class = classes[i];
            class.model = part->model;
            g_ptr_array_add(all, gst_nn_class_copy(&class));
        }
    }
    return all;
}

/**
 * gst_nn_object_get_classes:
 * @object: an object
 *
 * Returns: (element-type GstNnClass) (transfer none): the classes that classifiers have given it
 *
 * Since: 0.2
 */
GPtrArray *gst_nn_object_get_classes(const GstNnObject *object)
{
    g_return_val_if_fail(object, NULL);
    GPtrArray **all = &((GstNnObject *)object)->all_classes;
    if (g_once_init_enter(all))
        g_once_init_leave(all, list_classes(object));
    return *all;
}

/**
 * gst_nn_object_get_text:
 * @object: an object
 * @score: (out) (optional): the recognizer's score, from 0 to 1, or NaN
 *
 * Returns: (nullable): the text that the last recognizer has read in it
 *
 * Since: 0.3
 */
const gchar *gst_nn_object_get_text(const GstNnObject *object, gdouble *score)
{
    g_return_val_if_fail(object, NULL);
    const GstNnText *text = gst_nn_object_get(object, &gst_nn_text_kind);
    if (score)
        *score = text ? text->reading.score : NAN;
    return text ? text->reading.label : NULL;
}

/**
 * gst_nn_object_get_embedding:
 * @object: an object
 * @n_values: (out): its length, or 0
 *
 * Returns: (array length=n_values) (transfer none): its embedding, from the last model that gave
 * one
 *
 * Since: 0.2
 */
const gfloat *gst_nn_object_get_embedding(const GstNnObject *object, gsize *n_values)
{
    g_return_val_if_fail(object && n_values, NULL);
    return get_floats(object, &gst_nn_embedding_kind, NULL, n_values);
}

/**
 * gst_nn_object_get_embedding_from:
 * @object: an object
 * @model: the name of an `nninfer`, an `nnattach` or an editor
 * @n_values: (out): its length, or 0
 *
 * Returns: (array length=n_values) (transfer none): the embedding that this model gave, even if a
 * later one has given another
 *
 * Since: 0.3
 */
const gfloat *gst_nn_object_get_embedding_from(const GstNnObject *object, const gchar *model,
                                               gsize *n_values)
{
    g_return_val_if_fail(object && model && n_values, NULL);
    return get_floats(object, &gst_nn_embedding_kind, model, n_values);
}

/**
 * gst_nn_object_get_zones:
 * @object: an object
 *
 * Returns: (array zero-terminated=1) (transfer full): the names of the zones of `nnzones` that it
 *   is in. Free them with g_strfreev()
 *
 * Since: 0.3
 */
gchar **gst_nn_object_get_zones(const GstNnObject *object)
{
    g_return_val_if_fail(object, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < object->n_parts; i++)
        if (object->parts[i].kind == &gst_nn_zone_kind)
            g_ptr_array_add(names, g_strdup(g_bytes_get_data(object->parts[i].value, NULL)));
    g_ptr_array_add(names, NULL);
    return (gchar **)g_ptr_array_free(names, FALSE);
}

/**
 * gst_nn_object_render_mask:
 * @object: an object
 * @x: (out): the first column of the part of the frame that holds the mask
 * @y: (out): its first row
 * @width: (out): its width
 * @height: (out): its height
 *
 * Enlarges the mask from the model's size to the frame's.
 *
 * Returns: (transfer full) (nullable): a byte for each pixel of that part, row by row, which is 1
 * on the object and 0 elsewhere; or %NULL if it has no mask
 *
 * Since: 0.2
 */
GBytes *gst_nn_object_render_mask(const GstNnObject *object, gint *x, gint *y, gint *width,
                                  gint *height)
{
    g_return_val_if_fail(object && x && y && width && height, NULL);
    const GstNnMask *mask = gst_nn_object_get(object, &gst_nn_mask_kind);
    const NnRect bounds = mask ? mask->bounds : (NnRect){0};
    *x = bounds.x;
    *y = bounds.y;
    *width = bounds.width;
    *height = bounds.height;
    if (!mask)
        return NULL;
    gsize size = (gsize)bounds.width * bounds.height;
    guint8 *pixels = g_malloc(size);
    gst_nn_mask_render(mask, bounds.width, bounds.height, pixels);
    return g_bytes_new_take(pixels, size);
}

/**
 * gst_nn_results_from_buffer:
 * @frame: a video frame
 *
 * Reads what `nninfer` or `nnattach` has put on the frame, with any regions of interest that others
 * have added, changed or removed, and any objects that they have added to its GstAnalytics meta.
 *
 * Returns: (transfer full): the results, which may be empty
 *
 * Since: 0.2
 */
GstNnResults *gst_nn_results_from_buffer(GstBuffer *frame)
{
    g_return_val_if_fail(GST_IS_BUFFER(frame), NULL);
    g_auto(GstNnAttachment) attachment;
    gst_nn_attachment_read(&attachment, frame);
    return g_steal_pointer(&attachment.results);
}

/**
 * gst_nn_results_ref:
 * @results: a frame's results
 *
 * Returns: (transfer full): @results
 *
 * Since: 0.2
 */
GstNnResults *gst_nn_results_ref(GstNnResults *results)
{
    g_atomic_ref_count_inc(&results->n_references);
    return results;
}

/**
 * gst_nn_results_check:
 * @results: a frame's results
 * @error: where to say which element lost some, and what to do
 *
 * Returns: %FALSE if some of the frame's results are known to have been lost on its way
 *
 * Since: 0.3
 */
gboolean gst_nn_results_check(const GstNnResults *results, GError **error)
{
    g_return_val_if_fail(results, FALSE);
    if (results->loss)
        g_set_error_literal(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, results->loss);
    return !results->loss;
}

/**
 * gst_nn_results_is_seen:
 * @results: a frame's results
 *
 * Returns: whether the first model ran on this frame
 *
 * Since: 0.2
 */
gboolean gst_nn_results_is_seen(const GstNnResults *results)
{
    g_return_val_if_fail(results, FALSE);
    return results->inference_status == GST_NN_INFERRED;
}

/**
 * gst_nn_results_get_objects:
 * @results: a frame's results
 *
 * Returns: (element-type GstNnObject) (transfer none): its objects, in the order of their regions
 * of interest
 *
 * Since: 0.2
 */
GPtrArray *gst_nn_results_get_objects(const GstNnResults *results)
{
    g_return_val_if_fail(results, NULL);
    return results->objects;
}

/**
 * gst_nn_results_get_segments:
 * @results: a frame's results
 *
 * Returns: (element-type GstNnObject) (transfer none): an object with a mask for each class that
 * is in the frame's map
 *
 * Since: 0.2
 */
GPtrArray *gst_nn_results_get_segments(const GstNnResults *results)
{
    g_return_val_if_fail(results, NULL);
    return results->segments;
}

/**
 * gst_nn_results_get_classes:
 * @results: a frame's results
 *
 * Returns: (element-type GstNnClass) (transfer none): the classifiers' classes for the whole frame
 *
 * Since: 0.2
 */
GPtrArray *gst_nn_results_get_classes(const GstNnResults *results)
{
    g_return_val_if_fail(results, NULL);
    return gst_nn_object_get_classes(results->whole);
}

/**
 * gst_nn_results_get_text:
 * @results: a frame's results
 * @score: (out) (optional): the recognizer's score, from 0 to 1, or NaN
 *
 * Returns: (nullable): the text that a recognizer has read in the whole frame, as one line
 *
 * Since: 0.3
 */
const gchar *gst_nn_results_get_text(const GstNnResults *results, gdouble *score)
{
    g_return_val_if_fail(results, NULL);
    return gst_nn_object_get_text(results->whole, score);
}

/**
 * gst_nn_results_get_embedding:
 * @results: a frame's results
 * @n_values: (out): its length, or 0
 *
 * Returns: (array length=n_values) (transfer none): the whole frame's embedding
 *
 * Since: 0.2
 */
const gfloat *gst_nn_results_get_embedding(const GstNnResults *results, gsize *n_values)
{
    g_return_val_if_fail(results, NULL);
    return gst_nn_object_get_embedding(results->whole, n_values);
}

/**
 * gst_nn_results_get_events:
 * @results: a frame's results
 *
 * Returns: (element-type GstNnEvent) (transfer none): what happened in the frame
 *
 * Since: 0.3
 */
GPtrArray *gst_nn_results_get_events(const GstNnResults *results)
{
    g_return_val_if_fail(results, NULL);
    return results->events;
}

/**
 * gst_nn_results_get_events_since:
 * @results: a frame's results
 * @earlier: (nullable): those of the last frame that the app got, or %NULL for its first
 *
 * For an app that doesn't get every frame, as behind a leaky queue or an `appsink` that drops.
 *
 * Returns: (element-type GstNnEvent) (transfer container): all that has happened since @earlier
 *
 * Since: 0.3
 */
GPtrArray *gst_nn_results_get_events_since(const GstNnResults *results, const GstNnResults *earlier)
{
    g_return_val_if_fail(results, NULL);
    GstNnEventReader reader = earlier ? gst_nn_event_reader_after(earlier) : (GstNnEventReader){0};
    g_autoptr(GstNnResults) all = gst_nn_results_ref((GstNnResults *)results);
    gst_nn_event_reader_recover(&reader, &all, NULL);
    GPtrArray *events = g_ptr_array_new_with_free_func((GDestroyNotify)gst_nn_event_free);
    for (guint i = 0; i < all->events->len; i++)
        g_ptr_array_add(events, gst_nn_event_copy(all->events->pdata[i]));
    return events;
}

/**
 * gst_nn_results_get_counts:
 * @results: a frame's results
 *
 * Returns: (element-type GstNnCount) (transfer none): the counts as they stand at the frame
 *
 * Since: 0.3
 */
GPtrArray *gst_nn_results_get_counts(const GstNnResults *results)
{
    g_return_val_if_fail(results, NULL);
    return results->counts;
}

/**
 * gst_nn_results_to_json:
 * @results: a frame's results
 *
 * Returns: (transfer full) (nullable): the line that `nnjson` would write, without the frame's
 * number and times, and with no line break; or %NULL if memory runs out
 *
 * Since: 0.3
 */
gchar *gst_nn_results_to_json(const GstNnResults *results)
{
    g_return_val_if_fail(results, NULL);
    GString *line = gst_nn_results_print(results, &(GstNnFrameFacts){.number = -1,
                                                                     .pts = GST_CLOCK_TIME_NONE,
                                                                     .moment = GST_NN_NO_MOMENT,
                                                                     .bounds = results->frame});
    return line ? g_string_free(line, FALSE) : NULL;
}
