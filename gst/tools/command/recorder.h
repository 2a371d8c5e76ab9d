// SPDX-License-Identifier: LGPL-2.1-or-later
/* A bin that encodes video into a file, in the format that its name says. */
#pragma once

#include <gst/gst.h>

#include "nn/status.h"

#define GST_NN_VIDEO_EXTENSIONS "mkv|mp4|webm"

/* Fails if the name has no such extension, or no encoder for it is installed. */
NnStatus gst_nn_recorder_check(const char *path, NnError *error);

NnStatus gst_nn_recorder_new(const char *path, GstElement **recorder, NnError *error);

/* Completes the file when an error has kept the end of the stream from arriving. */
void gst_nn_recorder_finish(GstElement *recorder);
