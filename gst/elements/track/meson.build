# SPDX-License-Identifier: LGPL-2.1-or-later
element_sources += files('open_tracks.c', 'pixels.c', 'timeline.c', 'track.c', 'tracking.c')
