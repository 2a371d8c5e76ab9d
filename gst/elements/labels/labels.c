// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnlabels: scores to lines of text, and to a message.
 *
 * ... ! nnonnx model=resnet18.onnx ! nnsoftmax ! nnlabels labels=imagenet.txt top-k=3 ! fdsink */
#include <math.h>
#include <string.h>

#include "gst/base/messages.h"
#include "gst/base/slots.h"
#include "gst/base/transform/input.h"
#include "gst/elements/elements.h"
#include "gst/tasks/naming.h"
#include "gst/tasks/scores.h"
#include "nn/arena.h"

#define TEXT_CAPS "text/x-raw, format=(string)utf8"

typedef struct {
    GstNnTransform parent;
    GstNnMetadata *metadata; /* Under the object's lock. */
} GstNnLabels;

typedef GstNnTransformClass GstNnLabelsClass;
GType gst_nn_labels_element_get_type(void);
G_DEFINE_TYPE(GstNnLabels, gst_nn_labels_element, GST_TYPE_NN_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nnlabels, "nnlabels", GST_RANK_NONE, gst_nn_labels_element_get_type())

typedef struct {
    GstNnNaming naming;
    int top_k;
    GstNnInput input;
} Settings;

typedef struct {
    const Settings *settings;
    GstNnMetadata *metadata;
    GstNnNaming naming;
    GstNnSpec spec;
    NnTensor scores;
    size_t rows, classes, top_k;
    gboolean is_binary;
    NnArena arena;
    NnRanked *ranked;
} Job;

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer data, NnError *error)
{
    Settings *loaded = data;
    loaded->top_k = gst_nn_settings_int(settings, "top-k");
    loaded->input = gst_nn_input_load(settings);
    if (loaded->top_k < 1)
        return nn_invalid(error, "top-k %d must be at least 1", loaded->top_k);
    return gst_nn_naming_load(element, settings, &loaded->naming, error);
}

static GstNnMetadata *get_metadata(GstNnTransform *self)
{
    GST_OBJECT_LOCK(self);
    GstNnMetadata *metadata = gst_nn_metadata_ref(((GstNnLabels *)self)->metadata);
    GST_OBJECT_UNLOCK(self);
    return metadata;
}

/* Takes the metadata. */
static void set_metadata(GstBaseTransform *base, GstNnMetadata *metadata)
{
    GST_OBJECT_LOCK(base);
    gst_nn_metadata_unref(((GstNnLabels *)base)->metadata);
    ((GstNnLabels *)base)->metadata = metadata;
    GST_OBJECT_UNLOCK(base);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstNnMetadata *metadata = gst_nn_metadata_from_event(event);
    if (metadata) {
        set_metadata(base, metadata);
        gst_nn_transform_renegotiate((GstNnTransform *)base);
    }
    return GST_BASE_TRANSFORM_CLASS(gst_nn_labels_element_parent_class)->sink_event(base, event);
}

static gboolean stop(GstBaseTransform *base)
{
    set_metadata(base, NULL);
    return GST_BASE_TRANSFORM_CLASS(gst_nn_labels_element_parent_class)->stop(base);
}

static NnStatus plan(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer data, NnError *error)
{
    Job *job = data;
    const Settings *settings = job->settings = loaded;
    NN_TRY(gst_nn_spec_from_caps(&job->spec, input, error));
    NN_TRY(gst_nn_input_pick(&settings->input, &job->spec, &job->scores, error));
    const NnShape *shape = &job->scores.shape;
    job->classes = gst_nn_score_shape(shape).n_classes;
    job->rows = gst_nn_score_shape(shape).n_rows;
    job->metadata = get_metadata(self);
    job->naming = settings->naming;
    NN_TRY(gst_nn_naming_add_metadata(&job->naming, job->metadata, error));
    NnStatus status = gst_nn_naming_fit_scores(&job->naming, job->classes, shape, error);
    /* The metadata may be of other outputs, or of the model before this one. */
    if (status != NN_OK && !settings->naming.labels)
        job->naming = settings->naming;
    else
        NN_TRY(status);
    job->is_binary = gst_nn_naming_is_binary(&job->naming, job->classes);
    job->top_k = MIN(job->is_binary ? 2 : job->classes, (size_t)settings->top_k);
    if (job->rows * job->top_k > GST_NN_MAX_RANKED)
        return nn_fail(
            error, NN_TOO_LARGE,
            "top-k %d of shape %s gives %zu results for each buffer, over the limit of %d",
            settings->top_k, nn_shape_text(shape).text, job->rows * job->top_k, GST_NN_MAX_RANKED);
    return nn_arena_alloc(&job->arena, job->ranked, 2 * job->top_k, error);
}

