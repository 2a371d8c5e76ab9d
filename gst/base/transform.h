/* The base of every element with one sink pad and one source pad.
 *
 * It keeps the properties, so that the values of one g_object_set() take effect together and
 * between two buffers, and a set that doesn't work while playing is taken back. It never answers a
 * caps query with nothing, so that the element gets to say what is wrong. A subclass supplies the
 * steps below, of which all but the last two may run on any thread. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/base/negotiation.h"
#include "gst/base/pool.h"
#include "gst/base/report.h"
#include "gst/base/settings.h"
#include "gst/base/types.h"

/* The making of one output buffer. */
typedef struct {
    GstBuffer *input;  /* A subclass may take it. */
    guint index;       /* How many outputs this input has given so far. */
    GstBuffer *output; /* NULL for none. */
    gboolean has_more;
    GstFlowReturn flow;
} GstNnStep;

typedef struct {
    GstBaseTransform parent;

    GMutex lock;
    GstNnSettings *draft;    /* Those that are being set; or NULL. */
    GstNnSettings *settings; /* The latest whole set. */
    GstCaps *input;          /* The caps that it must work with, once there are any. */
    GRecMutex commit_lock;

    /* The streaming thread's. */
    GstNnSettings *active;
    gpointer job;
    GstNnOutput output;
    guint n_outputs;
    gboolean has_failed;
} GstNnTransform;

typedef struct {
    GstBaseTransformClass parent;
    GParamSpec *properties[GST_NN_MAX_PROPERTIES];
    guint n_properties;

    /* Parses the values and reads their files into `settings->loaded`: zeroed, and of this size. */
    gsize loaded_size;
    NnStatus (*load)(GstNnTransform *self, GstNnSettings *settings, NnError *error);

    /* Optional. Adds what the sink pad prefers, given one of downstream's alternatives. */
    void (*prefer)(gconstpointer loaded, const GstStructure *downstream, GstCaps *preferred);

    /* The fixed output caps for this input. `peer` is all that downstream takes. By default they
     * are the source pad's template. */
    NnStatus (*choose)(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *peer,
                       GstCaps **output, NnError *error);

    /* Fills in a zeroed job for caps that `choose` gave. The job may point into `loaded`, and is
     * cleared even if this fails. */
    gsize job_size;
    NnStatus (*plan)(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer job, NnError *error);
    void (*clear_job)(gpointer job);

    /* Optional. The job is about to get its first buffer: the time for warnings. */
    void (*announce)(GstNnTransform *self, gpointer job);

    /* A status other than NN_OK becomes an error on the bus. */
    NnStatus (*process)(GstNnTransform *self, gpointer job, GstNnStep *step, NnError *error);
} GstNnTransformClass;

GType gst_nn_transform_get_type(void);
#define GST_TYPE_NN_TRANSFORM gst_nn_transform_get_type()

/* Properties get ids from 0, in the order that they are added. */
void gst_nn_transform_add_property(GstNnTransformClass *klass, GParamSpec *property);
void gst_nn_transform_add_pads(GstNnTransformClass *klass, const char *sink_caps,
                               const char *source_caps);

/* Sets the step's output to a pooled buffer with the input's metadata, and maps its memories.
 * Without one, the step's flow says why. */
gboolean gst_nn_transform_acquire(GstNnTransform *self, GstNnStep *step, const GstNnSizes *sizes,
                                  GstNnMap *maps);

/* In place of the output that this input would have given. */
void gst_nn_transform_send_gap(GstNnTransform *self, GstBuffer *input);

/* For state of the element's own that `choose` or `plan` read. Call it from the streaming thread.
 */
void gst_nn_transform_renegotiate(GstNnTransform *self);
