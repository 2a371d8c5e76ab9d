// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tracking by detection, as in SORT: predict each track, assign the detections, and correct. As in
 * ByteTrack, a weak detection may carry a track on, but doesn't start one by itself. As in OC-SORT,
 * a track that its prediction has failed is then sought around its last detection.
 *
 * The first assignment goes by likelihood rather than by overlap. So the longer ago a track was
 * seen, the further it reaches, and the less it counts against one that was seen just now. */
#include <stdlib.h>

#include "nn/track/assignment.h"
#include "nn/track/update.h"

#define SCORE_WEIGHT 1.5
#define LEAST_SCORE 0.1

/* A track learns its colours from boxes that are covered less than this, at this rate. */
#define MOST_COVERED 0.1
#define APPEARANCE_RATE 0.05

/* The statistics start at these, and move at this rate for each match. */
#define FIRST_OWN_SIMILARITY 0.9
#define FIRST_OTHER_SIMILARITY 0.6
#define STATISTICS_RATE 0.01
/* The noise rises or falls until half of all matches are within this squared distance. */
#define MEDIAN_DISTANCE 1.5
#define NOISE_RATE 0.02
#define LEAST_NOISE 1.0
#define MOST_NOISE 3.0

/* Keeps squares and products of lengths finite, and above zero. */
#define LONGEST_LENGTH 1e12

static bool is_usable(const NnTrackBox *box)
{
    for (int i = 0; i < 2; i++)
        if (!(fabs(box->center[i]) < LONGEST_LENGTH && box->sides[i] < LONGEST_LENGTH &&
              box->sides[i] > 1 / LONGEST_LENGTH))
            return false;
    return true;
}

static void add_candidate(NnTrackUpdate *update, int index)
{
    NnObservation detection = update->input->detections[index];
    detection.score = isnan(detection.score) ? 1 : NN_CLAMP(detection.score, 0, 1);
    NnCandidate *added = &update->candidates[update->n_candidates++];
    *added = (NnCandidate){.detection = detection,
                           .index = index,
                           .log_sides = {log(detection.box.sides[0]), log(detection.box.sides[1])},
                           .score_cost = -SCORE_WEIGHT * log(fmax(detection.score, LEAST_SCORE)),
                           .track = -1};
    for (NnCandidate *other = update->candidates; other < added; other++) {
        double shared = nn_track_box_shared_area(&detection.box, &other->detection.box);
        /* A person at a table, or with a bag, would never be in the clear. */
        if (!shared || other->detection.class != detection.class)
            continue;
        added->covered = fmax(added->covered, shared / nn_track_box_area(&detection.box));
        other->covered = fmax(other->covered, shared / nn_track_box_area(&other->detection.box));
    }
}

static void drop_track(NnTracker *tracker, int index)
{
    tracker->tracks[index] = tracker->tracks[--tracker->count];
}

static void report_end(const NnTrack *track, NnTrackListener listener)
{
    if (track->number >= 0)
        listener.end(listener.data, track->number);
}

static void predict_tracks(const NnTrackUpdate *update, NnTrackListener listener)
{
    NnTracker *tracker = update->tracker;
    for (int i = tracker->count; i-- > 0;) {
        NnTrack *track = &tracker->tracks[i];
        if (nn_track_has_expired(track, update)) {
            report_end(track, listener);
            drop_track(tracker, i);
            continue;
        }
        track->step = fmax(update->input->time - track->last_seen, NN_SHORTEST_STEP);
        track->motion.noise = tracker->statistics.noise;
        track->predicted = nn_motion_predict(track->motion, track->step);
        track->forecast = nn_motion_forecast(&track->predicted);
        if (track->is_lost)
            track->stopped = nn_motion_forecast_stop(track->motion, track->step);
    }
}

/* Where a detection should be in a later picture, if it is of the track that its box fits best. */
static NnTrackBox box_in_picture(const NnTrackUpdate *update, const NnCandidate *candidate)
{
    const NnTracker *tracker = update->tracker;
    const NnTrackInput *input = update->input;
    NnTrackBox box = candidate->detection.box;
    const NnTrack *best = NULL;
    double least = 0;
    for (int i = 0; i < tracker->count && input->lag > 0; i++) {
        double cost = nn_cost_by_prediction(update, &tracker->tracks[i], candidate);
        best = cost < least ? &tracker->tracks[i] : best;
        least = fmin(cost, least);
    }
    for (int i = 0; i < 2; i++)
        box.center[i] += (best ? best->predicted.axes[i].velocity * input->lag : 0) +
                         (tracker->doubts_camera
                              ? 0
                              : input->picture_camera.position[i] - input->camera.position[i]);
    return box;
}

