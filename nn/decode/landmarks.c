// SPDX-License-Identifier: LGPL-2.1-or-later
/* Models that give the keypoints of the one object that they are shown. Its box is their bounds. */
#include "nn/decode/checks.h"
#include "nn/decode/scoring.h"
#include "nn/decode/shapes.h"

/* MediaPipe's body model gives 39 points. The first 33 are the body's, the next two give the next
 * frame's crop, and the rest are unused. */
#define BODY_MODEL_POINTS 39
#define BODY_POINTS 33
#define BODY_AND_CROP_POINTS 35

/* MediaPipe refines a point by 9x9 cells of the heat map. Its graph's source asks for 7x7, but the
 * released Pose solution gives the answers of 9x9, which is the calculator's default. */
#define REFINEMENT_RADIUS 4
#define MIN_REFINEMENT_PEAK 0.5F

/* Reads a tensor as [batch, keypoints, size], with any axes of size 1 after the batch. */
static bool fit_points(const NnModelOutput *output, int tensor, size_t n_keypoints, size_t size,
                       NnReading *reading)
{
    const NnShape *shape = &output->tensors[tensor].shape;
    size_t n_values = n_keypoints * size, count = nn_shape_count(shape);
    size_t last = shape->dims[shape->rank - 1];
    bool is_grid =
        last == size && shape->rank > 1 && (size_t)shape->dims[shape->rank - 2] == n_keypoints;
    if (reading->is_transposed || !(is_grid || last == n_values))
        return false;
    reading->main = (NnMatrix){
        .tensor = tensor, .batch = count / n_values, .n_candidates = 1, .n_values = n_values};
    reading->n_classes = 1;
    reading->count_fit = NN_COUNT_USUAL;
    reading->n_keypoints = n_keypoints;
    reading->keypoint_size = size;
    return reading->main.batch == 1 || reading->main.batch == (size_t)shape->dims[0];
}

/* Of the keypoints that pass the threshold, or of all if fewer than two do. */
static void read_box(const NnCandidates *candidates, size_t index, NnBox *box)
{
    const NnReading *reading = candidates->reading;
    bool has_crop_points = reading->n_keypoints * reading->keypoint_size < reading->main.n_values;
    size_t n_bounded = has_crop_points ? BODY_POINTS : reading->n_keypoints, count = 0;
    for (int takes_all = 0; takes_all < 2 && count < 2; takes_all++) {
        *box = (NnBox){.edges = {INFINITY, INFINITY, -INFINITY, -INFINITY}};
        for (size_t k = 0; k < n_bounded; k++) {
            double point[3];
            reading->decoder->read_keypoint(candidates, index, k, point);
            if (!isfinite(point[0] + point[1]) || !(takes_all || point[2] > candidates->threshold))
                continue;
            count++;
            for (int axis = 0; axis < 2; axis++) {
                box->edges[axis] = fmin(box->edges[axis], point[axis]);
                box->edges[2 + axis] = fmax(box->edges[2 + axis], point[axis]);
            }
        }
    }
    /* Points in a line still make an object. */
    for (int axis = 0; axis < 2; axis++)
        box->edges[2 + axis] =
            fmax(box->edges[2 + axis], box->edges[axis] + 1e-5 * fmax(fabs(box->edges[axis]), 1));
}

static bool fit_movenet(const NnModelOutput *output, NnReading *reading)
{
    const NnShape *shape = &output->tensors[0].shape;
    reading->n_tensors = 1;
    reading->is_published = shape->rank == 4;
    return shape->dims[shape->rank - 1] == 3 && fit_points(output, 0, 17, 3, reading);
}

static void read_movenet_keypoint(const NnCandidates *candidates, size_t index, size_t keypoint,
                                  double point[3])
{
    for (size_t i = 0; i < 3; i++)
        point[i < 2 ? 1 - i : i] =
            nn_matrix_value(candidates, &candidates->reading->main, 0, 3 * keypoint + i);
}

