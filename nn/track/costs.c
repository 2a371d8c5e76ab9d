// SPDX-License-Identifier: LGPL-2.1-or-later
/* What it costs to take a detection for a track's. Costs are negative log-likelihoods. */
#include "nn/track/update.h"

/* A pair that costs more than the most is no match. */
#define MOST_COST 12.0
/* For a lost track to have stopped where it was hidden. */
#define STOP_COST 2.0
/* In place of the colours' cost, which would have kept a stranger out. */
#define NO_APPEARANCE_COST 1.0

/* These rank a track among its rivals. They leave a pair this share of its gain, so that they never
 * leave a detection with no track. */
#define LEAST_SHARE 0.1
#define UNCONFIRMED_COST 2.0
/* A young track may be a second box on an object that has a track. This halves with so many
 * detections. */
#define YOUNG_COST 7.0
#define YOUNG_DETECTIONS 5.0

/* Colours count for a pair above this point between others' similarity and its own. */
#define NEUTRAL_SIMILARITY 0.5
#define APPEARANCE_WEIGHT 80.0
/* Colours never outweigh a box that is where it should be, since the light may have changed. */
#define MOST_APPEARANCE_COST 6.0
#define MOST_APPEARANCE_GAIN 6.0

/* How far from its last detection a track is sought, in sides of its box, and in the distance that
 * it could have gone. One that has been seen only once may have any velocity. */
#define REACH 0.5
#define TRAVEL_REACH 2.0
#define FIRST_REACH 3.0
/* Something small may cross this fraction of the frame, up to so many of its sides. */
#define FIRST_FRAME_REACH 0.4
#define MOST_FIRST_REACH 8.0
/* A box that is found so must be like the last one. */
#define MOST_SIDE_RATIO 1.25
#define MOST_SCORE_CHANGE 0.2
#define MOST_UNLIKE_COST 3.0
/* Detectors waver between classes such as car and truck, but then the box stays. */
#define LEAST_UNEXPECTED_IOU 0.6
/* A box that the frame's edge cuts changes its size, class and colours fast, as the object comes or
 * goes. It is cut if it reaches to within this fraction of the frame's side. The step is in
 * seconds. */
#define EDGE_MARGIN 0.01
#define LEAST_CUT_IOU 0.35
#define LONGEST_CUT_STEP 0.25
/* Close to the camera, such a box may double from one frame to the next, and be missed for up to so
 * many seconds. Then only its place along the edge tells: it keeps this share of the shorter side.
 */
#define LONGEST_CROSSING_STEP 1.0
#define LEAST_CROSSING_SHARE 0.4
/* Any other match comes first. */
#define CROSSING_WEIGHT 0.01

/* The log-likelihood ratio between two normal distributions of similarity. Where all objects look
 * alike, their means meet, and colours count for nothing. */
static double appearance_cost(const NnTrackUpdate *update, const NnTrack *track,
                              const NnCandidate *candidate)
{
    if (!nn_appearance_is_known(&track->appearance) ||
        !nn_appearance_is_known(&candidate->appearance))
        return NO_APPEARANCE_COST;
    const NnTrackStatistics *statistics = &update->tracker->statistics;
    double separation = fmax(statistics->own_similarity - statistics->other_similarity, 0);
    double neutral = statistics->other_similarity + NEUTRAL_SIMILARITY * separation;
    double similarity = nn_appearance_similarity(&track->appearance, &candidate->appearance,
                                                 update->input->picture->kernels);
    double cost = APPEARANCE_WEIGHT * separation * (neutral - similarity);
    return NN_CLAMP(cost, -MOST_APPEARANCE_GAIN, MOST_APPEARANCE_COST);
}

static double rank_cost(const NnTrack *track)
{
    return (track->number < 0 && !nn_track_is_steady(track) ? UNCONFIRMED_COST : 0) +
           YOUNG_COST * YOUNG_DETECTIONS / (YOUNG_DETECTIONS + track->n_detections - 1);
}

/* A strong detection on a steady false one is usually something that passes in front of it. */
static bool is_unexpected(const NnTrackUpdate *update, const NnTrack *track,
                          const NnObservation *detection)
{
    return track->detected.class != detection->class ||
           (nn_track_is_steady(track) && detection->score >= update->settings->start_score);
}

double nn_cost_by_prediction(const NnTrackUpdate *update, const NnTrack *track,
                             const NnCandidate *candidate)
{
    if (is_unexpected(update, track, &candidate->detection))
        return 0;
    const NnTrackBox *box = &candidate->detection.box;
    double cost = nn_forecast_cost(&track->forecast, box, candidate->log_sides);
    if (track->is_lost)
        cost = fmin(cost, STOP_COST + nn_forecast_cost(&track->stopped, box, candidate->log_sides));
    cost += candidate->score_cost - MOST_COST;
    if (cost < MOST_APPEARANCE_GAIN)
        cost += appearance_cost(update, track, candidate);
    return fmin(cost + rank_cost(track), LEAST_SHARE * cost);
}

