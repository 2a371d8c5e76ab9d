// SPDX-License-Identifier: LGPL-2.1-or-later
/* Resolves nnconvert's settings, the video's caps and downstream's caps into one conversion. */
#include <math.h>

#include "gst/elements/convert/views.h"

/* With white at 1, a mean or std above these was written for levels of 0 to 255. */
#define MAX_UNIT_MEAN 1.5
#define MAX_UNIT_STD 32

static int channels_of(NnColor color)
{
    return color == NN_GRAY ? 1 : color ? 3 : 0;
}

static double white_of(const GstNnVideo *video)
{
    return nn_frame_is_deep_gray(&video->format) ? 65535 : 255;
}

static gboolean shrinks_to_content(const GstNnConvertSettings *settings)
{
    return settings->recipe.fit.mode == NN_FIT_INSIDE && !settings->views.regions;
}

/* Whether the user's width or height is compatible with downstream's. Either may be 0, for unset.
 */
static gboolean allows(const GstNnConvertSettings *settings, int own, int needed)
{
    return !own || !needed || own == needed ||
           (settings->recipe.fit.mode == NN_FIT_INSIDE &&
            needed <= NN_ROUND_UP(own, settings->size_multiple));
}

/* Takes the layout, the channels and the size from downstream's shape. A free axis is 0. */
static NnStatus follow_shape(const GstNnConvertSettings *settings, NnShape shape, NnTensor *tensor,
                             NnSides *size, NnError *error)
{
    NnError reason;
    NnTensor wanted = {.shape = shape, .layout = tensor->layout};
    if (nn_tensor_as_pictures(&wanted, channels_of(tensor->color), &reason) != NN_OK)
        return nn_invalid(error, "downstream's %s", reason.message);
    const int64_t *dims = wanted.shape.dims;
    gboolean planar = wanted.layout == NN_NCHW;
    if (dims[0] > 1)
        return nn_invalid(
            error,
            "downstream's shape %s is a batch of %d, and a frame is one: put nnbatch in between",
            nn_shape_text(&wanted.shape).text, (int)dims[0]);
    NnSides needed = {(int)MIN(dims[planar ? 3 : 2], G_MAXINT),
                      (int)MIN(dims[planar ? 2 : 1], G_MAXINT)};
    if (!settings->fits_text_line && !allows(settings, settings->size.width, needed.width))
        return nn_invalid(error, "width is %d, but downstream needs %d, for shape %s",
                          settings->size.width, needed.width, nn_shape_text(&wanted.shape).text);
    if (!allows(settings, settings->size.height, needed.height))
        return nn_invalid(error, "height is %d, but downstream needs %d, for shape %s",
                          settings->size.height, needed.height, nn_shape_text(&wanted.shape).text);
    *size = needed;
    tensor->layout = wanted.layout;
    if (!tensor->color)
        tensor->color = dims[planar ? 1 : 3] == 1          ? NN_GRAY
                        : settings->recipe.color == NN_BGR ? NN_BGR
                                                           : NN_RGB;
    return NN_OK;
}

/* Fills in the sides that are still 0. */
static NnStatus choose_size(const GstNnConvertSettings *settings, const GstNnVideo *video,
                            NnDirection direction, NnSides *size, NnError *error)
{
    const GstNnViewSettings *views = &settings->views;
    const double pixel_aspect = (double)video->info.par_n / video->info.par_d;
    NnRect part = {0, 0, video->format.width, video->format.height};
    NnSize pixels = nn_shown_size(part, direction, 1);
    if (views->tile_columns > pixels.width || views->tile_rows > pixels.height)
        return nn_invalid(
            error, "tiles %dx%d is more tiles than a frame of %.0fx%.0f has pixels along a side",
            views->tile_columns, views->tile_rows, pixels.width, pixels.height);
    part = views->tile_columns ? gst_nn_tile_at(views, part, direction, 0) : part;
    pixels = nn_shown_size(part, direction, 1);
    NnSize shown = nn_shown_size(part, direction, pixel_aspect);
    NnSides given = {size->width ? size->width : settings->size.width,
                     size->height ? size->height : settings->size.height};
    NnSides own = nn_recipe_size(&settings->recipe, shown);
    if (views->regions && !(given.width && given.height) && !nn_recipe_has_size(&settings->recipe))
        return nn_invalid(error, "regions=true needs a size: set width and height, or a recipe, or "
                                 "put a model downstream");
    if (shrinks_to_content(settings)) {
        NnRect content = gst_nn_inside_content(settings, shown, given);
        given = (NnSides){content.width, content.height};
    }
    if (!size->width)
        size->width = NN_ROUND_UP(given.width ? given.width
                                  : own.width ? own.width
                                              : (int)pixels.width,
                                  settings->size_multiple);
    if (!size->height)
        size->height = NN_ROUND_UP(given.height ? given.height
                                   : own.height ? own.height
                                                : (int)pixels.height,
                                   settings->fits_text_line ? 1 : settings->size_multiple);
    return NN_OK;
}

