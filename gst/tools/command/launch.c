// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/launch.h"

#include "gst/tools/command/console.h"

static NnStatus take_parsed(GstElement *parsed, const GError *reason, GstElement **element,
                            NnError *error)
{
    if (!parsed)
        return nn_invalid(error, "%s%s", reason ? reason->message : "it is no launch text",
                          g_error_matches(reason, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT)
                              ? ": check the name, and install the plugin that has it"
                              : "");
    *element = gst_object_ref_sink(parsed);
    return NN_OK;
}

NnStatus gst_nn_parse_launch(const char *text, GstElement **element, NnError *error)
{
    g_autoptr(GError) reason = NULL;
    GstElement *parsed = gst_parse_launch_full(text, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &reason);
    return take_parsed(parsed, reason, element, error);
}

NnStatus gst_nn_parse_bin(const char *text, GstElement **bin, NnError *error)
{
    g_autoptr(GError) reason = NULL;
    GstElement *parsed =
        gst_parse_bin_from_description_full(text, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &reason);
    return take_parsed(parsed, reason, bin, error);
}

GstPad *gst_nn_expose_pad(GstElement *bin, const char *child_name, const char *name)
{
    g_autoptr(GstElement) child = gst_bin_get_by_name(GST_BIN(bin), child_name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(child, name);
    GstPad *ghost = gst_ghost_pad_new(name, pad);
    gst_element_add_pad(bin, ghost);
    return ghost;
}

gboolean gst_nn_has_element(const char *factory)
{
    g_autoptr(GstElementFactory) found = gst_element_factory_find(factory);
    return found != NULL;
}

void gst_nn_set_on_child(GstElement *bin, const char *name, const char *property, ...)
{
    g_autoptr(GstElement) child = gst_bin_get_by_name(GST_BIN(bin), name);
    va_list values;
    va_start(values, property);
    g_object_set_valist(G_OBJECT(child), property, values);
    va_end(values);
}

NnStatus gst_nn_fail_with_message(GstMessage *message, NnError *error)
{
    g_autofree char *text = message ? gst_nn_message_text(message) : NULL;
    return nn_invalid(error, "%s", text ? text : "an element failed to start, and gave no reason");
}
