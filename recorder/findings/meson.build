findings_sources = files(
  'branch-writes.c',
  'diagnostic.c',
  'errors/classify.c',
  'errors/errors.c',
  'errors/explain-arguments.c',
  'errors/explain-levels.c',
  'errors/explain-operands.c',
  'errors/explain-writes.c',
  'errors/failure.c',
  'errors/misfits.c',
  'errors/stores.c',
  'fallbacks.c',
  'finding.c',
  'findings.c',
  'origins.c',
)

findings_dep = declare_dependency(
  link_with: static_library('husk-findings', findings_sources,
                            dependencies: reader_dep,
                            gnu_symbol_visibility: 'hidden'),
  dependencies: reader_dep,
)
