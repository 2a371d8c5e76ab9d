#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Times the elements beside their peers, and prints the tables that are named, or all:
#   frames ratios padding views sweep scaling norms channels operators numpy text overlay results
#   hiding heads inference load model tracking pipelines photos mediapipe rapidocr gstreamer
# The last needs root.
# On ARM, `prefetch` times a build without prefetching too. On x86-64, `arm` counts instructions and
# models cycles for emulated ARM CPUs. All of it is also left in build-benchmarks/report.md.
set -euo pipefail
source "$(dirname "$0")/../../build-aux/setup.sh"
source "$root/tests/benchmarks/peers.sh"

wanted() {
    [[ -z $tables || " $tables " == *" $1 "* ]]
}
tables=$*
build=$root/build-benchmarks
options=(-Dbenchmarks=enabled -Dtests=enabled -Dintrospection=disabled)
c_args='' cpp_args='' link_args='' libyuv=none

need_packages "${build_packages[@]}" g++ python3-numpy libpango1.0-dev fonts-dejavu-core
(need_packages libopencv-imgproc-dev) || say "Leaving out OpenCV, which can't be installed."
if (cached peers-native unpack_from_testing "$(dpkg --print-architecture)" '' 'libyuv-dev libyuv0') &&
    libyuv=$(libyuv_version "$cache/peers-native"); then
    c_args="-isystem$cache/peers-native/usr/include"
    libraries=$cache/peers-native/usr/lib/$(gcc -print-multiarch)
    link_args="-L$libraries -Wl,-rpath,$libraries"
else
    say "Debian testing's libyuv can't be had, so the system's is used if there is one."
    libyuv=$(libyuv_version / || echo none)
fi
if (conda_environment onednn onednn); then
    cpp_args=-isystem$cache/onednn/include
    link_args+=" -L$cache/onednn/lib -Wl,-rpath,$cache/onednn/lib"
else
    say "Leaving out oneDNN."
fi
options+=("-Dcpp_args=$cpp_args" "-Dc_link_args=$link_args" "-Dcpp_link_args=$link_args")
if { wanted model || wanted heads || wanted pipelines || wanted photos || wanted rapidocr; } &&
    runtime=$("$fetch" runtime); then
    options+=("-Dcmake_prefix_path=$runtime" -Donnx=enabled)
    if wanted model; then
        NN_MODEL=$("$fetch" onnx timm/resnet18.a1_in1k)
        export NN_MODEL
    fi
fi

# use_build FOLDER [C OPTION]
use_build() {
    configure "$1" "${options[@]}" "-Dc_args=$c_args ${2-}"
    compile "$1"
    export GST_PLUGIN_PATH_1_0=$1/gst:$1/ext GST_REGISTRY_1_0=$1/registry.bin OMP_NUM_THREADS=1
}

print_machine() {
    printf '# gst-nn benchmarks\n\n'
    LC_ALL=C lscpu | grep -E '^(Architecture|Model name|CPU family|Model|CPU max MHz|L2.*|CPU\(s\)):' |
        tr -s ' ' | sed 's/^/- /'
    [[ ! -r /proc/device-tree/model ]] || echo "- Board: $(tr -d '\0' </proc/device-tree/model)"
    echo "- $(gcc --version | sed -n 1p), GStreamer $(pkg-config --modversion gstreamer-1.0), libyuv $libyuv"
    echo "- Source: $(git -C "$root" describe --always --dirty 2>/dev/null || echo unknown)"
}

print_tables() {
    print_machine
    "$build/tests/benchmarks/measure" "$@"
    if wanted numpy; then
        /usr/bin/python3 "$root/tests/benchmarks/beside_numpy.py" "$build/tests/benchmarks/measure"
    fi
    if wanted inference; then
        NN_BUILD=$build PYTHONPATH=$root/tests/conformance /usr/bin/python3 \
            "$root/tests/benchmarks/inference.py" || say "Leaving out nntflite, which needs LiteRT."
    fi
    if wanted load; then
        NN_BUILD=$build PYTHONPATH=$root/tests/conformance /usr/bin/python3 \
            "$root/tests/benchmarks/load.py"
    fi
    if wanted tracking; then
        "$build/tests/benchmarks/tracking-benchmark"
        NN_BUILD=$build "$root/tests/benchmarks/trackers.sh" video
        NN_BUILD=$build "$root/tests/benchmarks/trackers.sh" | grep -v '^ok '
    fi
    if wanted heads; then
        need_packages python3-{opencv,gi,gst-1.0}
        "$fetch" litert >/dev/null
        NN_BUILD=$build PYTHONPATH=$root/tests/conformance /usr/bin/python3 \
            "$root/tests/benchmarks/hidden_heads.py" yolox-nano fastestdet ssd-mobilenet
    fi
    if wanted pipelines; then
        NN_BUILD=$build "$root/tests/benchmarks/whole_pipelines.sh"
    fi
    if wanted photos; then
        NN_BUILD=$build "$root/tests/benchmarks/photos.sh"
    fi
    if wanted mediapipe; then
        "$root/tests/conformance/makers.sh" mediapipe >/dev/null
        "$fetch" litert >/dev/null
        PYTHONPATH=$cache/mediapipe-for-results /usr/bin/python3 \
            "$root/tests/benchmarks/beside_mediapipe.py" "$("$fetch" mediapipe)"
    fi
    if wanted rapidocr; then
        need_packages python3-{gi,gst-1.0,opencv}
        PPOCR=$("$fetch" ppocr) PYTHONPATH=$root/tests/conformance /usr/bin/python3 -B \
            "$root/tests/benchmarks/beside_rapidocr.py" \
            "$("$root/tests/conformance/makers.sh" rapidocr)" "$cache/rapidocr/bin/python"
    fi
    if wanted gstreamer && ((EUID == 0)); then
        "$root/tests/benchmarks/gstreamer.sh"
    elif wanted gstreamer; then
        say "Leaving out GStreamer's own elements, which are timed in a root of Debian testing."
    fi
    if wanted prefetch && [[ $(uname -m) == @(aarch64|arm*) ]]; then
        use_build "$build-no-prefetch" -DNN_NO_PREFETCH
        printf '\n# Without prefetching\n'
        "$build-no-prefetch/tests/benchmarks/measure" frames norms
    fi
    if wanted arm && [[ $(uname -m) == x86_64 ]]; then
        "$root/tests/arm/meter.sh" --peers
    fi
}

use_build "$build"
print_tables "$@" | tee "$build/report.md"
grep -q '^| ' "$build/report.md" || die "no table is called $*: see the top of this file"
echo "ok the report is in $build/report.md"
