// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnoverlay: draws a frame's results, and anyone's regions of interest.
 *
 * ... ! nnattach name=a labels=coco.txt ! nnoverlay ! videoconvert ! autovideosink */
#include "ext/overlay/drawing.h"
#include "gst/base/orientation.h"
#include "gst/base/version.h"
#include "gst/base/video/filter.h"

#define META_FEATURE GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION

GST_DEBUG_CATEGORY_STATIC(overlay_debug);
#define GST_CAT_DEFAULT overlay_debug

typedef struct {
    GstNnVideoFilter parent;
    gint has_asked_downstream; /* Atomic. */

    /* The streaming thread's. */
    GstVideoInfo video;
    gboolean may_attach, attaches;
    GstNnOrientation orientation;
    GstNnStyle style;
    NnSimd simd;
    gboolean has_warned_of_font;
} GstNnOverlay;

typedef GstNnVideoFilterClass GstNnOverlayClass;
GType gst_nn_overlay_get_type(void);
G_DEFINE_TYPE(GstNnOverlay, gst_nn_overlay, GST_TYPE_NN_VIDEO_FILTER)

typedef struct {
    gboolean shows_scores, may_attach;
} Settings;

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer loaded, NnError *error)
{
    *(Settings *)loaded = (Settings){.shows_scores = gst_nn_settings_int(settings, "show-scores"),
                                     .may_attach = gst_nn_settings_int(settings, "attach-meta")};
    return NN_OK;
}

static GstCaps *with_feature(GstCaps *caps, gboolean has_meta)
{
    GstCaps *copy = gst_caps_copy(caps);
    gst_caps_set_features_simple(
        copy, has_meta
                  ? gst_caps_features_new(GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, META_FEATURE, NULL)
                  : NULL);
    return copy;
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(base);
    g_autoptr(GstCaps) others = gst_caps_ref(caps);
    if (gst_nn_settings_int(settings, "attach-meta")) {
        g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(base->srcpad);
        g_autoptr(GstCaps) possible = gst_caps_intersect(caps, template);
        others = gst_caps_merge(others, with_feature(possible, direction == GST_PAD_SINK));
    }
    return filter ? gst_caps_intersect_full(filter, others, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&others);
}

static gboolean peer_takes(GstPad *source, GstCaps *caps)
{
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(source, caps);
    return !gst_caps_is_empty(taken);
}

static void set_caps_if_new(GstPad *source, GstCaps *caps)
{
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(source);
    if (!current || !gst_caps_is_equal(current, caps))
        gst_pad_set_caps(source, caps);
}

/* Both the caps and the allocation query must say so. A scaler passes the query on but leaves the
 * meta unscaled, and a sink that takes any caps doesn't draw it. */
static gboolean negotiate_meta(GstNnOverlay *self)
{
    GstBaseTransform *base = GST_BASE_TRANSFORM(self);
    g_autoptr(GstCaps) plain = gst_pad_get_current_caps(base->sinkpad);
    if (!plain)
        return FALSE;
    g_autoptr(GstCaps) featured = with_feature(plain, TRUE);
    if (self->may_attach && peer_takes(base->srcpad, featured)) {
        g_autoptr(GstQuery) query = gst_query_new_allocation(featured, FALSE);
        set_caps_if_new(base->srcpad, featured);
        if (!peer_takes(base->srcpad, plain) ||
            (gst_pad_peer_query(base->srcpad, query) &&
             gst_query_find_allocation_meta(query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE,
                                            NULL)))
            return TRUE;
    }
    set_caps_if_new(base->srcpad, plain);
    return FALSE;
}

static void attach_composition(GstNnOverlay *self, GstBuffer *buffer, const GstNnResults *results)
{
    const GstVideoMeta *whole = gst_buffer_get_video_meta(buffer);
    GstVideoOverlayCompositionMeta *earlier = gst_buffer_get_video_overlay_composition_meta(buffer);
    g_autoptr(GstVideoOverlayComposition) composition =
        earlier ? gst_video_overlay_composition_copy(earlier->overlay)
                : gst_video_overlay_composition_new(NULL);
    g_autofree GstNnCanvas *canvas =
        gst_nn_composition_canvas_new(composition, whole ? (int)whole->width : self->video.width,
                                      whole ? (int)whole->height : self->video.height, self->simd);
    gst_nn_draw_results(canvas, &self->style, results);
    if (earlier)
        gst_buffer_remove_video_overlay_composition_meta(buffer, earlier);
    if (gst_video_overlay_composition_n_rectangles(composition))
        gst_buffer_add_video_overlay_composition_meta(buffer, composition);
}

