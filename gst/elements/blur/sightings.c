// SPDX-License-Identifier: LGPL-2.1-or-later
/* Taking two objects for one uncovers the first, while the reverse only hides more. So an earlier
 * sighting is let go only for one that is clearly the same, and about as large. */
#include "gst/elements/blur/sightings.h"

#include <math.h>

#define LEAST_IOU 0.3
/* A box that has shrunk by more may have lost the head. The default margin makes up for this much.
 */
#define MOST_SHRINKAGE 1.4
/* How far a segment's outline may wander, as a fraction of its thickness. */
#define OUTLINE_TOLERANCE 0.2
#define SAMPLED_LINES 32
#define MAX_LOST 1024
#define TIME_TOLERANCE 1e-6

static gboolean is_segment(const GstNnObject *object)
{
    return object->id < 0 && gst_nn_object_get(object, &gst_nn_mask_kind);
}

static int sampled_line(int start, int length, int index)
{
    return start + (2 * index + 1) * length / (2 * SAMPLED_LINES);
}

static int longest_run(const GstNnMask *mask, gboolean of_columns)
{
    const NnRect bounds = of_columns ? nn_rect_transposed(mask->bounds) : mask->bounds;
    g_autofree int *edges = gst_nn_mask_new_edges(mask);
    int longest = 1;
    for (int i = 0; i < SAMPLED_LINES; i++) {
        int line = sampled_line(bounds.y, bounds.height, i);
        for (size_t k = 0, count = gst_nn_mask_runs(mask, of_columns, line, edges); k < count;
             k += 2)
            longest = MAX(longest, edges[k + 1] - edges[k]);
    }
    return longest;
}

/* A segment holds all the objects of its class, so its box says little about any one's size. */
static double measure(const GstNnObject *object)
{
    if (!is_segment(object))
        return MIN(object->box.width, object->box.height);
    const GstNnMask *mask = gst_nn_object_get(object, &gst_nn_mask_kind);
    return fmin(longest_run(mask, FALSE), longest_run(mask, TRUE));
}

/* A second model's mask may be older than the box that it belongs to. */
static GstClockTime age_of(const GstNnObject *object, const GstNnResults *results)
{
    const GstNnPart *mask = gst_nn_object_find_part(object, &gst_nn_mask_kind);
    GstClockTime age = object->age;
    for (guint i = 0; mask && i < results->runs->len; i++) {
        const GstNnModelRun *run = &g_array_index(results->runs, GstNnModelRun, i);
        if (run->name == mask->model && GST_CLOCK_TIME_IS_VALID(run->result_age))
            age = MAX(age, run->result_age);
    }
    return age;
}

static void add_found(GArray *list, const GPtrArray *objects, const GstNnResults *results,
                      double now)
{
    for (guint i = 0; i < objects->len; i++) {
        GstNnObject *object = objects->pdata[i];
        GstNnSighting sighting = {.object = gst_nn_object_ref(object),
                                  .found_at = now - (double)age_of(object, results) / GST_SECOND,
                                  .size = measure(object)};
        g_array_append_val(list, sighting);
    }
}

/* Whether the mask, in this row or in one up to `reach` away, spans these columns to within
 * `reach`. */
static gboolean is_near_run(const GstNnMask *mask, int row, int left, int right, int reach,
                            int *edges)
{
    const int rows[] = {row, row - reach, row + reach, row - reach / 2, row + reach / 2};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int covered = left;
        for (size_t k = 0, count = gst_nn_mask_runs(mask, FALSE, rows[i], edges); k < count; k += 2)
            if (edges[k] - reach <= covered)
                covered = MAX(covered, edges[k + 1] + reach);
        if (covered >= right)
            return TRUE;
    }
    return FALSE;
}

/* One of the people in a segment may drop out of it, and leave its box as it was. */
static gboolean segment_covers(const GstNnSighting *found, const GstNnSighting *earlier)
{
    const GstNnMask *mask = gst_nn_object_get(found->object, &gst_nn_mask_kind),
                    *old = gst_nn_object_get(earlier->object, &gst_nn_mask_kind);
    g_autofree int *edges = gst_nn_mask_new_edges(mask), *old_edges = gst_nn_mask_new_edges(old);
    /* More would take a neighbour for the one that has gone. */
    double moved = CLAMP(GST_NN_UNSEEN_SPEED * (found->found_at - earlier->found_at), 0, 0.5);
    int reach = (int)ceil((OUTLINE_TOLERANCE + moved) * earlier->size);
    for (int i = 0; i < SAMPLED_LINES; i++) {
        int row = sampled_line(old->bounds.y, old->bounds.height, i);
        for (size_t k = 0, count = gst_nn_mask_runs(old, FALSE, row, old_edges); k < count; k += 2)
            if (!is_near_run(mask, row, old_edges[k], old_edges[k + 1], reach, edges))
                return FALSE;
    }
    return TRUE;
}