static NnStatus choose_tensor(const GstNnConvertSettings *settings, const GstNnVideo *video,
                              NnDirection direction, const GstNnWanted *wanted, NnTensor *tensor,
                              NnError *error)
{
    const NnTensor *theirs = &wanted->spec.tensors[0];
    *tensor = settings->tensor;
    if (tensor->type && theirs->type && tensor->type != theirs->type)
        return nn_invalid(error, "dtype is %s, but downstream needs %s", nn_type_name(tensor->type),
                          nn_type_name(theirs->type));
    tensor->type = tensor->type ? tensor->type : theirs->type ? theirs->type : NN_FLOAT32;
    if (tensor->type != NN_FLOAT32 && nn_type_size(tensor->type) > 2)
        return nn_invalid(
            error, "%s %s is none of float32, float16, int8, uint8, int16 and uint16: add nncast",
            settings->tensor.type ? "dtype" : "downstream's type", nn_type_name(tensor->type));
    tensor->layout = tensor->layout ? tensor->layout : theirs->layout;
    tensor->color = tensor->color ? tensor->color : theirs->color;
    tensor->quant.scale = tensor->quant.scale ? tensor->quant.scale : theirs->quant.scale;
    tensor->quant.zero_point =
        settings->has_zero_point ? tensor->quant.zero_point : theirs->quant.zero_point;
    if (nn_type_is_float(tensor->type))
        tensor->quant = (NnQuant){0};

    NnSides size = {0};
    NnShape shape = theirs->shape.rank ? theirs->shape : wanted->spec.partial_shapes[0];
    if (shape.rank)
        NN_TRY(follow_shape(settings, shape, tensor, &size, error));
    NN_TRY(choose_size(settings, video, direction, &size, error));
    if (!tensor->color)
        tensor->color = settings->recipe.color                  ? settings->recipe.color
                        : video->format.model == NN_PIXELS_GRAY ? NN_GRAY
                                                                : NN_RGB;
    tensor->layout = tensor->layout ? tensor->layout : NN_NCHW;
    int channels = channels_of(tensor->color);
    tensor->shape = tensor->layout == NN_NCHW
                        ? (NnShape){4, {1, channels, size.height, size.width}}
                        : (NnShape){4, {1, size.height, size.width, channels}};
    return nn_tensor_check(tensor, error);
}

static gboolean differs_by_channel(const double values[3])
{
    return values[0] != values[1] || values[0] != values[2];
}

/* With no quantization scale, the integers are raw pixel values. The caps then describe what they
 * stand for. */
static NnStatus keep_plain_pixels(double white, NnConversion *conversion, NnTensor *described,
                                  NnError *error)
{
    NnType type = described->type;
    if (differs_by_channel(conversion->mean) || differs_by_channel(conversion->std))
        return nn_invalid(error,
                          "plain %s pixels can't carry a mean or std that differs by channel: give "
                          "quant-scale and "
                          "zero-point, or drop mean and std if the model normalizes by itself",
                          nn_type_name(type));
    double levels_per_step = nn_type_size(type) == 1 ? white / 255 : 1,
           step = conversion->pixel_scale * levels_per_step;
    double black = nn_type_max(type) < white / levels_per_step ? nn_type_min(type) : 0;
    double zero_point = rint(conversion->mean[0] / step + black);
    gboolean can_be_said = conversion->std[0] > 0 && zero_point >= nn_type_min(type) &&
                           zero_point <= nn_type_max(type);
    described->quant =
        can_be_said ? (NnQuant){step / conversion->std[0], (int32_t)zero_point} : (NnQuant){0};

    conversion->tensor.quant = (NnQuant){levels_per_step, (int32_t)black};
    conversion->pixel_scale = 1;
    for (int c = 0; c < 3; c++) {
        conversion->mean[c] = 0;
        conversion->std[c] = 1;
    }
    return NN_OK;
}

gboolean gst_nn_convert_feeds_plain_pixels(const GstNnConvertSettings *settings,
                                           const GstNnSpec *wanted)
{
    /* 16-bit inputs span their whole range, which no 8-bit pixel fills. */
    return wanted->has_model_scale && !settings->has_preprocessing &&
           nn_type_size(wanted->tensors[0].type) == 1;
}

