#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Builds the packages for Debian 13, and runs a face mesh, an ONNX model and a plate reader from the
# arm64 ones under qemu. Nothing comes from the source or the build: even LiteRT is got by the
# packaged script.
set -euo pipefail
source "$(dirname "$0")/../build-aux/setup.sh"
source "$root/tests/arm/cross.sh"
source "$root/tests/arm/trixie.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset "${!GST_@}" "${!NN_@}"
need_packages python3-{imageio,onnx,pil} fonts-dejavu-core
"$root/.ci/package" 13 "$@" >/dev/null
use_trixie arm64
for package in "$root"/build-packages/debian-13/*_arm64.deb; do
    dpkg-deb -x "$package" "$work"
    # Debian 13 must have each package that it names.
    for name in $(dpkg-deb -f "$package" Depends | sed 's/([^)]*)//g; s/,/ /g'); do
        [[ $name == gstreamer1.0-nn ]] || grep -q "^$name " "$sysroot/versions" ||
            die "${package##*/} needs $name, which Debian 13's root lacks"
    done
done
cd "$work"
use_cpu cortex-a53
export GST_PLUGIN_PATH_1_0=$work/usr/lib/$triplet/gstreamer-1.0 GST_REGISTRY_1_0=$work/registry.bin

# results ELEMENT...
results() {
    "$qemu" "$sysroot/usr/bin/gst-launch-1.0" -q filesrc \
        location=/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png ! pngdec ! \
        "$@" ! nnoverlay ! nnjson ! fdsink
}

fetch=$work$(readlink usr/bin/gst-nn-fetch)
models=$("$fetch" mediapipe)
mesh=(nninfer "model=$models/face_detection_short_range.tflite" ! nntrack
    ! nninfer "model=$models/face_landmark.tflite")
error=$(XDG_CACHE_HOME=$work/empty results "${mesh[@]}" 2>&1) && die "it ran with no runtime"
[[ $error == *'gst-nn-fetch litert'* ]] || die "the error doesn't name the script: $error"
"$fetch" litert aarch64 >/dev/null
results "${mesh[@]}" | /usr/bin/python3 -c 'import json, math, sys
(face,) = json.load(sys.stdin)["objects"]
assert len(face["keypoints"]) == 468 and math.dist(face["keypoints"][1][:2], (224, 131)) < 2'
echo "ok the face mesh, from the Debian 13 arm64 packages"

/usr/bin/python3 -c 'import onnx, onnx.parser
onnx.save(onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 14]>
    g (float[1,3,8,8] x) => (float[1,3] y) { y = ReduceMean<axes=[2,3], keepdims=0>(x) }"""), "m.onnx")'
classify() {
    results nninfer model=m.onnx family=mobilenet 2>&1
}
[[ $(QEMU_CPU=cortex-a76 classify) == *'"classes":[{"label":"0"'* ]] || die "no class came out"
echo "ok an ONNX model, on Debian 13's own runtime"
[[ $(classify) == *'gst-nn-fetch onnxruntime'* ]] || die "a Cortex-A53 got no advice"
library=$("$fetch" onnxruntime aarch64)
[[ $(NN_ONNX_LIBRARY=$library classify) == *'"classes":[{"label":"0"'* ]] || die "the advice fails"
echo "ok the same on a Cortex-A53, with its makers' runtime"

# The plate lies on its side, as a phone would save it.
/usr/bin/python3 -c 'from PIL import Image, ImageDraw, ImageFont
plate, exif = Image.new("RGB", (320, 160), "gray"), Image.Exif()
draw = ImageDraw.Draw(plate)
draw.rectangle((20, 45, 300, 115), "white", "black", 3)
draw.text((160, 80), "KX47 RTB", "black", ImageFont.truetype("DejaVuSans-Bold.ttf", 44), "mm")
exif[0x0112] = 6
plate.transpose(Image.Transpose.ROTATE_90).save("a plate.jpg", exif=exif, quality=95)'
models=$("$fetch" ppocr)
# The detector would otherwise enlarge the picture, which takes 20 times as long.
QEMU_CPU=cortex-a76 "$qemu" usr/bin/gst-nn run -m "$models/det.onnx convert::width=320 convert::height=160" \
    -m "$models/rec.onnx" 'a plate.jpg' --output read.png | /usr/bin/python3 -c 'import json, sys
line = json.load(sys.stdin)
assert line["file"] == "a plate.jpg" and [each["text"] for each in line["objects"]] == ["KX47 RTB"], line'
[[ -s read.png && -s usr/share/man/man1/gst-nn.1.gz ]] || die "the picture or the man page is missing"
echo "ok gst-nn run reads a plate"
