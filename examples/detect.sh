#!/bin/bash
# Draws DETR's detections on a photo or a video. The first run downloads and exports the model.
set -euo pipefail
source "$(dirname "$0")/common.sh"

check_arguments "$@"
need_packages "${build_packages[@]}" libpango1.0-dev fonts-dejavu-core
open_input astronaut.png "$@"
runtime=$("$root/examples/fetch.sh" runtime)
model=$("$root/examples/fetch.sh" onnx facebook/detr-resnet-50)
build_plugins -D{onnx,overlay}=enabled "-Dcmake_prefix_path=$runtime"
mkdir -p "$root/build/detect"

result=$root/build/detect/annotated.mkv
encoder=(jpegenc ! matroskamux)
case $kind in
photo)
    result=${result%.*}.png encoder=(pngenc) to_model=(queue)
    ;;
video)
    # DETR takes seconds a frame on a CPU. The frames in between show the latest boxes.
    to_model=(queue ! videorate drop-only=true max-rate=2)
    say "Detecting in two frames of each second"
    ;;
device)
    to_model=(queue leaky=downstream max-size-buffers=1)
    say "Recording: press Ctrl-C to stop"
    ;;
esac

gst-launch-1.0 -q -e "${frames[@]}" ! videoflip video-direction=auto ! tee name=t \
    t. ! "${to_model[@]}" ! nnconvert "config=$(quoted "$model")" ! \
    nnonnx "model=$(quoted "$model/model.onnx")" ! nndetect format=detr threshold=0.8 ! a.tensors \
    t. ! queue max-size-bytes=0 ! \
    nnattach name=a "labels=$(quoted "$model/labels.txt")" max-age=10000000000 ! nnoverlay ! \
    videoconvert ! "${encoder[@]}" ! filesink "location=$(quoted "$result")"
echo "Annotated: $result"
