// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/part.h"

const GstNnPartKind *const gst_nn_part_kinds[] = {
    &gst_nn_track_kind,       &gst_nn_zone_kind,
    &gst_nn_rotated_box_kind, &gst_nn_keypoints_kind,
    &gst_nn_text_kind,        &gst_nn_classes_kind,
    &gst_nn_embedding_kind,   &gst_nn_mask_kind,
    &gst_nn_figure_kind,      NULL,
};
