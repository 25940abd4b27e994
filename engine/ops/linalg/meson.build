engine_sources += files(
  'products.c',
)
