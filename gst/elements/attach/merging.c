// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/attach/merging.h"

#include <math.h>

#include "gst/nn/results/attachment.h"

/* From one frame to another, an object is the same if its boxes overlap by this much. */
#define LEAST_IOU 0.3
#define SAME_BOX_IOU 0.999
#define NO_OWNER (-1)

/* How well the object fits the view's region, or 0 if it isn't that region's. Ids are given anew
 * for each detection, so only on the view's own frame does one prove anything. A track does on any
 * frame. */
static double match_score(const GstNnViewDetections *view, const GstNnObject *object, int region_id,
                          gboolean is_own)
{
    gint64 track = gst_nn_object_get_track(object);
    if (view->region.track >= 0 && track >= 0)
        return view->region.track == track;
    gboolean has_id = region_id == view->region.id;
    if (!view->region_box.width)
        return has_id && is_own;
    if (is_own && !has_id)
        return 0;
    gboolean has_label = g_str_hash(object->class.label) == view->region.label_hash;
    double iou =
        gst_nn_box_iou(view->region_box, gst_nn_box_of_rect(gst_nn_box_to_pixels(object->box)));
    if (!is_own)
        return has_label && iou >= LEAST_IOU ? iou : 0;
    /* The region may have been moved or renamed on the video's branch, but not both. */
    return has_label ? MAX(iou, 0.01) : iou >= LEAST_IOU ? iou / 2 : 0;
}

/* Returns the index of each view's object. Each view picks its best object, and the best claim on
 * an object wins. */
static int *find_owners(const GPtrArray *objects, const GstNnMerge *merge)
{
    struct {
        double score;
        guint view;
    } *claims = g_malloc0_n(objects->len, sizeof *claims);
    int *owners = g_new(int, merge->n_views);
    guint next = 0;
    for (guint v = 0; v < merge->n_views; v++) {
        const GstNnViewDetections *view = &merge->views[v];
        double best_score = 0;
        guint best = 0;
        owners[v] = NO_OWNER;
        /* Views come in the order of their objects, so the search usually ends at once. */
        for (guint i = 0; view->is_of_region && i < objects->len && best_score < SAME_BOX_IOU;
             i++) {
            guint index = (next + i) % objects->len;
            int region_id = index < merge->exports->len
                                ? g_array_index(merge->exports, GstNnExport, index).region_id
                                : -1;
            double score = match_score(view, objects->pdata[index], region_id, merge->is_own);
            best = score > best_score ? index : best;
            best_score = MAX(best_score, score);
        }
        if (!best_score || best_score <= claims[best].score)
            continue;
        if (claims[best].score)
            owners[claims[best].view] = NO_OWNER;
        claims[best].score = best_score;
        claims[best].view = v;
        owners[v] = (int)best;
        next = best + 1;
    }
    g_free(claims);
    return owners;
}

static void give_parts(GstNnObject *owner, const GstNnObject *found, char *model)
{
    for (guint i = 0; i < found->n_parts; i++) {
        GstNnPart part = found->parts[i];
        part.model = model;
        gst_nn_object_add_part(owner, &part);
    }
}

/* The map from where a track's box was to where it is. The frame's edge or a stride changes one
 * side alone, so the scale is that of the side which changed less. */
static NnCoordinateMap follow_box(GstNnBox before, NnRect now)
{
    double across = now.width / before.width, down = now.height / before.height;
    double scale = fabs(log(across)) < fabs(log(down)) ? across : down;
    return (NnCoordinateMap){.xx = scale,
                             .yy = scale,
                             .x0 = now.x + now.width / 2.0 - scale * (before.x + before.width / 2),
                             .y0 =
                                 now.y + now.height / 2.0 - scale * (before.y + before.height / 2)};
}

/* Returns a detection as it is in this frame, where it has gone along with an owner that is
 * tracked; or NULL if that took it out of the frame. */
