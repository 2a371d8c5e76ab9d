// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnblur: hides objects, or all but them. Whenever it can't tell where they are, it hides the whole
 * frame or sends none.
 *
 * ... ! nninfer model=yolo11n.onnx ! nnblur region-type=person ! videoconvert ! autovideosink */
#include <math.h>

#include "gst/base/video/filter.h"
#include "gst/elements/blur/patches.h"
#include "gst/elements/blur/targets.h"
#include "gst/elements/elements.h"
#include "gst/elements/track/timeline.h"

GST_DEBUG_CATEGORY_STATIC(blur_debug);
#define GST_CAT_DEFAULT blur_debug

#define MAX_MARGIN 4
#define OBJECT_CELLS 4
#define BACKGROUND_CELLS 16
#define MAX_CELLS 64
/* In seconds. Durations and timestamps are rounded differently. */
#define TIME_TOLERANCE 1e-4

typedef struct {
    GstNnVideoFilter parent;
    GstNnResults *latest; /* Of the latest frame, to try new labels on. Under the object's lock. */

    /* The streaming thread's. Times are the timeline's. */
    GstVideoInfo video;
    GstNnTimeline timeline;
    double continuous_since; /* The first frame since a jump or a new size, or NaN before that. */
    double regions_seen_at;  /* The latest frame to have had objects but no detector of ours. */
    GstNnTargets targets;
    GstNnSightings sightings;
    GstNnPatcher patcher;
    gboolean has_warned_of_no_detector, has_warned_of_age, has_warned_of_compositor;
} GstNnBlur;

typedef GstNnVideoFilterClass GstNnBlurClass;
GType gst_nn_blur_get_type(void);
G_DEFINE_TYPE(GstNnBlur, gst_nn_blur, GST_TYPE_NN_VIDEO_FILTER)
GST_ELEMENT_REGISTER_DEFINE(nnblur, "nnblur", GST_RANK_NONE, gst_nn_blur_get_type())

typedef struct {
    GstNnHidingStyle style;
    const char *region_type;
    double hold; /* In seconds. */
} Settings;

static int cells_of(const GstNnSettings *settings)
{
    return !gst_nn_settings_is_set(settings, "cells") && gst_nn_settings_int(settings, "invert")
               ? BACKGROUND_CELLS
               : gst_nn_settings_int(settings, "cells");
}

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer loaded, NnError *error)
{
    const guint64 hold = g_value_get_uint64(gst_nn_settings_value(settings, "hold"));
    const GstNnHidingStyle style = {.mode = gst_nn_settings_int(settings, "mode"),
                                    .margin = gst_nn_settings_number(settings, "margin"),
                                    .cells = cells_of(settings),
                                    .inverts = gst_nn_settings_int(settings, "invert")};
    if (!(style.margin >= 0 && style.margin <= MAX_MARGIN))
        return nn_invalid(error, "margin %g is outside 0..%d: it is a fraction of the box",
                          style.margin, MAX_MARGIN);
    if (style.cells < 1 || style.cells > MAX_CELLS)
        return nn_invalid(error, "cells %d is outside 1..%d", style.cells, MAX_CELLS);
    if (hold && hold < GST_MSECOND)
        return nn_invalid(error,
                          "hold %" G_GUINT64_FORMAT
                          " is under a millisecond: it is in nanoseconds, "
                          "so a second is 1000000000",
                          hold);
    *(Settings *)loaded =
        (Settings){style, gst_nn_settings_text(settings, "region-type"), (double)hold / GST_SECOND};
    return NN_OK;
}

static void read_unset(GstElement *element, GstNnSettings *settings, const char *name,
                       GValue *value)
{
    if (g_str_equal(name, "cells"))
        g_value_set_int(value, cells_of(settings));
}

static NnStatus try_out(GstElement *element, GstNnSettings *settings, NnError *error)
{
    GstNnBlur *self = (GstNnBlur *)element;
    GST_OBJECT_LOCK(self);
    g_autoptr(GstNnResults) latest = self->latest ? gst_nn_results_ref(self->latest) : NULL;
    GST_OBJECT_UNLOCK(self);
    if (!latest)
        return NN_OK;
    NN_TRY(gst_nn_settings_load(settings, element, error));
    g_autoptr(GstNnSettings) current = gst_nn_properties_get(self);
    const char *text = gst_nn_settings_text(settings, "region-type");
    if (g_strcmp0(text, gst_nn_settings_text(current, "region-type")) == 0)
        return NN_OK;
    GstNnTargets targets = {0};
    gboolean are_certain = FALSE;
    gst_nn_targets_set(&targets, text);
    NnStatus status = gst_nn_targets_check(&targets, latest, &are_certain, error);
    gst_nn_targets_clear(&targets);
    return status;
}

