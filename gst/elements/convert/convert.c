// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnconvert: video frames to normalized tensors, in one pass.
 *
 * gst-launch-1.0 v4l2src ! nnconvert recipe=imagenet ! fakesink */
#include "gst/elements/convert/convert.h"

#include "gst/base/geometry_event.h"
#include "gst/base/orientation.h"
#include "gst/base/queries.h"
#include "gst/base/tracked_memory.h"
#include "gst/base/transform/workers.h"
#include "gst/base/upstream.h"
#include "gst/elements/convert/regions.h"
#include "gst/elements/convert/views.h"
#include "gst/elements/elements.h"
#include "gst/nn/results/following/following.h"

GST_DEBUG_CATEGORY_STATIC(convert_debug);
#define GST_CAT_DEFAULT convert_debug

/* With fit=text-line, a longer line is squeezed. At 48 pixels high it has some 400 letters. */
#define MAX_LINE_WIDTH 8192

typedef struct {
    GstNnTransform parent;
    GstNnOrientation orientation;
    gint upright_direction; /* Atomic, since caps queries read it. */
    GstNnSchedule *schedule;
    GstPadChainFunction parent_chain;
    guint n_views; /* That the current frame has given. */
    GstNnWhiteBalance balance;
    GstNnRegionChecks regions;
    gboolean is_trial_stream;
} GstNnConvert;

