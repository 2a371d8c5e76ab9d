// SPDX-License-Identifier: LGPL-2.1-or-later
/* RTSP addresses, and keeping their passwords out of everything that is printed. */
#pragma once

#include <glib.h>

#include "nn/status.h"

typedef struct {
    char *location;        /* Without the user and the password. */
    char *user, *password; /* Unescaped, or NULL. */
} GstNnAddress;

gboolean gst_nn_is_rtsp_address(const char *text);
NnStatus gst_nn_address_parse(const char *text, GstNnAddress *address, NnError *error);
void gst_nn_address_clear(GstNnAddress *address);

/* Removes USER:PASSWORD@ from any address in the text, and masks parameters such as password=. */
char *gst_nn_hide_passwords(const char *text);
