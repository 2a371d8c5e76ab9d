# SPDX-License-Identifier: LGPL-2.1-or-later
base_sources += files(
  'classify.c',
  'detect.c',
  'detect_text.c',
  'embed.c',
  'naming.c',
  'placement.c',
  'read_text.c',
  'reading_order.c',
  'scores.c',
  'segment.c',
  'selection.c',
  'task.c',
)
