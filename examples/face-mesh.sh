#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Draws MediaPipe's 468 points on each face.
source "$(dirname "$0")/common.sh"
take_input astronaut.png "$@"
build_for litert
models=$(gst-nn-fetch mediapipe)

annotate -m "$models/face_detection_short_range.tflite" -m "$models/face_landmark.tflite"
