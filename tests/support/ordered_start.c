// SPDX-License-Identifier: LGPL-2.1-or-later
/* An LD_PRELOAD library that closes a race in GStreamer which can hang gst-launch-1.0.
 *
 * A pipeline posts that it has reached PAUSED, and only then notes that it isn't PLAYING. If the
 * application answers that message with PLAYING in between, the note is wrong, and the pipeline
 * never posts its EOS. This makes a change to PLAYING wait until such a post has returned. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gst/gst.h>

static GRecMutex posting;
static gboolean (*real_post)(GstElement *, GstMessage *);

static gboolean post(GstElement *pipeline, GstMessage *message)
{
    gboolean is_own_change = GST_MESSAGE_TYPE(message) == GST_MESSAGE_STATE_CHANGED &&
                             GST_MESSAGE_SRC(message) == GST_OBJECT_CAST(pipeline);
    g_autoptr(GRecMutexLocker) locker = is_own_change ? g_rec_mutex_locker_new(&posting) : NULL;
    return real_post(pipeline, message);
}

GstStateChangeReturn gst_element_set_state(GstElement *element, GstState state)
{
    typeof(gst_element_set_state) *real_set_state = dlsym(RTLD_NEXT, "gst_element_set_state");
    if (G_OBJECT_TYPE(element) == GST_TYPE_PIPELINE) {
        GstElementClass *klass = GST_ELEMENT_GET_CLASS(element);
        g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&posting);
        if (!real_post) {
            real_post = klass->post_message;
            klass->post_message = post;
        }
    }
    return real_set_state(element, state);
}
