diff_dep = declare_dependency(
  link_with: static_library('husk-diff',
    'acts.c', 'align.c', 'blame.c', 'describe.c', 'diff.c', 'elements.c', 'gap.c', 'lines.c',
    'match.c', 'strays.c', 'window.c',
    dependencies: reader_dep,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: reader_dep,
)
