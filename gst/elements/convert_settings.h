/* nnconvert's properties, and the conversion that they ask for. A property that the user set must
 * agree with downstream's caps. Both win over the config, and that over the recipe. */
#pragma once

#include <gst/video/video.h>

#include "gst/base/transform.h"
#include "nn/image/converter.h"
#include "nn/image/recipe.h"

typedef struct {
    NnRecipe recipe;  /* With the user's values laid over it. */
    size_t counts[2]; /* Of the user's mean and std. */
    double pixel_scale;
    gboolean places_by_fit, has_zero_point;
    NnSides size;
    NnTensor tensor; /* The user's type, layout, color and scale. */
    GstVideoColorimetry colorimetry;
    GstVideoOrientationMethod direction;
    gboolean regions, region_square;
    const char *region_type;
    double region_margin;
    int n_threads;
} GstNnConvertSettings;

void gst_nn_convert_add_properties(GstNnTransformClass *klass);
NnStatus gst_nn_convert_load(GstNnTransform *self, GstNnSettings *settings, NnError *error);

/* `described` is the tensor as the caps give it. For plain pixels that differs from the
 * conversion's. */
NnStatus gst_nn_convert_resolve(const GstNnConvertSettings *settings, const GstVideoInfo *video,
                                NnDirection direction, const GstNnWanted *wanted,
                                NnConversion *conversion, NnTensor *described, NnError *error);

/* Warns of settings that work, but are likely slips. */
void gst_nn_convert_warn(GstNnTransform *self, const GstNnConvertSettings *settings,
                         const GstVideoInfo *video, const NnConversion *conversion);
