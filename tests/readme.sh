#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs the README's commands on HEAD, in a Debian 12 root that has only Debian's base system.
# It needs root.
set -euo pipefail
source "$(dirname "$0")/../build-aux/setup.sh"
source "$root/tests/debian-root.sh"

need_debootstrap
cached debian-12-bare make_root bookworm ''
work=$(mktemp -d -p "$cache")
trap 'rm -rf --one-file-system "$work"' EXIT
cp -a "$cache/debian-12-bare/." "$work"
mkdir "$work"/{gst-nn,wheels,files}
git -C "$root" archive HEAD | tar -x -C "$work/gst-nn"

# The root knows nothing of this machine's package index, so its pip finds the wheels in a folder.
for name in $("$fetch" list | grep -oE '(ai_edge_litert|mediapipe)-\S*\.whl'); do
    wheel=$("$fetch" "$name")
    cp "$wheel" "$work/wheels"
done
# gst-nn-fetch copies the first example's model and photo from a folder too.
for name in coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite parrot.jpg; do
    file=$("$fetch" "$name")
    cp "$file" "$work/files"
done
printf '[global]\nno-index = true\nfind-links = /wheels\n' >"$work/etc/pip.conf"

# The first block of commands, but for the tests, and then the line that makes a tensor.
# shellcheck disable=SC2016
sed -n '/^```sh/,/^```$/{/^```$/q; /^```\|^tests/d; p}' "$work/gst-nn/README.md" >"$work/first.sh"
grep -A1 '^gst-launch.*nnconvert' "$work/gst-nn/README.md" >>"$work/first.sh"
in_root "$work" 'cd /gst-nn && NN_FETCH_FROM=/files bash -e /first.sh' >"$work/printed"
grep -q '"label":"bird"' "$work/printed" || die "the first example found no bird"
[[ -s $work/gst-nn/bird.jpg && -s $work/gst-nn/out.npy ]] || die "the README's files weren't made"
echo "ok the first example"
in_root "$work" 'cd /gst-nn && examples/face-mesh.sh && test -s build/face-mesh/astronaut.png'
echo "ok examples/face-mesh.sh"
in_root "$work" 'cd /gst-nn && tests/run.sh' | sed 's/^/# /'
echo "ok tests/run.sh"
