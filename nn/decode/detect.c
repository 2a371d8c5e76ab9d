// SPDX-License-Identifier: LGPL-2.1-or-later
/* nndetect: its properties, and the steps from a reading to a picture's detections. */
#include <stdio.h>
#include <string.h>

#include "nn/decode/checks.h"
#include "nn/decode/formats.h"
#include "nn/decode/rows.h"

enum {
    FORMAT,
    THRESHOLD,
    IOU,
    MAX_DETECTIONS,
    CLASS_AGNOSTIC,
    NORMALIZED,
    INPUT_WIDTH,
    INPUT_HEIGHT,
    QUANT_SCALES,
    ZERO_POINTS,
    CLASSES,
    KEYPOINTS,
    TRANSPOSED,
    ANCHORS,
    BOX_SCALES,
    ACTIVATION,
};

/* In the order of NnVerdict, as answers to whether the scores are logits. */
static const char *const activation_names[] = {"auto", "none", "sigmoid", NULL};

/* Only this many of the best candidates enter suppression, whose cost it bounds. */
#define MAX_CANDIDATES 4096

/* What one picture of the batch has shown. */
typedef struct {
    NnVerdict verdicts[NN_N_QUESTIONS];
    NnError fault;
} Outcome;

typedef struct {
    NnReading reading;
    NnModelInfo model;
    const void *decoder_data;
    NnAdvice advice;
    char remark[160];
    NnStorage storages[NN_MAX_TENSORS];
    NnSuppressionRules rules;
    float threshold;
    uint32_t *classes;
    size_t n_classes, capacity;
    NnVerdict given[NN_N_QUESTIONS]; /* By the format and the properties. */
    size_t values_at, detections_at;
    Outcome *outcomes;
} Detect;

static NnModelOutput describe_output(const NnValue *attrs, const NnOperands *operands)
{
    NnModelOutput output = {.tensors = operands->inputs,
                            .n_tensors = operands->n_inputs,
                            .model = operands->model,
                            .anchors = attrs[ANCHORS],
                            .box_scales = attrs[BOX_SCALES]};
    NnModelInfo *model = &output.model;
    /* Tensors that the shape rule has left to pass through are evidence too. */
    while (output.n_tensors < NN_MAX_TENSORS && operands->inputs[output.n_tensors].shape.rank)
        output.n_tensors++;
    if (attrs[KEYPOINTS].is_set && (size_t)attrs[KEYPOINTS].number != model->n_keypoints) {
        model->n_keypoints = (size_t)attrs[KEYPOINTS].number;
        model->keypoint_size = 0;
    }
    if (!model->input_width && !model->awaits_size) {
        model->input_width = nn_value_int(&attrs[INPUT_WIDTH]);
        model->input_height = nn_value_int(&attrs[INPUT_HEIGHT]);
    }
    return output;
}

static NnStatus read_format(const NnValue *attrs, const NnModelOutput *output, NnReading *reading,
                            NnError *error)
{
    return nn_format_read(nn_value_int(&attrs[FORMAT]), nn_value_bool(&attrs[TRANSPOSED]), output,
                          reading, error);
}

/* With the properties laid over its scale. */
static NnTensor get_input(const NnValue *attrs, const NnOperands *operands, int index)
{
    NnTensor input = operands->inputs[index];
    if (attrs[QUANT_SCALES].count)
        input.quant.scale = attrs[QUANT_SCALES].list[index];
    if (attrs[ZERO_POINTS].count)
        input.quant.zero_point =
            (int32_t)NN_CLAMP(attrs[ZERO_POINTS].list[index], INT32_MIN, INT32_MAX);
    return input;
}

