// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/model/description_paths.h"

#include <string.h>

#include "gst/base/settings/names.h"

typedef enum {
    NOT_A_PATH,
    PATH,
    LABELS,    /* A path, or the name of built-in labels. */
    LIBRARY,   /* A path, or a bare name for the dynamic loader to find. */
    CONSTANTS, /* NAME=VALUE;..., where a value may be a .npy file. */
} PathKind;

static PathKind kind_of(GstNnGroup group, const char *name)
{
    if (group == GST_NN_GROUP_RUNTIME && g_str_equal(name, "constants"))
        return CONSTANTS;
    if (group == GST_NN_GROUP_RUNTIME)
        return g_str_has_suffix(name, "library") || g_str_equal(name, "delegate") ? LIBRARY
                                                                                  : NOT_A_PATH;
    if (g_str_equal(name, "labels"))
        return LABELS;
    static const char *const paths[] = {"model", "config", "dictionary", NULL};
    return g_strv_contains(paths, name) ? PATH : NOT_A_PATH;
}

typedef NnStatus (*Rewrite)(PathKind kind, const char *path, const char *folder, char **rewritten,
                            NnError *error);

/* Whether this value of `labels` gives built-in labels, in the working directory. */
static gboolean gives_built_in_labels(const char *path)
{
    g_autoptr(GstNnLabelFile) labels = NULL;
    return gst_nn_labels_built_in(path) &&
           gst_nn_labels_read(path, GST_NN_LABELS_AUTO, &labels, NULL) == NN_OK &&
           labels == gst_nn_labels_built_in(path);
}

static NnStatus resolve(PathKind kind, const char *path, const char *folder, char **resolved,
                        NnError *error)
{
    g_autofree char *whole =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    gboolean may_be_name =
        (kind == LABELS && gst_nn_labels_built_in(path)) || (kind == LIBRARY && !strchr(path, '/'));
    if (may_be_name && !g_file_test(whole, G_FILE_TEST_IS_REGULAR)) {
        gboolean is_shadowed = kind == LABELS && !gives_built_in_labels(path);
        *resolved = g_strconcat(is_shadowed ? GST_NN_BUILT_IN_PREFIX : "", path, NULL);
        return NN_OK;
    }
    if (!g_file_test(whole, G_FILE_TEST_EXISTS))
        return nn_fail(error, NN_NOT_FOUND,
                       "no such file as \"%.300s\": a path is relative to the description's folder",
                       whole);
    *resolved = g_steal_pointer(&whole);
    return NN_OK;
}

/* The rest of `path` if it is `folder` or lies in it, or else NULL. Both are canonical. */
static const char *path_within(const char *path, const char *folder)
{
    const char *rest = g_str_has_prefix(path, folder) ? path + strlen(folder) : NULL;
    return rest && !*rest ? "." : rest && *rest == '/' ? rest + 1 : NULL;
}

/* A path outside the model's folder stays absolute, so that the folder can move without it. */
static NnStatus relativize(PathKind kind, const char *path, const char *folder, char **relative,
                           NnError *error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *base = g_canonicalize_filename(folder, NULL);
    g_autofree char *parent = g_path_get_dirname(base);
    const char *inside = path_within(whole, base);
    /* Hugging Face keeps the model in onnx/, and its other files above that. */
    const char *above = g_str_has_suffix(base, "/onnx") ? path_within(whole, parent) : NULL;
    if ((kind == LIBRARY && !strchr(path, '/')) || (kind == LABELS && gives_built_in_labels(path)))
        *relative = g_strdup(path);
    else if (above && !inside)
        *relative = g_str_equal(above, ".") ? g_strdup("..") : g_build_filename("..", above, NULL);
    else
        *relative = g_strdup(inside ? inside : whole);
    return NN_OK;
}

static void append_escaped(GString *text, const char *item, const char *special)
{
    for (; *item; item++)
        g_string_append_printf(text, "%s%c", strchr(special, *item) ? "\\" : "", *item);
}

static NnStatus rewrite_constants(Rewrite rewrite, const char *value, const char *folder,
                                  char **rewritten, NnError *error)
{
    g_auto(GstNnPairs) pairs = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    NN_TRY(gst_nn_parse_pairs("it", value, ';', "NAME=VALUE;...", &pairs, error));
    for (size_t i = 0; i < pairs.count; i++) {
        g_autofree char *path = NULL;
        if (g_str_has_suffix(pairs.values[i], ".npy"))
            NN_TRY(rewrite(PATH, pairs.values[i], folder, &path, error));
        g_string_append(text, i ? ";" : "");
        append_escaped(text, pairs.keys[i], ";=");
        g_string_append_c(text, '=');
        append_escaped(text, path ? path : pairs.values[i], ";");
    }
    *rewritten = g_strdup(text->str);
    return NN_OK;
}

static NnStatus rewrite_paths(Rewrite rewrite, PathKind kind, const char *value, const char *folder,
                              char **rewritten, NnError *error)
{
    if (kind == CONSTANTS)
        return rewrite_constants(rewrite, value, folder, rewritten, error);
    if (kind != NOT_A_PATH && *value)
        return rewrite(kind, value, folder, rewritten, error);
    *rewritten = g_strdup(value);
    return NN_OK;
}

NnStatus gst_nn_paths_resolve(GstNnGroup group, const char *name, const char *value,
                              const char *folder, char **resolved, NnError *error)
{
    return rewrite_paths(resolve, kind_of(group, name), value, folder, resolved, error);
}

char *gst_nn_paths_relativize(GstNnGroup group, const char *name, const char *value,
                              const char *folder)
{
    char *relative = NULL;
    return rewrite_paths(relativize, kind_of(group, name), value, folder, &relative, NULL) == NN_OK
               ? relative
               : g_strdup(value);
}
