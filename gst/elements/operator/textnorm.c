// SPDX-License-Identifier: LGPL-2.1-or-later
/* nntextnorm: the core's text operator, on buffers of text.
 *
 * gst-launch-1.0 filesrc location=captions.txt ! text/x-raw,format=utf8 \
 *     ! nntextnorm split-lines=true ! fdsink */
#include <string.h>

#include "gst/base/text.h"
#include "gst/base/transform/workers.h"
#include "gst/elements/elements.h"
#include "gst/elements/operator/attributes.h"
#include "gst/model/file.h"
#include "nn/text/strings.h"

#define TEXT_CAPS "text/x-raw, format=(string)utf8"

typedef GstNnTransform GstNnTextNorm;
typedef GstNnTransformClass GstNnTextNormClass;
GType gst_nn_text_norm_get_type(void);
G_DEFINE_TYPE(GstNnTextNorm, gst_nn_text_norm, GST_TYPE_NN_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nntextnorm, "nntextnorm", GST_RANK_NONE, gst_nn_text_norm_get_type())

static const NnOp *op;

typedef struct {
    NnValue attrs[NN_MAX_ATTRS];
    gboolean splits_lines;
} Settings;

typedef struct {
    const Settings *settings;
    NnPlan *plan;
    GstNnWorkers *workers;
} Job;

static NnStatus load(GstElement *element, GstNnSettings *settings, gpointer data, NnError *error)
{
    Settings *loaded = data;
    loaded->splits_lines = gst_nn_settings_int(settings, "split-lines");
    NN_TRY(gst_nn_attributes_load(settings, op, loaded->attrs, error));
    for (int i = 0; i < nn_op_attr_count(op); i++)
        if (loaded->attrs[i].text && !g_utf8_validate(loaded->attrs[i].text, -1, NULL))
            return nn_invalid(error, "%s is not valid UTF-8", op->attrs[i].name);
    return NN_OK;
}

static NnStatus plan(GstNnTransform *self, gconstpointer loaded, GstCaps *input, GstCaps *output,
                     gpointer data, NnError *error)
{
    Job *job = data;
    job->settings = loaded;
    NN_TRY(gst_nn_workers_new(1, &job->workers, error));
    return nn_plan_new(op, job->settings->attrs, &(NnOperands){1, {{NN_STRING, {1, {1}}}}},
                       &(NnKernels){0}, &job->plan, error);
}

static void clear_job(gpointer data)
{
    Job *job = data;
    nn_plan_free(job->plan);
    gst_nn_workers_free(job->workers);
}

static NnString next_string(NnString *rest, gboolean splits_lines)
{
    const char *end = splits_lines && rest->length ? memchr(rest->bytes, '\n', rest->length) : NULL;
    NnString line = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length};
    *rest = (NnString){rest->bytes + line.length + (end != NULL),
                       rest->length - line.length - (end != NULL)};
    return line;
}

static void *to_tensor(NnString text, gboolean splits_lines, size_t *size)
{
    size_t count = 0;
    for (NnString rest = text; rest.length; count++)
        next_string(&rest, splits_lines);
    *size = nn_strings_header_bytes(count) + text.length;
    void *tensor = g_malloc(*size);
    nn_strings_start(tensor, count);
    for (size_t i = 0; i < count; i++) {
        nn_strings_open(tensor, i);
        nn_strings_append(tensor, i, next_string(&text, splits_lines));
    }
    return tensor;
}

static GstBuffer *to_buffer(const void *tensor, gboolean ends_line)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0, count = nn_strings_count(tensor); i < count; i++) {
        NnString line = nn_strings_get(tensor, i);
        g_string_append_len(text, line.bytes, (gssize)line.length);
        if (i + 1 < count || ends_line)
            g_string_append_c(text, '\n');
    }
    return gst_nn_buffer_from_string(text);
}

static NnStatus normalize(Job *job, NnString text, GstBuffer **output, NnError *error)
{
    gboolean splits_lines = job->settings->splits_lines;
    /* Some sources count a string's closing NUL. */
    text.length -= text.length && text.bytes[text.length - 1] == '\0';
    NN_TRY(gst_nn_check_text(text.bytes, text.length, error));
    size_t start = gst_nn_bom_length(text.bytes, text.length);
    if (start)
        text = (NnString){text.bytes + start, text.length - start};

    NnBuffers buffers = {0};
    g_autofree void *strings = to_tensor(text, splits_lines, &buffers.input_bytes);
    buffers.inputs[0] = strings;
    NN_TRY(nn_plan_begin(job->plan, &buffers, error));
    g_autofree void *results = buffers.outputs[0] = g_try_malloc(buffers.output_bytes);
    if (!results)
        return nn_fail(error, NN_NO_MEMORY, "out of memory for %zu bytes of text",
                       buffers.output_bytes);
    NN_TRY(gst_nn_workers_run_plan(job->workers, job->plan, &buffers, error));
    *output =
        to_buffer(results, splits_lines && text.length && text.bytes[text.length - 1] == '\n');
    return NN_OK;
}

static NnStatus process(GstNnTransform *self, gpointer job, GstNnStep *step, NnError *error)
{
    GstMapInfo map;
    if (!gst_buffer_map(step->input, &map, GST_MAP_READ))
        return nn_invalid(error, "the text's memory can't be mapped");
    NnStatus status = normalize(job, (NnString){map.size ? (const char *)map.data : "", map.size},
                                &step->output, error);
    gst_buffer_unmap(step->input, &map);
    if (status == NN_OK)
        gst_nn_copy_metadata(step->output, step->input);
    return status;
}

static void gst_nn_text_norm_class_init(GstNnTextNormClass *klass)
{
    nn_op_find("textnorm", &op, NULL);
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), op->title, "Filter/Text",
                                          op->summary, GST_NN_AUTHOR);
    gst_nn_add_pad_templates(GST_ELEMENT_CLASS(klass), TEXT_CAPS, TEXT_CAPS);
    gst_nn_attributes_add(klass, op);
    gst_nn_transform_add_property(
        klass, gst_nn_bool_property("split-lines",
                                    "Treat each line of a buffer as a text of its own", FALSE));
    klass->schema.loaded_size = sizeof(Settings);
    klass->schema.load = load;
    klass->job_size = sizeof(Job);
    klass->plan = plan;
    klass->clear_job = clear_job;
    klass->process = process;
}

static void gst_nn_text_norm_init(GstNnTextNorm *self)
{
}
