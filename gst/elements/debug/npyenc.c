// SPDX-License-Identifier: LGPL-2.1-or-later
/* npyenc: each tensor as a NumPy .npy file, in a buffer of its own.
 *
 * gst-launch-1.0 videotestsrc num-buffers=100 ! nnconvert recipe=imagenet ! npyenc \
 *     ! multifilesink location=%03d.npy */
#include "gst/base/transform/transform.h"
#include "gst/elements/elements.h"

#define NPY_CAPS "application/x-npy"

typedef GstNnTransform GstNpyEnc;
typedef GstNnTransformClass GstNpyEncClass;
GType gst_npy_enc_get_type(void);
G_DEFINE_TYPE(GstNpyEnc, gst_npy_enc, GST_TYPE_NN_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(npyenc, "npyenc", GST_RANK_NONE, gst_npy_enc_get_type())

static NnStatus plan(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer spec, NnError *error)
{
    return gst_nn_spec_from_caps(spec, input, error);
}

/* Version 1.0: a magic string, a 16-bit length, and a Python dict, padded to a multiple of 64. */
static GString *header_of(const NnTensor *tensor)
{
    static const char start[] = "\x93NUMPY\x01\x00??";
    size_t size = nn_type_size(tensor->type), start_size = sizeof start - 1;
    GString *header = g_string_new_len(start, (gssize)start_size);
    g_string_append_printf(header, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                           size == 1 ? '|' : '<', nn_type_name(tensor->type)[0], size);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        g_string_append_printf(header, "%s%" G_GINT64_FORMAT, axis ? ", " : "",
                               tensor->shape.dims[axis]);
    g_string_append(header, tensor->shape.rank == 1 ? ",), }" : "), }");
    g_string_append_printf(header, "%*s\n", (int)(63 - header->len % 64), "");
    GST_WRITE_UINT16_LE(header->str + start_size - 2, header->len - start_size);
    return header;
}

static NnStatus process(GstNnTransform *self, gpointer job, GstNnStep *step, NnError *error)
{
    const GstNnSpec *spec = job;
    const NnTensor *tensor = &spec->tensors[step->index];
    GstNnHeldTensor *held = NULL;
    NN_TRY(gst_nn_held_tensor_new(step->input, spec, (int)step->index, &held, error));
    step->output = gst_nn_buffer_from_string(header_of(tensor));
    gst_buffer_append_memory(step->output,
                             gst_nn_held_tensor_to_memory(held, 0, nn_tensor_bytes(tensor)));
    gst_nn_copy_metadata(step->output, step->input);
    step->has_more = step->index + 1 < (guint)spec->count;
    return NN_OK;
}

static void gst_npy_enc_class_init(GstNpyEncClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "NumPy encoder",
                                          "Codec/Encoder/Tensor",
                                          "Writes each tensor as a NumPy .npy file", GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_TENSOR_CAPS, NPY_CAPS);
    klass->job_size = sizeof(GstNnSpec);
    klass->plan = plan;
    klass->process = process;
}

static void gst_npy_enc_init(GstNpyEnc *self)
{
}
