// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/pads.h"

void gst_nn_add_pad_templates(GstElementClass *klass, const char *sink_caps,
                              const char *source_caps)
{
    g_autoptr(GstCaps) sink = gst_caps_from_string(sink_caps),
                       source = gst_caps_from_string(source_caps);
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, sink));
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, source));
}
