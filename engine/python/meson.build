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
  'native/graph-nodes.c',
  'native/graphs.c',
  'native/invocation.c',
  'native/levels.c',
  'native/memory.c',
  'native/module.c',
  'native/operators.c',
  'native/places.c',
  'native/recording.c',
  'native/streams.c',
  'native/subscript.c',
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

# Python may have left compiled files beside the sources.
install_subdir('husk', install_dir: python_dir, install_tag: 'runtime', exclude_directories: [
  '_check/__pycache__', '_pytorch/__pycache__', '_pytorch/children/__pycache__',
  '__pycache__', 'front/__pycache__', 'front/torch/__pycache__', 'front/torch/_C/__pycache__',
  'front/torch/autograd/__pycache__', 'front/torch/optim/__pycache__',
  'front/torch/func/__pycache__', 'front/torch/nn/__pycache__', 'front/torch/utils/__pycache__',
  'front/torch/_higher_order_ops/__pycache__', 'front/torch/fx/__pycache__',
  'front/torch/fx/experimental/__pycache__', 'front/functorch/__pycache__',
  'front/functorch/experimental/__pycache__', 'front/torch/nn/attention/__pycache__',
])

if wheel
  install_data('husk.pth', install_dir: python.get_install_dir(pure: false), install_tag: 'runtime')
endif