static GstNnObject *place(const GstNnObject *found, const GstNnMerge *merge,
                          const GstNnViewDetections *view, const GstNnObject *owner, NnRect frame)
{
    NnRect owner_box = owner ? gst_nn_box_to_pixels(owner->box) : (NnRect){0};
    gboolean follows_owner = !merge->is_own && !view->ignores_owner && owner_box.width &&
                             view->region_box.width && gst_nn_object_get_track(owner) >= 0;
    gboolean shifts = view->ignores_owner && (view->shift.x || view->shift.y);
    g_autoptr(GstNnObject) object =
        gst_nn_object_new(found->class.label, found->class.number, found->class.score);
    give_parts(object, found, merge->run.name);
    object->box = found->box;
    object->unclipped = found->unclipped;
    object->model_id = merge->run.model_id;
    object->age = merge->age;
    object->lag = follows_owner || shifts ? 0 : merge->age;
    for (guint i = 0; i < object->n_parts; i++)
        object->parts[i].lag = object->lag;
    if (!follows_owner && !shifts)
        return g_steal_pointer(&object);
    NnCoordinateMap map =
        shifts ? (NnCoordinateMap){.xx = 1, .yy = 1, .x0 = view->shift.x, .y0 = view->shift.y}
               : follow_box(view->region_box, owner_box);
    return gst_nn_object_move(object, &map, frame) || view->detections.describes_picture
               ? g_steal_pointer(&object)
               : NULL;
}

/* `owner` is NULL for the whole frame, and for a region that has gone. `first_index` is how many
 * detections the earlier views hold. */
static void merge_view(GstNnResults *results, const GstNnMerge *merge,
                       const GstNnViewDetections *view, GstNnObject *owner, guint first_index)
{
    const GstNnResults *found = view->detections.results;
    if (found->whole->n_parts && (owner || !view->is_of_region))
        give_parts(owner ? owner : gst_nn_results_edit_whole(results), found->whole,
                   merge->run.name);
    for (guint i = 0; i < found->objects->len + found->segments->len; i++) {
        gboolean is_segment = i >= found->objects->len;
        g_autoptr(GstNnObject) object = place(
            is_segment ? found->segments->pdata[i - found->objects->len] : found->objects->pdata[i],
            merge, view, owner, results->frame);
        if (!object)
            continue;
        if (view->is_of_region && view->detections.describes_picture) {
            if (owner)
                give_parts(owner, object, merge->run.name);
        } else if (is_segment && !view->is_of_region) {
            g_ptr_array_add(results->segments, g_steal_pointer(&object));
        } else if (!is_segment || !gst_nn_class_is_background(&object->class)) {
            object->parent = owner ? owner->id : -1;
            object->detection_index = first_index + i;
            gst_nn_results_add_object(results, g_steal_pointer(&object));
        }
    }
}

typedef enum { NOT_VIEWED, VIEWED, REJECTED } Verdict;

static void finish_earlier_objects(GstNnResults *results, const GstNnMerge *merge,
                                   const Verdict *verdicts, guint count, GstNnTrackCache *cache)
{
    gboolean has_removed = FALSE;
    for (guint i = count; i-- > 0;) {
        gint64 track = gst_nn_object_get_track(results->objects->pdata[i]);
        const GstNnObject *cached = track < 0 ? NULL : gst_nn_track_cache_get(cache, track);
        if (verdicts[i] == REJECTED)
            gst_nn_results_withdraw_object(results, i);
        else if (verdicts[i] == NOT_VIEWED && cached)
            give_parts(gst_nn_results_edit_object(results, i), cached, merge->run.name);
        has_removed |= verdicts[i] == REJECTED;
    }
    if (has_removed)
        gst_nn_results_release_orphans(results);
}

void gst_nn_merge_detections(GstNnResults *results, const GstNnMerge *merge, GstNnTrackCache *cache)
{
    guint n_earlier = results->objects->len, first_index = 0;
    int *owners = find_owners(results->objects, merge);
    Verdict *verdicts = g_new0(Verdict, n_earlier);
    for (guint i = 0; i < merge->n_views; i++) {
        const GstNnViewDetections *view = &merge->views[i];
        const GstNnResults *found = view->detections.results;
        guint n_found = found->objects->len + found->segments->len;
        GstNnObject *owner =
            owners[i] == NO_OWNER ? NULL : gst_nn_results_edit_object(results, owners[i]);
        gint64 track = owner ? gst_nn_object_get_track(owner) : view->region.track;
        if (track >= 0)
            gst_nn_track_cache_put(cache, track, found->whole);
        gboolean is_empty = !n_found && !found->whole->n_parts;
        if (owner)
            verdicts[owners[i]] =
                view->rejects_owner || (merge->removes_rejected && is_empty) ? REJECTED : VIEWED;
        merge_view(results, merge, view, owner, first_index);
        first_index += n_found;
    }
    GstNnModelRun run = merge->run;
    run.missed_withdrawn = run.is_of_regions && results->withdrawn->len;
    finish_earlier_objects(results, merge, verdicts, n_earlier, cache);
    gst_nn_results_add_run(results, &run);
    g_free(verdicts);
    g_free(owners);
}
