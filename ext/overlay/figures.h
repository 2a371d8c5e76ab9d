// SPDX-License-Identifier: LGPL-2.1-or-later
/* Draws the lines and zones of nnzones, with their names and counts. */
#pragma once

#include "ext/overlay/captions.h"

/* Adds a block of captions for each. Returns what those refer to, which must outlast them. */
GPtrArray *gst_nn_caption_figures(GstNnCaptions *captions, NnRect bounds,
                                  const GstNnResults *results);
void gst_nn_draw_figures(GstNnCanvas *canvas, const GstNnStyle *style, const GstNnResults *results);
