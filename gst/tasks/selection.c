// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tasks/selection.h"

#include <string.h>

#include "gst/base/settings/names.h"

struct GstNnSelection {
    GHashTable *numbers, *names;
};

GstNnSelection *gst_nn_selection_parse(const char *text)
{
    g_auto(GStrv) items = gst_nn_split_names(text, ',');
    if (!*items)
        return NULL;
    GstNnSelection *selection = g_new(GstNnSelection, 1);
    selection->numbers = g_hash_table_new(NULL, NULL);
    selection->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **item = items; *item; item++) {
        guint64 number = 0;
        if (g_ascii_string_to_unsigned(*item, 10, 0, G_MAXINT, &number, NULL))
            g_hash_table_add(selection->numbers, GINT_TO_POINTER((int)number));
        else
            g_hash_table_add(selection->names, g_strdup(*item));
    }
    return selection;
}

void gst_nn_selection_free(GstNnSelection *selection)
{
    g_hash_table_unref(selection->numbers);
    g_hash_table_unref(selection->names);
    g_free(selection);
}

static NnStatus check_name(const char *name, const GstNnNaming *naming, NnError *error)
{
    const char *similar = NULL;
    if (!naming->labels)
        return nn_invalid(error,
                          "classes holds the name \"%s\", and the model names no classes: set "
                          "labels, or give class numbers",
                          name);
    for (guint i = 0; i < naming->labels->names->len; i++) {
        const char *label = gst_nn_labels_get(naming->labels, i);
        if (label && g_str_equal(label, name))
            return NN_OK;
        if (label && !similar && g_ascii_strncasecmp(label, name, strlen(name)) == 0)
            similar = label;
    }
    return nn_invalid(error, "classes holds \"%s\", which labels \"%s\" lacks%s%s%s", name,
                      naming->path, similar ? ": it has \"" : "", similar ? similar : "",
                      !similar               ? ""
                      : strchr(similar, ',') ? "\", whose commas are written as \\,"
                                             : "\"");
}

NnStatus gst_nn_selection_check(const GstNnSelection *selection, const GstNnNaming *naming,
                                NnError *error)
{
    GHashTableIter iterator;
    gpointer name = NULL;
    if (!selection)
        return NN_OK;
    g_hash_table_iter_init(&iterator, selection->names);
    while (g_hash_table_iter_next(&iterator, &name, NULL))
        NN_TRY(check_name(name, naming, error));
    return NN_OK;
}

gboolean gst_nn_selection_has(const GstNnSelection *selection, const GstNnNaming *naming, int class)
{
    if (!selection || g_hash_table_contains(selection->numbers, GINT_TO_POINTER(class)))
        return TRUE;
    const char *label = gst_nn_labels_get(naming->labels, (gint64) class + naming->offset);
    return label && g_hash_table_contains(selection->names, label);
}

void gst_nn_selection_add_numbers(const GstNnSelection *selection, GHashTable *set)
{
    GHashTableIter iterator;
    if (!selection)
        return;
    g_hash_table_iter_init(&iterator, selection->numbers);
    for (gpointer number; g_hash_table_iter_next(&iterator, &number, NULL);)
        g_hash_table_add(set, g_strdup_printf("%d", GPOINTER_TO_INT(number)));
}
