# SPDX-License-Identifier: LGPL-2.1-or-later
fetch_dir = get_option('datadir') / 'gst-nn/fetch'
install_data('gst-nn-fetch', 'cache.sh', 'catalogue.sh', 'catalogue.txt', 'export.py',
  install_dir: fetch_dir)
install_symlink('gst-nn-fetch',
  install_dir: get_option('bindir'), pointing_to: get_option('prefix') / fetch_dir / 'gst-nn-fetch')

subdir('command')
gst_nn_command = executable('gst-nn', command_sources,
  dependencies: plugin_dep,
  install: true,
  install_rpath: '$ORIGIN/../@0@/gst-nn:$ORIGIN/../@0@'.format(get_option('libdir')),
)
