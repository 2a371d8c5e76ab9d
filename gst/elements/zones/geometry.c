// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/zones/geometry.h"

#include <math.h>

/* How far past a line an object must be, in sizes of its box. A zone has all of the same hysteresis
 * on its outside, so that an object can enter a zone that is smaller than itself. */
#define LINE_MARGIN 0.2
#define ZONE_MARGIN (2 * LINE_MARGIN)
/* Keeps an object on the picture's edge inside a zone that runs along that edge. */
#define INSET 1e-9

GstNnPosition gst_nn_position_of(GstNnBox box, gboolean uses_center)
{
    double x = box.x + box.width / 2, y = box.y + (uses_center ? box.height / 2 : box.height);
    return (GstNnPosition){.anchor = {CLAMP(x, INSET, 1 - INSET), CLAMP(y, INSET, 1 - INSET)},
                           .width = MAX(box.width, INSET),
                           .height = MAX(box.height, INSET)};
}

/* Positive if `point` is on the right hand of the way from `from` to `to`, since y points down. */
static double cross_product(GstNnPoint from, GstNnPoint to, GstNnPoint point)
{
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

gboolean gst_nn_line_has_on_right(const GstNnPoint ends[2], GstNnPoint point)
{
    return cross_product(ends[0], ends[1], point) > 0;
}

gboolean gst_nn_line_is_crossed(const GstNnPoint ends[2], GstNnPoint from, GstNnPoint to)
{
    return cross_product(from, to, ends[0]) * cross_product(from, to, ends[1]) <= 0;
}

gboolean gst_nn_polygon_contains(const GstNnPoint *corners, gsize n_corners, GstNnPoint point)
{
    gboolean is_inside = FALSE;
    for (gsize i = 0; i < n_corners; i++) {
        GstNnPoint from = corners[i], to = corners[(i + 1) % n_corners];
        if ((from.y > point.y) != (to.y > point.y) &&
            point.x < from.x + (point.y - from.y) / (to.y - from.y) * (to.x - from.x))
            is_inside = !is_inside;
    }
    return is_inside;
}

/* From the anchor, in sizes of the box. */
static GstNnPoint relative_to(const GstNnPosition *position, GstNnPoint point)
{
    return (GstNnPoint){(point.x - position->anchor.x) / position->width,
                        (point.y - position->anchor.y) / position->height};
}

/* The point of a side that is nearest to the anchor, relative to it. */
static GstNnPoint find_nearest(const GstNnPosition *position, GstNnPoint first, GstNnPoint last,
                               gboolean is_endless)
{
    GstNnPoint from = relative_to(position, first), to = relative_to(position, last);
    double dx = to.x - from.x, dy = to.y - from.y, squared_length = dx * dx + dy * dy;
    double along = squared_length > 0 ? -(from.x * dx + from.y * dy) / squared_length : 0;
    along = is_endless ? along : CLAMP(along, 0, 1);
    return (GstNnPoint){from.x + along * dx, from.y + along * dy};
}

/* There may be no room for the margin before the picture's edge, so half the way there will do. */
static gboolean is_cleared(const GstNnPosition *position, GstNnPoint nearest, double margin)
{
    double x = position->anchor.x - nearest.x * position->width,
           y = position->anchor.y - nearest.y * position->height;
    return hypot(nearest.x, nearest.y) >= margin || x < 0 || x > 1 || y < 0 || y > 1;
}

gboolean gst_nn_line_is_cleared(const GstNnPoint ends[2], const GstNnPosition *position)
{
    return is_cleared(position, find_nearest(position, ends[0], ends[1], TRUE), LINE_MARGIN);
}

gboolean gst_nn_polygon_is_cleared(const GstNnPoint *corners, gsize n_corners,
                                   const GstNnPosition *position)
{
    for (gsize i = 0; i < n_corners; i++) {
        GstNnPoint nearest =
            find_nearest(position, corners[i], corners[(i + 1) % n_corners], FALSE);
        if (!is_cleared(position, nearest, ZONE_MARGIN))
            return FALSE;
    }
    return TRUE;
}
