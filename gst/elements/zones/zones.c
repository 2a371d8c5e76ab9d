// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnzones: turns tracks into events and counts, at lines and in zones.
 *
 * ... ! nntrack ! nnzones lines="door=0.5,1,0.5,0" ! nnjson events-only=true ! fdsink */
#include <math.h>
#include <string.h>

#include "gst/base/orientation.h"
#include "gst/base/video/filter.h"
#include "gst/elements/elements.h"
#include "gst/elements/track/timeline.h"
#include "gst/elements/zones/counter.h"

/* It remembers this many tracks that have ended, and this many more that it has ignored. */
#define MAX_REMEMBERED 1024
/* A track whose object has been ignored or removed for this many seconds leaves its zones. */
#define MAX_REMOVED_TIME 2

typedef enum { ANCHOR_BOTTOM, ANCHOR_CENTER } Anchor;
static const char *const anchor_names[] = {"bottom", "center", NULL};

typedef struct {
    GstNnVideoFilter parent;
    /* The streaming thread's. */
    GstNnOrientation orientation;
    GstNnTimeline timeline;
    GstNnCounter counter;
    Anchor anchor;     /* As of the latest frame. */
    guint64 series_id; /* Of the tracks, or 0. */
    /* Track numbers, oldest first. A frame that is shown again may still have an ended track. A
     * withheld track has only been in ignored polygons, so its `start` has been removed. */
    GArray *ended, *withheld;
} GstNnZones;

typedef GstNnVideoFilterClass GstNnZonesClass;
GType gst_nn_zones_get_type(void);
G_DEFINE_TYPE(GstNnZones, gst_nn_zones, GST_TYPE_NN_VIDEO_FILTER)
GST_ELEMENT_REGISTER_DEFINE(nnzones, "nnzones", GST_RANK_NONE, gst_nn_zones_get_type())

typedef struct {
    GArray *layout;
    gboolean needs_tracks;
    Anchor anchor;
    double loiter_time; /* In seconds, or 0. */
} Settings;

/* One frame's work. */
typedef struct {
    GstNnZones *self;
    const Settings *settings;
    GstNnResults *results;
    NnCoordinateMap to_picture; /* From the frame's pixels to fractions of what a player shows. */
    double time;
} Step;

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer data, NnError *error)
{
    Settings *loaded = data;
    guint64 loiter_time = g_value_get_uint64(gst_nn_settings_value(settings, "loiter-time"));
    if (loiter_time && loiter_time < GST_MSECOND)
        return nn_invalid(error,
                          "loiter-time %" G_GUINT64_FORMAT " is under a millisecond: it is in "
                          "nanoseconds, so a second is 1000000000",
                          loiter_time);
    loaded->loiter_time = (double)loiter_time / GST_SECOND;
    loaded->anchor = (Anchor)gst_nn_settings_int(settings, "anchor");
    NN_TRY(gst_nn_layout_parse(gst_nn_settings_text(settings, "lines"),
                               gst_nn_settings_text(settings, "zones"),
                               gst_nn_settings_text(settings, "ignore"), &loaded->layout, error));
    gst_nn_settings_own(settings, loaded->layout, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < loaded->layout->len; i++)
        loaded->needs_tracks |= g_array_index(loaded->layout, GstNnPlace, i).type != GST_NN_IGNORED;
    return NN_OK;
}

static void remember(GArray *tracks, gint64 track)
{
    if (tracks->len == MAX_REMEMBERED)
        g_array_remove_index(tracks, 0);
    g_array_append_val(tracks, track);
}

static int find_track(const GArray *tracks, gint64 track)
{
    for (guint i = 0; i < tracks->len; i++)
        if (g_array_index(tracks, gint64, i) == track)
            return (int)i;
    return -1;
}

/* Returns whether it was there. */
static gboolean forget(GArray *tracks, gint64 track)
{
    int index = find_track(tracks, track);
    if (index >= 0)
        g_array_remove_index(tracks, index);
    return index >= 0;
}

