// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/model/description_file.h"

#include <string.h>

#include "gst/model/description_paths.h"
#include "gst/model/file.h"

/* A bound on the time that GKeyFile takes, which grows with the square of a file's keys. */
#define MAX_LINES 4096

static const char *const group_names[GST_NN_N_GROUPS] = {[GST_NN_GROUP_MODEL] = "model",
                                                         [GST_NN_GROUP_CONVERT] = "convert",
                                                         [GST_NN_GROUP_RUNTIME] = "runtime",
                                                         [GST_NN_GROUP_DECODE] = "decode",
                                                         [GST_NN_GROUP_ATTACH] = "attach"};

/* Reading. */

static NnStatus load_key_file(const char *text, GKeyFile *file, NnError *error)
{
    g_auto(GStrv) lines = g_strsplit(text, strchr(text, '\n') ? "\n" : "\r", MAX_LINES + 1);
    if (g_strv_length(lines) > MAX_LINES)
        return nn_fail(error, NN_TOO_LARGE, "it is over the limit of %d lines", MAX_LINES);
    /* GKeyFile lacks the INI format's comments that start with a semicolon. */
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) == ';')
            **line = '#';
        else if (**line == '[' && strchr(*line, '#'))
            *strchr(*line, '#') = '\0';
    g_autofree char *joined = g_strjoinv("\n", lines);
    g_autoptr(GError) reason = NULL;
    if (!g_key_file_load_from_data(file, joined, (gsize)-1, G_KEY_FILE_KEEP_TRANSLATIONS, &reason))
        return nn_invalid(error,
                          "%.300s: each line must be a group such as [model], a KEY=VALUE under "
                          "one, or a comment after #",
                          reason->message);
    return NN_OK;
}

/* A value ends at a comment. In double quotes it may hold anything, with C's escapes. */
static char *get_value(GKeyFile *file, const char *group, const char *key)
{
    char *value = g_key_file_get_value(file, group, key, NULL);
    if (!value)
        return NULL;
    char *end = value + (*value == '"');
    while (*value == '"' && *end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    char after_quotes = *end == '"' ? end[1 + strspn(end + 1, " \t")] : '"';
    if (!after_quotes || after_quotes == '#') {
        g_autofree char *quoted = value;
        *end = '\0';
        return g_strcompress(quoted + 1);
    }
    for (end = value; *end; end++)
        if (*end == '#' && (end == value || g_ascii_isspace(end[-1])))
            break;
    *end = '\0';
    return g_strchomp(value);
}

static gboolean is_key(GstNnGroup group, const GParamSpec *property)
{
    /* The group `model` names the model's file, and a description can't name another. */
    return property->owner_type != GST_TYPE_OBJECT && property->owner_type != GST_TYPE_BIN &&
           (property->flags & (G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY)) == G_PARAM_WRITABLE &&
           !g_str_equal(property->name, group == GST_NN_GROUP_MODEL ? "description" : "model");
}

/* A file beside a model may have been downloaded with it, so it must not choose the code that
 * runs. Another project's element may take a library in any property, so the safe ones are listed.
 */
static gboolean may_load_code(GstNnGroup group, const char *name)
{
    static const char *const safe[] = {"outputs",  "constants", "feedback", "n-threads",
                                       "optimize", "precision", NULL};
    return group == GST_NN_GROUP_RUNTIME
               ? !g_strv_contains(safe, name)
               : group == GST_NN_GROUP_MODEL && g_str_equal(name, "element");
}

static GParamSpec *find_key(const GstNnDescription *self, GstNnGroup group, const char *key)
{
    GParamSpec *property = self->classes[group] && g_param_spec_is_valid_name(key)
                               ? g_object_class_find_property(self->classes[group], key)
                               : NULL;
    return property && is_key(group, property) ? property : NULL;
}

static NnStatus refuse_key(const GstNnDescription *self, GstNnGroup group, const char *key,
                           NnError *error)
{
    for (GstNnGroup other = 0; other < GST_NN_N_GROUPS; other++)
        if (find_key(self, other, key))
            return nn_invalid(error, "the key is unknown in this group, and belongs in [%s]",
                              group_names[other]);
    guint count = 0;
    g_autofree GParamSpec **properties =
        g_object_class_list_properties(self->classes[group], &count);
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        if (is_key(group, properties[i]))
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", properties[i]->name);
    return nn_invalid(error, "the key is unknown: this group has %s", keys->str);
}

static NnStatus read_key(GstNnDescription *self, GstNnSource source, GstNnGroup group,
                         const char *key, const char *text, const char *folder, NnError *error)
{
    GParamSpec *property = find_key(self, group, key);
    g_auto(GValue) value = G_VALUE_INIT;
    g_autofree char *resolved = NULL;
    if (!property)
        return refuse_key(self, group, key, error);
    if (gst_nn_description_find(self, group, property->name))
        return nn_invalid(error, "the file gives this key twice");
    NN_TRY(gst_nn_paths_resolve(group, property->name, text, folder, &resolved, error));
    NN_TRY(gst_nn_value_parse(property, resolved, &value, error));
    gst_nn_description_put_value(self, source, group, property->name, &value);
    return NN_OK;
}

static NnStatus read_group(GstNnDescription *self, GKeyFile *file, const char *name,
                           GstNnSource source, const char *folder, NnError *error)
{
    GstNnGroup group = 0;
    while (group < GST_NN_N_GROUPS && !g_str_equal(name, group_names[group]))
        group++;
    if (group == GST_NN_N_GROUPS)
        return nn_invalid(error,
                          "the group [%.100s] is unknown: the groups are model, convert, runtime, "
                          "decode and attach",
                          name);
    g_auto(GStrv) keys = self->classes[group] ? g_key_file_get_keys(file, name, NULL, NULL) : NULL;
    for (char **key = keys; key && *key; key++) {
        g_autofree char *text = get_value(file, name, *key);
        NnError reason;
        if (group == GST_NN_GROUP_MODEL && g_str_equal(*key, "version"))
            continue;
        NnStatus status = read_key(self, source, group, *key, text ? text : "", folder, &reason);
        if (status != NN_OK)
            return nn_fail(error, status, "[%s] %.100s=%.100s: %s", name, *key, text ? text : "",
                           reason.message);
    }
    return NN_OK;
}

NnStatus gst_nn_description_parse(GstNnDescription *self, const char *text, GstNnSource source,
                                  const char *folder, NnError *error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    NN_TRY(load_key_file(text, file, error));
    g_autofree char *version = get_value(file, "model", "version");
    if (version && !g_str_equal(version, G_STRINGIFY(GST_NN_DESCRIPTION_VERSION)))
        return nn_invalid(error, "[model] version=%.40s: gst-nn " VERSION " reads only version %d",
                          version, GST_NN_DESCRIPTION_VERSION);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++)
        NN_TRY(read_group(self, file, *group, source, folder, error));
    gst_nn_description_put_implied(self);
    return NN_OK;
}

