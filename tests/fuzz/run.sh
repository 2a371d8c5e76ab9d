#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Fuzzes each of our parsers from a fixed seed: run.sh [SECONDS [TARGET...]]
set -euo pipefail
source "$(dirname "$0")/../../build-aux/setup.sh"

# What each target starts from, as printf's %b reads it. A bar parts two inputs.
declare -A seeds=(
    [weights]='{"bn.weight":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},"a/moving_variance:0":
{"dtype":"F32","shape":[1],"data_offsets":[4,8]},"__metadata__":{}}\nabcdefgh|\0\02\0\0\0\0\0\0\0{}'
    [npy]='\0223NUMPY\01\0\034\0"descr":"<u2","shape":(1,2,)abcd'
    [modelinfo]='[modelinfo]\nversion=1.0\n[x]\ndir=input\nranges=0.0,1.0;-1,1;0,255\n[y]\nid=yolo-v8-out'
    [ultralytics]='task: pose\nimgsz: [64, 32]\nnames:\n  0: a\nkpt_shape: [17, 3]\nargs: {nms: true}'
    [description]='[model]\nversion=1\nfamily=yolo # a\nlabels=coco\nlabel-names="a\\tb" # c\n; d\n
[convert]\nmean = 0.5,1\nwidth=8\npad-value=0.1\n[decode]\nclass-agnostic=true\n[attach]\nmax-age=5'
    [calibration]='1.0,1.0,0.0,-99\n\n0.5, 2, 1\r\n'
    [pairs]='a=1,width; b\\;c = d.npy;'
    [tflite]='\010\0\0\0TFL3'
    [numbers]='[0.485, -1e-3, 0x10]|<1,>'
    [dimensions]='224:224:3:1,1000:1.4'
    [strings]='\02\0\0\0\020\0\0\0\022\0\0\0\025\0\0\0hiyou'
    [text]="I'm sure (really)?! We 'll see, shouldn't've... \\0303\\0251"
    [config]='{"pretrained_cfg":{"input_size":[3,224,256],"crop_pct":0.9,"crop_mode":"border",
"interpolation":"bicubic","mean":[1,2,3],"std":[1]}}|{"image_processor_type":"DetrImageProcessor",
"size":{"shortest_edge":8,"longest_edge":9},"do_pad":true,"pad_size":{"height":9,"width":9}}|
{"feature_extractor_type":"DPTFeatureExtractor","size":384,"keep_aspect_ratio":true,"do_pad":true,
"ensure_multiple_of":14,"size_divisor":32,"resample":2,"image_std":0.5,"rescale_factor":0.1}|
{"image_processor_type":"ConvNextImageProcessor","size":224,"crop_pct":0.875,"do_resize":true}|
{"do_center_crop":true,"crop_size":[9,8],"size":{"max_height":5,"max_width":6}}'
    [dictionary]='\0357\0273\0277A\r\n \n\n1\n.\n2\n%\n(\n\0327\0220\n|\0330\0261\n5\n$\nab'
    [ctc]='\01\0360\01\01\01\0360\01\01\01\0360|\01abcdefghij'
    [textmap]='\04\0340\0340\0340\0340  \0340\0340\0340\0340   \0340\0340\0340\0340  \0340\0340\0340\0340 '
    [metadata]='{0: \047a\\\047\\x01\047, 2: "b"}|["a", "\\u00f6"]|[17, 3]|RTDETRDecoder'
    [labels]='\0357\0273\0277cat\r\ndog\n\n|{"id2label":{"0":"cat","2":"d\\u00f6g"}}|0  a\n2: b|
names:\n  0: &x cat\n  1: [*x, "dog"]|item { id: 1 name: "a" keypoints { id: 0 } }|[{"id":1,"name":"a"}]'
)
seconds=${1-3}
targets=("${@:2}")
((${#targets[@]})) || targets=("${!seeds[@]}")
build=$root/build-fuzz

need_packages "${build_packages[@]}" clang libclang-rt-dev python3-{numpy,flatbuffers}
CC=clang configure "$build" -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 \
    "-Dc_args=-fsanitize=fuzzer-no-link -fno-sanitize-recover=all" -Dtests=enabled -Dfuzzers=true
compile "$build" tests/fuzzer

for target in "${targets[@]}"; do
    corpus=$build/corpus/$target
    rm -rf "$corpus"
    mkdir -p "$corpus"
    IFS='|' read -ra inputs <<<"${seeds[$target]//$'\n'/}"
    for i in "${!inputs[@]}"; do
        printf %b "${inputs[i]}" >"$corpus/seed-$i"
    done
    [[ $target != tflite ]] || PYTHONPATH=$root/tests/conformance /usr/bin/python3 -B -c \
        'import sys, tflite_metadata as t; sys.stdout.buffer.write(t.bare_model([1, 2, 3], [4]))' \
        >"$corpus/model"
    NN_FUZZ_TARGET=$target G_SLICE=always-malloc quietly "$build/tests/fuzzer" -seed=1 \
        "-max_total_time=$seconds" -max_len=2000 "-artifact_prefix=$build/" "$corpus"
    echo "ok $target"
done