static NnStatus check_options(const NnValue *attrs, const NnReading *reading, NnError *error)
{
    const NnDecoder *decoder = reading->decoder;
    const char *unused = attrs[ANCHORS].count && !decoder->takes_anchors          ? "anchors"
                         : attrs[BOX_SCALES].count && !decoder->takes_box_scales  ? "box-scales"
                         : attrs[ACTIVATION].number && !decoder->takes_activation ? "activation"
                                                                                  : NULL;
    if (unused)
        return nn_invalid(error, "%s is set, and format %s has no use for it: leave it out", unused,
                          reading->name);
    for (int i = 0; i < 2; i++) {
        size_t count = attrs[i ? ZERO_POINTS : QUANT_SCALES].count;
        if (count && count != (size_t)reading->n_tensors)
            return nn_invalid(
                error, "%s has %zu numbers, and format %s needs %d: one for each tensor",
                i ? "zero-points" : "quant-scales", count, reading->name, reading->n_tensors);
    }
    double last = reading->n_classes ? (double)reading->n_classes - 1 : 0x1p24;
    for (size_t i = 0; i < attrs[CLASSES].count; i++)
        if (attrs[CLASSES].list[i] < 0 || attrs[CLASSES].list[i] > last)
            return nn_invalid(error, "classes holds %.0f, and this model's are 0 to %.0f",
                              attrs[CLASSES].list[i], last);
    return NN_OK;
}

static NnStatus infer(const NnValue *attrs, NnOperands *operands, NnError *error)
{
    NnModelOutput output = describe_output(attrs, operands);
    NnReading reading;
    if (!attrs[INPUT_WIDTH].number != !attrs[INPUT_HEIGHT].number)
        return nn_invalid(error, "input-width and input-height must be set together");
    NN_TRY(read_format(attrs, &output, &reading, error));
    if (!reading.is_provisional)
        NN_TRY(check_options(attrs, &reading, error));
    /* Each unused row of a face mesh would be 5 KB of zeros. */
    int n_rows = reading.decoder->gives_landmarks ? 1 : nn_value_int(&attrs[MAX_DETECTIONS]);
    nn_describe_detections(&reading, n_rows,
                           reading.is_provisional ? operands->inputs[reading.prototypes]
                                                  : get_input(attrs, operands, reading.prototypes),
                           operands);
    operands->n_inputs = reading.n_tensors;
    return NN_OK;
}

static void detect(const NnPlan *plan, const NnBuffers *buffers, size_t begin, size_t end,
                   void *scratch)
{
    const Detect *self = plan->data;
    for (size_t slot = begin; slot < end; slot++) {
        NnCandidates candidates = {
            .reading = &self->reading,
            .model = &self->model,
            .data = self->decoder_data,
            .slot = slot,
            .floats = &plan->kernels.floats,
            .storages = self->storages,
            .tensors = buffers->inputs,
            .sides = {self->model.input_width, self->model.input_height},
            .threshold = self->threshold,
            .classes = self->classes,
            .n_listed = self->n_classes,
            .scratch = (float *)((char *)scratch + self->values_at),
            .ranking = {.items = scratch, .capacity = self->capacity},
            .verdicts = self->outcomes[slot].verdicts,
            .fault = &self->outcomes[slot].fault,
        };
        self->reading.decoder->score(&candidates);
        nn_ranking_close(&candidates.ranking);

        NnSuppressionRules rules = self->rules;
        NnDetection *items = (NnDetection *)((char *)scratch + self->detections_at);
        NnDetections found = {.items = items, .dropped = items + self->capacity};
        nn_inspect_boxes(&candidates, &rules);
        nn_suppress(&candidates, &rules, &found);
        nn_check_detections(&candidates, &found);
        nn_write_detections(plan, buffers, &candidates, &rules, &found);
    }
}

/* Verdicts outlive a plan in the state, so that a new threshold or input size doesn't reopen them.
 * Its first row holds them. The second holds this number, which another reading would change. */
static double identify(const Detect *self)
{
    const NnReading *reading = &self->reading;
    uint32_t id = (uint32_t)(uintptr_t)reading->decoder + reading->is_transposed;
    id = (id * 31 + (uint32_t)reading->n_classes) * 31 + (uint32_t)reading->n_keypoints;
    for (int question = 0; question < NN_N_QUESTIONS; question++)
        id = id * 3 + self->given[question];
    return id;
}

