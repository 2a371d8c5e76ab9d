// SPDX-License-Identifier: LGPL-2.1-or-later
/* The inputs of gst-nn run: what each argument is, and the files in a folder. */
#pragma once

#include <gst/gst.h>

#include "gst/tools/command/address.h"

typedef enum {
    GST_NN_INPUT_PHOTO,
    GST_NN_INPUT_VIDEO,
    GST_NN_INPUT_CAMERA,
    GST_NN_INPUT_RTSP,
} GstNnInputKind;

typedef struct {
    GstNnInputKind kind;
    char *name;           /* The path, or the address with no password. */
    GstNnAddress address; /* Of an RTSP stream. */
    char *output;         /* Where its drawn picture or video goes, or NULL. */
    gboolean is_in_folder;
    gboolean has_failed;
} GstNnInput;

/* Returns the GstNnInputs that the arguments name. Those that can't be read have been reported, and
 * have `has_failed`. */
GPtrArray *gst_nn_inputs_find(const char *const *arguments);

/* Reports why the input can't be used, and marks it. */
void gst_nn_input_fail(GstNnInput *input, const char *reason);

static inline gboolean gst_nn_input_is_live(const GstNnInput *input)
{
    return input->kind == GST_NN_INPUT_CAMERA || input->kind == GST_NN_INPUT_RTSP;
}

/* Whether the path ends in a dot and one of the extensions, in either case. They have | between. */
gboolean gst_nn_has_extension(const char *path, const char *extensions);

/* The media type of a file that starts with these bytes, or NULL. */
GstCaps *gst_nn_find_media_type(const char *path, const guint8 *data, size_t size);
