// SPDX-License-Identifier: LGPL-2.1-or-later
/* The table of decoders. Each row reads one kind of detector output. It says which candidates there
 * are and where their boxes lie, and nndetect does the rest: ranking, suppression and the output.
 */
#pragma once

#include "nn/loops/ranking.h"
#include "nn/loops/storage.h"

#define NN_MAX_LEVELS 5

typedef struct NnDecoder NnDecoder;

/* A model's output, and what else is known that helps to read it. */
typedef struct {
    const NnTensor *tensors;
    int n_tensors;
    NnModelInfo model;
    NnValue anchors, box_scales; /* nndetect's properties. */
    bool is_auto;                /* The user has named no format. */
} NnModelOutput;

/* A tensor, read as some values for each candidate of each picture. */
typedef struct {
    int tensor;
    size_t batch, n_candidates, n_values;
    bool is_planar; /* [batch, values, candidates], rather than [batch, candidates, values]. */
} NnMatrix;

/* The `tensor` of a matrix that the model lacks. */
#define NN_ABSENT (-1)

/* One scale of a detector's grid. */
typedef struct {
    size_t width, height, n_anchors;
    NnMatrix boxes, scores, objectness, keypoints; /* Where each scale has tensors of its own. */
} NnGridLevel;

/* How well the count of candidates suits a format, from worst to best. */
typedef enum {
    NN_COUNT_WRONG,      /* No model of this kind has so many. */
    NN_COUNT_OTHER_SIZE, /* It could, with an input of another size. */
    NN_COUNT_RARE,       /* It could, but `auto` doesn't assume so. */
    NN_COUNT_USUAL,
    NN_COUNT_EXACT, /* It is the count of this kind's grid, at this input size. */
} NnCountFit;

/* One way to read a model's output. */
typedef struct {
    const NnDecoder *decoder;
    const char *name;
    bool is_transposed; /* Against the way that its makers export it. */

    int n_tensors; /* It takes so many, from the first. */
    /* Bit i: tensor i holds whole numbers or is unused, so needs no scale. */
    unsigned whole_tensors;
    NnMatrix main;                          /* Its batch and count of candidates are always set. */
    NnMatrix boxes, scores, classes, count; /* Those that are tensors of their own. */
    bool may_swap;        /* `scores` has the shape of another tensor, and only the values tell. */
    size_t n_classes;     /* 0 if the shapes don't say. */
    bool counts_from_one; /* Class 0 is known to be a background, which is never reported. */
    size_t extras_at; /* The value of `main` at which keypoints, coefficients or an angle start. */
    size_t n_keypoints, keypoint_size;
    size_t n_coefficients;
    int prototypes;
    NnLayout prototype_layout;
    size_t n_levels;
    NnGridLevel levels[NN_MAX_LEVELS];
    NnGridLevel heat_map; /* Its `boxes` have a logit for each keypoint. It may have no width. */
    int usual_size[2];    /* The model's input width and height, where the shapes give them away. */
    bool needs_pixels;    /* Fractions would show that this is another format. */

    /* The evidence that `auto` weighs. */
    NnCountFit count_fit;
    bool is_named;     /* The tensors' names, or the anchors, are this format's alone. */
    bool is_published; /* The shapes are a published model's, or can't be mistaken. */
    /* A default that no output can confirm, so that the user must name the format. Or NULL. */
    const char *assumption;

    const char *evidence; /* Why `auto` chose it, as in "the model's metadata". Else NULL. */
    bool is_confirmed;    /* The model's metadata or its count of labels agrees with it. */
    bool is_provisional;  /* It only gives caps, until the first buffer shows the input size. */
} NnReading;

/* What shapes can't show. The first decisive output settles each for as long as the model runs. */
typedef enum {
    NN_BOXES_ARE_PIXELS,
    NN_KEYPOINTS_ARE_PIXELS,
    NN_SCORES_ARE_LOGITS,
    NN_TENSORS_ARE_SWAPPED,
    NN_ROWS_END_IN_CLASS,
    NN_IS_AUDITED, /* An output has passed the checks that are too slow for every frame. */
    NN_N_QUESTIONS,
} NnQuestion;

typedef enum { NN_UNDECIDED, NN_NO, NN_YES } NnVerdict;

/* The output for one picture of the batch, while it is being decoded. */
typedef struct {
    const NnReading *reading;
    const NnModelInfo *model;
    const void *data; /* From the decoder's `prepare`. */
    size_t slot;
    const NnPrecision *floats;
    const NnStorage *storages;
    const void *const *tensors;
    double sides[2]; /* Of the model's input, or 0. */
    float threshold;
    const uint32_t *classes; /* Those to keep, if any are listed. */
    size_t n_listed;
    float *scratch; /* For one candidate's values. */
    NnRanking ranking;
    NnVerdict *verdicts; /* By question. */
    NnError *fault;      /* Empty, unless the values contradict the reading. */
} NnCandidates;

