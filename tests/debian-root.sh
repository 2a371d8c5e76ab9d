# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash disable=SC2154
# Minimal roots of Debian releases. Source it after build-aux/setup.sh.

# make_root RELEASE PACKAGES FOLDER
make_root() {
    local packages
    read -ra packages <<<"$2"
    # The script for sid fits every release, also those that are newer than debootstrap.
    quietly debootstrap --variant=minbase "$1" "$3" "$(debian_mirror)" sid
    ((${#packages[@]})) || return 0
    quietly chroot "$3" env DEBIAN_FRONTEND=noninteractive apt-get install -y \
        --no-install-recommends "${packages[@]}"
}

need_debootstrap() {
    ((EUID == 0)) || die "only root can enter another root folder"
    need_packages debootstrap git
}

# need_root RELEASE: makes $cache/debian-RELEASE, with its compiler, GStreamer and ONNX Runtime.
need_root() {
    need_debootstrap
    cached "debian-$1" make_root "$1" "${build_packages[*]} libpango1.0-dev libonnxruntime-dev \
libgstreamer-plugins-bad1.0-dev gstreamer1.0-plugins-bad libarchive-dev fonts-dejavu-core"
}

# in_root FOLDER SHELL_COMMAND
in_root() {
    # The mounts end with their namespace.
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t proc proc "$0/proc" && mount -t devpts devpts "$0/dev/pts" &&
        exec chroot "$0" "$@"' \
        "$1" env -i PATH=/usr/bin:/usr/sbin HOME=/root LC_ALL=C.UTF-8 sh -c "$2"
}
