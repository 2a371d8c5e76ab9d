#include "gst/elements/elements.h"
#include "gst/nn/geometry.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    /* Looking the meta up registers it, for apps that use it by name. */
    g_autoptr(GstBuffer) buffer = gst_buffer_new();
    gst_nn_buffer_get_geometry_meta(buffer);

    return GST_ELEMENT_REGISTER(nnattach, plugin) && GST_ELEMENT_REGISTER(nnbatch, plugin) &&
           GST_ELEMENT_REGISTER(nnconvert, plugin) && GST_ELEMENT_REGISTER(nnlabels, plugin) &&
           GST_ELEMENT_REGISTER(nnpreview, plugin) && GST_ELEMENT_REGISTER(nntextnorm, plugin) &&
           GST_ELEMENT_REGISTER(nnunbatch, plugin) && GST_ELEMENT_REGISTER(npyenc, plugin) &&
           GST_ELEMENT_REGISTER(nnoperators, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nn,
                  "Camera frames to normalized tensors, and the operators around a model",
                  plugin_init, VERSION, "LGPL", PACKAGE, PACKAGE)
