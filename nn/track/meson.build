# SPDX-License-Identifier: LGPL-2.1-or-later
nn_sources += files(
  'appearance.c', 'assignment.c', 'camera.c', 'common_shift.c', 'costs.c', 'kernels.c', 'life.c',
  'motion.c', 'thumbnail.c', 'tracker.c',
)
neon_sources += files('kernels_neon.c')
avx2_sources += files('kernels_avx2.c')
