cli_sources = files(
  'command.c',
  'export.c',
  'info.c',
  'launch-paths.c',
  'launch.c',
  'main.c',
  'print-events.c',
  'print-tensor.c',
  'print-values.c',
  'prompt-looks.c',
  'prompt-moves.c',
  'show.c',
  'step.c',
  'tensor.c',
  'terminal.c',
)

python_dir_from_bindir = run_command(
  python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / python_dir, get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().strip()

launch_config = configuration_data()
launch_config.set_quoted('HUSK_DEFAULT_PYTHON', python.full_path())
launch_config.set_quoted('HUSK_PYTHON_DIR_FROM_BINDIR', python_dir_from_bindir)
configure_file(output: 'launch-config.h', configuration: launch_config)
configure_file(
  input: 'husk-uninstalled.ini.in',
  output: '@BASENAME@',
  configuration: {'SOURCE': meson.project_source_root(), 'BUILD': meson.project_build_root()},
)

husk = executable('husk', cli_sources, dependencies: [reader_dep, export_dep], install: true)
