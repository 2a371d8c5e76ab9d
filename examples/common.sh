# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# What the example scripts share: their argument, and building.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../build-aux/setup.sh"

# take_input DEFAULT [ARGUMENT]: sets `input`, and installs what reads it. The default is a device,
# or the name of one of imageio's photos. A wrong argument fails before anything is installed.
take_input() {
    if (($# > 2)) || [[ ${2-} == -h || ${2-} == --help ]]; then
        say "Usage: $0 [${input_kinds-photo, folder, video, device or RTSP address}]"
        exit $(($# > 2 ? 2 : 0))
    fi
    input=${2-$1}
    if (($# == 1)) && [[ $1 != /* ]]; then
        need_packages python3-imageio
        input=/usr/lib/python3/dist-packages/imageio/resources/images/$1
    fi
    [[ -r $input || $input == *://* ]] || die "'$input' is no file or device that can be read"
    [[ ${input,,} =~ \.(jpe?g|png)$|^/dev/ ]] || need_packages gstreamer1.0-{libav,plugins-bad}
}

# build_plugins [MESON OPTION...]: builds, and puts the plugins and the commands on their paths.
# build/env.sh does that for any other shell.
build_plugins() {
    need_packages "${build_packages[@]}"
    say "Building in $root/build"
    configure "$root/build" -Dtests=disabled "$@"
    compile "$root/build"
    # shellcheck disable=SC2016
    printf 'export GST_PLUGIN_PATH=%q GST_REGISTRY=%q PATH=%q:$PATH\n' \
        "$root/build/gst:$root/build/ext" "$root/build/registry.bin" \
        "$root/build/gst/tools:$root/gst/tools" >"$root/build/env.sh"
    # shellcheck source=/dev/null
    source "$root/build/env.sh"
}

# build_for litert | onnx: builds what runs and draws the models of that runtime.
build_for() {
    local options=(-Doverlay=enabled) runtime
    # gstreamer1.0-x gives --show a window.
    need_packages "${build_packages[@]}" libpango1.0-dev fonts-dejavu-core libarchive-dev \
        gstreamer1.0-x python3
    if [[ $1 == onnx ]]; then
        runtime=$("$fetch" runtime)
        options+=(-Donnx=enabled "-Dcmake_prefix_path=$runtime")
    else
        "$fetch" litert >/dev/null
    fi
    build_plugins "${options[@]}"
}

# for_each_line PYTHON: runs that statement on each `line` of JSON. It outlasts a Ctrl-C, to get the
# last ones.
for_each_line() {
    /usr/bin/python3 -uc "
import json, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
for line in map(json.loads, sys.stdin):
    $1"
}

# annotate OPTION...: runs gst-nn on the input, saves the drawn pictures in a folder of the build
# that has the script's name, and prints their paths.
annotate() {
    [[ -f $input || -d $input ]] || say "Recording: press Ctrl-C to stop"
    gst-nn run "$@" --output "$root/build/$(basename "$0" .sh)/" -- "$input" |
        for_each_line 'if "output" in line and not ("pts" in line and line["frame"]):
        print("Annotated:", line["output"])'
}