typedef struct {
    double edges[4]; /* Left, top, right and bottom, before any rotation. */
    double angle;    /* In radians, clockwise about the centre. */
} NnBox;

typedef enum {
    NN_FRACTIONS,           /* Of the model's input. */
    NN_PIXELS,              /* Of the model's input. */
    NN_PIXELS_OR_FRACTIONS, /* Pixels, but some exports have fractions. */
} NnBoxUnit;

typedef enum {
    NN_BOX_DERIVED, /* From a grid, an anchor or keypoints. */
    NN_BOX_CENTERED,
    NN_BOX_CORNERS,
} NnBoxForm;

typedef enum {
    NN_SUPPRESS_ON_REQUEST, /* As the next, but only if `iou` is set. */
    NN_SUPPRESS_GREEDILY,   /* Each box that is kept drops those that overlap it. */
    NN_SUPPRESS_BY_MERGING, /* It becomes their mean, weighted by score. */
} NnSuppression;

struct NnDecoder {
    const char *shapes; /* What it expects, for an error message. */
    const char *task;   /* As Ultralytics' metadata says it, if that project exports it. */
    bool is_end_to_end;
    NnBoxUnit unit;
    NnBoxForm form;
    NnSuppression suppression;
    double threshold, iou;  /* Its makers', or 0 for nndetect's defaults. */
    bool is_class_agnostic; /* Its makers let boxes of different classes suppress each other. */
    bool is_rotated;
    bool gives_landmarks;   /* Its one candidate describes the whole picture. */
    bool keeps_orientation; /* When it is named, it is transposed only on request. */
    /* Which of nndetect's options and of the model's data apply to it. */
    bool takes_anchors, takes_box_scales, takes_activation, takes_calibration;

    /* Fills in a reading that has its first three fields. False if the shapes are others. */
    bool (*fit)(const NnModelOutput *output, NnReading *reading);
    /* Optional. May refuse the input's size or the options, and make data of the decoder's own. */
    NnStatus (*prepare)(const NnModelOutput *output, const NnReading *reading, NnArena *arena,
                        const void **data, NnError *error);
    /* Offers the candidates. */
    void (*score)(NnCandidates *candidates);
    void (*read_box)(const NnCandidates *candidates, size_t index, NnBox *box);
    /* For a reading with keypoints. Gives x, y and a score. */
    void (*read_keypoint)(const NnCandidates *candidates, size_t index, size_t keypoint,
                          double point[3]);
    /* Optional. Gives the box to report, where the model's own serves only for suppression. The
     * keypoints and the edges are fractions of the input. */
    void (*box_from_keypoints)(const NnCandidates *candidates, const float *keypoints,
                               float edges[4]);
};

/* A new format is one row at the end. Their order gives the values of nndetect's `format`, in which
 * `auto` has a place too. */
// clang-format off
#define NN_DECODERS(ROW, AUTO)         \
    ROW(yolov5, "yolov5")              \
    ROW(yolov8, "yolov8")              \
    ROW(detr, "detr")                  \
    ROW(ssd, "ssd")                    \
    AUTO                               \
    ROW(yolov8_pose, "yolov8-pose")    \
    ROW(yolov8_seg, "yolov8-seg")      \
    ROW(yolov8_obb, "yolov8-obb")      \
    ROW(yolo26, "yolo26")              \
    ROW(yolo26_pose, "yolo26-pose")    \
    ROW(yolo26_seg, "yolo26-seg")      \
    ROW(yolo26_obb, "yolo26-obb")      \
    ROW(yolov8_heads, "yolov8-heads")  \
    ROW(yolox, "yolox")                \
    ROW(rtdetr, "rtdetr")              \
    ROW(boxes, "boxes")                \
    ROW(blazeface, "blazeface")        \
    ROW(palm, "palm")                  \
    ROW(movenet, "movenet")            \
    ROW(landmarks, "landmarks")        \
    ROW(yolov5_seg, "yolov5-seg")      \
    ROW(yolov5_heads, "yolov5-heads")  \
    ROW(yolov7, "yolov7")              \
    ROW(corners, "corners")            \
    ROW(ssd_anchors, "ssd-anchors")    \
    ROW(yunet, "yunet")                \
    ROW(fastestdet, "fastestdet")      \
    ROW(blazepose, "blazepose")
// clang-format on

#define NN_DECLARE_DECODER(symbol, name) extern const NnDecoder nn_decoder_##symbol;
NN_DECODERS(NN_DECLARE_DECODER, )