static NnStatus recall_verdicts(NnPlan *plan, NnBuffers *buffers, NnError *error)
{
    const Detect *self = plan->data;
    NnState *state = buffers->state;
    NN_TRY(nn_state_prepare(state, NN_N_QUESTIONS, error));
    for (int question = 0; question < NN_N_QUESTIONS; question++) {
        if (state->rows[1][0] != identify(self))
            state->rows[0][question] = self->given[question];
        for (size_t slot = 0; slot < self->reading.main.batch; slot++)
            self->outcomes[slot].verdicts[question] = (NnVerdict)state->rows[0][question];
    }
    state->rows[1][0] = identify(self);
    for (size_t slot = 0; slot < self->reading.main.batch; slot++)
        *self->outcomes[slot].fault.message = 0;
    return NN_OK;
}

static NnStatus record_verdicts(const NnPlan *plan, const NnBuffers *buffers, NnError *error)
{
    const Detect *self = plan->data;
    double *settled = buffers->state->rows[0];
    for (size_t slot = 0; slot < self->reading.main.batch; slot++) {
        const Outcome *outcome = &self->outcomes[slot];
        if (*outcome->fault.message)
            return nn_invalid(error, "with format %s%s, %s%s", self->reading.name,
                              self->reading.evidence ? ", which auto chose" : "",
                              outcome->fault.message,
                              strstr(outcome->fault.message, "format") ? self->advice.text : "");
    }
    for (size_t slot = 0; slot < self->reading.main.batch; slot++)
        for (int question = 0; question < NN_N_QUESTIONS; question++)
            if (settled[question] == NN_UNDECIDED)
                settled[question] = self->outcomes[slot].verdicts[question];
    return NN_OK;
}

static double threshold_for(const NnDecoder *decoder, const NnValue *threshold)
{
    return !threshold->is_set && decoder && decoder->threshold ? decoder->threshold
                                                               : threshold->number;
}

/* No overlap is over 1, so that turns suppression off. */
static double iou_for(const NnDecoder *decoder, const NnValue *iou)
{
    if (iou->is_set || !decoder)
        return iou->number;
    return decoder->suppression == NN_SUPPRESS_ON_REQUEST ? 1
           : decoder->iou                                 ? decoder->iou
                                                          : iou->number;
}

static const NnDecoder *named_decoder(const NnValue *attrs)
{
    return attrs[FORMAT].is_set ? nn_format_decoder(nn_value_int(&attrs[FORMAT])) : NULL;
}

static double usual_threshold(const NnValue *attrs)
{
    return threshold_for(named_decoder(attrs), &attrs[THRESHOLD]);
}

static double usual_iou(const NnValue *attrs)
{
    return iou_for(named_decoder(attrs), &attrs[IOU]);
}

static NnStatus read_storages(const NnValue *attrs, const NnOperands *operands, Detect *self,
                              NnError *error)
{
    for (int i = 0; i < operands->n_inputs; i++) {
        NnTensor input = get_input(attrs, operands, i);
        NN_TRY(nn_tensor_check(&input, error));
        if (nn_type_is_integer(input.type) && !input.quant.scale &&
            !(self->reading.whole_tensors >> i & 1))
            return nn_invalid(
                error,
                "tensor %d is %s with no scale, which can't hold scores or fractions: set %s", i,
                nn_type_name(input.type),
                i ? "quant-scales and zero-points" : "input-quant-scale and input-zero-point");
        self->storages[i] = nn_storage(&input);
    }
    return NN_OK;
}

static NnVerdict given_box_unit(const NnValue *normalized, const NnDecoder *decoder)
{
    if (decoder->unit != NN_PIXELS_OR_FRACTIONS)
        return decoder->unit == NN_PIXELS ? NN_YES : NN_NO;
    return nn_value_bool(normalized) ? NN_NO : normalized->is_set ? NN_YES : NN_UNDECIDED;
}

