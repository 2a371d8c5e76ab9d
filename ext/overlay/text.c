// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ext/overlay/text.h"

#include <pango/pangocairo.h>
#include <string.h>

/* More than fit across a frame. */
#define MOST_CHARACTERS 160
/* A thousand labels at 1080p. When it is reached, the cache starts afresh. */
#define MOST_BYTES ((gsize)8 << 20)
#define BYTES_PER_ENTRY 512
#define N_SIZES 8
#define SIZE_STEP 0.8
#define LEAST_PIXELS 10

struct GstNnTextCache {
    PangoLayout *layout;
    PangoFontDescription *font;
    double font_pixels;
    GHashTable *images[N_SIZES]; /* By text, from the largest font down. */
    gsize bytes;
    gunichar missing;
};

GstNnTextCache *gst_nn_text_cache_new(double font_pixels)
{
    /* The default font map belongs to one thread. */
    g_autoptr(PangoFontMap) fonts = pango_cairo_font_map_new();
    PangoContext *context = pango_font_map_create_context(fonts);
    GstNnTextCache *cache = g_new0(GstNnTextCache, 1);
    cache->layout = pango_layout_new(context);
    cache->font = pango_font_description_from_string("Sans Bold");
    cache->font_pixels = font_pixels;
    for (int size = 0; size < N_SIZES; size++)
        cache->images[size] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                    (GDestroyNotify)cairo_surface_destroy);
    pango_layout_set_single_paragraph_mode(cache->layout, TRUE);
    g_object_unref(context);
    return cache;
}

void gst_nn_text_cache_free(GstNnTextCache *cache)
{
    for (int size = 0; size < N_SIZES; size++)
        g_hash_table_unref(cache->images[size]);
    pango_font_description_free(cache->font);
    g_object_unref(cache->layout);
    g_free(cache);
}

/* Pango marks such a glyph, and draws it as a box with the character's number. */
static gunichar find_missing(PangoLayout *layout)
{
    for (const GSList *run = pango_layout_get_line_readonly(layout, 0)->runs; run;
         run = run->next) {
        const PangoGlyphString *glyphs = ((const PangoGlyphItem *)run->data)->glyphs;
        for (int i = 0; i < glyphs->num_glyphs; i++)
            if (glyphs->glyphs[i].glyph & PANGO_GLYPH_UNKNOWN_FLAG)
                return glyphs->glyphs[i].glyph & ~PANGO_GLYPH_UNKNOWN_FLAG;
    }
    return 0;
}

gunichar gst_nn_text_cache_get_missing(const GstNnTextCache *cache)
{
    return cache->missing;
}

static cairo_surface_t *render(PangoLayout *layout, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *end =
        g_utf8_offset_to_pointer(valid, MIN(g_utf8_strlen(valid, -1), MOST_CHARACTERS));
    int width = 0, height = 0;
    pango_layout_set_text(layout, valid, (int)(end - valid));
    pango_layout_get_pixel_size(layout, &width, &height);
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_A8, width, height);
    cairo_t *cairo = cairo_create(image);
    pango_cairo_show_layout(cairo, layout);
    cairo_destroy(cairo);
    cairo_surface_flush(image);
    return image;
}

cairo_surface_t *gst_nn_text_cache_get(GstNnTextCache *cache, const char *text, double max_pixels)
{
    double pixels = cache->font_pixels;
    int size = 0;
    for (; size + 1 < N_SIZES && pixels > max_pixels && pixels * SIZE_STEP >= LEAST_PIXELS; size++)
        pixels *= SIZE_STEP;
    cairo_surface_t *image = g_hash_table_lookup(cache->images[size], text);
    if (image)
        return cairo_surface_reference(image);
    if (cache->bytes > MOST_BYTES) {
        for (int each = 0; each < N_SIZES; each++)
            g_hash_table_remove_all(cache->images[each]);
        cache->bytes = 0;
    }
    pango_font_description_set_absolute_size(cache->font, pixels * PANGO_SCALE);
    pango_layout_set_font_description(cache->layout, cache->font);
    image = render(cache->layout, text);
    cache->missing = cache->missing ? cache->missing : find_missing(cache->layout);
    cache->bytes +=
        (gsize)cairo_image_surface_get_stride(image) * cairo_image_surface_get_height(image) +
        strlen(text) + BYTES_PER_ENTRY;
    g_hash_table_insert(cache->images[size], g_strdup(text), image);
    return cairo_surface_reference(image);
}
