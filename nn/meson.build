# SPDX-License-Identifier: LGPL-2.1-or-later
nn_sources = files(
  'arena.c', 'attribute.c', 'cpu.c', 'op.c', 'plan.c', 'status.c', 'table.c', 'tensor.c',
  'image/align.c', 'image/bayer.c', 'image/border.c', 'image/converter.c', 'image/filter.c',
  'image/grid.c', 'image/mixer.c', 'image/recipe.c', 'image/separable.c', 'image/tables.c',
  'image/view.c', 'image/warped.c', 'image/whole_ratio.c',
  'kernels/kernels.c',
  'kernels/bitmap/bitmap.c',
  'kernels/fixed/fixed.c',
  'kernels/image/color.c', 'kernels/image/develop.c', 'kernels/image/resample.c',
  'kernels/image/warp.c',
  'kernels/mask/mask.c',
  'kernels/move/move.c',
  'loops/affine.c', 'loops/axes.c', 'loops/channels.c', 'loops/keys.c', 'loops/moments.c',
  'loops/norm.c', 'loops/percentile.c', 'loops/ranking.c', 'loops/reduction.c', 'loops/rows.c',
  'loops/storage.c', 'loops/strided.c',
  'ops/math/argmax.c', 'ops/math/arith.c', 'ops/math/cast.c', 'ops/math/math.c',
  'ops/math/reduce.c', 'ops/math/resize.c', 'ops/math/topk.c',
  'ops/move/blocks.c', 'ops/move/gather.c', 'ops/move/pad.c', 'ops/move/reshape.c',
  'ops/move/concat.c', 'ops/move/slice.c', 'ops/move/transpose.c',
  'ops/norm/batchnorm.c', 'ops/norm/groupnorm.c', 'ops/norm/instancenorm.c', 'ops/norm/layernorm.c',
  'ops/norm/lpnorm.c', 'ops/norm/lrn.c', 'ops/norm/minmax.c', 'ops/norm/rmsnorm.c',
  'ops/norm/softmax.c',
  'text/rules.c', 'text/strings.c', 'text/textnorm.c',
)
subdir('decode')
scalar_sources = files(
  'kernels/math/math_scalar.c',
  'kernels/norm/norm_scalar.c',
  'kernels/number/number_scalar.c',
)
vector_sources = files(
  'kernels/kernels_vector.c',
  'kernels/bitmap/bitmap_vector.c',
  'kernels/fixed/fixed_vector.c',
  'kernels/image/color_vector.c',
  'kernels/image/develop_vector.c',
  'kernels/image/fused_vector.c',
  'kernels/image/warp_vector.c',
  'kernels/mask/mask_vector.c',
  'kernels/math/math_vector.c',
  'kernels/move/move_vector.c',
  'kernels/norm/norm_vector.c',
  'kernels/number/number_vector.c',
)
neon_sources = files(
  'kernels/image/resample_neon.c',
)
avx2_sources = files(
  'kernels/image/resample_avx2.c',
)
subdir('blur')
subdir('motion')
subdir('track')

# Each instruction set is a library of its own, so that its flags reach no other file.
instruction_sets = {
  'x86_64': {'avx2': [avx2_sources, ['-mavx2', '-mfma', '-mf16c']]},
  'aarch64': {'neon': [neon_sources, []]},
  'arm': {
    'neon': [neon_sources, ['-march=armv7-a', '-mfpu=neon']],
    'fp16': [neon_sources, ['-march=armv7-a', '-mfpu=neon-vfpv4', '-mfp16-format=ieee']],
  },
}.get(host_machine.cpu_family(), {})

kernel_libraries = [static_library('nn-doubles', scalar_sources,
  c_args: '-DNN_DOUBLES',
  include_directories: root_include,
  pic: true,
)]
foreach name, instruction_set : instruction_sets
  kernel_libraries += static_library('nn-' + name, vector_sources, instruction_set[0],
    c_args: instruction_set[1] + ['-DNN_ISA=' + name],
    include_directories: root_include,
    pic: true,
  )
endforeach

nn_library = static_library('nn', nn_sources, scalar_sources,
  include_directories: root_include,
  link_whole: kernel_libraries,
  pic: true,
)
nn_dep = declare_dependency(
  link_with: nn_library, include_directories: root_include, dependencies: m_dep)
