# Benchmarks use it too, so it needs no Criterion.
subdir('support')

criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

subdir('engine')
subdir('write')
subdir('bridge')
subdir('read')
subdir('export')
subdir('cli')
subdir('gui')
subdir('programs')
