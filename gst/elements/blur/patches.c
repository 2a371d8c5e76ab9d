// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/blur/patches.h"

#include <math.h>

#define MAX_CELL_SIDE (1 << 15)

/* Cells grow with the object, so a face is as unreadable near the camera as far from it. Their
 * sides are powers of two on one grid, so a box that jitters shows no new means of a still face.
 * The longer side counts too, for a line of text, or a face that the frame's edge cuts. */
static int cell_side_for(GstNnBox box, int cells)
{
    double least = MAX(MIN(box.width, box.height), MAX(box.width, box.height) / 2) / cells;
    int side = NN_MIN_HIDING_CELL;
    while (side < least && side < MAX_CELL_SIDE)
        side *= 2;
    return side;
}

static NnRect bounds_of(const NnCoverage *coverage)
{
    return (NnRect){0, 0, coverage->width, coverage->height};
}

static void add_mask(NnCoverage *coverage, const GstNnMask *mask, double radius)
{
    g_autofree int *edges = gst_nn_mask_new_edges(mask);
    int whole_radius = (int)MIN(ceil(radius), MAX(coverage->width, coverage->height));
    for (guint i = 0; i < mask->n_layers; i++)
        nn_coverage_add_mask(coverage, &mask->layers[i].mask, whole_radius, edges);
}

static void add_widened(NnCoverage *coverage, const GstNnPatch *patch, double margin)
{
    const GstNnSighting *sighting = patch->sighting;
    const GstNnBox box = sighting->object->box;
    double growth = GST_NN_UNSEEN_SPEED * patch->age * sighting->size;
    if (sighting->mask) {
        add_mask(coverage, sighting->mask, margin * sighting->size + growth);
        return;
    }
    double across = margin * box.width + growth, down = margin * box.height + growth;
    nn_coverage_add_rect(coverage, nn_clip(bounds_of(coverage), floor(box.x - across),
                                           floor(box.y - down), ceil(box.x + box.width + across),
                                           ceil(box.y + box.height + down)));
}

static void add_exact(NnCoverage *coverage, const GstNnObject *object)
{
    const GstNnMask *mask = gst_nn_object_get(object, &gst_nn_mask_kind);
    if (mask)
        add_mask(coverage, mask, 0);
    else
        nn_coverage_add_rect(coverage, gst_nn_box_round(object->box, bounds_of(coverage)));
}

static NnStatus hide_coverage(GstNnPatcher *patcher, const NnPicture *picture, NnHideMode mode,
                              int cell_side, NnError *error)
{
    NnCoverage *coverage = &patcher->coverage;
    NN_TRY(nn_coverage_list(coverage, error));
    return nn_hider_hide(&patcher->hider, picture, coverage->rects, coverage->n_rects, mode,
                         cell_side, error);
}

static NnStatus hide_all_but(GstNnPatcher *patcher, const NnPicture *picture,
                             const GstNnHidingStyle *style, const GstNnPatch *patches,
                             guint n_patches, NnError *error)
{
    NnCoverage *coverage = &patcher->coverage;
    NN_TRY(nn_coverage_reset(coverage, picture->width, picture->height, error));
    for (guint i = 0; i < n_patches; i++)
        add_exact(coverage, patches[i].sighting->object);
    nn_coverage_invert(coverage);
    return hide_coverage(patcher, picture, style->mode,
                         cell_side_for(gst_nn_box_of_rect(bounds_of(coverage)), style->cells),
                         error);
}

static int cell_side_of(const GstNnPatch *patch, const GstNnHidingStyle *style)
{
    return style->mode == NN_HIDE_FILL ? MAX_CELL_SIDE
                                       : cell_side_for(patch->sighting->object->box, style->cells);
}

NnStatus gst_nn_patcher_hide(GstNnPatcher *patcher, const NnPicture *picture,
                             const GstNnHidingStyle *style, const GstNnPatch *patches,
                             guint n_patches, NnError *error)
{
    if (style->inverts)
        return hide_all_but(patcher, picture, style, patches, n_patches, error);
    int sides = 0; /* Each is a bit. */
    for (guint i = 0; i < n_patches; i++)
        sides |= cell_side_of(&patches[i], style);
    /* Where objects overlap, the largest cells come last and stay. */
    for (int side = NN_MIN_HIDING_CELL; side <= sides; side *= 2) {
        if (!(sides & side))
            continue;
        NN_TRY(nn_coverage_reset(&patcher->coverage, picture->width, picture->height, error));
        for (guint i = 0; i < n_patches; i++)
            if (cell_side_of(&patches[i], style) == side)
                add_widened(&patcher->coverage, &patches[i], style->margin);
        NN_TRY(hide_coverage(patcher, picture, style->mode, side, error));
    }
    return NN_OK;
}

void gst_nn_patcher_clear(GstNnPatcher *patcher)
{
    nn_coverage_clear(&patcher->coverage);
    nn_hider_clear(&patcher->hider);
}