static NnCoordinateMap map_to_picture(GstNnZones *self, const GstNnVideoFrame *frame)
{
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(frame->buffer);
    GstNnBox visible = crop && crop->width && crop->height
                           ? (GstNnBox){crop->x, crop->y, crop->width, crop->height}
                           : gst_nn_box_of_rect(frame->results->frame);
    NnDirection direction =
        (NnDirection)gst_nn_orientation_to_upright(&self->orientation, self->parent.parent.sinkpad);
    return gst_nn_map_compose(gst_nn_map_between(visible, (GstNnBox){0, 0, 1, 1}),
                              gst_nn_map_of_direction(direction, 1, 1));
}

static GstNnPosition position_of(const Step *step, GstNnBox box)
{
    return gst_nn_position_of(gst_nn_box_map(box, &step->to_picture),
                              step->settings->anchor == ANCHOR_CENTER);
}

static gboolean is_ignored(const Step *step, const GstNnObject *object)
{
    const GArray *layout = step->settings->layout;
    GstNnPoint anchor = position_of(step, object->box).anchor;
    for (guint i = 0; i < layout->len; i++) {
        const GstNnPlace *place = &g_array_index(layout, GstNnPlace, i);
        if (place->type == GST_NN_IGNORED &&
            gst_nn_polygon_contains(place->points, place->n_points, anchor))
            return TRUE;
    }
    return FALSE;
}

static void withhold_start(GstNnZones *self, GstNnResults *results, gint64 track)
{
    for (guint i = 0; i < self->parent.n_received_events && track >= 0; i++) {
        const GstNnEvent *event = results->events->pdata[i];
        if (event->track == track && g_str_equal(event->type, "start")) {
            gst_nn_video_filter_remove_event(&self->parent, results, i);
            remember(self->withheld, track);
            return;
        }
    }
}

static void note_removed(const Step *step, gint64 track)
{
    GstNnCounter *counter = &step->self->counter;
    if (step->time - gst_nn_counter_last_seen(counter, track) > MAX_REMOVED_TIME)
        gst_nn_counter_end_track(counter, track, step->results);
}

static gboolean has_track(const GPtrArray *objects, gint64 track)
{
    for (guint i = 0; i < objects->len; i++)
        if (gst_nn_object_get_track(objects->pdata[i]) == track)
            return TRUE;
    return FALSE;
}

/* The tracker still sees an object that a crop or an app has removed, and so sends no `end`. */
static void note_removed_upstream(const Step *step)
{
    GBytes *given = step->results->given_tracks;
    gsize size = 0;
    const gint64 *tracks = given ? g_bytes_get_data(given, &size) : NULL;
    for (gsize i = 0; i < size / sizeof *tracks; i++)
        if (!has_track(step->results->objects, tracks[i]))
            note_removed(step, tracks[i]);
}

/* A track starts, for whatever comes after this element, when its object is first let through. */
static void remove_ignored(const Step *step)
{
    GstNnResults *results = step->results;
    guint count = results->objects->len;
    for (guint i = 0; i < results->objects->len;) {
        const GstNnObject *object = results->objects->pdata[i];
        gint64 track = gst_nn_object_get_track(object);
        if (is_ignored(step, object)) {
            withhold_start(step->self, results, track);
            note_removed(step, track);
            gst_nn_results_withdraw_object(results, i);
            continue;
        }
        if (forget(step->self->withheld, track))
            gst_nn_results_add_event(results, &(GstNnEvent){.type = "start",
                                                            .label = object->class.label,
                                                            .track = track,
                                                            .dwell = GST_CLOCK_TIME_NONE});
        i++;
    }
    if (results->objects->len < count)
        gst_nn_results_release_orphans(results);
}

/* Acts on the `end` events from upstream. */
static void end_tracks(GstNnZones *self, GstNnResults *results)
{
    for (guint i = 0; i < self->parent.n_received_events;) {
        const GstNnEvent *event = results->events->pdata[i];
        gboolean is_end = event->track >= 0 && g_str_equal(event->type, "end");
        if (is_end) {
            gst_nn_counter_end_track(&self->counter, event->track, results);
            remember(self->ended, event->track);
        }
        if (is_end && forget(self->withheld, event->track))
            gst_nn_video_filter_remove_event(&self->parent, results, i);
        else
            i++;
    }
}

