programs_env = {
  'HUSK': husk.full_path(),
  'HUSK_BUILD': meson.project_build_root(),
  'PYTHONDONTWRITEBYTECODE': '1',
}

# test_compiled.py builds this itself; here clang-tidy finds its flags.
executable('compiled', 'compiled.c', dependencies: husk_public_dep, build_by_default: false)

foreach name : [
  'attention_traces',
  'checks',
  'compiled',
  'control_traces',
  'core',
  'diff',
  'docs',
  'eager_traces',
  'front',
  'history',
  'install',
  'kernels',
  'launch',
  'long_runs',
  'modules',
  'on_pytorch',
  'provenance',
  'pytorch',
  'random',
  'recorders',
  'repro',
  'silent_faults',
  'stored_trace',
  'strangers',
  'why',
  'wrappers',
]
  test(name, python,
    args: ['-m', 'unittest', 'test_' + name],
    workdir: meson.current_source_dir(),
    env: programs_env,
    depends: [husk, husk_extension, pytorch_extension, libhusk_record],
    suite: 'programs',
    timeout: 300,
    # The longest start first, or the last would run alone.
    priority: name in ['on_pytorch', 'why'] ? 1 : 0,
  )
endforeach
