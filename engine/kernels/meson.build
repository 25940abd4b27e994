engine_sources += files(
  'convolution.c',
  'gather.c',
  'generator.c',
  'lines.c',
  'matmul.c',
  'parallel.c',
  'pointwise.c',
  'pooling.c',
  'reduce.c',
  'search.c',
  'small-products.c',
  'special.c',
  'vector-math.c',
  'walk.c',
)

engine_parts = []
if host_machine.cpu_family() == 'x86_64'
  engine_needs += dependency('sleef')
  engine_parts += static_library('husk-avx2', 'vector-math-avx2.c',
    c_args: ['-mavx2', '-mfma'],
    include_directories: [root_include, engine_include],
    dependencies: engine_needs,
    gnu_symbol_visibility: 'hidden',
  )
endif
