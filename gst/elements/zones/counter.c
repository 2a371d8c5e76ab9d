// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/zones/counter.h"

#include <math.h>

/* Tracks end by their `end` events. This bounds those whose events never came. */
#define MAX_TRACKS 4096
/* Times are sums of doubles, so this much less still counts as equal. */
#define TIME_TOLERANCE 1e-6

/* A track at a line. It has crossed once it is clear of the line on the other side. */
typedef struct {
    gboolean is_known;
    gboolean is_right;        /* The side on which it was first seen, or last clear of the line. */
    gboolean has_cleared;     /* It has been clear of the line at some time. */
    gboolean is_between_ends; /* Its latest step over the line was. */
} LineState;

/* A track at a zone. */
typedef struct {
    gboolean is_inside, has_loitered;
    double entry_time;
} ZoneState;

typedef union {
    LineState line;
    ZoneState zone;
} State;

typedef struct {
    gint64 number;
    char *label;
    GstNnPoint anchor; /* At its latest sighting. */
    double time;
    State *states; /* One for each place. */
} Track;

static void free_track(gpointer data)
{
    Track *track = data;
    g_free(track->label);
    g_free(track->states);
    g_free(track);
}

static const GstNnPlace *place_at(const GstNnCounter *self, guint index)
{
    return &g_array_index(self->layout, GstNnPlace, index);
}

static GstNnEvent event_at(const GstNnPlace *place, const Track *track, const char *type)
{
    return (GstNnEvent){.type = (char *)type,
                        .name = place->name,
                        .label = track->label,
                        .track = track->number,
                        .dwell = GST_CLOCK_TIME_NONE};
}

static void add_with_dwell(GstNnResults *results, GstNnEvent event, double seconds)
{
    event.dwell = (GstClockTime)llrint(seconds * 1e6) * GST_USECOND;
    gst_nn_results_add_event(results, &event);
}

/* Takes the side that the track is on now for its own. */
static void settle(GstNnCounter *self, Track *track, guint index, GstNnResults *results)
{
    LineState *state = &track->states[index].line;
    gboolean is_right = gst_nn_line_has_on_right(place_at(self, index)->points, track->anchor);
    if (is_right != state->is_right && state->is_between_ends) {
        GstNnEvent event = event_at(place_at(self, index), track, "cross");
        event.direction = is_right ? "in" : "out";
        gst_nn_results_add_event(results, &event);
        ++*(is_right ? &self->tallies[index].n_in : &self->tallies[index].n_out);
    }
    state->is_right = is_right;
    state->has_cleared = TRUE;
}

static void pass_line(GstNnCounter *self, Track *track, guint index, GstNnPoint previous,
                      const GstNnPosition *position, GstNnResults *results)
{
    const GstNnPoint *ends = place_at(self, index)->points;
    LineState *state = &track->states[index].line;
    gboolean is_right = gst_nn_line_has_on_right(ends, track->anchor);
    if (!state->is_known)
        *state = (LineState){.is_known = TRUE, .is_right = is_right};
    else if (is_right != gst_nn_line_has_on_right(ends, previous))
        state->is_between_ends = gst_nn_line_is_crossed(ends, previous, track->anchor);
    if (gst_nn_line_is_cleared(ends, position))
        settle(self, track, index, results);
}

static void leave(GstNnCounter *self, Track *track, guint index, GstNnResults *results)
{
    ZoneState *state = &track->states[index].zone;
    if (!state->is_inside)
        return;
    add_with_dwell(results, event_at(place_at(self, index), track, "leave"),
                   track->time - state->entry_time);
    state->is_inside = FALSE;
}

static void pass_zone(GstNnCounter *self, Track *track, guint index, const GstNnPosition *position,
                      double loiter_time, GstNnResults *results)
{
    const GstNnPlace *zone = place_at(self, index);
    ZoneState *state = &track->states[index].zone;
    gboolean is_inside = gst_nn_polygon_contains(zone->points, zone->n_points, track->anchor);
    if (is_inside && !state->is_inside) {
        *state = (ZoneState){.is_inside = TRUE, .entry_time = track->time};
        GstNnEvent event = event_at(zone, track, "enter");
        gst_nn_results_add_event(results, &event);
    }
    if (!is_inside && state->is_inside &&
        gst_nn_polygon_is_cleared(zone->points, zone->n_points, position))
        leave(self, track, index, results);
    double dwell = track->time - state->entry_time;
    if (state->is_inside && !state->has_loitered && loiter_time > 0 &&
        dwell >= loiter_time - TIME_TOLERANCE) {
        state->has_loitered = TRUE;
        add_with_dwell(results, event_at(zone, track, "loiter"), dwell);
    }
}

void gst_nn_counter_end_track(GstNnCounter *self, gint64 number, GstNnResults *results)
{
    Track *track = g_hash_table_lookup(self->tracks, &number);
    for (guint i = 0; track && i < self->layout->len; i++) {
        /* Whoever is last seen just past a line has crossed it, unless they only stood on it. */
        if (place_at(self, i)->type == GST_NN_LINE && track->states[i].line.has_cleared)
            settle(self, track, i, results);
        else if (place_at(self, i)->type == GST_NN_ZONE)
            leave(self, track, i, results);
    }
    g_hash_table_remove(self->tracks, &number);
}

static int by_number(gconstpointer a, gconstpointer b)
{
    gint64 first = ((const Track *)a)->number, second = ((const Track *)b)->number;
    return (first > second) - (first < second);
}

/* Sorted, so that the order of events doesn't depend on the hash table. */
static GList *list_tracks(const GstNnCounter *self)
{
    return self->tracks ? g_list_sort(g_hash_table_get_values(self->tracks), by_number) : NULL;
}

