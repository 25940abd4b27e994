support_deps = [writer_dep, gio, sqlite, math]
support_sources = files(
  'attention-sample.c',
  'command.c',
  'dtype-sample.c',
  'inspect.c',
  'samples.c',
  'scratch.c',
  'toy-ops.c',
  'toy.c',
)

support_dep = declare_dependency(
  link_with: static_library('husk-test-support', support_sources, dependencies: support_deps),
  dependencies: support_deps,
)

write_sample = executable('write-sample', 'write-sample.c', dependencies: support_dep)
