// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/model_argument.h"

#include <string.h>

#include "gst/model/description.h"

static NnStatus apply_setting(GstElement *infer, const char *setting, NnError *error)
{
    g_auto(GStrv) pair = g_strsplit(setting, "=", 2);
    g_autoptr(GObject) target = NULL;
    g_auto(GValue) value = G_VALUE_INIT;
    GParamSpec *property = NULL;
    NnError reason;
    if (g_strv_length(pair) != 2)
        return nn_invalid(error,
                          "\"%s\" is no setting such as family=yolo or decode::iou=0.6. Put a path "
                          "that has spaces in quotes of its own",
                          setting);
    if (!*pair[0] || !gst_child_proxy_lookup(GST_CHILD_PROXY(infer), pair[0], &target, &property) ||
        !(property->flags & G_PARAM_WRITABLE))
        return nn_invalid(error,
                          "%s: nninfer has no such setting. \"gst-inspect-1.0 nninfer\" lists its "
                          "own, and its children are convert, model, decode and attach",
                          setting);
    if (gst_nn_value_parse(property, pair[1], &value, &reason) != NN_OK)
        return nn_invalid(error, "%s: %s", setting, reason.message);
    g_object_set_property(target, property->name, &value);
    return NN_OK;
}

static gboolean is_for_child(const char *setting)
{
    const char *colons = strstr(setting, "::");
    return colons && (size_t)(colons - setting) < strcspn(setting, "=");
}

/* The length of a leading path that exists and is followed by a setting, or 0. */
static size_t measure_path(const char *argument)
{
    for (const char *space = argument; (space = strchr(space, ' ')); space++) {
        g_autofree char *path = g_strndup(argument, space - argument);
        if (g_regex_match_simple("^ +['\"]?[\\w:-]+=", space, G_REGEX_RAW, 0) &&
            g_file_test(path, G_FILE_TEST_EXISTS))
            return space - argument;
    }
    return 0;
}

static NnStatus split_argument(const char *argument, GStrv *words, NnError *error)
{
    if (g_file_test(argument, G_FILE_TEST_EXISTS) || !strchr(argument, '=')) {
        *words = g_strdupv((char *[]){(char *)argument, NULL});
        return NN_OK;
    }
    g_autoptr(GError) reason = NULL;
    size_t length = measure_path(argument);
    g_autofree char *path = g_strndup(argument, length), *quoted = g_shell_quote(path);
    g_autofree char *text = g_strconcat(length ? quoted : "", argument + length, NULL);
    return g_shell_parse_argv(text, NULL, words, &reason)
               ? NN_OK
               : nn_invalid(error, "\"%s\" can't be split into a model and settings: %s", argument,
                            reason->message);
}

NnStatus gst_nn_infer_from_argument(const char *argument, const char *const *more_settings,
                                    const char *name, GstElement **infer, NnError *error)
{
    g_auto(GStrv) words = NULL;
    NN_TRY(split_argument(argument, &words, error));
    if (strstr(words[0], "://") && !g_file_test(words[0], G_FILE_TEST_EXISTS))
        return nn_invalid(error, "%s: a model is a file or a folder, and no address", words[0]);
    g_autoptr(GstElement) made = gst_element_factory_make("nninfer", name);
    if (!made)
        return nn_fail(error, NN_NOT_FOUND,
                       "GStreamer doesn't find the element nninfer: add the folder of gst-nn's "
                       "plugins to GST_PLUGIN_PATH");
    g_object_set(gst_object_ref_sink(made), "model", words[0], NULL);
    /* nninfer's own settings come first, since they choose the child `model`. */
    const char *const *lists[] = {(const char *const *)words + 1, more_settings};
    for (int for_children = 0; for_children < 2; for_children++)
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
            for (const char *const *setting = lists[i]; *setting; setting++)
                if (is_for_child(*setting) == for_children)
                    NN_TRY(apply_setting(made, *setting, error));
    *infer = g_steal_pointer(&made);
    return NN_OK;
}
