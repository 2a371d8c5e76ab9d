// SPDX-License-Identifier: LGPL-2.1-or-later
/* The lines of text in the map of a DBNet, such as PP-OCR's detector. The map marks each line's
 * core, which the model was trained to shrink so that neighbouring lines stay apart. */
#pragma once

#include "nn/decode/components.h"

typedef struct {
    float map_threshold; /* A pixel over this belongs to a core. */
    double threshold;    /* The least mean of the map in a core's rectangle. */
    double unclip_ratio; /* Each side moves out by this, times the area over the perimeter. */
    size_t max_lines;    /* Of more, those with the best scores stay. */
} NnTextBoxRules;

/* In the map's pixels. The width is the side that reaches further from left to right. */
typedef struct {
    double center_x, center_y, width, height;
    double angle; /* In radians, clockwise, and within a quarter turn of 0. */
    double score;
} NnTextBox;

/* Zero-initialize it, and free `boxes`, also after a failure. The best come first. */
typedef struct {
    NnTextBox *boxes;
    size_t count, capacity;
} NnTextBoxes;

NnStatus nn_find_text_boxes(const NnKernels *kernels, const NnScoreMap *map,
                            const NnTextBoxRules *rules, NnTextBoxes *found, NnError *error);