/* Another tracker's numbers are of other objects. */
static void follow_series(GstNnZones *self, GstNnResults *results)
{
    if (!results->track_series || results->track_series->id == self->series_id)
        return;
    self->series_id = results->track_series->id;
    gst_nn_counter_end_all(&self->counter, results);
    g_array_set_size(self->ended, 0);
    g_array_set_size(self->withheld, 0);
}

static void count_object(const Step *step, guint index)
{
    GstNnCounter *counter = &step->self->counter;
    const GstNnObject *object = step->results->objects->pdata[index];
    /* A tracker's prediction overshoots where someone stops, and live every box has one. */
    GstNnBox seen = gst_nn_object_get_seen_box(object, step->results->frame);
    const GstNnSighting sighting = {.track = gst_nn_object_get_track(object),
                                    .label = object->class.label,
                                    .position = position_of(step, seen),
                                    .time = step->time - (double)object->age / GST_SECOND};
    if (sighting.track < 0 || (isnan(gst_nn_counter_last_seen(counter, sighting.track)) &&
                               find_track(step->self->ended, sighting.track) >= 0))
        return;
    gst_nn_counter_observe(counter, &sighting, step->settings->loiter_time, step->results);
    for (guint i = 0; i < counter->layout->len; i++) {
        const char *name = g_array_index(counter->layout, GstNnPlace, i).name;
        if (gst_nn_counter_is_inside(counter, sighting.track, i))
            gst_nn_object_take_part(gst_nn_results_edit_object(step->results, index),
                                    &gst_nn_zone_kind, g_bytes_new(name, strlen(name) + 1), NULL);
    }
}

/* A lost track doesn't count, since its object has often gone, or has a new track by now. */
static guint count_inside(const Step *step, guint place)
{
    const GPtrArray *objects = step->results->objects;
    guint count = 0;
    for (guint i = 0; i < objects->len; i++)
        count += gst_nn_counter_is_inside(&step->self->counter,
                                          gst_nn_object_get_track(objects->pdata[i]), place);
    return count;
}

/* Adds the counts of a line or a zone, and a figure for nnoverlay to draw. */
static void report_place(const Step *step, guint index)
{
    const GstNnPlace *place = &g_array_index(step->settings->layout, GstNnPlace, index);
    GstNnResults *results = step->results;
    char caption[64];
    if (place->type == GST_NN_LINE) {
        const GstNnTally *tally = &step->self->counter.tallies[index];
        gst_nn_results_set_count(results, &(GstNnCount){place->name, "in", tally->n_in});
        gst_nn_results_set_count(results, &(GstNnCount){place->name, "out", tally->n_out});
        g_snprintf(caption, sizeof caption, "%" G_GUINT64_FORMAT " in, %" G_GUINT64_FORMAT " out",
                   tally->n_in, tally->n_out);
    } else {
        guint n_inside = count_inside(step, index);
        gst_nn_results_set_count(results, &(GstNnCount){place->name, "inside", n_inside});
        g_snprintf(caption, sizeof caption, "%u inside", n_inside);
    }
    const GstNnFigure figure = {place->name, caption, place->points, place->n_points};
    NnCoordinateMap to_frame = gst_nn_map_invert(step->to_picture);
    gst_nn_object_take_part(gst_nn_results_edit_whole(results), &gst_nn_figure_kind,
                            gst_nn_figure_new(&figure, &to_frame), NULL);
}

static NnStatus check_results(const Settings *settings, const GstNnResults *results, NnError *error)
{
    if (settings->needs_tracks && !results->track_series &&
        (results->runs->len || results->objects->len))
        return nn_invalid(error, "lines and zones count tracks, and no tracker has seen these "
                                 "results: put nntrack before nnzones");
    for (guint i = 0; i < results->counts->len; i++) {
        const char *name = ((const GstNnCount *)results->counts->pdata[i])->name;
        for (guint k = 0; k < settings->layout->len; k++)
            if (g_strcmp0(g_array_index(settings->layout, GstNnPlace, k).name, name) == 0)
                return nn_invalid(error,
                                  "the name \"%s\" is used twice: an earlier element has a count "
                                  "of that name",
                                  name);
    }
    return NN_OK;
}

