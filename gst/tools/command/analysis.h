// SPDX-License-Identifier: LGPL-2.1-or-later
/* The pipeline that frames go through: the models, the user's elements, the overlay, and then the
 * JSON, the recording and the window. Its source is up to the caller. */
#pragma once

#include "gst/tools/command/job.h"

typedef struct {
    GstNnJob *job;
    GstElement *pipeline;
    GstPad *sink;            /* Takes upright raw video. */
    GstPad *drawn;           /* Each frame passes it, on its way into nnjson. */
    GstPad *printed;         /* Its lines pass this one, or a GAP event if it has none. */
    GstElement *recorder;    /* Or NULL. */
    const GstNnInput *input; /* Whose frames pass `drawn`. Its streaming thread may change it. */
} GstNnAnalysis;

/* An nninfer for the job's model at that index. All of one index share the loaded model. */
NnStatus gst_nn_job_make_model(const GstNnJob *job, guint index, GstElement **infer,
                               NnError *error);

/* The bin of --then, or NULL without that option. */
NnStatus gst_nn_job_make_further_elements(const GstNnJob *job, GstElement **bin, NnError *error);

/* Builds it for this input, or for photos like it, and starts it. Clear it after a failure too. */
NnStatus gst_nn_analysis_start(GstNnAnalysis *self, GstNnJob *job, const GstNnInput *input,
                               NnError *error);

/* Returns the next error or EOS message, or NULL after `timeout`. It prints the warnings. */
GstMessage *gst_nn_analysis_wait(GstNnAnalysis *self, GstClockTime timeout);

/* Fails with an error message's text, unless the user has closed the window: that stops the job. */
NnStatus gst_nn_analysis_judge(GstNnAnalysis *self, GstMessage *message, NnError *error);

void gst_nn_analysis_clear(GstNnAnalysis *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstNnAnalysis, gst_nn_analysis_clear)
