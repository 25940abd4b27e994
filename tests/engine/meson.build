test('engine', executable('test-engine',
  'fixture.c', 'sample-call.c', 'sample-list.c', 'subject.c',
  'samples/linalg.c', 'samples/nn.c', 'samples/tensor.c', 'samples/writes.c',
  'test_all_ops.c', 'test_attention.c', 'test_autograd.c', 'test_control.c', 'test_custom.c',
  'test_graphs.c', 'test_products.c', 'test_tensors.c', 'test_transforms.c',
  'test_wrappers.c', 'test_writes.c',
  dependencies: [criterion, engine_dep],
))
