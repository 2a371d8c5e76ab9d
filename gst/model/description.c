// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/model/description.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    GstNnGroup group;
} shorthands[] = {
    {"task", GST_NN_GROUP_ATTACH},          {"activation", GST_NN_GROUP_ATTACH},
    {"labels", GST_NN_GROUP_ATTACH},        {"classes", GST_NN_GROUP_ATTACH},
    {"post-messages", GST_NN_GROUP_ATTACH}, {"format", GST_NN_GROUP_DECODE},
    {"threshold", GST_NN_GROUP_DECODE},     {"interval", GST_NN_GROUP_CONVERT},
    {"tiles", GST_NN_GROUP_CONVERT},        {"regions", GST_NN_GROUP_CONVERT},
    {"region-type", GST_NN_GROUP_CONVERT},  {"dictionary", GST_NN_GROUP_ATTACH},
};

/* The properties of nnconvert that a recipe or a config stands for. */
static const char *const preprocessing[] = {
    "recipe",     "config", "fit",       "crop-fraction", "size-multiple", "enlarge", "pad-value",
    "pad-align",  "method", "antialias", "color",         "pixel-scale",   "mean",    "std",
    "half-pixel", NULL};

/* Fields that only make sense with the value that their own source gives another field. */
static const struct {
    GstNnGroup group;
    const char *name, *dependents[9];
} dependencies[] = {
    {GST_NN_GROUP_ATTACH, "labels", {"labels-format", "label-offset"}},
    {GST_NN_GROUP_DECODE, "format", {"transposed"}},
    {GST_NN_GROUP_CONVERT, "fit", {"size-multiple"}},
    {GST_NN_GROUP_CONVERT, "region-align", {"align-axis", "align-points", "region-shift"}},
    {GST_NN_GROUP_CONVERT,
     "regions",
     {"region-type", "region-margin", "region-square", "region-align", "align-axis", "align-points",
      "region-shift", "border"}},
};

static void free_field(gpointer data)
{
    GstNnField *field = data;
    g_value_unset(&field->value);
    g_free((char *)field->source.name);
    g_free(field);
}

GstNnDescription *gst_nn_description_new(GObjectClass *const classes[GST_NN_N_GROUPS])
{
    GstNnDescription *self = g_new0(GstNnDescription, 1);
    memcpy(self->classes, classes, sizeof self->classes);
    self->fields = g_ptr_array_new_with_free_func(free_field);
    return self;
}

void gst_nn_description_free(GstNnDescription *self)
{
    g_ptr_array_unref(self->fields);
    g_free(self->model_file);
    gst_nn_metadata_unref(self->metadata);
    g_clear_pointer(&self->labels, gst_nn_labels_unref);
    g_free(self);
}

GstNnGroup gst_nn_shorthand_group(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++)
        if (g_str_equal(shorthands[i].name, name))
            return shorthands[i].group;
    return GST_NN_GROUP_MODEL;
}

static GstNnGroup owning_group(GstNnGroup group, const char *name)
{
    return group == GST_NN_GROUP_MODEL ? gst_nn_shorthand_group(name) : group;
}

GstNnField *gst_nn_description_find(const GstNnDescription *self, GstNnGroup group,
                                    const char *name)
{
    group = owning_group(group, name);
    for (guint i = 0; i < self->fields->len; i++) {
        GstNnField *field = self->fields->pdata[i];
        if (field->group == group && g_str_equal(field->property->name, name))
            return field;
    }
    return NULL;
}

static const char *word_of(const GValue *value)
{
    if (G_VALUE_HOLDS_STRING(value))
        return g_value_get_string(value);
    if (!G_VALUE_HOLDS_ENUM(value))
        return NULL;
    const GEnumValue *choice =
        g_enum_get_value(g_type_class_peek(G_VALUE_TYPE(value)), g_value_get_enum(value));
    return choice ? choice->value_nick : NULL;
}

const char *gst_nn_description_word(const GstNnDescription *self, GstNnGroup group,
                                    const char *name)
{
    const GstNnField *field = gst_nn_description_find(self, group, name);
    return field ? word_of(&field->value) : NULL;
}

gboolean gst_nn_description_is(const GstNnDescription *self, GstNnGroup group, const char *name,
                               const char *word)
{
    return g_strcmp0(gst_nn_description_word(self, group, name), word) == 0;
}

static GParamSpec *find_property(const GstNnDescription *self, GstNnGroup group, const char *name)
{
    return g_object_class_find_property(self->classes[owning_group(group, name)], name);
}

