/* The core's failures, as messages on the bus. */
#pragma once

#include <gst/gst.h>

#include "nn/status.h"

/* The message is the error's text. */
void gst_nn_post_error(gpointer element, NnStatus status, const NnError *error);
void gst_nn_post_warning(gpointer element, const char *format, ...) G_GNUC_PRINTF(2, 3);
