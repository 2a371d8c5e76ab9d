/* The half of GstNnTransform that keeps its properties, for the half that streams. */
#pragma once

#include "gst/base/transform.h"

#define GST_NN_TRANSFORM_GET_CLASS(self) ((GstNnTransformClass *)G_OBJECT_GET_CLASS(self))

/* GObject's dispatch_properties_changed, less chaining up: it ends a g_object_set(). */
void gst_nn_transform_commit(GstNnTransform *self);

/* A custom query from one of our elements upstream: would these `caps` work? It is for the element
 * that has the `current` caps, or that `offered` those. The answer is a `reason`, if they wouldn't.
 */
#define GST_NN_TRIAL_QUERY "GstNnTrial"
gboolean gst_nn_transform_answer_trial(GstNnTransform *self, GstQuery *query);

GstNnSettings *gst_nn_transform_get_settings(GstNnTransform *self);

/* The class's steps, after loading the settings if need be. */
NnStatus gst_nn_transform_load(GstNnTransform *self, GstNnSettings *settings, NnError *error);
NnStatus gst_nn_transform_choose(GstNnTransform *self, GstNnSettings *settings, GstCaps *input,
                                 GstCaps **output, NnError *error);
NnStatus gst_nn_transform_plan(GstNnTransform *self, GstNnSettings *settings, GstCaps *input,
                               GstCaps *output, gpointer *job, NnError *error);
void gst_nn_transform_free_job(GstNnTransform *self, gpointer *job);
