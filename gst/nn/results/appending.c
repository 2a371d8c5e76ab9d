// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes a frame's results into a frame that was made from it: scaled, turned, cut or composed. */
#include "gst/nn/results/attachment.h"

static gboolean has_model(const GstNnResults *results, guint64 model_id)
{
    for (guint i = 0; i < results->runs->len; i++)
        if (g_array_index(results->runs, GstNnModelRun, i).model_id == model_id)
            return TRUE;
    return FALSE;
}

/* A stream that is composed twice must be two models to a later tracker. Returns what is added to
 * the ids of its models. */
static guint64 append_runs(GstNnResults *results, const GstNnResults *source)
{
    const GstNnModelRun *runs = (const GstNnModelRun *)source->runs->data;
    guint64 offset = 0;
    if (source->n_partial_runs)
        results->n_partial_runs = results->runs->len + source->n_partial_runs;
    while (source->runs->len && has_model(results, runs->model_id + offset))
        offset += G_GUINT64_CONSTANT(1) << 48;
    for (guint i = 0; i < source->runs->len; i++) {
        GstNnModelRun run = runs[i];
        run.model_id += offset;
        gst_nn_results_add_run(results, &run);
    }
    return offset;
}

static void append_frame_parts(GstNnResults *results, const GstNnResults *source,
                               const GstNnFrameMove *move)
{
    for (guint i = 0; i < source->whole->n_parts; i++) {
        GstNnObject *whole = gst_nn_results_edit_whole(results);
        gst_nn_object_add_part(whole, &source->whole->parts[i]);
        gst_nn_object_move_part(whole, whole->n_parts - 1, &move->map, move->visible);
    }
    for (guint i = 0; i < source->events->len; i++)
        gst_nn_results_add_event(results, source->events->pdata[i]);
    if (!results->event_mark.log)
        gst_nn_event_mark_copy(&results->event_mark, &source->event_mark);
    for (guint i = 0; i < source->counts->len; i++)
        gst_nn_results_add_to_count(results, source->counts->pdata[i]);
    if (results->inference_status == GST_NN_NO_MODEL)
        results->inference_status = source->inference_status;
    if (!results->track_series && !results->given_tracks && source->given_tracks)
        results->given_tracks = g_bytes_ref(source->given_tracks);
    if (!results->track_series)
        results->track_series = gst_nn_track_series_ref(source->track_series);
    results->skips_analytics |= source->skips_analytics;
    gst_nn_results_note_loss(results, g_strdup(source->loss));
}

/* Returns NULL if the object is no longer in the frame. */
static GstNnObject *move_object(GstNnObject *object, const GstNnFrameMove *move)
{
    const NnCoordinateMap *map = &move->map;
    if (map->xx == 1 && map->yy == 1 && !map->xy && !map->yx && !map->x0 && !map->y0 &&
        gst_nn_box_iou(object->box,
                       gst_nn_box_intersect(object->box, gst_nn_box_of_rect(move->visible))) >= 1)
        return gst_nn_object_ref(object);
    g_autoptr(GstNnObject) moved = gst_nn_object_copy(object);
    return gst_nn_object_move(moved, map, move->visible) ? g_steal_pointer(&moved) : NULL;
}

void gst_nn_attachment_append(GstNnAttachment *attachment, const GstNnAttachment *source,
                              const GstNnFrameMove *move)
{
    GstNnResults *results = gst_nn_results_make_writable(&attachment->results);
    const GstNnResults *added = source->results;
    const int first_id = results->next_id;
    const guint64 model_offset = append_runs(results, added);
    append_frame_parts(results, added, move);
    for (guint i = 0; i < added->objects->len; i++) {
        gpointer moved = move_object(added->objects->pdata[i], move);
        if (!moved)
            continue;
        if (first_id || model_offset) {
            GstNnObject *object = gst_nn_object_make_writable(&moved);
            object->id += first_id;
            object->parent += object->parent < 0 ? 0 : first_id;
            object->model_id += object->model_id ? model_offset : 0;
        }
        GstNnExport export = g_array_index(source->exports, GstNnExport, i);
        export.region_box = gst_nn_box_to_pixels(
            gst_nn_box_intersect(gst_nn_box_map(gst_nn_box_of_rect(export.region_box), &move->map),
                                 gst_nn_box_of_rect(move->visible)));
        NnRect box = export.region_box, visible = move->visible;
        export.was_moved_to_edge = box.x <= visible.x + 1 || box.y <= visible.y + 1 ||
                                   box.x + box.width >= visible.x + visible.width - 1 ||
                                   box.y + box.height >= visible.y + visible.height - 1;
        g_ptr_array_add(results->objects, moved);
        g_array_append_val(attachment->exports, export);
    }
    for (guint i = 0; i < added->segments->len; i++) {
        g_autoptr(GstNnObject) segment = move_object(added->segments->pdata[i], move);
        if (segment && gst_nn_object_find_part(segment, &gst_nn_mask_kind))
            g_ptr_array_add(results->segments, g_steal_pointer(&segment));
    }
    for (guint i = 0; i < added->withdrawn->len; i++) {
        GstNnObject *moved = move_object(added->withdrawn->pdata[i], move);
        if (moved)
            g_ptr_array_add(results->withdrawn, moved);
    }
    results->next_id = (int)MIN((gint64)first_id + added->next_id, G_MAXINT / 2 + 1);
    gst_nn_results_release_orphans(results);
    attachment->is_moved = TRUE;
}

void gst_nn_shift_analytics_ids(GstNnAttachment *attachment, guint first, gsize n_entries)
{
    for (guint i = first; i < attachment->exports->len; i++) {
        int *entry = &g_array_index(attachment->exports, GstNnExport, i).analytics_id;
        *entry += *entry < 0 ? 0 : (int)n_entries;
    }
}
