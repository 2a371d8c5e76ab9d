// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnpreview: a tensor as video. The pictures of a batch are stacked.
 *
 * gst-launch-1.0 videotestsrc ! nnconvert recipe=yolo ! nnpreview min=0 max=1 \
 *     ! videoconvert ! autovideosink */
#include <gst/video/video.h>
#include <math.h>
#include <string.h>

#include "gst/base/transform/input.h"
#include "gst/base/video/palette.h"
#include "gst/elements/elements.h"
#include "nn/loops/storage.h"

#define VIDEO_CAPS                                                                                 \
    GST_VIDEO_CAPS_MAKE("{ RGB, BGRx, RGBx, BGRA, RGBA, xRGB, xBGR, ARGB, ABGR, BGR }")

typedef GstNnTransform GstNnPreview;
typedef GstNnTransformClass GstNnPreviewClass;
GType gst_nn_preview_get_type(void);
G_DEFINE_TYPE(GstNnPreview, gst_nn_preview, GST_TYPE_NN_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nnpreview, "nnpreview", GST_RANK_NONE, gst_nn_preview_get_type())

typedef enum { GRAY, HEAT, CLASSES } Colormap;

typedef struct {
    double range[2]; /* NaN means each frame's own min or max. */
    const double *lists[2];
    size_t counts[2];
    double pixel_scale;
    NnLayout layout;
    Colormap colormap;
    GstNnInput input;
} Settings;

typedef struct {
    const Settings *settings;
    GstNnSpec spec;
    NnTensor pictures;
    size_t channels, width, height;
    GstVideoInfo video;
    NnKernels kernels;
    NnStorage storage;
    guint8 colors[256][3];
} Job;

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer data, NnError *error)
{
    Settings *loaded = data;
    *loaded = (Settings){
        .pixel_scale = gst_nn_settings_number(settings, "pixel-scale"),
        .layout = gst_nn_settings_int(settings, "layout"),
        .colormap = gst_nn_settings_int(settings, "colormap"),
        .input = gst_nn_input_load(settings),
    };
    for (int i = 0; i < 2; i++) {
        const char *end = i ? "max" : "min";
        loaded->range[i] =
            gst_nn_settings_is_set(settings, end) ? gst_nn_settings_number(settings, end) : NAN;
        NN_TRY(gst_nn_settings_list(settings, i ? "std" : "mean", &loaded->lists[i],
                                    &loaded->counts[i], error));
    }
    if (loaded->range[0] == loaded->range[1] || isinf(loaded->range[0]) || isinf(loaded->range[1]))
        return nn_invalid(error, "min %g and max %g must be finite, and differ", loaded->range[0],
                          loaded->range[1]);
    if (!(loaded->pixel_scale > 0))
        return nn_invalid(error, "pixel-scale %g must be positive", loaded->pixel_scale);
    if ((loaded->counts[0] || loaded->counts[1]) &&
        (gst_nn_settings_is_set(settings, "min") || gst_nn_settings_is_set(settings, "max")))
        return nn_invalid(error,
                          "min and max can't be set together with mean and std: set one pair");
    return NN_OK;
}

static NnStatus describe(Job *job, const Settings *settings, GstCaps *input, NnError *error)
{
    NnTensor *pictures = &job->pictures;
    job->settings = settings;
    NN_TRY(gst_nn_spec_from_caps(&job->spec, input, error));
    NN_TRY(gst_nn_input_pick(&settings->input, &job->spec, pictures, error));
    pictures->layout = settings->layout           ? settings->layout
                       : pictures->shape.rank < 3 ? NN_NCHW
                                                  : pictures->layout;
    NN_TRY(nn_tensor_as_pictures(pictures, 0, error));
    const int64_t *dims = pictures->shape.dims;
    gboolean planar = pictures->layout == NN_NCHW;
    job->channels = dims[planar ? 1 : 3];
    job->height = dims[planar ? 2 : 1];
    job->width = dims[planar ? 3 : 2];
    if (MAX(job->width, job->height * dims[0]) > NN_MAX_SIDE)
        return nn_fail(error, NN_TOO_LARGE, "shape %s is over the limit of %d pixels a side",
                       nn_shape_text(&pictures->shape).text, NN_MAX_SIDE);
    if (settings->colormap != GRAY && job->channels != 1)
        return nn_invalid(error, "colormap needs one channel, and shape %s has 3",
                          nn_shape_text(&pictures->shape).text);
    for (int i = 0; i < 2; i++)
        if (settings->counts[i] > 1 && settings->counts[i] != job->channels)
            return nn_invalid(
                error, "%s has %zu numbers, and needs one, or one for each of the %zu channels",
                i ? "std" : "mean", settings->counts[i], job->channels);
    return NN_OK;
}