void gst_nn_description_put_value(GstNnDescription *self, GstNnSource source, GstNnGroup group,
                                  const char *name, const GValue *value)
{
    GParamSpec *property = find_property(self, group, name);
    const char *word = word_of(value);
    g_return_if_fail(property);
    if (gst_nn_description_find(self, group, name) ||
        (G_VALUE_HOLDS_STRING(value) && !(word && *word)) ||
        (G_VALUE_HOLDS_ENUM(value) && group == GST_NN_GROUP_MODEL && g_strcmp0(word, "auto") == 0))
        return;
    GstNnField *field = g_new(GstNnField, 1);
    *field = (GstNnField){.group = owning_group(group, name),
                          .property = property,
                          .source = {source.kind, g_strdup(source.name)},
                          .is_applied = source.kind == GST_NN_FROM_CHILD};
    g_value_init(&field->value, property->value_type);
    /* A shorthand's enum has the child's nicks under other numbers. */
    if (G_IS_PARAM_SPEC_ENUM(property) && word)
        gst_value_deserialize(&field->value, word);
    else
        g_value_transform(value, &field->value);
    g_ptr_array_add(self->fields, field);
}

void gst_nn_description_put_word(GstNnDescription *self, GstNnSource source, GstNnGroup group,
                                 const char *name, const char *word)
{
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_set_string(g_value_init(&value, G_TYPE_STRING), word);
    gst_nn_description_put_value(self, source, group, name, &value);
}

void gst_nn_description_put_number(GstNnDescription *self, GstNnSource source, GstNnGroup group,
                                   const char *name, double number)
{
    g_auto(GValue) value = G_VALUE_INIT;
    if (G_IS_PARAM_SPEC_BOOLEAN(find_property(self, group, name)))
        g_value_set_boolean(g_value_init(&value, G_TYPE_BOOLEAN), number != 0);
    else
        g_value_set_double(g_value_init(&value, G_TYPE_DOUBLE), number);
    gst_nn_description_put_value(self, source, group, name, &value);
}

void gst_nn_description_remove(GstNnDescription *self, GstNnGroup group, const char *name)
{
    g_ptr_array_remove(self->fields, gst_nn_description_find(self, group, name));
}

static GstNnSource source_of_implied(const GstNnField *field)
{
    return (GstNnSource){MAX(field->source.kind, GST_NN_FROM_USER), field->source.name};
}

void gst_nn_description_put_implied(GstNnDescription *self)
{
    const GstNnField *format = gst_nn_description_find(self, GST_NN_GROUP_DECODE, "format");
    const GstNnField *type = gst_nn_description_find(self, GST_NN_GROUP_CONVERT, "region-type");
    if (format)
        gst_nn_description_put_word(self, source_of_implied(format), GST_NN_GROUP_ATTACH, "task",
                                    "detect");
    if (type)
        gst_nn_description_put_number(self, source_of_implied(type), GST_NN_GROUP_CONVERT,
                                      "regions", TRUE);
}

static gboolean overrides(const GstNnDescription *self, const GstNnDescription *lower,
                          GstNnGroup group, const char *name)
{
    const GstNnField *ours = gst_nn_description_find(self, group, name);
    const GstNnField *theirs = gst_nn_description_find(lower, group, name);
    return ours && theirs && g_param_values_cmp(ours->property, &ours->value, &theirs->value) != 0;
}

static gboolean is_superseded(const GstNnDescription *self, const GstNnDescription *lower,
                              const GstNnField *field)
{
    const char *name = field->property->name;
    for (size_t i = 0; i < G_N_ELEMENTS(dependencies); i++)
        if (field->group == dependencies[i].group &&
            g_strv_contains(dependencies[i].dependents, name) &&
            overrides(self, lower, field->group, dependencies[i].name))
            return TRUE;
    if (field->group == GST_NN_GROUP_ATTACH && g_str_equal(name, "label-offset"))
        return gst_nn_description_has_labels(lower) &&
               gst_nn_description_find(self, GST_NN_GROUP_MODEL, "label-names");
    if (g_str_equal(name, "labels") || g_str_equal(name, "label-names"))
        return field->group != GST_NN_GROUP_RUNTIME && gst_nn_description_has_labels(self);
    return field->group == GST_NN_GROUP_CONVERT && g_strv_contains(preprocessing, name) &&
           gst_nn_description_has_recipe(self);
}

