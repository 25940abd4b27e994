engine_sources += files(
  'activations.c',
  'attention.c',
  'convolution.c',
  'dropout.c',
  'embedding.c',
  'losses.c',
  'normalization.c',
  'pooling.c',
  'resampling.c',
  'standardize.c',
  'windows.c',
)
