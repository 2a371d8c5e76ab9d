#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Draws MediaPipe's 21 joints on each hand. With no argument, it takes the first camera.
source "$(dirname "$0")/common.sh"
take_input /dev/video0 "$@"
build_for litert
models=$(gst-nn-fetch mediapipe)

annotate -m "$models/palm_detection_full.tflite" -m "$models/hand_landmark_full.tflite"
