// SPDX-License-Identifier: LGPL-2.1-or-later
/* libFuzzer targets for our parsers. NN_FUZZ_TARGET names the one to run. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gst/base/settings/names.h"
#include "gst/base/settings/numbers.h"
#include "gst/model/config.h"
#include "gst/model/description_file.h"
#include "gst/model/dictionary.h"
#include "gst/model/facts.h"
#include "gst/model/metadata.h"
#include "gst/model/npy.h"
#include "gst/model/tflite_metadata.h"
#include "gst/model/weights.h"
#include "gst/tasks/reading_order.h"
#include "gst/tensor/spec.h"
#include "nn/decode/ctc.h"
#include "nn/decode/text_boxes.h"
#include "nn/text/rules.h"

/* A line of JSON and then the data. Its length is put in front, unless the input starts with a
 * NUL and so brings its own. */
static void weights(const char *data, size_t size)
{
    const char *end = memchr(data, '\n', size);
    guint64 length = end ? (size_t)(end - data) : size;
    GByteArray *file = g_byte_array_new();
    if (size && data[0])
        g_byte_array_append(file, (const guint8 *)&length, sizeof length);
    g_byte_array_append(file, (const guint8 *)data + (size && !data[0]), size - (size && !data[0]));
    g_autoptr(GBytes) exact = g_bytes_new(file->data, file->len);
    g_byte_array_unref(file);
    g_autoptr(GstNnWeights) read = NULL;
    NnParam first;
    const NnOp *op = NULL;
    nn_op_find("batchnorm", &op, NULL);
    if (gst_nn_weights_parse(exact, "bn", op, &read, &(NnError){0}) == NN_OK &&
        gst_nn_weights_get(read, 0, &first, NULL) == NN_OK)
        g_assert_cmpuint(first.count, <=, size / 2);
}

static void numbers(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    g_autofree double *values = NULL, *again = NULL;
    size_t count = 0, recount = 0;
    if (gst_nn_parse_numbers("mean", text, &values, &count, &(NnError){0}) != NN_OK)
        return;
    g_autofree char *written = gst_nn_format_numbers(values, count);
    g_assert_cmpint(gst_nn_parse_numbers("mean", written, &again, &recount, NULL), ==, NN_OK);
    g_assert_cmpmem(values, count * sizeof *values, again, recount * sizeof *again);
}

static void dimensions(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    GstNnSpec spec, again;
    if (!g_utf8_validate(text, -1, NULL))
        return;
    g_autoptr(GstStructure) caps =
        gst_structure_new("other/tensors", "dimensions", G_TYPE_STRING, text, NULL);
    if (gst_nn_spec_read(&spec, caps, &(NnError){0}) != NN_OK)
        return;
    g_autoptr(GstStructure) written = gst_nn_spec_to_structure(&spec);
    g_assert_cmpint(gst_nn_spec_read(&again, written, NULL), ==, NN_OK);
    g_assert_cmpint(gst_nn_spec_check(&again, &spec, "", NULL), ==, NN_OK);
}

static void strings(const char *data, size_t size)
{
    if (nn_strings_check(data, size, &(NnError){0}) != NN_OK)
        return;
    for (size_t i = 0; i < nn_strings_count(data); i++) {
        NnString string = nn_strings_get(data, i);
        g_assert_true(string.bytes >= data && string.length <= size - (string.bytes - data));
    }
}

static void text(const char *data, size_t size)
{
    g_autofree char *room = g_malloc(2 * NN_TEXT_GROWTH * size + !size);
    NnString result = nn_text_normalize((NnString){data, size}, 40, room);
    g_assert_cmpuint(result.length, <=, 40);
    g_assert_true(g_utf8_validate_len(result.bytes, result.length, NULL) ||
                  !g_utf8_validate_len(data, size, NULL));
}

static void config(const char *data, size_t size)
{
    g_autoptr(cJSON) json = NULL;
    NnRecipe recipe;
    NnError error;
    if (gst_nn_parse_json(data, size, &json, &error) != NN_OK ||
        gst_nn_config_parse(json, "vit", &recipe, &error) != NN_OK)
        return;
    NnSize frame = {641, 480};
    NnSides sides = nn_recipe_size(&recipe, frame);
    g_assert_true(sides.width >= 0 && sides.height >= 0 && recipe.std[0] != 0);
    nn_recipe_place(&recipe, frame,
                    (NnSides){CLAMP(sides.width, 1, 999), CLAMP(sides.height, 1, 999)});
}

static void metadata(const char *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? data : "", (gssize)size);
    g_autoptr(GstEvent) event = gst_event_new_custom(
        GST_EVENT_CUSTOM_DOWNSTREAM_STICKY,
        gst_structure_new("nn-model-metadata", "names", G_TYPE_STRING, text, "kpt_shape",
                          G_TYPE_STRING, text, "head", G_TYPE_STRING, text, NULL));
    g_autoptr(GstNnMetadata) read = gst_nn_metadata_from_event(event);
    g_assert_true(!read->labels == (*read->fault.message != 0) && read->info.keypoint_size <= 3);
}

