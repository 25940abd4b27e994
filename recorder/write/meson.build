xxhash = dependency('libxxhash', version: '>= 0.8').partial_dependency(compile_args: true)
writer_deps = [schema_dep, sqlite, threads, math, xxhash]
writer_args = cc.get_supported_arguments('-fopenmp-simd')
writer_sources = files(
  'attention.c', 'batch.c', 'bytes.c', 'claim.c', 'database.c', 'discard.c', 'events.c',
  'intern.c', 'json.c', 'queue.c', 'statistics.c', 'tensors.c', 'values.c', 'window.c', 'writer.c',
)

writer_dep = declare_dependency(
  link_with: static_library('husk-write', writer_sources,
    c_args: writer_args,
    dependencies: writer_deps,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  dependencies: writer_deps,
)
