# Built on the limited API, so that one build serves every CPython from 3.11 on.
husk_extension = shared_module('_husk',
  'native/attention.c',
  'native/autograd.c',
  'native/binding.c',
  'native/checks.c',
  'native/control.c',
  'native/convert.c',
  'native/custom.c',
  'native/errors.c',
  'native/fakes.c',
  'native/graph-nodes.c',
  'native/graphs.c',
  'native/invocation.c',
  'native/jagged.c',
  'native/levels.c',
  'native/memory.c',
  'native/module.c',
  'native/operators.c',
  'native/places.c',
  'native/recording.c',
  'native/streams.c',
  'native/subclasses.c',
  'native/subscript.c',
  'native/symbols.c',
  'native/tensor-type.c',
  'native/transforms.c',
  dependencies: [bridge_dep, python.dependency(include_type: 'system')],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--exclude-libs,ALL',
  name_prefix: '',
  name_suffix: 'abi3.so',
  install: true,
  install_dir: python_dir,
)

# It links no engine, whose OpenBLAS must stay out of a process that runs real PyTorch.
pytorch_extension = shared_module('_husk_pytorch', pytorch_sources, 'native/places.c',
  include_directories: engine_include,
  dependencies: [writer_dep, dependency('dl'), python.dependency(include_type: 'system')],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--exclude-libs,ALL',
  name_prefix: '',
  name_suffix: 'abi3.so',
  install: true,
  install_dir: python_dir,
)

# The build leaves bytecode beside the sources.
caches = run_command(python, '-c',
  'import os, sys; print(*(os.path.relpath(f"{d}/__pycache__", sys.argv[1]) for d, _, _ in os.walk(sys.argv[1])))',
  meson.current_source_dir() / 'husk',
  check: true,
).stdout().split()
install_subdir('husk', install_dir: python_dir, install_tag: 'runtime', exclude_directories: caches)

if wheel
  install_data('husk.pth', install_dir: python.get_install_dir(pure: false), install_tag: 'runtime')
endif

# Compiling the front takes longer than a short script does, and Python may not be allowed to keep
# the result.
compile_package = 'import compileall, os, sys; compileall.compile_dir(@0@, quiet=2)'
custom_target('bytecode',
  command: [python, '-c', compile_package.format('sys.argv[1]'), meson.current_source_dir() / 'husk'],
  output: 'bytecode',
  capture: true,
  build_always_stale: true,
  build_by_default: true,
)
meson.add_install_script(python, '-c',
  compile_package.format('os.path.join(os.environ["MESON_INSTALL_DESTDIR_PREFIX"], sys.argv[1])'),
  python_dir / 'husk',
)