typedef GstNnTransformClass GstNnConvertClass;
GType gst_nn_convert_get_type(void);
G_DEFINE_TYPE_WITH_CODE(GstNnConvert, gst_nn_convert, GST_TYPE_NN_TRANSFORM,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE(nnconvert, "nnconvert", GST_RANK_NONE, gst_nn_convert_get_type())

GstNnSchedule *gst_nn_convert_get_schedule(GstElement *convert)
{
    return ((GstNnConvert *)convert)->schedule;
}

typedef struct {
    const GstNnConvertSettings *settings;
    GstCaps *caps;
    GstNnVideo video;
    NnDirection direction;
    NnConversion conversion;
    GstNnViewRules rules;
    GstNnConvertSettings trial_settings;
    NnKernels kernels;
    GstNnWorkers *workers;
    NnFrameFormat format; /* The converter's. Metas or DMA-BUF may change it. */
    NnConverter *converter;
    GstCaps *line_caps; /* What downstream takes, if each line of text gets its own width. */

    /* Of the current frame. Its metas are read once, since there may be thousands of regions. */
    GstNnFrame frame;
    GstBuffer *stub;
    GArray *views;
} Job;

static const NnDirection directions[] = {
    [GST_VIDEO_ORIENTATION_IDENTITY] = NN_IDENTITY,
    [GST_VIDEO_ORIENTATION_90R] = NN_ROTATE_RIGHT,
    [GST_VIDEO_ORIENTATION_180] = NN_ROTATE_180,
    [GST_VIDEO_ORIENTATION_90L] = NN_ROTATE_LEFT,
    [GST_VIDEO_ORIENTATION_HORIZ] = NN_FLIP_HORIZONTAL,
    [GST_VIDEO_ORIENTATION_VERT] = NN_FLIP_VERTICAL,
    [GST_VIDEO_ORIENTATION_UL_LR] = NN_TRANSPOSE,
    [GST_VIDEO_ORIENTATION_UR_LL] = NN_TRANSVERSE,
};

static NnStatus describe(Job *job, GstNnTransform *self, const GstNnConvertSettings *settings,
                         GstCaps *input, NnError *error)
{
    job->settings = settings;
    job->caps = input;
    job->direction = directions[settings->direction == GST_VIDEO_ORIENTATION_AUTO
                                    ? (GstVideoOrientationMethod)g_atomic_int_get(
                                          &((GstNnConvert *)self)->upright_direction)
                                    : settings->direction];
    NN_TRY(gst_nn_video_read(&job->video, input, &settings->colorimetry, error));
    job->video.padded = settings->padded;
    return NN_OK;
}

static NnStatus output_for(gconstpointer context, const GstNnWanted *wanted, GstNnSpec *output,
                           NnError *error)
{
    const Job *job = context;
    NnConversion conversion;
    output->count = 1;
    output->has_model_scale = gst_nn_convert_feeds_plain_pixels(job->settings, &wanted->spec);
    return gst_nn_convert_resolve(job->settings, &job->video, job->direction, wanted, &conversion,
                                  output->tensors, error);
}

static NnStatus choose(GstNnTransform *self, gconstpointer settings, GstCaps *input, GstCaps *peer,
                       GstCaps **output, NnError *error)
{
    Job job;
    NN_TRY(describe(&job, self, settings, input, error));
    return gst_nn_choose_tensor_caps(output_for, &job, gst_caps_get_structure(input, 0), peer,
                                     output, error);
}

static NnStatus build_converter(Job *job, const NnFrameFormat *format, NnError *error)
{
    g_clear_pointer(&job->converter, nn_converter_free);
    job->format = *format;
    return nn_converter_new(format, &job->conversion, &job->kernels, &job->converter, error);
}

static int64_t *width_of(NnTensor *tensor)
{
    return &tensor->shape.dims[tensor->layout == NN_NCHW ? 3 : 2];
}

/* The caps for a line of this width. They have another if downstream has fixed one. */
static NnStatus choose_line_caps(const Job *job, int width, GstCaps **caps, GstNnSpec *spec,
                                 NnError *error)
{
    GstNnConvertSettings settings = *job->settings;
    const Job line = {.settings = &settings, .video = job->video, .direction = job->direction};
    settings.size.width = width;
    settings.size_multiple = 1;
    NN_TRY(gst_nn_choose_tensor_caps(output_for, &line, gst_caps_get_structure(job->caps, 0),
                                     job->line_caps, caps, error));
    return gst_nn_spec_from_caps(spec, *caps, error);
}

/* Only downstream's first choice counts, since our elements go on to offer any caps. */
static void plan_text_lines(GstNnTransform *self, Job *job)
{
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(self->parent.srcpad, NULL), widest = NULL;
    const int max_width = MAX(MAX_LINE_WIDTH, job->settings->size.width);
    GstNnSpec spec;
    job->line_caps = gst_caps_get_size(peer) ? gst_caps_copy_nth(peer, 0) : gst_caps_ref(peer);
    if (choose_line_caps(job, max_width, &widest, &spec, NULL) == NN_OK &&
        *width_of(spec.tensors) == max_width)
        job->rules.tensor.width = max_width;
    else
        gst_clear_caps(&job->line_caps);
}

/* Gives the tensor the width that a line needs, with new caps if that is another. */
static NnStatus fit_tensor_to_line(GstNnTransform *self, Job *job, int line_width, NnError *error)
{
    const GstNnConvertSettings *settings = job->settings;
    int width = NN_ROUND_UP(MAX(line_width, settings->size.width), settings->size_multiple);
    g_autoptr(GstCaps) caps = NULL;
    GstNnSpec spec;
    width = MIN(width, job->rules.tensor.width);
    if (width == *width_of(&job->conversion.tensor))
        return NN_OK;
    NN_TRY(choose_line_caps(job, width, &caps, &spec, error));
    /* If downstream refuses them, pushing the tensor reports it. */
    gst_pad_push_event(self->parent.srcpad, gst_event_new_caps(caps));
    *width_of(&job->conversion.tensor) = width;
    return build_converter(job, &job->frame.format, error);
}

static NnStatus plan(GstNnTransform *self, gconstpointer settings, GstCaps *input, GstCaps *output,
                     gpointer data, NnError *error)
{
    Job *job = data;
    GstNnWanted chosen;
    NnTensor described;
    NN_TRY(describe(job, self, settings, input, error));
    NN_TRY(gst_nn_wanted_read(&chosen, gst_caps_get_structure(output, 0), error));
    /* The caps of plain pixels also carry a scale, possibly rounded. It must not turn them into
     * quantized values. */
    GstNnWanted unscaled = {chosen.spec};
    NnQuant quant = chosen.spec.tensors[0].quant;
    unscaled.spec.tensors[0].quant = (NnQuant){0};
    unscaled.spec.has_model_scale = false;
    if (gst_nn_convert_resolve(settings, &job->video, job->direction, &unscaled, &job->conversion,
                               &described, NULL) != NN_OK ||
        described.quant.scale != quant.scale || described.quant.zero_point != quant.zero_point)
        NN_TRY(gst_nn_convert_resolve(settings, &job->video, job->direction, &chosen,
                                      &job->conversion, &described, error));

    NN_TRY(gst_nn_convert_check_range(settings, &job->video, &job->conversion, error));

    gboolean planar = described.layout == NN_NCHW;
    job->rules = (GstNnViewRules){
        .settings = settings,
        .direction = job->direction,
        .pixel_aspect = (double)job->video.info.par_n / job->video.info.par_d,
        .tensor = {(int)described.shape.dims[planar ? 3 : 2],
                   (int)described.shape.dims[planar ? 2 : 1]},
    };
    if (job->settings->fits_text_line)
        plan_text_lines(self, job);
    /* A trial's frame has no objects, and the model must run on it all the same. */
    job->trial_settings = *job->settings;
    job->trial_settings.views.regions = FALSE;
    job->views = g_array_new(FALSE, FALSE, sizeof(GstNnFrameView));
    NN_TRY(nn_kernels_choose(&job->kernels, error));
    NN_TRY(gst_nn_workers_new(job->settings->n_threads, &job->workers, error));
    return build_converter(job, &job->video.format, error);
}

static void release_frame(Job *job)
{
    gst_nn_frame_unmap(&job->frame);
    gst_clear_buffer(&job->stub);
}

static void clear_job(gpointer data)
{
    Job *job = data;
    nn_converter_free(job->converter);
    gst_clear_caps(&job->line_caps);
    gst_nn_workers_free(job->workers);
    release_frame(job);
    gst_nn_frame_clear(&job->frame);
    g_clear_pointer(&job->views, g_array_unref);
}

static void announce(GstNnTransform *self, gpointer data)
{
    const Job *job = data;
    g_autofree char *colorimetry = gst_video_colorimetry_to_string(&job->video.info.colorimetry);
    GST_INFO_OBJECT(self, "%s %dx%d with colorimetry %s to %s, on instruction set %s",
                    job->video.name, job->video.info.width, job->video.info.height,
                    GST_STR_NULL(colorimetry), nn_tensor_text(&job->conversion.tensor).text,
                    nn_simd_name(job->kernels.simd));
    const NnConversion *conversion = &job->conversion;
    GST_DEBUG_OBJECT(self, "%s filter %s antialiasing; pixel-scale %g, mean %g,%g,%g, std %g,%g,%g",
                     nn_method_names[conversion->filter.method],
                     conversion->filter.antialias ? "with" : "without", conversion->pixel_scale,
                     conversion->mean[0], conversion->mean[1], conversion->mean[2],
                     conversion->std[0], conversion->std[1], conversion->std[2]);
    gst_nn_convert_warn(self, job->settings, &job->video, &job->conversion);
    gst_nn_schedule_set_video(((GstNnConvert *)self)->schedule, job->caps, &job->video);
}

typedef struct {
    const NnConverter *converter;
    const NnFrame *frame;
    void *tensor;
} Run;

static void convert_units(gconstpointer context, size_t begin, size_t end, void *scratch)
{
    const Run *run = context;
    nn_converter_run(run->converter, run->frame, run->tensor, begin, end, scratch);
}

/* A pooled tensor that nobody else has written to still has the padding of its last use. */
static NnStatus convert_view(Job *job, const NnView *view, const GstNnMappedTensor *tensor,
                             NnError *error)
{
    size_t n_units = nn_converter_set_view(job->converter, view);
    const NnPaddingKey padding = nn_converter_padding_key(job->converter);
    nn_converter_set_padded(
        job->converter, gst_nn_tracked_memory_has_note(tensor->memory, &padding, sizeof padding));
    NN_TRY(gst_nn_workers_run(job->workers, convert_units,
                              &(Run){job->converter, &job->frame.frame, tensor->data}, n_units,
                              nn_converter_scratch_bytes(job->converter), error));
    gst_nn_tracked_memory_set_note(tensor->memory, &padding, sizeof padding);
    return NN_OK;
}

static GstBuffer *stub_of(GstBuffer *frame)
{
    GstBuffer *stub = gst_nn_stub_new(frame);
    gst_nn_origin_set_memory_id(stub, gst_nn_frame_get_memory_id(frame));
    return stub;
}

static NnStatus take_frame(GstNnConvert *self, Job *job, GstBuffer *buffer, NnError *error)
{
    const NnFrameFormat *format = &job->frame.format;
    release_frame(job);
    NN_TRY(gst_nn_frame_map(&job->frame, &job->video, buffer, error));
    if (!job->converter || format->width != job->format.width ||
        format->height != job->format.height || format->uncached != job->format.uncached)
        NN_TRY(build_converter(job, format, error));
    if (format->model == NN_PIXELS_BAYER && job->settings->sensor.balances_white) {
        NnDevelopment development =
            gst_nn_white_balance_update(&self->balance, &job->settings->sensor, &job->frame);
        nn_converter_set_development(job->converter, &development);
    }
    job->stub = stub_of(buffer);
    return NN_OK;
}

static NnStatus choose_views(GstNnConvert *self, Job *job, GstBuffer *buffer,
                             GstNnDecision *decision, NnError *error)
{
    GstBaseTransform *base = GST_BASE_TRANSFORM(self);
    g_auto(GstNnAttachment) attachment = {0};
    g_autoptr(GArray) subjects = NULL;
    job->rules.settings = self->is_trial_stream ? &job->trial_settings : job->settings;
    if (job->rules.settings->views.regions) {
        NN_TRY(gst_nn_regions_receive(&self->regions, base, &job->settings->views, buffer,
                                      (NnRect){0, 0, job->format.width, job->format.height},
                                      &attachment, error));
        subjects = gst_nn_list_subjects(&job->settings->views, &attachment);
    }
    GstNnScheduledFrame frame = {
        .buffer = buffer,
        .mapped = &job->frame,
        .running_time = base->segment.format == GST_FORMAT_TIME
                            ? gst_segment_to_running_time(&base->segment, GST_FORMAT_TIME,
                                                          GST_BUFFER_PTS(buffer))
                            : GST_CLOCK_TIME_NONE,
        .can_warp = job->conversion.may_warp,
        .results = attachment.results,
        .subjects = subjects};
    *decision = gst_nn_schedule_decide(self->schedule, &frame);
    if (*decision == GST_NN_RUN)
        gst_nn_list_views(&job->rules, subjects, job->frame.shown, job->views);
    return NN_OK;
}

static NnStatus convert_next(GstNnTransform *self, Job *job, GstNnStep *step, NnError *error)
{
    if (!job->views->len) {
        /* This says nothing of the frame, of which the model has seen no part. */
        gst_nn_origin_set_region(job->stub, &(GstNnRegion){.id = -1, .track = -1});
        gst_nn_transform_send_gap(self, job->stub, GST_NN_GAP_NOTHING_FOUND);
        return NN_OK;
    }
    if (job->line_caps)
        NN_TRY(fit_tensor_to_line(
            self, job, g_array_index(job->views, GstNnFrameView, step->index).view.placed.width,
            error));
    GstNnViewRules rules = job->rules;
    rules.tensor.width = (int)*width_of(&job->conversion.tensor);
    g_auto(GstNnMappedTensor) tensor = {0};
    GstNnSizes sizes = gst_nn_sizes_of(&job->conversion.tensor, 1);
    if (!gst_nn_transform_acquire(self, step, job->stub, &sizes, &tensor))
        return NN_OK;
    ((GstNnConvert *)self)->n_views++;
    step->has_more = step->index + 1 < job->views->len;
    GstNnGeometry geometry = gst_nn_describe_view(&rules, job->views, step->index,
                                                  (NnSides){job->format.width, job->format.height});
    gst_nn_geometry_to_structure(&geometry, gst_nn_buffer_add_geometry_meta(step->output));
    if (geometry.region_count)
        gst_nn_origin_set_region(step->output,
                                 &g_array_index(job->views, GstNnFrameView, step->index).region);
    NnView view = gst_nn_sampled_view(&rules, job->views, step->index);
    return convert_view(job, &view, &tensor, error);
}

static NnStatus start_frame(GstNnConvert *self, Job *job, GstNnStep *step, NnError *error)
{
    GstNnDecision decision = GST_NN_RUN;
    if (!gst_nn_schedule_begin_frame(self->schedule, step->input, job->settings->views.interval)) {
        g_autoptr(GstBuffer) stub = stub_of(step->input);
        gst_nn_transform_send_gap(&self->parent, stub, GST_NN_GAP_SKIPPED);
        return NN_OK;
    }
    NN_TRY(take_frame(self, job, step->input, error));
    NN_TRY(choose_views(self, job, step->input, &decision, error));
    if (decision == GST_NN_RENEW)
        gst_nn_transform_send_gap(&self->parent, job->stub, GST_NN_GAP_UNCHANGED);
    return decision == GST_NN_RUN ? convert_next(&self->parent, job, step, error) : NN_OK;
}

static NnStatus process(GstNnTransform *self, gpointer data, GstNnStep *step, NnError *error)
{
    Job *job = data;
    NnStatus status = step->index ? convert_next(self, job, step, error)
                                  : start_frame((GstNnConvert *)self, job, step, error);
    if (status != NN_OK || !step->has_more)
        release_frame(job);
    return status;
}

/* When this returns, the frame's tensors have been through the model. */
static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *frame)
{
    GstNnConvert *self = (GstNnConvert *)parent;
    self->n_views = 0;
    GstFlowReturn flow = self->parent_chain(pad, parent, frame);
    gst_nn_schedule_end_frame(self->schedule, self->n_views);
    return flow;
}

