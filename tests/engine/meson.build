test('engine', executable('test-engine',
  'fixture.c', 'sample-call.c', 'sample-list.c', 'subject.c',
  'test_all_ops.c', 'test_tensors.c', 'test_transforms.c',
  dependencies: [criterion, engine_dep],
))
