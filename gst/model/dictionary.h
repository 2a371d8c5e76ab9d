// SPDX-License-Identifier: LGPL-2.1-or-later
/* The characters of a text recognizer's classes, as PP-OCR publishes them: one entry a line. */
#pragma once

#include <glib.h>

#include "nn/status.h"

/* The key under which a model's metadata has them. */
#define GST_NN_DICTIONARY_KEY "character"

/* Each gives an array of strings. Empty lines are left out, and so are the spaces around an entry.
 * A line of nothing but spaces is the entry for a space. */
NnStatus gst_nn_dictionary_parse(const char *text, GPtrArray **entries, NnError *error);
NnStatus gst_nn_dictionary_read(const char *path, GPtrArray **entries, NnError *error);
