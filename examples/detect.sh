#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Draws DETR's detections. The first run downloads and exports the model.
source "$(dirname "$0")/common.sh"
take_input astronaut.png "$@"
build_for onnx
model=$(gst-nn-fetch onnx facebook/detr-resnet-50)

# DETR takes seconds a frame on a CPU, so on video it sees one frame of 15.
annotate -m "$model threshold=0.8 interval=15"
