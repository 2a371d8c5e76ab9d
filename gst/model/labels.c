#include "gst/model/labels.h"

#include <string.h>

#include "gst/model/file.h"

#define MOST_CLASSES (1 << 20)

/* Tabs and line breaks would split a line of nnlabels' output. */
static char *tidy(char *label)
{
    return g_strstrip(g_strdelimit(label, "\t\r\n", ' '));
}

static NnStatus parse_lines(const char *text, size_t length, GPtrArray *labels, NnError *error)
{
    NN_TRY(gst_nn_check_text(text, length, error));
    g_autofree char *copy = g_strndup(length ? text : "", length);
    char *line = g_strchomp(g_str_has_prefix(copy, "\xef\xbb\xbf") ? copy + 3 : copy);
    while (*line) {
        size_t size = strcspn(line, "\r\n");
        char *label = tidy(g_strndup(line, size));
        g_ptr_array_add(labels, label);
        if (!*label)
            return nn_invalid(
                error,
                "line %u is empty, so it is unclear which class the next label is for: "
                "delete the line, or give that class a name",
                labels->len);
        if (labels->len > MOST_CLASSES)
            return nn_fail(error, NN_TOO_LARGE, "the labels are over the limit of %d",
                           MOST_CLASSES);
        line += size + (g_str_has_prefix(line + size, "\r\n") ? 2 : line[size] != '\0');
    }
    return NN_OK;
}

static NnStatus parse_config(const char *text, size_t length, GPtrArray *labels, NnError *error)
{
    g_autoptr(cJSON) config = NULL;
    NN_TRY(gst_nn_parse_json(text, length, &config, error));
    const cJSON *names = gst_nn_json_get(config, "id2label");
    if (!cJSON_IsObject(names))
        return nn_invalid(error, "a config must have an id2label object; for a model without one, "
                                 "give a text file with a label a line");
    for (const cJSON *name = names->child; name; name = name->next) {
        guint64 index = 0;
        if (!g_ascii_string_to_unsigned(name->string, 10, 0, MOST_CLASSES - 1, &index, NULL) ||
            !cJSON_IsString(name))
            return nn_invalid(error,
                              "id2label must map numbers below %d to strings, and \"%s\" doesn't",
                              MOST_CLASSES, name->string);
        g_ptr_array_set_size(labels, (gint)MAX(labels->len, index + 1));
        if (labels->pdata[index])
            return nn_invalid(error, "id2label names class %s twice", name->string);
        labels->pdata[index] = tidy(g_utf8_make_valid(name->valuestring, -1));
    }
    return NN_OK;
}

NnStatus gst_nn_labels_parse(const char *text, size_t length, gboolean is_json, GPtrArray **labels,
                             NnError *error)
{
    g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func(g_free);
    NN_TRY((is_json ? parse_config : parse_lines)(text, length, parsed, error));
    if (!parsed->len)
        return nn_invalid(error, "it holds no labels");
    *labels = g_steal_pointer(&parsed);
    return NN_OK;
}

NnStatus gst_nn_labels_read(const char *path, GPtrArray **labels, NnError *error)
{
    g_autofree char *file =
        g_build_filename(path, g_file_test(path, G_FILE_TEST_IS_DIR) ? "config.json" : NULL, NULL);
    g_autofree char *lower = g_ascii_strdown(file, -1);
    g_autoptr(GBytes) bytes = NULL;
    NnStatus status = gst_nn_map_file(file, &bytes, error);
    if (status == NN_OK)
        status = gst_nn_labels_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                     g_str_has_suffix(lower, ".json"), labels, error);
    return gst_nn_blame_file(status, "labels", file, error);
}

const char *gst_nn_labels_get(const GPtrArray *labels, int class, int offset, char room[24])
{
    gint64 index = (gint64) class + offset;
    const char *label = labels && index >= 0 && index < labels->len ? labels->pdata[index] : NULL;
    if (label && *label)
        return label;
    g_snprintf(room, 24, "%d", class);
    return room;
}
