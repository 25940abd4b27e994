test_read = executable('test-read',
  'fixture.c',
  'test_attention.c',
  'test_damage.c',
  'test_describe.c',
  'test_follow.c',
  'test_history.c',
  'test_overview.c',
  'test_provenance.c',
  'test_step.c',
  'test_trace.c',
  'test_values.c',
  dependencies: [criterion, reader_dep, support_dep],
)

test('read', test_read, timeout: 120)
