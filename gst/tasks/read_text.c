// SPDX-License-Identifier: LGPL-2.1-or-later
/* A text recognizer's scores for each step along a line, which CTC turns into its text. */
#include <string.h>

#include "gst/model/dictionary.h"
#include "gst/model/file.h"
#include "gst/tasks/reading_order.h"
#include "gst/tasks/task.h"
#include "nn/decode/ctc.h"

static void add_options(gpointer element_class, GstNnSchema *schema)
{
    gst_nn_add_property(element_class, schema,
                        gst_nn_text_property("dictionary",
                                             "For task read-text, a file with a character on each "
                                             "line; if unset, the one in the model's metadata",
                                             NULL));
    gst_nn_add_property(
        element_class, schema,
        gst_nn_bool_property("space-class",
                             "For task read-text, the model's last class is a space, which the "
                             "dictionary need not list: PaddleOCR's use_space_char",
                             TRUE));
}

static NnStatus read_dictionary(GstElement *element, const GstNnSettings *settings,
                                gpointer *content, NnError *error)
{
    const char *path = gst_nn_settings_text(settings, "dictionary");
    return gst_nn_blame_file(gst_nn_dictionary_read(path, (GPtrArray **)content, error),
                             "dictionary", path, error);
}

static NnStatus load_options(GstElement *element, GstNnSettings *settings,
                             GstNnAttachSettings *loaded, NnError *error)
{
    static const GstNnFileKind dictionary_file = {
        {"dictionary"}, read_dictionary, (GDestroyNotify)g_ptr_array_unref};
    loaded->read_text.has_space_class = gst_nn_settings_int(settings, "space-class");
    loaded->read_text.path = gst_nn_settings_text(settings, "dictionary");
    return loaded->read_text.path ? gst_nn_settings_read_file(settings, element, &dictionary_file,
                                                              &loaded->read_text.dictionary, error)
                                  : NN_OK;
}

/* The tensor's steps and classes, or a shape of rank 0 if it has other axes too. */
static NnShape find_axes(const NnTensor *tensor)
{
    NnShape shape = tensor->shape;
    /* PyTorch's recognizers have their batch in the middle. */
    if (shape.rank == 3 && shape.dims[1] == 1)
        shape = (NnShape){2, {shape.dims[0], shape.dims[2]}};
    return shape.rank <= 3 && nn_shape_set_rank(&shape, 2) && MIN(shape.dims[0], shape.dims[1]) > 1
               ? shape
               : (NnShape){0};
}

static NnStatus check(const GstNnSpec *spec, NnError *error)
{
    const NnTensor *scores = spec->tensors;
    if (!find_axes(scores).rank || (nn_type_is_integer(scores->type) && !scores->quant.scale))
        return nn_invalid(error,
                          "task read-text needs scores of [1, steps, classes], and the tensor is "
                          "%s: check family and task. A batch needs nnunbatch first, and integers "
                          "need a scale",
                          nn_tensor_text(scores).text);
    return NN_OK;
}

/* A dictionary that is one entry off would shift every character, so nothing here is guessed. */
static NnStatus check_length(const GstNnTaskPlan *plan, const char *name, NnError *error)
{
    const GPtrArray *entries = plan->dictionary;
    const gint64 n_characters = find_axes(plan->spec.tensors).dims[1] - 1;
    const gboolean has_space_class = plan->settings->read_text.has_space_class;
    const gboolean ends_in_space = g_str_equal(entries->pdata[entries->len - 1], " ");
    if (strlen(entries->pdata[0]) > 1 &&
        g_regex_match_simple("blank", entries->pdata[0], G_REGEX_CASELESS, 0))
        return nn_invalid(error, "%s starts with \"%s\", and must not list the blank: remove that",
                          name, (const char *)entries->pdata[0]);
    if (entries->len + has_space_class == n_characters ||
        (ends_in_space && entries->len == n_characters))
        return NN_OK;
    return nn_invalid(
        error,
        "%s has %u entries, and the model's %" G_GINT64_FORMAT " classes need %" G_GINT64_FORMAT
        ", besides the blank%s. Use the dictionary "
        "that the model was trained with%s",
        name, entries->len, n_characters + 1, n_characters - has_space_class,
        has_space_class ? " and the space" : "",
        entries->len == n_characters
            ? ", or set space-class=false if it was trained with no space"
            : ". A space's entry is a line that holds one, and empty lines don't count");
}