static NnStatus choose(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *peer,
                       GstCaps **output, NnError *error)
{
    g_autofree Job *job = g_new0(Job, 1);
    NN_TRY(describe(job, loaded, input, error));
    int width = (int)job->width, height = (int)(job->height * job->pictures.shape.dims[0]);
    g_autoptr(GstCaps) ours = gst_caps_from_string(VIDEO_CAPS);
    gst_caps_set_simple(ours, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, "framerate",
                        GST_TYPE_FRACTION, 0, 1, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1,
                        NULL);
    gst_nn_copy_framerate(gst_caps_get_structure(input, 0), gst_caps_get_structure(ours, 0));
    ours = gst_caps_normalize(ours);
    g_autoptr(GstCaps) common = gst_caps_intersect_full(ours, peer, GST_CAPS_INTERSECT_FIRST);
    if (gst_caps_is_empty(common))
        return nn_invalid(error,
                          "the picture is RGB video of %dx%d, which downstream doesn't take: add "
                          "videoconvert and videoscale",
                          width, height);
    *output = gst_caps_fixate(g_steal_pointer(&common));
    return NN_OK;
}

static NnStatus plan(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer data, NnError *error)
{
    Job *job = data;
    NN_TRY(describe(job, loaded, input, error));
    if (!gst_video_info_from_caps(&job->video, output))
        return nn_invalid(error, "downstream's caps describe no video");
    job->storage = nn_storage(&job->pictures);
    /* Heat runs through black, red, yellow and white. */
    for (int level = 0; level < 256; level++)
        for (int c = 0; c < 3; c++)
            job->colors[level][c] =
                job->settings->colormap == HEAT ? CLAMP(3 * level - 255 * c, 0, 255) : level;
    return nn_kernels_choose(&job->kernels, error);
}

/* Finds the range of the finite values. */
static void measure(const Job *job, const void *tensor, double range[2])
{
    const NnPrecision *floats = &job->kernels.floats;
    size_t count = nn_shape_count(&job->pictures.shape);
    range[0] = INFINITY;
    range[1] = -INFINITY;
    NN_FOR_BLOCKS (at, n, (size_t)0, NN_DIVIDE_UP(count, NN_UNIT), count) {
        NnBlock block;
        const float *x = nn_read(floats, &job->storage, tensor, at, n, &block);
        const float ends[2] = {(float)floats->math.reduce[NN_REDUCER_min](x, n),
                               (float)floats->math.reduce[NN_REDUCER_max](x, n)};
        gboolean is_finite = isfinite(ends[0]) && isfinite(ends[1]);
        for (size_t i = 0; i < (is_finite ? 2 : n); i++) {
            float value = is_finite ? ends[i] : x[i];
            range[0] = isfinite(value) ? MIN(range[0], value) : range[0];
            range[1] = isfinite(value) ? MAX(range[1], value) : range[1];
        }
    }
}

/* Computes the map from each channel's values to 0..255. */
static void find_affines(const Job *job, const void *tensor, NnAffine affines[3])
{
    const Settings *settings = job->settings;
    gboolean undoes = settings->counts[0] || settings->counts[1];
    double range[2] = {0, 255};
    if (!undoes && settings->colormap != CLASSES && isnan(settings->range[0] + settings->range[1]))
        measure(job, tensor, range);
    for (int i = 0; i < 2; i++)
        range[i] = isnan(settings->range[i]) ? range[i] : settings->range[i];
    for (size_t c = 0; c < job->channels; c++) {
        double mean = settings->counts[0] ? settings->lists[0][c % settings->counts[0]] : 0;
        double std = settings->counts[1] ? settings->lists[1][c % settings->counts[1]] : 1;
        affines[c] =
            undoes
                ? (NnAffine){0, std / settings->pixel_scale, mean / settings->pixel_scale}
                : (NnAffine){range[0], range[1] == range[0] ? 0 : 255 / (range[1] - range[0]), 0};
    }
}

