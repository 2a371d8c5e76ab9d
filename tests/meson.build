gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
if gst_check_dep.found()
  test_env = environment({
    'GST_PLUGIN_PATH_1_0': meson.project_build_root() / 'gst' + ':' + meson.project_build_root() / 'ext',
    'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
    'CK_DEFAULT_TIMEOUT': '120',
  })
  # A test is test_NAME.c; the other files of its folder are what those tests share.
  foreach suite : ['core', 'kernels', 'model', 'elements']
    mains = run_command(list_files, suite + ' -name test_*.c', check: true).stdout().split()
    shared = run_command(list_files, suite + ' -name *.c ! -name test_*', check: true).stdout().split()
    dependencies = [nn_dep, glib_dep]
    if suite in ['model', 'elements']
      dependencies += [gst_check_dep, gst_video_dep, gst_allocators_dep, dependency('gstreamer-app-1.0')]
      dependencies += [get_variable('gst_nn_common_dep', []), get_variable('model_dep', [])]
    endif
    support = shared == [] ? [] : static_library(suite + '-support', shared, dependencies: dependencies)
    foreach main : mains
      name = suite + '-' + main.split('/test_')[1].split('.')[0]
      test(name, executable(name, main, dependencies: dependencies, link_with: support),
        suite: suite, env: test_env, depends: plugins, timeout: 600)
    endforeach
  endforeach
endif

if get_option('benchmarks').enabled()
  subdir('benchmarks')
endif
