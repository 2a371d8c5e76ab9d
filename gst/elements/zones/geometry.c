// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/zones/geometry.h"

#include <math.h>

/* The hysteresis, as fractions of the box. Less counts a box that jitters twice, and more misses
 * people who turn back just past a line. */
#define JITTER_PER_WIDTH 0.2
#define JITTER_PER_HEIGHT 0.15
/* Keeps an object on the picture's edge inside a zone that runs along that edge. */
#define INSET 1e-9

GstNnPosition gst_nn_position_of(GstNnBox box, gboolean uses_center)
{
    double x = box.x + box.width / 2, y = box.y + (uses_center ? box.height / 2 : box.height);
    return (GstNnPosition){.anchor = {CLAMP(x, INSET, 1 - INSET), CLAMP(y, INSET, 1 - INSET)},
                           .jitter = {MAX(JITTER_PER_WIDTH * box.width, INSET),
                                      MAX(JITTER_PER_HEIGHT * box.height, INSET)}};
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

/* From the anchor, in units of its jitter. */
static GstNnPoint relative_to(const GstNnPosition *position, GstNnPoint point)
{
    return (GstNnPoint){(point.x - position->anchor.x) / position->jitter.x,
                        (point.y - position->anchor.y) / position->jitter.y};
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

/* There may be no room to get that far before the picture's edge, so half the way there will do. */
static gboolean is_cleared(const GstNnPosition *position, GstNnPoint nearest)
{
    double x = position->anchor.x - nearest.x * position->jitter.x,
           y = position->anchor.y - nearest.y * position->jitter.y;
    return hypot(nearest.x, nearest.y) >= 1 || x < 0 || x > 1 || y < 0 || y > 1;
}

gboolean gst_nn_line_is_cleared(const GstNnPoint ends[2], const GstNnPosition *position)
{
    return is_cleared(position, find_nearest(position, ends[0], ends[1], TRUE));
}

gboolean gst_nn_polygon_is_cleared(const GstNnPoint *corners, gsize n_corners,
                                   const GstNnPosition *position)
{
    for (gsize i = 0; i < n_corners; i++) {
        GstNnPoint nearest =
            find_nearest(position, corners[i], corners[(i + 1) % n_corners], FALSE);
        if (!is_cleared(position, nearest))
            return FALSE;
    }
    return TRUE;
}
