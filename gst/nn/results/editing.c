// SPDX-License-Identifier: LGPL-2.1-or-later
/* The installed functions that change an editor's results. Each checks all before it changes any.
 */
#include <math.h>

#include "gst/nn/results/editor.h"
#include "nn/tensor.h"

#define WHOLE_FRAME (-1)
#define MAX_POSITION 1e7

static gboolean check_score(double score, GError **error)
{
    return isnan(score) || (score >= 0 && score <= 1) ||
           gst_nn_editor_refuse(error, "the score %g must be from 0 to 1, or NaN for none", score);
}

static gboolean check_class(const char *label, int number, double score, GError **error)
{
    if (number < -1)
        return gst_nn_editor_refuse(error, "the class number %d must be 0 or more, or -1 for none",
                                    number);
    return check_score(score, error) && gst_nn_editor_check_text("a label", label, error);
}

static gboolean check_box(double x, double y, double width, double height, GError **error)
{
    return (fabs(x) <= MAX_POSITION && fabs(y) <= MAX_POSITION && width > 0 && height > 0 &&
            width <= MAX_POSITION && height <= MAX_POSITION) ||
           gst_nn_editor_refuse(error,
                                "the box %g, %g, %g, %g must have sides over 0, and numbers within "
                                "%g pixels",
                                x, y, width, height, MAX_POSITION);
}

