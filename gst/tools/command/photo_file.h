// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading and saving one photo. Each gets a decoder of its own, so that a broken file
 * can't affect the next. */
#pragma once

#include <gst/gst.h>

#include "nn/status.h"

/* Those that it saves. */
#define GST_NN_PHOTO_EXTENSIONS "jpg|jpeg|png"

/* Gives the file's first picture, upright and with no timestamp. */
NnStatus gst_nn_photo_read(const char *path, GstSample **picture, NnError *error);

/* The file appears whole or not at all. */
NnStatus gst_nn_photo_save(GstSample *picture, const char *path, NnError *error);

/* Pushes the picture as a stream of its own, with no EOS. */
GstFlowReturn gst_nn_push_picture(GstPad *source, const char *stream_id, GstSample *picture);