NnStatus gst_nn_convert_resolve(const GstNnConvertSettings *settings, const GstNnVideo *video,
                                NnDirection direction, const GstNnWanted *wanted,
                                NnConversion *conversion, NnTensor *described, NnError *error)
{
    const NnRecipe *recipe = &settings->recipe;
    double white = white_of(video);
    NN_TRY(choose_tensor(settings, video, direction, wanted, described, error));
    /* A config's scale is for levels of 255. */
    double pixel_scale = settings->pixel_scale ? settings->pixel_scale
                         : recipe->pixel_scale ? recipe->pixel_scale * (255 / white)
                                               : 1 / white;
    *conversion =
        (NnConversion){.tensor = *described,
                       .filter = recipe->filter,
                       .may_transpose = nn_direction_turn(direction).transpose,
                       .may_warp = settings->views.region_align != GST_NN_ALIGN_NONE ||
                                   settings->views.samples_corners ||
                                   (settings->views.regions && settings->replicates_border),
                       .pixel_scale = pixel_scale,
                       .development = settings->sensor.development};
    for (int i = 0; i < 2; i++) {
        const double *given = i ? recipe->std : recipe->mean;
        if (described->color == NN_GRAY && (settings->counts[i] > 1 || differs_by_channel(given)))
            return nn_invalid(
                error, "%s has 3 numbers, and gray output has 1 channel: set it to one number",
                i ? "std" : "mean");
        /* The user's values are in the output's channel order, and a recipe's in RGB order. */
        for (int c = 0; c < 3; c++)
            (i ? conversion->std : conversion->mean)[c] =
                given[described->color == NN_BGR && !settings->counts[i] ? 2 - c : c];
    }
    for (int c = 0; c < 3; c++) {
        double mean_level = conversion->mean[c] / pixel_scale * (255 / white);
        conversion->pad_value[c] = !recipe->pads_with_mean ? recipe->pad_value
                                   : recipe->rounds_crop   ? rint(mean_level)
                                                           : mean_level;
    }
    if (gst_nn_convert_feeds_plain_pixels(settings, &wanted->spec)) {
        NnTensor levels = *described;
        return keep_plain_pixels(white, conversion, &levels, error);
    }
    if (!nn_type_is_integer(described->type) || described->quant.scale)
        return NN_OK;
    int32_t zero_point = described->quant.zero_point;
    NN_TRY(keep_plain_pixels(white, conversion, described, error));
    if (settings->has_zero_point && zero_point != described->quant.zero_point)
        return nn_invalid(error, "zero-point %d needs a quant-scale", zero_point);
    return NN_OK;
}

static NnStatus check_units(const GstNnConvertSettings *settings, NnError *error)
{
    const NnRecipe *recipe = &settings->recipe;
    for (int i = 0; i < 2 && !settings->pixel_scale && recipe->pixel_scale != 1; i++) {
        const double *values = i ? recipe->std : recipe->mean;
        double greatest = MAX(values[0], MAX(values[1], values[2]));
        if (settings->counts[i] && greatest > (i ? MAX_UNIT_STD : MAX_UNIT_MEAN))
            return nn_invalid(
                error,
                "%s %g looks like a level of 0..255, but with pixel-scale unset white "
                "is 1: set pixel-scale=1, or divide mean and std by 255",
                i ? "std" : "mean", greatest);
    }
    return NN_OK;
}

/* The share of the range from black to white that the tensor's integers can't hold. */
static double clipped_share(const GstNnVideo *video, const NnConversion *conversion)
{
    const NnTensor *tensor = &conversion->tensor;
    double clipped = 0;
    for (int c = 0; c < channels_of(tensor->color) && nn_type_is_integer(tensor->type); c++) {
        double step = conversion->std[c] * tensor->quant.scale,
               black = tensor->quant.zero_point - conversion->mean[c] / step;
        double white = black + white_of(video) * conversion->pixel_scale / step;
        double kept = MIN(MAX(black, white), nn_type_max(tensor->type)) -
                      MAX(MIN(black, white), nn_type_min(tensor->type));
        clipped = MAX(clipped, 1 - MAX(kept, 0) / fabs(white - black));
    }
    return clipped;
}

static NnStatus check_clipping(const GstNnVideo *video, const NnConversion *conversion,
                               NnError *error)
{
    const NnTensor *tensor = &conversion->tensor;
    double clipped = clipped_share(video, conversion);
    if (!(clipped > 0.1))
        return NN_OK;
    return nn_invalid(error,
                      "quant-scale %g and zero-point %d clip %.0f%% of the range from black to "
                      "white in %s: check them, and mean and std, against the model's",
                      tensor->quant.scale, tensor->quant.zero_point, 100 * clipped,
                      nn_type_name(tensor->type));
}

NnStatus gst_nn_convert_check_range(const GstNnConvertSettings *settings, const GstNnVideo *video,
                                    const NnConversion *conversion, NnError *error)
{
    NnError reason;
    NN_TRY(check_units(settings, error));
    if ((settings->tensor.quant.scale && settings->has_zero_point) ||
        check_clipping(video, conversion, &reason) == NN_OK)
        return NN_OK;
    return nn_invalid(error, "%s. If the clipping is meant, set both quant-scale and zero-point",
                      reason.message);
}

void gst_nn_convert_warn(GstNnTransform *self, const GstNnConvertSettings *settings,
                         const GstNnVideo *video, const NnConversion *conversion)
{
    NnError reason;
    if (settings->sensor.changed && video->format.model != NN_PIXELS_BAYER)
        gst_nn_post_warning(self, "%s is for Bayer video, and does nothing to %s",
                            settings->sensor.changed, video->name);
    if (check_clipping(video, conversion, &reason) != NN_OK)
        gst_nn_post_warning(self, "%s", reason.message);
}
