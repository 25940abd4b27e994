embed_script = files('embed.py')
schema_sources = files('elements.c', 'program.c', 'schema.c')
foreach part : ['tables', 'views']
  schema_sources += custom_target(
    input: [embed_script, part + '.sql'],
    output: part + '_sql.c',
    command: [python, '@INPUT0@', 'husk_schema_' + part, '@INPUT1@', '@OUTPUT@'],
  )
endforeach

schema_dep = declare_dependency(
  link_with: static_library('husk-schema', schema_sources, include_directories: root_include,
                            gnu_symbol_visibility: 'hidden'),
  include_directories: root_include,
  dependencies: math,
)
