findings_sources = files(
  'diagnostic.c',
  'errors.c',
  'finding.c',
  'findings.c',
  'wrong-rules.c',
)

findings_dep = declare_dependency(
  link_with: static_library('husk-findings', findings_sources,
                            dependencies: reader_dep,
                            gnu_symbol_visibility: 'hidden'),
  dependencies: reader_dep,
)
