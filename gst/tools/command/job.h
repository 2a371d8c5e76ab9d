// SPDX-License-Identifier: LGPL-2.1-or-later
/* What one gst-nn run has been asked to do, and how far it has come. Its threads share this. */
#pragma once

#include "gst/tools/command/inputs.h"

typedef struct {
    /* The options. */
    GStrv models, further_elements, arguments;
    char *output;
    gboolean shows, draws, prints_events_only;
    double timeout;

    GPtrArray *inputs;
    const char *video_sink; /* The name of the element that opens --show's windows. */

    /* These are atomic. */
    gint stop_signal;   /* The signal that has asked it to stop, or 0. */
    gint has_lost_data; /* Writing to stdout has failed. */
    gint n_files_done, n_frames;
    gint video_percent; /* Of the video file that is being read, or -1. */
} GstNnJob;

static inline gboolean gst_nn_job_is_stopping(GstNnJob *job)
{
    return g_atomic_int_get(&job->stop_signal) != 0;
}

/* Each of these runs to the inputs' end or until the job stops, and reports the inputs that fail.
 */
void gst_nn_run_photos(GstNnJob *job, GstNnInput **photos, guint n_photos);
void gst_nn_run_video(GstNnJob *job, GstNnInput *input);
