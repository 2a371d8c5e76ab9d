// SPDX-License-Identifier: LGPL-2.1-or-later
/* The rules follow and smooth. A landmark track holds a tracked object's latest landmarks. They
 * give the next frame's crop, and stand in for the detector once that has lost the object.
 *
 * Only results change the tracks. Choosing a frame's views reads them. */
#pragma once

#include "gst/elements/attach/merging.h"
#include "gst/elements/schedule/crops.h"
#include "gst/elements/schedule/subject.h"

typedef struct {
    const GstNnCropRecipe *recipe; /* That of the model's family, or NULL. */
    gboolean follows, smooths;
    GPtrArray *tracks; /* The oldest first. */
} GstNnLandmarkTracks;

void gst_nn_landmark_tracks_init(GstNnLandmarkTracks *self);
void gst_nn_landmark_tracks_forget(GstNnLandmarkTracks *self);
void gst_nn_landmark_tracks_clear(GstNnLandmarkTracks *self);

/* The frame whose views are being chosen. */
typedef struct {
    GstClockTime time;
    guint scene;
    const GstNnResults *results; /* The earlier models'. */
    GstClockTime period;         /* Between the video's frames. */
    NnRect bounds;
    double pixel_aspect;
} GstNnFollowedFrame;

/* Gives the followed subjects their crops, and adds those that the detector has lost. */
void gst_nn_landmark_tracks_aim(const GstNnLandmarkTracks *self, const GstNnFollowedFrame *frame,
                                GArray *subjects);

/* Takes in a new result, of the frame at `time`, and steadies its landmarks in place. It rejects
 * those of another object, and takes off the points that only give the next crop. `results` are the
 * earlier models', on the first frame that it serves. */
void gst_nn_landmark_tracks_update(GstNnLandmarkTracks *self, GstClockTime time,
                                   const GstNnResults *results, GstNnViewDetections *views,
                                   guint n_views);

/* The frame at `time` looks like the one that the latest result is of. */
void gst_nn_landmark_tracks_renew(GstNnLandmarkTracks *self, GstClockTime time);

/* Has the tracker hold back the `end` of each followed track, until the track is dropped. */
void gst_nn_landmark_tracks_hold(GstNnLandmarkTracks *self, const GstNnResults *results);
/* Drops the tracks that end on this frame, which a tracker far ahead gave up before they were held.
 */
void gst_nn_landmark_tracks_drop_ended(GstNnLandmarkTracks *self, const GstNnResults *results);

/* Prepares a frame for the latest result, which is `age` older: it gets back the objects and track
 * numbers that the detector has lost. */
void gst_nn_landmark_tracks_restore(const GstNnLandmarkTracks *self, GstClockTime age,
                                    GstNnResults *results, GstNnViewDetections *views,
                                    guint n_views);