/* How well two objects match, or 0 if they may be different ones. */
static double likeness(const GstNnObject *found, const GstNnObject *earlier)
{
    if (found->box.width * MOST_SHRINKAGE < earlier->box.width ||
        found->box.height * MOST_SHRINKAGE < earlier->box.height || is_segment(earlier) ||
        !g_str_equal(found->class.label, earlier->class.label))
        return 0;
    gint64 track = gst_nn_object_get_track(found);
    double iou = gst_nn_box_iou(found->box, earlier->box);
    if (track >= 0 && track == gst_nn_object_get_track(earlier))
        return 1 + iou;
    return iou >= LEAST_IOU ? iou : 0;
}

/* An object replaces one earlier sighting at most, so whoever has walked behind it stays held. */
static void remove_replaced(GArray *earlier, const GstNnSighting *found)
{
    double best_likeness = 0;
    guint best = 0;
    for (guint i = earlier->len; i-- > 0;) {
        const GstNnSighting *other = &g_array_index(earlier, GstNnSighting, i);
        if (!is_segment(found->object)) {
            double alike = likeness(found->object, other->object);
            best = alike > best_likeness ? i : best;
            best_likeness = MAX(best_likeness, alike);
        } else if (is_segment(other->object) &&
                   g_str_equal(found->object->class.label, other->object->class.label) &&
                   segment_covers(found, other)) {
            g_array_remove_index_fast(earlier, i);
        }
    }
    if (best_likeness > 0)
        g_array_remove_index_fast(earlier, best);
}

static void rescale(GArray *list, NnRect from, NnRect to)
{
    const NnCoordinateMap map =
        gst_nn_map_between(gst_nn_box_of_rect(from), gst_nn_box_of_rect(to));
    for (guint i = list->len; i-- > 0;) {
        GstNnSighting *sighting = &g_array_index(list, GstNnSighting, i);
        if (gst_nn_object_move(gst_nn_object_make_writable((gpointer *)&sighting->object), &map,
                               to))
            sighting->size = measure(sighting->object);
        else
            g_array_remove_index_fast(list, i);
    }
}

static void clear_sighting(gpointer sighting)
{
    gst_nn_object_unref(((GstNnSighting *)sighting)->object);
}

static GArray *new_list(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(GstNnSighting));
    g_array_set_clear_func(list, clear_sighting);
    return list;
}

void gst_nn_sightings_update(GstNnSightings *sightings, const GstNnResults *results, double now,
                             double hold)
{
    g_autoptr(GArray) earlier = sightings->list ? sightings->list : new_list();
    if (!gst_nn_rect_equal(sightings->frame, results->frame))
        rescale(earlier, sightings->frame, results->frame);
    sightings->frame = results->frame;
    GArray *list = sightings->list = new_list();
    add_found(list, results->objects, results, now);
    add_found(list, results->segments, results, now);
    const guint n_found = sightings->n_current = list->len;
    for (guint i = 0; i < n_found; i++)
        remove_replaced(earlier, &g_array_index(list, GstNnSighting, i));

    for (guint i = 0; i < earlier->len; i++) {
        GstNnSighting lost = g_array_index(earlier, GstNnSighting, i);
        if (now - lost.found_at > hold + TIME_TOLERANCE)
            continue;
        if (list->len - n_found == MAX_LOST) {
            sightings->has_overflowed = TRUE;
            sightings->overflowed_at = now;
            break;
        }
        gst_nn_object_ref(lost.object);
        g_array_append_val(list, lost);
    }
    sightings->has_overflowed &= now - sightings->overflowed_at <= hold;
}

void gst_nn_sightings_clear(GstNnSightings *sightings)
{
    g_clear_pointer(&sightings->list, g_array_unref);
    *sightings = (GstNnSightings){0};
}
