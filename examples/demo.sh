#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Builds the plugin, turns a frame into a normalized tensor, and saves it as a picture and a .npy.
# It runs no model, so it is a launch line, and doesn't use gst-nn run.
source "$(dirname "$0")/common.sh"

# quoted TEXT: as one value in a launch line.
quoted() {
    local text=${1//\\/\\\\}
    printf '"%s"' "${text//\"/\\\"}"
}

input_kinds='photo, video or device' take_input chelsea.png "$@"
[[ -f $input || -c $input ]] || die "give a photo, a video or a device"
# shellcheck disable=SC2119
build_plugins
if [[ -c $input ]]; then
    frames=(v4l2src "device=$(quoted "$input")")
    # decodebin hides a camera's modes, so a fast one is asked for here, if it has any.
    fast='video/x-raw,framerate=[25/1,60/1];image/jpeg,framerate=[25/1,60/1]'
    ! timeout 10 gst-launch-1.0 -q "${frames[@]}" num-buffers=1 ! "$fast" ! fakesink &>/dev/null ||
        frames+=(! "$fast")
else
    frames=(filesrc "location=$(quoted "$input")")
    case $(gst-typefind-1.0 /dev/stdin <"$input" 2>&1 || true) in
    *' - image/jpeg'*)
        # Before GStreamer 1.24, only jpegparse reads a photo's EXIF orientation.
        frames+=(! jpegparse)
        need_packages gstreamer1.0-plugins-bad
        ;;
    *' - image/'* | *' - video/'* | */ogg* | */mxf* | */x-3gp*) ;;
    *) die "'$input' is no photo or video that GStreamer knows" ;;
    esac
fi
results=$root/build/demo
rm -rf "$results"
mkdir "$results"

# multifilesink takes a pattern, and writes each frame over the last. The 30th is kept, since a
# camera's exposure has settled by then.
pattern=${results//%/%%}
GST_DEBUG=nnconvert:4 GST_DEBUG_NO_COLOR=1 GST_DEBUG_FILE=$results/log gst-launch-1.0 -q \
    "${frames[@]}" ! decodebin ! videoconvert ! identity eos-after=31 ! \
    nnconvert recipe=imagenet video-direction=auto ! nnlayernorm axis=1 ! tee name=t \
    t. ! queue ! npyenc ! multifilesink "location=$(quoted "$pattern/tensor.npy")" \
    t. ! queue ! nnpreview ! pngenc ! multifilesink "location=$(quoted "$pattern/tensor.png")"

sed -nE '$s/.*> (\w+ \w+) with .* to (.*), on instruction set (\w+)/Frame:           \1\
Tensor:          \2\
Instruction set: \3/p' "$results/log"
echo "Picture:         $results/tensor.png"
echo "NumPy file:      $results/tensor.npy"
