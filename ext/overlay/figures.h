// SPDX-License-Identifier: LGPL-2.1-or-later
/* Draws the lines and zones of nnzones, with their names and counts. */
#pragma once

#include "ext/overlay/captions.h"

/* Adds a block of captions for each. `labels` gets the objects that those refer to, and must
 * outlast them. */
void gst_nn_caption_figures(GstNnCaptions *captions, NnRect bounds, const GstNnResults *results,
                            GPtrArray *labels);
void gst_nn_draw_figures(GstNnCanvas *canvas, const GstNnStyle *style, const GstNnResults *results);
