# These need no Criterion.
subdir('support')
subdir('bench')
subdir('fuzz')

criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

subdir('engine')
subdir('write')
subdir('bridge')
subdir('read')
subdir('attention')
subdir('export')
subdir('cli')
subdir('gui')
subdir('programs')