static NnStatus plan_read_text(GstNnTaskPlan *plan, NnError *error)
{
    const char *path = plan->settings->read_text.path;
    if (plan->naming.labels)
        return nn_invalid(error, "labels has no meaning for task read-text: set dictionary to the "
                                 "file with the model's characters");
    plan->dictionary = path             ? plan->settings->read_text.dictionary
                       : plan->metadata ? plan->metadata->dictionary
                                        : NULL;
    if (!plan->dictionary)
        return nn_invalid(error, "the model's metadata lists no characters: set dictionary to the "
                                 "file that the model was trained with, one character a line");
    g_autofree char *name = path ? g_strdup_printf("dictionary \"%s\"", path)
                                 : g_strdup("the dictionary in " GST_NN_IN_METADATA);
    return check_length(plan, name, error);
}

static NnStatus condense(const GstNnAttachSettings *settings, const NnKernels *kernels,
                         const NnTensor *tensor, const void *data, GBytes **condensed,
                         NnError *error)
{
    const NnShape axes = find_axes(tensor);
    const NnCtcScores scores = {.storage = nn_storage(tensor),
                                .data = data,
                                .n_steps = axes.dims[0],
                                .n_classes = axes.dims[1],
                                .are_logits =
                                    settings->classify.activation == NN_ACTIVATION_SOFTMAX};
    if (settings->classify.activation == NN_ACTIVATION_SIGMOID)
        return nn_invalid(error, "activation sigmoid has no meaning for task read-text: a "
                                 "recognizer's logits need activation=softmax");
    g_autofree float *scratch = g_new(float, scores.n_classes);
    g_autofree NnCtcSymbol *symbols = g_new(NnCtcSymbol, scores.n_steps);
    size_t count = 0;
    NN_TRY(nn_ctc_decode(kernels, &scores, scratch, symbols, &count, error));
    *condensed = g_bytes_new(symbols, count * sizeof *symbols);
    return NN_OK;
}

static gboolean reaches_frame_edge(const GstNnPlacement *placement)
{
    GstNnBox view = gst_nn_box_map(placement->content, &placement->to_frame);
    NnRect frame = placement->frame;
    return view.x < frame.x + 1 || view.y < frame.y + 1 ||
           view.x + view.width > frame.x + frame.width - 1 ||
           view.y + view.height > frame.y + frame.height - 1;
}

static NnStatus read_symbols(const GstNnTaskInput *input, const void *condensed,
                             GstNnDetections *detections, NnError *error)
{
    const GPtrArray *dictionary = input->plan->dictionary;
    gsize count = 0;
    const NnCtcSymbol *symbols = gst_nn_value_items((GBytes *)condensed, sizeof *symbols, &count);
    g_autofree const char **characters = g_new0(const char *, count + 1);
    double score = 0;
    for (gsize i = 0; i < count; i++) {
        guint entry = symbols[i].class - 1;
        characters[i] = entry < dictionary->len ? dictionary->pdata[entry] : " ";
        score += symbols[i].probability / (double)count;
    }
    detections->to_picture = gst_nn_map_invert(input->placement.to_frame);
    gst_nn_restore_logical_order(characters, count);
    g_autofree char *text = g_strstrip(g_strjoinv("", (char **)characters));
    if (*text && score >= input->plan->settings->text_threshold)
        gst_nn_object_take_part(
            detections->results->whole, &gst_nn_text_kind,
            gst_nn_text_new(text, MIN(score, 1), reaches_frame_edge(&input->placement)), NULL);
    return NN_OK;
}

const GstNnTask gst_nn_read_text_task = {
    .add_options = add_options,
    .load_options = load_options,
    .check = check,
    .plan = plan_read_text,
    .condense = condense,
    .read = read_symbols,
};
