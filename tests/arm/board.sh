#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Boots Debian's arm64 kernel on an emulated board, and runs board/test_cameras.c there, on the
# kernel's test camera, vivid. Any arguments go to that program.
set -euo pipefail
source "$(dirname "$0")/../../build-aux/setup.sh"
source "$root/tests/arm/cross.sh"

modules=(virtio_mmio 9pnet_virtio 9p vivid)

# Only the kernel, busybox, the modules in the order that they load, and V4L2's libraries are kept.
make_board() {
    local folder=${!#} all=${!#}/all version module
    unpack_packages arm64 "linux-image-arm64 libv4l-0 libgudev-1.0-0" busybox-static "$all"
    mkdir -p "$folder"/initramfs/{bin,modules,lib}
    version=$(basename "$all"/lib/modules/*)
    cp "$all/boot/vmlinuz-$version" "$folder/kernel"
    cp "$all/bin/busybox" "$folder/initramfs/bin"
    cp -a "$all"/usr/lib/aarch64-linux-gnu/lib{v4l,gudev,udev}*.so* "$folder/initramfs/lib"
    /sbin/depmod -b "$all" "$version"
    /sbin/modprobe -d "$all" -S "$version" --show-depends -a "${@:1:$#-1}" |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
        cp "$module" "$folder/initramfs/modules"
        basename "$module" >>"$folder/initramfs/modules/order"
    done
    rm -r "$all"
}

need_packages qemu-system-arm kmod cpio
use_arch aarch64
cached board make_board "${modules[@]}"
configure_cross
compile "$build" tests/cameras gst/libgstnn.so gst/tools/gst-nn

work=$build/board
rm -rf "$work"
cp -a "$cache/board/initramfs" "$work"
cp "$root/tests/arm/board/init" "$work"
printf '%s\n' "$@" >"$work/arguments"
(cd "$work" && find . | cpio --quiet -o -H newc >"$build/board.cpio")

share() {
    shares+=(-fsdev "local,id=$1,path=${2//,/,,},security_model=none,readonly=on,multidevs=remap"
        -device "virtio-9p-device,fsdev=$1,mount_tag=$1")
}
shares=()
share sysroot "$sysroot"
share build "$build"
timeout 1200 qemu-system-aarch64 -M virt -cpu cortex-a53 -m 1536 -nographic -no-reboot -nic none \
    -kernel "$cache/board/kernel" -initrd "$build/board.cpio" "${shares[@]}" \
    -append 'console=ttyAMA0 quiet panic=-1' </dev/null | tr -d '\r' | tee "$build/board.log"
grep -qx 'The tests ended with status 0' "$build/board.log"
