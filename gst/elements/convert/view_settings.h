// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnconvert's settings that select which frames are converted, and which parts of them. */
#pragma once

#include "gst/base/transform/transform.h"

#define GST_NN_MAX_TILES 4096

typedef enum {
    GST_NN_ALIGN_NONE,
    GST_NN_ALIGN_ANGLE,
    GST_NN_ALIGN_KEYPOINTS,
    GST_NN_ALIGN_AXIS
} GstNnRegionAlign;

typedef struct {
    int interval;
    gboolean samples_corners; /* half-pixel is false. */

    gboolean regions, region_square;
    const char *region_type;
    GStrv region_types; /* The same, as a list. */
    double region_margin;
    GstNnRegionAlign region_align;
    const char *align_model;    /* The model whose keypoints are used, or NULL. */
    const double *align_points; /* Pairs of x and y. */
    size_t n_align_points;
    size_t axis_from, axis_to; /* Indices of keypoints. */
    double axis_angle;         /* In radians, clockwise from the right. */
    size_t n_axis_keypoints;   /* Only a model that gives this many has the axis. 0 for any. */
    double region_shift;

    int tile_columns, tile_rows; /* 0 without tiles. */
    double tile_overlap;
} GstNnViewSettings;

void gst_nn_view_add_properties(GstNnTransformClass *klass);
NnStatus gst_nn_view_load(GstNnSettings *settings, GstNnViewSettings *loaded, NnError *error);
