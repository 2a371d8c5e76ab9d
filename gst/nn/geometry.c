// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/geometry.h"

#include <string.h>

typedef struct {
    const char *name;
    size_t offset;
    gint quark; /* Atomic. It is 0 until first used. */
} Field;

static Field matrix_fields[] = {
    {"xx", offsetof(GstNnGeometry, xx)}, {"xy", offsetof(GstNnGeometry, xy)},
    {"x0", offsetof(GstNnGeometry, x0)}, {"yx", offsetof(GstNnGeometry, yx)},
    {"yy", offsetof(GstNnGeometry, yy)}, {"y0", offsetof(GstNnGeometry, y0)},
};

static Field size_fields[] = {
    {"tensor-width", offsetof(GstNnGeometry, tensor_width)},
    {"tensor-height", offsetof(GstNnGeometry, tensor_height)},
    {"frame-width", offsetof(GstNnGeometry, frame_width)},
    {"frame-height", offsetof(GstNnGeometry, frame_height)},
    {"content-x", offsetof(GstNnGeometry, content_x)},
    {"content-y", offsetof(GstNnGeometry, content_y)},
    {"content-width", offsetof(GstNnGeometry, content_width)},
    {"content-height", offsetof(GstNnGeometry, content_height)},
};

static Field region_fields[] = {
    {"region-id", offsetof(GstNnGeometry, region_id)},
    {"region-index", offsetof(GstNnGeometry, region_index)},
    {"region-count", offsetof(GstNnGeometry, region_count)},
};

static Field tile_fields[] = {
    {"tile-index", offsetof(GstNnGeometry, tile_index)},
    {"tile-count", offsetof(GstNnGeometry, tile_count)},
};

static GstNnGeometry *geometry_copy(const GstNnGeometry *geometry)
{
    GstNnGeometry *copy = g_new(GstNnGeometry, 1);
    *copy = *geometry;
    return copy;
}

G_DEFINE_BOXED_TYPE(GstNnGeometry, gst_nn_geometry, geometry_copy, g_free)

static gboolean copy_field(GQuark name, const GValue *value, gpointer structure)
{
    gst_structure_id_set_value(structure, name, value);
    return TRUE;
}

/* The meta describes nnconvert's output whatever became of the data, so every transform copies. */
static gboolean transform_meta(GstBuffer *to, GstCustomMeta *meta, GstBuffer *from, GQuark type,
                               gpointer data, gpointer user_data)
{
    if (to != from)
        gst_structure_foreach(gst_custom_meta_get_structure(meta), copy_field,
                              gst_nn_buffer_add_geometry_meta(to));
    return TRUE;
}

static void register_meta(void)
{
    static gsize registered;
    static const gchar *no_tags[] = {NULL};

    if (g_once_init_enter(&registered)) {
        gst_meta_register_custom(GST_NN_GEOMETRY_META_NAME, no_tags, transform_meta, NULL, NULL);
        g_once_init_leave(&registered, 1);
    }
}

static GstStructure *find_meta(GstBuffer *buffer)
{
    register_meta();
    GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, GST_NN_GEOMETRY_META_NAME);
    return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

/**
 * gst_nn_buffer_get_geometry_meta:
 * @buffer: a buffer
 *
 * Returns: (transfer none) (nullable): the structure of the buffer's geometry meta, if it has one
 */
const GstStructure *gst_nn_buffer_get_geometry_meta(GstBuffer *buffer)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer), NULL);
    return find_meta(buffer);
}

/**
 * gst_nn_buffer_add_geometry_meta:
 * @buffer: a writable buffer
 *
 * Gives @buffer an empty geometry meta, in place of any that it had.
 *
 * Returns: (transfer none): the meta's structure, to fill with gst_nn_geometry_to_structure()
 */
