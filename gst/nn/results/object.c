// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/object.h"

#include <math.h>
#include <string.h>

GstNnClass *gst_nn_class_copy(const GstNnClass *class)
{
    GstNnClass *copy = g_new(GstNnClass, 1);
    *copy =
        (GstNnClass){g_strdup(class->label), class->number, class->score, g_strdup(class->model)};
    return copy;
}

void gst_nn_class_free(GstNnClass *class)
{
    g_free(class->label);
    g_free(class->model);
    g_free(class);
}

gboolean gst_nn_class_equal(const GstNnClass *a, const GstNnClass *b)
{
    return a->number == b->number &&
           (a->score == b->score || (isnan(a->score) && isnan(b->score))) &&
           (a->label == b->label || g_str_equal(a->label, b->label));
}

gboolean gst_nn_class_is_background(const GstNnClass *class)
{
    static const char *const names[] = {"???", "background", "_background_", "__background__"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(class->label, names[i]) == 0)
            return TRUE;
    return class->number == 0 && g_str_equal(class->label, "0");
}

GstNnObject *gst_nn_object_new(const char *label, int class, double score)
{
    GstNnObject *object = g_new(GstNnObject, 1);
    *object = (GstNnObject){.id = -1,
                            .parent = -1,
                            .class = {.label = g_strdup(label), .number = class, .score = score}};
    g_atomic_ref_count_init(&object->n_references);
    return object;
}

static GstNnPart copy_part(const GstNnPart *part)
{
    GstNnPart copy = *part;
    copy.value = g_bytes_ref(part->value);
    copy.model = part->model ? g_ref_string_acquire(part->model) : NULL;
    return copy;
}

static void clear_part(GstNnPart *part)
{
    g_bytes_unref(part->value);
    g_clear_pointer(&part->model, g_ref_string_release);
}

GstNnObject *gst_nn_object_copy(const GstNnObject *object)
{
    GstNnObject *copy =
        gst_nn_object_new(object->class.label, object->class.number, object->class.score);
    copy->id = object->id;
    copy->parent = object->parent;
    copy->box = object->box;
    copy->unclipped = object->unclipped;
    copy->age = object->age;
    copy->lag = object->lag;
    copy->predicted_shift = object->predicted_shift;
    copy->model_id = object->model_id;
    copy->detection_index = object->detection_index;
    copy->n_parts = object->n_parts;
    copy->parts = g_new(GstNnPart, object->n_parts);
    for (guint i = 0; i < object->n_parts; i++)
        copy->parts[i] = copy_part(&object->parts[i]);
    return copy;
}

/**
 * gst_nn_object_unref:
 * @object: (transfer full): an object
 *
 * Releases a reference.
 *
 * Since: 0.2
 */
void gst_nn_object_unref(GstNnObject *object)
{
    if (!g_atomic_ref_count_dec(&object->n_references))
        return;
    for (guint i = 0; i < object->n_parts; i++)
        clear_part(&object->parts[i]);
    g_clear_pointer(&object->all_classes, g_ptr_array_unref);
    g_free(object->parts);
    g_free(object->class.label);
    g_free(object);
}

GstNnObject *gst_nn_object_make_writable(gpointer *slot)
{
    GstNnObject *object = *slot;
    if (g_atomic_ref_count_compare(&object->n_references, 1)) {
        g_clear_pointer(&object->all_classes, g_ptr_array_unref);
        return object;
    }
    *slot = gst_nn_object_copy(object);
    gst_nn_object_unref(object);
    return *slot;
}

void gst_nn_object_remove_part(GstNnObject *object, guint index)
{
    GstNnPart *part = &object->parts[index];
    clear_part(part);
    memmove(part, part + 1, (--object->n_parts - index) * sizeof *part);
}

void gst_nn_object_add_part(GstNnObject *object, const GstNnPart *part)
{
    GstNnPart copy = copy_part(part);
    const GstNnPart *old = gst_nn_object_find_part(object, copy.kind);
    if (old && copy.kind->succession == GST_NN_PART_REPLACES)
        gst_nn_object_remove_part(object, old - object->parts);
    object->parts = g_renew(GstNnPart, object->parts, object->n_parts + 1);
    object->parts[object->n_parts++] = copy;
}

