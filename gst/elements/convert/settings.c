// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/convert/settings.h"

#include <math.h>
#include <string.h>

#include "gst/base/transform/input.h"
#include "gst/base/transform/workers.h"
#include "gst/model/config.h"

/* The core has no mode for this value of `fit`, since the tensor's width follows from it. */
#define FIT_TEXT_LINE (NN_FIT_INSIDE + 1)
#define MAX_STRIDE 262144
#define SIDE_RANGE "0 to " G_STRINGIFY(NN_MAX_SIDE)

void gst_nn_convert_add_properties(GstNnTransformClass *klass)
{
    static const char *const fits[] = {[NN_FIT_AUTO] = "auto",
                                       [NN_FIT_STRETCH] = "stretch",
                                       [NN_FIT_LETTERBOX] = "letterbox",
                                       [NN_FIT_CROP] = "crop",
                                       [NN_FIT_INSIDE] = "inside",
                                       [FIT_TEXT_LINE] = "text-line",
                                       NULL};
    static const char *const aligns[] = {[NN_ALIGN_AUTO] = "auto",
                                         [NN_ALIGN_CENTER] = "center",
                                         [NN_ALIGN_TOP_LEFT] = "top-left",
                                         NULL};
    static const char *const borders[] = {"pad", "replicate", NULL};
    GParamSpec *properties[] = {
        gst_nn_int_property("width",
                            "The tensor's width; 0 is downstream's, the config's, the "
                            "recipe's, or else the frame's",
                            SIDE_RANGE, 0),
        gst_nn_int_property("height",
                            "The tensor's height; 0 is downstream's, the config's, the "
                            "recipe's, or else the frame's",
                            SIDE_RANGE, 0),
        gst_nn_enum_property("layout", "The order of the axes; auto is downstream's, or else nchw",
                             GST_NN_TYPE_LAYOUT, 0),
        gst_nn_enum_property(
            "dtype",
            "float32, float16, or an 8- or 16-bit integer; auto is downstream's, or else float32",
            GST_NN_TYPE_DTYPE, 0),
        gst_nn_enum_property("color",
                             "The channels; auto is by downstream's count, or else gray "
                             "for gray video and rgb for the rest",
                             gst_nn_enum_type("GstNnColor", nn_color_names, NULL), 0),
        gst_nn_enum_property("fit",
                             "What to do when the aspect ratios differ; auto is the "
                             "config's, the recipe's, or else stretch",
                             gst_nn_enum_type("GstNnFit", fits, NULL), 0),
        gst_nn_double_property("crop-fraction",
                               "For fit=crop, the share of the shorter side to keep: timm's "
                               "crop_pct; 0 is the config's, the recipe's, or else 1",
                               "0, or 0.001 to 10", 0),
        gst_nn_double_property("pad-value",
                               "The padding's pixel value, which is normalized like any other; if "
                               "unset, the config may give it",
                               "0 to 255", 114),
        gst_nn_enum_property("pad-align", "Where a letterboxed picture goes; auto is center",
                             gst_nn_enum_type("GstNnPadAlign", aligns, NULL), 0),
        gst_nn_enum_property("method",
                             "The filter; auto is the config's, the recipe's, or else bilinear",
                             gst_nn_enum_type("GstNnMethod", nn_method_names, NULL), 0),
        gst_nn_bool_property("antialias",
                             "Widen the filter when shrinking, as Pillow does; false is as OpenCV; "
                             "if unset, the recipe decides",
                             TRUE),
        gst_nn_double_property("pixel-scale",
                               "The factor for pixel values before mean and std: 1 keeps them as "
                               "they are; 0 takes it from the config, or else scales white to 1",
                               "at least 0", 0),
        gst_nn_text_property(
            "mean",
            "Subtracted after pixel-scale: one number, or one for each of the output's channels",
            NULL),
        gst_nn_text_property(
            "std",
            "What the result is divided by: one number, or one for each of the output's channels",
            NULL),
        gst_nn_double_property(
            "quant-scale",
            "What one step of an integer stands for; 0 is downstream's, or else plain pixels",
            "at least 0", 0),
        gst_nn_follows_stream(gst_nn_int_property(
            "zero-point", "The integer that stands for 0; if unset, downstream's",
            GST_NN_ZERO_POINT_RANGE, 0)),
        gst_nn_enum_property("recipe", "The preprocessing of a well-known family of models",
                             gst_nn_enum_type("GstNnRecipe", nn_recipe_names, NULL), 0),
        gst_nn_text_property("config",
                             "A Hugging Face preprocessor_config.json or processor_config.json, a "
                             "timm config.json, or a model's folder",
                             NULL),
        gst_nn_text_property(
            "colorimetry",
            "Replaces the caps' colorimetry, for a camera that mislabels it: bt601, bt709, 1:4:0:0",
            NULL),
        gst_nn_enum_property("video-direction",
                             "Turns or flips the frame, as videoflip does; auto makes it upright "
                             "by its image-orientation tag",
                             GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_AUTO),
        gst_nn_bool_property(
            "enlarge", "For fit=inside or letterbox, whether a small picture is scaled up", TRUE),
        gst_nn_enum_property("border",
                             "What a region shows beyond the frame's edge: pad-value, or the "
                             "nearest pixel of the frame",
                             gst_nn_enum_type("GstNnBorder", borders, NULL), 0),
        gst_nn_int_property(
            "stride",
            "For a source that pads its rows and adds no video meta, the bytes from "
            "one row of the first plane to the next; 0 is the caps'",
            "0 to " G_STRINGIFY(MAX_STRIDE), 0),
        gst_nn_int_property("plane-height",
                            "For a source that pads its planes and adds no video meta, the rows of "
                            "the first plane with its padding; 0 is the frame's height",
                            SIDE_RANGE, 0),
        gst_nn_int_property("size-multiple",
                            "For fit=inside or text-line, what the tensor's free sides are padded "
                            "up to a multiple of",
                            "1 to " G_STRINGIFY(NN_MAX_SIDE), 1),
        gst_nn_bool_property("upside-down",
                             "For fit=text-line, also send each rotated box upside down, so that "
                             "nnattach can keep the right reading",
                             FALSE),
        gst_nn_int_property("n-threads", GST_NN_THREADS_HELP, GST_NN_THREADS_RANGE, 1),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_transform_add_property(klass, properties[i]);
    gst_nn_view_add_properties(klass);
    gst_nn_sensor_add_properties(klass);
}

static NnStatus load_side(const GstNnSettings *settings, const char *name, int *side,
                          NnError *error)
{
    *side = gst_nn_settings_int(settings, name);
    if (*side < 0 || *side > NN_MAX_SIDE)
        return nn_fail(error, NN_TOO_LARGE, "%s %d is outside the limit of 1..%d pixels", name,
                       *side, NN_MAX_SIDE);
    return NN_OK;
}

/* A recipe that pads with the mean has a value for each channel. The property reads as their
 * average. */
static double pad_value_of(const NnRecipe *recipe)
{
    double mean = (recipe->mean[0] + recipe->mean[1] + recipe->mean[2]) / 3;
    double level = mean / (recipe->pixel_scale ? recipe->pixel_scale : 1.0 / 255);
    return recipe->pads_with_mean ? CLAMP(level, 0, 255) : recipe->pad_value;
}

static NnStatus load_geometry(const GstNnSettings *settings, GstNnConvertSettings *loaded,
                              NnError *error)
{
    NnRecipe *recipe = &loaded->recipe;
    NN_TRY(load_side(settings, "width", &loaded->size.width, error));
    NN_TRY(load_side(settings, "height", &loaded->size.height, error));

    int fit = gst_nn_settings_int(settings, "fit"),
        align = gst_nn_settings_int(settings, "pad-align");
    double fraction = gst_nn_settings_number(settings, "crop-fraction"),
           padding = gst_nn_settings_number(settings, "pad-value");
    if (fraction != 0 && !(fraction >= 0.001 && fraction <= 10))
        return nn_invalid(error, "crop-fraction %g is outside 0.001..10", fraction);
    if (padding < 0 || padding > 255)
        return nn_invalid(error, "pad-value %g is outside 0..255", padding);
    loaded->fits_text_line = fit == FIT_TEXT_LINE;
    loaded->turns_lines = gst_nn_settings_int(settings, "upside-down");
    if (loaded->turns_lines && !loaded->fits_text_line)
        return nn_invalid(error, "upside-down needs fit=text-line");
    fit = loaded->fits_text_line ? NN_FIT_STRETCH : fit;
    loaded->places_by_fit = fit || (fraction && recipe->fit.mode == NN_FIT_CROP);
    recipe->fit.mode = fit ? (NnFitMode)fit : recipe->fit.mode;
    recipe->fit.pad_align = align ? (NnPadAlign)align : recipe->fit.pad_align;
    recipe->fit.crop_fraction = fraction ? fraction : recipe->fit.crop_fraction;
    if (gst_nn_settings_is_set(settings, "pad-value") && padding != loaded->recipe_pad_value) {
        recipe->pad_value = padding;
        recipe->pads_with_mean = false;
    }
    if (gst_nn_settings_int(settings, "method"))
        recipe->filter.method = gst_nn_settings_int(settings, "method");
    if (gst_nn_settings_is_set(settings, "antialias"))
        recipe->filter.antialias = gst_nn_settings_int(settings, "antialias");

    loaded->direction = gst_nn_settings_int(settings, "video-direction");
    if (loaded->direction == GST_VIDEO_ORIENTATION_CUSTOM)
        return nn_invalid(
            error, "video-direction custom has no meaning here: choose a turn, a flip or auto");
    loaded->replicates_border = gst_nn_settings_int(settings, "border");
    recipe->fit.never_enlarges = !gst_nn_settings_int(settings, "enlarge");
    loaded->places_by_fit |= recipe->fit.never_enlarges;
    if (recipe->fit.never_enlarges && recipe->fit.mode != NN_FIT_INSIDE &&
        recipe->fit.mode != NN_FIT_LETTERBOX)
        return nn_invalid(error, "enlarge=false needs fit=inside or fit=letterbox");
    loaded->size_multiple = gst_nn_settings_int(settings, "size-multiple");
    if (loaded->size_multiple < 1 || loaded->size_multiple > NN_MAX_SIDE)
        return nn_invalid(error, "size-multiple %d is outside 1..%d", loaded->size_multiple,
                          NN_MAX_SIDE);
    if (loaded->size_multiple > 1 && fit != NN_FIT_INSIDE && !loaded->fits_text_line)
        return nn_invalid(error, "size-multiple %d needs fit=inside or fit=text-line",
                          loaded->size_multiple);
    return NN_OK;
}

static NnStatus load_padded_layout(const GstNnSettings *settings, GstNnPaddedLayout *padded,
                                   NnError *error)
{
    padded->stride = gst_nn_settings_int(settings, "stride");
    if (padded->stride < 0 || padded->stride > MAX_STRIDE)
        return nn_invalid(error, "stride %d is outside 0..%d", padded->stride, MAX_STRIDE);
    return load_side(settings, "plane-height", &padded->height, error);
}

static NnStatus load_values(GstNnSettings *settings, GstNnConvertSettings *loaded, NnError *error)
{
    NnRecipe *recipe = &loaded->recipe;
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "std" : "mean";
        const double *list = NULL;
        size_t *count = &loaded->counts[i];
        NN_TRY(gst_nn_settings_list(settings, name, &list, count, error));
        if (*count > 1 && *count != 3)
            return nn_invalid(error, "%s has %zu numbers, and needs 1, or 3 for three channels",
                              name, *count);
        for (size_t c = 0; c < 3 && *count; c++)
            (i ? recipe->std : recipe->mean)[c] = list[c % *count];
    }
    if (recipe->std[0] == 0 || recipe->std[1] == 0 || recipe->std[2] == 0)
        return nn_invalid(error, "std %s holds 0, and must not be zero: values are divided by it",
                          gst_nn_settings_text(settings, "std"));
    loaded->pixel_scale = gst_nn_settings_number(settings, "pixel-scale");
    if (loaded->pixel_scale < 0)
        return nn_invalid(error, "pixel-scale %g must be positive", loaded->pixel_scale);
    loaded->has_zero_point = gst_nn_settings_is_set(settings, "zero-point");
    loaded->tensor = (NnTensor){.type = gst_nn_settings_int(settings, "dtype"),
                                .shape = {0},
                                .layout = gst_nn_settings_int(settings, "layout"),
                                .color = gst_nn_settings_int(settings, "color"),
                                .quant = {gst_nn_settings_number(settings, "quant-scale"),
                                          gst_nn_settings_int(settings, "zero-point")}};
    loaded->has_preprocessing = loaded->counts[0] || loaded->counts[1] || loaded->pixel_scale ||
                                loaded->tensor.quant.scale || loaded->has_zero_point ||
                                gst_nn_settings_int(settings, "recipe") != NN_RECIPE_NONE ||
                                gst_nn_settings_text(settings, "config");
    return nn_tensor_check(&loaded->tensor, error);
}

