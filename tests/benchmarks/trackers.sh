#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Scores nntrack beside the trackers of the package `trackers`.
#
#   trackers.sh [quick]             on real paths, with a simulated detector and no pixels
#   trackers.sh video [DETECTOR...] on real video, with real detectors
#
# It uses the build in NN_BUILD, or else in build-tests.
set -euo pipefail
source "$(dirname "$0")/../../build-aux/setup.sh"

# OpenCV's wheel loads these.
need_packages libgl1 libglib2.0-0
python_environment trackers trackers==2.6.1 motmetrics==1.4.0 --no-compile
export PYTHONPATH=$root/tests/conformance OPENBLAS_NUM_THREADS=1
if [[ ${1-} == video ]]; then
    "$fetch" onnxruntime >/dev/null
    "$fetch" litert >/dev/null
    exec "$cache/trackers/bin/python" "$root/tests/benchmarks/trackers_on_video.py" "${@:2}"
fi
"$cache/trackers/bin/python" "$root/tests/benchmarks/beside_trackers.py" "$@"
echo "ok nntrack has the best IDF1"