static void set_latest(GstNnBlur *self, GstNnResults *results)
{
    GST_OBJECT_LOCK(self);
    g_autoptr(GstNnResults) old G_GNUC_UNUSED = self->latest;
    self->latest = results ? gst_nn_results_ref(results) : NULL;
    GST_OBJECT_UNLOCK(self);
}

/* Another project's detector marks no frame in which it finds nothing. */
static gboolean has_recent_regions(GstNnBlur *self, const GstNnResults *results, double hold)
{
    if (results->objects->len)
        self->regions_seen_at = self->timeline.now;
    if (self->timeline.now - self->regions_seen_at <= hold + TIME_TOLERANCE)
        return TRUE;
    if (!self->has_warned_of_no_detector)
        gst_nn_post_warning(self,
                            "a frame has no detector's results and no regions of interest, so "
                            "it is hidden whole: put nninfer with a model that finds objects "
                            "or masks before this element");
    self->has_warned_of_no_detector = TRUE;
    return FALSE;
}

/* Returns why the objects may be anywhere in this frame, or NULL. */
static const char *doubt_results(GstNnBlur *self, const GstNnResults *results, double hold)
{
    if (!gst_nn_results_have_detector(results, 0) && !has_recent_regions(self, results, hold))
        return "no detector has seen it";
    GstClockTime result_age = gst_nn_targets_result_age(&self->targets, results);
    if (!GST_CLOCK_TIME_IS_VALID(result_age))
        return "a model has no result for it";
    double age = (double)result_age / GST_SECOND - TIME_TOLERANCE;
    if (age > hold && !self->has_warned_of_age) {
        gst_nn_post_warning(
            self,
            "a frame's latest result is older than the hold of %g seconds, so it is "
            "hidden whole: raise hold, or on nninfer lower interval or set wait=true",
            hold);
        self->has_warned_of_age = TRUE;
    }
    if (age > hold)
        return "its result is older than hold";
    if (age > self->timeline.now - self->continuous_since)
        return "its result is from before a jump or a change of size";
    return NULL;
}

/* Returns why the sightings may leave objects out, or NULL. With invert, those are hidden anyway.
 */
static const char *doubt_completeness(GstNnBlur *self, const GstNnResults *results)
{
    if (self->sightings.has_overflowed)
        return "too many objects are being held";
    if (!results->n_partial_runs || gst_nn_results_have_detector(results, results->n_partial_runs))
        return NULL;
    if (!self->has_warned_of_compositor)
        gst_nn_post_warning(self,
                            "one of a compositor's inputs has been through no detector, so the "
                            "frame is hidden whole: put nninfer on that input, or put this "
                            "element before the compositor");
    self->has_warned_of_compositor = TRUE;
    return "no detector has seen one of a compositor's inputs";
}

/* While a label may be mistyped, every object is hidden. */
static void list_patches(const GstNnBlur *self, gboolean inverts, gboolean labels_are_certain,
                         GArray *patches)
{
    const GArray *sightings = self->sightings.list;
    for (guint i = 0; i < (inverts ? self->sightings.n_current : sightings->len); i++) {
        const GstNnSighting *sighting = &g_array_index(sightings, GstNnSighting, i);
        GstNnPatch patch = {sighting, self->timeline.now - sighting->found_at};
        if (gst_nn_targets_include(&self->targets, sighting->object) || sighting->may_hold_target ||
            (!inverts && !labels_are_certain))
            g_array_append_val(patches, patch);
    }
}

static NnStatus hide(GstNnBlur *self, GstBuffer *buffer, const GstNnHidingStyle *style,
                     const GArray *patches, NnError *error)
{
    NnPicture picture;
    GstVideoFrame mapped;
    /* Mapping a frame for writing copies it if another branch can see it. */
    if (!patches->len && !style->inverts)
        return NN_OK;
    NN_TRY(gst_nn_picture_map(&picture, &mapped, &self->video, buffer, error));
    NnStatus status = gst_nn_patcher_hide(&self->patcher, &picture, style,
                                          (const GstNnPatch *)patches->data, patches->len, error);
    gst_video_frame_unmap(&mapped);
    return status;
}

static NnStatus process(GstNnVideoFilter *filter, GstNnVideoFrame *frame, NnError *error)
{
    GstNnBlur *self = (GstNnBlur *)filter;
    const Settings *settings = frame->settings;
    gboolean labels_are_certain = FALSE;
    gst_nn_targets_set(&self->targets, settings->region_type);
    NN_TRY(gst_nn_targets_check(&self->targets, frame->results, &labels_are_certain, error));
    set_latest(self, frame->results);

    double now = gst_nn_timeline_advance(&self->timeline, frame->running_time, frame->duration);
    if (isnan(self->continuous_since) ||
        !gst_nn_rect_equal(self->sightings.frame, frame->results->frame))
        self->continuous_since = now;
    gst_nn_sightings_update(&self->sightings, frame->results, &self->targets, labels_are_certain,
                            now, settings->hold);
    const char *doubt = doubt_results(self, frame->results, settings->hold);
    if (!doubt && !settings->style.inverts)
        doubt = doubt_completeness(self, frame->results);

    GstNnHidingStyle style = settings->style;
    g_autoptr(GArray) patches = g_array_new(FALSE, FALSE, sizeof(GstNnPatch));
    if (doubt) {
        GST_DEBUG_OBJECT(self, "the frame at %" GST_TIME_FORMAT " is hidden whole, since %s",
                         GST_TIME_ARGS(frame->running_time), doubt);
        style.inverts = TRUE;
    } else {
        list_patches(self, style.inverts, labels_are_certain, patches);
    }
    return hide(self, frame->buffer, &style, patches, error);
}

