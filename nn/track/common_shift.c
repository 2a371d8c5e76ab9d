// SPDX-License-Identifier: LGPL-2.1-or-later
/* The camera's movement, as the boxes show it. Where most predictions miss, each way of pairing one
 * track with a detection gives a shift, and the one that fits most tracks wins. That serves where
 * there are no pixels, and overrules pixels that something large has misled. */
#include "nn/track/update.h"

#define MAX_WITNESSES 16
#define MAX_PROPOSERS 4
#define MAX_PROPOSALS 32
/* The squared Mahalanobis distance at which a detection no longer fits a track. */
#define MISFIT 12.0
/* In sizes of the box, the root of its area. */
#define LONGEST_SHIFT 3.0
/* Two shifts in a row that differ by under this fraction are a steady pan. */
#define STEADY_CHANGE 0.5

/* The tracks that have a say: those that the detector found last time. */
typedef struct {
    const NnTrackUpdate *update;
    const NnTrack *tracks[MAX_WITNESSES];
    int count;
} Witnesses;

typedef struct {
    double shift[2];
    double misfit;
    int n_fitting;
} Fit;

static Fit measure_fit(const Witnesses *witnesses, double x, double y)
{
    const NnTrackUpdate *update = witnesses->update;
    Fit fit = {.shift = {x, y}};
    for (int i = 0; i < witnesses->count; i++) {
        NnForecast forecast = witnesses->tracks[i]->forecast;
        forecast.box.center[0] += x;
        forecast.box.center[1] += y;
        double least = MISFIT;
        for (int k = 0; k < update->n_candidates; k++) {
            const NnCandidate *candidate = &update->candidates[k];
            if (candidate->detection.class != witnesses->tracks[i]->detected.class)
                continue;
            double distance =
                nn_forecast_distance(&forecast, &candidate->detection.box, candidate->log_sides);
            least = NN_MIN(least, distance);
        }
        fit.misfit += least;
        fit.n_fitting += least < MISFIT;
    }
    return fit;
}

static bool fits_most(const Witnesses *witnesses, Fit fit)
{
    return 2 * fit.n_fitting > witnesses->count;
}

static Fit search_shifts(const Witnesses *witnesses, Fit best)
{
    const NnTrackUpdate *update = witnesses->update;
    for (int i = 0; i < NN_MIN(witnesses->count, MAX_PROPOSERS); i++) {
        const NnTrackBox *from = &witnesses->tracks[i]->forecast.box;
        double reach = LONGEST_SHIFT * sqrt(nn_track_box_area(from));
        for (int k = 0, n_tried = 0; k < update->n_candidates && n_tried < MAX_PROPOSALS; k++) {
            const NnTrackBox *to = &update->candidates[k].detection.box;
            double x = to->center[0] - from->center[0], y = to->center[1] - from->center[1];
            if (hypot(x, y) > reach)
                continue;
            Fit fit = measure_fit(witnesses, x, y);
            best = fit.misfit < best.misfit ? fit : best;
            n_tried++;
        }
    }
    return best;
}

/* `measured` is what the pixels have shown. */
static Fit choose_shift(const NnTrackUpdate *update, const double measured[2])
{
    const NnTracker *tracker = update->tracker;
    Witnesses witnesses = {.update = update};
    for (int i = 0; i < tracker->count && witnesses.count < MAX_WITNESSES; i++)
        if (!tracker->tracks[i].is_lost && tracker->tracks[i].number >= 0)
            witnesses.tracks[witnesses.count++] = &tracker->tracks[i];
    Fit given = measure_fit(&witnesses, measured[0], measured[1]);
    if (given.n_fitting == witnesses.count)
        return given;
    Fit still = measure_fit(&witnesses, 0, 0);
    if (!fits_most(&witnesses, given) && fits_most(&witnesses, still))
        return still;
    if (update->input->camera.measured_since <= tracker->time)
        return given;
    Fit best = search_shifts(&witnesses, given);
    /* One more fit may be chance. But people in a row fit a shift of one place nearly as well as
     * the true one, so that is enough while the camera is known to be moving. */
    int margin = tracker->box_shift[0] || tracker->box_shift[1] ? 1 : 2;
    return fits_most(&witnesses, best) && best.n_fitting >= given.n_fitting + margin ? best : given;
}

static void shift_track(NnTrack *track, const double shift[2], const double added_velocity[2])
{
    for (int i = 0; i < 2; i++) {
        track->motion.axes[i].position += shift[i];
        track->predicted.axes[i].position += shift[i];
        track->forecast.box.center[i] += shift[i];
        track->stopped.box.center[i] += shift[i];
        track->detected.box.center[i] += shift[i];
        track->origin.center[i] += shift[i];
        track->predicted.axes[i].velocity += added_velocity[i];
        track->motion.axes[i].velocity += added_velocity[i];
        /* It leads from the last detection to the same prediction. */
        track->motion.axes[i].position -= added_velocity[i] * track->step;
    }
    track->camera_travel += hypot(shift[0], shift[1]);
}

void nn_shift_tracks(const NnTrackUpdate *update)
{
    NnTracker *tracker = update->tracker;
    const NnTrackInput *input = update->input;
    const double measured[] = {input->camera.position[0] - tracker->camera[0],
                               input->camera.position[1] - tracker->camera[1]};
    const Fit fit = choose_shift(update, measured);
    const double extra[] = {fit.shift[0] - measured[0], fit.shift[1] - measured[1]};
    tracker->doubts_camera = (extra[0] || extra[1]) && (measured[0] || measured[1]);
    /* A pan that only the boxes show becomes part of their velocities. A knock must not. */
    bool is_pan = !tracker->doubts_camera &&
                  hypot(extra[0] - tracker->box_shift[0], extra[1] - tracker->box_shift[1]) <
                      STEADY_CHANGE * hypot(extra[0], extra[1]);
    double step = fmax(input->time - tracker->time, NN_SHORTEST_STEP), added_velocity[2];
    for (int i = 0; i < 2; i++) {
        added_velocity[i] = is_pan ? extra[i] / step : 0;
        tracker->box_shift[i] = extra[i];
        tracker->camera[i] = input->camera.position[i];
    }
    for (int i = 0; i < tracker->count; i++)
        shift_track(&tracker->tracks[i], fit.shift, added_velocity);
}
