/* What the routines are written with. Their memory lasts until the routine returns. */
#pragma once

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "engine/core/scope.h"
#include "engine/kernels/lapack/lapack.h"

#define AT(matrix, row, column) ((matrix).at[(row) + (size_t)(column) * (size_t)(matrix).rows])

static inline size_t husk_matrix_count(HuskMatrix matrix)
{
    return (size_t)matrix.rows * (size_t)matrix.columns;
}

/* These two give a matrix whose @at is NULL if memory ran out. */
HuskMatrix husk_matrix_zeros(int rows, int columns);
HuskMatrix husk_matrix_copy(HuskMatrix matrix);

void husk_matrix_fill(HuskMatrix matrix, double value);
bool husk_matrix_is_finite(HuskMatrix matrix);

void husk_matrix_multiply(HuskMatrix out, HuskMatrix left, enum CBLAS_TRANSPOSE left_order,
                          HuskMatrix right, enum CBLAS_TRANSPOSE right_order);

/* Raises a LinAlgError: "@who: the matrix " and then @complaint. Returns false. */
bool husk_matrix_refuse(const HuskMatrixJob *job, const char *who, const char *complaint, ...)
    __attribute__((format(printf, 3, 4)));

/* a = u diag(values) vt */
typedef struct {
    HuskMatrix u, vt;
    double *values;
} HuskSvd;

/* Overwrites @job->a. With @full, u and vt are square. */
bool husk_matrix_svd(const HuskMatrixJob *job, bool full, const char *who, HuskSvd *svd);

/* LAPACK, which OpenBLAS has no header for. Fortran takes the length of each string last. */
// NOLINTBEGIN(readability-identifier-naming)
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dpotrf_(const char *triangle, const int *n, double *a, const int *lda, int *info, size_t);
void dsyevd_(const char *wanted, const char *triangle, const int *n, double *a, const int *lda,
             double *values, double *work, const int *n_work, int *iwork, const int *n_iwork,
             int *info, size_t, size_t);
void dgesdd_(const char *wanted, const int *m, const int *n, double *a, const int *lda,
             double *values, double *u, const int *ldu, double *vt, const int *ldvt, double *work,
             const int *n_work, int *iwork, int *info, size_t);
void dgeqrf_(const int *m, const int *n, double *a, const int *lda, double *scales, double *work,
             const int *n_work, int *info);
void dorgqr_(const int *m, const int *n, const int *k, double *a, const int *lda,
             const double *scales, double *work, const int *n_work, int *info);
// NOLINTEND(readability-identifier-naming)
