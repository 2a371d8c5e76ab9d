#include "gst/elements/attributes.h"

/* The default of an int that has none, which also unsets it again. */
#define UNSET_INT G_MININT

static GParamSpec *property_of(const NnOp *op, const NnAttr *attr)
{
    bool has_default = !attr->optional && !attr->required;
    g_autofree char *type_name = g_strdup_printf("GstNn-%s-%s", op->name, attr->name);
    switch (attr->kind) {
    case NN_ATTR_BOOL: return gst_nn_bool_property(attr->name, attr->help, attr->initial != 0);
    case NN_ATTR_INT:
        return gst_nn_int_property(attr->name, attr->help,
                                   attr->optional ? UNSET_INT : (int)attr->initial);
    case NN_ATTR_DOUBLE: return gst_nn_double_property(attr->name, attr->help, attr->initial);
    case NN_ATTR_CHOICE:
        return gst_nn_enum_property(
            attr->name, attr->help,
            gst_nn_enum_type(type_name, attr->choices, has_default ? NULL : "unset"),
            has_default ? (int)attr->initial : -1);
    default: return gst_nn_text_property(attr->name, attr->help, attr->initial_text);
    }
}

guint gst_nn_attributes_end(const NnOp *op)
{
    int end = 0;
    while (end < nn_op_attr_count(op) && op->attrs[end].kind != NN_ATTR_STATE)
        end++;
    return end;
}

void gst_nn_attributes_add(GstNnTransformClass *klass, const NnOp *op)
{
    for (guint id = 0; id < gst_nn_attributes_end(op); id++)
        gst_nn_transform_add_property(klass, property_of(op, &op->attrs[id]));
}

NnStatus gst_nn_attributes_load(GstNnSettings *settings, const NnOp *op,
                                NnValue attrs[NN_MAX_ATTRS], NnError *error)
{
    nn_op_default_attrs(op, attrs);
    for (guint id = 0; id < gst_nn_attributes_end(op); id++) {
        const NnAttr *attr = &op->attrs[id];
        NnValue *value = &attrs[id];
        value->is_set = settings->is_set[id];
        if (attr->kind == NN_ATTR_TEXT) {
            value->text = gst_nn_settings_text(settings, id);
        } else if (attr->kind == NN_ATTR_LIST || attr->kind == NN_ATTR_INT_LIST) {
            NN_TRY(
                gst_nn_settings_list(settings, id, attr->name, &value->list, &value->count, error));
            value->is_set = value->count > 0;
        } else {
            value->number = gst_nn_settings_number(settings, id);
            if (attr->kind == NN_ATTR_CHOICE ? value->number < 0
                                             : attr->optional && value->number == UNSET_INT)
                value->is_set = false;
        }
        NN_TRY(nn_attr_check(attr, value, error));
    }
    return NN_OK;
}
