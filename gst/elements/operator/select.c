// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnselect: picks and reorders the tensors of a buffer, and copies none.
 *
 * gst-launch-1.0 videotestsrc ! nnconvert ! nnsplit axis=1 sizes=1,2 ! nnselect tensors=1 !
 * fakesink
 */
#include "gst/base/settings/names.h"
#include "gst/base/transform/transform.h"
#include "gst/elements/elements.h"

typedef GstNnTransform GstNnSelect;
typedef GstNnTransformClass GstNnSelectClass;
GType gst_nn_select_get_type(void);
G_DEFINE_TYPE(GstNnSelect, gst_nn_select, GST_TYPE_NN_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nnselect, "nnselect", GST_RANK_NONE, gst_nn_select_get_type())

typedef struct {
    GstNnSpec input, output;
    int sources[NN_MAX_TENSORS];
} Job;

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer loaded, NnError *error)
{
    GStrv *words = loaded;
    *words = gst_nn_settings_own(settings,
                                 gst_nn_split_names(gst_nn_settings_text(settings, "tensors"), ','),
                                 (GDestroyNotify)g_strfreev);
    if (g_strv_length(*words) > NN_MAX_TENSORS)
        return nn_fail(error, NN_TOO_LARGE, "tensors holds %u items, over the limit of %d",
                       g_strv_length(*words), NN_MAX_TENSORS);
    return NN_OK;
}

/* Downstream's wishes say something about the input only if it is merely put in another order. */
static void prefer(gconstpointer loaded, const GstStructure *downstream, GstCaps *preferred)
{
    static const char *const no_names[NN_MAX_TENSORS];
    GStrv words = *(const GStrv *)loaded;
    GstNnSpec wanted, input;
    unsigned seen = 0;
    if (gst_nn_spec_read(&wanted, downstream, NULL) != NN_OK ||
        (*words && (int)g_strv_length(words) != wanted.count))
        return;
    input = wanted;
    for (int i = 0, source = 0; words[i]; i++) {
        if (gst_nn_find_name("", words[i], "", no_names, wanted.count, &source, NULL) != NN_OK ||
            seen & 1U << source)
            return;
        seen |= 1U << source;
        input.tensors[source] = wanted.tensors[i];
        input.partial_shapes[source] = wanted.partial_shapes[i];
        if (source == 0 && i > 0)
            input.has_model_scale = wanted.tensors[i].quant.scale != 0;
    }
    gst_nn_spec_append_preferred(&input, preferred);
}

static NnStatus plan(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer data, NnError *error)
{
    GStrv words = *(const GStrv *)loaded;
    Job *job = data;
    const char *names[NN_MAX_TENSORS];
    NN_TRY(gst_nn_spec_from_caps(&job->input, input, error));
    for (int i = 0; i < job->input.count; i++)
        names[i] = job->input.tensors[i].name;
    job->output = (GstNnSpec){*words ? (int)g_strv_length(words) : job->input.count};
    for (int i = 0; i < job->output.count; i++) {
        job->sources[i] = i;
        if (*words)
            NN_TRY(gst_nn_find_name("tensors", words[i], "the buffer's tensors", names,
                                    job->input.count, &job->sources[i], error));
        job->output.tensors[i] = job->input.tensors[job->sources[i]];
    }
    return NN_OK;
}

static NnStatus choose(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *peer,
                       GstCaps **output, NnError *error)
{
    Job job;
    NN_TRY(plan(self, loaded, input, NULL, &job, error));
    return gst_nn_choose_tensor_caps(gst_nn_given_output, &job.output,
                                     gst_caps_get_structure(input, 0), peer, output, error);
}

static NnStatus process(GstNnTransform *self, gpointer data, GstNnStep *step, NnError *error)
{
    const Job *job = data;
    if (gst_nn_spec_is_empty(&job->output)) {
        gst_nn_transform_send_gap(self, step->input, GST_NN_GAP_NOTHING_FOUND);
        return NN_OK;
    }
    step->output = gst_nn_stub_new(step->input);
    for (int i = 0; i < job->output.count; i++)
        NN_TRY(
            gst_nn_append_tensor(step->output, step->input, &job->input, job->sources[i], error));
    return NN_OK;
}

static void gst_nn_select_class_init(GstNnSelectClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Select", "Filter/Tensor",
                                          "Picks and reorders the tensors of a buffer",
                                          GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_TENSOR_CAPS, GST_NN_TENSOR_CAPS);
    gst_nn_transform_add_property(
        klass, gst_nn_text_property(
                   "tensors",
                   "Which tensors to send, in which order, by index or name; if unset, all", NULL));
    klass->schema.loaded_size = sizeof(GStrv);
    klass->schema.load = load;
    klass->prefer = prefer;
    klass->choose = choose;
    klass->job_size = sizeof(Job);
    klass->plan = plan;
    klass->process = process;
}

static void gst_nn_select_init(GstNnSelect *self)
{
}
