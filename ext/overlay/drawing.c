// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ext/overlay/drawing.h"

#include "ext/overlay/captions.h"
#include "ext/overlay/figures.h"
#include "ext/overlay/shapes.h"
#include "ext/overlay/skeletons.h"

#define MASK_OPACITY 115
#define LEAST_KEYPOINT_SCORE 0.3F
/* With more, as in a face mesh, dots of the usual size would merge. */
#define MOST_LARGE_DOTS 50

/* From the bottom up, so that no mask dims a line and no line crosses a label. */
typedef enum { MASKS, OUTLINES, KEYPOINTS, CAPTIONS, N_LAYERS } Layer;

/* Each kind of part draws itself once for each layer, and only that layer's strokes count. */
typedef struct {
    GstNnPainter parent;
    GstNnCanvas *canvas;
    const GstNnStyle *style;
    GstNnCaptions *captions;
    Layer layer;
    GstNnColor color;
} Painter;

static void paint_mask(GstNnPainter *painter, const GstNnMask *mask)
{
    const Painter *self = (Painter *)painter;
    GstNnColor color = self->color;
    color.opacity = MASK_OPACITY;
    if (self->layer == MASKS)
        gst_nn_draw_mask(self->canvas, mask, color);
}

static void paint_polygon(GstNnPainter *painter, const GstNnPoint *corners, gsize n_corners)
{
    const Painter *self = (Painter *)painter;
    for (gsize i = 0; i < n_corners && self->layer == OUTLINES; i++)
        gst_nn_draw_line(self->canvas, corners[i], corners[(i + 1) % n_corners],
                         self->style->thickness, self->color);
}

static void paint_keypoints(GstNnPainter *painter, const float *triples, gsize n_keypoints)
{
    const Painter *self = (Painter *)painter;
    const int thickness = self->style->thickness;
    if (self->layer != KEYPOINTS)
        return;
    GstNnSkeleton skeleton = gst_nn_skeleton_for(n_keypoints);
    for (size_t i = 0; i < skeleton.n_bones; i++) {
        const float *from = triples + 3 * skeleton.bones[i][0],
                    *to = triples + 3 * skeleton.bones[i][1];
        if (from[2] >= LEAST_KEYPOINT_SCORE && to[2] >= LEAST_KEYPOINT_SCORE)
            gst_nn_draw_line(self->canvas, (GstNnPoint){from[0], from[1]},
                             (GstNnPoint){to[0], to[1]}, thickness, self->color);
    }
    gboolean is_large = skeleton.n_keypoints <= MOST_LARGE_DOTS;
    for (const float *point = triples; point < triples + 3 * n_keypoints; point += 3) {
        GstNnPoint center = {point[0], point[1]};
        if (point[2] < LEAST_KEYPOINT_SCORE)
            continue;
        gst_nn_draw_line(self->canvas, center, center, thickness * (is_large ? 3 : 0.75),
                         self->color);
        if (is_large)
            gst_nn_draw_line(self->canvas, center, center, thickness * 1.5,
                             gst_nn_ink_on(self->color));
    }
}

static void paint_caption(GstNnPainter *painter, const GstNnClass *class)
{
    const Painter *self = (Painter *)painter;
    if (self->layer == CAPTIONS)
        gst_nn_captions_add_line(self->captions, class);
}

static void paint_box(const Painter *self, NnRect box)
{
    int across = MIN(self->style->thickness, box.width),
        down = MIN(self->style->thickness, box.height);
    const NnRect edges[] = {{box.x, box.y, box.width, down},
                            {box.x, box.y + box.height - down, box.width, down},
                            {box.x, box.y, across, box.height},
                            {box.x + box.width - across, box.y, across, box.height}};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
        gst_nn_draw_rectangle(self->canvas, edges[i], self->color);
}

static void paint_parts(Painter *self, const GstNnObject *object)
{
    self->color = gst_nn_object_color(object);
    for (const GstNnPart *part = object->parts; part < object->parts + object->n_parts; part++)
        if (part->kind->draw && !gst_nn_object_has_superseded(object, part))
            part->kind->draw(part, &self->parent);
}

static void paint_object(Painter *self, const GstNnObject *object)
{
    NnRect box = gst_nn_rect_intersect(self->canvas->bounds, gst_nn_box_to_pixels(object->box));
    if (!box.width)
        return;
    if (self->layer == CAPTIONS)
        gst_nn_captions_start_block(self->captions, object);
    paint_parts(self, object);
    if (self->layer == OUTLINES && !gst_nn_object_find_part(object, &gst_nn_rotated_box_kind))
        paint_box(self, box);
}

gboolean gst_nn_results_are_visible(const GstNnResults *results)
{
    return results->objects->len || results->segments->len ||
           gst_nn_object_find_part(results->whole, &gst_nn_classes_kind) ||
           gst_nn_object_find_part(results->whole, &gst_nn_text_kind) ||
           gst_nn_object_find_part(results->whole, &gst_nn_figure_kind);
}

void gst_nn_draw_results(GstNnCanvas *canvas, const GstNnStyle *style, const GstNnResults *results)
{
    Painter painter = {.parent = {paint_mask, paint_polygon, paint_keypoints, paint_caption},
                       .canvas = canvas,
                       .style = style,
                       .captions = gst_nn_captions_new(canvas, style)};
    /* The frame's own classes, and then a legend of its segments. */
    gst_nn_captions_start_block(painter.captions, NULL);
    g_autoptr(GPtrArray) figure_labels =
        g_ptr_array_new_with_free_func((GDestroyNotify)gst_nn_object_unref);
    for (; painter.layer < N_LAYERS; painter.layer++) {
        paint_parts(&painter, results->whole);
        for (guint i = 0; i < results->segments->len; i++) {
            const GstNnObject *segment = results->segments->pdata[i];
            if (gst_nn_class_is_background(&segment->class))
                continue;
            paint_parts(&painter, segment);
            paint_caption(&painter.parent, &segment->class);
        }
        if (painter.layer == OUTLINES)
            gst_nn_draw_figures(canvas, style, results);
        if (painter.layer == CAPTIONS)
            gst_nn_caption_figures(painter.captions, canvas->bounds, results, figure_labels);
        for (guint i = 0; i < results->objects->len; i++)
            paint_object(&painter, results->objects->pdata[i]);
    }
    gst_nn_captions_finish(painter.captions);
}
