cli_sources = files(
  'command.c',
  'main.c',
)

husk = executable('husk', cli_sources, dependencies: [reader_dep], install: true)
