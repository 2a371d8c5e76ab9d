// SPDX-License-Identifier: LGPL-2.1-or-later
/* MediaPipe's detectors of faces, palms and bodies. Each anchor has a logit, and a centre, two
 * sides and keypoints in the input's pixels. The centre and the keypoints are offsets from the
 * anchor. */
#include "nn/decode/scoring.h"
#include "nn/decode/shapes.h"

/* The published models. Their counts of anchors differ, and so tell them apart. */
static const struct {
    int side;
    struct {
        size_t cells, n_anchors;
    } grids[3];
} models[] = {
    {128, {{16, 2}, {8, 6}}},          {192, {{48, 1}}},
    {192, {{24, 2}, {12, 6}}},         {224, {{28, 2}, {14, 2}, {7, 6}}},
    {256, {{32, 2}, {16, 2}, {8, 6}}},
};

static bool fit_anchors(NnReading *reading)
{
    for (size_t m = 0; m < NN_COUNT(models); m++) {
        size_t count = 0;
        for (size_t i = 0; i < NN_COUNT(models->grids); i++) {
            size_t cells = models[m].grids[i].cells, n_anchors = models[m].grids[i].n_anchors;
            reading->levels[i] =
                (NnGridLevel){.width = cells, .height = cells, .n_anchors = n_anchors};
            count += cells * cells * n_anchors;
        }
        reading->usual_size[0] = reading->usual_size[1] = models[m].side;
        if (count == reading->main.n_candidates)
            return true;
    }
    return false;
}

static bool fit(const NnModelOutput *output, size_t n_keypoints, NnReading *reading)
{
    reading->n_tensors = 2;
    reading->n_classes = 1;
    reading->n_keypoints = n_keypoints;
    reading->count_fit = NN_COUNT_USUAL;
    reading->is_published = true;
    for (int i = 0; i < 2; i++)
        if (nn_fit_matrix(output, i, reading->is_transposed, &reading->main) &&
            reading->main.n_values == 4 + 2 * n_keypoints &&
            nn_fit_beside(output, 1 - i, &reading->main, 1, &reading->scores)) {
            /* One value for each is a plane too, which is faster to search. */
            reading->scores.is_planar = true;
            return fit_anchors(reading);
        }
    return false;
}

static bool fit_face(const NnModelOutput *output, NnReading *reading)
{
    return fit(output, 6, reading);
}

static bool fit_palm(const NnModelOutput *output, NnReading *reading)
{
    return fit(output, 7, reading);
}

static bool fit_body(const NnModelOutput *output, NnReading *reading)
{
    return fit(output, 4, reading);
}

static void score(NnCandidates *candidates)
{
    nn_score_classes(candidates, &(NnClassScores){.matrix = &candidates->reading->scores,
                                                  .n_classes = 1,
                                                  .are_logits = true});
}

static void read_point(const NnCandidates *candidates, size_t index, size_t value, double point[2])
{
    const NnGridLevel *level = candidates->reading->levels;
    size_t anchor = index;
    for (; anchor >= level->width * level->height * level->n_anchors; level++)
        anchor -= level->width * level->height * level->n_anchors;
    size_t cell = anchor / level->n_anchors, place[] = {cell % level->width, cell / level->width};
    for (size_t axis = 0; axis < 2; axis++)
        point[axis] = ((double)place[axis] + 0.5) / (double)level->width * candidates->sides[axis] +
                      nn_matrix_value(candidates, &candidates->reading->main, index, value + axis);
}

static void read_box(const NnCandidates *candidates, size_t index, NnBox *box)
{
    double centered[4];
    read_point(candidates, index, 0, centered);
    for (size_t i = 2; i < 4; i++)
        centered[i] = nn_matrix_value(candidates, &candidates->reading->main, index, i);
    nn_edges_from_center(centered, box->edges);
}

static void read_keypoint(const NnCandidates *candidates, size_t index, size_t keypoint,
                          double point[3])
{
    read_point(candidates, index, 4 + 2 * keypoint, point);
    point[2] = 1;
}

/* The body detector's own box is the face. The person is in the circle about its first keypoint,
 * which is between the hips, and through its second. */
static void bound_body(const NnCandidates *candidates, const float *keypoints, float edges[4])
{
    const float *center = keypoints, *rim = keypoints + 3;
    double radius = hypot(((double)rim[0] - center[0]) * candidates->sides[0],
                          ((double)rim[1] - center[1]) * candidates->sides[1]);
    for (size_t axis = 0; axis < 2; axis++) {
        edges[axis] = (float)(center[axis] - radius / candidates->sides[axis]);
        edges[2 + axis] = (float)(center[axis] + radius / candidates->sides[axis]);
    }
}

#define COMMON                                                                                     \
    .unit = NN_PIXELS, .suppression = NN_SUPPRESS_BY_MERGING, .threshold = 0.5, .iou = 0.3,        \
    .score = score, .read_box = read_box, .read_keypoint = read_keypoint

const NnDecoder nn_decoder_blazeface = {
    .shapes = "[batch, anchors, 16] and [batch, anchors, 1], with 896 or 2304 anchors",
    .fit = fit_face,
    COMMON,
};

const NnDecoder nn_decoder_palm = {
    .shapes = "[batch, anchors, 18] and [batch, anchors, 1], with 2016 or 2944 anchors",
    .fit = fit_palm,
    COMMON,
};

const NnDecoder nn_decoder_blazepose = {
    .shapes = "[batch, anchors, 12] and [batch, anchors, 1], with 896 or 2254 anchors",
    .fit = fit_body,
    .box_from_keypoints = bound_body,
    COMMON,
};