static double first_reach(const NnTrackBox *box, const NnTrackBox *frame)
{
    double across = FIRST_FRAME_REACH * fmax(frame->sides[0], frame->sides[1]) /
                    fmax(box->sides[0], box->sides[1]);
    return NN_CLAMP(across, FIRST_REACH, MOST_FIRST_REACH);
}

/* In fractions of the track's reach, or infinity for a box of another size. */
static double distance_from_last(const NnTrackUpdate *update, const NnTrack *track,
                                 const NnTrackBox *box)
{
    const NnTrackBox *last = &track->detected.box;
    double moved[2];
    for (int i = 0; i < 2; i++) {
        if (NN_MAX(box->sides[i], last->sides[i]) >
            MOST_SIDE_RATIO * NN_MIN(box->sides[i], last->sides[i]))
            return INFINITY;
        moved[i] = (box->center[i] - last->center[i]) / last->sides[i];
    }
    double reach = track->n_detections > 1 ? REACH + TRAVEL_REACH * track->top_speed * track->step
                                           : first_reach(last, &update->input->frame);
    return hypot(moved[0], moved[1]) / reach;
}

/* The edges are left, right, top and bottom. */
enum { N_EDGES = 4 };

static double outwards(int edge)
{
    return edge % 2 ? 1 : -1;
}

static bool is_cut_by(const NnTrackBox *box, const NnTrackBox *frame, int edge)
{
    int axis = edge / 2;
    return outwards(edge) * (box->center[axis] - frame->center[axis]) + box->sides[axis] / 2 >
           (0.5 - EDGE_MARGIN) * frame->sides[axis];
}

static bool is_cut(const NnTrackBox *box, const NnTrackBox *frame)
{
    for (int edge = 0; edge < N_EDGES; edge++)
        if (is_cut_by(box, frame, edge))
            return true;
    return false;
}

/* Whether the box shows more of a track that is coming in over this edge, or less of one that is
 * going out. */
static bool continues_crossing(const NnTrack *track, const NnTrackBox *box, int edge)
{
    int axis = edge / 2;
    double growth = box->sides[axis] / track->detected.box.sides[axis];
    return outwards(edge) * track->motion.axes[axis].velocity > 0 ? growth < 1 / MOST_SIDE_RATIO
                                                                  : growth > MOST_SIDE_RATIO;
}

static double crossing_cost(const NnTrack *track, const NnObservation *detection,
                            const NnTrackBox *frame)
{
    const NnTrackBox *last = &track->detected.box, *box = &detection->box;
    if (track->number < 0 || track->step > LONGEST_CROSSING_STEP ||
        track->detected.class != detection->class)
        return 0;
    double share = 0;
    for (int edge = 0; edge < N_EDGES; edge++) {
        int along = 1 - edge / 2;
        if (is_cut_by(last, frame, edge) && is_cut_by(box, frame, edge) &&
            continues_crossing(track, box, edge))
            share = fmax(share, nn_track_box_overlap(last, box, along) /
                                    fmin(last->sides[along], box->sides[along]));
    }
    return CROSSING_WEIGHT * (LEAST_CROSSING_SHARE - share);
}

double nn_cost_by_last_detection(const NnTrackUpdate *update, const NnTrack *track,
                                 const NnCandidate *candidate)
{
    const NnObservation *detection = &candidate->detection;
    const NnTrackBox *last = &track->detected.box, *frame = &update->input->frame;
    double cost = 0;
    if (track->number >= 0 && track->step <= LONGEST_CUT_STEP && is_cut(last, frame) &&
        is_cut(&detection->box, frame))
        cost = LEAST_CUT_IOU - nn_track_box_iou(last, &detection->box);
    if (cost < 0)
        return cost;
    if (is_unexpected(update, track, detection))
        cost = LEAST_UNEXPECTED_IOU - nn_track_box_iou(&track->forecast.box, &detection->box);
    /* A changed score is a sign of hiding, and then a neighbour may be taken for it. */
    else if (!track->is_lost && fabs(detection->score - track->detected.score) <= MOST_SCORE_CHANGE)
        cost = distance_from_last(update, track, &detection->box) - 1;
    if (cost < 0 && appearance_cost(update, track, candidate) < MOST_UNLIKE_COST)
        return cost;
    return crossing_cost(track, detection, frame);
}
