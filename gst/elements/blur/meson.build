# SPDX-License-Identifier: LGPL-2.1-or-later
element_sources += files('blur.c', 'patches.c', 'picture.c', 'segments.c', 'sightings.c', 'targets.c')