static void sample_candidates(const NnTrackUpdate *update)
{
    for (int i = 0; i < update->n_candidates && update->input->picture; i++) {
        NnCandidate *candidate = &update->candidates[i];
        NnTrackBox box = box_in_picture(update, candidate);
        nn_appearance_sample(&candidate->appearance, update->input->picture, &box);
    }
}

static void learn_noise(const NnTrackUpdate *update, const NnTrack *track,
                        const NnCandidate *candidate)
{
    double *noise = &update->tracker->statistics.noise;
    double distance =
        nn_forecast_distance(&track->forecast, &candidate->detection.box, candidate->log_sides);
    *noise *= distance > MEDIAN_DISTANCE ? 1 + NOISE_RATE : 1 / (1 + NOISE_RATE);
    *noise = NN_CLAMP(*noise, LEAST_NOISE, MOST_NOISE);
}

static void learn_similarity(const NnTrackUpdate *update, const NnTrack *track,
                             const NnCandidate *candidate, double *mean)
{
    if (nn_appearance_is_known(&track->appearance) &&
        track->detected.class == candidate->detection.class)
        *mean +=
            STATISTICS_RATE * (nn_appearance_similarity(&track->appearance, &candidate->appearance,
                                                        update->input->picture->kernels) -
                               *mean);
}

static void learn_appearance(const NnTrackUpdate *update, NnTrack *track,
                             const NnCandidate *candidate)
{
    NnTracker *tracker = update->tracker;
    if (!nn_appearance_is_known(&candidate->appearance))
        return;
    if (!nn_appearance_is_known(&track->appearance)) {
        track->appearance = candidate->appearance;
        return;
    }
    if (candidate->covered > MOST_COVERED)
        return;
    /* Each other track takes its turn. */
    const NnTrack *other = &tracker->tracks[tracker->n_comparisons++ % (unsigned)tracker->count];
    learn_similarity(update, track, candidate, &tracker->statistics.own_similarity);
    if (other != track)
        learn_similarity(update, other, candidate, &tracker->statistics.other_similarity);
    nn_appearance_blend(&track->appearance, &candidate->appearance,
                        fmax(APPEARANCE_RATE, 1.0 / track->n_detections),
                        update->input->picture->kernels);
}

static void carry_on(const NnTrackUpdate *update, int index, NnCandidate *candidate,
                     NnTrackCost cost)
{
    NnTrack *track = &update->tracker->tracks[index];
    const NnTrackBox *box = &candidate->detection.box;
    track->motion = track->predicted;
    if (cost == nn_cost_by_prediction)
        learn_noise(update, track, candidate);
    else if (track->detected.class == candidate->detection.class)
        nn_motion_swerve(&track->motion, box, track->step);
    nn_motion_correct(&track->motion, box);
    nn_track_note_detection(track, update, candidate);
    learn_appearance(update, track, candidate);
    candidate->track = index;
}

/* Assigns free candidates to the `*n_open` tracks that `open` lists, and leaves the rest there. */
static NnStatus assign(const NnTrackUpdate *update, NnTrackCost cost, int *open, int *n_open,
                       NnError *error)
{
    NnTrack *tracks = update->tracker->tracks;
    int n_rows = *n_open, n_columns = update->n_candidates, columns[NN_MAX_TRACKS];
    if (!n_rows || !n_columns)
        return NN_OK;
    float *costs = calloc((size_t)n_rows * n_columns, sizeof(float));
    if (!costs)
        return nn_fail(error, NN_NO_MEMORY, "out of memory for matching %d tracks", n_rows);
    for (int row = 0; row < n_rows; row++)
        for (int i = 0; i < n_columns; i++) {
            const NnCandidate *candidate = &update->candidates[i];
            double value = candidate->track >= 0 ? 0 : cost(update, &tracks[open[row]], candidate);
            costs[row * n_columns + i] = value < 0 ? (float)value : 0;
        }
    NnStatus status = nn_assign(costs, n_rows, n_columns, columns, error);
    free(costs);
    *n_open = 0;
    for (int row = 0; row < n_rows && status == NN_OK; row++) {
        if (columns[row] < 0)
            open[(*n_open)++] = open[row];
        else
            carry_on(update, open[row], &update->candidates[columns[row]], cost);
    }
    return status;
}

static NnStatus carry_tracks_on(const NnTrackUpdate *update, NnError *error)
{
    int open[NN_MAX_TRACKS], n_open = update->tracker->count;
    for (int i = 0; i < n_open; i++)
        open[i] = i;
    NN_TRY(assign(update, nn_cost_by_prediction, open, &n_open, error));
    NN_TRY(assign(update, nn_cost_by_last_detection, open, &n_open, error));
    for (int i = 0; i < n_open; i++)
        update->tracker->tracks[open[i]].is_lost = true;
    return NN_OK;
}

/* Ends the track that has been lost longest, and returns its index. A full tracker has one, since
 * there are no more candidates than slots. */
