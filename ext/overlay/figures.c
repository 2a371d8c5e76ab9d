// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ext/overlay/figures.h"

#include <math.h>

#include "ext/overlay/shapes.h"

/* Of the arrow that shows which way is `in`, in thicknesses of a line. */
#define ARROW_LENGTH 10
#define ARROW_HEAD 3

static const GstNnFigure *figure_at(const GstNnResults *results, guint index)
{
    const GstNnPart *part = &results->whole->parts[index];
    return part->kind == &gst_nn_figure_kind ? g_bytes_get_data(part->value, NULL) : NULL;
}

/* The colour comes from the name alone, and so stays when the counts change. */
static GstNnClass class_of(const GstNnFigure *figure, const char *text)
{
    return (GstNnClass){
        .label = (char *)text, .number = (int)(g_str_hash(figure->name) % 255), .score = NAN};
}

static GstNnObject *add_label(GPtrArray *labels, const GstNnFigure *figure, const char *text)
{
    GstNnClass class = class_of(figure, text);
    GstNnObject *label = gst_nn_object_new(class.label, class.number, class.score);
    g_ptr_array_add(labels, label);
    return label;
}

static GstNnPoint highest_point(const GstNnFigure *figure)
{
    GstNnPoint highest = figure->points[0];
    for (const GstNnPoint *point = figure->points; point < figure->points + figure->n_points;
         point++)
        if (point->y < highest.y || (point->y == highest.y && point->x < highest.x))
            highest = *point;
    return highest;
}

void gst_nn_caption_figures(GstNnCaptions *captions, NnRect bounds, const GstNnResults *results,
                            GPtrArray *labels)
{
    for (guint i = 0; i < results->whole->n_parts; i++) {
        const GstNnFigure *figure = figure_at(results, i);
        if (!figure)
            continue;
        GstNnPoint corner = highest_point(figure);
        GstNnObject *name = add_label(labels, figure, figure->name);
        name->box = (GstNnBox){floor(CLAMP(corner.x, 0, bounds.width - 1)),
                               floor(CLAMP(corner.y, 0, bounds.height - 1)), 1, 1};
        gst_nn_captions_start_block(captions, name);
        gst_nn_captions_add_line(captions, &add_label(labels, figure, figure->caption)->class);
    }
}

/* From the middle of the line to its right hand. */
static void draw_arrow(GstNnCanvas *canvas, const GstNnPoint ends[2], int thickness,
                       GstNnColor color)
{
    double scale = thickness / hypot(ends[1].x - ends[0].x, ends[1].y - ends[0].y);
    if (!isfinite(scale))
        return;
    GstNnPoint along = {(ends[1].x - ends[0].x) * scale, (ends[1].y - ends[0].y) * scale};
    GstNnPoint middle = {(ends[0].x + ends[1].x) / 2, (ends[0].y + ends[1].y) / 2};
    GstNnPoint tip = {middle.x - along.y * ARROW_LENGTH, middle.y + along.x * ARROW_LENGTH};
    gst_nn_draw_line(canvas, middle, tip, thickness, color);
    for (int side = -1; side <= 1; side += 2)
        gst_nn_draw_line(canvas, tip,
                         (GstNnPoint){tip.x + (along.y + side * along.x) * ARROW_HEAD,
                                      tip.y + (side * along.y - along.x) * ARROW_HEAD},
                         thickness, color);
}

void gst_nn_draw_figures(GstNnCanvas *canvas, const GstNnStyle *style, const GstNnResults *results)
{
    for (guint i = 0; i < results->whole->n_parts; i++) {
        const GstNnFigure *figure = figure_at(results, i);
        if (!figure)
            continue;
        GstNnClass class = class_of(figure, figure->name);
        GstNnColor color = gst_nn_class_color_of(&class);
        gsize count = figure->n_points;
        for (gsize k = 0; k < (count == 2 ? 1 : count); k++)
            gst_nn_draw_line(canvas, figure->points[k], figure->points[(k + 1) % count],
                             style->thickness, color);
        if (count == 2)
            draw_arrow(canvas, figure->points, style->thickness, color);
    }
}
