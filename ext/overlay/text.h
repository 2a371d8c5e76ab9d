// SPDX-License-Identifier: LGPL-2.1-or-later
/* Renders text, and keeps what it has rendered. */
#pragma once

#include <cairo.h>
#include <glib.h>

typedef struct GstNnTextCache GstNnTextCache;

GstNnTextCache *gst_nn_text_cache_new(double font_pixels);
void gst_nn_text_cache_free(GstNnTextCache *cache);

/* The first character that no font has had a glyph for, or 0. */
gunichar gst_nn_text_cache_get_missing(const GstNnTextCache *cache);

/* A new reference to an A8 image of one line. The text is any bytes, and never markup. The font
 * shrinks in a few steps towards `max_pixels`, as far as it stays legible. */
cairo_surface_t *gst_nn_text_cache_get(GstNnTextCache *cache, const char *text, double max_pixels);
