engine_sources += files(
  'backward.c',
  'block-mask.c',
  'compile.c',
  'dense.c',
  'evaluator.c',
  'flex.c',
  'forward.c',
  'joint.c',
  'mods.c',
  'program.c',
  'rules.c',
  'run.c',
  'slots.c',
  'sweep.c',
)

processors = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  processors += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mfma',
               '-mprefer-vector-width=512'],
  }
endif

foreach processor, flags : processors
  foreach bits : ['32', '64']
    engine_parts += static_library(f'husk-tiles-@processor@-@bits@', 'tiles.c',
      c_args: [engine_args, flags, '-ffp-contract=fast', f'-DTILE_BITS=@bits@',
               f'-DTILES=husk_tiles_@processor@_@bits@'],
      include_directories: [root_include, engine_include],
      gnu_symbol_visibility: 'hidden',
    )
  endforeach
endforeach
