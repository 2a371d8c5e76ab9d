// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/transform/input.h"

void gst_nn_input_add_properties(GstNnTransformClass *klass)
{
    GParamSpec *properties[] = {
        gst_nn_int_property("tensor", "Which tensor of the buffer to use", "0 to 15", 0),
        gst_nn_double_property("input-quant-scale",
                               "What one step of an integer input stands for; 0 is the caps'",
                               "at least 0", 0),
        gst_nn_follows_stream(gst_nn_int_property(
            "input-zero-point", "The integer that stands for 0 in the input; if unset, the caps'",
            GST_NN_ZERO_POINT_RANGE, 0)),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_transform_add_property(klass, properties[i]);
    klass->schema.read_unset = gst_nn_input_read_unset;
}

GstNnInput gst_nn_input_load(const GstNnSettings *settings)
{
    return (GstNnInput){
        .index = gst_nn_settings_int(settings, "tensor"),
        .quant = {gst_nn_settings_number(settings, "input-quant-scale"),
                  gst_nn_settings_int(settings, "input-zero-point")},
        .has_zero_point = gst_nn_settings_is_set(settings, "input-zero-point"),
    };
}

void gst_nn_read_zero_point(GstPad *pad, int index, GValue *value)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    GstNnSpec spec;
    if (caps && gst_nn_spec_from_caps(&spec, caps, NULL) == NN_OK && index >= 0 &&
        index < spec.count)
        g_value_set_int(value, spec.tensors[index].quant.zero_point);
}

void gst_nn_input_read_unset(GstElement *element, GstNnSettings *settings, const char *name,
                             GValue *value)
{
    if (g_str_equal(name, "input-zero-point"))
        gst_nn_read_zero_point(GST_BASE_TRANSFORM_SINK_PAD(element),
                               gst_nn_settings_int(settings, "tensor"), value);
}

NnStatus gst_nn_input_pick(const GstNnInput *input, const GstNnSpec *spec, NnTensor *tensor,
                           NnError *error)
{
    if (input->index < 0 || input->index >= spec->count)
        return nn_invalid(error, "tensor %d is outside 0..%d: the caps have num_tensors=%d",
                          input->index, spec->count - 1, spec->count);
    *tensor = spec->tensors[input->index];
    if (input->quant.scale != 0)
        tensor->quant.scale = input->quant.scale;
    if (input->has_zero_point)
        tensor->quant.zero_point = input->quant.zero_point;
    NnError reason;
    NnStatus status = nn_tensor_check(tensor, &reason);
    if (!nn_type_is_integer(tensor->type))
        tensor->quant = (NnQuant){0};
    /* The caps have been validated already, so any error comes from a property. */
    return status == NN_OK ? NN_OK : nn_fail(error, status, "input-%s", reason.message);
}
