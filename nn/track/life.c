// SPDX-License-Identifier: LGPL-2.1-or-later
/* When a track gets its number, and when it ends. */
#include "nn/track/update.h"

#define MOST_COUNTED 1000
#define SCORE_RATE 0.1
/* With each detection. A bounce between two frames looks like a stop, and is soon over. */
#define SPEED_DECAY 0.8

/* An object has moved once both of its edges have, by this fraction of its size and this fraction
 * of the camera's travel, in so many detections in a row. */
#define LEAST_DISPLACEMENT 0.3
#define CAMERA_ERROR 0.15
#define DISPLACED_DETECTIONS 2
/* In seconds. Movement fades over this time, so that errors in the camera's don't add up for days.
 */
#define ORIGIN_TIME 20.0

/* In seconds. */
#define STEADY_TIME 1.0
#define UNCONFIRMED_WAIT 0.3
/* A steady false detection's score wanders by up to this much, and so may touch the start score. */
#define SCORE_WANDER 0.15

/* A box that shares this much of the smaller with a tracked one must last for so many seconds. */
#define SECOND_BOX_SHARE 0.5
#define SECOND_BOX_TIME 1.0

/* A lost track has left once less than this share of its box should be in the frame. */
#define EXIT_SHARE 0.5

void nn_track_start(NnTrack *track, const NnTrackUpdate *update, const NnCandidate *candidate)
{
    const NnObservation *detection = &candidate->detection;
    *track =
        (NnTrack){.number = -1,
                  .first_seen = update->input->time,
                  .last_seen = update->input->time,
                  .motion = nn_motion_start(&detection->box, update->tracker->statistics.noise),
                  .origin = detection->box,
                  .mean_score = detection->score};
    nn_track_note_detection(track, update, candidate);
}

/* A box that only grows or shrinks at one side hasn't moved. */
static bool is_displaced(const NnTrack *track)
{
    const NnTrackBox *from = &track->origin, *to = &track->detected.box;
    double moved[2];
    for (int i = 0; i < 2; i++)
        moved[i] = fmax(
            fabs(to->center[i] - from->center[i]) - fabs(to->sides[i] - from->sides[i]) / 2, 0);
    return hypot(moved[0], moved[1]) >
           LEAST_DISPLACEMENT * track->motion.noise * sqrt(nn_track_box_area(from)) +
               CAMERA_ERROR * track->camera_travel;
}

void nn_track_note_detection(NnTrack *track, const NnTrackUpdate *update,
                             const NnCandidate *candidate)
{
    double fading = -expm1(-fmax(update->input->time - track->last_seen, 0) / ORIGIN_TIME);
    track->detected = candidate->detection;
    track->last_seen = update->input->time;
    track->n_detections = NN_MIN(track->n_detections + 1, MOST_COUNTED);
    track->is_lost = false;
    track->top_speed = fmax(SPEED_DECAY * track->top_speed,
                            hypot(track->motion.axes[0].velocity / track->detected.box.sides[0],
                                  track->motion.axes[1].velocity / track->detected.box.sides[1]));
    if (track->number >= 0)
        return;
    track->mean_score +=
        fmax(SCORE_RATE, 1.0 / track->n_detections) * (track->detected.score - track->mean_score);
    track->n_displaced = is_displaced(track) ? track->n_displaced + 1 : 0;
    for (int i = 0; i < 2; i++)
        track->origin.center[i] +=
            fading * (track->detected.box.center[i] - track->origin.center[i]);
    track->camera_travel *= 1 - fading;
}

bool nn_track_is_steady(const NnTrack *track)
{
    return track->number < 0 && track->last_seen - track->first_seen >= STEADY_TIME &&
           track->n_detections * SCORE_RATE >= 1;
}

/* A poor detector often gives one object two boxes, one of them mostly within the other. The box
 * of an object with keypoints says little: two bodies side by side share most of their squares. */
static bool is_second_box(const NnTrack *track, const NnTrackUpdate *update)
{
    const NnTrackBox *box = &track->detected.box;
    if (track->detected.has_keypoints)
        return false;
    for (int i = 0; i < update->n_candidates; i++) {
        const NnTrack *other = &update->tracker->tracks[update->candidates[i].track];
        double smaller = fmin(nn_track_box_area(box), nn_track_box_area(&other->detected.box));
        if (other->number >= 0 && other->detected.class == track->detected.class &&
            nn_track_box_shared_area(box, &other->detected.box) > SECOND_BOX_SHARE * smaller)
            return true;
    }
    return false;
}

bool nn_track_has_earned_number(const NnTrack *track, const NnTrackUpdate *update)
{
    const NnTrackSettings *settings = update->settings;
    double score = track->detected.score, age = track->last_seen - track->first_seen;
    if (!isnan(settings->confirm_time))
        return score >= settings->start_score ||
               age >= settings->confirm_time - NN_SHORTEST_STEP / 2;
    /* An object with no score counts as 1. It is an app's, and no detector's stray box. */
    if (!settings->start_score || score == 1)
        return true;
    if (nn_track_is_steady(track) && score < track->mean_score + SCORE_WANDER)
        score = track->mean_score;
    return (score >= settings->start_score || track->n_displaced >= DISPLACED_DETECTIONS) &&
           (age >= SECOND_BOX_TIME || !is_second_box(track, update));
}

static bool has_left(const NnTrack *track, const NnTrackBox *frame, double unseen)
{
    NnTrackBox box = track->detected.box;
    double before = nn_track_box_shared_area(&box, frame);
    for (int i = 0; i < 2; i++)
        box.center[i] += track->motion.axes[i].velocity * unseen;
    return nn_track_box_shared_area(&box, frame) <= EXIT_SHARE * before;
}

bool nn_track_has_expired(const NnTrack *track, const NnTrackUpdate *update)
{
    const NnTrackSettings *settings = update->settings;
    double unseen = update->input->time - track->last_seen;
    if (unseen > settings->max_lost_time)
        return true;
    if (!track->is_lost)
        return false;
    if (track->number < 0 && !isnan(settings->confirm_time))
        return unseen > settings->confirm_time;
    if (track->number < 0 && !nn_track_is_steady(track))
        return unseen > UNCONFIRMED_WAIT;
    return unseen > settings->max_exit_time && has_left(track, &update->input->frame, unseen);
}
