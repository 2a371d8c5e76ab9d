# SPDX-License-Identifier: LGPL-2.1-or-later
overlay_sources = files(
  'blend.c', 'captions.c', 'composition.c', 'drawing.c', 'figures.c', 'overlay.c', 'pixels.c',
  'shapes.c', 'skeletons.c', 'style.c', 'text.c')
pango_dep = dependency('pangocairo', required: get_option('overlay'))
if pango_dep.found()
  blenders = []
  foreach name, instruction_set : instruction_sets
    blenders += static_library('nn-blend-' + name, 'blend.c',
      c_args: instruction_set[1] + ['-DNN_ISA=' + name],
      include_directories: root_include,
      gnu_symbol_visibility: 'hidden',
      pic: true,
    )
  endforeach
  pango_dep = declare_dependency(dependencies: pango_dep, link_whole: blenders)
endif