static void labels(const char *data, size_t size)
{
    for (GstNnLabelsFormat format = 0; gst_nn_labels_format_names[format]; format++) {
        g_autoptr(GstNnLabelFile) file = NULL;
        if (gst_nn_labels_parse(data, size, format, "", &file, &(NnError){0}) != NN_OK)
            continue;
        for (guint i = 0; i < MIN(file->names->len, 100); i++) {
            const char *label = gst_nn_labels_get(file, i);
            g_assert_true(!label || (*label && !strpbrk(label, "\t\r\n") &&
                                     g_utf8_validate(label, -1, NULL)));
        }
    }
}

/* The entries then stand for a line's symbols, which are reordered. */
static void dictionary(const char *data, size_t size)
{
    g_autofree char *text = NULL;
    g_autoptr(GPtrArray) entries = NULL;
    if (gst_nn_decode_text(data, size, &text, NULL) != NN_OK ||
        gst_nn_dictionary_parse(text, &entries, &(NnError){0}) != NN_OK)
        return;
    g_autofree const char **symbols = g_memdup2(entries->pdata, entries->len * sizeof *symbols);
    gst_nn_restore_logical_order(symbols, entries->len);
    for (guint i = 0; i < entries->len; i++)
        g_assert_true(*symbols[i] && !strpbrk(symbols[i], "\r\n") &&
                      g_utf8_validate(symbols[i], -1, NULL));
}

/* The first byte is the length of a row, and each of the others is a score or an odd value. */
static GBytes *scores_of(const char *data, size_t size, size_t *columns, size_t *rows)
{
    static const float odd[] = {NAN, INFINITY, -INFINITY, -1, 9};
    *columns = size ? (guint8)data[0] % 70 + 2 : 2;
    *rows = size ? (size - 1) / *columns : 0;
    const size_t count = *rows * *columns;
    float *scores = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        guint8 byte = data[i + 1];
        scores[i] = byte > 250 ? odd[byte - 251] : (float)byte / 250;
    }
    return g_bytes_new_take(scores, count * sizeof *scores);
}

static void ctc(const char *data, size_t size)
{
    NnKernels kernels;
    NnCtcScores scores = {.storage = nn_storage(&(NnTensor){.type = NN_FLOAT32}),
                          .are_logits = size % 2};
    g_autoptr(GBytes) values = scores_of(data, size, &scores.n_classes, &scores.n_steps);
    g_autofree float *scratch = g_new(float, scores.n_classes);
    g_autofree NnCtcSymbol *symbols = g_new(NnCtcSymbol, scores.n_steps);
    size_t count = 0;
    scores.data = g_bytes_get_data(values, NULL);
    nn_kernels_choose(&kernels, NULL);
    if (nn_ctc_decode(&kernels, &scores, scratch, symbols, &count, &(NnError){0}) != NN_OK)
        return;
    for (size_t i = 0; i < count; i++)
        g_assert_true(symbols[i].class > 0 && symbols[i].class < scores.n_classes &&
                      symbols[i].probability >= 0 && symbols[i].probability <= 1.001F);
}

static void textmap(const char *data, size_t size)
{
    NnKernels kernels;
    size_t columns = 0, rows = 0;
    g_autoptr(GBytes) values = scores_of(data, size, &columns, &rows);
    const NnScoreMap map = {&kernels.floats,
                            nn_storage(&(NnTensor){.type = NN_FLOAT32}),
                            g_bytes_get_data(values, NULL),
                            columns,
                            {0, 0, (int)columns, (int)rows}};
    NnTextBoxes found = {0};
    nn_kernels_choose(&kernels, NULL);
    if (rows)
        nn_find_text_boxes(&kernels, &map, &(NnTextBoxRules){0.3F, 0.5, 1.6, 9}, &found,
                           &(NnError){0});
    for (size_t i = 0; i < found.count; i++) {
        const NnTextBox box = found.boxes[i];
        g_assert_true(isfinite(box.center_x + box.center_y + box.width * box.height) &&
                      fabs(box.angle) <= G_PI_2 && box.score >= 0.5 && box.score <= 1);
    }
    free(found.boxes);
}

static void npy(const char *data, size_t size)
{
    g_autoptr(GBytes) file = g_bytes_new(data, size), array = NULL;
    NnTensor tensor;
    if (gst_nn_npy_parse(file, &tensor, &array, &(NnError){0}) == NN_OK)
        g_assert_cmpuint(g_bytes_get_size(array), ==, nn_tensor_bytes(&tensor));
}

static void pairs(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    g_auto(GstNnPairs) read = {0};
    if (gst_nn_parse_pairs("feedback", text, ';', "", &read, &(NnError){0}) == NN_OK)
        g_assert_true(g_strv_length(read.keys) == read.count &&
                      g_strv_length(read.values) == read.count);
}

