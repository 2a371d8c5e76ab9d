#include "gst/base/negotiation.h"

NnStatus gst_nn_wanted_read(GstNnWanted *wanted, const GstStructure *structure, NnError *error)
{
    const GValue *zero_point = gst_structure_get_value(structure, "zero-point");
    wanted->has_zero_point = zero_point && gst_value_is_fixed(zero_point);
    return gst_nn_spec_read(&wanted->spec, structure, error);
}

void gst_nn_copy_framerate(const GstStructure *from, GstStructure *to)
{
    const GValue *rate = gst_structure_get_value(from, "framerate");
    if (rate &&
        (gst_structure_has_name(to, "other/tensors") || gst_structure_has_name(to, "video/x-raw")))
        gst_structure_set_value(to, "framerate", rate);
}

/* `ours` with the rest of the peer's fields, or NULL if the peer has another spelling or rate. */
static GstStructure *merge(const GstStructure *ours, const GstStructure *peer,
                           const GstNnSpec *output)
{
    GstStructure *merged = gst_structure_intersect(ours, peer);
    if (merged) {
        gst_nn_spec_add_labels(output, merged);
        gst_structure_fixate(merged);
    }
    return merged;
}

static NnStatus check(const GstNnSpec *output, const GstNnWanted *wanted, NnError *error)
{
    const NnTensor *first = &output->tensors[0];
    NN_TRY(gst_nn_spec_check(output, &wanted->spec, "downstream", error));
    if (wanted->has_zero_point && nn_type_is_integer(first->type) &&
        first->quant.zero_point != wanted->spec.tensors[0].quant.zero_point && first->quant.scale)
        return nn_invalid(error, "zero-point is %d, but downstream needs %d",
                          first->quant.zero_point, wanted->spec.tensors[0].quant.zero_point);
    return NN_OK;
}

static NnStatus spell(const GstNnSpec *output, const GstStructure *rate_from, const GstCaps *peer,
                      guint chosen, GstStructure **result, NnError *error)
{
    g_autoptr(GstStructure) ours = gst_nn_spec_to_structure(output);
    gst_structure_set(ours, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
    gst_nn_copy_framerate(rate_from, ours);
    for (guint i = chosen; i < gst_caps_get_size(peer) && !*result; i++) {
        GstNnWanted other;
        const GstStructure *alternative = gst_caps_get_structure(peer, i);
        if (gst_nn_wanted_read(&other, alternative, NULL) == NN_OK &&
            check(output, &other, NULL) == NN_OK)
            *result = merge(ours, alternative, output);
    }
    const GstStructure *theirs = gst_caps_get_structure(peer, chosen);
    for (const char *const *field = (const char *const[]){"types", "dimensions", NULL}; *field;
         field++)
        if (gst_structure_has_field(theirs, *field))
            gst_structure_set_value(ours, *field, gst_structure_get_value(theirs, *field));
    if (*result || (*result = merge(ours, theirs, output)))
        return NN_OK;
    g_autofree char *have = gst_structure_to_string(ours), *need = gst_structure_to_string(theirs);
    return nn_invalid(error, "the output is %s but downstream needs %s", have, need);
}

NnStatus gst_nn_choose_tensor_caps(GstNnOutputRule rule, gconstpointer context,
                                   const GstStructure *rate_from, GstCaps *peer, GstCaps **caps,
                                   NnError *error)
{
    g_autoptr(GstCaps) any = gst_caps_from_string(GST_NN_TENSOR_CAPS);
    g_autoptr(GstCaps) alternatives =
        gst_caps_normalize(gst_caps_intersect_full(peer, any, GST_CAPS_INTERSECT_FIRST));
    NnStatus first = nn_invalid(error, "downstream takes no other/tensors with format=static");
    for (guint i = 0; i < gst_caps_get_size(alternatives); i++) {
        NnError *reason = i ? NULL : error;
        GstNnWanted wanted;
        GstNnSpec output = {0};
        GstStructure *result = NULL;
        NnStatus status =
            gst_nn_wanted_read(&wanted, gst_caps_get_structure(alternatives, i), reason);
        status = status == NN_OK ? rule(context, &wanted, &output, reason) : status;
        status = status == NN_OK ? check(&output, &wanted, reason) : status;
        status =
            status == NN_OK ? spell(&output, rate_from, alternatives, i, &result, reason) : status;
        if (status == NN_OK) {
            *caps = gst_caps_new_full(result, NULL);
            return NN_OK;
        }
        first = i ? first : status;
    }
    return first;
}

NnStatus gst_nn_given_output(gconstpointer spec, const GstNnWanted *wanted, GstNnSpec *output,
                             NnError *error)
{
    *output = *(const GstNnSpec *)spec;
    return NN_OK;
}

NnStatus gst_nn_spell_tensor_caps(const GstNnSpec *spec, const int rate[2], GstPad *pad,
                                  GstCaps **caps, NnError *error)
{
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(pad, NULL);
    g_autoptr(GstStructure) timing =
        gst_structure_new("other/tensors", "framerate", GST_TYPE_FRACTION, rate[0], rate[1], NULL);
    return gst_nn_choose_tensor_caps(gst_nn_given_output, spec, timing, peer, caps, error);
}