static int evict(const NnTracker *tracker, NnTrackListener listener)
{
    const NnTrack *tracks = tracker->tracks;
    int oldest = 0;
    for (int i = 1; i < tracker->count; i++)
        if (tracks[i].is_lost &&
            (!tracks[oldest].is_lost || tracks[i].last_seen < tracks[oldest].last_seen))
            oldest = i;
    report_end(&tracks[oldest], listener);
    return oldest;
}

/* Returns the index of a free slot, or -1 if memory runs out. */
static int find_slot(NnTracker *tracker, NnTrackListener listener)
{
    if (tracker->count == NN_MAX_TRACKS)
        return evict(tracker, listener);
    if (tracker->count == tracker->capacity) {
        int capacity = NN_CLAMP(2 * tracker->capacity, 16, NN_MAX_TRACKS);
        NnTrack *tracks = realloc(tracker->tracks, sizeof *tracks * capacity);
        if (!tracks)
            return -1;
        tracker->tracks = tracks;
        tracker->capacity = capacity;
    }
    return tracker->count++;
}

static NnStatus start_tracks(const NnTrackUpdate *update, NnTrackListener listener, NnError *error)
{
    for (int i = 0; i < update->n_candidates; i++) {
        NnCandidate *candidate = &update->candidates[i];
        if (candidate->track >= 0)
            continue;
        candidate->track = find_slot(update->tracker, listener);
        if (candidate->track < 0)
            return nn_fail(error, NN_NO_MEMORY, "out of memory for a new track");
        NnTrack *track = &update->tracker->tracks[candidate->track];
        nn_track_start(track, update, candidate);
        learn_appearance(update, track, candidate);
    }
    return NN_OK;
}

/* A lost track that had this number expires at the next update, and its end is no one's. */
static void give_number(const NnTracker *tracker, NnTrack *track, int64_t number)
{
    for (NnTrack *other = tracker->tracks; other < tracker->tracks + tracker->count; other++)
        if (other->number == number) {
            other->number = -1;
            other->last_seen = -INFINITY;
        }
    track->number = number;
}

static void give_matches(const NnTrackUpdate *update, NnTrackListener listener,
                         NnTrackMatch *matches)
{
    const NnCandidate *first = update->candidates, *end = first + update->n_candidates;
    for (const NnCandidate *candidate = first; candidate < end; candidate++) {
        const NnTrack *track = &update->tracker->tracks[candidate->track];
        matches[candidate->index] = (NnTrackMatch){
            .track = track->number,
            .first_seen = track->first_seen,
            .velocity = {track->motion.axes[0].velocity, track->motion.axes[1].velocity}};
    }
    for (const NnCandidate *candidate = first; candidate < end; candidate++) {
        NnTrack *track = &update->tracker->tracks[candidate->track];
        if (track->number >= 0 || !nn_track_has_earned_number(track, update))
            continue;
        give_number(update->tracker, track,
                    listener.start(listener.data, candidate->index, &track->first_seen));
        matches[candidate->index].first_seen = track->first_seen;
        matches[candidate->index].track = track->number;
    }
}

NnStatus nn_tracker_update(NnTracker *tracker, const NnTrackSettings *settings,
                           const NnTrackInput *input, NnTrackListener listener,
                           NnTrackMatch *matches, NnError *error)
{
    NnTrackUpdate update = {
        .tracker = tracker,
        .settings = settings,
        .input = input,
        .candidates = malloc(sizeof(NnCandidate) * NN_CLAMP(input->count, 1, NN_MAX_TRACKS))};
    if (!update.candidates)
        return nn_fail(error, NN_NO_MEMORY, "out of memory for %d detections", input->count);
    if (!tracker->statistics.noise)
        tracker->statistics = (NnTrackStatistics){1, FIRST_OWN_SIMILARITY, FIRST_OTHER_SIMILARITY};
    for (int i = 0; i < input->count; i++) {
        matches[i] = (NnTrackMatch){.track = -1};
        if (update.n_candidates < NN_MAX_TRACKS && is_usable(&input->detections[i].box))
            add_candidate(&update, i);
    }
    predict_tracks(&update, listener);
    nn_shift_tracks(&update);
    sample_candidates(&update);
    NnStatus status = carry_tracks_on(&update, error);
    if (status == NN_OK)
        status = start_tracks(&update, listener, error);
    if (status == NN_OK)
        give_matches(&update, listener, matches);
    tracker->time = input->time;
    free(update.candidates);
    return status;
}

void nn_tracker_expire(NnTracker *tracker, double time, NnTrackListener listener)
{
    for (int i = tracker->count; i-- > 0;)
        if (tracker->tracks[i].last_seen < time) {
            report_end(&tracker->tracks[i], listener);
            drop_track(tracker, i);
        }
}

void nn_tracker_clear(NnTracker *tracker)
{
    free(tracker->tracks);
    *tracker = (NnTracker){0};
}
