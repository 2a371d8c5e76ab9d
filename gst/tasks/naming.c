// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tasks/naming.h"

#include "gst/base/types.h"
#include "gst/nn/results/object.h"

void gst_nn_naming_add_properties(gpointer element_class, GstNnSchema *schema)
{
    GParamSpec *properties[] = {
        gst_nn_text_property("labels",
                             "A file with the classes' names, a model's folder, or coco or voc; if "
                             "unset, the model's metadata names them, or else they show as numbers",
                             NULL),
        gst_nn_enum_property(
            "labels-format",
            "The label file's format: one label on each line, lines that start with the class "
            "number, JSON, YAML or a TensorFlow label map; auto detects it from the file's name "
            "and text",
            gst_nn_enum_type("GstNnLabelsFormat", gst_nn_labels_format_names, NULL),
            GST_NN_LABELS_AUTO),
        gst_nn_follows_stream(
            gst_nn_int_property("label-offset",
                                "Added to a class to find its label: 1 if the labels start with a "
                                "background that the model lacks, and -1 for the reverse",
                                NULL, 0)),
        gst_nn_bool_property(
            "post-messages",
            "Post the results on the bus; turn it off if the app doesn't read the bus", TRUE),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(element_class, schema, properties[i]);
}

static NnStatus read_labels(GstElement *element, const GstNnSettings *settings, gpointer *content,
                            NnError *error)
{
    return gst_nn_labels_read(gst_nn_settings_text(settings, "labels"),
                              gst_nn_settings_int(settings, "labels-format"),
                              (GstNnLabelFile **)content, error);
}

NnStatus gst_nn_naming_load(GstElement *element, GstNnSettings *settings, GstNnNaming *naming,
                            NnError *error)
{
    static const GstNnFileKind label_file = {
        {"labels", "labels-format"}, read_labels, (GDestroyNotify)gst_nn_labels_unref};
    *naming = (GstNnNaming){
        .path = gst_nn_settings_text(settings, "labels"),
        .offset = gst_nn_settings_int(settings, "label-offset"),
        .has_offset = gst_nn_settings_is_set(settings, "label-offset"),
        .posts_messages = gst_nn_settings_int(settings, "post-messages"),
    };
    return naming->path
               ? gst_nn_settings_read_file(settings, element, &label_file, &naming->labels, error)
               : NN_OK;
}

NnStatus gst_nn_naming_add_metadata(GstNnNaming *naming, const GstNnMetadata *metadata,
                                    NnError *error)
{
    if (naming->labels || !metadata)
        return NN_OK;
    if (*metadata->fault.message)
        return nn_invalid(error,
                          "the names in the model's metadata can't be read, so set labels: %s",
                          metadata->fault.message);
    naming->labels = metadata->labels;
    naming->path = metadata->labels ? metadata->labels->source : NULL;
    return NN_OK;
}

/* Also true of a label map that has no class 0. */
static gboolean starts_with_background(const GstNnLabelFile *labels)
{
    const char *first = gst_nn_labels_get(labels, 0);
    return !first ||
           gst_nn_class_is_background(&(GstNnClass){.label = (char *)first, .number = -1});
}

static gint64 count_surplus(const GstNnNaming *naming, size_t n_classes)
{
    return (gint64)naming->labels->names->len - (gint64)n_classes;
}

guint gst_nn_naming_count_classes(const GstNnNaming *naming)
{
    if (!naming->labels || naming->labels->follows_model)
        return 0;
    /* Unlike "background", TensorFlow's placeholder is never a class of a model that has one. */
    const char *first = gst_nn_labels_get(naming->labels, 0);
    int offset = naming->has_offset ? naming->offset : !first || g_str_equal(first, "???");
    return (guint)CLAMP((gint64)naming->labels->names->len - offset, 0, G_MAXINT);
}

gboolean gst_nn_naming_is_binary(const GstNnNaming *naming, size_t n_scores)
{
    return n_scores == 1 && naming->labels && naming->labels->names->len == 2 && !naming->offset;
}

/* `classes` says what there are `n_classes` of, and where. */
static NnStatus check_count(const GstNnNaming *naming, size_t n_classes, const char *classes,
                            NnError *error)
{
    gint64 surplus = count_surplus(naming, n_classes);
    if (surplus == naming->offset)
        return NN_OK;
    /* One more or less is usually a background class. Any other offset would be a guess. */
    const char *advice =
        surplus == 1 ? "if the first label is a background that the model lacks, set label-offset=1"
        : surplus == -1 && !starts_with_background(naming->labels)
            ? "if the model's class 0 is a background that the labels lack, set label-offset=-1"
        : surplus == 0 ? "they fit with no offset"
                       : "they seem to be another model's";
    g_autofree char *offset =
        naming->offset ? g_strdup_printf(" with label-offset %d", naming->offset) : g_strdup("");
    return nn_invalid(error, "labels \"%s\" has %u labels, which doesn't fit the %zu %s%s: %s",
                      naming->path, naming->labels->names->len, n_classes, classes, offset, advice);
}

NnStatus gst_nn_naming_check_count(const GstNnNaming *naming, size_t n_classes,
                                   const NnShape *shape, NnError *error)
{
    if (!naming->labels || count_surplus(naming, n_classes) == naming->offset ||
        gst_nn_naming_is_binary(naming, n_classes))
        return NN_OK;
    g_autofree char *scores = g_strconcat("scores of shape ", nn_shape_text(shape).text, NULL);
    return check_count(naming, n_classes, scores, error);
}

static NnStatus pick_built_in(GstNnNaming *naming, size_t n_classes, NnError *error)
{
    return gst_nn_labels_for_classes(naming->labels, n_classes, &naming->labels, error);
}

static void skip_surplus_background(GstNnNaming *naming, size_t n_classes)
{
    if (!naming->has_offset && count_surplus(naming, n_classes) == 1 &&
        starts_with_background(naming->labels))
        naming->offset = 1;
}

NnStatus gst_nn_naming_fit_scores(GstNnNaming *naming, size_t n_classes, const NnShape *shape,
                                  NnError *error)
{
    NN_TRY(pick_built_in(naming, n_classes, error));
    return gst_nn_naming_check_count(naming, n_classes, shape, error);
}

static gboolean is_from_model(const GstNnLabelFile *labels)
{
    return g_str_equal(labels->source, GST_NN_IN_METADATA);
}

static NnStatus refuse_background(const GstNnNaming *naming, NnError *error)
{
    return nn_invalid(error,
                      "labels \"%s\" %s, and the model's output doesn't show how many classes it "
                      "has: set label-offset=1 if its class 0 is \"%s\", or label-offset=0 if that "
                      "is its class 1",
                      naming->path,
                      gst_nn_labels_get(naming->labels, 0) ? "starts with a background class"
                                                           : "has no class 0",
                      gst_nn_labels_get(naming->labels, 1) ? gst_nn_labels_get(naming->labels, 1)
                                                           : "the next label");
}

/* A label file may start with a background that its model lacks, as those for Cityscapes and ADE20K
 * do. A model of one class must have it, though, and PASCAL VOC defines it as class 0. */
static gboolean may_have_surplus_background(const GstNnLabelFile *labels)
{
    const GstNnLabelFile *voc = gst_nn_labels_built_in("voc");
    guint n_as_in_voc = 0;
    for (guint i = 0; i < voc->names->len; i++)
        n_as_in_voc += g_strcmp0(gst_nn_labels_get(labels, i), gst_nn_labels_get(voc, i)) == 0;
    /* Its copies spell a few names differently. */
    gboolean is_voc = n_as_in_voc > voc->names->len / 2;
    return starts_with_background(labels) && labels->names->len > 2 && !is_voc;
}

NnStatus gst_nn_naming_fit_map(GstNnNaming *naming, size_t n_classes, const NnShape *shape,
                               NnError *error)
{
    if (!naming->labels)
        return NN_OK;
    NN_TRY(pick_built_in(naming, n_classes, error));
    if (n_classes) {
        skip_surplus_background(naming, n_classes);
        return gst_nn_naming_check_count(naming, n_classes, shape, error);
    }
    return !naming->has_offset && !is_from_model(naming->labels) &&
                   may_have_surplus_background(naming->labels)
               ? refuse_background(naming, error)
               : NN_OK;
}

/* The model's own labels count its classes, unless they may have a background too many. */
static size_t count_named_classes(const GstNnMetadata *metadata)
{
    if (metadata && metadata->info.n_classes)
        return metadata->info.n_classes;
    const GstNnLabelFile *own = metadata ? metadata->labels : NULL;
    return own && is_from_model(own) && !starts_with_background(own) ? own->names->len : 0;
}

NnStatus gst_nn_naming_fit_detector(GstNnNaming *naming, NnClassRange classes,
                                    const GstNnMetadata *metadata, NnError *error)
{
    if (!naming->labels)
        return NN_OK;
    size_t count =
        classes.count || classes.counts_from_one ? classes.count : count_named_classes(metadata);
    /* Only COCO's own numbering starts at 1. */
    NN_TRY(pick_built_in(naming, !count && classes.counts_from_one ? 91 : count, error));
    const GstNnLabelFile *labels = naming->labels;
    if (!naming->has_offset && classes.counts_from_one && !starts_with_background(labels) &&
        (!count || count_surplus(naming, count) == -1))
        naming->offset = -1;
    if (count) {
        skip_surplus_background(naming, count);
        return check_count(naming, count, "classes of this detector", error);
    }
    gboolean is_settled = naming->has_offset || classes.counts_from_one || is_from_model(labels) ||
                          labels == gst_nn_labels_built_in("coco91");
    return !is_settled && starts_with_background(labels) ? refuse_background(naming, error) : NN_OK;
}

NnStatus gst_nn_naming_check_class(const GstNnNaming *naming, int class, NnError *error)
{
    const GstNnLabelFile *labels = naming->labels;
    gint64 index = (gint64) class + naming->offset;
    if (!labels || (index >= 0 && index < labels->names->len))
        return NN_OK;
    /* A file that skips some classes may skip the last ones too. */
    for (guint i = 1; i < labels->names->len && index >= 0; i++)
        if (!gst_nn_labels_get(labels, i))
            return NN_OK;
    return nn_invalid(
        error,
        "the model gives class %d, and labels \"%s\" has %u labels, with label-offset "
        "%d: set labels to this model's own, or classes to those that have a name",
        class, naming->path, labels->names->len, naming->offset);
}

const char *gst_nn_naming_get(const GstNnNaming *naming, int class, char digits[24])
{
    const char *label = gst_nn_labels_get(naming->labels, (gint64) class + naming->offset);
    if (label)
        return label;
    g_snprintf(digits, 24, "%d", class);
    return digits;
}
