#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Prints ResNet-18's three best labels for each frame. The first run downloads and exports the model.
source "$(dirname "$0")/common.sh"
take_input chelsea.png "$@"
build_for onnx
model=$(gst-nn-fetch onnx timm/resnet18.a1_in1k)

gst-nn run -m "$model attach::top-k=3" -- "$input" |
    for_each_line 'for best in line.get("classes", []): print(best["label"], best["score"], sep="\t")'
