// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/inputs.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <gst/base/gsttypefindhelper.h>
#include <string.h>

#include "gst/tools/command/console.h"

/* In a folder, a file with such a name is reported if it can't be read. */
#define MEDIA_EXTENSIONS                                                                           \
    "jpg|jpeg|png|webp|bmp|gif|tif|tiff|heic|heif|avif|jxl|mp4|m4v|mov|mkv|webm|avi|mjpg|mjpeg|"   \
    "mpg|mpeg|ts|mts|m2ts|h264|h265|hevc|3gp|ogv|flv|wmv|asf|mxf|y4m"
/* Enough to tell any format. */
#define HEAD_SIZE 65536

static void free_input(gpointer data)
{
    GstNnInput *input = data;
    gst_nn_address_clear(&input->address);
    g_free(input->name);
    g_free(input->output);
    g_free(input);
}

static GstNnInput *add_input(GPtrArray *inputs, const char *name)
{
    GstNnInput *input = g_new0(GstNnInput, 1);
    input->name = g_strdup(name);
    g_ptr_array_add(inputs, input);
    return input;
}

void gst_nn_input_fail(GstNnInput *input, const char *reason)
{
    gst_nn_say("%s: %s", input->name, reason);
    input->has_failed = TRUE;
}

gboolean gst_nn_has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);
    g_auto(GStrv) list = g_strsplit(extensions, "|", -1);
    return g_strv_contains((const char *const *)list, extension);
}

GstCaps *gst_nn_find_media_type(const char *path, const guint8 *data, size_t size)
{
    /* The extension only says which format to try first. */
    const char *dot = strrchr(path, '.');
    g_autofree char *extension = dot ? g_ascii_strdown(dot + 1, -1) : NULL;
    return size ? gst_type_find_helper_for_data_with_extension(NULL, data, size, extension, NULL)
                : NULL;
}

static NnStatus find_kind(const char *path, GstNnInputKind *kind, NnError *error)
{
    static const char *const containers[] = {"application/ogg", "application/mxf",
                                             "application/x-3gp", NULL};
    guint8 head[HEAD_SIZE];
    FILE *file = fopen(path, "rb");
    if (!file)
        return nn_fail(error, NN_NOT_FOUND, "%s", g_strerror(errno));
    size_t size = fread(head, 1, HEAD_SIZE, file);
    (void)fclose(file);
    g_autoptr(GstCaps) caps = gst_nn_find_media_type(path, head, size);
    const char *type = caps ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
    gboolean is_image = g_str_has_prefix(type, "image/");
    if (!is_image && !g_str_has_prefix(type, "video/") && !g_strv_contains(containers, type))
        return nn_invalid(error, size ? "it is no photo or video that GStreamer knows"
                                      : "the file is empty");
    *kind = is_image && !gst_nn_has_extension(path, "mjpg|mjpeg") ? GST_NN_INPUT_PHOTO
                                                                  : GST_NN_INPUT_VIDEO;
    return NN_OK;
}

static void add_file(GPtrArray *inputs, const char *path, gboolean is_in_folder)
{
    GstNnInputKind kind = GST_NN_INPUT_PHOTO;
    NnError error;
    NnStatus status = find_kind(path, &kind, &error);
    /* By their contents alone, fonts and other binary files can pass for raw video streams. */
    if (is_in_folder && (status != NN_OK || kind == GST_NN_INPUT_VIDEO) &&
        !gst_nn_has_extension(path, MEDIA_EXTENSIONS))
        return;
    GstNnInput *input = add_input(inputs, path);
    input->kind = kind;
    input->is_in_folder = is_in_folder;
    if (status != NN_OK)
        gst_nn_input_fail(input, error.message);
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_folder(GPtrArray *inputs, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    guint n_before = inputs->len;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (*name != '.')
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    g_ptr_array_sort(files, compare_paths);
    for (guint i = 0; i < files->len; i++) {
        GStatBuf status;
        /* A broken link counts as a file that can't be read. */
        if (g_stat(files->pdata[i], &status) != 0 || S_ISREG(status.st_mode))
            add_file(inputs, files->pdata[i], TRUE);
    }
    if (inputs->len > n_before)
        return;
    GstNnInput *input = add_input(inputs, path);
    input->is_in_folder = TRUE;
    gst_nn_input_fail(input, error ? error->message : "the folder holds no photo or video");
}

static void add_stream(GPtrArray *inputs, const char *text)
{
    GstNnAddress address = {0};
    NnError error;
    NnStatus status = gst_nn_address_parse(text, &address, &error);
    /* Any part of an address that can't be parsed may be its password. */
    g_autofree char *name =
        gst_nn_hide_passwords(status == NN_OK ? address.location : "rtsp://...");
    GstNnInput *input = add_input(inputs, name);
    input->kind = GST_NN_INPUT_RTSP;
    input->address = address;
    if (status != NN_OK)
        gst_nn_input_fail(input, error.message);
}

static void add_argument(GPtrArray *inputs, const char *argument)
{
    GStatBuf status;
    int failure = g_stat(argument, &status) == 0 ? 0 : errno;
    if (gst_nn_is_rtsp_address(argument))
        add_stream(inputs, argument);
    else if (failure)
        gst_nn_input_fail(add_input(inputs, argument),
                          strstr(argument, "://") ? "an address must start with rtsp:// or rtsps://"
                                                  : g_strerror(failure));
    else if (S_ISDIR(status.st_mode))
        add_folder(inputs, argument);
    else if (S_ISREG(status.st_mode))
        add_file(inputs, argument, FALSE);
    else if (S_ISCHR(status.st_mode))
        add_input(inputs, argument)->kind = GST_NN_INPUT_CAMERA;
    else
        gst_nn_input_fail(add_input(inputs, argument),
                          "it is no file, folder or camera. Save a pipe's data in a file first");
}

GPtrArray *gst_nn_inputs_find(const char *const *arguments)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func(free_input);
    for (; *arguments; arguments++)
        add_argument(inputs, *arguments);
    return inputs;
}
