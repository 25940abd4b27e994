test('attention', executable('test-attention', 'test_damage.c', 'test_maps.c',
  dependencies: [criterion, recompute_dep, support_dep],
), timeout: 120)

test('attention-recorded', executable('test-recorded', 'test_recorded.c',
    dependencies: [criterion, recompute_dep, support_dep]),
  env: {'HUSK': husk.full_path(), 'PROGRAM': meson.current_source_dir() / 'variety.py'},
  depends: [husk, husk_extension],
  suite: 'programs',
  timeout: 120,
)