/* Settles the input's size, and gives the decoder its say. */
static NnStatus prepare_decoder(NnModelOutput output, Detect *self, NnArena *arena, NnError *error)
{
    const NnReading *reading = &self->reading;
    const NnDecoder *decoder = reading->decoder;
    if (!output.model.input_width) {
        output.model.input_width = reading->usual_size[0];
        output.model.input_height = reading->usual_size[1];
    }
    if (!output.model.input_width && self->given[NN_BOXES_ARE_PIXELS] != NN_NO)
        return nn_invalid(error,
                          "the boxes are in pixels, and the buffer has no geometry meta to give "
                          "the model's input size: set input-width and input-height%s",
                          decoder->unit == NN_PIXELS ? "" : ", or normalized=true");
    self->model = output.model;
    if (self->model.calibration.count && !decoder->takes_calibration)
        return nn_invalid(error,
                          "the model's metadata calibrates its scores, which format %s can't "
                          "do: only ssd and boxes can",
                          reading->name);
    return decoder->prepare ? decoder->prepare(&output, reading, arena, &self->decoder_data, error)
                            : NN_OK;
}

static NnStatus allocate(const NnValue *attrs, NnPlan *plan, Detect *self, NnError *error)
{
    const NnReading *reading = &self->reading;
    NN_TRY(nn_plan_alloc(plan, self->outcomes, reading->main.batch, error));
    NN_TRY(nn_plan_alloc(plan, self->classes, attrs[CLASSES].count + 1, error));
    for (; self->n_classes < attrs[CLASSES].count; self->n_classes++)
        self->classes[self->n_classes] = (uint32_t)attrs[CLASSES].list[self->n_classes];
    self->capacity =
        NN_MIN(reading->main.n_candidates, NN_MAX(MAX_CANDIDATES, self->rules.max_detections));
    nn_reserve(&plan->scratch_bytes, 2 * self->capacity * sizeof(NnRanked));
    self->values_at = nn_reserve(
        &plan->scratch_bytes, NN_MAX(reading->main.n_values, reading->n_classes) * sizeof(float));
    self->detections_at =
        nn_reserve(&plan->scratch_bytes, 2 * self->capacity * sizeof(NnDetection));
    return NN_OK;
}

static NnStatus plan_detect(const NnValue *attrs, NnPlan *plan, NnError *error)
{
    NnModelOutput output = describe_output(attrs, &plan->operands);
    /* The element plans again before the first buffer. */
    if (output.model.awaits_size)
        return NN_OK;
    Detect *self = NULL;
    NN_TRY(nn_plan_alloc(plan, self, 1, error));
    NnReading *reading = &self->reading;
    NN_TRY(read_format(attrs, &output, reading, error));
    const NnDecoder *decoder = reading->decoder;
    self->advice = nn_format_advise(&output, reading);
    self->threshold = (float)threshold_for(decoder, &attrs[THRESHOLD]);
    self->rules = (NnSuppressionRules){
        .iou = iou_for(decoder, &attrs[IOU]),
        .is_class_agnostic = attrs[CLASS_AGNOSTIC].is_set ? nn_value_bool(&attrs[CLASS_AGNOSTIC])
                                                          : decoder->is_class_agnostic,
        .max_detections = plan->operands.outputs[0].shape.dims[1]};
    self->given[NN_BOXES_ARE_PIXELS] = given_box_unit(&attrs[NORMALIZED], decoder);
    self->given[NN_SCORES_ARE_LOGITS] = (NnVerdict)nn_value_int(&attrs[ACTIVATION]);
    NN_TRY(read_storages(attrs, &plan->operands, self, error));
    NN_TRY(prepare_decoder(output, self, &plan->arena, error));
    NN_TRY(allocate(attrs, plan, self, error));
    if (reading->evidence) {
        snprintf(self->remark, sizeof self->remark, "format auto chose %s%s, by %s", reading->name,
                 reading->is_transposed ? ", transposed" : "", reading->evidence);
        plan->remark = self->remark;
    }
    plan->classes = (NnClassRange){reading->n_classes, reading->counts_from_one};
    plan->data = self;
    plan->begin = recall_verdicts;
    plan->end = record_verdicts;
    nn_plan_add_phase(plan, detect, reading->main.batch);
    return NN_OK;
}

