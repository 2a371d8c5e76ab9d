// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/version.h"
#include "gst/elements/elements.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    return gst_nn_base_init(plugin, VERSION) && GST_ELEMENT_REGISTER(nnattach, plugin) &&
           GST_ELEMENT_REGISTER(nnbatch, plugin) && GST_ELEMENT_REGISTER(nnconvert, plugin) &&
           GST_ELEMENT_REGISTER(nnjson, plugin) && GST_ELEMENT_REGISTER(nnlabels, plugin) &&
           GST_ELEMENT_REGISTER(nnpreview, plugin) && GST_ELEMENT_REGISTER(nntextnorm, plugin) &&
           GST_ELEMENT_REGISTER(nnunbatch, plugin) && GST_ELEMENT_REGISTER(nnmux, plugin) &&
           GST_ELEMENT_REGISTER(nnselect, plugin) && GST_ELEMENT_REGISTER(npyenc, plugin) &&
           GST_ELEMENT_REGISTER(nnoperators, plugin) && GST_ELEMENT_REGISTER(nninfer, plugin) &&
           GST_ELEMENT_REGISTER(nntrack, plugin) && GST_ELEMENT_REGISTER(nnzones, plugin) &&
           GST_ELEMENT_REGISTER(nnblur, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nn,
                  "Camera frames to normalized tensors, and the operators around a model",
                  plugin_init, VERSION, "LGPL", PACKAGE, PACKAGE)
