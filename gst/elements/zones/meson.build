# SPDX-License-Identifier: LGPL-2.1-or-later
element_sources += files('counter.c', 'geometry.c', 'layout.c', 'zones.c')
