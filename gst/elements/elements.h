// SPDX-License-Identifier: LGPL-2.1-or-later
/* The elements of the plugin `nn`. */
#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE(nnattach);
GST_ELEMENT_REGISTER_DECLARE(nnbatch);
GST_ELEMENT_REGISTER_DECLARE(nnblur);
GST_ELEMENT_REGISTER_DECLARE(nnconvert);
GST_ELEMENT_REGISTER_DECLARE(nninfer);
GST_ELEMENT_REGISTER_DECLARE(nnjson);
GST_ELEMENT_REGISTER_DECLARE(nnlabels);
GST_ELEMENT_REGISTER_DECLARE(nnmux);
GST_ELEMENT_REGISTER_DECLARE(nnpreview);
GST_ELEMENT_REGISTER_DECLARE(nnselect);
GST_ELEMENT_REGISTER_DECLARE(nntextnorm);
GST_ELEMENT_REGISTER_DECLARE(nntrack);
GST_ELEMENT_REGISTER_DECLARE(nnunbatch);
GST_ELEMENT_REGISTER_DECLARE(nnzones);
GST_ELEMENT_REGISTER_DECLARE(npyenc);
/* One for each public entry of the operator table that takes numbers. */
GST_ELEMENT_REGISTER_DECLARE(nnoperators);
