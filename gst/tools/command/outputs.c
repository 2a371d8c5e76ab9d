// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/outputs.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "gst/tools/command/photo_file.h"
#include "gst/tools/command/recorder.h"

/* The same for every path and link that leads to one file, and NULL if there is none. */
static char *identify_file(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) != 0
               ? NULL
               : g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, (guint64)status.st_dev,
                                 (guint64)status.st_ino);
}

static char *name_in_folder(const GstNnInput *input)
{
    g_autofree char *name = input->kind == GST_NN_INPUT_RTSP
                                ? g_strcanon(g_strdup(strstr(input->name, "://") + strlen("://")),
                                             G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_')
                                : g_path_get_basename(input->name);
    gboolean is_photo = input->kind == GST_NN_INPUT_PHOTO;
    return gst_nn_has_extension(name, is_photo ? GST_NN_PHOTO_EXTENSIONS : "mkv")
               ? g_steal_pointer(&name)
               : g_strconcat(name, is_photo ? ".png" : ".mkv", NULL);
}

static NnStatus check_format(const GstNnInput *input, NnError *error)
{
    if (input->kind != GST_NN_INPUT_PHOTO)
        return gst_nn_recorder_check(input->output, error);
    if (gst_nn_has_extension(input->output, GST_NN_PHOTO_EXTENSIONS))
        return NN_OK;
    return nn_invalid(error,
                      "--output %s: a photo is saved as .jpg or .png, and a folder's name "
                      "ends in /",
                      input->output);
}

static NnStatus check_outputs(const GPtrArray *inputs, NnError *error)
{
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < inputs->len; i++) {
        GstNnInput *input = inputs->pdata[i];
        char *identity = identify_file(input->name);
        if (identity)
            g_hash_table_insert(read, identity, input);
    }
    for (guint i = 0; i < inputs->len; i++) {
        GstNnInput *input = inputs->pdata[i];
        if (!input->output)
            continue;
        g_autofree char *identity = identify_file(input->output);
        const GstNnInput *other = identity ? g_hash_table_lookup(read, identity) : NULL;
        if (other)
            return nn_invalid(error, "--output would overwrite the input %s: choose another place",
                              other->name);
        const char *destination = identity ? identity : input->output;
        if ((other = g_hash_table_lookup(written, destination)))
            return nn_invalid(error,
                              "%s and %s would both be saved as %s: run them one at a time, each "
                              "with its own --output",
                              other->name, input->name, input->output);
        g_hash_table_insert(written, g_strdup(destination), input);
        NN_TRY(check_format(input, error));
    }
    return NN_OK;
}

NnStatus gst_nn_outputs_assign(GPtrArray *inputs, const char *path, NnError *error)
{
    const GstNnInput *first = inputs->pdata[0];
    gboolean is_marked_as_folder =
        g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR);
    gboolean is_folder = is_marked_as_folder || inputs->len > 1 || first->is_in_folder;
    if (!*path)
        return nn_invalid(error, "--output is empty: name a file or a folder");
    if (is_folder && !is_marked_as_folder &&
        gst_nn_has_extension(path, GST_NN_PHOTO_EXTENSIONS "|" GST_NN_VIDEO_EXTENSIONS))
        return nn_invalid(error,
                          "--output %s names one file, but a folder or several inputs need "
                          "a folder",
                          path);
    for (guint i = 0; i < inputs->len; i++) {
        GstNnInput *input = inputs->pdata[i];
        if (input->has_failed)
            continue;
        g_autofree char *name = name_in_folder(input);
        input->output = is_folder ? g_build_filename(path, name, NULL) : g_strdup(path);
    }
    NN_TRY(check_outputs(inputs, error));
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return nn_invalid(error, "--output: can't make the folder %s: %s", folder,
                          g_strerror(errno));
    /* A path such as new/../photos leads to its files only now. */
    return check_outputs(inputs, error);
}
