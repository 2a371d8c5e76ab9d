#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Builds gst-nn in the source tree, and gets LiteRT. `source build/env.sh` then puts it on the PATH.
source "$(dirname "$0")/common.sh"

need_packages gstreamer1.0-{libav,plugins-bad} # They decode video.
build_for litert
