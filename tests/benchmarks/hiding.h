// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A rectangle of a dense NV12 frame, whose numbers are all even, and the side of its cells. */
typedef struct {
    int x, y, width, height, cell_side;
} HiddenRect;

/* Shrinks the rectangle to its cells, and enlarges it again. */
void opencv_hide(uint8_t *frame, int width, int height, HiddenRect rect, bool blurs);

void measure_hiding(void);

#ifdef __cplusplus
}
#endif
