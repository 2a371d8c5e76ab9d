# SPDX-License-Identifier: LGPL-2.1-or-later
gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
if gst_check_dep.found() and get_option('default_library') != 'static'
  test_deps = [plugin_dep, gst_check_dep, dependency('gstreamer-app-1.0')]
  support = static_library('support',
    'support/call.c', 'support/camera.c', 'support/compare.c', 'support/guard.c',
    'support/numbered.c', 'support/planted.c', 'support/rig.c',
    dependencies: test_deps)
  executable('driver', 'conformance/driver.c', dependencies: test_deps, link_with: support)
  shared_module('jitter', 'support/jitter.c', dependencies: cc.find_library('dl', required: false))
  shared_module('ordered_start', 'support/ordered_start.c',
    dependencies: [gst_check_dep, cc.find_library('dl', required: false)])
  if get_option('fuzzers')
    executable('fuzzer', 'fuzz/targets.c', objects: nn_plugin.extract_all_objects(recursive: false),
      dependencies: plugin_dep, link_args: '-fsanitize=fuzzer')
  endif

  subdir('benchmarks')
  executable('jobs', 'arm/meter/jobs.c', setups, dependencies: test_deps, link_with: support)
  executable('cameras', 'arm/board/test_cameras.c', dependencies: test_deps, link_with: support)
  executable('describe', 'usage/describe.c', dependencies: [gstnn_dep, dependency('gstreamer-video-1.0')])

  test_env = environment({
    'GST_PLUGIN_PATH_1_0': [meson.project_build_root() / 'gst', meson.project_build_root() / 'ext'],
    'GST_REGISTRY_1_0': meson.project_build_root() / 'registry.bin',
    'CK_DEFAULT_TIMEOUT': '120',
    'G_SLICE': 'always-malloc',
    'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0',
  })
  annotations = get_option('b_sanitize') == 'thread' ? files('support/annotate.c') : []
  suites = {
    'core': ['shapes', 'table', 'track'],
    'kernels': ['bitmap', 'blur', 'image', 'floats', 'motion', 'track', 'views', 'whole_ratios'],
    'elements': ['batch', 'blur', 'changes', 'editor', 'events', 'following', 'expiry', 'histories', 'infer', 'library', 'memory', 'mux', 'negotiation', 'padding', 'pairing',
                 'results', 'schedule', 'settings', 'sharing', 'soak', 'stops', 'streams', 'stress', 'wait'],
  }
  if analytics_dep.found() and analytics_dep.version().version_compare('>= 1.28')
    suites += {'elements': suites['elements'] + 'analytics'}
  endif
  if pango_dep.found()
    suites += {'elements': suites['elements'] + 'overlay'}
    test('kernels-blend', executable('kernels-blend', 'kernels/test_blend.c', '../ext/overlay/blend.c',
      dependencies: [test_deps, pango_dep], link_with: support), suite: 'kernels', timeout: 600)
  endif
  # These call functions that the plugin doesn't export.
  internal = ['motion_gate', 'turns']
  suites += {'elements': suites['elements'] + internal}
  foreach suite, names : suites
    foreach name : names
      program = executable(suite + '-' + name, suite / 'test_' + name + '.c', annotations,
        objects: name in internal ? nn_plugin.extract_all_objects(recursive: false) : [],
        dependencies: [test_deps, analytics_dep, dependency('gstreamer-controller-1.0')],
        link_with: support, export_dynamic: true)
      test(suite + '-' + name, program, suite: suite, env: test_env, depends: plugins, timeout: 600)
    endforeach
  endforeach

  # tests/run.sh sets Python's tests up for cross builds and sanitizers. The suite `full` downloads
  # models, and so runs only when it is asked for.
  python = import('python').find_installation('/usr/bin/python3', modules: 'pytest', required: false)
  if python.found() and not meson.is_cross_build() and get_option('b_sanitize') == 'none'
    foreach folder : ['conformance', 'usage']
      foreach suite, markers : {'python': 'not full', 'full': 'full'}
        test(suite + '-' + folder, find_program('pytest.sh'),
          args: ['-q', '-m', markers, meson.current_source_dir() / folder],
          env: {'NN_BUILD': meson.project_build_root()}, suite: suite, depends: plugins, timeout: 3600)
      endforeach
    endforeach
    add_test_setup('default', exclude_suites: 'full', is_default: true)
  endif
endif
