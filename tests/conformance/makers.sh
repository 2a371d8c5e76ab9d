#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Has a project's own code make test models and say what they find in a picture, once, and prints
# the folder with both.
#
#   makers.sh ultralytics | transformers | mediapipe | mediapipe_landmarks | mediapipe_cut
#             | mediapipe_detector | mediapipe_bodies | opencv | rapidocr
set -euo pipefail
shopt -s inherit_errexit
source "$(dirname "$0")/../../build-aux/setup.sh"

# add_packages PYTHON PACKAGE... FOLDER: what they depend on is in that Python already.
add_packages() {
    quietly "$1" -m pip install --no-deps --no-compile --target "${!#}" "${@:2:$#-2}"
}

# ask PYTHON SCRIPT HASH FOLDER
ask() {
    mkdir "$4"
    (cd "$4" && quietly "$1" "$2")
}

case ${1-} in
ultralytics | transformers)
    python=$("$fetch" python)
    packages=(ultralytics==8.4.190 opencv-python-headless psutil)
    [[ $1 == ultralytics ]] || packages=()
    export YOLO_OFFLINE=true YOLO_AUTOINSTALL=false YOLO_CONFIG_DIR=$cache HF_HUB_OFFLINE=1
    ;;
mediapipe | mediapipe_landmarks | mediapipe_cut | mediapipe_detector | mediapipe_bodies)
    need_packages python3-{pip,numpy,opencv,matplotlib,pil}
    python=/usr/bin/python3
    packages=(mediapipe==0.10.14 'protobuf>=4.25.3,<5' absl-py attrs flatbuffers pycocotools)
    if [[ $1 == mediapipe_bodies ]]; then
        PEOPLE=$("$fetch" one-by-one-person-detection.mp4)
        FOOTBALLER=$("$fetch" messi5.jpg)
        export PEOPLE FOOTBALLER
    fi
    ;;
opencv)
    need_packages python3-imageio
    python=$("$fetch" python)
    packages=(opencv-python-headless==5.1.0.95)
    YUNET=$("$fetch" yunet_n_dynamic.onnx)
    export YUNET
    ;;
rapidocr)
    need_packages fonts-dejavu-core
    python_environment rapidocr rapidocr==3.10.0 onnxruntime==1.32.0
    python=$cache/rapidocr/bin/python
    packages=()
    PPOCR=$("$fetch" ppocr)
    PHOTOS=$(for n in {1..6}; do "$fetch" "scenetext0$n.jpg"; done)
    export PPOCR PHOTOS
    ;;
*) die "give one of: ultralytics, transformers, mediapipe, mediapipe_landmarks, mediapipe_cut," \
    "mediapipe_detector, mediapipe_bodies, opencv, rapidocr" ;;
esac
script=$root/tests/conformance/by_$1.py
((${#packages[@]} == 0)) || cached "${1%_*}-for-results" add_packages "$python" "${packages[@]}"
export PYTHONPATH=$cache/${1%_*}-for-results
cached "$1-answers" ask "$python" "$script" "$(sha256sum <"$script")"
echo "$cache/$1-answers"
