// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnconvert's properties, and the conversion that they ask for. A property that the user set must
 * agree with downstream's caps. Both win over the config, and that over the recipe. */
#pragma once

#include "gst/elements/convert/sensor.h"
#include "gst/elements/convert/view_settings.h"
#include "nn/image/converter.h"
#include "nn/image/recipe.h"

typedef struct {
    NnRecipe recipe;  /* Overridden by the user's values. */
    size_t counts[2]; /* Of the user's mean and std. */
    double pixel_scale;
    double recipe_pad_value;    /* What pad-value reads as while it is unset. */
    gboolean has_preprocessing; /* The user has set a normalization, a recipe or a config. */
    gboolean places_by_fit, has_zero_point;
    gboolean fits_text_line; /* fit=text-line. `size.width` is then the tensor's least. */
    gboolean turns_lines;    /* upside-down is set. */
    gboolean replicates_border;
    NnSides size;
    GstNnPaddedLayout padded;
    NnTensor tensor; /* The user's type, layout, color and scale. */
    GstVideoColorimetry colorimetry;
    GstVideoOrientationMethod direction;
    int size_multiple;
    GstNnViewSettings views;
    GstNnSensorSettings sensor;
    int n_threads;
} GstNnConvertSettings;

void gst_nn_convert_add_properties(GstNnTransformClass *klass);

/* The schema's functions. */
NnStatus gst_nn_convert_load(GstElement *element, GstNnSettings *settings, gpointer data,
                             NnError *error);
void gst_nn_convert_read_unset(GstElement *element, GstNnSettings *settings, const char *name,
                               GValue *value);

/* `described` is the tensor as the caps give it. For plain pixels that differs from the
 * conversion's. */
NnStatus gst_nn_convert_resolve(const GstNnConvertSettings *settings, const GstNnVideo *video,
                                NnDirection direction, const GstNnWanted *wanted,
                                NnConversion *conversion, NnTensor *described, NnError *error);

/* Whether raw pixel values are sent unchanged, labelled with the scale that a model has asked for.
 */
gboolean gst_nn_convert_feeds_plain_pixels(const GstNnConvertSettings *settings,
                                           const GstNnSpec *wanted);

/* Refuses a mean or std in the wrong unit, and a quantization that clips much of the range from
 * black to white, unless the user has set the properties that settle it. */
NnStatus gst_nn_convert_check_range(const GstNnConvertSettings *settings, const GstNnVideo *video,
                                    const NnConversion *conversion, NnError *error);

/* Warns of settings that are followed as given, but are likely mistakes. */
void gst_nn_convert_warn(GstNnTransform *self, const GstNnConvertSettings *settings,
                         const GstNnVideo *video, const NnConversion *conversion);
