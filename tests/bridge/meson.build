test('bridge', executable('test-bridge', 'test_recording.c',
  dependencies: [criterion, bridge_dep, support_dep],
))
