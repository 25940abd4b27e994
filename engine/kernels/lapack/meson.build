engine_sources += files(
  'exponential.c',
  'orthogonal.c',
  'stack.c',
  'triangular.c',
)
