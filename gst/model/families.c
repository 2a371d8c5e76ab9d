// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/model/families.h"

#include "gst/model/description_file.h"
#include "gst/model/families/rows.h"

static const struct {
    const char *name, *key_file;
} families[] = {{"auto", ""}, GST_NN_FAMILY_ROWS};

const char *const *gst_nn_family_names(void)
{
    static const char *names[G_N_ELEMENTS(families) + 1];
    static gsize is_filled;
    if (g_once_init_enter(&is_filled)) {
        for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
            names[i] = families[i].name;
        g_once_init_leave(&is_filled, TRUE);
    }
    return names;
}

/* A free batch counts as 1. */
static gboolean has_first_output(const GstNnSpec *outputs, NnShape wanted)
{
    NnShape shape = outputs->tensors[0].shape;
    shape.dims[0] = MAX(shape.dims[0], 1);
    return nn_shape_equal(&shape, &wanted);
}

/* The face mesh in MediaPipe's .task bundle, with 478 points of three values. */
static gboolean has_iris_landmarks(const GstNnSpec *outputs)
{
    return outputs->count > 1 && has_first_output(outputs, (NnShape){4, {1, 1, 1, 1434}});
}

static gboolean has_yunet_names(const GstNnSpec *outputs)
{
    gboolean all_match = outputs->count == 12;
    for (int i = 0; i < outputs->count && all_match; i++)
        all_match = outputs->tensors[i].name &&
                    g_regex_match_simple("^(cls|obj|bbox|kps)_(8|16|32)$", outputs->tensors[i].name,
                                         G_REGEX_RAW, 0);
    return all_match;
}

const char *gst_nn_family_recognize(const char *title, const GstNnSpec *outputs)
{
    static const struct {
        const char *title, *family;
    } titles[] = {
        {"Short Range Face Detection", "blazeface"}, {"Full Range Face Detection", "blazeface"},
        {"Face landmarks detection", "face-mesh"},   {"Multi Hand Detection", "palm"},
        {"HandLandmarkDetector", "hand-landmarks"},
    };
    /* MediaPipe's body detector has the title of its full-range face detector. */
    if (outputs->count == 2 && has_first_output(outputs, (NnShape){3, {1, 2254, 12}}))
        return "pose-detector";
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (g_str_equal(title, titles[i].title))
            return titles[i].family;
    return has_iris_landmarks(outputs) ? "face-mesh" : has_yunet_names(outputs) ? "yunet" : NULL;
}

static gboolean is_oblong(const GstNnDescription *description, NnSides size)
{
    NnTensor input = description->inputs.tensors[0];
    if (!gst_nn_description_has_fixed_size(description))
        return size.width != size.height;
    input.shape.dims[0] = MAX(input.shape.dims[0], 1);
    if (nn_tensor_as_pictures(&input, 0, NULL) != NN_OK)
        return FALSE;
    return input.shape.dims[2] != input.shape.dims[input.layout == NN_NCHW ? 3 : 1];
}

/* Older recognizers are 32 pixels high. Another detector's objects, such as plates, are there
 * whether or not they can be read. */
static void adapt_recognizer(GstNnDescription *family, const GstNnDescription *description)
{
    const NnShape *input = &description->inputs.tensors[0].shape;
    const char *type = gst_nn_description_word(description, GST_NN_GROUP_CONVERT, "region-type");
    if (input->rank == 4 && input->dims[input->dims[3] == 1 || input->dims[3] == 3 ? 1 : 2] > 0)
        gst_nn_description_remove(family, GST_NN_GROUP_CONVERT, "height");
    if (type && !g_str_equal(type, "text"))
        gst_nn_description_remove(family, GST_NN_GROUP_ATTACH, "remove-rejected");
}

/* The variants that only the model's shapes tell apart, which a key file can't express. */
static void adapt_to_model(GstNnDescription *family, const char *name, GstNnSource source,
                           NnSides size, const GstNnDescription *description)
{
    if (gst_nn_description_has_fixed_size(description)) {
        gst_nn_description_remove(family, GST_NN_GROUP_CONVERT, "width");
        gst_nn_description_remove(family, GST_NN_GROUP_CONVERT, "height");
    }
    if (g_str_equal(name, "ppocr-rec"))
        adapt_recognizer(family, description);
    if (g_str_equal(name, "yolo-classify") && is_oblong(description, size)) {
        gst_nn_description_remove(family, GST_NN_GROUP_CONVERT, "fit");
        gst_nn_description_put_word(family, source, GST_NN_GROUP_CONVERT, "fit", "stretch");
    }
    if (g_str_equal(name, "face-mesh") && has_iris_landmarks(&description->outputs)) {
        gst_nn_description_remove(family, GST_NN_GROUP_DECODE, "keypoints");
        gst_nn_description_put_number(family, source, GST_NN_GROUP_DECODE, "keypoints", 478);
    }
}

NnStatus gst_nn_family_describe(const char *name, GstNnSource source, NnSides size,
                                GstNnDescription *description, NnError *error)
{
    g_autoptr(GstNnDescription) family = gst_nn_description_new(description->classes);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_equal(families[i].name, name))
            NN_TRY(gst_nn_description_parse(family, families[i].key_file, source, ".", error));
    adapt_to_model(family, name, source, size, description);
    gst_nn_description_merge(description, family);
    return NN_OK;
}
