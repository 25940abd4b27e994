cli_sources = files(
  'command.c',
  'diff.c',
  'export.c',
  'info.c',
  'launch-executable.c',
  'launch-paths.c',
  'launch.c',
  'print-events.c',
  'print-findings.c',
  'print-history.c',
  'print-json.c',
  'print-tensor.c',
  'print-values.c',
  'prompt-looks.c',
  'prompt-moves.c',
  'show.c',
  'step.c',
  'tensor.c',
  'terminal.c',
  'why.c',
)

launch_config = configuration_data()
launch_config.set_quoted('HUSK_DEFAULT_PYTHON', python.full_path())
launch_config.set10('HUSK_IN_WHEEL', wheel)
foreach name, folder : {'PYTHON_DIR': python_dir, 'LIBDIR': library_dir}
  launch_config.set_quoted('HUSK_@0@_FROM_BINDIR'.format(name), run_command(
    python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
    get_option('prefix') / folder, get_option('prefix') / install_root / get_option('bindir'),
    check: true,
  ).stdout().strip())
endforeach
configure_file(output: 'launch-config.h', configuration: launch_config)
configure_file(
  input: 'husk-uninstalled.ini.in',
  output: '@BASENAME@',
  configuration: {
    'SOURCE': meson.project_source_root(),
    'BUILD': meson.project_build_root(),
    'VERSION': meson.project_version(),
  },
)

commands_deps = [reader_dep, findings_dep, diff_dep, export_dep, dependency('json-glib-1.0')]
commands_dep = declare_dependency(
  link_with: static_library('husk-commands', cli_sources, include_directories: engine_include,
                            dependencies: commands_deps, gnu_symbol_visibility: 'hidden'),
  dependencies: commands_deps,
)

husk = executable('husk', 'main.c', dependencies: commands_dep, install: true)

if meson.can_run_host_binaries()
  custom_target('husk.1',
    command: [python, files('man_page.py'), husk, meson.project_version()],
    env: {'LC_ALL': 'C.UTF-8'},
    output: 'husk.1',
    capture: true,
    install: true,
    install_dir: wheel ? install_root / 'share/man/man1' : get_option('mandir') / 'man1',
    install_tag: 'runtime',
  )
endif
install_data('completion.sh',
  rename: 'husk',
  install_dir: (wheel ? install_root / 'share' : get_option('datadir')) / 'bash-completion/completions',
  install_tag: 'runtime',
)
