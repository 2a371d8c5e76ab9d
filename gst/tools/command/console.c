// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/console.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gst/tools/command/address.h"

#define ERASE_LINE "\r\033[K"

static GMutex lock;
static gboolean shows_progress;

static void erase_progress(void)
{
    if (shows_progress)
        (void)fputs(ERASE_LINE, stderr);
    shows_progress = FALSE;
}

void gst_nn_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = gst_nn_hide_passwords(text);
    g_autofree char *valid = g_utf8_make_valid(safe, -1);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    erase_progress();
    /* g_printerr() would turn a file's name into question marks in a service's C locale. */
    (void)fprintf(stderr, "%s: %s\n", g_get_prgname(), valid);
}

int gst_nn_exit_with(int status, const char *message)
{
    gst_nn_say("%s", message);
    return status;
}

char *gst_nn_message_text(GstMessage *message)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *debug = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, &debug);
    else
        gst_message_parse_warning(message, &error, &debug);
    /* The first line of the debug text is a place in the source code. */
    g_auto(GStrv) lines = g_strsplit(debug ? debug : "", "\n", 3);
    return g_strv_length(lines) > 1 && *lines[1] && !strstr(error->message, lines[1])
               ? g_strdup_printf("%s (%s)", error->message, lines[1])
               : g_strdup(error->message);
}

int gst_nn_print(const char *text, size_t length)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (shows_progress && isatty(STDOUT_FILENO))
        erase_progress();
    return fwrite(text, 1, length, stdout) == length && fflush(stdout) == 0 ? 0 : errno;
}

void gst_nn_show_progress(const char *text)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!text) {
        erase_progress();
        return;
    }
    (void)fprintf(stderr, ERASE_LINE "%s", text);
    shows_progress = TRUE;
}