static void clear_job(gpointer job)
{
    nn_arena_clear(&((Job *)job)->arena);
    gst_nn_metadata_unref(((Job *)job)->metadata);
}

/* Adds the row's lines to the text. The best result's fields are also the message's own. */
static NnStatus describe_row(const Job *job, const void *scores, size_t row, GString *text,
                             GstStructure *message, NnError *error)
{
    NnTensor tensor = job->scores;
    double both[2];
    if (job->is_binary) {
        gst_nn_read_doubles(&tensor, scores, row, 1, both);
        NN_TRY(gst_nn_split_binary_score(*both, both, error));
        tensor = (NnTensor){NN_FLOAT64, {2, {1, 2}}};
        scores = both;
        row = 0;
    }
    g_auto(GValue) results = G_VALUE_INIT;
    g_value_init(&results, GST_TYPE_ARRAY);
    NnRanking ranking = {job->ranked, job->top_k};
    gst_nn_rank_scores(&tensor, scores, row, NULL, NULL, &ranking);
    while (ranking.count) {
        int index = (int)nn_ranking_pop(&ranking).index;
        char digits[24], number[G_ASCII_DTOSTR_BUF_SIZE];
        double score = 0;
        gst_nn_read_doubles(&tensor, scores, row * job->classes + index, 1, &score);
        const char *label = gst_nn_naming_get(&job->naming, index, digits);
        g_string_append_printf(text, "%s\t%s\n", label,
                               g_ascii_formatd(number, sizeof number, "%.6g", score));

        GstStructure *result = gst_structure_new_empty("result");
        for (int i = 0; i < (gst_value_array_get_size(&results) ? 1 : 2); i++)
            gst_structure_set(i ? message : result, "label", G_TYPE_STRING, label, "score",
                              G_TYPE_DOUBLE, score, "class", G_TYPE_INT, index, NULL);
        GValue item = G_VALUE_INIT;
        g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), result);
        gst_value_array_append_and_take_value(&results, &item);
    }
    gst_structure_set_value(message, "results", &results);
    return NN_OK;
}

static NnStatus process(GstNnTransform *self, gpointer data, GstNnStep *step, NnError *error)
{
    const Job *job = data;
    g_auto(GstNnMappedTensor) scores = {0};
    NN_TRY(gst_nn_map_tensor(&scores, step->input, &job->spec, job->settings->input.index, error));
    NN_TRY(gst_nn_check_not_all_nan(&job->scores, scores.data, error));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row < job->rows; row++) {
        const GstStructure *slot = gst_nn_slot(step->input, row);
        gboolean is_filler = FALSE;
        if (slot && gst_structure_get_boolean(slot, "filler", &is_filler) && is_filler)
            continue;
        g_autoptr(GstStructure) message =
            gst_structure_new("nnlabels", "pts", G_TYPE_UINT64, GST_BUFFER_PTS(step->input), "slot",
                              G_TYPE_INT, (int)row, NULL);
        for (const char *const *field =
                 (const char *const[]){"pts", "pad", "region-id", "region-index", "region-count",
                                       "tile-index", "tile-count", NULL};
             slot && *field; field++)
            if (gst_structure_has_field(slot, *field))
                gst_structure_set_value(message, *field, gst_structure_get_value(slot, *field));
        NN_TRY(describe_row(job, scores.data, row, text, message, error));
        if (job->settings->naming.posts_messages)
            gst_nn_post_results(self, g_steal_pointer(&message));
    }
    step->output = gst_nn_buffer_from_string(g_steal_pointer(&text));
    gst_nn_copy_metadata(step->output, step->input);
    return NN_OK;
}

static void gst_nn_labels_element_class_init(GstNnLabelsClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Class labels", "Filter/Converter/Tensor",
        "Names a classifier's best scores, as text and in a message", GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), GST_NN_TENSOR_CAPS, TEXT_CAPS);
    gst_nn_naming_add_properties(klass, &klass->schema);
    gst_nn_transform_add_property(
        klass,
        gst_nn_int_property("top-k", "How many of the best classes to give", "at least 1", 1));
    gst_nn_input_add_properties(klass);
    klass->schema.loaded_size = sizeof(Settings);
    klass->schema.load = load;
    klass->parent.sink_event = sink_event;
    klass->parent.stop = stop;
    klass->job_size = sizeof(Job);
    klass->plan = plan;
    klass->clear_job = clear_job;
    klass->process = process;
}

static void gst_nn_labels_element_init(GstNnLabels *self)
{
}
