// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns sightings into the pixels to hide and the size of their cells, and hides them. */
#pragma once

#include "gst/elements/blur/picture.h"
#include "gst/elements/blur/sightings.h"
#include "nn/blur/coverage.h"

typedef struct {
    NnHideMode mode;
    double margin;
    int cells; /* The most that an object has across its shorter side. */
    gboolean inverts;
} GstNnHidingStyle;

typedef struct {
    const GstNnSighting *sighting;
    double age; /* In seconds. */
} GstNnPatch;

/* Zero-initialize it, and fill in the hider's kernels. */
typedef struct {
    NnCoverage coverage;
    NnHider hider;
} GstNnPatcher;

/* Hides the patches, or all but them if the style inverts. */
NnStatus gst_nn_patcher_hide(GstNnPatcher *patcher, const NnPicture *picture,
                             const GstNnHidingStyle *style, const GstNnPatch *patches,
                             guint n_patches, NnError *error);
void gst_nn_patcher_clear(GstNnPatcher *patcher);
