#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Installs what is missing, builds, and runs the tests natively and on emulated ARM CPUs.
#
#   run.sh            native and arm
#   run.sh --all      what CI runs: those, with the optional plugins and the downloads, and minimal,
#                     board, address, thread, fuzz, newest, lint, meter and packages. Nothing may be
#                     skipped
#   run.sh --release  what CI has no time for: readme, soak, upgrade, debian and benchmarks
#   run.sh STAGE...   some of these
set -euo pipefail
source "$(dirname "$0")/../build-aux/setup.sh"
source "$root/tests/arm/cross.sh"
source "$root/tests/environment.sh"
source "$root/tests/tally.sh"
cd "$root"

test_packages=(python3-{numpy,scipy,pil,imageio,skimage,opencv,pytest,onnx,gi,gst-1.0} libonnx-testdata
    gstreamer1.0-{plugins-bad,libav} gobject-introspection libgirepository1.0-dev locales git ccache
    python3-flatbuffers curl gir1.2-gst-rtsp-server-1.0 mosquitto mosquitto-clients)

# suites LABEL PATTERN [WRAPPER...]: the test programs whose names match.
suites() {
    local program found=false
    for program in "$NN_BUILD"/tests/{core,kernels,elements}-*; do
        [[ -f $program && ${program##*/} =~ $2 ]] || continue
        check "$1 ${program##*/}" "${@:3}" "$program"
        found=true
    done
    $found || die "no test program in $NN_BUILD matches $2"
}

# python_tests LABEL MARKERS [FOLDER...]
python_tests() {
    check "$1 python" /usr/bin/python3 -m pytest -q -c tests/pytest.ini -m "$2" "${@:3}"
}

# The soak test measures glibc's heap, which a sanitizer, a tracer or malloc's caches would disturb.
all_but_soak='core|kernels|elements-([^s]|s[^o])'
simd_dependent='not (native or full)'

build_native() {
    local options=(-Dtests=enabled -Dintrospection=enabled -Dwerror=true) runtime
    if $everything; then
        need_packages libpango1.0-dev fonts-dejavu-core libarchive-dev
        runtime=$("$fetch" runtime)
        options+=(-Donnx=enabled -Dtflite=enabled -Darchive=enabled -Doverlay=enabled
            "-Dcmake_prefix_path=$runtime")
    fi
    configure "$native_build" "${options[@]}"
    compile "$native_build"
    use_build "$native_build"
}

soak() {
    suites "$1" soak env G_SLICE=always-malloc GLIBC_TUNABLES=glibc.malloc.tcache_count=0 "${@:2}"
}

with_jitter() {
    suites "$label jitter" 'stops|stress|sharing' env "LD_PRELOAD=$NN_BUILD/tests/libjitter.so" "$@"
}

stage_native() {
    local chosen='not full'
    ! $everything || chosen=''
    build_native
    python_tests "$label usage" "$chosen" tests/usage &
    (suites "$label" "$all_but_soak" env GST_TRACERS=leaks && soak "$label" &&
        with_jitter NN_STRESS_RUNS=4) &
    python_tests "$label" "$chosen" tests/conformance
    NN_SIMD=none python_tests "$label plain C" "$simd_dependent" tests/conformance
    ! $everything || check "beside other trackers" tests/benchmarks/trackers.sh quick
    wait
}

# hide_optional_libraries FOLDER: makes Meson see every library but the optional ones.
hide_optional_libraries() {
    local path paths
    IFS=: read -ra paths < <(pkg-config --variable=pc_path pkg-config)
    mkdir "$1"
    for path in "${paths[@]}"; do
        [[ ! -d $path ]] || find "$path/" -maxdepth 1 -name '*.pc' -exec cp -nt "$1" {} +
    done
    rm -f "$1"/{pango*,libarchive,libonnxruntime,gstreamer-analytics-*}.pc
    unset PKG_CONFIG_PATH CMAKE_PREFIX_PATH
    export PKG_CONFIG_LIBDIR=$1 CMAKE=false
}

is_minimal() {
    local built downloaded
    built=$(cd "$NN_BUILD" && echo ext/*.so)
    [[ $built == ext/libgstnntflite.so ]] || die "the optional plugins are: $built"
    echo "ok only nntflite, which needs no library, is built"
    downloaded=$(find "$XDG_CACHE_HOME/gst-nn" -mindepth 1 ! -name '*.lock' ! -name files -prune \
        ! -name 'litert-*' -print)
    [[ ! $downloaded ]] || die "a test that lacks the marker 'full' has fetched $downloaded"
    echo "ok only LiteRT is downloaded"
}

# The native stage of the plain command, as on a fresh machine: no optional library, and no cache.
stage_minimal() {
    local everything=false native_build=$root/build-minimal
    local fresh=$native_build/fresh
    rm -rf "$fresh"
    mkdir -p "$fresh"
    hide_optional_libraries "$fresh/pkgconfig"
    CCACHE_DIR=$(ccache --get-config cache_dir)
    export CCACHE_DIR XDG_CACHE_HOME=$fresh/cache
    stage_native
    check "minimal set-up" is_minimal
}

# emulate ARCH CPU:INSTRUCTION_SET...: emulation is slow. So only the first CPU runs the elements and
# their conformance tests. Each runs every kernel, which also shows that it has their instructions.
emulate() {
    local cpu chosen='core|kernels|elements-(batch|library|memory|negotiation)'
    use_arch "$1"
    configure_cross
    compile "$build"
    for cpu in "${@:2}"; do
        use_cpu "${cpu%:*}"
        export NN_BUILD=$build NN_EXPECTED_SIMD=${cpu#*:} NN_WRAPPER=$qemu
        # qemu would translate all the code again in each forked test.
        CK_FORK=no suites "${cpu%:*}" "$chosen" timeout 600 "$qemu"
        [[ $cpu != "$2" ]] || python_tests "${cpu%:*}" "$simd_dependent" tests/conformance
        if $everything && [[ $1 == aarch64 && $cpu == "$2" ]]; then
            python_tests "${cpu%:*} nntflite" full tests/conformance/test_tflite.py -k 'photograph and litert'
        fi
        if $everything && [[ $1 == aarch64 && $cpu != cortex-a72:* ]]; then
            python_tests "${cpu%:*} float16" full tests/conformance/test_threads_and_precision.py -k test_precision
        fi
        chosen='kernels|elements-library'
    done
}

stage_arm() {
    (use_arch aarch64 && use_arch armhf)
    JOBS=1 stage armhf emulate armhf cortex-a7:fp16 cortex-a8:neon cortex-a9,neon=off:none &
    JOBS=1 stage aarch64 emulate aarch64 cortex-a{53,72,76}:neon
    wait
}

stage_board() {
    check board tests/arm/board.sh
}

stage_address() {
    local onnx=(-Donnx=disabled) runtime=
    if $everything; then
        need_packages libarchive-dev
        runtime=$("$fetch" runtime)
        onnx=(-Donnx=enabled "-Dcmake_prefix_path=$runtime")
    fi
    configure build-address -Dtests=enabled -Db_sanitize=address,undefined -Doptimization=1 \
        -Dc_args=-fno-sanitize-recover=all -Dintrospection=disabled "${onnx[@]}"
    compile build-address
    use_build "$root/build-address"
    # The plugin scanner isn't built with the sanitizer, and so can't load the plugin.
    export GST_REGISTRY_FORK=no GST_PLUGIN_SYSTEM_PATH_1_0=$NN_BUILD/plugins G_SLICE=always-malloc
    link_plugins "$(pkg-config --variable=pluginsdir gstreamer-1.0)" "$NN_BUILD/plugins" gdp \
        compositor debug deinterlace geometrictransform videobox
    suites address "$all_but_soak"
    python_tests address 'not full' tests/conformance
    ! $everything ||
        python_tests "address inference" full tests/conformance/test_{inference,onnx,runtimes,tflite}.py
}

stage_thread() {
    CC=clang configure build-thread -Dtests=enabled -Db_sanitize=thread -Db_lundef=false \
        -Doptimization=1 -D{onnx,tflite,overlay,introspection}=disabled
    compile build-thread
    use_build "$root/build-thread"
    export GST_REGISTRY_FORK=no GST_PLUGIN_SYSTEM_PATH_1_0=$NN_BUILD/plugins G_SLICE=always-malloc
    link_plugins "$(pkg-config --variable=pluginsdir gstreamer-1.0)" "$NN_BUILD/plugins"
    export TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:suppressions=tests/support/tsan.supp
    # This version of the sanitizer can't cope with all of a newer kernel's address layouts.
    suites thread 'stress|stops|histories|sharing|infer|schedule|elements-(blur|wait)' setarch -R
}

stage_newest() {
    tests/newest-gstreamer.sh build
    use_build "$root/build-newest"
    suites newest 'elements-([^s]|s[^o])' tests/newest-gstreamer.sh
    # conda-forge's GStreamer has no encoder of H.264, which that one test needs.
    NN_WRAPPER=$root/tests/newest-gstreamer.sh python_tests newest 'not full' \
        -k 'not test_ctrl_c_completes_an_mp4' \
        tests/usage/test_{interface,run_photos,run_video,run_rtsp}.py \
        tests/conformance/test_{convert,descriptions,geometry,labels,second_models,text,video_formats,viewing}.py
}

stage_lint() {
    # The other stages have ended by now, so it can use every core.
    JOBS=$(nproc) check lint tests/lint.sh
}

stage_fuzz() {
    check fuzz tests/fuzz/run.sh
}

stage_meter() {
    check meter tests/arm/meter.sh --check
}

stage_packages() {
    check packages tests/packages.sh
}

stage_readme() {
    check "README on a bare Debian 12" tests/readme.sh
}

stage_soak() {
    build_native
    export CK_DEFAULT_TIMEOUT=3600
    soak full NN_SOAK=full
    suites full histories env NN_HISTORIES=1000
    with_jitter NN_STOPS=10000 NN_STRESS_RUNS=500
    NN_SOAK=full python_tests "four cameras" full tests/usage/test_four_cameras.py
    NN_SOAK=full python_tests "RTSP cameras" full tests/usage/test_rtsp_cameras.py
    check "long fuzz" tests/fuzz/run.sh 60
}

stage_upgrade() {
    check upgrade tests/upgrade.sh
}

stage_debian() {
    check "Debian 13" tests/debian.sh trixie
    check "Debian 13 packages" tests/packages-13.sh
    check "Debian testing" tests/debian.sh testing
}

stage_benchmarks() {
    check benchmarks tests/benchmarks/run.sh
}

everything=false
native_build=$root/build-tests
stages=("$@")
case ${1-} in
'') stages=(native arm) ;;
--all) stages=(native minimal arm board address thread fuzz newest lint meter packages) everything=true ;;
--release) stages=(readme soak upgrade debian benchmarks) everything=true ;;
esac
for name in "${stages[@]}"; do
    declare -F "stage_$name" >/dev/null || die "there is no stage '$name': see the top of this file"
done

need_packages "${build_packages[@]}" "${test_packages[@]}"
use_test_locale
export CK_DEFAULT_TIMEOUT=120 PYTHONDONTWRITEBYTECODE=1
# Lets build-minimal reuse what was compiled for build-tests.
export CCACHE_NOHASHDIR=1

# run_stages IN_BACKGROUND: with true, the chosen stages that run in the background. Else the others.
run_stages() {
    local name in_background
    for name in "${stages[@]}"; do
        [[ $name =~ address|thread|fuzz|lint ]] && in_background=true || in_background=false
        [[ $in_background != "$1" ]] || stage "$name" "stage_$name"
    done
}

[[ ! ${stages[*]} =~ thread|fuzz ]] || need_packages clang libclang-rt-dev
JOBS=1 run_stages true &
run_stages false
wait
summarize "$everything"
