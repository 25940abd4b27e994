engine_sources += files(
  'compounds.c',
  'decompositions.c',
  'determinants.c',
  'einsum.c',
  'least-squares.c',
  'matrices.c',
  'norms.c',
  'products.c',
  'solving.c',
)
