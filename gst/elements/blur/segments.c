// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/blur/segments.h"

#define SAMPLED_LINES 64

static int line_spacing(NnRect bounds)
{
    return bounds.height / SAMPLED_LINES + 1;
}

static int longest_run(const GstNnMask *mask, gboolean of_columns)
{
    const NnRect bounds = of_columns ? nn_rect_transposed(mask->bounds) : mask->bounds;
    g_autofree int *edges = gst_nn_mask_new_edges(mask);
    int longest = 1;
    for (int line = bounds.y; line < bounds.y + bounds.height; line += line_spacing(bounds))
        for (size_t i = 0, count = gst_nn_mask_runs(mask, of_columns, line, edges); i < count;
             i += 2)
            longest = MAX(longest, edges[i + 1] - edges[i]);
    return longest;
}

int gst_nn_segment_thickness(const GstNnMask *mask)
{
    int across = longest_run(mask, FALSE), down = longest_run(mask, TRUE);
    return MIN(across, down);
}

NnRect gst_nn_segment_extent(const GstNnMask *mask)
{
    const NnRect bounds = mask->bounds;
    g_autofree int *edges = gst_nn_mask_new_edges(mask);
    int left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;
    for (int row = bounds.y; row < bounds.y + bounds.height; row += line_spacing(bounds)) {
        size_t count = gst_nn_mask_runs(mask, FALSE, row, edges);
        if (!count)
            continue;
        left = MIN(left, edges[0]);
        right = MAX(right, edges[count - 1]);
        top = MIN(top, row);
        bottom = row + line_spacing(bounds);
    }
    return bottom ? (NnRect){left, top, right - left, bottom - top} : (NnRect){0};
}

static gboolean covers_run(const GstNnMask *mask, int row, int left, int right, int reach,
                           int *edges)
{
    const int rows[] = {row, row - reach, row + reach, row - reach / 2, row + reach / 2};
    int covered = left;
    for (size_t k = 0; k < G_N_ELEMENTS(rows) && covered < right; k++)
        for (size_t i = 0, count = gst_nn_mask_runs(mask, FALSE, rows[k], edges); i < count; i += 2)
            if (edges[i] - reach <= covered)
                covered = MAX(covered, edges[i + 1] + reach);
    return covered >= right;
}

gboolean gst_nn_segment_covers(const GstNnMask *mask, NnRect rect, int reach)
{
    g_autofree int *edges = gst_nn_mask_new_edges(mask);
    for (int row = rect.y; row < rect.y + rect.height; row += line_spacing(rect))
        if (!covers_run(mask, row, rect.x, rect.x + rect.width, reach, edges))
            return FALSE;
    return TRUE;
}

/* It joins the first piece that it overlaps. */
static void add_piece(GArray *pieces, NnRect added)
{
    for (guint i = 0; i < pieces->len; i++) {
        NnRect *piece = &g_array_index(pieces, NnRect, i);
        if (!gst_nn_rect_intersect(*piece, added).width)
            continue;
        *piece = gst_nn_box_to_pixels(
            gst_nn_box_union(gst_nn_box_of_rect(*piece), gst_nn_box_of_rect(added)));
        return;
    }
    g_array_append_val(pieces, added);
}

GArray *gst_nn_segment_find_lost_pieces(const GstNnMask *mask, const GstNnMask *earlier, int reach)
{
    const NnRect bounds = earlier->bounds;
    const int spacing = line_spacing(bounds);
    g_autofree int *edges = gst_nn_mask_new_edges(mask), *runs = gst_nn_mask_new_edges(earlier);
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(NnRect));
    for (int row = bounds.y; row < bounds.y + bounds.height; row += spacing)
        for (size_t i = 0, count = gst_nn_mask_runs(earlier, FALSE, row, runs); i < count; i += 2)
            if (!covers_run(mask, row, runs[i], runs[i + 1], reach, edges))
                add_piece(pieces,
                          nn_clip(bounds, runs[i], row - spacing, runs[i + 1], row + spacing + 1));
    return pieces;
}