static gboolean check_floats(const char *what, const float *values, gsize count, GError **error)
{
    if (!values || !count)
        return gst_nn_editor_refuse(error, "%s must have at least one number", what);
    for (gsize i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return gst_nn_editor_refuse(error, "%s must be finite, and number %zu is %g", what, i,
                                        values[i]);
    return TRUE;
}

static const GstNnObject *find_object(const GstNnEditor *editor, int id, GError **error)
{
    int index = gst_nn_results_find_object(editor->results, id);
    if (index >= 0)
        return editor->results->objects->pdata[index];
    gst_nn_editor_refuse(error, "the frame has no object with the id %d", id);
    return NULL;
}

static gboolean is_object_or_frame(const GstNnEditor *editor, int id, GError **error)
{
    return id == WHOLE_FRAME || find_object(editor, id, error);
}

/* The object must exist. */
static GstNnObject *edit_object(GstNnEditor *editor, int id)
{
    GstNnResults *results = gst_nn_results_make_writable(&editor->results);
    return id == WHOLE_FRAME
               ? gst_nn_results_edit_whole(results)
               : gst_nn_results_edit_object(results, gst_nn_results_find_object(results, id));
}

static gboolean add_part(GstNnEditor *editor, int id, const GstNnPartKind *kind, GBytes *value)
{
    gst_nn_object_take_part(edit_object(editor, id), kind, value, editor->model);
    return TRUE;
}

/**
 * gst_nn_editor_add_object:
 * @editor: an editor
 * @parent: the id of the object in which it was found, or -1
 * @label: its name
 * @number: its class number, or -1
 * @score: from 0 to 1, or NaN for none
 * @x: the left edge of its box, in the frame's pixels
 * @y: the top edge
 * @width: the width
 * @height: the height
 * @error: where to say what is wrong
 *
 * Adds an object. Its box is clipped to the frame, and one that is wholly outside is refused.
 *
 * Returns: its id, or -1 if it is refused
 *
 * Since: 0.3
 */
gint gst_nn_editor_add_object(GstNnEditor *editor, gint parent, const gchar *label, gint number,
                              gdouble score, gdouble x, gdouble y, gdouble width, gdouble height,
                              GError **error)
{
    g_return_val_if_fail(editor, -1);
    if (!check_class(label, number, score, error) || !check_box(x, y, width, height, error) ||
        !is_object_or_frame(editor, parent, error))
        return -1;
    NnRect frame = editor->results->frame;
    GstNnBox box = gst_nn_box_intersect((GstNnBox){x, y, width, height}, gst_nn_box_of_rect(frame));
    if (box.width <= 0) {
        gst_nn_editor_refuse(error, "the box %g, %g, %g, %g is outside the frame of %dx%d", x, y,
                             width, height, frame.width, frame.height);
        return -1;
    }
    GstNnObject *object = gst_nn_object_new(label, number, score);
    object->box = box;
    object->parent = parent;
    gst_nn_results_add_object(gst_nn_results_make_writable(&editor->results), object);
    return object->id;
}

/**
 * gst_nn_editor_remove_object:
 * @editor: an editor
 * @id: the object's id
 * @error: where to say that there is no such object
 *
 * Removes an object. The others keep their ids, and its children stay, with no parent.
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_remove_object(GstNnEditor *editor, gint id, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    if (!find_object(editor, id, error))
        return FALSE;
    GstNnResults *results = gst_nn_results_make_writable(&editor->results);
    g_ptr_array_remove_index(results->objects, gst_nn_results_find_object(results, id));
    for (guint i = 0; i < results->objects->len; i++)
        if (((const GstNnObject *)results->objects->pdata[i])->parent == id)
            gst_nn_results_edit_object(results, i)->parent = -1;
    return TRUE;
}

/**
 * gst_nn_editor_add_class:
 * @editor: an editor
 * @id: an object's id, or -1 for the whole frame
 * @label: the class's name
 * @number: its number, or -1
 * @score: from 0 to 1, or NaN for none
 * @error: where to say what is wrong
 *
 * Adds a class after those that classifiers have given.
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_add_class(GstNnEditor *editor, gint id, const gchar *label, gint number,
                                 gdouble score, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    GstNnClass class = {.label = (char *)label, .number = number, .score = score};
    return check_class(label, number, score, error) && is_object_or_frame(editor, id, error) &&
           add_part(editor, id, &gst_nn_classes_kind, gst_nn_classes_new(&class, 1));
}

/**
 * gst_nn_editor_add_text:
 * @editor: an editor
 * @id: an object's id, or -1 for the whole frame
 * @text: what it says
 * @score: from 0 to 1, or NaN for none
 * @error: where to say what is wrong
 *
 * Gives an object text, such as a corrected plate. A previous one is kept as an earlier model's.
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_add_text(GstNnEditor *editor, gint id, const gchar *text, gdouble score,
                                GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    return check_score(score, error) && gst_nn_editor_check_text("a text", text, error) &&
           is_object_or_frame(editor, id, error) &&
           add_part(editor, id, &gst_nn_text_kind, gst_nn_text_new(text, score, FALSE));
}

/**
 * gst_nn_editor_add_keypoints:
 * @editor: an editor
 * @id: an object's id
 * @values: (array length=n_values): x, y and a score for each keypoint, all finite
 * @n_values: three times the number of keypoints
 * @error: where to say what is wrong
 *
 * Gives an object keypoints. Its previous ones are kept as an earlier model's.
 *
 * Returns: %FALSE if they are refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_add_keypoints(GstNnEditor *editor, gint id, const gfloat *values,
                                     gsize n_values, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    if (n_values % 3)
        return gst_nn_editor_refuse(
            error, "%zu numbers are no whole count of keypoints: each needs x, y and a score",
            n_values);
    return check_floats("keypoints", values, n_values, error) && find_object(editor, id, error) &&
           add_part(editor, id, &gst_nn_keypoints_kind,
                    g_bytes_new(values, n_values * sizeof *values));
}

/**
 * gst_nn_editor_add_embedding:
 * @editor: an editor
 * @id: an object's id, or -1 for the whole frame
 * @values: (array length=n_values): finite numbers
 * @n_values: how many
 * @error: where to say what is wrong
 *
 * Adds an embedding. A previous one is kept as an earlier model's.
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_add_embedding(GstNnEditor *editor, gint id, const gfloat *values,
                                     gsize n_values, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    return check_floats("an embedding", values, n_values, error) &&
           is_object_or_frame(editor, id, error) &&
           add_part(editor, id, &gst_nn_embedding_kind,
                    g_bytes_new(values, n_values * sizeof *values));
}

/**
 * gst_nn_editor_add_mask:
 * @editor: an editor
 * @id: an object's id
 * @cells: (array length=n_cells): a byte for each cell, row by row, which is 0 off the object
 * @n_cells: how many
 * @columns: how many are in a row
 * @error: where to say what is wrong
 *
 * Gives an object a mask, whose grid is stretched over its box. Any that it had becomes an earlier
 * model's.
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_add_mask(GstNnEditor *editor, gint id, const guint8 *cells, gsize n_cells,
                                gint columns, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    if (!cells || !n_cells || columns < 1 || columns > NN_MAX_SIDE || n_cells % columns ||
        n_cells / columns > NN_MAX_SIDE)
        return gst_nn_editor_refuse(
            error, "a mask of %zu cells must be whole rows of %d, with sides of 1 to %d", n_cells,
            columns, NN_MAX_SIDE);
    const GstNnObject *object = find_object(editor, id, error);
    if (!object)
        return FALSE;
    NnRect bounds =
        gst_nn_rect_intersect(editor->results->frame, gst_nn_box_to_pixels(object->box));
    if (!bounds.width)
        return gst_nn_editor_refuse(error, "object %d has no pixel in the frame", id);
    guint16 *classes = g_new(guint16, n_cells);
    for (gsize i = 0; i < n_cells; i++)
        classes[i] = cells[i] != 0;
    g_autoptr(GBytes) kept = g_bytes_new_take(classes, n_cells * sizeof *classes);
    int rows = (int)(n_cells / columns);
    GstNnMaskLayer layer = {
        .mask = {.classes = classes,
                 .class = 1,
                 .width = columns,
                 .height = rows,
                 .to_cells = gst_nn_map_between(object->box, (GstNnBox){0, 0, columns, rows}),
                 .bounds = bounds},
        .cells = kept};
    return add_part(editor, id, &gst_nn_mask_kind, gst_nn_mask_new(&layer, 1));
}

/**
 * gst_nn_editor_set_rotated_box:
 * @editor: an editor
 * @id: an object's id
 * @center_x: the centre's x
 * @center_y: the centre's y
 * @width: the side that is horizontal at 0 degrees
 * @height: the other side
 * @degrees: clockwise on the screen
 * @error: where to say what is wrong
 *
 * Gives an object a rotated box. Its upright box stays as it is.
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_set_rotated_box(GstNnEditor *editor, gint id, gdouble center_x,
                                       gdouble center_y, gdouble width, gdouble height,
                                       gdouble degrees, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    if (!isfinite(degrees))
        return gst_nn_editor_refuse(error, "the angle %g must be finite", degrees);
    GstNnRotatedBox box = {center_x, center_y, width, height, remainder(degrees, 360) * G_PI / 180};
    return check_box(center_x, center_y, width, height, error) && find_object(editor, id, error) &&
           add_part(editor, id, &gst_nn_rotated_box_kind, g_bytes_new(&box, sizeof box));
}

/**
 * gst_nn_editor_add_event:
 * @editor: an editor
 * @id: the id of the object that it happened to, which gives its track and label; or -1
 * @type: what happened
 * @name: (nullable): where it happened
 * @direction: (nullable): which way
 * @dwell: how long the object had been there, or %GST_CLOCK_TIME_NONE
 * @error: where to say what is wrong
 *
 * Adds an event to the frame. It survives a dropped frame if the editor is from
 * gst_nn_edit_frames().
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_add_event(GstNnEditor *editor, gint id, const gchar *type, const gchar *name,
                                 const gchar *direction, GstClockTime dwell, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    if (!gst_nn_editor_check_text("an event's type", type, error) ||
        (name && !gst_nn_editor_check_text("an event's name", name, error)) ||
        (direction && !gst_nn_editor_check_text("an event's direction", direction, error)) ||
        !is_object_or_frame(editor, id, error))
        return FALSE;
    GstNnResults *results = gst_nn_results_make_writable(&editor->results);
    const GstNnObject *object = id == WHOLE_FRAME ? NULL : find_object(editor, id, NULL);
    gst_nn_results_add_event(results,
                             &(GstNnEvent){.type = (char *)type,
                                           .name = (char *)name,
                                           .direction = (char *)direction,
                                           .label = object ? object->class.label : NULL,
                                           .track = object ? gst_nn_object_get_track(object) : -1,
                                           .dwell = dwell});
    return TRUE;
}

/**
 * gst_nn_editor_set_count:
 * @editor: an editor
 * @name: the counter's name, such as a line's
 * @key: what it counts, such as "in"
 * @value: the count
 * @error: where to say what is wrong
 *
 * Gives the frame a count, in place of any with the same name and key.
 *
 * Returns: %FALSE if it is refused
 *
 * Since: 0.3
 */
gboolean gst_nn_editor_set_count(GstNnEditor *editor, const gchar *name, const gchar *key,
                                 guint64 value, GError **error)
{
    g_return_val_if_fail(editor, FALSE);
    if (!gst_nn_editor_check_text("a count's name", name, error) ||
        !gst_nn_editor_check_text("a count's key", key, error))
        return FALSE;
    gst_nn_results_set_count(gst_nn_results_make_writable(&editor->results),
                             &(GstNnCount){(char *)name, (char *)key, value});
    return TRUE;
}