void gst_nn_description_merge(GstNnDescription *self, const GstNnDescription *lower)
{
    /* All are judged before any is added, so that a source doesn't supersede itself. */
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();
    for (guint i = 0; i < lower->fields->len; i++)
        if (!is_superseded(self, lower, lower->fields->pdata[i]))
            g_ptr_array_add(accepted, lower->fields->pdata[i]);
    for (guint i = 0; i < accepted->len; i++) {
        const GstNnField *field = accepted->pdata[i];
        gst_nn_description_put_value(self, field->source, field->group, field->property->name,
                                     &field->value);
    }
}

gboolean gst_nn_description_has_recipe(const GstNnDescription *self)
{
    return gst_nn_description_find(self, GST_NN_GROUP_CONVERT, "recipe") ||
           gst_nn_description_find(self, GST_NN_GROUP_CONVERT, "config");
}

void gst_nn_description_remove_preprocessing(GstNnDescription *self)
{
    for (const char *const *name = preprocessing; *name; name++)
        gst_nn_description_remove(self, GST_NN_GROUP_CONVERT, *name);
}

gboolean gst_nn_description_has_labels(const GstNnDescription *self)
{
    return self->labels || gst_nn_description_find(self, GST_NN_GROUP_ATTACH, "labels") ||
           gst_nn_description_find(self, GST_NN_GROUP_MODEL, "label-names");
}

gboolean gst_nn_description_has_fixed_size(const GstNnDescription *self)
{
    const NnShape *shape = &self->inputs.tensors[0].shape;
    gboolean is_fixed = shape->rank > 0;
    for (int axis = 1; axis < shape->rank; axis++)
        is_fixed &= shape->dims[axis] > 0;
    return is_fixed;
}

static NnStatus parse_choice(const GEnumClass *choices, const char *text, GValue *value,
                             NnError *error)
{
    g_autoptr(GString) nicks = g_string_new(NULL);
    for (guint i = 0; i < choices->n_values; i++) {
        if (g_str_equal(text, choices->values[i].value_nick)) {
            g_value_set_enum(value, choices->values[i].value);
            return NN_OK;
        }
        g_string_append_printf(nicks, "%s%s", i ? ", " : "", choices->values[i].value_nick);
    }
    return nn_invalid(error, "it must be one of %s", nicks->str);
}

/* GStreamer's own parser would read 010 as octal, and wrap a number that is out of range. */
static NnStatus parse_integer(const char *text, GValue *value, NnError *error)
{
    gboolean is_signed = G_VALUE_HOLDS_INT(value);
    gint64 number = 0;
    guint64 count = 0;
    if (is_signed ? !g_ascii_string_to_signed(text, 10, G_MININT, G_MAXINT, &number, NULL)
                  : !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &count, NULL))
        return nn_invalid(error, "it must be a whole number%s",
                          is_signed ? " that fits in 32 bits" : ", 0 or more");
    if (is_signed)
        g_value_set_int(value, (int)number);
    else
        g_value_set_uint64(value, count);
    return NN_OK;
}

NnStatus gst_nn_value_parse(GParamSpec *property, const char *text, GValue *value, NnError *error)
{
    g_value_init(value, property->value_type);
    if (G_VALUE_HOLDS_STRING(value))
        g_value_set_string(value, text);
    else if (G_IS_PARAM_SPEC_ENUM(property))
        NN_TRY(parse_choice(G_PARAM_SPEC_ENUM(property)->enum_class, text, value, error));
    else if (G_VALUE_HOLDS_INT(value) || G_VALUE_HOLDS_UINT64(value))
        NN_TRY(parse_integer(text, value, error));
    else if (!*text || !gst_value_deserialize(value, text) ||
             (G_VALUE_HOLDS_DOUBLE(value) && isnan(g_value_get_double(value))))
        return nn_invalid(error, "it must be %s",
                          G_VALUE_HOLDS_BOOLEAN(value)  ? "true or false"
                          : G_VALUE_HOLDS_DOUBLE(value) ? "a number, such as 0.5"
                                                        : G_VALUE_TYPE_NAME(value));
    return g_param_value_validate(property, value)
               ? nn_invalid(error, "it is outside the property's range")
               : NN_OK;
}

char *gst_nn_value_as_text(const GValue *value)
{
    if (G_VALUE_HOLDS_STRING(value) || G_VALUE_HOLDS_ENUM(value))
        return word_of(value) && *word_of(value) ? g_strdup(word_of(value)) : NULL;
    if (!G_VALUE_HOLDS_DOUBLE(value))
        return gst_value_serialize(value);
    /* 0.7, rather than 0.69999999999999996. */
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double number = g_value_get_double(value);
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", number), NULL) != number)
        g_ascii_dtostr(text, sizeof text, number);
    return g_strdup(text);
}
