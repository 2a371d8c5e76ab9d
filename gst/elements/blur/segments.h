// SPDX-License-Identifier: LGPL-2.1-or-later
/* A segment holds all the objects of its class, so its box says little about any one of them. These
 * look at its mask, on a sample of its rows and columns. */
#pragma once

#include "gst/nn/results/mask.h"

/* The shorter of its longest run in a row and its longest in a column. */
int gst_nn_segment_thickness(const GstNnMask *mask);

/* The rectangle around what it covers, which has no width if that is nothing. */
NnRect gst_nn_segment_extent(const GstNnMask *mask);

/* Whether the mask comes within about `reach` pixels of all of the rectangle. */
gboolean gst_nn_segment_covers(const GstNnMask *mask, NnRect rect, int reach);

/* Returns an NnRect around each piece of `earlier` that the mask doesn't cover in that sense. */
GArray *gst_nn_segment_find_lost_pieces(const GstNnMask *mask, const GstNnMask *earlier, int reach);
