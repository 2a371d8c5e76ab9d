// SPDX-License-Identifier: LGPL-2.1-or-later
/* Changing a frame's results from an app. */
#pragma once

#include <gst/nn/results.h>

G_BEGIN_DECLS

/**
 * SECTION:editor
 * @title: Writing results
 *
 * An editor changes the results of one frame. A call that is refused leaves them as they were.
 * This filter removes small objects, and gives the others a class:
 *
 * |[<!-- language="C" -->
 * static void sort_by_height(GstNnEditor *editor, GstBuffer *frame, gpointer unused)
 * {
 *     g_autoptr(GstNnResults) results = gst_nn_editor_get_results(editor);
 *     GPtrArray *objects = gst_nn_results_get_objects(results);
 *     for (guint i = 0; i < objects->len; i++) {
 *         gdouble x, y, width, height;
 *         gint id = gst_nn_object_get_id(objects->pdata[i]);
 *         gst_nn_object_get_box(objects->pdata[i], &x, &y, &width, &height);
 *         if (height < 20)
 *             gst_nn_editor_remove_object(editor, id, NULL);
 *         else
 *             gst_nn_editor_add_class(editor, id, height < 200 ? "far" : "near", -1, 1, NULL);
 *     }
 * }
 *
 * static void add_filter(GstPad *pad)
 * {
 *     gst_nn_edit_frames(pad, "distance", sort_by_height, NULL, NULL);
 * }
 * ]|
 */

/**
 * GstNnEditor:
 *
 * The results of one frame, while an app changes them. Only one thread may use it at a time.
 *
 * Since: 0.3
 */
typedef struct _GstNnEditor GstNnEditor;

#define GST_TYPE_NN_EDITOR (gst_nn_editor_get_type())
GST_NN_API GType gst_nn_editor_get_type(void);

/**
 * GstNnEditFunc:
 * @editor: the frame's editor
 * @frame: the frame, to read
 * @user_data: what was given to gst_nn_edit_frames()
 *
 * Changes the results of one frame. It is called in the streaming thread.
 *
 * Since: 0.3
 */
typedef void (*GstNnEditFunc)(GstNnEditor *editor, GstBuffer *frame, gpointer user_data);

GST_NN_API gulong gst_nn_edit_frames(GstPad *pad, const gchar *model, GstNnEditFunc edit,
                                     gpointer user_data, GDestroyNotify destroy);

GST_NN_API GstNnEditor *gst_nn_editor_new(GstBuffer *frame, const GstCaps *caps, const gchar *model,
                                          GError **error);
GST_NN_API GstNnEditor *gst_nn_editor_ref(GstNnEditor *editor);
GST_NN_API void gst_nn_editor_unref(GstNnEditor *editor);
GST_NN_API GstNnResults *gst_nn_editor_get_results(GstNnEditor *editor);
GST_NN_API gboolean gst_nn_editor_apply(GstNnEditor *editor, GstBuffer *frame, GError **error);

GST_NN_API gint gst_nn_editor_add_object(GstNnEditor *editor, gint parent, const gchar *label,
                                         gint number, gdouble score, gdouble x, gdouble y,
                                         gdouble width, gdouble height, GError **error);
GST_NN_API gboolean gst_nn_editor_remove_object(GstNnEditor *editor, gint id, GError **error);
GST_NN_API gboolean gst_nn_editor_add_class(GstNnEditor *editor, gint id, const gchar *label,
                                            gint number, gdouble score, GError **error);
GST_NN_API gboolean gst_nn_editor_add_text(GstNnEditor *editor, gint id, const gchar *text,
                                           gdouble score, GError **error);
GST_NN_API gboolean gst_nn_editor_add_keypoints(GstNnEditor *editor, gint id, const gfloat *values,
                                                gsize n_values, GError **error);
GST_NN_API gboolean gst_nn_editor_add_embedding(GstNnEditor *editor, gint id, const gfloat *values,
                                                gsize n_values, GError **error);
GST_NN_API gboolean gst_nn_editor_add_mask(GstNnEditor *editor, gint id, const guint8 *cells,
                                           gsize n_cells, gint columns, GError **error);
GST_NN_API gboolean gst_nn_editor_set_rotated_box(GstNnEditor *editor, gint id, gdouble center_x,
                                                  gdouble center_y, gdouble width, gdouble height,
                                                  gdouble degrees, GError **error);
GST_NN_API gboolean gst_nn_editor_add_event(GstNnEditor *editor, gint id, const gchar *type,
                                            const gchar *name, const gchar *direction,
                                            GstClockTime dwell, GError **error);
GST_NN_API gboolean gst_nn_editor_set_count(GstNnEditor *editor, const gchar *name,
                                            const gchar *key, guint64 value, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNnEditor, gst_nn_editor_unref)

G_END_DECLS