static NnStatus process(GstNnVideoFilter *filter, GstNnVideoFrame *frame, NnError *error)
{
    GstNnZones *self = (GstNnZones *)filter;
    const Settings *settings = frame->settings;
    NN_TRY(check_results(settings, frame->results, error));
    const Step step = {
        .self = self,
        .settings = settings,
        .results = gst_nn_results_make_writable(&frame->results),
        .to_picture = map_to_picture(self, frame),
        .time = gst_nn_timeline_advance(&self->timeline, frame->running_time, frame->duration)};
    gst_nn_counter_set_layout(&self->counter, settings->layout, step.results);
    if (settings->anchor != self->anchor)
        gst_nn_counter_forget_sides(&self->counter);
    self->anchor = settings->anchor;
    follow_series(self, step.results);
    note_removed_upstream(&step);
    remove_ignored(&step);
    end_tracks(self, step.results);
    for (guint i = 0; i < step.results->objects->len && settings->needs_tracks; i++)
        count_object(&step, i);
    for (guint i = 0; i < settings->layout->len; i++)
        if (g_array_index(settings->layout, GstNnPlace, i).type != GST_NN_IGNORED)
            report_place(&step, i);
    return NN_OK;
}

static void end_stream(GstNnVideoFilter *filter, GstNnResults *results)
{
    GstNnZones *self = (GstNnZones *)filter;
    if (!self->counter.layout)
        return;
    end_tracks(self, results);
    gst_nn_counter_end_all(&self->counter, results);
}

static void start_stream(GstNnVideoFilter *filter)
{
    ((GstNnZones *)filter)->timeline = GST_NN_TIMELINE_INIT;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    gst_nn_orientation_handle_event(&((GstNnZones *)base)->orientation, event);
    return GST_BASE_TRANSFORM_CLASS(gst_nn_zones_parent_class)->sink_event(base, event);
}

static gboolean stop(GstBaseTransform *base)
{
    GstNnZones *self = (GstNnZones *)base;
    gboolean has_stopped = GST_BASE_TRANSFORM_CLASS(gst_nn_zones_parent_class)->stop(base);
    gst_nn_counter_clear(&self->counter);
    self->series_id = 0;
    return has_stopped;
}

static void finalize(GObject *object)
{
    g_array_unref(((GstNnZones *)object)->ended);
    g_array_unref(((GstNnZones *)object)->withheld);
    G_OBJECT_CLASS(gst_nn_zones_parent_class)->finalize(object);
}

static void gst_nn_zones_class_init(GstNnZonesClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Lines and zones", "Filter/Analyzer/Video",
        "Counts tracks that cross lines and enter zones, and gives an event for each",
        GST_NN_AUTHOR);
    /* No pixel is read, so the frames may be in any memory. */
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_ANY_VIDEO_CAPS,
                             GST_NN_ANY_VIDEO_CAPS);
    GParamSpec *properties[] = {
        gst_nn_text_property(
            "lines",
            "Lines to count at, as NAME=x1,y1,x2,y2;... in fractions of the frame. A crossing is "
            "\"in\" if it goes to your right as you look from the first point to the second",
            NULL),
        gst_nn_text_property(
            "zones", "Polygons to count in, as NAME=x,y,x,y,x,y,...;... in fractions of the frame",
            NULL),
        gst_nn_text_property("ignore",
                             "Polygons in which objects are removed, as x,y,x,y,x,y,...;...", NULL),
        gst_nn_enum_property("anchor",
                             "The point that stands for an object's position: the middle of its "
                             "box's lower edge, or its centre",
                             gst_nn_enum_type("GstNnAnchor", anchor_names, NULL), ANCHOR_BOTTOM),
        gst_nn_uint64_property(
            "loiter-time",
            "How long a track is in a zone before its loiter event, in nanoseconds; 0 for none", 0),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(klass, &klass->schema, properties[i]);
    gst_nn_video_filter_add_post_messages(klass);
    klass->schema.loaded_size = sizeof(Settings);
    klass->schema.load = load;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->parent.sink_event = sink_event;
    klass->parent.stop = stop;
    klass->start_stream = start_stream;
    klass->end_stream = end_stream;
    klass->process = process;
}

static void gst_nn_zones_init(GstNnZones *self)
{
    self->timeline = GST_NN_TIMELINE_INIT;
    self->ended = g_array_new(FALSE, FALSE, sizeof(gint64));
    self->withheld = g_array_new(FALSE, FALSE, sizeof(gint64));
}
