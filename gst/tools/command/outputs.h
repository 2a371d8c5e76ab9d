// SPDX-License-Identifier: LGPL-2.1-or-later
/* The files that --output writes. */
#pragma once

#include "gst/tools/command/inputs.h"

/* Gives each input its `output`, and makes their folder. It fails, with nothing written, if an
 * output is an input or would be written twice. */
NnStatus gst_nn_outputs_assign(GPtrArray *inputs, const char *path, NnError *error);
