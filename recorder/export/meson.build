export_deps = [reader_dep, findings_dep, dependency('minizip'), dependency('zlib')]

export_dep = declare_dependency(
  link_with: static_library('husk-export',
    'copy-values.c', 'copy.c', 'export.c', 'job.c', 'markdown.c', 'npz.c', 'perfetto.c',
    'report-findings.c', 'report-tensor.c', 'report.c', 'scrub.c', 'subset.c',
    dependencies: export_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: export_deps,
)
