// SPDX-License-Identifier: LGPL-2.1-or-later
/* Follows one detector's objects through time, by their boxes and, where there is a picture, their
 * colours. It is told what the detector found, and when. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "nn/status.h"
#include "nn/track/camera.h"

#define NN_MAX_TRACKS 1024

/* Times are in seconds. */
typedef struct {
    double start_score; /* A new object with this score has its track confirmed at once, */
    /* and any other once it has been seen for this long. If it is NaN, once it has moved. */
    double confirm_time;
    double max_lost_time; /* A track ends when it hasn't been seen for this long, */
    double max_exit_time; /* or for this long, if it has moved out of the frame by then. */
} NnTrackSettings;

typedef struct {
    NnTrackBox box; /* One that is empty or not finite is left out. */
    double score;   /* NaN counts as 1. */
    uint32_t class;
    bool has_keypoints;
} NnObservation;

/* One result of the detector's. */
typedef struct {
    double time;
    const NnObservation *detections; /* Those after the first NN_MAX_TRACKS are left out. */
    int count;
    NnTrackBox frame;
    NnCameraPosition camera; /* At that time. */

    /* NULL, or the frame that it is of. Live, it is a later one: `lag` later, when the camera is at
     * `picture_camera`. */
    const NnTrackPicture *picture;
    double lag;
    NnCameraPosition picture_camera;
} NnTrackInput;

/* What became of a detection. */
typedef struct {
    int64_t track; /* Its number, or -1 if it has no confirmed track. */
    double first_seen;
    double velocity[2]; /* Against the background. */
} NnTrackMatch;

/* The caller numbers the tracks, so that several trackers can share one series. */
typedef struct {
    /* Returns the number for the track of the detection with this index. All older tracks have
     * their matches by then. To resume an earlier track, it returns that one's number and sets
     * `first_seen`. If the tracker still has it as lost, it is dropped with no `end`. */
    int64_t (*start)(void *data, int detection, double *first_seen);
    void (*end)(void *data, int64_t number);
    void *data;
} NnTrackListener;

typedef struct NnTrack NnTrack;

/* What has been learned of this detector and scene, as running means. */
typedef struct {
    double noise;                            /* For NnMotion. */
    double own_similarity, other_similarity; /* Of a detection to its own track, and to others. */
} NnTrackStatistics;

/* Starts zeroed. */
typedef struct {
    NnTrack *tracks;
    int count, capacity;
    NnTrackStatistics statistics;
    unsigned n_comparisons; /* Picks the other track for the statistics. */
    double time, camera[2]; /* Of the latest input. */
    double box_shift[2];    /* What the latest boxes had in common, beyond the camera's movement. */
    bool doubts_camera;     /* The latest boxes didn't move as the camera was said to have. */
} NnTracker;

/* Takes all that the detector found, which may be nothing, and gives a match for each. */
NnStatus nn_tracker_update(NnTracker *tracker, const NnTrackSettings *settings,
                           const NnTrackInput *input, NnTrackListener listener,
                           NnTrackMatch *matches, NnError *error);
/* Ends the tracks that were last seen before this time. */
void nn_tracker_expire(NnTracker *tracker, double time, NnTrackListener listener);
/* Frees its memory, and tells no listener. */
void nn_tracker_clear(NnTracker *tracker);
