#include "gst/base/settings.h"

#include <math.h>

#include "gst/base/numbers.h"

#define FLAGS (G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING | G_PARAM_STATIC_STRINGS)

GstNnSettings *gst_nn_settings_new(GParamSpec *const *properties, guint count)
{
    GstNnSettings *settings = g_new0(GstNnSettings, 1);
    g_mutex_init(&settings->lock);
    settings->owned = g_ptr_array_new();
    settings->references = 1;
    for (guint id = 0; id < count; id++)
        g_param_value_set_default(properties[id],
                                  g_value_init(&settings->values[id], properties[id]->value_type));
    return settings;
}

GstNnSettings *gst_nn_settings_copy(const GstNnSettings *settings, const GstNnSettings *changes)
{
    GstNnSettings *copy = gst_nn_settings_new(NULL, 0);
    for (guint id = 0; id < GST_NN_MAX_PROPERTIES && G_VALUE_TYPE(&settings->values[id]); id++) {
        const GstNnSettings *from = changes->is_set[id] ? changes : settings;
        g_value_copy(&from->values[id],
                     g_value_init(&copy->values[id], G_VALUE_TYPE(&from->values[id])));
        copy->is_set[id] = from->is_set[id];
    }
    return copy;
}

GstNnSettings *gst_nn_settings_ref(GstNnSettings *settings)
{
    g_atomic_int_inc(&settings->references);
    return settings;
}

void gst_nn_settings_unref(GstNnSettings *settings)
{
    if (!g_atomic_int_dec_and_test(&settings->references))
        return;
    for (guint i = settings->owned->len; i > 0; i -= 2)
        ((GDestroyNotify)settings->owned->pdata[i - 1])(settings->owned->pdata[i - 2]);
    g_ptr_array_unref(settings->owned);
    for (guint id = 0; id < GST_NN_MAX_PROPERTIES; id++)
        g_value_unset(&settings->values[id]);
    g_mutex_clear(&settings->lock);
    g_free(settings);
}

gpointer gst_nn_settings_own(GstNnSettings *settings, gpointer data, GDestroyNotify destroy)
{
    if (data) {
        g_ptr_array_add(settings->owned, data);
        g_ptr_array_add(settings->owned, (gpointer)destroy);
    }
    return data;
}

double gst_nn_settings_number(const GstNnSettings *settings, guint id)
{
    const GValue *value = &settings->values[id];
    switch (G_TYPE_FUNDAMENTAL(G_VALUE_TYPE(value))) {
    case G_TYPE_BOOLEAN: return g_value_get_boolean(value);
    case G_TYPE_INT: return g_value_get_int(value);
    case G_TYPE_ENUM: return g_value_get_enum(value);
    default: return g_value_get_double(value);
    }
}

const char *gst_nn_settings_text(const GstNnSettings *settings, guint id)
{
    const char *text = g_value_get_string(&settings->values[id]);
    return text && *text ? text : NULL;
}

NnStatus gst_nn_settings_list(GstNnSettings *settings, guint id, const char *name,
                              const double **values, size_t *count, NnError *error)
{
    double *parsed = NULL;
    NN_TRY(gst_nn_parse_numbers(name, gst_nn_settings_text(settings, id), &parsed, count, error));
    *values = gst_nn_settings_own(settings, parsed, g_free);
    return NN_OK;
}

GParamSpec *gst_nn_bool_property(const char *name, const char *help, gboolean initial)
{
    return g_param_spec_boolean(name, name, help, initial, FLAGS);
}

GParamSpec *gst_nn_int_property(const char *name, const char *help, int initial)
{
    return g_param_spec_int(name, name, help, G_MININT, G_MAXINT, initial, FLAGS);
}

GParamSpec *gst_nn_double_property(const char *name, const char *help, double initial)
{
    return g_param_spec_double(name, name, help, -INFINITY, INFINITY, initial, FLAGS);
}

GParamSpec *gst_nn_text_property(const char *name, const char *help, const char *initial)
{
    return g_param_spec_string(name, name, help, initial, FLAGS);
}

GParamSpec *gst_nn_enum_property(const char *name, const char *help, GType type, int initial)
{
    return g_param_spec_enum(name, name, help, type, initial, FLAGS);
}