const NnOp nn_op_detect = {
    .name = "detect",
    .title = "Detection decoder",
    .summary = "Turns a detector's raw output into rows of x1, y1, x2, y2, score and class, and "
               "their keypoints, angles or masks",
    .flags = NN_OP_OWN_TYPES | NN_OP_MANY_INPUTS | NN_OP_READS_MODEL,
    .attrs =
        {
            [FORMAT] = {"format", "The detector's output format; auto detects it", NN_ATTR_CHOICE,
                        .required = true, .choices = nn_format_names},
            [THRESHOLD] = {"threshold",
                           "The score that a detection must exceed; if unset, 0.5 for blazeface, "
                           "blazepose, palm and landmarks, 0.65 for fastestdet and 0.9 for yunet",
                           NN_ATTR_DOUBLE, .initial = 0.25, .min = 0, .max = 1, .adapts = true,
                           .when_unset = usual_threshold},
            [IOU] = {"iou",
                     "Drop a box that overlaps a better one by more than this; if unset, 0.3 for "
                     "blazeface, blazepose, palm, ssd-anchors and yunet, and off for formats that "
                     "need no suppression",
                     NN_ATTR_DOUBLE, .initial = 0.45, .min = 0, .max = 1, .adapts = true,
                     .when_unset = usual_iou},
            [MAX_DETECTIONS] =
                {"max-detections",
                 "The maximum number of detections, which is the output's number of rows",
                 NN_ATTR_INT, .initial = 100, .min = 1, .max = INT32_MAX},
            [CLASS_AGNOSTIC] = {"class-agnostic",
                                "Let boxes of different classes suppress each other; if unset, "
                                "true for ssd-anchors",
                                NN_ATTR_BOOL, .adapts = true},
            [NORMALIZED] = {"normalized",
                            "The model's positions are fractions, where its format has pixels; if "
                            "unset, the first output with boxes decides",
                            NN_ATTR_BOOL, .adapts = true},
            [INPUT_WIDTH] = {"input-width",
                             "The width of the model's input, for buffers with no geometry meta",
                             NN_ATTR_INT, .initial = 0, .min = 0, .max = NN_MAX_SIDE},
            [INPUT_HEIGHT] = {"input-height",
                              "The height of the model's input, for buffers with no geometry meta",
                              NN_ATTR_INT, .initial = 0, .min = 0, .max = NN_MAX_SIDE},
            [QUANT_SCALES] = {"quant-scales",
                              "A scale for each tensor, for a quantized model with several",
                              NN_ATTR_LIST},
            [ZERO_POINTS] = {"zero-points",
                             "A zero point for each tensor, for a quantized model with several",
                             NN_ATTR_INT_LIST},
            [CLASSES] = {"classes", "The numbers of the classes to keep; if unset, all",
                         NN_ATTR_INT_LIST},
            [KEYPOINTS] = {"keypoints",
                           "How many keypoints an object has; if unset, the model's metadata or "
                           "its shapes may say otherwise",
                           NN_ATTR_INT, .initial = 17, .min = 1, .max = 65536, .adapts = true},
            [TRANSPOSED] = {"transposed",
                            "The axis of the candidates and that of their values are swapped, or "
                            "the channels are last",
                            NN_ATTR_BOOL},
            [ANCHORS] = {"anchors",
                         "For yolov5-heads, each anchor's width and height in pixels, from the "
                         "finest scale; for ssd-anchors, each one's x, y, width and height as "
                         "fractions; if unset, YOLOv5's own or the model's metadata's",
                         NN_ATTR_LIST},
            [BOX_SCALES] = {"box-scales",
                            "For ssd-anchors, what the offsets of x, y, width and height are "
                            "divided by; if unset, the model's metadata's, or else 10, 10, 5, 5",
                            NN_ATTR_LIST},
            [ACTIVATION] = {"activation",
                            "For yolov5-heads, yolov8-heads and ssd-anchors, whether the scores "
                            "still need a sigmoid; with auto, the first output decides",
                            NN_ATTR_CHOICE, .choices = activation_names},
        },
    .infer = infer,
    .plan = plan_detect,
};
