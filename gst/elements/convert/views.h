// SPDX-License-Identifier: LGPL-2.1-or-later
/* The parts of a frame that nnconvert turns into tensors: the whole of it, tiles or regions. */
#pragma once

#include "gst/elements/convert/settings.h"
#include "gst/elements/schedule/subject.h"
#include "gst/nn/geometry.h"
#include "gst/nn/results/attachment.h"

/* What the views of a stream's frames have in common. */
typedef struct {
    const GstNnConvertSettings *settings;
    NnDirection direction;
    double pixel_aspect;
    NnSides tensor; /* With fit=text-line, the widest that it may be. */
} GstNnViewRules;

typedef struct {
    NnView view;
    GstNnRegion region;
} GstNnFrameView;

/* Tile `index` of `whole`. Tiles are counted row by row in the picture as it is once turned. */
NnRect gst_nn_tile_at(const GstNnViewSettings *settings, NnRect whole, NnDirection direction,
                      int index);

/* For fit=inside: the picture's size within these limits, or within the recipe's size if both are
 * 0. */
NnRect gst_nn_inside_content(const GstNnConvertSettings *settings, NnSize shown, NnSides limits);

/* Returns a GstNnSubject for each of the frame's objects that has the region's type. */
GArray *gst_nn_list_subjects(const GstNnViewSettings *settings, const GstNnAttachment *attachment);

/* Replaces the items of `views` with the frame's. `shown` is the part of it that isn't cropped, and
 * `subjects` is needed only for regions. */
void gst_nn_list_views(const GstNnViewRules *rules, const GArray *subjects, NnRect shown,
                       GArray *views);

/* Returns one view as the converter is to sample it. */
NnView gst_nn_sampled_view(const GstNnViewRules *rules, const GArray *views, guint index);

/* Returns the geometry meta of one view, in a frame of this size. */
GstNnGeometry gst_nn_describe_view(const GstNnViewRules *rules, const GArray *views, guint index,
                                   NnSides frame);