static NnStatus set_format(GstNnVideoFilter *filter, GstCaps *caps, NnError *error)
{
    GstNnBlur *self = (GstNnBlur *)filter;
    NnSimd simd = NN_SIMD_NONE;
    if (!gst_video_info_from_caps(&self->video, caps))
        return nn_invalid(error, "the caps describe no video that GStreamer can map");
    if (self->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS || self->video.views > 1)
        return nn_invalid(error, "each buffer holds several fields or views, of which only the "
                                 "first could be hidden: deinterlace or split them before nninfer");
    NN_TRY(nn_simd_choose(&simd, error));
    nn_blur_kernels_init(&self->patcher.hider.kernels, simd);
    return NN_OK;
}

static void start_stream(GstNnVideoFilter *filter)
{
    GstNnBlur *self = (GstNnBlur *)filter;
    gst_nn_sightings_clear(&self->sightings);
    self->timeline = GST_NN_TIMELINE_INIT;
    self->continuous_since = NAN;
    self->regions_seen_at = -INFINITY;
}

/* A seek that doesn't flush leaves the earlier position's result on the next frames. */
static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    const GstSegment *segment = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT)
        gst_event_parse_segment(event, &segment);
    if (segment && !gst_segment_is_equal(segment, &base->segment)) {
        ((GstNnBlur *)base)->continuous_since = NAN;
        ((GstNnBlur *)base)->regions_seen_at = -INFINITY;
    }
    return GST_BASE_TRANSFORM_CLASS(gst_nn_blur_parent_class)->sink_event(base, event);
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnBlur *self = (GstNnBlur *)base;
    start_stream(&self->parent);
    set_latest(self, NULL);
    gst_nn_targets_clear(&self->targets);
    gst_nn_patcher_clear(&self->patcher);
    self->has_warned_of_no_detector = self->has_warned_of_age = self->has_warned_of_compositor =
        FALSE;
    return GST_BASE_TRANSFORM_CLASS(gst_nn_blur_parent_class)->stop(base);
}

static void gst_nn_blur_class_init(GstNnBlurClass *klass)
{
    GST_DEBUG_CATEGORY_INIT(blur_debug, "nnblur", 0, "Which frames are hidden whole, and why");
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Privacy filter", "Filter/Effect/Video",
        "Hides objects or the background, and the whole frame while results are missing",
        GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_VIDEO_CAPS_MAKE(GST_NN_PICTURE_FORMATS),
                             GST_VIDEO_CAPS_MAKE(GST_NN_PICTURE_FORMATS));
    GParamSpec *properties[] = {
        gst_nn_enum_property("mode", "How to hide: with flat cells, with a blur, or with black",
                             gst_nn_enum_type("GstNnBlurMode", nn_hide_mode_names, NULL),
                             NN_HIDE_PIXELATE),
        gst_nn_text_property("region-type",
                             "The labels to hide, with commas between; if unset, all", NULL),
        gst_nn_double_property("margin", "What is added to each side, as a fraction of the box",
                               "0 to " G_STRINGIFY(MAX_MARGIN), 0.2),
        gst_nn_uint64_property("hold",
                               "How long an object stays hidden after it was last found, in "
                               "nanoseconds; a frame with no newer result is hidden whole",
                               GST_SECOND),
        gst_nn_bool_property("invert",
                             "Hide everything except the objects that region-type selects", FALSE),
        gst_nn_int_property("cells",
                            "The maximum number of cells across an object's shorter side, or with "
                            "invert the frame's; if unset, 16 with invert",
                            "1 to " G_STRINGIFY(MAX_CELLS), OBJECT_CELLS),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(klass, &klass->schema, properties[i]);
    klass->schema.loaded_size = sizeof(Settings);
    klass->schema.load = load;
    klass->schema.try_out = try_out;
    klass->schema.read_unset = read_unset;
    klass->parent.sink_event = sink_event;
    klass->parent.stop = stop;
    klass->set_format = set_format;
    klass->start_stream = start_stream;
    klass->process = process;
}

static void gst_nn_blur_init(GstNnBlur *self)
{
    start_stream(&self->parent);
}