static void update_direction(GstNnConvert *self)
{
    gint direction =
        gst_nn_orientation_to_upright(&self->orientation, GST_BASE_TRANSFORM_SINK_PAD(self));
    if (direction == g_atomic_int_get(&self->upright_direction))
        return;
    GST_DEBUG_OBJECT(self, "frames are made upright by video-direction %d", direction);
    g_atomic_int_set(&self->upright_direction, direction);
    gst_nn_transform_renegotiate(&self->parent);
}

/* For each frame, since a videoflip upstream may change its direction without any event. */
static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont, GstBuffer *frame)
{
    update_direction((GstNnConvert *)base);
    return GST_BASE_TRANSFORM_CLASS(gst_nn_convert_parent_class)
        ->submit_input_buffer(base, discont, frame);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstNnConvert *self = (GstNnConvert *)base;
    GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_FLUSH_STOP) {
        gst_nn_schedule_restart(self->schedule);
        self->balance = (GstNnWhiteBalance){0};
    }
    if (type == GST_EVENT_STREAM_START) {
        const char *stream_id = NULL;
        gst_event_parse_stream_start(event, &stream_id);
        self->is_trial_stream = g_strcmp0(stream_id, GST_NN_TRIAL_STREAM_ID) == 0;
        self->regions = (GstNnRegionChecks){0};
    } else if (type == GST_EVENT_EOS) {
        gst_nn_regions_finish(&self->regions, base);
    }
    gst_nn_orientation_handle_event(&self->orientation, event);
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_TAG)
        update_direction(self);
    return GST_BASE_TRANSFORM_CLASS(gst_nn_convert_parent_class)->sink_event(base, event);
}

