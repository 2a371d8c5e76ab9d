// SPDX-License-Identifier: LGPL-2.1-or-later
/* The source of a video file, a camera or an RTSP stream. */
#pragma once

#include "gst/tools/command/inputs.h"

/* Gives a bin whose pad "src" has upright raw video. */
NnStatus gst_nn_source_new(const GstNnInput *input, GstElement **source, NnError *error);