static void score_movenet(NnCandidates *candidates)
{
    const NnReading *reading = candidates->reading;
    float sum = 0;
    for (size_t k = 0; k < reading->n_keypoints; k++)
        sum += fmaxf(nn_matrix_value(candidates, &reading->main, 0, 3 * k + 2), 0);
    nn_candidates_offer(candidates, 0, sum / (float)reading->n_keypoints, 0);
}

const NnDecoder nn_decoder_movenet = {
    .shapes = "[batch, 1, 17, 3]",
    .gives_landmarks = true,
    .fit = fit_movenet,
    .score = score_movenet,
    .read_box = read_box,
    .read_keypoint = read_movenet_keypoint,
};

/* MediaPipe's face mesh, without and with irises, its hand and its body. */
static const struct {
    size_t n_keypoints, size;
} published[] = {{468, 3}, {478, 3}, {21, 3}, {BODY_MODEL_POINTS, 5}};

static bool fit_tensor(const NnModelOutput *output, int tensor, NnReading *reading)
{
    const NnShape *shape = &output->tensors[tensor].shape;
    size_t wanted = output->model.n_keypoints, last = shape->dims[shape->rank - 1];
    size_t in_model =
        wanted == BODY_POINTS || wanted == BODY_AND_CROP_POINTS ? BODY_MODEL_POINTS : wanted;
    for (size_t i = 0; i < NN_COUNT(published); i++)
        if ((!wanted || in_model == published[i].n_keypoints) &&
            fit_points(output, tensor, published[i].n_keypoints, published[i].size, reading)) {
            reading->is_published = true;
            return true;
        }
    for (size_t size = 2; size <= 5 && wanted; size++)
        if (fit_points(output, tensor, wanted, size, reading))
            return true;
    return !wanted && !output->is_auto && shape->rank > 1 && (last == 2 || last == 3) &&
           fit_points(output, tensor, shape->dims[shape->rank - 2], last, reading);
}

/* A detector's list of scores may be as long as a list of landmarks. */
static bool has_boxes(const NnModelOutput *output)
{
    NnMatrix matrix;
    for (int i = 0; i < output->n_tensors; i++)
        if (nn_fit_matrix(output, i, false, &matrix) && matrix.n_candidates > 1 &&
            (matrix.n_values == 4 || matrix.n_candidates == 4))
            return true;
    return false;
}

static void find_heat_map(const NnModelOutput *output, NnReading *reading)
{
    NnGridLevel map;
    for (int i = 0; i < output->n_tensors; i++)
        for (int is_planar = 0; is_planar < 2; is_planar++)
            if (nn_fit_grid(output, i, is_planar, &map) && map.width > 1 && map.height > 1 &&
                map.boxes.n_values == BODY_MODEL_POINTS && map.boxes.batch == reading->main.batch) {
                reading->heat_map = map;
                reading->whole_tensors &= ~(1U << i);
                return;
            }
}

/* The first tensor with one number for each picture says whether the object is there. */
static bool fit_landmarks(const NnModelOutput *output, NnReading *reading)
{
    int points = 0, presence = 0;
    while (points < output->n_tensors && !fit_tensor(output, points, reading))
        points++;
    if (points == output->n_tensors || (output->is_auto && has_boxes(output)))
        return false;
    while (presence < output->n_tensors &&
           nn_shape_count(&output->tensors[presence].shape) != reading->main.batch)
        presence++;
    reading->scores = (NnMatrix){.tensor = presence,
                                 .batch = reading->main.batch,
                                 .n_candidates = presence < output->n_tensors,
                                 .n_values = 1};
    /* With no presence beside it, a list of 63 numbers may as well be a classifier's. */
    reading->is_published &= reading->scores.n_candidates || reading->n_keypoints > 200;
    /* MediaPipe's hand and body also come in metres, in a tensor of the same shape. */
    reading->needs_pixels = reading->is_published && output->n_tensors > 2;
    reading->n_tensors = output->n_tensors;
    reading->whole_tensors = ~(1U << points | 1U << presence);
    if (reading->n_keypoints == BODY_MODEL_POINTS && reading->keypoint_size == 5) {
        reading->n_keypoints =
            output->model.n_keypoints == BODY_AND_CROP_POINTS ? BODY_AND_CROP_POINTS : BODY_POINTS;
        find_heat_map(output, reading);
    }
    return true;
}

