# SPDX-License-Identifier: LGPL-2.1-or-later
# Reading caps and buffers. It has no state, so the two libraries below each take a copy.
tensor_library = static_library('gstnn-tensor', 'tensor/buffer.c', 'tensor/spec.c',
  dependencies: [nn_dep, gst_dep],
  pic: true,
)

analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: get_option('analytics'))
subdir('nn')

base_sources = []
foreach folder : ['base', 'model', 'runtime', 'tasks']
  subdir(folder)
endforeach

element_sources = files('elements/plugin.c')
foreach family : [
  'attach',
  'batch',
  'blur',
  'convert',
  'debug',
  'infer',
  'json',
  'labels',
  'operator',
  'schedule',
  'track',
  'zones',
]
  subdir('elements' / family)
endforeach

yaml_dep = dependency('yaml-0.1')
base_deps = [gstnn_dep, m_dep, gst_base_dep, gst_video_dep, gst_allocators_dep, cjson_dep,
             dependency('gmodule-no-export-2.0'), cc.find_library('dl', required: false)]

# All that the plugins share, with the core. It is private, and its name has the whole version.
base_library = library('gstnn-base-' + meson.project_version(), base_sources,
  link_args: '-Wl,-Bsymbolic-functions',
  link_whole: [nn_library, tensor_library],
  dependencies: [base_deps, yaml_dep],
  install: true,
  install_dir: get_option('libdir') / 'gst-nn',
  install_rpath: '$ORIGIN/..',
)
plugin_dep = declare_dependency(link_with: base_library, dependencies: base_deps)
# The libraries are found beside the plugins' folder, wherever the prefix is.
plugin_rpath = '$ORIGIN/../gst-nn:$ORIGIN/..'

nn_plugin = library('gstnn', element_sources,
  dependencies: plugin_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugins_install_dir,
  install_rpath: plugin_rpath,
)
plugins += nn_plugin
if get_option('default_library') != 'shared'
  pkgconfig.generate(nn_plugin, install_dir: plugins_install_dir / 'pkgconfig')
endif