static NnStatus draw_on_pixels(GstNnOverlay *self, GstBuffer *buffer, const GstNnResults *results,
                               NnError *error)
{
    GstVideoFrame frame;
    if (!gst_video_frame_map(&frame, &self->video, buffer,
                             GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return nn_invalid(
            error, "a frame of %" G_GSIZE_FORMAT " bytes can't be mapped for writing as %s %dx%d",
            gst_buffer_get_size(buffer), GST_VIDEO_INFO_NAME(&self->video), self->video.width,
            self->video.height);
    g_autofree GstNnCanvas *canvas = gst_nn_pixel_canvas_new(&frame, self->simd);
    gst_nn_draw_results(canvas, &self->style, results);
    gst_video_frame_unmap(&frame);
    return NN_OK;
}

static void warn_of_missing_font(GstNnOverlay *self)
{
    gunichar missing = gst_nn_text_cache_get_missing(self->style.text);
    if (!missing || self->has_warned_of_font)
        return;
    gst_nn_post_warning(self,
                        "no font has the character U+%04X, so it is drawn as a box: install one "
                        "for its script, such as Debian's fonts-noto-cjk or fonts-noto-core",
                        missing);
    self->has_warned_of_font = TRUE;
}

static NnStatus process(GstNnVideoFilter *filter, GstNnVideoFrame *frame, NnError *error)
{
    GstNnOverlay *self = (GstNnOverlay *)filter;
    const Settings *settings = frame->settings;
    if (g_atomic_int_compare_and_exchange(&self->has_asked_downstream, FALSE, TRUE) ||
        settings->may_attach != self->may_attach) {
        self->may_attach = settings->may_attach;
        self->attaches = negotiate_meta(self);
        GST_INFO_OBJECT(self, "%s", self->attaches ? "attaching a meta" : "drawing on the frames");
    }
    /* Mapping a frame for writing copies it if another branch can see it. */
    if (!gst_nn_results_are_visible(frame->results))
        return NN_OK;
    self->style.shows_scores = settings->shows_scores;
    self->style.direction =
        (NnDirection)gst_nn_orientation_to_upright(&self->orientation, filter->parent.sinkpad);
    if (self->attaches)
        attach_composition(self, frame->buffer, frame->results);
    else
        NN_TRY(draw_on_pixels(self, frame->buffer, frame->results, error));
    warn_of_missing_font(self);
    return NN_OK;
}

static NnStatus set_format(GstNnVideoFilter *filter, GstCaps *caps, NnError *error)
{
    GstNnOverlay *self = (GstNnOverlay *)filter;
    if (!self->style.text || filter->width != self->video.width ||
        filter->height != self->video.height)
        gst_nn_style_fit(&self->style, filter->width, filter->height);
    g_atomic_int_set(&self->has_asked_downstream, FALSE);
    if (!gst_video_info_from_caps(&self->video, caps))
        return nn_invalid(error, "the caps describe no video that GStreamer can map");
    return nn_simd_choose(&self->simd, error);
}

/* Downstream answers no query during a flush. */
static void start_stream(GstNnVideoFilter *filter)
{
    g_atomic_int_set(&((GstNnOverlay *)filter)->has_asked_downstream, FALSE);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    gst_nn_orientation_handle_event(&((GstNnOverlay *)base)->orientation, event);
    return GST_BASE_TRANSFORM_CLASS(gst_nn_overlay_parent_class)->sink_event(base, event);
}

static gboolean source_event(GstBaseTransform *base, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        g_atomic_int_set(&((GstNnOverlay *)base)->has_asked_downstream, FALSE);
    return GST_BASE_TRANSFORM_CLASS(gst_nn_overlay_parent_class)->src_event(base, event);
}

static void finalize(GObject *object)
{
    gst_nn_style_clear(&((GstNnOverlay *)object)->style);
    G_OBJECT_CLASS(gst_nn_overlay_parent_class)->finalize(object);
}

static void gst_nn_overlay_class_init(GstNnOverlayClass *klass)
{
#define FORMATS                                                                                    \
    "{ I420, YV12, NV12, NV21, NV16, Y42B, Y444, YUY2, UYVY, RGB, BGR, RGBx, BGRx, xRGB, xBGR, "   \
    "RGBA, BGRA, ARGB, ABGR, GRAY8 }"
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Region overlay", "Filter/Effect/Video",
        "Draws boxes, labels, keypoints and masks", GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_VIDEO_CAPS_MAKE(FORMATS),
                             GST_VIDEO_CAPS_MAKE(FORMATS) "; " GST_VIDEO_CAPS_MAKE_WITH_FEATURES(
                                 GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY ", " META_FEATURE, FORMATS));
    gst_nn_add_property(
        klass, &klass->schema,
        gst_nn_bool_property("show-scores", "Write each score after its label", TRUE));
    gst_nn_add_property(
        klass, &klass->schema,
        gst_nn_bool_property(
            "attach-meta",
            "If downstream takes an overlay meta, attach one and leave the pixels as they are",
            FALSE));
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->parent.transform_caps = transform_caps;
    klass->parent.sink_event = sink_event;
    klass->parent.src_event = source_event;
    klass->schema.loaded_size = sizeof(Settings);
    klass->schema.load = load;
    klass->set_format = set_format;
    klass->start_stream = start_stream;
    klass->process = process;
    GST_DEBUG_CATEGORY_INIT(overlay_debug, "nnoverlay", 0, "Drawing results");
}

static void gst_nn_overlay_init(GstNnOverlay *self)
{
}

static gboolean plugin_init(GstPlugin *plugin)
{
    return gst_nn_base_init(plugin, VERSION) &&
           gst_element_register(plugin, "nnoverlay", GST_RANK_NONE, gst_nn_overlay_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nnoverlay, "Draws detections", plugin_init,
                  VERSION, "LGPL", PACKAGE, PACKAGE)
