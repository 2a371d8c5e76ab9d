// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/track/motion.h"

#include <math.h>

/* Standard deviations. A detector's are fractions of the box's side. */
#define CENTER_NOISE 0.07
#define SIDE_NOISE 0.12
/* These are in sizes, the root of the box's area. A drift is what builds up in one second. */
#define FIRST_SPEED 1.0
#define POSITION_DRIFT 0.05
#define VELOCITY_DRIFT 0.25
#define SIDE_DRIFT 0.15
/* As a fraction of the speed, since what is fast for its size also turns fast. */
#define SPEED_DRIFT 0.1
/* Something that stops takes this many seconds, and then drifts by so many sizes. */
#define STOPPING_TIME 0.3
#define STOPPED_DRIFT 0.3

/* Of Student's t. Its long tails forgive the box of someone who is half hidden. */
#define DEGREES_OF_FREEDOM 8.0

static double square(double x)
{
    return x * x;
}

NnMotion nn_motion_start(const NnTrackBox *box, double noise)
{
    NnMotion motion = {.noise = noise};
    for (int i = 0; i < 2; i++)
        motion.axes[i] = (NnMotionAxis){
            .position = box->center[i],
            .position_variance = square(noise * CENTER_NOISE * box->sides[i]),
            .velocity_variance = square(FIRST_SPEED) * box->sides[0] * box->sides[1],
            .log_side = log(box->sides[i]),
            .side_variance = square(noise * SIDE_NOISE),
        };
    return motion;
}

NnMotion nn_motion_predict(NnMotion motion, double seconds)
{
    double area = exp(motion.axes[0].log_side + motion.axes[1].log_side);
    double speed = hypot(motion.axes[0].velocity, motion.axes[1].velocity);
    double gained = (square(VELOCITY_DRIFT) * area + square(SPEED_DRIFT * speed)) * seconds;
    for (NnMotionAxis *axis = motion.axes; axis < motion.axes + 2; axis++) {
        axis->position += axis->velocity * seconds;
        axis->position_variance += seconds * (2 * axis->covariance + square(POSITION_DRIFT) * area +
                                              seconds * (axis->velocity_variance + gained / 3));
        axis->covariance += seconds * (axis->velocity_variance + gained / 2);
        axis->velocity_variance += gained;
        axis->side_variance += square(SIDE_DRIFT) * seconds;
    }
    return motion;
}

static double center_noise(const NnMotion *motion, const NnMotionAxis *axis)
{
    return square(motion->noise * CENTER_NOISE * exp(axis->log_side));
}

static double side_noise(const NnMotion *motion)
{
    return square(motion->noise * SIDE_NOISE);
}

void nn_motion_correct(NnMotion *motion, const NnTrackBox *box)
{
    for (int i = 0; i < 2; i++) {
        NnMotionAxis *axis = &motion->axes[i];
        double miss = box->center[i] - axis->position, noise = center_noise(motion, axis);
        double total = axis->position_variance + noise;
        axis->position += miss * axis->position_variance / total;
        axis->velocity += miss * axis->covariance / total;
        axis->velocity_variance -= square(axis->covariance) / total;
        axis->position_variance *= noise / total;
        axis->covariance *= noise / total;

        double gain = axis->side_variance / (axis->side_variance + side_noise(motion));
        axis->log_side += gain * (log(box->sides[i]) - axis->log_side);
        axis->side_variance *= 1 - gain;
    }
}

void nn_motion_swerve(NnMotion *motion, const NnTrackBox *box, double seconds)
{
    for (int i = 0; i < 2; i++) {
        NnMotionAxis *axis = &motion->axes[i];
        double variance = square(box->center[i] - axis->position);
        axis->position_variance += 2 * variance;
        axis->covariance += 2 * variance / seconds;
        axis->velocity_variance += 3 * variance / square(seconds);
        axis->side_variance += square(log(box->sides[i]) - axis->log_side);
    }
}

NnForecast nn_motion_forecast(const NnMotion *motion)
{
    NnForecast forecast;
    double volume = 1;
    for (int i = 0; i < 2; i++) {
        const NnMotionAxis *axis = &motion->axes[i];
        double noise = center_noise(motion, axis);
        forecast.box.center[i] = axis->position;
        forecast.box.sides[i] = exp(axis->log_side);
        forecast.log_sides[i] = axis->log_side;
        forecast.center_weights[i] = 1 / (axis->position_variance + noise);
        forecast.side_weights[i] = 1 / (axis->side_variance + side_noise(motion));
        volume /=
            forecast.center_weights[i] * noise * forecast.side_weights[i] * side_noise(motion);
    }
    forecast.spread = log(volume) / 2;
    return forecast;
}

NnForecast nn_motion_forecast_stop(NnMotion motion, double seconds)
{
    motion = nn_motion_predict(motion, fmin(seconds, STOPPING_TIME));
    double area = exp(motion.axes[0].log_side + motion.axes[1].log_side);
    for (NnMotionAxis *axis = motion.axes; axis < motion.axes + 2; axis++)
        axis->position_variance += square(STOPPED_DRIFT) * area * seconds;
    return nn_motion_forecast(&motion);
}

double nn_forecast_distance(const NnForecast *forecast, const NnTrackBox *box,
                            const double log_sides[2])
{
    double distance = 0;
    for (int i = 0; i < 2; i++)
        distance += square(box->center[i] - forecast->box.center[i]) * forecast->center_weights[i] +
                    square(log_sides[i] - forecast->log_sides[i]) * forecast->side_weights[i];
    return distance;
}

double nn_forecast_cost(const NnForecast *forecast, const NnTrackBox *box,
                        const double log_sides[2])
{
    double distance = nn_forecast_distance(forecast, box, log_sides);
    return forecast->spread + (DEGREES_OF_FREEDOM + 4) / 2 * log(1 + distance / DEGREES_OF_FREEDOM);
}
