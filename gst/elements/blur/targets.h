// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which objects region-type names, and whether a frame's results can be trusted to hold them all.
 */
#pragma once

#include "gst/nn/results/store.h"
#include "nn/status.h"

typedef struct {
    GStrv labels;               /* With none, all but a segment of background are targets. */
    char *text;                 /* As it was typed, since one label may hold commas. */
    GHashTable *foreign_labels; /* Those that no model gives, and an object has had anyway. */
} GstNnTargets;

/* `text` may be NULL. Nothing changes if it is what it was. Zero-initialize the targets. */
void gst_nn_targets_set(GstNnTargets *targets, const char *text);
void gst_nn_targets_clear(GstNnTargets *targets);

/* A label that the frame's models can't give is an error. A model that has had no output yet lists
 * no labels, and nor does another project's element. Then `are_certain` is false until each label
 * has been seen. */
NnStatus gst_nn_targets_check(GstNnTargets *targets, const GstNnResults *results,
                              gboolean *are_certain, NnError *error);

gboolean gst_nn_targets_include(const GstNnTargets *targets, const GstNnObject *object);

/* Whether a model that looks for targets inside other objects has missed withdrawn ones. */
gboolean gst_nn_targets_may_be_in_withdrawn(const GstNnTargets *targets,
                                            const GstNnResults *results);

/* Returns the age of the oldest result that the targets depend on, or GST_CLOCK_TIME_NONE if one is
 * missing. */
GstClockTime gst_nn_targets_result_age(const GstNnTargets *targets, const GstNnResults *results);
