exercise_dep = declare_dependency(
  link_with: static_library('husk-exercise', 'browse.c', 'case.c', 'exercise.c',
                            dependencies: commands_dep),
  dependencies: commands_dep,
)

# Only `./dev fuzz` links this, with clang; in any other build clang-tidy finds its flags here.
executable('fuzz-commands', 'mutate.c', 'target.c',
  dependencies: exercise_dep,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)

test('damaged', executable('replay-cases', 'replay.c', dependencies: exercise_dep),
  args: files('cases.txt', '../programs/stored/format-1.husk.gz'),
  env: {'HUSK_TIME_LIMIT': '0'},
  timeout: 60,
)
