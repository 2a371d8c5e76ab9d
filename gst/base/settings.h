/* One whole set of an element's property values. Once shared, it never changes. */
#pragma once

#include <gst/gst.h>

#include "nn/status.h"

#define GST_NN_MAX_PROPERTIES 32

typedef struct {
    GValue values[GST_NN_MAX_PROPERTIES];
    gboolean is_set[GST_NN_MAX_PROPERTIES];

    /* What the element makes of them, such as parsed lists and files. It is made at first need. */
    GMutex lock;
    gpointer loaded;
    GPtrArray *owned;
    NnStatus status;
    NnError error;
    gint references;
} GstNnSettings;

GstNnSettings *gst_nn_settings_new(GParamSpec *const *properties, guint count);
/* The same values, but for those that are set in `changes`. The copy is not yet loaded. */
GstNnSettings *gst_nn_settings_copy(const GstNnSettings *settings, const GstNnSettings *changes);
GstNnSettings *gst_nn_settings_ref(GstNnSettings *settings);
void gst_nn_settings_unref(GstNnSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNnSettings, gst_nn_settings_unref)

/* Frees `data` with the settings, and returns it. */
gpointer gst_nn_settings_own(GstNnSettings *settings, gpointer data, GDestroyNotify destroy);

/* Of a boolean, an int, an enum or a double. */
double gst_nn_settings_number(const GstNnSettings *settings, guint id);

static inline int gst_nn_settings_int(const GstNnSettings *settings, guint id)
{
    return (int)gst_nn_settings_number(settings, id);
}

/* NULL for an empty string too. */
const char *gst_nn_settings_text(const GstNnSettings *settings, guint id);

/* The list lasts as long as the settings. */
NnStatus gst_nn_settings_list(GstNnSettings *settings, guint id, const char *name,
                              const double **values, size_t *count, NnError *error);

/* Property specs. Numbers have the widest range, since GLib drops a value outside it with no more
 * than a log line. The element checks them instead. */
GParamSpec *gst_nn_bool_property(const char *name, const char *help, gboolean initial);
GParamSpec *gst_nn_int_property(const char *name, const char *help, int initial);
GParamSpec *gst_nn_double_property(const char *name, const char *help, double initial);
GParamSpec *gst_nn_text_property(const char *name, const char *help, const char *initial);
GParamSpec *gst_nn_enum_property(const char *name, const char *help, GType type, int initial);
