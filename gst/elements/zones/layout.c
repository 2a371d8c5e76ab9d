// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/zones/layout.h"

#include <math.h>
#include <string.h>

#include "gst/base/settings/names.h"
#include "gst/base/settings/numbers.h"

/* Each frame costs the product of these and its objects. */
#define MAX_PLACES 256
#define MAX_POINTS 256
#define MAX_NAME_BYTES 256
#define MAX_TEXT_BYTES (1 << 20)

static void clear_place(gpointer place)
{
    g_free(((GstNnPlace *)place)->name);
    g_free(((GstNnPlace *)place)->points);
}

/* False if all the points are in a row. A polygon that crosses itself may have no net area. */
static gboolean has_inside(const GstNnPlace *polygon)
{
    const GstNnPoint *points = polygon->points;
    for (gsize i = 1; i + 1 < polygon->n_points; i++)
        if (fabs((points[i].x - points[0].x) * (points[i + 1].y - points[0].y) -
                 (points[i].y - points[0].y) * (points[i + 1].x - points[0].x)) > 1e-12)
            return TRUE;
    return FALSE;
}

static gboolean runs_along_edge(const GstNnPoint ends[2])
{
    return (ends[0].x == ends[1].x && (ends[0].x == 0 || ends[0].x == 1)) ||
           (ends[0].y == ends[1].y && (ends[0].y == 0 || ends[0].y == 1));
}

static NnStatus check_count(const char *subject, GstNnPlaceType type, size_t count, NnError *error)
{
    if (type == GST_NN_LINE && count != 4)
        return nn_invalid(error,
                          "%s has %zu numbers, and must be two different points: x1,y1,x2,y2",
                          subject, count);
    if (count % 2)
        return nn_invalid(error, "%s has %zu numbers, and must have an x and a y for each point",
                          subject, count);
    if (type != GST_NN_LINE && count < 6)
        return nn_invalid(error, "%s has %zu point%s, and a polygon must have at least three",
                          subject, count / 2, count == 2 ? "" : "s");
    if (count / 2 > MAX_POINTS)
        return nn_fail(error, NN_TOO_LARGE, "%s has %zu points, over the limit of %d", subject,
                       count / 2, MAX_POINTS);
    return NN_OK;
}

/* `subject` names the place in an error. */
static NnStatus parse_points(const char *subject, const char *text, GstNnPlace *place,
                             NnError *error)
{
    g_autofree double *numbers = NULL;
    size_t count = 0;
    NN_TRY(gst_nn_parse_numbers(subject, text, &numbers, &count, error));
    NN_TRY(check_count(subject, place->type, count, error));
    for (size_t i = 0; i < count; i++)
        if (numbers[i] < 0 || numbers[i] > 1)
            return nn_invalid(error,
                              "%s has the position %s, which is outside 0 to 1: positions are "
                              "fractions of the frame's width and height, not pixels",
                              subject,
                              g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){0},
                                              G_ASCII_DTOSTR_BUF_SIZE, "%.9g", numbers[i]));
    place->n_points = count / 2;
    GstNnPoint *points = place->points = g_new0(GstNnPoint, place->n_points);
    for (gsize i = 0; i < place->n_points; i++)
        points[i] = (GstNnPoint){numbers[2 * i], numbers[2 * i + 1]};
    if (place->type == GST_NN_LINE && points[0].x == points[1].x && points[0].y == points[1].y)
        return nn_invalid(error, "%s has no length: it must be two different points", subject);
    if (place->type == GST_NN_LINE && runs_along_edge(points))
        return nn_invalid(error,
                          "%s runs along the frame's edge, so nothing can be seen on its far side: "
                          "move it into the picture",
                          subject);
    if (place->type != GST_NN_LINE && !has_inside(place))
        return nn_invalid(error, "%s has no area: its points are all in a row", subject);
    return NN_OK;
}

static NnStatus add_place(GArray *layout, GstNnPlaceType type, const char *name,
                          const char *subject, const char *points, NnError *error)
{
    if (layout->len == MAX_PLACES)
        return nn_fail(error, NN_TOO_LARGE, "%s is over the limit of %d lines and polygons",
                       subject, MAX_PLACES);
    GstNnPlace place = {.type = type, .name = g_strdup(name)};
    g_array_append_val(layout, place);
    return parse_points(subject, points, &g_array_index(layout, GstNnPlace, layout->len - 1),
                        error);
}

static NnStatus check_name(const GArray *layout, const char *property, const char *name,
                           NnError *error)
{
    if (!g_utf8_validate(name, -1, NULL) || strlen(name) > MAX_NAME_BYTES)
        return nn_invalid(error, "each name in %s must be UTF-8, of at most %d bytes", property,
                          MAX_NAME_BYTES);
    for (guint i = 0; i < layout->len; i++)
        if (g_strcmp0(g_array_index(layout, GstNnPlace, i).name, name) == 0)
            return nn_invalid(
                error, "the name \"%s\" is used twice: each line and zone needs its own", name);
    return NN_OK;
}

static NnStatus add_named(GArray *layout, GstNnPlaceType type, const char *text, NnError *error)
{
    gboolean is_line = type == GST_NN_LINE;
    const char *property = is_line ? "lines" : "zones";
    g_auto(GstNnPairs) pairs = {0};
    NN_TRY(gst_nn_parse_pairs(property, text, ';',
                              is_line ? "NAME=x1,y1,x2,y2;..." : "NAME=x,y,x,y,x,y,...;...", &pairs,
                              error));
    for (size_t i = 0; i < pairs.count; i++) {
        NN_TRY(check_name(layout, property, pairs.keys[i], error));
        g_autofree char *subject =
            g_strdup_printf("the %s \"%s\"", is_line ? "line" : "zone", pairs.keys[i]);
        NN_TRY(add_place(layout, type, pairs.keys[i], subject, pairs.values[i], error));
    }
    return NN_OK;
}

static NnStatus add_ignored(GArray *layout, const char *text, NnError *error)
{
    g_auto(GStrv) polygons = gst_nn_split_names(text, ';');
    for (guint i = 0; polygons[i]; i++) {
        g_autofree char *subject = g_strdup_printf("polygon %u of ignore", i + 1);
        NN_TRY(add_place(layout, GST_NN_IGNORED, NULL, subject, polygons[i], error));
    }
    return NN_OK;
}

static NnStatus check_size(const char *property, const char *text, NnError *error)
{
    if (text && strlen(text) > MAX_TEXT_BYTES)
        return nn_fail(error, NN_TOO_LARGE, "%s is over the limit of %d bytes", property,
                       MAX_TEXT_BYTES);
    return NN_OK;
}

NnStatus gst_nn_layout_parse(const char *lines, const char *zones, const char *ignore,
                             GArray **layout, NnError *error)
{
    NN_TRY(check_size("lines", lines, error));
    NN_TRY(check_size("zones", zones, error));
    NN_TRY(check_size("ignore", ignore, error));
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(GstNnPlace));
    g_array_set_clear_func(places, clear_place);
    NN_TRY(add_named(places, GST_NN_LINE, lines, error));
    NN_TRY(add_named(places, GST_NN_ZONE, zones, error));
    NN_TRY(add_ignored(places, ignore, error));
    *layout = g_steal_pointer(&places);
    return NN_OK;
}
