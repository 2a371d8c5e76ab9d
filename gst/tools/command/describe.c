// SPDX-License-Identifier: LGPL-2.1-or-later
/* gst-nn describe: prints a model's description, as a key file. */
#include <errno.h>
#include <stdio.h>

#include "gst/tools/command/commands.h"
#include "gst/tools/command/console.h"
#include "gst/tools/command/model_argument.h"

static void print_warnings(GstBus *bus)
{
    for (GstMessage *message; (message = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING));
         gst_message_unref(message)) {
        g_autoptr(GError) reason = NULL;
        gst_message_parse_warning(message, &reason, NULL);
        gst_nn_say("warning: %s", reason->message);
    }
}

static int describe(GstElement *infer)
{
    g_autoptr(GstBus) bus = gst_bus_new();
    g_autoptr(GstStructure) answer = NULL;
    gst_element_set_bus(infer, bus);
    g_signal_emit_by_name(infer, "describe", &answer);
    print_warnings(bus);
    /* Not g_print(): a key file is UTF-8 in every locale. */
    if (fputs(gst_structure_get_string(answer, "text"), stdout) < 0 || fflush(stdout) != 0)
        return gst_nn_exit_with(GST_NN_EXIT_REFUSED, g_strerror(errno));
    const char *refusal = gst_structure_get_string(answer, "error");
    return refusal ? gst_nn_exit_with(GST_NN_EXIT_REFUSED, refusal) : 0;
}

int gst_nn_command_describe(int argc, char **argv)
{
    g_autoptr(GOptionContext) options = g_option_context_new("'MODEL [SETTING...]'");
    g_autoptr(GError) reason = NULL;
    g_autoptr(GstElement) infer = NULL;
    NnError error;
    g_option_context_set_summary(
        options,
        "Prints how nninfer would run the model, as a key file. Saved beside the model as\n"
        "MODEL.ini, it gives the same results with no setting. MODEL is an .onnx or .tflite file,\n"
        "or its folder. A setting is one of nninfer's properties, as in family=yolox or\n"
        "decode::iou=0.6. The exit status is 1 if the model is refused.");
    g_option_context_add_group(options, gst_init_get_option_group());
    if (!g_option_context_parse(options, &argc, &argv, &reason))
        return gst_nn_exit_with(GST_NN_EXIT_USAGE, reason->message);
    int first = argc > 1 && g_str_equal(argv[1], "--") ? 2 : 1;
    if (argc <= first)
        return gst_nn_exit_with(
            GST_NN_EXIT_USAGE,
            "name a model, as in gst-nn describe 'yolox_nano.onnx family=yolox'");
    if (gst_nn_infer_from_argument(argv[first], (const char *const *)argv + first + 1, NULL, &infer,
                                   &error) != NN_OK)
        return gst_nn_exit_with(GST_NN_EXIT_USAGE, error.message);
    return describe(infer);
}
