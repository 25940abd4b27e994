test_cli = executable('test-cli',
  'fixture.c',
  'test_dtypes.c',
  'test_export.c',
  'test_launch.c',
  'test_main.c',
  'test_show.c',
  'test_step.c',
  'test_tensor.c',
  dependencies: [criterion, support_dep, cc.find_library('util')],
)

test('cli', test_cli, env: {'HUSK': husk.full_path()}, depends: husk, timeout: 120)

test('recordings', python, args: files('recordings.py'), env: {'HUSK': husk.full_path()},
  depends: husk, suite: 'programs', timeout: 120)
