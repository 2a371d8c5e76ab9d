// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/decode/rows.h"

#include <string.h>

#include "nn/decode/matrix.h"
#include "nn/decode/outputs.h"

void nn_describe_detections(const NnReading *reading, int64_t n_rows, NnTensor prototypes,
                            NnOperands *operands)
{
    int64_t batch = (int64_t)reading->main.batch;
    NnTensor *output = operands->outputs;
    *output++ = (NnTensor){NN_FLOAT32,
                           {3, {batch, n_rows, NN_ROW_SIZE}},
                           .name = reading->decoder->gives_landmarks ? NN_LANDMARKS_TENSOR : NULL};
    if (reading->n_keypoints)
        *output++ = (NnTensor){NN_FLOAT32,
                               {4, {batch, n_rows, (int64_t)reading->n_keypoints, 3}},
                               .name = NN_KEYPOINTS_TENSOR};
    if (reading->decoder->is_rotated)
        *output++ = (NnTensor){NN_FLOAT32, {2, {batch, n_rows}}, .name = NN_ANGLES_TENSOR};
    if (reading->n_coefficients) {
        *output++ = (NnTensor){NN_FLOAT32,
                               {3, {batch, n_rows, (int64_t)reading->n_coefficients}},
                               .name = NN_COEFFICIENTS_TENSOR};
        nn_shape_set_rank(&prototypes.shape, 4);
        *output++ = (NnTensor){prototypes.type, prototypes.shape, reading->prototype_layout,
                               .quant = prototypes.quant, .name = NN_PROTOTYPES_TENSOR};
    }
    operands->n_outputs = (int)(output - operands->outputs);
}

static void write_rows(const NnCandidates *candidates, const NnDetections *found, size_t n_rows,
                       float *row)
{
    for (size_t i = 0; i < n_rows; i++, row += NN_ROW_SIZE) {
        memcpy(row, (const float[NN_ROW_SIZE]){[NN_ROW_CLASS] = -1}, sizeof(float[NN_ROW_SIZE]));
        if (i >= found->n_kept)
            continue;
        nn_detection_edges(candidates, found, i, row);
        row[NN_ROW_SCORE] = found->items[i].score;
        row[NN_ROW_CLASS] = (float)found->items[i].class;
    }
}

/* No format has more than one of keypoints, an angle and mask coefficients. */
static void write_extras(const NnCandidates *candidates, const NnSuppressionRules *rules,
                         const NnDetections *found, size_t size, float *extras)
{
    const NnReading *reading = candidates->reading;
    for (size_t i = 0; i < found->n_kept; i++, extras += size) {
        if (reading->n_keypoints)
            nn_detection_keypoints(candidates, rules, found, i, extras);
        else
            memcpy(extras,
                   nn_matrix_values(candidates, &reading->main, found->items[i].index,
                                    reading->extras_at, size),
                   size * sizeof *extras);
    }
    memset(extras, 0, (rules->max_detections - found->n_kept) * size * sizeof *extras);
}

void nn_write_detections(const NnPlan *plan, const NnBuffers *buffers,
                         const NnCandidates *candidates, const NnSuppressionRules *rules,
                         const NnDetections *found)
{
    const NnReading *reading = candidates->reading;
    size_t slot = candidates->slot, first_row = slot * rules->max_detections;
    float *rows = (float *)buffers->outputs[0] + first_row * NN_ROW_SIZE;
    write_rows(candidates, found, rules->max_detections, rows);
    if (plan->operands.n_outputs > 1) {
        const NnShape *shape = &plan->operands.outputs[1].shape;
        size_t size = nn_shape_product(shape, 2, shape->rank);
        float *extras = (float *)buffers->outputs[1] + first_row * size;
        write_extras(candidates, rules, found, size, extras);
        for (size_t i = 0; reading->decoder->box_from_keypoints && i < found->n_kept; i++)
            reading->decoder->box_from_keypoints(candidates, extras + i * size,
                                                 rows + i * NN_ROW_SIZE);
    }
    if (reading->n_coefficients) {
        size_t bytes = nn_tensor_bytes(&plan->operands.outputs[2]) / reading->main.batch;
        memcpy((char *)buffers->outputs[2] + slot * bytes,
               (const char *)buffers->inputs[reading->prototypes] + slot * bytes, bytes);
    }
}
