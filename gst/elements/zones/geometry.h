// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where an object is against a line or a polygon. Positions are fractions of the picture. */
#pragma once

#include "gst/nn/results/shapes.h"

typedef struct {
    GstNnPoint anchor;
    GstNnPoint jitter; /* The half-axes of the ellipse in which the anchor may jitter. */
} GstNnPosition;

/* `box` is in fractions too. The anchor is the middle of its lower edge, or else its centre. */
GstNnPosition gst_nn_position_of(GstNnBox box, gboolean uses_center);

/* Whether the point is on the right hand of the way from ends[0] to ends[1], on the screen. */
gboolean gst_nn_line_has_on_right(const GstNnPoint ends[2], GstNnPoint point);
/* Whether a step from one side of the line to the other passes between its ends. */
gboolean gst_nn_line_is_crossed(const GstNnPoint ends[2], GstNnPoint from, GstNnPoint to);
/* By the even-odd rule. */
gboolean gst_nn_polygon_contains(const GstNnPoint *corners, gsize n_corners, GstNnPoint point);

/* Whether the object is further from it than it may jitter. The line is taken as endless. */
gboolean gst_nn_line_is_cleared(const GstNnPoint ends[2], const GstNnPosition *position);
gboolean gst_nn_polygon_is_cleared(const GstNnPoint *corners, gsize n_corners,
                                   const GstNnPosition *position);