static void score_landmarks(NnCandidates *candidates)
{
    const NnReading *reading = candidates->reading;
    if (reading->scores.n_candidates)
        nn_check_nan(candidates, &reading->scores, 0);
    float presence =
        reading->scores.n_candidates ? nn_matrix_value(candidates, &reading->scores, 0, 0) : 1;
    /* The face mesh gives a logit, and the others a probability. */
    bool is_logit = reading->scores.n_candidates &&
                    (reading->n_keypoints == 468 || reading->n_keypoints == 478);
    nn_candidates_offer(candidates, 0, is_logit ? nn_sigmoid(presence) : presence, 0);
}

/* Moves a point to the weighted mean of the heat map around it, if that has a clear peak. As in
 * MediaPipe, a cell stands for its upper left corner. */
static void refine_by_heat_map(const NnCandidates *candidates, size_t keypoint, double point[2])
{
    const NnGridLevel *map = &candidates->reading->heat_map;
    const size_t n_cells[] = {map->width, map->height};
    bool in_pixels = candidates->verdicts[NN_BOXES_ARE_PIXELS] != NN_NO;
    double cell_size[2], sums[2] = {0}, total = 0;
    size_t first[2], end[2];
    for (size_t axis = 0; axis < 2; axis++) {
        cell_size[axis] = (in_pixels ? candidates->sides[axis] : 1) / (double)n_cells[axis];
        double cell = trunc(point[axis] / cell_size[axis]);
        if (!(cell >= 0 && cell < (double)n_cells[axis]))
            return;
        first[axis] = (size_t)fmax(cell - REFINEMENT_RADIUS, 0);
        end[axis] = NN_MIN((size_t)cell + REFINEMENT_RADIUS + 1, n_cells[axis]);
    }
    float peak = 0;
    for (size_t y = first[1]; y < end[1]; y++)
        for (size_t x = first[0]; x < end[0]; x++) {
            float weight =
                nn_sigmoid(nn_matrix_value(candidates, &map->boxes, y * map->width + x, keypoint));
            peak = fmaxf(peak, weight);
            total += weight;
            sums[0] += (double)x * weight;
            sums[1] += (double)y * weight;
        }
    for (size_t axis = 0; axis < 2 && peak >= MIN_REFINEMENT_PEAK && total > 0; axis++)
        point[axis] = sums[axis] / total * cell_size[axis];
}

/* A third value is the depth, and a fourth the logit of being visible. */
static void read_landmark(const NnCandidates *candidates, size_t index, size_t keypoint,
                          double point[3])
{
    const NnReading *reading = candidates->reading;
    size_t at = keypoint * reading->keypoint_size;
    for (size_t i = 0; i < 2; i++)
        point[i] = nn_matrix_value(candidates, &reading->main, 0, at + i);
    if (reading->heat_map.width)
        refine_by_heat_map(candidates, keypoint, point);
    point[2] = reading->keypoint_size > 3
                   ? nn_sigmoid(nn_matrix_value(candidates, &reading->main, 0, at + 3))
                   : 1;
}

const NnDecoder nn_decoder_landmarks = {
    .shapes = "[batch, keypoints, 2 or 3], or a flat list of 2 to 5 values for each of `keypoints`",
    .unit = NN_PIXELS_OR_FRACTIONS,
    .threshold = 0.5,
    .gives_landmarks = true,
    .fit = fit_landmarks,
    .score = score_landmarks,
    .read_box = read_box,
    .read_keypoint = read_landmark,
};
