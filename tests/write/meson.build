test('write', executable('test-write',
  'fixture.c', 'test_events.c', 'test_failures.c', 'test_files.c', 'test_processes.c',
  'test_values.c',
  dependencies: [criterion, support_dep],
), timeout: 120)

if get_option('b_sanitize') == 'none' and cc.has_multi_link_arguments('-fsanitize=thread')
  races = executable('races', 'races.c', writer_sources,
    c_args: ['-fsanitize=thread', writer_args],
    link_args: '-fsanitize=thread',
    dependencies: writer_deps,
    override_options: ['optimization=1'],
  )
  # ThreadSanitizer needs addresses that are not randomised as widely as newer kernels do.
  test('races', find_program('setarch'),
    args: ['--addr-no-randomize', races, meson.current_build_dir() / 'races.husk'],
    timeout: 120,
  )
endif
