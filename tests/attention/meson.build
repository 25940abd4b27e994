test('attention', executable('test-attention', 'test_damage.c', 'test_maps.c',
  dependencies: [criterion, recompute_dep, support_dep],
), timeout: 120)
