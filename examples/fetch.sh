#!/bin/bash
# Puts what the examples and the full tests need into the cache, once, and prints where it is.
#
#   fetch.sh runtime        ONNX Runtime: a prefix for CMAKE_PREFIX_PATH, or nothing if the system has one
#   fetch.sh python         A Python with torch, torchvision, timm, transformers and onnx
#   fetch.sh config NAME    The folder of a Hugging Face model, with its JSON files
#   fetch.sh weights NAME   The same, with model.safetensors
#   fetch.sh onnx NAME      The same, with model.onnx and labels.txt
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gst-nn

fail() {
    echo "$*" >&2
    exit 1
}

# once STAMP COMMAND...: runs the command, with its output as progress, unless it has finished before.
once() {
    local stamp=$1
    shift
    mkdir -p "$(dirname "$stamp")"
    (
        flock 9
        if [ ! -e "$stamp" ]; then
            "$@" >&2
            touch "$stamp"
        fi
    ) 9>"$stamp.lock"
}

conda_forge() {
    local prefix=$1
    shift
    rm -rf "$prefix"
    micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

install_runtime() {
    command -v micromamba >/dev/null ||
        fail "nnonnx needs ONNX Runtime. Install libonnxruntime-dev (Debian 13 or later), or put" \
            "micromamba on the PATH to have conda-forge's onnxruntime-cpp installed in $cache."
    echo "Installing ONNX Runtime in $cache/onnxruntime"
    conda_forge "$cache/onnxruntime" 'onnxruntime-cpp=*=*cpu*'
}

runtime() {
    pkg-config --exists libonnxruntime && return
    once "$cache/onnxruntime.done" install_runtime
    echo "$cache/onnxruntime"
}

install_python() {
    local packages=(timm transformers onnx scipy)
    echo "Installing PyTorch in $cache/python"
    if command -v micromamba >/dev/null; then
        # A tenth of the size of pip's build, which brings CUDA.
        conda_forge "$cache/python" python=3.12 'pytorch=*=cpu_generic*' 'torchvision=*=cpu*' \
            "${packages[@]}"
    else
        python3 -m venv --clear "$cache/python"
        "$cache/python/bin/pip" install torch torchvision "${packages[@]}"
    fi
}

python() {
    once "$cache/python.done" install_python
    echo "$cache/python/bin/python"
}

# model NAME STEP...: takes the model's folder through these steps of export.py.
model() {
    local name=$1 folder=$cache/models/$1 interpreter step
    shift
    interpreter=$(python)
    for step in "$@"; do
        once "$folder/.$step.done" "$interpreter" "$here/export.py" "$step" "$name" "$folder"
    done
    echo "$folder"
}

shopt -s inherit_errexit
case "$#:${1-}" in
1:runtime | 1:python) "$1" ;;
2:config) model "$2" config ;;
2:weights) model "$2" config weights ;;
2:onnx) model "$2" config weights onnx ;;
*) fail "usage: $0 runtime | python | config NAME | weights NAME | onnx NAME" ;;
esac
