engine_sources += files(
  'arithmetic.c',
  'batching.c',
  'draws.c',
  'factories.c',
  'fitting.c',
  'functions.c',
  'gathering.c',
  'indexing.c',
  'joining.c',
  'logic.c',
  'parts.c',
  'reductions.c',
  'rounding.c',
  'scans.c',
  'selection.c',
  'shapes.c',
  'shaping.c',
  'statistics.c',
  'table.c',
  'views.c',
)

subdir('linalg')
subdir('nn')
subdir('writes')
