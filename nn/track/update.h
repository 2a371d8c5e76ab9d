// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the tracker's files share: its tracks, and the state of the update that is under way. */
#pragma once

#include "nn/track/motion.h"
#include "nn/track/tracker.h"

/* In seconds. It stands in where time stands still or runs backwards. */
#define NN_SHORTEST_STEP 1e-3

/* Its positions move with the camera, so that its velocity is its own. */
struct NnTrack {
    int64_t number; /* -1 until it is confirmed. */
    double first_seen, last_seen;
    int n_detections;       /* It stops counting when more would change nothing. */
    NnMotion motion;        /* As of `last_seen`. */
    NnObservation detected; /* Likewise. */
    bool is_lost;           /* The detector's latest look missed it. */
    double top_speed;       /* Of late, in sides of its box a second. */
    NnAppearance appearance;

    /* Until it is confirmed. */
    NnTrackBox origin;    /* Where it started. */
    double camera_travel; /* Since then. */
    double mean_score;
    int n_displaced; /* Its detections in a row that have been away from the origin. */

    /* For the update that is under way. */
    double step;
    NnMotion predicted;
    NnForecast forecast;
    NnForecast stopped; /* For a lost track: if it has stopped where it was hidden. */
};

/* A detection that is fit to be tracked. */
typedef struct {
    NnObservation detection;
    int index; /* In the input. */
    double log_sides[2], score_cost;
    double covered; /* The largest share of its box that another detection's covers. */
    NnAppearance appearance;
    int track; /* An index, or -1. */
} NnCandidate;

typedef struct {
    NnTracker *tracker;
    const NnTrackSettings *settings;
    const NnTrackInput *input;
    NnCandidate *candidates;
    int n_candidates;
} NnTrackUpdate;

/* costs.c. Each is negative for a pair that may match. */
typedef double (*NnTrackCost)(const NnTrackUpdate *update, const NnTrack *track,
                              const NnCandidate *candidate);
double nn_cost_by_prediction(const NnTrackUpdate *update, const NnTrack *track,
                             const NnCandidate *candidate);
/* For what is fast, bounces or changes its class. */
double nn_cost_by_last_detection(const NnTrackUpdate *update, const NnTrack *track,
                                 const NnCandidate *candidate);

/* common_shift.c. Moves the predicted tracks as the camera has moved, which the boxes themselves
 * may show. */
void nn_shift_tracks(const NnTrackUpdate *update);

/* life.c. */
void nn_track_start(NnTrack *track, const NnTrackUpdate *update, const NnCandidate *candidate);
/* After its motion has been corrected. */
void nn_track_note_detection(NnTrack *track, const NnTrackUpdate *update,
                             const NnCandidate *candidate);
/* Once every candidate has its track. */
bool nn_track_has_earned_number(const NnTrack *track, const NnTrackUpdate *update);
/* Whether it is weak and has stood still for a while, as a false detection does. */
bool nn_track_is_steady(const NnTrack *track);
bool nn_track_has_expired(const NnTrack *track, const NnTrackUpdate *update);