/* Paints one channel of up to a block of pixels. */
static void paint(const Job *job, const float *values, size_t n, size_t channel,
                  const NnAffine *affine, guint8 *pixels)
{
    const NnPrecision *floats = &job->kernels.floats;
    const GstVideoFormatInfo *format = job->video.finfo;
    float scaled[NN_BLOCK];
    guint8 levels[NN_BLOCK];
    floats->norm.affine[NN_FLOAT32](values, scaled, n, affine, NULL);
    floats->number.store[NN_UINT8](scaled, levels, n, 1, 0);
    if (job->channels == 3) {
        size_t component = job->pictures.color == NN_BGR ? 2 - channel : channel;
        nn_copy_strided(levels, 1, pixels + format->poffset[component], format->pixel_stride[0], n,
                        1);
        return;
    }
    for (size_t i = 0; i < n; i++, pixels += format->pixel_stride[0]) {
        const guint8 *color =
            job->settings->colormap == CLASSES
                ? gst_nn_class_color(values[i] >= 0 && values[i] < 1e9F ? (guint)(values[i] + 0.5F)
                                                                        : 0)
                : job->colors[levels[i]];
        for (int c = 0; c < 3; c++)
            pixels[format->poffset[c]] = color[c];
    }
}

static void draw(const Job *job, const void *tensor, guint8 *frame)
{
    NnAffine affines[3];
    size_t width = job->width, channels = job->channels, plane = width * job->height;
    gboolean planar = job->pictures.layout == NN_NCHW;
    find_affines(job, tensor, affines);
    memset(frame, 0xff, job->video.size);
    for (size_t y = 0; y < (size_t)job->video.height; y++) {
        for (size_t x = 0; x < width; x += NN_BLOCK) {
            for (size_t c = 0; c < channels; c++) {
                size_t first = y / job->height * plane * channels,
                       pixel = y % job->height * width + x;
                NnSpan span = {first + (planar ? c * plane + pixel : pixel * channels + c),
                               planar ? 1 : channels, MIN(NN_BLOCK, width - x)};
                NnBlock block;
                paint(job, nn_read_span(&job->kernels.floats, &job->storage, tensor, span, &block),
                      span.n, c, &affines[c],
                      frame + y * job->video.stride[0] + x * job->video.finfo->pixel_stride[0]);
            }
        }
    }
}

static NnStatus process(GstNnTransform *self, gpointer data, GstNnStep *step, NnError *error)
{
    const Job *job = data;
    g_auto(GstNnMappedTensor) tensor = {0}, frame = {0};
    NN_TRY(gst_nn_map_tensor(&tensor, step->input, &job->spec, job->settings->input.index, error));
    /* A video sink's pool may have other strides, so it isn't asked. */
    step->flow = gst_nn_output_acquire(&self->output, NULL, &(GstNnSizes){1, {job->video.size}},
                                       &step->output, &frame);
    if (step->flow == GST_FLOW_OK) {
        gst_nn_copy_metadata(step->output, step->input);
        draw(job, tensor.data, frame.data);
    }
    return NN_OK;
}

static void gst_nn_preview_class_init(GstNnPreviewClass *klass)
{
    static const char *const colormaps[] = {"gray", "heat", "classes", NULL};
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Tensor preview",
                                          "Filter/Converter/Video/Tensor",
                                          "Shows a tensor as video", GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_TENSOR_CAPS, VIDEO_CAPS);
    GParamSpec *properties[] = {
        gst_nn_follows_stream(gst_nn_double_property(
            "min", "The value that is black; if unset, each frame's least", "finite", 0)),
        gst_nn_follows_stream(gst_nn_double_property(
            "max", "The value that is white; if unset, each frame's greatest", "finite", 0)),
        gst_nn_text_property("mean", "Undo this mean: one number, or one for each channel", NULL),
        gst_nn_text_property("std", "Undo this deviation: one number, or one for each channel",
                             NULL),
        gst_nn_double_property("pixel-scale", "Undo this scale, along with mean and std", "above 0",
                               1.0 / 255),
        gst_nn_enum_property("layout",
                             "The order of the axes; auto is the caps', or else the one that fits",
                             GST_NN_TYPE_LAYOUT, 0),
        gst_nn_enum_property("colormap",
                             "For one channel: gray, heat, or a fixed colour for each class",
                             gst_nn_enum_type("GstNnColormap", colormaps, NULL), GRAY),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_transform_add_property(klass, properties[i]);
    gst_nn_input_add_properties(klass);
    klass->schema.loaded_size = sizeof(Settings);
    klass->schema.load = load;
    klass->choose = choose;
    klass->job_size = sizeof(Job);
    klass->plan = plan;
    klass->process = process;
}

static void gst_nn_preview_init(GstNnPreview *self)
{
}
