# SPDX-License-Identifier: LGPL-2.1-or-later
element_sources += files(
  'crops.c',
  'cuts.c',
  'dropouts.c',
  'landmark_checks.c',
  'landmark_tracks.c',
  'motion_gate.c',
  'schedule.c',
  'smoothing.c',
  'votes.c',
)
