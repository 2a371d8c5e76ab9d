nn_sources = []
vector_sources = []
neon_sources = []
avx2_sources = []
foreach file : run_command(list_files, '. -name *?.c', check: true).stdout().split()
  if file.endswith('_vector.c')
    vector_sources += files(file)
  elif file.endswith('_neon.c')
    neon_sources += files(file)
  elif file.endswith('_avx2.c')
    avx2_sources += files(file)
  else
    nn_sources += files(file)
  endif
endforeach
configure_file(output: 'rows.h', capture: true, command: ['sh', '-c',
  'cat $0/ops/*.c 2>/dev/null | grep -o "^const NnOp nn_op_[a-z0-9_]*" | sed "s/.* /ROW(/; s/$/)/"',
  meson.current_source_dir()])

# Each instruction set is a library of its own, so that its flags reach no other file.
instruction_sets = {
  'x86_64': {'avx2': [avx2_sources, ['-mavx2', '-mfma', '-mf16c']]},
  'aarch64': {'neon': [neon_sources, []]},
  'arm': {
    'neon': [neon_sources, ['-march=armv7-a', '-mfpu=neon']],
    'fp16': [neon_sources, ['-march=armv7-a', '-mfpu=neon-vfpv4', '-mfp16-format=ieee']],
  },
}.get(host_machine.cpu_family(), {})

kernel_libraries = []
foreach name, instruction_set : instruction_sets
  kernel_libraries += static_library('nn-' + name, vector_sources, instruction_set[0],
    c_args: instruction_set[1] + ['-DNN_ISA=' + name],
    include_directories: root_include,
    pic: true,
  )
endforeach

nn_library = static_library('nn', nn_sources,
  include_directories: root_include,
  link_whole: kernel_libraries,
  pic: true,
)
nn_dep = declare_dependency(
  link_with: nn_library, include_directories: root_include, dependencies: m_dep)
