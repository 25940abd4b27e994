test('write', executable('test-write',
  'fixture.c', 'test_events.c', 'test_files.c', 'test_processes.c', 'test_values.c',
  dependencies: [criterion, support_dep],
))