/* The user's family outranks the file. It replaces the file's own idea of what kind of model this
 * is, if the file has one, but not a mere adjustment such as a threshold. */
static void yield_to_family(GstNnDescription *file, const char *family)
{
    const char *own = gst_nn_description_word(file, GST_NN_GROUP_MODEL, "family");
    if (!family || g_strcmp0(own, family) == 0)
        return;
    if (own || gst_nn_description_has_recipe(file))
        gst_nn_description_remove_preprocessing(file);
    gst_nn_description_remove(file, GST_NN_GROUP_ATTACH, "task");
    gst_nn_description_remove(file, GST_NN_GROUP_DECODE, "format");
    gst_nn_description_remove(file, GST_NN_GROUP_DECODE, "transposed");
}

static NnStatus check_loads_no_code(const GstNnDescription *file, NnError *error)
{
    for (guint i = 0; i < file->fields->len; i++) {
        const GstNnField *field = file->fields->pdata[i];
        const char *name = field->property->name;
        if (may_load_code(field->group, name))
            return nn_invalid(
                error,
                "[%s] %s may load code, which a file that only lies beside the model "
                "must not do. If you trust the file, set description to it. Otherwise "
                "remove the key, and set %s%s yourself if you need it",
                group_names[field->group], name,
                field->group == GST_NN_GROUP_RUNTIME ? "model::" : "", name);
    }
    return NN_OK;
}

static NnStatus add_file(GstNnDescription *self, const char *path, NnError *error)
{
    g_autofree char *text = NULL, *folder = g_path_get_dirname(path);
    g_autoptr(GstNnDescription) file = gst_nn_description_new(self->classes);
    NN_TRY(gst_nn_read_text(path, &text, error));
    NN_TRY(
        gst_nn_description_parse(file, text, (GstNnSource){GST_NN_FROM_FILE, path}, folder, error));
    if (!gst_nn_description_find(self, GST_NN_GROUP_MODEL, "description"))
        NN_TRY(check_loads_no_code(file, error));
    yield_to_family(file, gst_nn_description_word(self, GST_NN_GROUP_MODEL, "family"));
    gst_nn_description_merge(self, file);
    return NN_OK;
}

NnStatus gst_nn_description_add_file(GstNnDescription *self, const char *path, NnError *error)
{
    return gst_nn_blame_file(add_file(self, path, error), "description", path, error);
}

static const char *find_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++) {
        char before = at > text ? at[-1] : ' ', after = at[strlen(word)];
        if (before == ' ' && !g_ascii_isalnum(after) && after != '-')
            return at;
    }
    return NULL;
}

char *gst_nn_description_blame(const GstNnDescription *self, GstNnGroup group, const char *message)
{
    const GstNnField *blamed = NULL;
    const char *first = NULL;
    for (guint i = 0; i < self->fields->len; i++) {
        const GstNnField *field = self->fields->pdata[i];
        const char *at = field->group == group && field->source.kind == GST_NN_FROM_FILE
                             ? find_word(message, field->property->name)
                             : NULL;
        if (at && (!first || at < first)) {
            first = at;
            blamed = field;
        }
    }
    return blamed ? g_strdup_printf("description \"%s\", key %s: ", blamed->source.name,
                                    blamed->property->name)
                  : NULL;
}

