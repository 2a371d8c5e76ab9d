// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading and saving one photo. Each has a short pipeline of its own, so that a broken file or a
 * decoder's state can't affect the next. */
#pragma once

#include <gst/gst.h>

#include "nn/status.h"

/* Those that it saves. */
#define GST_NN_PHOTO_EXTENSIONS "jpg|jpeg|png"

/* Gives the file's first picture, upright and with no timestamp. */
NnStatus gst_nn_photo_read(const char *path, GstSample **picture, NnError *error);

/* The file appears whole or not at all. */
NnStatus gst_nn_photo_save(GstSample *picture, const char *path, NnError *error);
