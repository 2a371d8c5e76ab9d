// SPDX-License-Identifier: LGPL-2.1-or-later
/* The classes that a user has listed, by name or by number. */
#pragma once

#include "gst/tasks/naming.h"

typedef struct GstNnSelection GstNnSelection;

/* Commas part the items, and `\,` is a comma within one. NULL if the text lists nothing. */
GstNnSelection *gst_nn_selection_parse(const char *text);
void gst_nn_selection_free(GstNnSelection *selection);

/* Refuses a name that no class has. `selection` may be NULL. */
NnStatus gst_nn_selection_check(const GstNnSelection *selection, const GstNnNaming *naming,
                                NnError *error);

/* NULL has every class. */
gboolean gst_nn_selection_has(const GstNnSelection *selection, const GstNnNaming *naming,
                              int class);

/* Adds the listed numbers to a set of strings, which owns them. `selection` may be NULL. */
void gst_nn_selection_add_numbers(const GstNnSelection *selection, GHashTable *set);
