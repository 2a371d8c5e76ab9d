// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/track/open_tracks.h"

/* As for `follow`, boxes that overlap by this much may be of one object. */
#define MIN_IOU 0.2

typedef struct {
    gint64 number;
    guint64 model_id;
    char *label; /* As it started, so that its two events have the same. */
    double first_seen;
    gboolean is_given_up;
} OpenTrack;

static OpenTrack *track_at(const GstNnOpenTracks *self, guint index)
{
    return &g_array_index(self->tracks, OpenTrack, index);
}

static guint count_tracks(const GstNnOpenTracks *self)
{
    return self->tracks ? self->tracks->len : 0;
}

static void add_event(GstNnResults *results, char *type, const OpenTrack *track)
{
    gst_nn_results_add_event(results, &(GstNnEvent){.type = type,
                                                    .label = track->label,
                                                    .track = track->number,
                                                    .dwell = GST_CLOCK_TIME_NONE});
}

gint64 gst_nn_open_tracks_start(GstNnOpenTracks *self, guint64 model_id, const GstNnObject *object,
                                double first_seen, GstNnResults *results)
{
    OpenTrack track = {gst_nn_track_series_start(self->series), model_id,
                       g_strdup(object->class.label), first_seen};
    if (!self->tracks)
        self->tracks = g_array_new(FALSE, FALSE, sizeof track);
    g_array_append_val(self->tracks, track);
    add_event(results, "start", &track);
    return track.number;
}

static gboolean is_taken(gint64 number, const NnTrackMatch *taken, guint n_taken)
{
    for (guint i = 0; i < n_taken; i++)
        if (taken[i].track == number)
            return TRUE;
    return FALSE;
}

gint64 gst_nn_open_tracks_resume(GstNnOpenTracks *self, guint64 model_id, const GstNnObject *object,
                                 NnRect frame, const NnTrackMatch *taken, guint n_taken,
                                 double *first_seen)
{
    NnCoordinateMap to_pixels =
        gst_nn_map_between((GstNnBox){0, 0, 1, 1}, gst_nn_box_of_rect(frame));
    OpenTrack *best = NULL;
    double best_iou = MIN_IOU;
    for (guint i = 0; i < count_tracks(self); i++) {
        OpenTrack *track = track_at(self, i);
        GstNnTrackHold hold = gst_nn_track_series_get_hold(self->series, track->number);
        if (!hold.is_held || track->model_id != model_id ||
            !g_str_equal(track->label, object->class.label) ||
            is_taken(track->number, taken, n_taken))
            continue;
        double iou = gst_nn_box_iou(gst_nn_box_map(hold.box, &to_pixels), object->box);
        best = iou > best_iou ? track : best;
        best_iou = MAX(iou, best_iou);
    }
    if (!best)
        return -1;
    best->is_given_up = FALSE;
    *first_seen = best->first_seen;
    return best->number;
}

void gst_nn_open_tracks_give_up(GstNnOpenTracks *self, gint64 number)
{
    for (guint i = 0; i < count_tracks(self); i++)
        track_at(self, i)->is_given_up |= track_at(self, i)->number == number;
}

static void end_track(const GstNnOpenTracks *self, OpenTrack *track, GstNnResults *results)
{
    add_event(results, "end", track);
    gst_nn_track_series_end(self->series, track->number);
    g_free(track->label);
}

/* The holder is a few frames behind, in another thread. Waiting on from the time of its last frame
 * keeps the end on the same frame in every run. */
static gboolean was_held(const GstNnOpenTracks *self, gint64 number, GstClockTime now, double wait)
{
    GstNnTrackHold hold = gst_nn_track_series_get_hold(self->series, number);
    return hold.is_held || (GST_CLOCK_TIME_IS_VALID(now) && now > hold.time &&
                            (double)(now - hold.time) <= wait * GST_SECOND);
}

void gst_nn_open_tracks_end_lost(GstNnOpenTracks *self, GstClockTime now, double wait,
                                 GstNnResults *results)
{
    guint n_kept = 0;
    for (guint i = 0; i < count_tracks(self); i++) {
        OpenTrack *track = track_at(self, i);
        if (track->is_given_up && !was_held(self, track->number, now, wait))
            end_track(self, track, results);
        else
            *track_at(self, n_kept++) = *track;
    }
    if (self->tracks)
        g_array_set_size(self->tracks, n_kept);
}

void gst_nn_open_tracks_end_all(GstNnOpenTracks *self, GstNnResults *results)
{
    for (guint i = 0; i < count_tracks(self); i++)
        end_track(self, track_at(self, i), results);
    g_clear_pointer(&self->tracks, g_array_unref);
}
