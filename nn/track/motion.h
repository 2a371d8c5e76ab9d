// SPDX-License-Identifier: LGPL-2.1-or-later
/* A Kalman filter for a box, in continuous time. Its centre keeps its velocity, and the logarithms
 * of its sides drift. All noise is in proportion to the box, so the unit of length doesn't matter.
 */
#pragma once

#include "nn/track/box.h"

typedef struct {
    double position, velocity;
    double position_variance, covariance, velocity_variance;
    double log_side, side_variance;
} NnMotionAxis;

typedef struct {
    NnMotionAxis axes[2];
    double noise; /* The detector's, as a multiple of a good one's. */
} NnMotion;

/* What a detector should report of a motion: a distribution of boxes. */
typedef struct {
    NnTrackBox box;
    double log_sides[2];
    double center_weights[2], side_weights[2]; /* Inverse variances. */
    double spread; /* The logarithm of its volume, over that of the detector's own noise. */
} NnForecast;

NnMotion nn_motion_start(const NnTrackBox *box, double noise);
NnMotion nn_motion_predict(NnMotion motion, double seconds);
void nn_motion_correct(NnMotion *motion, const NnTrackBox *box);
/* Before correcting by a box that the prediction, over these seconds, missed by far: puts the miss
 * down to a change of velocity. */
void nn_motion_swerve(NnMotion *motion, const NnTrackBox *box, double seconds);

NnForecast nn_motion_forecast(const NnMotion *motion);
/* For an object that came to a halt early in these seconds. */
NnForecast nn_motion_forecast_stop(NnMotion motion, double seconds);
/* The squared Mahalanobis distance. The caller has the logarithms of the box's sides. */
double nn_forecast_distance(const NnForecast *forecast, const NnTrackBox *box,
                            const double log_sides[2]);
/* The box's negative log-likelihood, which is 0 at best. */
double nn_forecast_cost(const NnForecast *forecast, const NnTrackBox *box,
                        const double log_sides[2]);
