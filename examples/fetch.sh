#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Gets a model, a runtime or a test file into the cache, once, and prints its path.
set -euo pipefail
shopt -s inherit_errexit
tools=$(dirname "$(realpath "$0")")
# shellcheck source=gst/tools/cache.sh
source "$tools/cache.sh"
# shellcheck source=gst/tools/catalogue.sh
source "$tools/catalogue.sh"

usage() {
    cat <<END
Usage: ${0##*/} WHAT
Gets it into $cache, once, and prints its path. WHAT is one of:

  NAME               A model's folder or a file, from the catalogue: ssd-mobilenet, for example
  list               Nothing: prints the catalogue's names and licences
  mediapipe          A folder with MediaPipe's models of faces and hands
  litert [CPU]       LiteRT's library, for nntflite. CPU is x86_64 or aarch64
  onnxruntime [CPU]  ONNX Runtime's library, for nnonnx
  runtime            A prefix to build nnonnx with, or nothing if the system has ONNX Runtime
  headers            The same, with no library
  python             A Python with torch, torchvision, timm, transformers and onnx
  config MODEL       The folder of a Hugging Face model, with its JSON files
  weights MODEL      The same, with model.safetensors
  onnx MODEL         The same, with model.onnx and labels.txt

With NN_FETCH_FROM=FOLDER, the catalogue's files that this folder has are copied from it.
END
}

# The CPU that this shell was built for. uname names the kernel's, which is aarch64 also on 32-bit
# Raspberry Pi OS.
own_cpu=${BASH_VERSINFO[5]%%-*}

# unpack_wheel REQUIREMENT CPU FOLDER
unpack_wheel() {
    local name wheel
    name=$(entry_at "pypi:$1:$2")
    [[ $name ]] || die "$1 has wheels for 64-bit systems, x86_64 and aarch64, and none for $2." \
        "Use your system's library, or build one."
    wheel=$(catalogue_file "$name")
    [[ -x /usr/bin/python3 ]] || need_packages python3
    /usr/bin/python3 -m zipfile -e "$wheel" "$3"
    rm "$wheel"
}

litert() {
    local cpu=${1-$own_cpu}
    cached "litert-$cpu" unpack_wheel ai-edge-litert==2.4.1 "$cpu"
    echo "$cache/litert-$cpu/ai_edge_litert/libLiteRt.so"
}

copy_models() {
    # The models are the same in every CPU's wheel.
    unpack_wheel "$1" x86_64 "$2/wheel"
    cp "$2"/wheel/mediapipe/modules/{face,hand,palm}_*/*.tflite "$2"
    rm -r "$2/wheel"
}

mediapipe() {
    cached models-mediapipe copy_models mediapipe==0.10.14
    echo "$cache/models-mediapipe"
}

# conda-forge's library needs a newer libstdc++ than a process on Debian 12 may have loaded already.
# shellcheck disable=SC2120
onnxruntime() {
    local name=onnxruntime-wheel${1+-$1}
    cached "$name" unpack_wheel onnxruntime==1.32.0 "${1-$own_cpu}"
    echo "$cache/$name"/onnxruntime/capi/libonnxruntime.so.*
}

copy_headers() {
    command -v micromamba >/dev/null ||
        die "nnonnx needs ONNX Runtime's headers. Install libonnxruntime-dev (Debian 13 or later)," \
            "or put micromamba on the PATH to have conda-forge's copied to $cache."
    quietly micromamba create -y -c conda-forge --no-deps -p "$2/conda" "$1"
    cp -rL "$2/conda/include" "$2"
    rm -r "$2/conda"
}

headers() {
    cached onnxruntime-headers copy_headers 'onnxruntime-cpp=*=*cpu*'
    echo "$cache/onnxruntime-headers"
}

# link_prefix HEADERS LIBRARY FOLDER
link_prefix() {
    mkdir -p "$3/lib"
    ln -s "$1/include" "$3"
    ln -s "$2" "$3/lib/libonnxruntime.so"
    ln -s "$2" "$3/lib/libonnxruntime.so.1"
}

runtime() {
    local include library
    pkg-config --exists libonnxruntime && return
    include=$(headers)
    library=$(onnxruntime)
    cached onnxruntime-prefix link_prefix "$include" "$library"
    echo "$cache/onnxruntime-prefix"
}

python() {
    local packages=(timm transformers onnx scipy)
    if command -v micromamba >/dev/null; then
        # A tenth of the size of pip's build, which brings CUDA.
        conda_environment python python=3.12 'pytorch=*=cpu_generic*' 'torchvision=*=cpu*' \
            "${packages[@]}"
    else
        python_environment python torch torchvision "${packages[@]}"
    fi
    echo "$cache/python/bin/python"
}

# model NAME STEP...: runs each of these steps of export.py once, and prints the model's folder.
model() {
    local folder=$cache/models/$1 interpreter step
    interpreter=$(python)
    mkdir -p "$folder"
    for step in "${@:2}"; do
        (
            flock 9
            [[ -e $folder/.$step.done ]] ||
                "$interpreter" "$tools/export.py" "$step" "$1" "$folder" >&2
            touch "$folder/.$step.done"
        ) 9>"$folder.lock"
    done
    echo "$folder"
}

[[ $# != 2 || ! $1 =~ ^(litert|onnxruntime)$ || $2 =~ ^[[:alnum:]_]+$ ]] ||
    die "'$2' is no CPU's name: give x86_64 or aarch64"

case "$#:${1-}" in
1:-h | 1:--help) usage ;;
1:list) list_catalogue ;;
1:runtime | 1:headers | [12]:onnxruntime | [12]:litert | 1:mediapipe | 1:python) "$@" ;;
2:config) model "$2" config ;;
2:weights) model "$2" config weights ;;
2:onnx) model "$2" config weights onnx ;;
1:config | 1:weights | 1:onnx) die "give a Hugging Face model after '$1'" ;;
1:*) catalogue_entry "$1" ;;
*) usage >&2 && exit 2 ;;
esac
