// SPDX-License-Identifier: LGPL-2.1-or-later
/* GstNnPairing's queue of held frames, and the thread that pushes them. */
#pragma once

#include "gst/base/pairing/pairing.h"

/* Takes ownership of a frame, with its stamp, or of a serialized event. Returns once it has been
 * pushed, or when more input is needed. */
GstFlowReturn gst_nn_pairing_submit(GstNnPairing *self, gpointer item, const GstNnStamp *stamp);

/* Call it with the lock held. */
static inline gboolean gst_nn_pairing_waits_live(const GstNnPairing *self)
{
    return self->is_live && self->waits;
}

/* The source pad's task. */
void gst_nn_pairing_send_next(gpointer element);

/* Call it with the lock held. It can keep the sticky events that survive a flush. */
void gst_nn_pairing_drop_held(GstNnPairing *self, gboolean keeps_sticky_events);
