// SPDX-License-Identifier: LGPL-2.1-or-later
/* The table of nnattach's tasks. Each checks the tensors' shapes, fits the labels to them, and
 * turns a buffer of them into objects and parts, in the frame's pixels. Task detect reads the rows
 * that nndetect makes of any detector's format. */
#pragma once

#include "gst/tasks/placement.h"
#include "gst/tasks/selection.h"
#include "gst/tensor/buffer.h"
#include "nn/decode/activation.h"
#include "nn/decode/text_boxes.h"
#include "nn/kernels/kernels.h"

typedef struct GstNnTask GstNnTask;

typedef struct {
    const GstNnTask *task;
    GstNnNaming naming;
    const GstNnSelection *selection;
    struct {
        int top_k;
        NnActivation activation;
    } classify;
    struct {
        double mask_threshold; /* NaN while it is unset. */
    } segment;
    double text_threshold; /* For both of the next two. */
    NnTextBoxRules detect_text;
    struct {
        const char *path;
        const GPtrArray *dictionary; /* That file's, or NULL. */
        gboolean has_space_class;
    } read_text;
} GstNnAttachSettings;

/* A task, made ready for one model's outputs. It points into its settings, caps and metadata. */
typedef struct {
    const GstNnAttachSettings *settings;
    const GstNnMetadata *metadata; /* Or NULL. */
    GstNnSpec spec;
    GstNnNaming naming; /* With the model's own labels, and any offset that their count shows. */
    const GPtrArray *dictionary; /* A text recognizer's. */
} GstNnTaskPlan;

/* What a map of one channel holds. */
typedef enum {
    GST_NN_MAP_UNDECIDED,
    GST_NN_MAP_OF_PROBABILITIES,
    GST_NN_MAP_OF_LOGITS,
    GST_NN_MAP_OF_CLASSES,
} GstNnMapContent;

/* What a model's first decisive output has shown. It starts zeroed, and outlives any plan. */
typedef struct {
    NnActivation activation;
    GstNnMapContent map;
} GstNnTaskVerdicts;

typedef struct {
    const GstNnTaskPlan *plan;
    GstNnTaskVerdicts *verdicts;
    const NnKernels *kernels;
    GstBuffer *buffer;
    GstNnPlacement placement;
} GstNnTaskInput;

typedef struct {
    GstNnResults *results; /* Its objects have no id, and their parts no model. */
    /* Its one object or segment, if it has one, is all of what the model was shown. */
    gboolean describes_picture;
    NnCoordinateMap to_picture; /* From the frame to the model's upright input, for text. */
} GstNnDetections;

struct GstNnTask {
    gboolean makes_objects; /* Or segments, as opposed to parts of the whole picture. */
    gboolean has_classes, takes_tiles;
    gboolean has_reading_order; /* Its objects are sorted so, once the tiles are joined. */

    /* Optional. Adds the task's own properties, and reads them. */
    void (*add_options)(gpointer element_class, GstNnSchema *schema);
    NnStatus (*load_options)(GstElement *element, GstNnSettings *settings,
                             GstNnAttachSettings *loaded, NnError *error);

    NnStatus (*check)(const GstNnSpec *spec, NnError *error);
    /* Optional. Fits the plan's labels to tensors that have passed `check`. */
    NnStatus (*plan)(GstNnTaskPlan *plan, NnError *error);
    /* Optional. Reduces tensor 0 to the little that `read` needs, as soon as it arrives. A frame's
     * results all wait for that frame, and may be too large to keep. */
    NnStatus (*condense)(const GstNnAttachSettings *settings, const NnKernels *kernels,
                         const NnTensor *tensor, const void *data, GBytes **condensed,
                         NnError *error);
    /* `first` is the data of tensor 0, or the GBytes from `condense`. */
    NnStatus (*read)(const GstNnTaskInput *input, const void *first, GstNnDetections *detections,
                     NnError *error);
};

extern const GstNnTask gst_nn_detect_task, gst_nn_classify_task, gst_nn_segment_task,
    gst_nn_embed_task, gst_nn_detect_text_task, gst_nn_read_text_task;

/* Adds `task`, `classes`, the properties of labels, and every task's options. */
void gst_nn_tasks_add_properties(gpointer element_class, GstNnSchema *schema);
/* A schema's `load`, for a GstNnAttachSettings. */
NnStatus gst_nn_tasks_load(GstElement *element, GstNnSettings *settings, gpointer data,
                           NnError *error);
/* The settings need not have been loaded. */
const GstNnTask *gst_nn_task_of(const GstNnSettings *settings);

NnStatus gst_nn_task_plan(const GstNnAttachSettings *settings, const GstCaps *caps,
                          const GstNnMetadata *metadata, GstNnTaskPlan *plan, NnError *error);
/* Replaces the buffer with one that holds no tensors, if the task condenses them. */
NnStatus gst_nn_task_condense(const GstNnAttachSettings *settings, const GstNnSpec *spec,
                              GstBuffer **buffer, NnError *error);
NnStatus gst_nn_task_read(const GstNnTaskInput *input, GstNnDetections *detections, NnError *error);
