engine_sources += files(
  'copies.c',
  'forms.c',
  'windows.c',
)
