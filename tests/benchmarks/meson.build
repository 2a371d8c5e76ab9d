# SPDX-License-Identifier: LGPL-2.1-or-later
setups = files('setups.c', 'workload.c')
executable('motion-benchmark', 'motion.c', dependencies: test_deps,
  objects: nn_plugin.extract_all_objects(recursive: false))
executable('tracking-benchmark', 'tracking.c', dependencies: test_deps, link_with: support)

if get_option('benchmarks').enabled()
  add_languages('cpp', native: false)
  cpp = meson.get_compiler('cpp')
  peers = {
    'LIBYUV': cc.find_library('yuv', has_headers: 'libyuv.h', required: false),
    'OPENCV': cpp.find_library('opencv_imgproc', required: false),
    'ONEDNN': cpp.find_library('dnnl', has_headers: 'dnnl.hpp', required: false),
  }
  # The peers' own loops are compiled for this very CPU.
  peer_args = meson.is_cross_build() ? [] : cc.first_supported_argument('-march=native', '-mcpu=native')
  peer_sources = {'LIBYUV': 'peer_libyuv.c', 'OPENCV': 'peer_opencv.cc', 'ONEDNN': 'peer_onednn.cc'}
  peer_libraries = []
  peer_flags = []
  foreach name, peer : peers
    if peer.found()
      extra = name != 'OPENCV' ? [] : declare_dependency(
        compile_args: '-isystem/usr/include/opencv4', dependencies: cpp.find_library('opencv_core'))
      peer_libraries += static_library(name.to_lower(), peer_sources[name],
        c_args: peer_args + ['-ffp-contract=fast'], cpp_args: peer_args,
        include_directories: root_include, dependencies: [peer, extra])
      peer_flags += '-DHAVE_' + name
    endif
  endforeach
  executable('measure', 'benchmark.c', 'frames.c', 'hiding.c', 'overlay.c', 'pipelines.c', 'race.c',
    'results.c', 'tensors.c', setups,
    c_args: peer_flags, dependencies: test_deps, link_with: [support] + peer_libraries)
endif
