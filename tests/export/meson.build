test('export',
  executable('test-export',
    'fixture.c', 'test_npz.c', 'test_perfetto.c', 'test_privacy.c',
    'test_report.c', 'test_saving.c', 'test_scrub.c', 'test_trace.c',
    dependencies: [criterion, export_dep, support_dep],
  ),
  env: {'PYTHON': python.full_path()},
)
