programs_env = {
  'HUSK': husk.full_path(),
  'HUSK_BUILD': meson.project_build_root(),
  'PYTHONDONTWRITEBYTECODE': '1',
}

foreach name : ['compiled', 'core', 'front', 'install', 'launch', 'provenance', 'pytorch', 'stored_trace']
  test(name, python,
    args: ['-m', 'unittest', 'test_' + name],
    workdir: meson.current_source_dir(),
    env: programs_env,
    depends: [husk, husk_extension, libhusk_record],
    suite: 'programs',
    timeout: 300,
  )
endforeach