/* A camera lists its modes, each with one format. A decoder or a converter gives a list of formats.
 */
static gboolean lists_modes(const GstCaps *caps)
{
    return gst_caps_get_size(caps) > 1 &&
           gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
}

/* Results reach the regions only if the elements before this one pass them on. */
static void follow_results(GstBaseTransform *base, GstQuery *asked)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(base);
    if ((GST_QUERY_TYPE(asked) == GST_QUERY_CAPS ||
         GST_QUERY_TYPE(asked) == GST_QUERY_ACCEPT_CAPS) &&
        gst_nn_settings_int(settings, "regions"))
        gst_nn_follow_upstream(base->sinkpad);
}

/* v4l2src picks a mode by its size or rate, whatever the order of the formats. So a camera that has
 * a common format is offered no others, unless it asks for them or another branch may need them. */
static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *asked)
{
    if (direction == GST_PAD_SINK)
        follow_results(base, asked);
    if (!GST_BASE_TRANSFORM_CLASS(gst_nn_convert_parent_class)->query(base, direction, asked))
        return FALSE;
    if (direction != GST_PAD_SINK || GST_QUERY_TYPE(asked) != GST_QUERY_CAPS)
        return TRUE;
    GstCaps *filter = NULL, *all = NULL;
    gst_query_parse_caps(asked, &filter);
    gst_query_parse_caps_result(asked, &all);
    if (filter)
        return TRUE;
    g_autoptr(GstCaps) common = gst_nn_common_video_caps(),
                       modes = gst_nn_upstream_offer(base->sinkpad);
    g_autoptr(GstCaps) usual = gst_caps_intersect_full(all, common, GST_CAPS_INTERSECT_FIRST);
    if (!lists_modes(modes) || !gst_caps_can_intersect(modes, usual))
        return TRUE;
    if (gst_nn_upstream_branches(base->sinkpad))
        usual = gst_caps_merge(usual, gst_caps_ref(all));
    gst_query_set_caps_result(asked, usual);
    return TRUE;
}

