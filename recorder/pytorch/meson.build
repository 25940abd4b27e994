# The extension _husk_pytorch is linked from these, beside _husk. It carries the observer as text.
pytorch_sources = files('errors.c', 'levels.c', 'module.c', 'ops.c', 'spans.c', 'tensors.c',
                        'watches.c')
foreach part, file : {'source': 'observer.cpp', 'header': 'observed.h'}
  pytorch_sources += custom_target(
    input: [embed_script, file],
    output: f'observer_@part@.c',
    command: [python, '@INPUT0@', 'husk_observer_' + part, '@INPUT1@', '@OUTPUT@'],
  )
endforeach
