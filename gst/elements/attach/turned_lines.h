// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chooses between the two readings of a line that nnconvert has also sent upside down. */
#pragma once

#include "gst/elements/attach/merging.h"

/* `views` holds GstNnViewDetections. One of each such pair is removed from it. */
void gst_nn_choose_turned_lines(GArray *views);