void gst_nn_counter_end_all(GstNnCounter *self, GstNnResults *results)
{
    g_autoptr(GList) tracks = list_tracks(self);
    for (const GList *link = tracks; link; link = link->next)
        gst_nn_counter_end_track(self, ((Track *)link->data)->number, results);
}

static void end_longest_unseen(GstNnCounter *self, GstNnResults *results)
{
    GHashTableIter tracks;
    const Track *oldest = NULL;
    g_hash_table_iter_init(&tracks, self->tracks);
    for (Track *track; g_hash_table_iter_next(&tracks, NULL, (gpointer *)&track);)
        oldest = !oldest || track->time < oldest->time ? track : oldest;
    if (oldest)
        gst_nn_counter_end_track(self, oldest->number, results);
}

static Track *ensure_track(GstNnCounter *self, gint64 number, GstNnResults *results)
{
    Track *track = g_hash_table_lookup(self->tracks, &number);
    if (track)
        return track;
    if (g_hash_table_size(self->tracks) == MAX_TRACKS)
        end_longest_unseen(self, results);
    track = g_new(Track, 1);
    *track =
        (Track){.number = number, .time = -INFINITY, .states = g_new0(State, self->layout->len)};
    g_hash_table_insert(self->tracks, &track->number, track);
    return track;
}

void gst_nn_counter_observe(GstNnCounter *self, const GstNnSighting *sighting, double loiter_time,
                            GstNnResults *results)
{
    Track *track = ensure_track(self, sighting->track, results);
    if (sighting->time <= track->time + TIME_TOLERANCE)
        return;
    if (g_strcmp0(track->label, sighting->label) != 0) {
        g_free(track->label);
        track->label = g_strdup(sighting->label);
    }
    GstNnPoint previous = track->anchor;
    track->anchor = sighting->position.anchor;
    track->time = sighting->time;
    for (guint i = 0; i < self->layout->len; i++) {
        if (place_at(self, i)->type == GST_NN_LINE)
            pass_line(self, track, i, previous, &sighting->position, results);
        else if (place_at(self, i)->type == GST_NN_ZONE)
            pass_zone(self, track, i, &sighting->position, loiter_time, results);
    }
}

double gst_nn_counter_last_seen(const GstNnCounter *self, gint64 number)
{
    const Track *track = g_hash_table_lookup(self->tracks, &number);
    return track ? track->time : NAN;
}

gboolean gst_nn_counter_is_inside(const GstNnCounter *self, gint64 number, guint place)
{
    const Track *track = g_hash_table_lookup(self->tracks, &number);
    return track && place_at(self, place)->type == GST_NN_ZONE &&
           track->states[place].zone.is_inside;
}

/* Returns the index of the line or zone with this one's type and name, or -1. */
static int find_place(const GArray *layout, const GstNnPlace *place)
{
    for (guint i = 0; i < layout->len && place->name; i++) {
        const GstNnPlace *other = &g_array_index(layout, GstNnPlace, i);
        if (other->type == place->type && g_str_equal(other->name, place->name))
            return (int)i;
    }
    return -1;
}

static gboolean has_same_ends(const GstNnPlace *line, const GstNnPlace *other)
{
    const GstNnPoint *a = line->points, *b = other->points;
    return a[0].x == b[0].x && a[0].y == b[0].y && a[1].x == b[1].x && a[1].y == b[1].y;
}

static void move_states(GstNnCounter *self, Track *track, const GArray *layout,
                        GstNnResults *results)
{
    State *states = g_new0(State, layout->len);
    for (guint i = 0; i < self->layout->len; i++) {
        const GstNnPlace *place = place_at(self, i);
        int index = find_place(layout, place);
        if (index < 0 && place->type == GST_NN_ZONE)
            leave(self, track, i, results);
        /* A line that moves past a track hasn't been crossed. */
        if (index >= 0 && (place->type == GST_NN_ZONE ||
                           has_same_ends(place, &g_array_index(layout, GstNnPlace, index))))
            states[index] = track->states[i];
    }
    g_free(track->states);
    track->states = states;
}

void gst_nn_counter_set_layout(GstNnCounter *self, GArray *layout, GstNnResults *results)
{
    if (layout == self->layout)
        return;
    if (!self->tracks)
        self->tracks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_track);
    g_autoptr(GList) tracks = list_tracks(self);
    for (const GList *link = tracks; link; link = link->next)
        move_states(self, link->data, layout, results);
    GstNnTally *tallies = g_new0(GstNnTally, layout->len);
    for (guint i = 0; self->layout && i < self->layout->len; i++) {
        int index = find_place(layout, place_at(self, i));
        if (index >= 0)
            tallies[index] = self->tallies[i];
    }
    g_free(self->tallies);
    self->tallies = tallies;
    g_clear_pointer(&self->layout, g_array_unref);
    self->layout = g_array_ref(layout);
}

void gst_nn_counter_forget_sides(GstNnCounter *self)
{
    g_autoptr(GList) tracks = list_tracks(self);
    for (const GList *link = tracks; link; link = link->next)
        for (guint i = 0; i < self->layout->len; i++)
            if (place_at(self, i)->type == GST_NN_LINE)
                ((Track *)link->data)->states[i].line = (LineState){0};
}

void gst_nn_counter_clear(GstNnCounter *self)
{
    g_clear_pointer(&self->tracks, g_hash_table_unref);
    g_clear_pointer(&self->tallies, g_free);
    g_clear_pointer(&self->layout, g_array_unref);
}
