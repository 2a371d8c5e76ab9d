// SPDX-License-Identifier: LGPL-2.1-or-later
/* The argument 'MODEL [SETTING...]', as an nninfer. No part of it passes through a launch line. */
#pragma once

#include <gst/gst.h>

#include "nn/status.h"

/* If the argument, or its part before the settings, names a file or a folder, that is the model.
 * The rest is split as a shell would. A setting is NAME=VALUE or CHILD::NAME=VALUE. `more_settings`
 * ends in NULL. `name` is the element's unless a setting gives another, and may be NULL. The caller
 * unrefs `infer`. */
NnStatus gst_nn_infer_from_argument(const char *argument, const char *const *more_settings,
                                    const char *name, GstElement **infer, NnError *error);