static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *query)
{
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return TRUE;
}

static void finalize(GObject *object)
{
    gst_nn_schedule_free(((GstNnConvert *)object)->schedule);
    G_OBJECT_CLASS(gst_nn_convert_parent_class)->finalize(object);
}

static void gst_nn_convert_class_init(GstNnConvertClass *klass)
{
    GST_DEBUG_CATEGORY_INIT(convert_debug, "nnconvert", 0, "Video frames to tensors");
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Frame to tensor", "Filter/Converter/Video/Tensor",
        "Converts, resizes and normalizes video frames into a model's input, in one pass",
        GST_NN_AUTHOR);
    g_autofree char *frames = gst_nn_video_caps();
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), frames, GST_NN_TENSOR_CAPS);
    gst_nn_convert_add_properties(klass);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->parent.sink_event = sink_event;
    klass->parent.submit_input_buffer = submit_input_buffer;
    klass->parent.query = query;
    klass->parent.propose_allocation = propose_allocation;
    klass->schema.loaded_size = sizeof(GstNnConvertSettings);
    klass->schema.load = gst_nn_convert_load;
    klass->schema.read_unset = gst_nn_convert_read_unset;
    klass->choose = choose;
    klass->job_size = sizeof(Job);
    klass->plan = plan;
    klass->clear_job = clear_job;
    klass->announce = announce;
    klass->process = process;
}

static void gst_nn_convert_init(GstNnConvert *self)
{
    GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD(self);
    self->schedule = gst_nn_schedule_new();
    self->parent_chain = GST_PAD_CHAINFUNC(sink);
    gst_pad_set_chain_function(sink, chain);
    gst_nn_send_geometry_events(GST_BASE_TRANSFORM_SRC_PAD(self));
}
