export_deps = [
  reader_dep, findings_dep, dependency('json-glib-1.0'), dependency('minizip'), dependency('zlib'),
]

export_dep = declare_dependency(
  link_with: static_library('husk-export',
    'copy-values.c', 'copy.c', 'export.c', 'job.c', 'markdown.c', 'npz.c', 'perfetto.c',
    'report-findings.c', 'report-tensor.c', 'report.c', 'scrub.c', 'subset.c', 'zip-stream.c',
    'repro/bindings.c', 'repro/borrow.c', 'repro/data.c', 'repro/ending.c', 'repro/names.c',
    'repro/narrow.c', 'repro/ops.c', 'repro/python.c', 'repro/read-error.c',
    'repro/read-higher-order.c', 'repro/read-level.c', 'repro/read-transform.c', 'repro/read.c',
    'repro/repro.c', 'repro/script.c', 'repro/slice.c', 'repro/spellings.c', 'repro/tokens.c',
    'repro/write-nest.c', 'repro/write.c',
    dependencies: export_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: export_deps,
)
