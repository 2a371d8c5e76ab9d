#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Times gst-nn run on 200 photos, beside a Python loop with the same runtime and model.
# It uses the build in NN_BUILD, or else in build-tests. The best of NN_ROUNDS, or of 3, counts.
set -euo pipefail
source "$(dirname "$0")/../../build-aux/setup.sh"

build=${NN_BUILD:-$root/build-tests}
need_packages python3-skimage
python_environment pillow pillow==11.3.0 numpy==2.3.2
# The peer imports the wheel that nnonnx's library comes from.
NN_ONNX_LIBRARY=$("$fetch" onnxruntime)
export NN_ONNX_LIBRARY PYTHONPATH=$cache/onnxruntime-wheel OPENBLAS_NUM_THREADS=1
export GST_PLUGIN_PATH_1_0=$build/gst:$build/ext
unset PYTHONDONTWRITEBYTECODE
"$cache/pillow/bin/python" "$root/tests/benchmarks/photos.py" "$build/gst/tools/gst-nn"
