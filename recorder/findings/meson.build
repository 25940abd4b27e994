findings_sources = files(
  'cuts.c',
  'diagnostic.c',
  'element.c',
  'errors.c',
  'finding.c',
  'findings.c',
  'non-finite-story.c',
  'non-finite.c',
  'op-reach.c',
  'op-traits.c',
  'pass.c',
  'scene.c',
  'score-mod.c',
  'trail.c',
  'zero-gradient.c',
)

findings_dep = declare_dependency(
  link_with: static_library('husk-findings', findings_sources,
                            dependencies: [reader_dep, recompute_dep],
                            gnu_symbol_visibility: 'hidden'),
  dependencies: [reader_dep, recompute_dep],
)
