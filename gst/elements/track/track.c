// SPDX-License-Identifier: LGPL-2.1-or-later
/* nntrack: gives each object a number that lasts from frame to frame.
 *
 * ... ! nnattach name=a labels=coco.txt ! nntrack ! nnoverlay ! videoconvert ! autovideosink */
#include <math.h>

#include "gst/base/video/filter.h"
#include "gst/elements/elements.h"
#include "gst/elements/track/pixels.h"
#include "gst/elements/track/timeline.h"
#include "gst/elements/track/tracking.h"

typedef struct {
    GstNnVideoFilter parent;
    /* The streaming thread's. */
    GstNnTimeline timeline;
    GstNnTracking tracking;
    GstNnTrackPixels pixels;
    gboolean has_warned_of_gaps;
} GstNnTrack;

typedef GstNnVideoFilterClass GstNnTrackClass;
GType gst_nn_track_get_type(void);
G_DEFINE_TYPE(GstNnTrack, gst_nn_track, GST_TYPE_NN_VIDEO_FILTER)
GST_ELEMENT_REGISTER_DEFINE(nntrack, "nntrack", GST_RANK_NONE, gst_nn_track_get_type())

static NnStatus load_time(const GstNnSettings *settings, const char *name, gboolean may_be_zero,
                          double *seconds, NnError *error)
{
    guint64 time = g_value_get_uint64(gst_nn_settings_value(settings, name));
    *seconds = (double)time / GST_SECOND;
    if (time < GST_MSECOND && (time || !may_be_zero))
        return nn_invalid(error,
                          "%s %" G_GUINT64_FORMAT " is under a millisecond: it is in nanoseconds, "
                          "so a second is 1000000000",
                          name, time);
    return NN_OK;
}

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer data, NnError *error)
{
    GstNnTrackingSettings *tracking = data;
    NnTrackSettings *loaded = &tracking->tracker;
    tracking->follows_gaps = !gst_nn_settings_is_set(settings, "max-lost-time");
    tracking->reads_pixels = gst_nn_settings_int(settings, "appearance");
    loaded->start_score = gst_nn_settings_number(settings, "start-score");
    if (!(loaded->start_score >= 0 && loaded->start_score <= 1))
        return nn_invalid(error, "start-score %g is outside 0..1", loaded->start_score);
    loaded->confirm_time = NAN;
    if (gst_nn_settings_is_set(settings, "confirm-time"))
        NN_TRY(load_time(settings, "confirm-time", TRUE, &loaded->confirm_time, error));
    return load_time(settings, "max-lost-time", FALSE, &loaded->max_lost_time, error);
}

static void warn_of_gaps(GstNnTrack *self, const GstNnTrackingSettings *settings)
{
    double gap = self->tracking.longest_gap, wait = settings->tracker.max_lost_time;
    if (settings->follows_gaps || gap <= wait || self->has_warned_of_gaps)
        return;
    gst_nn_post_warning(
        self,
        "a model's results come %.3g seconds apart, and max-lost-time is set to %.3g "
        "seconds, so no track lasts: leave it unset, or set it to %.0f or more",
        gap, wait, 2 * gap * GST_SECOND);
    self->has_warned_of_gaps = TRUE;
}

static NnStatus process(GstNnVideoFilter *filter, GstNnVideoFrame *frame, NnError *error)
{
    GstNnTrack *self = (GstNnTrack *)filter;
    if (!self->tracking.name) {
        g_autofree char *name = gst_element_get_name(self);
        self->tracking.name = g_ref_string_new(name);
    }
    GstNnFrameTime time = {
        gst_nn_timeline_advance(&self->timeline, frame->running_time, frame->duration),
        frame->running_time};
    const GstNnTrackingSettings *settings = frame->settings;
    gboolean reads_pixels =
        settings->reads_pixels && !gst_nn_tracking_is_idle(&self->tracking, frame->results);
    NnStatus status = gst_nn_tracking_apply(
        &self->tracking, settings, time,
        reads_pixels ? gst_nn_track_pixels_map(&self->pixels, frame->buffer) : NULL,
        gst_nn_results_make_writable(&frame->results), error);
    gst_nn_track_pixels_unmap(&self->pixels);
    warn_of_gaps(self, settings);
    return status;
}

static NnStatus set_format(GstNnVideoFilter *filter, GstCaps *caps, NnError *error)
{
    gst_nn_track_pixels_set_caps(&((GstNnTrack *)filter)->pixels, caps);
    return NN_OK;
}

static void end_stream(GstNnVideoFilter *filter, GstNnResults *results)
{
    GstNnTrack *self = (GstNnTrack *)filter;
    gst_nn_tracking_end_tracks(&self->tracking, results);
    self->timeline = GST_NN_TIMELINE_INIT;
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnTrack *self = (GstNnTrack *)base;
    /* This comes first, since it ends the tracks. */
    gboolean has_stopped = GST_BASE_TRANSFORM_CLASS(gst_nn_track_parent_class)->stop(base);
    gst_nn_tracking_clear(&self->tracking);
    self->has_warned_of_gaps = FALSE;
    return has_stopped;
}

static void gst_nn_track_class_init(GstNnTrackClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Object tracker", "Filter/Analyzer/Video",
        "Tracks objects from frame to frame, and predicts their boxes between the model's results",
        GST_NN_AUTHOR);
    /* It can do without pixels, so the frames may be in any memory. */
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_ANY_VIDEO_CAPS,
                             GST_NN_ANY_VIDEO_CAPS);
    GParamSpec *properties[] = {
        gst_nn_double_property(
            "start-score", "The score at which a new object gets a track at once", "0 to 1", 0.6),
        gst_nn_follows_stream(
            gst_nn_uint64_property("confirm-time",
                                   "How long an object with a lower score must be seen to get a "
                                   "track, in nanoseconds; if unset, it must move",
                                   200 * GST_MSECOND)),
        gst_nn_follows_stream(
            gst_nn_uint64_property("max-lost-time",
                                   "How long a track waits for its object to be seen again, in "
                                   "nanoseconds; if unset, longer for a model whose results are "
                                   "far apart, and shorter for an object that has left the frame",
                                   4 * GST_SECOND)),
        gst_nn_bool_property("appearance",
                             "Also match objects by their colours, and measure the camera's "
                             "movement, where the pixels can be read cheaply",
                             TRUE),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(klass, &klass->schema, properties[i]);
    gst_nn_video_filter_add_post_messages(klass);
    klass->schema.loaded_size = sizeof(GstNnTrackingSettings);
    klass->schema.load = load;
    klass->parent.stop = stop;
    klass->set_format = set_format;
    klass->end_stream = end_stream;
    klass->process = process;
}

static void gst_nn_track_init(GstNnTrack *self)
{
    NnSimd simd = NN_SIMD_NONE;
    /* nnconvert reports a bad NN_SIMD. */
    if (nn_simd_choose(&simd, NULL) != NN_OK)
        simd = NN_SIMD_NONE;
    nn_track_kernels_init(&self->pixels.kernels, simd);
    nn_camera_init(&self->tracking.camera, simd);
    self->timeline = GST_NN_TIMELINE_INIT;
}
