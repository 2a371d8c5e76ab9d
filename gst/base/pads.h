// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

/* Gives a class the templates of two pads that are always there, `sink` and `src`. */
void gst_nn_add_pad_templates(GstElementClass *klass, const char *sink_caps,
                              const char *source_caps);
