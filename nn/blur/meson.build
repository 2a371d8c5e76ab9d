# SPDX-License-Identifier: LGPL-2.1-or-later
nn_sources += files('coverage.c', 'hider.c', 'kernels.c')
neon_sources += files('kernels_neon.c')
avx2_sources += files('kernels_avx2.c')
