#include "gst/base/input.h"

void gst_nn_input_add_properties(GstNnTransformClass *klass)
{
    gst_nn_transform_add_property(
        klass, gst_nn_int_property("tensor", "Which tensor of the buffer to use", 0));
    gst_nn_transform_add_property(
        klass,
        gst_nn_double_property(
            "input-quant-scale",
            "What one step of an integer input stands for; 0 is the caps', for tensor 0", 0));
    gst_nn_transform_add_property(
        klass,
        gst_nn_int_property(
            "input-zero-point",
            "The integer that stands for 0 in the input; unset, the caps', for tensor 0", 0));
}

GstNnInput gst_nn_input_load(const GstNnSettings *settings, guint first)
{
    return (GstNnInput){
        gst_nn_settings_int(settings, first),
        {gst_nn_settings_number(settings, first + 1), gst_nn_settings_int(settings, first + 2)},
        settings->is_set[first + 2]};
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
    /* The caps' own values have been checked, so a fault is a property's. */
    return status == NN_OK ? NN_OK : nn_fail(error, status, "input-%s", reason.message);
}