/* Printing. */

G_GNUC_PRINTF(2, 3) static void append_comment(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *comment = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A line break in a tensor's name or in a path would start a key. */
    g_autofree char *valid = g_strdelimit(g_utf8_make_valid(comment, -1), "\r\n\x1b", ' ');
    g_string_append_printf(text, "# %s\n", valid);
}

static void append_tensors(GString *text, const char *role, const GstNnSpec *spec)
{
    for (int i = 0; i < spec->count; i++) {
        const NnTensor *tensor = &spec->tensors[i];
        g_autoptr(GString) shape = g_string_new(NULL);
        for (int axis = 0; axis < tensor->shape.rank; axis++) {
            g_string_append(shape, axis ? "x" : "");
            if (tensor->shape.dims[axis] > 0)
                g_string_append_printf(shape, "%" G_GINT64_FORMAT,
                                       (gint64)tensor->shape.dims[axis]);
            else
                g_string_append_c(shape, '?');
        }
        /* The runtimes give this shape also to a tensor whose model declares none. */
        if (g_str_equal(shape->str, "1"))
            g_string_append(shape, " or undeclared");
        char scale[G_ASCII_DTOSTR_BUF_SIZE];
        if (tensor->quant.scale)
            g_string_append_printf(shape, ", scale %s, zero point %d",
                                   g_ascii_formatd(scale, sizeof scale, "%g", tensor->quant.scale),
                                   tensor->quant.zero_point);
        append_comment(text, "%s \"%s\": %s %s", role, tensor->name ? tensor->name : "",
                       nn_type_name(tensor->type), shape->str);
    }
}

static void append_value(GString *text, const char *value)
{
    if (g_utf8_validate(value, -1, NULL) && !strpbrk(value, "#\r\n") && *value != '"' &&
        !g_ascii_isspace(*value) && !g_ascii_isspace(value[strlen(value) - 1])) {
        g_string_append(text, value);
        return;
    }
    g_autofree char *escaped = g_strescape(value, NULL);
    g_string_append_printf(text, "\"%s\"", escaped);
}

static gboolean is_printed_in(const GstNnField *field, GstNnGroup group)
{
    gboolean has_shorthand = gst_nn_shorthand_group(field->property->name) == field->group;
    return group == (has_shorthand ? GST_NN_GROUP_MODEL : field->group) &&
           field->source.kind != GST_NN_FROM_NNINFER && is_key(group, field->property) &&
           !g_str_equal(field->property->name, "model");
}

static void append_group(GString *text, const GstNnDescription *self, GstNnGroup group,
                         const char *folder, gboolean is_refused)
{
    const char *source = NULL;
    for (guint i = 0; i < self->fields->len; i++) {
        const GstNnField *field = self->fields->pdata[i];
        const char *name = field->property->name;
        g_autofree char *value = gst_nn_value_as_text(&field->value);
        if (!value || !is_printed_in(field, group))
            continue;
        if (!source && group != GST_NN_GROUP_MODEL)
            g_string_append_printf(text, "\n[%s]\n", group_names[group]);
        if (g_strcmp0(source, field->source.name) != 0)
            append_comment(text, "From %s", field->source.name);
        source = field->source.name;
        g_autofree char *relative = gst_nn_paths_relativize(group, name, value, folder);
        if (may_load_code(group, name))
            g_string_append(text, "# Set this yourself, since it may load code: ");
        /* Saved as keys, the values that led to a refusal would outrank a corrected family. */
        else if (is_refused && field->source.kind > GST_NN_FROM_FILE)
            g_string_append(text, "# ");
        g_string_append_printf(text, "%s=", name);
        append_value(text, *relative ? relative : value);
        g_string_append_c(text, '\n');
    }
}

char *gst_nn_description_print(const GstNnDescription *self, const char *refusal)
{
    GString *text = g_string_new(NULL);
    g_autofree char *folder = g_path_get_dirname(self->model_file ? self->model_file : "");
    const NnModelInfo *info = self->metadata ? &self->metadata->info : NULL;
    if (self->model_file)
        append_comment(text, "Model: %s", self->model_file);
    append_tensors(text, "Input", &self->inputs);
    append_tensors(text, "Output", &self->outputs);
    if (self->labels)
        append_comment(text, "Labels: %u, from %s", self->labels->names->len, self->labels->source);
    if (info && info->anchors.count)
        append_comment(text, "Anchors: %zu, from " GST_NN_IN_METADATA, info->anchors.count);
    if (info && info->calibration.count)
        append_comment(text, "Scores: calibrated, from " GST_NN_IN_METADATA);
    if (refusal)
        append_comment(text, "Refused: %s", refusal);
    g_string_append_printf(text, "%s[model]\nversion=%d\n", text->len ? "\n" : "",
                           GST_NN_DESCRIPTION_VERSION);
    for (GstNnGroup group = 0; group < GST_NN_N_GROUPS; group++)
        append_group(text, self, group, folder, refusal != NULL);
    return g_string_free(text, FALSE);
}
