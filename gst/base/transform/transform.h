// SPDX-License-Identifier: LGPL-2.1-or-later
/* The base class of every element with one sink pad and one source pad.
 *
 * New settings take effect between two buffers. The element never answers a caps query with empty
 * caps, so that it can post a clear error instead. A subclass supplies the functions below, of
 * which all but the last two may run on any thread. `loaded` is always the output of the schema's
 * `load`. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/base/negotiation.h"
#include "gst/base/origin.h"
#include "gst/base/pads.h"
#include "gst/base/pool.h"
#include "gst/base/report.h"
#include "gst/base/settings/properties.h"
#include "gst/base/types.h"

/* The input and output of one call to `process`. */
typedef struct {
    GstBuffer *input;  /* A subclass may steal it. */
    guint index;       /* How many outputs this input has given so far. */
    GstBuffer *output; /* NULL for none. */
    gboolean has_more;
    GstFlowReturn flow;
} GstNnStep;

typedef struct {
    GstBaseTransform parent;
    GstCaps *input; /* Under the object's lock: the caps that new settings must work with. */

    /* Used only by the streaming thread. */
    GstNnSettings *active;
    gpointer job;
    GstNnOutput output;
    guint n_outputs;
    gboolean has_failed;
} GstNnTransform;

typedef struct {
    GstBaseTransformClass parent;
    GstNnSchema schema;

    /* Optional. Adds what the sink pad prefers, given one of downstream's alternatives. */
    void (*prefer)(gconstpointer loaded, const GstStructure *downstream, GstCaps *preferred);

    /* The fixed output caps for this input. `peer` is all that downstream takes. By default they
     * are the source pad's template. */
    NnStatus (*choose)(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *peer,
                       GstCaps **output, NnError *error);

    /* Fills in a zeroed job for caps that `choose` gave. The job may point into `loaded` and
     * `input`, and is cleared even if this fails. */
    gsize job_size;
    NnStatus (*plan)(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer job, NnError *error);
    void (*clear_job)(gpointer job);

    /* Optional. Called before the job's first buffer, to log and to post warnings. */
    void (*announce)(GstNnTransform *self, gpointer job);

    /* A status other than NN_OK becomes an error on the bus. */
    NnStatus (*process)(GstNnTransform *self, gpointer job, GstNnStep *step, NnError *error);
} GstNnTransformClass;

GType gst_nn_transform_get_type(void);
#define GST_TYPE_NN_TRANSFORM gst_nn_transform_get_type()
#define GST_NN_TRANSFORM_GET_CLASS(self) ((GstNnTransformClass *)G_OBJECT_GET_CLASS(self))

void gst_nn_transform_add_property(GstNnTransformClass *klass, GParamSpec *property);

/* Sets the step's output to a pooled buffer with the metadata of `like`, and maps its memories. On
 * failure it returns FALSE and sets the step's flow. */
gboolean gst_nn_transform_acquire(GstNnTransform *self, GstNnStep *step, GstBuffer *like,
                                  const GstNnSizes *sizes, GstNnMappedTensor *maps);

/* Sends a GAP event in place of the output for `input`. */
void gst_nn_transform_send_gap(GstNnTransform *self, GstBuffer *input, GstNnGapKind kind);

/* Call it from the streaming thread when element state that `choose` or `plan` reads has changed.
 */
void gst_nn_transform_renegotiate(GstNnTransform *self);
