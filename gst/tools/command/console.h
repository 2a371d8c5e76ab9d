// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the commands print. Any thread may call these. */
#pragma once

#include <gst/gst.h>

/* Prints a line on stderr, after the command's name and with no password in it. */
void gst_nn_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says the message, and returns the exit status. */
int gst_nn_exit_with(int status, const char *message);

/* The text of an error or warning on the bus, with any reason that its element has added. */
char *gst_nn_message_text(GstMessage *message);

/* Writes to stdout at once. Returns 0, or the errno. */
int gst_nn_print(const char *text, size_t length);

/* Replaces the line of progress on stderr, which must be a terminal. NULL erases it. */
void gst_nn_show_progress(const char *text);
