gio = dependency('gio-2.0', version: '>= 2.68')

reader_sources = files(
  'database.c',
  'text.c',
  'trace.c',
)

reader_dep = declare_dependency(
  link_with: static_library('husk-read', reader_sources,
                            dependencies: [schema_dep, gio, sqlite, math],
                            gnu_symbol_visibility: 'hidden'),
  dependencies: [schema_dep, gio, sqlite, math],
)
