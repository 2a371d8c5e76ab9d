// SPDX-License-Identifier: LGPL-2.1-or-later
/* A line or a zone, with its name and counts. It is a part of the frame, so that it follows the
 * pixels and can be drawn. */
#include <string.h>

#include "gst/nn/results/part.h"

GBytes *gst_nn_figure_new(const GstNnFigure *figure, const NnCoordinateMap *map)
{
    /* The points and the texts follow the figure, in the same block. */
    gsize count = figure->n_points;
    gsize offset = GST_ROUND_UP_8(sizeof *figure);
    char *block = g_malloc(offset + count * sizeof(GstNnPoint) + strlen(figure->name) +
                           strlen(figure->caption) + 2);
    GstNnPoint *points = (gpointer)(block + offset);
    char *name = (char *)(points + count), *caption = g_stpcpy(name, figure->name) + 1;
    g_stpcpy(caption, figure->caption);
    /* A mirror swaps right and left, so a line is reversed to keep its `in` side. */
    gboolean is_mirrored = map->xx * map->yy < map->xy * map->yx;
    for (gsize i = 0; i < count; i++)
        points[is_mirrored ? count - 1 - i : i] =
            gst_nn_map_point(map, figure->points[i].x, figure->points[i].y);
    *(GstNnFigure *)(gpointer)block = (GstNnFigure){name, caption, points, count};
    return g_bytes_new_with_free_func(block, sizeof *figure, g_free, block);
}

static GBytes *move(GBytes *value, const NnCoordinateMap *map, NnRect visible)
{
    return gst_nn_figure_new(g_bytes_get_data(value, NULL), map);
}

/* The frame's counts say all that a reader needs. */
static void print(const GstNnPart *part, GstNnJsonWriter *writer, cJSON *object)
{
}

static void describe(const GstNnPart *part, GstStructure *structure)
{
}

const GstNnPartKind gst_nn_figure_kind = {
    .succession = GST_NN_PART_ACCUMULATES,
    .move = move,
    .print = print,
    .describe = describe,
};
