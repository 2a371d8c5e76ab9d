#include "gst/elements/convert_settings.h"

#include <math.h>
#include <string.h>

#include "gst/base/workers.h"
#include "gst/model/config.h"

enum {
    WIDTH,
    HEIGHT,
    LAYOUT,
    DTYPE,
    COLOR,
    FIT,
    CROP_FRACTION,
    PAD_VALUE,
    PAD_ALIGN,
    METHOD,
    ANTIALIAS,
    PIXEL_SCALE,
    MEAN,
    STD,
    QUANT_SCALE,
    ZERO_POINT,
    RECIPE,
    CONFIG,
    COLORIMETRY,
    VIDEO_DIRECTION,
    REGIONS,
    REGION_TYPE,
    REGION_MARGIN,
    REGION_SQUARE,
    N_THREADS,
};

void gst_nn_convert_add_properties(GstNnTransformClass *klass)
{
    static const char *const fits[] = {"auto", "stretch", "letterbox", "crop", NULL};
    static const char *const aligns[] = {"auto", "center", "top-left", NULL};
    static const char *const methods[] = {"auto",    "nearest", "bilinear", "bicubic",
                                          "lanczos", "area",    NULL};
    GParamSpec *properties[] = {
        [WIDTH] = gst_nn_int_property("width",
                                      "The tensor's width; 0 is downstream's, the config's, the "
                                      "recipe's, or else the frame's",
                                      0),
        [HEIGHT] = gst_nn_int_property("height",
                                       "The tensor's height; 0 is downstream's, the config's, the "
                                       "recipe's, or else the frame's",
                                       0),
        [LAYOUT] = gst_nn_enum_property("layout",
                                        "The order of the axes; auto is downstream's, or else nchw",
                                        GST_NN_TYPE_LAYOUT, 0),
        [DTYPE] = gst_nn_enum_property(
            "dtype",
            "float32, float16, or an 8- or 16-bit integer; auto is downstream's, or else float32",
            GST_NN_TYPE_DTYPE, 0),
        [COLOR] = gst_nn_enum_property("color",
                                       "The channels; auto is by downstream's count, or else gray "
                                       "for gray video and rgb for the rest",
                                       gst_nn_enum_type("GstNnColor", nn_color_names, NULL), 0),
        [FIT] = gst_nn_enum_property("fit",
                                     "What to do when the aspect ratios differ; auto is the "
                                     "config's, the recipe's, or else stretch",
                                     gst_nn_enum_type("GstNnFit", fits, NULL), 0),
        [CROP_FRACTION] =
            gst_nn_double_property("crop-fraction",
                                   "For fit=crop, the share of the shorter side to keep: timm's "
                                   "crop_pct; 0 is the config's, the recipe's, or else 1",
                                   0),
        [PAD_VALUE] = gst_nn_double_property(
            "pad-value", "The padding's level, of 255, which is normalized like any pixel", 114),
        [PAD_ALIGN] =
            gst_nn_enum_property("pad-align", "Where a letterboxed picture goes; auto is center",
                                 gst_nn_enum_type("GstNnPadAlign", aligns, NULL), 0),
        [METHOD] = gst_nn_enum_property(
            "method", "The filter; auto is the config's, the recipe's, or else bilinear",
            gst_nn_enum_type("GstNnMethod", methods, NULL), 0),
        [ANTIALIAS] = gst_nn_bool_property("antialias",
                                           "Widen the filter when shrinking, as Pillow does; false "
                                           "is as OpenCV; unset, the recipe decides",
                                           TRUE),
        [PIXEL_SCALE] = gst_nn_double_property("pixel-scale",
                                               "What a level is multiplied by: 1 keeps the levels; "
                                               "0 is the config's, or else makes white 1",
                                               0),
        [MEAN] = gst_nn_text_property(
            "mean",
            "Subtracted after pixel-scale: one number, or one for each of the output's channels",
            NULL),
        [STD] = gst_nn_text_property(
            "std",
            "What the result is divided by: one number, or one for each of the output's channels",
            NULL),
        [QUANT_SCALE] = gst_nn_double_property(
            "quant-scale",
            "What one step of an integer stands for; 0 is downstream's, or else plain pixels", 0),
        [ZERO_POINT] = gst_nn_int_property("zero-point",
                                           "The integer that stands for 0; unset, downstream's", 0),
        [RECIPE] =
            gst_nn_enum_property("recipe", "The preprocessing of a well-known family of models",
                                 gst_nn_enum_type("GstNnRecipe", nn_recipe_names, NULL), 0),
        [CONFIG] = gst_nn_text_property(
            "config",
            "A Hugging Face preprocessor_config.json, a timm config.json, or a model's folder",
            NULL),
        [COLORIMETRY] = gst_nn_text_property(
            "colorimetry",
            "Replaces the caps' colorimetry, for a camera that mislabels it: bt601, bt709, 1:4:0:0",
            NULL),
        [VIDEO_DIRECTION] = gst_nn_enum_property(
            "video-direction",
            "Turns or flips the frame, as videoflip does; auto follows the image-orientation tag",
            GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_IDENTITY),
        [REGIONS] = gst_nn_bool_property(
            "regions",
            "Send a tensor for each region of interest, or a GAP event for none; it needs a size",
            FALSE),
        [REGION_TYPE] = gst_nn_text_property(
            "region-type", "Take only the regions of this type, such as a label of nnattach's",
            NULL),
        [REGION_MARGIN] = gst_nn_double_property(
            "region-margin", "The fraction of a region's size to add on each side", 0),
        [REGION_SQUARE] =
            gst_nn_bool_property("region-square", "Widen each region to a square", FALSE),
        [N_THREADS] = gst_nn_int_property("n-threads", GST_NN_THREADS_HELP, 1),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_transform_add_property(klass, properties[i]);
}

static NnStatus load_geometry(const GstNnSettings *settings, GstNnConvertSettings *loaded,
                              NnError *error)
{
    NnRecipe *recipe = &loaded->recipe;
    for (guint id = WIDTH; id <= HEIGHT; id++)
        if (gst_nn_settings_int(settings, id) < 0 ||
            gst_nn_settings_int(settings, id) > NN_MAX_SIDE)
            return nn_fail(error, NN_TOO_LARGE, "%s %d is outside the limit of 1..%d pixels",
                           id == WIDTH ? "width" : "height", gst_nn_settings_int(settings, id),
                           NN_MAX_SIDE);
    loaded->size =
        (NnSides){gst_nn_settings_int(settings, WIDTH), gst_nn_settings_int(settings, HEIGHT)};

    int fit = gst_nn_settings_int(settings, FIT), align = gst_nn_settings_int(settings, PAD_ALIGN);
    double fraction = gst_nn_settings_number(settings, CROP_FRACTION),
           padding = gst_nn_settings_number(settings, PAD_VALUE);
    if (fraction != 0 && !(fraction >= 0.001 && fraction <= 10))
        return nn_invalid(error, "crop-fraction %g is outside 0.001..10", fraction);
    if (padding < 0 || padding > 255)
        return nn_invalid(error, "pad-value %g is outside 0..255", padding);
    loaded->places_by_fit = fit || (fraction && recipe->fit.mode == NN_FIT_CROP);
    recipe->fit.mode = fit ? (NnFitMode)(fit - 1) : recipe->fit.mode;
    recipe->fit.pad_align = align ? (NnPadAlign)(align - 1) : recipe->fit.pad_align;
    recipe->fit.crop_fraction = fraction ? fraction : recipe->fit.crop_fraction;
    if (settings->is_set[PAD_VALUE]) {
        recipe->pad_value = padding;
        recipe->pads_with_mean = false;
    }
    if (gst_nn_settings_int(settings, METHOD))
        recipe->filter.method = gst_nn_settings_int(settings, METHOD) - 1;
    if (settings->is_set[ANTIALIAS])
        recipe->filter.antialias = gst_nn_settings_int(settings, ANTIALIAS);

    loaded->direction = gst_nn_settings_int(settings, VIDEO_DIRECTION);
    if (loaded->direction == GST_VIDEO_ORIENTATION_CUSTOM)
        return nn_invalid(
            error, "video-direction custom has no meaning here: choose a turn, a flip or auto");
    loaded->regions = gst_nn_settings_int(settings, REGIONS);
    loaded->region_type = gst_nn_settings_text(settings, REGION_TYPE);
    loaded->region_margin = gst_nn_settings_number(settings, REGION_MARGIN);
    loaded->region_square = gst_nn_settings_int(settings, REGION_SQUARE);
    if (!(loaded->region_margin > -0.5 && isfinite(loaded->region_margin)))
        return nn_invalid(error, "region-margin %g must be finite, and above -0.5",
                          loaded->region_margin);
    return NN_OK;
}

static NnStatus load_values(GstNnSettings *settings, GstNnConvertSettings *loaded, NnError *error)
{
    NnRecipe *recipe = &loaded->recipe;
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "std" : "mean";
        const double *list = NULL;
        size_t *count = &loaded->counts[i];
        NN_TRY(gst_nn_settings_list(settings, MEAN + i, name, &list, count, error));
        if (*count > 1 && *count != 3)
            return nn_invalid(error, "%s has %zu numbers, and needs 1, or 3 for three channels",
                              name, *count);
        for (size_t c = 0; c < 3 && *count; c++)
            (i ? recipe->std : recipe->mean)[c] = list[c % *count];
    }
    if (recipe->std[0] == 0 || recipe->std[1] == 0 || recipe->std[2] == 0)
        return nn_invalid(error, "std %s holds 0, and must not be zero: values are divided by it",
                          gst_nn_settings_text(settings, STD));
    loaded->pixel_scale = gst_nn_settings_number(settings, PIXEL_SCALE);
    if (loaded->pixel_scale < 0)
        return nn_invalid(error, "pixel-scale %g must be positive", loaded->pixel_scale);
    loaded->has_zero_point = settings->is_set[ZERO_POINT];
    loaded->tensor = (NnTensor){
        gst_nn_settings_int(settings, DTYPE),
        {0},
        gst_nn_settings_int(settings, LAYOUT),
        gst_nn_settings_int(settings, COLOR),
        {gst_nn_settings_number(settings, QUANT_SCALE), gst_nn_settings_int(settings, ZERO_POINT)}};
    return nn_tensor_check(&loaded->tensor, error);
}

NnStatus gst_nn_convert_load(GstNnTransform *self, GstNnSettings *settings, NnError *error)
{
    GstNnConvertSettings *loaded = settings->loaded;
    const char *config = gst_nn_settings_text(settings, CONFIG),
               *colorimetry = gst_nn_settings_text(settings, COLORIMETRY);
    loaded->recipe = nn_recipe(gst_nn_settings_int(settings, RECIPE));
    loaded->n_threads = gst_nn_settings_int(settings, N_THREADS);
    if (config)
        NN_TRY(gst_nn_config_read(config, &loaded->recipe, error));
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
    return load_values(settings, loaded, error);
}
