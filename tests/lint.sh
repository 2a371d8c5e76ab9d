#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs clang-format, clang-tidy, shellcheck, ruff and mypy on the files given, or on all.
set -euo pipefail
source "$(dirname "$0")/../build-aux/setup.sh"
source "$root/tests/benchmarks/peers.sh"

if (($#)); then
    files=$(realpath -e --relative-to="$root" "$@")
else
    files=$(git -C "$root" ls-files --cached --others --exclude-standard)
fi
cd "$root"
failed=0

# check PATTERN COMMAND...: runs the command with those of the files that match, if any do.
check() {
    local chosen
    chosen=$(grep -P "$1" <<<"$files") || return 0
    if xargs -d '\n' "${@:2}" <<<"$chosen"; then echo "ok $2 on $1"; else failed=1; fi
}

# tidy_file FOLDER KEY [OPTION...] FILE: a file that has passed with this key is not checked again.
# shellcheck disable=SC2317
tidy_file() {
    local stamp
    stamp=$1/$(cat - "${!#}" <<<"${*:2}" | sha256sum | cut -d' ' -f1)
    [[ -f $stamp ]] || { clang-tidy --quiet -p "$1" "${@:3}" && touch "$stamp"; }
}
export -f tidy_file

# tidy BUILD PATTERN [CLANG OPTION...]
tidy() {
    local options=(-w "${@:3}") key
    mkdir -p "$1/lint"
    sed 's/-mfp16-format=ieee//' "$1/compile_commands.json" >"$1/lint/compile_commands.json"
    key=$(git ls-files -z --cached --others --exclude-standard '*.h' .clang-tidy |
        xargs -0 cat "$1/lint/compile_commands.json" "$(command -v clang-tidy)" | sha256sum)
    check "$2" -n 1 -P "${JOBS:-$(nproc)}" bash -c 'tidy_file "$@"' - "$1/lint" "$key" \
        "${options[@]/#/--extra-arg=}" 2> >(grep -v 'warnings\? generated' >&2)
}

need_packages "${build_packages[@]}" clang-format clang-tidy shellcheck
python_environment linters ruff==0.17.8 mypy==2.5.0 numpy

# shellcheck disable=SC2016
check '\.(c|h|cc|py|sh)$|meson\.build$' sh -c '! grep -L SPDX-License-Identifier "$@" | grep .' SPDX
check '\.(c|h|cc|cpp)$' clang-format --dry-run -Werror
check '\.sh$|^\.ci/|gst-nn-fetch$|^tests/support/bin/' shellcheck --external-sources --source-path=SCRIPTDIR --source-path=.
check '\.py$' "$cache/linters/bin/ruff" check --quiet
check '\.py$' "$cache/linters/bin/ruff" format --quiet --diff
# One at a time, since these are scripts in different folders and not a package.
check '^(?!tests/(conformance|usage)/|.*/(test_|conftest)).*\.py$' -n 1 "$cache/linters/bin/mypy" \
    --no-error-summary

if grep -q '\.c$' <<<"$files"; then
    need_packages libpango1.0-dev libyuv-dev libarchive-dev g++ clang libclang-rt-dev
    runtime=$("$fetch" runtime)
    CC=clang configure build-lint -D{tests,benchmarks,onnx,overlay}=enabled -Dfuzzers=true \
        -Dintrospection=disabled "-Dcmake_prefix_path=$runtime"
    compile build-lint build.ninja
    tidy build-lint '^(?!.*(_neon\.c$|analytics(?!_none)|support/(delegate|provider)|xnnpack)).*\.c$'
    cached xnnpack-headers unpack_from_testing arm64 '' 'libxnnpack-dev libpthreadpool-dev'
    tidy build-lint 'xnnpack\.c$' "-isystem$cache/xnnpack-headers/usr/include"
fi
if grep -q 'support/delegate\.c$' <<<"$files"; then
    check 'support/delegate\.c$' -I{} clang-tidy --quiet {} -- -w -idirafter "$(tests/tflite-root.sh)/usr/include"
fi
if grep -q 'support/provider\.c$' <<<"$files"; then
    check 'support/provider\.c$' -I{} clang-tidy --quiet {} -- -w \
        -isystem "$("$fetch" headers)/include/onnxruntime/core/session"
fi
for_newest='analytics(?!_none).*\.c$'
if grep -qP "$for_newest" <<<"$files"; then
    tests/newest-gstreamer.sh build
    tidy build-newest "$for_newest"
fi
for_arm='^(.*_(neon|vector)|nn/cpu)\.c$'
if grep -qP "$for_arm" <<<"$files"; then
    for arch in aarch64 armhf; do
        use_arch $arch
        configure_cross
        compile "$build" build.ninja
        tidy "$build" "$for_arm" "--target=$triplet"
    done
fi
exit $failed
