nn_sources = files(
  'arena.c', 'attribute.c', 'cpu.c', 'op.c', 'plan.c', 'status.c', 'table.c', 'tensor.c',
  'image/converter.c', 'image/filter.c', 'image/geometry.c', 'image/mixer.c', 'image/recipe.c',
  'image/resampler.c', 'image/tables.c',
  'kernels/fixed/fixed.c', 'kernels/image/image.c', 'kernels/kernels.c', 'kernels/move/move.c',
  'loops/affine.c', 'loops/axes.c', 'loops/bundle.c', 'loops/channels.c', 'loops/keys.c',
  'loops/moments.c', 'loops/norm.c', 'loops/percentile.c', 'loops/port.c', 'loops/ranking.c',
  'loops/rows.c', 'loops/strided.c',
  'ops/argmax.c', 'ops/arith.c', 'ops/batchnorm.c', 'ops/blocks.c', 'ops/cast.c', 'ops/detect.c',
  'ops/gather.c', 'ops/groupnorm.c', 'ops/instancenorm.c', 'ops/layernorm.c', 'ops/lpnorm.c',
  'ops/lrn.c', 'ops/math.c', 'ops/minmax.c', 'ops/pad.c', 'ops/reduce.c', 'ops/reshape.c',
  'ops/resize.c', 'ops/rmsnorm.c', 'ops/slice.c', 'ops/softmax.c', 'ops/textnorm.c', 'ops/topk.c',
  'ops/transpose.c',
  'text/rules.c', 'text/strings.c',
)
real_sources = files(
  'kernels/math/math_real.c', 'kernels/norm/norm_real.c', 'kernels/number/number_real.c',
)
vector_sources = files(
  'kernels/fixed/fixed_vector.c', 'kernels/image/color_vector.c', 'kernels/kernels_vector.c',
  'kernels/math/math_vector.c', 'kernels/move/move_vector.c', 'kernels/norm/norm_vector.c',
  'kernels/number/number_vector.c',
)
neon_sources = files(
  'kernels/image/resample_neon.c',
)
avx2_sources = files(
  'kernels/image/resample_avx2.c',
)

# Each instruction set is a library of its own, so that its flags reach no other file.
instruction_sets = {
  'x86_64': {'avx2': [avx2_sources, ['-mavx2', '-mfma', '-mf16c']]},
  'aarch64': {'neon': [neon_sources, []]},
  'arm': {
    'neon': [neon_sources, ['-march=armv7-a', '-mfpu=neon']],
    'fp16': [neon_sources, ['-march=armv7-a', '-mfpu=neon-vfpv4', '-mfp16-format=ieee']],
  },
}.get(host_machine.cpu_family(), {})

kernel_libraries = [static_library('nn-doubles', real_sources,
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

nn_library = static_library('nn', nn_sources, real_sources,
  include_directories: root_include,
  link_whole: kernel_libraries,
  pic: true,
)
nn_dep = declare_dependency(
  link_with: nn_library, include_directories: root_include, dependencies: m_dep)