void gst_nn_object_take_part(GstNnObject *object, const GstNnPartKind *kind, GBytes *value,
                             char *model)
{
    if (!value)
        return;
    gst_nn_object_add_part(object, &(GstNnPart){.kind = kind, .value = value, .model = model});
    g_bytes_unref(value);
}

const GstNnPart *gst_nn_object_find_part(const GstNnObject *object, const GstNnPartKind *kind)
{
    for (guint i = object->n_parts; i-- > 0;)
        if (object->parts[i].kind == kind)
            return &object->parts[i];
    return NULL;
}

gconstpointer gst_nn_object_get(const GstNnObject *object, const GstNnPartKind *kind)
{
    const GstNnPart *part = gst_nn_object_find_part(object, kind);
    return part ? g_bytes_get_data(part->value, NULL) : NULL;
}

gboolean gst_nn_object_has_superseded(const GstNnObject *object, const GstNnPart *part)
{
    return part->kind->succession == GST_NN_PART_SUPERSEDES &&
           part != gst_nn_object_find_part(object, part->kind);
}

gboolean gst_nn_object_only_gained_parts(const GstNnObject *object, const GstNnObject *earlier)
{
    if (object->n_parts < earlier->n_parts)
        return FALSE;
    for (guint i = 0; i < earlier->n_parts; i++)
        if (object->parts[i].value != earlier->parts[i].value ||
            gst_nn_object_has_superseded(object, &object->parts[i]) !=
                gst_nn_object_has_superseded(earlier, &earlier->parts[i]))
            return FALSE;
    return TRUE;
}

gboolean gst_nn_object_move_part(GstNnObject *object, guint index, const NnCoordinateMap *map,
                                 NnRect visible)
{
    GstNnPart *part = &object->parts[index];
    if (!part->kind->move)
        return TRUE;
    GBytes *moved = part->kind->move(part->value, map, visible);
    if (!moved) {
        gst_nn_object_remove_part(object, index);
        return FALSE;
    }
    g_bytes_unref(part->value);
    part->value = moved;
    return TRUE;
}

GstNnBox gst_nn_object_get_unclipped_box(const GstNnObject *object, NnRect frame)
{
    GstNnBox clipped = gst_nn_box_intersect(object->unclipped, gst_nn_box_of_rect(frame));
    return gst_nn_box_iou(clipped, object->box) > 0.9999 ? object->unclipped : object->box;
}

GstNnBox gst_nn_object_get_seen_box(const GstNnObject *object, NnRect frame)
{
    GstNnBox box = gst_nn_object_get_unclipped_box(object, frame);
    box.x -= object->predicted_shift.x;
    box.y -= object->predicted_shift.y;
    GstNnBox visible = gst_nn_box_intersect(box, gst_nn_box_of_rect(frame));
    /* It may have been seen outside a crop that came after the tracker. */
    return visible.width > 0 && visible.height > 0 ? visible : box;
}

gboolean gst_nn_object_move(GstNnObject *object, const NnCoordinateMap *map, NnRect visible)
{
    for (guint i = object->n_parts; i-- > 0;)
        gst_nn_object_move_part(object, i, map, visible);
    object->unclipped = gst_nn_box_map(object->unclipped, map);
    const GstNnPoint shift = object->predicted_shift;
    object->predicted_shift =
        (GstNnPoint){map->xx * shift.x + map->xy * shift.y, map->yx * shift.x + map->yy * shift.y};
    GstNnBox moved = gst_nn_box_map(object->box, map);
    object->box = gst_nn_box_intersect(moved, gst_nn_box_of_rect(visible));
    /* An object that has only shrunk below a pixel is still there. */
    return gst_nn_box_round(object->box, visible).width > 0 ||
           gst_nn_box_iou(object->box, moved) > 0.5;
}

void gst_nn_object_join(GstNnObject *object, const GstNnObject *other)
{
    object->box = gst_nn_box_union(object->box, other->box);
    for (guint i = 0; i < other->n_parts; i++) {
        const GstNnPart *added = &other->parts[i];
        GstNnPart *own = (GstNnPart *)gst_nn_object_find_part(object, added->kind);
        if (!own) {
            gst_nn_object_add_part(object, added);
        } else if (own->kind->join) {
            g_autoptr(GBytes) before = own->value;
            own->value = own->kind->join(before, added->value);
        }
    }
}