static void modelinfo(const char *data, size_t size)
{
    g_auto(GstNnModelFacts) facts = {0};
    g_autofree char *text = NULL;
    if (gst_nn_decode_text(data, size, &text, NULL) == NN_OK &&
        gst_nn_modelinfo_read(text, "file", &(NnTensor){0}, &facts, &(NnError){0}) == NN_OK &&
        facts.has_normalization)
        g_assert_true(facts.std[0] != 0 && isfinite(facts.mean[2]));
}

static void ultralytics(const char *data, size_t size)
{
    g_auto(GstNnModelFacts) facts = {0};
    g_autofree char *text = NULL;
    if (gst_nn_decode_text(data, size, &text, NULL) != NN_OK ||
        gst_nn_ultralytics_read_yaml(text, "file", &facts, &(NnError){0}) != NN_OK)
        return;
    g_assert_true(!facts.size.width == !facts.size.height && facts.size.width <= NN_MAX_SIDE);
    g_assert_cmpint(gst_nn_facts_compare(&facts, &facts, FALSE), ==, 0);
}

static void tflite(const char *data, size_t size)
{
    g_auto(GstNnTfliteMetadata) found = {0};
    g_autoptr(GBytes) model = g_bytes_new(data, size);
    g_autoptr(GstStructure) keys = gst_structure_new_empty(GST_NN_METADATA_NAME);
    gst_nn_tflite_metadata_extract(model, keys);
    if (gst_nn_tflite_metadata_parse(keys, &found, &(NnError){0}) != NN_OK)
        return;
    g_assert_true(!found.has_normalization || isfinite(found.mean[2] / found.std[2]));
    for (size_t i = 0; i < 4 * found.anchors.count; i++)
        g_assert_true(isfinite(found.anchors.boxes[i]) && found.anchors.scales[i % 4] != 0);
}

static void calibration(const char *data, size_t size)
{
    g_auto(GstNnTfliteMetadata) found = {0};
    g_autofree char *text = NULL;
    if (gst_nn_decode_text(data, size, &text, NULL) == NN_OK &&
        gst_nn_tflite_read_calibration(text, &found, &(NnError){0}) == NN_OK)
        for (size_t i = 0; i < found.calibration.count; i++)
            g_assert_true(found.calibration.curves[i].scale >= 0);
}

static GObjectClass *group_classes[GST_NN_N_GROUPS];

static char *parse_and_print(const char *text)
{
    g_autoptr(GstNnDescription) read = gst_nn_description_new(group_classes);
    read->model_file = g_strdup("/model.onnx");
    return gst_nn_description_parse(read, text, (GstNnSource){GST_NN_FROM_FILE, "file"}, "/",
                                    &(NnError){0}) == NN_OK
               ? gst_nn_description_print(read, NULL)
               : NULL;
}

/* What is printed can be read, and from then on it prints the same. */
static void description(const char *data, size_t size)
{
    g_autofree char *text = NULL;
    g_autofree char *first =
        gst_nn_decode_text(data, size, &text, NULL) == NN_OK ? parse_and_print(text) : NULL;
    if (!first)
        return;
    g_autofree char *second = parse_and_print(first);
    g_assert_nonnull(second);
    g_autofree char *third = parse_and_print(second);
    g_assert_cmpstr(second, ==, third);
}

GST_PLUGIN_STATIC_DECLARE(nn);

static void find_group_classes(void)
{
    /* Any element can stand in for the runtime. */
    static const char *const names[] = {"nninfer", "nnconvert", "nnreshape", "nndetect",
                                        "nnattach"};
    GST_PLUGIN_STATIC_REGISTER(nn);
    for (GstNnGroup group = 0; group < GST_NN_N_GROUPS; group++) {
        g_autoptr(GstElementFactory) factory = gst_element_factory_find(names[group]);
        group_classes[group] = g_type_class_ref(gst_element_factory_get_element_type(factory));
    }
}

static void (*target)(const char *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const struct {
        const char *name;
        void (*run)(const char *, size_t);
    } targets[] = {{"weights", weights},
                   {"numbers", numbers},
                   {"dimensions", dimensions},
                   {"strings", strings},
                   {"text", text},
                   {"config", config},
                   {"labels", labels},
                   {"metadata", metadata},
                   {"dictionary", dictionary},
                   {"ctc", ctc},
                   {"textmap", textmap},
                   {"npy", npy},
                   {"pairs", pairs},
                   {"modelinfo", modelinfo},
                   {"ultralytics", ultralytics},
                   {"tflite", tflite},
                   {"calibration", calibration},
                   {"description", description}};
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);
    find_group_classes();
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(g_getenv("NN_FUZZ_TARGET"), targets[i].name) == 0)
            target = targets[i].run;
    g_assert_nonnull(target);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target((const char *)data, size);
    return 0;
}