GstStructure *gst_nn_buffer_add_geometry_meta(GstBuffer *buffer)
{
    g_return_val_if_fail(gst_buffer_is_writable(buffer), NULL);

    GstStructure *structure = find_meta(buffer);
    if (!structure)
        return gst_custom_meta_get_structure(
            gst_buffer_add_custom_meta(buffer, GST_NN_GEOMETRY_META_NAME));
    gst_structure_remove_all_fields(structure);
    return structure;
}

/* Every tensor's fields are written and read, and looking their names up was most of that work. */
static GQuark quark_of(Field *field)
{
    GQuark quark = g_atomic_int_get(&field->quark);
    if (!quark) {
        quark = g_quark_from_static_string(field->name);
        g_atomic_int_set(&field->quark, quark);
    }
    return quark;
}

/* `type` is G_TYPE_DOUBLE or G_TYPE_INT. */
static gboolean get_fields(const GstStructure *structure, GType type, Field *fields, size_t count,
                           GstNnGeometry *geometry)
{
    for (Field *field = fields; field < fields + count; field++) {
        const GValue *value = gst_structure_id_get_value(structure, quark_of(field));
        if (!value || G_VALUE_TYPE(value) != type)
            return FALSE;
        if (type == G_TYPE_DOUBLE)
            G_STRUCT_MEMBER(gdouble, geometry, field->offset) = g_value_get_double(value);
        else
            G_STRUCT_MEMBER(gint, geometry, field->offset) = g_value_get_int(value);
    }
    return TRUE;
}

/* Reads integer fields that only some geometries have, if the last of them is there. */
static gboolean get_optional_fields(const GstStructure *structure, Field *fields, size_t count,
                                    GstNnGeometry *geometry)
{
    return !gst_structure_id_get_value(structure, quark_of(&fields[count - 1])) ||
           get_fields(structure, G_TYPE_INT, fields, count, geometry);
}

static void set_fields(GstStructure *structure, GType type, Field *fields, size_t count,
                       const GstNnGeometry *geometry)
{
    for (Field *field = fields; field < fields + count; field++) {
        GValue value = G_VALUE_INIT;
        g_value_init(&value, type);
        if (type == G_TYPE_DOUBLE)
            g_value_set_double(&value, G_STRUCT_MEMBER(gdouble, geometry, field->offset));
        else
            g_value_set_int(&value, G_STRUCT_MEMBER(gint, geometry, field->offset));
        gst_structure_id_take_value(structure, quark_of(field), &value);
    }
}

/**
 * gst_nn_geometry_from_structure:
 * @geometry: (out caller-allocates): the result
 * @structure: a geometry meta's structure, or one slot of a batch's
 *
 * Returns: whether @structure holds a whole geometry
 */
gboolean gst_nn_geometry_from_structure(GstNnGeometry *geometry, const GstStructure *structure)
{
    g_return_val_if_fail(geometry && structure, FALSE);

    memset(geometry, 0, sizeof *geometry);
    return get_fields(structure, G_TYPE_DOUBLE, matrix_fields, G_N_ELEMENTS(matrix_fields),
                      geometry) &&
           get_fields(structure, G_TYPE_INT, size_fields, G_N_ELEMENTS(size_fields), geometry) &&
           get_optional_fields(structure, region_fields, G_N_ELEMENTS(region_fields), geometry) &&
           get_optional_fields(structure, tile_fields, G_N_ELEMENTS(tile_fields), geometry);
}

/**
 * gst_nn_geometry_to_structure:
 * @geometry: a geometry
 * @structure: a writable structure
 *
 * Sets the fields of a geometry meta in @structure, and leaves its other fields as they are.
 */
void gst_nn_geometry_to_structure(const GstNnGeometry *geometry, GstStructure *structure)
{
    g_return_if_fail(geometry && structure);

    set_fields(structure, G_TYPE_DOUBLE, matrix_fields, G_N_ELEMENTS(matrix_fields), geometry);
    set_fields(structure, G_TYPE_INT, size_fields, G_N_ELEMENTS(size_fields), geometry);
    if (geometry->region_count > 0)
        set_fields(structure, G_TYPE_INT, region_fields, G_N_ELEMENTS(region_fields), geometry);
    if (geometry->tile_count > 0)
        set_fields(structure, G_TYPE_INT, tile_fields, G_N_ELEMENTS(tile_fields), geometry);
}

