// SPDX-License-Identifier: LGPL-2.1-or-later
/* Taking two objects for one uncovers the first, while the reverse only hides more. So an earlier
 * sighting is let go only for one that is clearly the same, and about as large. */
#include "gst/elements/blur/sightings.h"

#include <math.h>

#include "gst/elements/blur/segments.h"

#define LEAST_IOU 0.3
/* A box that has shrunk by more may have lost the head. The default margin makes up for this much.
 */
#define MOST_SHRINKAGE 1.4
/* How far a mask's outline may be off, as a fraction of its size. The default margin is as much. */
#define OUTLINE_TOLERANCE 0.2
#define MAX_LOST 1024
#define TIME_TOLERANCE 1e-6

/* Also true of a lost piece of a segment, which has only a box. */
static gboolean is_segment(const GstNnObject *object)
{
    return object->id < 0;
}

static const GstNnMask *mask_of(const GstNnObject *object)
{
    return gst_nn_object_get(object, &gst_nn_mask_kind);
}

/* A mask may have lost its object's head, or be empty, as a small object's often is. */
static gboolean reaches_every_side(const GstNnMask *mask, GstNnBox box, double reach)
{
    const NnRect extent = gst_nn_segment_extent(mask);
    return extent.width && extent.x - reach <= box.x && extent.y - reach <= box.y &&
           extent.x + extent.width + reach >= box.x + box.width &&
           extent.y + extent.height + reach >= box.y + box.height;
}

static void measure(GstNnSighting *sighting)
{
    const GstNnObject *object = sighting->object;
    const GstNnMask *mask = mask_of(object);
    sighting->size = is_segment(object) && mask ? gst_nn_segment_thickness(mask)
                                                : MIN(object->box.width, object->box.height);
    sighting->mask =
        mask && (is_segment(object) ||
                 reaches_every_side(mask, object->box, OUTLINE_TOLERANCE * sighting->size))
            ? mask
            : NULL;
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

static void add_sighting(GArray *list, GstNnObject *object, double found_at)
{
    GstNnSighting sighting = {gst_nn_object_ref(object), found_at};
    measure(&sighting);
    g_array_append_val(list, sighting);
}

static void add_found(GArray *list, GstNnObject *object, const GstNnResults *results, double now)
{
    add_sighting(list, object, now - (double)age_of(object, results) / GST_SECOND);
}

/* One of the people in a segment may drop out of it. So an earlier segment is replaced, except for
 * a box around each piece that has gone. */
static void replace_segments(GArray *earlier, const GstNnSighting *found)
{
    const GstNnMask *mask = mask_of(found->object);
    for (guint i = earlier->len; mask && i-- > 0;) {
        const GstNnSighting old = g_array_index(earlier, GstNnSighting, i);
        const GstNnClass *class = &old.object->class;
        if (!is_segment(old.object) || !g_str_equal(class->label, found->object->class.label))
            continue;
        /* With more, a neighbour would be taken for the one that has gone. */
        double moved = CLAMP(GST_NN_UNSEEN_SPEED * (found->found_at - old.found_at), 0, 0.5);
        int reach = (int)ceil((OUTLINE_TOLERANCE + moved) * old.size);
        if (!mask_of(old.object)) {
            if (gst_nn_segment_covers(mask, gst_nn_box_to_pixels(old.object->box), reach))
                g_array_remove_index_fast(earlier, i);
            continue;
        }
        g_autoptr(GArray) pieces =
            gst_nn_segment_find_lost_pieces(mask, mask_of(old.object), reach);
        for (guint k = 0; k < pieces->len; k++) {
            g_autoptr(GstNnObject) piece = gst_nn_object_new(class->label, class->number, NAN);
            piece->box = gst_nn_box_of_rect(g_array_index(pieces, NnRect, k));
            add_sighting(earlier, piece, old.found_at);
        }
        g_array_remove_index_fast(earlier, i);
    }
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
static void replace_object(GArray *earlier, const GstNnObject *found)
{
    double best_likeness = 0;
    guint best = 0;
    for (guint i = 0; i < earlier->len; i++) {
        double alike = likeness(found, g_array_index(earlier, GstNnSighting, i).object);
        best = alike > best_likeness ? i : best;
        best_likeness = MAX(best_likeness, alike);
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
            measure(sighting);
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

void gst_nn_sightings_update(GstNnSightings *sightings, const GstNnResults *results,
                             const GstNnTargets *targets, gboolean labels_are_certain, double now,
                             double hold)
{
    g_autoptr(GArray) earlier = sightings->list ? sightings->list : new_list();
    if (!gst_nn_rect_equal(sightings->frame, results->frame))
        rescale(earlier, sightings->frame, results->frame);
    sightings->frame = results->frame;
    GArray *list = sightings->list = new_list();
    for (guint i = 0; i < results->objects->len; i++) {
        add_found(list, results->objects->pdata[i], results, now);
        replace_object(earlier, results->objects->pdata[i]);
    }
    for (guint i = 0; i < results->segments->len; i++) {
        if (labels_are_certain && !gst_nn_targets_include(targets, results->segments->pdata[i]))
            continue;
        add_found(list, results->segments->pdata[i], results, now);
        replace_segments(earlier, &g_array_index(list, GstNnSighting, list->len - 1));
    }
    sightings->n_current = list->len;
    for (guint i = 0; i < results->withdrawn->len; i++) {
        add_found(list, results->withdrawn->pdata[i], results, now);
        replace_object(earlier, results->withdrawn->pdata[i]);
        g_array_index(list, GstNnSighting, list->len - 1).may_hold_target =
            gst_nn_targets_may_be_in_withdrawn(targets, results);
    }
    const guint n_found = list->len;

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
