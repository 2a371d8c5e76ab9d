# SPDX-License-Identifier: LGPL-2.1-or-later
command_sources = files(
  'address.c',
  'analysis.c',
  'console.c',
  'describe.c',
  'inputs.c',
  'launch.c',
  'main.c',
  'model_argument.c',
  'outputs.c',
  'photo_file.c',
  'photo_headers.c',
  'photos.c',
  'recorder.c',
  'run.c',
  'sources.c',
  'turning.c',
  'video.c',
)
install_man('gst-nn.1')
