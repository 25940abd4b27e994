engine_include = include_directories('include')
openblas = dependency('openblas')

# Integer tensors wrap around, as PyTorch's do. Nothing reads errno or the floating-point flags, and
# without that promise the compiler leaves loops with sqrt or a comparison unvectorised.
engine_args = ['-fwrapv', '-fno-math-errno', '-fno-trapping-math']

engine_sources = files(
  'core/arguments.c',
  'core/describe.c',
  'core/dims.c',
  'core/dispatch.c',
  'core/dtype.c',
  'core/enclosure.c',
  'core/error.c',
  'core/inspect.c',
  'core/level.c',
  'core/memory.c',
  'core/node.c',
  'core/observer.c',
  'core/scope.c',
  'core/signature.c',
  'core/storage.c',
  'core/tensor-map.c',
  'core/tensor.c',
  'core/view.c',
  'core/write.c',
  'graph/graph.c',
  'graph/listing.c',
  'graph/replay.c',
  'graph/run-wrappers.c',
  'higher_order/body.c',
  'higher_order/builtin.c',
  'higher_order/cond.c',
  'higher_order/context.c',
  'higher_order/control.c',
  'higher_order/custom-vmap.c',
  'higher_order/custom.c',
  'higher_order/deferred.c',
  'higher_order/lanes.c',
  'higher_order/loops.c',
  'higher_order/rows.c',
  'higher_order/staged.c',
  'higher_order/step.c',
  'symbolic/arguments.c',
  'symbolic/evaluate.c',
  'symbolic/expression.c',
  'symbolic/guards.c',
  'symbolic/number.c',
  'symbolic/range.c',
  'symbolic/simplify.c',
  'symbolic/spell.c',
  'transforms/autograd.c',
  'transforms/backward.c',
  'transforms/batch.c',
  'transforms/capture-calls.c',
  'transforms/capture-scalars.c',
  'transforms/capture-subclasses.c',
  'transforms/capture.c',
  'transforms/duals.c',
  'transforms/edge.c',
  'transforms/functionalize.c',
  'transforms/grad.c',
  'transforms/jacobian.c',
  'transforms/jvp.c',
  'transforms/manual.c',
  'transforms/route.c',
  'transforms/tangents.c',
  'transforms/tape.c',
  'transforms/unary.c',
  'transforms/vmap.c',
  'wrappers/fake.c',
  'wrappers/jagged-attention.c',
  'wrappers/jagged-rows.c',
  'wrappers/jagged-rules.c',
  'wrappers/jagged.c',
  'wrappers/subclass.c',
)

engine_needs = [math, threads, openblas]
subdir('kernels')
subdir('kernels/lapack')
subdir('attention')
subdir('ops')

# The Python extension and the tests link this, and so reach the internal headers too.
engine_static = static_library('husk-engine', engine_sources,
  c_args: [engine_args, cc.get_supported_arguments('-fno-semantic-interposition')],
  include_directories: [root_include, engine_include],
  dependencies: engine_needs,
  link_whole: engine_parts,
  gnu_symbol_visibility: 'hidden',
)
engine_dep = declare_dependency(
  link_with: engine_static,
  include_directories: [root_include, engine_include],
  dependencies: engine_needs,
)

libhusk = shared_library('husk',
  link_whole: engine_static,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'private.map',
  link_depends: 'private.map',
  dependencies: engine_needs,
  version: meson.project_version(),
  install: true,
  install_dir: library_dir,
)
install_subdir('include/husk', install_dir: get_option('includedir'))
