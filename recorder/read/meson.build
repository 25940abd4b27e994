gio = dependency('gio-2.0', version: '>= 2.68')

reader_sources = files(
  'breakpoint.c',
  'cursor.c',
  'database.c',
  'describe-action.c',
  'describe.c',
  'event-details.c',
  'event.c',
  'graph.c',
  'lanes.c',
  'line-results.c',
  'npy.c',
  'onion-context.c',
  'onion.c',
  'opening.c',
  'outline.c',
  'provenance.c',
  'query.c',
  'save.c',
  'scope.c',
  'source.c',
  'stack.c',
  'statistics.c',
  'step.c',
  'text.c',
  'timeline.c',
  'trace.c',
  'values.c',
)

reader_dep = declare_dependency(
  link_with: static_library('husk-read', reader_sources,
                            dependencies: [schema_dep, gio, sqlite, math],
                            gnu_symbol_visibility: 'hidden'),
  dependencies: [schema_dep, gio, sqlite, math],
)
