# Apart from the reader, which needs no engine.
recompute_dep = declare_dependency(
  link_with: static_library('husk-recompute', 'cell.c', 'head.c', 'map.c', 'runner.c', 'strip.c',
                            dependencies: [reader_dep, engine_dep],
                            gnu_symbol_visibility: 'hidden'),
  dependencies: reader_dep,
)
