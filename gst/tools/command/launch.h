// SPDX-License-Identifier: LGPL-2.1-or-later
/* Making elements from launch text. No file's name or address may be part of that text. */
#pragma once

#include <gst/gst.h>

#include "nn/status.h"

/* Each of these gives an element that the caller unrefs. */
NnStatus gst_nn_parse_launch(const char *text, GstElement **element, NnError *error);
/* A bin with the text's unlinked pads, as "sink" and "src". */
NnStatus gst_nn_parse_bin(const char *text, GstElement **bin, NnError *error);

/* Gives the bin a ghost pad for its child's pad of that name. The bin owns it. */
GstPad *gst_nn_expose_pad(GstElement *bin, const char *child_name, const char *name);

gboolean gst_nn_has_element(const char *factory);

/* Sets properties on the element of that name in the bin, as g_object_set() does. */
void gst_nn_set_on_child(GstElement *bin, const char *name, const char *property,
                         ...) G_GNUC_NULL_TERMINATED;

/* Returns NN_INVALID, with the text of that error message, or of none. */
NnStatus gst_nn_fail_with_message(GstMessage *message, NnError *error);

/* JPEG has the full range of BT.601, but jpegenc stores any YUV as it comes. videoconvert changes
 * the range only along with the format, so the frames go through RGB. */
#define GST_NN_JPEG_ENCODER                                                                        \
    "videoconvert ! video/x-raw,format=RGBx ! videoconvert "                                       \
    "! video/x-raw,format=I420,colorimetry=1:4:0:0,chroma-site=jpeg ! jpegenc quality=90"
