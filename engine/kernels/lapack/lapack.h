/* The kernels of linear algebra: routines on one matrix, and the loop that runs one over
 * a stack. */
#pragma once

#include "engine/core/op.h"

/* Column-major and float64, whatever the tensor that it came from. Never empty. */
typedef struct {
    double *at;
    int rows, columns;
} HuskMatrix;

/* The work on one entry of a stack. */
typedef struct {
    const HuskCall *call;
    HuskMatrix a, b; /* copies of the inputs, which the routine may overwrite */
    HuskMatrix out;  /* starts as zeros */
    int64_t index, count;
} HuskMatrixJob;

/* What HuskOp.loops points at. */
typedef struct {
    bool (*run)(const HuskMatrixJob *job);
    bool gives_number; /* for each matrix */
    /* If the input is empty, the result has this on its diagonal and zeros elsewhere. */
    double of_empty;
} HuskRoutine;

bool husk_kernel_lapack(const HuskCall *call);

/* With `bool check`, these raise for a singular or indefinite matrix. */
extern const HuskRoutine husk_routine_inverse, husk_routine_solve, husk_routine_cholesky;

/* The position, counted from 1, of the pivot that makes a factorisation fail; else 0. */
extern const HuskRoutine husk_routine_lu_info, husk_routine_cholesky_info;

extern const HuskRoutine husk_routine_substitute;
extern const HuskRoutine husk_routine_det, husk_routine_det_sign, husk_routine_log_abs_det;

/* The first and second derivatives of the determinant, the second along b. */
extern const HuskRoutine husk_routine_cofactors, husk_routine_cofactors_slope;

/* A row of eigenvalues above the eigenvectors; a row of singular values above U above V. */
extern const HuskRoutine husk_routine_eigh_factors, husk_routine_svd_factors;

extern const HuskRoutine husk_routine_qr_basis, husk_routine_pseudoinverse;
extern const HuskRoutine husk_routine_matrix_exp;
