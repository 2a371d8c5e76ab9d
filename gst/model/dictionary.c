// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/model/dictionary.h"

#include <string.h>

#include "gst/model/file.h"
#include "gst/model/labels.h"

NnStatus gst_nn_dictionary_parse(const char *text, GPtrArray **entries, NnError *error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    for (size_t length; *(text += strspn(text, "\r\n")); text += length) {
        length = strcspn(text, "\r\n");
        if (found->len == GST_NN_MAX_LABELS || length > GST_NN_MAX_LABEL_BYTES)
            return nn_fail(error, NN_TOO_LARGE,
                           "entry %u is over the limit of %d entries of %d bytes: a dictionary has "
                           "one character on each line",
                           found->len + 1, GST_NN_MAX_LABELS, GST_NN_MAX_LABEL_BYTES);
        char *entry = g_strstrip(g_strndup(text, length));
        if (!*entry)
            g_strlcpy(entry, " ", length + 1);
        g_ptr_array_add(found, entry);
    }
    if (!found->len)
        return nn_invalid(error, "it has no entries");
    *entries = g_steal_pointer(&found);
    return NN_OK;
}

NnStatus gst_nn_dictionary_read(const char *path, GPtrArray **entries, NnError *error)
{
    g_autofree char *text = NULL;
    NN_TRY(gst_nn_read_text(path, &text, error));
    return gst_nn_dictionary_parse(text, entries, error);
}
