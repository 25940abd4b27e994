executable('per_sample_slopes', 'per_sample_slopes.c', dependencies: husk_public_dep)
