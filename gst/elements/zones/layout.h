// SPDX-License-Identifier: LGPL-2.1-or-later
/* The lines and polygons that a user has given nnzones. */
#pragma once

#include "gst/nn/results/shapes.h"
#include "nn/status.h"

typedef enum { GST_NN_LINE, GST_NN_ZONE, GST_NN_IGNORED } GstNnPlaceType;

typedef struct {
    GstNnPlaceType type;
    char *name;         /* NULL for an ignored polygon. */
    GstNnPoint *points; /* Fractions of the picture. */
    gsize n_points;
} GstNnPlace;

/* Parses the properties of these names, of which any may be NULL, into an array of GstNnPlace. */
NnStatus gst_nn_layout_parse(const char *lines, const char *zones, const char *ignore,
                             GArray **layout, NnError *error);
