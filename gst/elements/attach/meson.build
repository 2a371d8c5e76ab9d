# SPDX-License-Identifier: LGPL-2.1-or-later
element_sources += files('attach.c', 'merging.c', 'message.c', 'tiles.c', 'turned_lines.c')
