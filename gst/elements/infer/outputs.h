// SPDX-License-Identifier: LGPL-2.1-or-later
/* Settles how a model's outputs are read, where no source says: the task, a detector's format, a
 * classifier's activation and a mask's threshold. Each is decided once, before the first frame. */
#pragma once

#include "gst/elements/infer/stage.h"

/* The stage's converter, runtime and nnattach have the description's settings. */
NnStatus gst_nn_settle_outputs(GstNnStage *stage, NnError *error);

/* Whether it detects or reads text. nninfer's `threshold` is then nnattach's `text-threshold`. */
gboolean gst_nn_has_text_task(const GstNnDescription *description);