static NnStatus read_config(GstElement *element, const GstNnSettings *settings, gpointer *content,
                            NnError *error)
{
    NnRecipe recipe;
    NN_TRY(gst_nn_config_read(gst_nn_settings_text(settings, "config"), &recipe, error));
    *content = g_memdup2(&recipe, sizeof recipe);
    return NN_OK;
}

static NnStatus load_recipe(GstElement *element, GstNnSettings *settings, NnRecipe *recipe,
                            NnError *error)
{
    static const GstNnFileKind config_file = {{"config"}, read_config, g_free};
    const NnRecipe *config = NULL;
    if (gst_nn_settings_text(settings, "config"))
        NN_TRY(gst_nn_settings_read_file(settings, element, &config_file, &config, error));
    *recipe = config ? *config : nn_recipe(gst_nn_settings_int(settings, "recipe"));
    return NN_OK;
}

NnStatus gst_nn_convert_load(GstElement *element, GstNnSettings *settings, gpointer data,
                             NnError *error)
{
    GstNnConvertSettings *loaded = data;
    const char *colorimetry = gst_nn_settings_text(settings, "colorimetry");
    loaded->n_threads = gst_nn_settings_int(settings, "n-threads");
    NN_TRY(load_recipe(element, settings, &loaded->recipe, error));
    loaded->recipe_pad_value = pad_value_of(&loaded->recipe);
    if (colorimetry) {
        g_autofree char *name = g_strstrip(g_strdup(colorimetry));
        const GstVideoColorimetry *parsed = &loaded->colorimetry;
        if (!gst_video_colorimetry_from_string(&loaded->colorimetry, name) ||
            (!parsed->range && !parsed->matrix) ||
            (guint)parsed->range > GST_VIDEO_COLOR_RANGE_16_235)
            return nn_invalid(error,
                              "colorimetry \"%s\" is unknown: use bt601, bt709, bt2020, or "
                              "range:matrix:transfer:primaries such as 1:4:0:0",
                              colorimetry);
    }
    NN_TRY(load_geometry(settings, loaded, error));
    NN_TRY(load_padded_layout(settings, &loaded->padded, error));
    NN_TRY(gst_nn_view_load(settings, &loaded->views, error));
    NN_TRY(gst_nn_sensor_load(settings, &loaded->sensor, error));
    return load_values(settings, loaded, error);
}

void gst_nn_convert_read_unset(GstElement *element, GstNnSettings *settings, const char *name,
                               GValue *value)
{
    if (g_str_equal(name, "zero-point"))
        gst_nn_read_zero_point(GST_BASE_TRANSFORM_SRC_PAD(element), 0, value);
    gboolean is_antialias = g_str_equal(name, "antialias");
    if ((!is_antialias && !g_str_equal(name, "pad-value")) ||
        gst_nn_settings_load(settings, element, NULL) != NN_OK)
        return;
    const GstNnConvertSettings *loaded = gst_nn_settings_loaded(settings);
    if (is_antialias)
        g_value_set_boolean(value, loaded->recipe.filter.antialias);
    else
        g_value_set_double(value, loaded->recipe_pad_value);
}