static const GstStructure *find_slot(const GstStructure *meta, guint slot)
{
    if (!gst_structure_has_field(meta, "n-slots"))
        return slot == 0 ? meta : NULL;

    char name[24];
    g_snprintf(name, sizeof name, "slot-%u", slot);
    const GValue *value = gst_structure_get_value(meta, name);
    return value && GST_VALUE_HOLDS_STRUCTURE(value) ? gst_value_get_structure(value) : NULL;
}

/**
 * gst_nn_geometry_from_buffer:
 * @geometry: (out caller-allocates): the result
 * @buffer: a buffer from `nnconvert`, or from an element after it
 * @slot: the index along axis 0 of a batch, or 0 for a buffer that isn't one
 *
 * Returns: %FALSE if @buffer has no geometry meta or no such slot, or if the slot is filler
 */
gboolean gst_nn_geometry_from_buffer(GstNnGeometry *geometry, GstBuffer *buffer, guint slot)
{
    g_return_val_if_fail(geometry && GST_IS_BUFFER(buffer), FALSE);

    const GstStructure *meta = find_meta(buffer);
    const GstStructure *structure = meta ? find_slot(meta, slot) : NULL;
    return structure && gst_nn_geometry_from_structure(geometry, structure);
}

/**
 * gst_nn_geometry_point_to_frame:
 * @geometry: a geometry
 * @x: (inout): a position in the tensor's pixels, which becomes one in the frame's
 * @y: (inout): likewise
 *
 * A point in the padding lands outside the part of the frame that the tensor shows.
 */
void gst_nn_geometry_point_to_frame(const GstNnGeometry *geometry, gdouble *x, gdouble *y)
{
    g_return_if_fail(geometry && x && y);

    gdouble frame_x = geometry->xx * *x + geometry->xy * *y + geometry->x0;
    *y = geometry->yx * *x + geometry->yy * *y + geometry->y0;
    *x = frame_x;
}

/**
 * gst_nn_geometry_box_to_frame:
 * @geometry: a geometry
 * @x1: (inout): the left edge, in the tensor's pixels and then in the frame's
 * @y1: (inout): the top edge
 * @x2: (inout): the right edge
 * @y2: (inout): the bottom edge
 *
 * Clips a box to the tensor's content and takes it back to the frame. The result is the bounds of
 * its four corners, also after a rotation or flip. If a model's boxes run from 0 to 1, multiply
 * them by `tensor_width` and `tensor_height` first.
 */
void gst_nn_geometry_box_to_frame(const GstNnGeometry *geometry, gdouble *x1, gdouble *y1,
                                  gdouble *x2, gdouble *y2)
{
    g_return_if_fail(geometry && x1 && y1 && x2 && y2);

    gdouble right = (gdouble)geometry->content_x + geometry->content_width;
    gdouble bottom = (gdouble)geometry->content_y + geometry->content_height;
    const gdouble across[] = {CLAMP(*x1, geometry->content_x, right),
                              CLAMP(*x2, geometry->content_x, right)};
    const gdouble down[] = {CLAMP(*y1, geometry->content_y, bottom),
                            CLAMP(*y2, geometry->content_y, bottom)};
    for (int corner = 0; corner < 4; corner++) {
        gdouble x = across[corner % 2], y = down[corner / 2];
        gst_nn_geometry_point_to_frame(geometry, &x, &y);
        /* Rounding can leave an edge a hair outside. */
        x = CLAMP(x, 0, geometry->frame_width);
        y = CLAMP(y, 0, geometry->frame_height);
        *x1 = corner ? MIN(*x1, x) : x;
        *y1 = corner ? MIN(*y1, y) : y;
        *x2 = corner ? MAX(*x2, x) : x;
        *y2 = corner ? MAX(*y2, y) : y;
    }
}
