/* GTypes that several plugins, or several elements, need. */
#pragma once

#include <gst/gst.h>

/* As G_DEFINE_TYPE, for a class that each plugin has a copy of: the first to load registers it. */
#define GST_NN_DEFINE_SHARED_TYPE(Name, name, PARENT, flags)                                       \
    GType name##_get_type(void)                                                                    \
    {                                                                                              \
        GType type = g_type_from_name(#Name);                                                      \
        return type ? type                                                                         \
                    : g_type_register_static_simple(                                               \
                          PARENT, #Name, sizeof(Name##Class),                                      \
                          (GClassInitFunc)(GCallback)name##_class_init, sizeof(Name),              \
                          (GInstanceInitFunc)(GCallback)name##_init, flags);                       \
    }

/* The enum of this name, whose values are the positions of `nicks`. The nicks
 * end in NULL, and last for ever. With `none`, -1 has that nick. */
GType gst_nn_enum_type(const char *name, const char *const *nicks, const char *none);

#define GST_NN_TYPE_DTYPE gst_nn_enum_type("GstNnDtype", nn_type_names, NULL)
#define GST_NN_TYPE_LAYOUT gst_nn_enum_type("GstNnLayout", nn_layout_names, NULL)
