bridge_include = include_directories('include')

bridge_static = static_library('husk-bridge',
  'attention.c', 'recording.c', 'subjects.c', 'tensors.c',
  include_directories: [root_include, engine_include, bridge_include],
  dependencies: [writer_dep, dependency('libxxhash')],
  gnu_symbol_visibility: 'hidden',
)
bridge_dep = declare_dependency(
  link_with: bridge_static,
  include_directories: bridge_include,
  dependencies: [engine_dep, writer_dep],
)

# Beside the bridge, it has what only a C program needs.
libhusk_record = shared_library('husk-record', 'call-stack.c', 'source-lines.c', 'whole-program.c',
  include_directories: [root_include, engine_include, bridge_include],
  gnu_symbol_visibility: 'hidden',
  link_whole: bridge_static,
  link_with: libhusk,
  dependencies: [writer_dep, dependency('libdw'), dependency('libxxhash')],
  version: meson.project_version(),
  install: true,
  install_dir: library_dir,
  install_rpath: '$ORIGIN',
)
install_headers('include/husk/record.h', subdir: 'husk')

# What a program outside this tree builds with. A tail call would take its line off the stack.
keep_frames = '-fno-optimize-sibling-calls'
husk_public_dep = declare_dependency(
  compile_args: keep_frames,
  link_with: [libhusk, libhusk_record],
  include_directories: [engine_include, bridge_include],
)
import('pkgconfig').generate(
  name: 'husk',
  description: 'Tensors, function transforms that nest, and their recorder',
  libraries: ['-L${libdir}', '-lhusk-record', '-lhusk'],
  extra_cflags: keep_frames,
)
