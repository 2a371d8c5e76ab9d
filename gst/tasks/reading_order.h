// SPDX-License-Identifier: LGPL-2.1-or-later
/* The order in which people read: that of lines on a page, and that of letters in a line. */
#pragma once

#include "gst/nn/results/object.h"

/* Sorts objects with rotated boxes into rows from the top, and each row from the left. The rows
 * follow the slant of most of the text. `to_picture` makes the frame upright. */
void gst_nn_sort_for_reading(GPtrArray *objects, const NnCoordinateMap *to_picture);

/* A recognizer gives a line's symbols from left to right. If some are of a script that is written
 * from the right, this puts them in the order in which they are typed. */
void gst_nn_restore_logical_order(const char **symbols, gsize count);
