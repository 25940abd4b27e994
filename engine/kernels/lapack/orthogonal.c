/* The decompositions with orthogonal factors: eigenvectors, singular vectors and QR. */
#include "engine/kernels/lapack/matrix.h"

/* As the size of a workspace, asks LAPACK for the size that it wants. */
static const int QUERY = -1;

typedef struct {
    double *at;
    int count;
} Workspace;

static Workspace workspace(double wanted)
{
    int count = (int)fmin(fmax(wanted, 1), INT32_MAX);

    return (Workspace){HUSK_SCRATCH(double, count), count};
}

static void mirror(HuskMatrix matrix, bool from_upper)
{
    for (int i = 0; i < matrix.rows; i++) {
        for (int j = 0; j < i; j++)
            AT(matrix, i, j) = AT(matrix, j, i) = from_upper ? AT(matrix, j, i) : AT(matrix, i, j);
    }
}

/* LAPACK counts its workspace, three or four times a square matrix, in 32 bits. */
static bool check_iterable(const HuskMatrixJob *job, const char *who)
{
    if (job->a.rows > 20000 && job->a.columns > 20000)
        return husk_matrix_refuse(job, who, "is too large for LAPACK");
    return husk_matrix_is_finite(job->a) ||
           husk_matrix_refuse(job, who, "holds a NaN or an infinity, so it cannot be decomposed");
}

static bool check_converged(const HuskMatrixJob *job, const char *who, int info)
{
    return info == 0 || husk_matrix_refuse(job, who, "is so ill-conditioned that LAPACK gave up");
}

static bool run_eigh_factors(const HuskMatrixJob *job)
{
    HuskMatrix a = job->a;
    bool upper = job->call->args[0].flag;
    const char *half = upper ? "U" : "L";
    double *values = HUSK_SCRATCH(double, a.rows);
    double wanted;
    int n_integers, info;

    mirror(a, upper);
    if (husk_thread.failed || !check_iterable(job, "linalg.eigh"))
        return false;
    dsyevd_("V", half, &a.rows, a.at, &a.rows, values, &wanted, &QUERY, &n_integers, &QUERY, &info,
            1, 1);

    Workspace work = workspace(wanted);
    int *integers = HUSK_SCRATCH(int, n_integers);
    if (husk_thread.failed)
        return false;
    dsyevd_("V", half, &a.rows, a.at, &a.rows, values, work.at, &work.count, integers, &n_integers,
            &info, 1, 1);
    for (int column = 0; column < a.rows; column++) {
        AT(job->out, 0, column) = values[column];
        memcpy(&AT(job->out, 1, column), &AT(a, 0, column), (size_t)a.rows * sizeof(double));
    }
    return check_converged(job, "linalg.eigh", info);
}
const HuskRoutine husk_routine_eigh_factors = {.run = run_eigh_factors};

bool husk_matrix_svd(const HuskMatrixJob *job, bool full, const char *who, HuskSvd *svd)
{
    HuskMatrix a = job->a;
    int rank = a.rows < a.columns ? a.rows : a.columns;
    const char *extent = full ? "A" : "S";
    int *integers = HUSK_SCRATCH(int, 8 * (size_t)rank);
    double wanted;
    int info;

    svd->u = husk_matrix_zeros(a.rows, full ? a.rows : rank);
    svd->vt = husk_matrix_zeros(full ? a.columns : rank, a.columns);
    svd->values = HUSK_SCRATCH(double, rank);
    if (husk_thread.failed || !check_iterable(job, who))
        return false;
    dgesdd_(extent, &a.rows, &a.columns, a.at, &a.rows, svd->values, svd->u.at, &a.rows, svd->vt.at,
            &svd->vt.rows, &wanted, &QUERY, integers, &info, 1);

    Workspace work = workspace(wanted);
    if (!work.at)
        return false;
    dgesdd_(extent, &a.rows, &a.columns, a.at, &a.rows, svd->values, svd->u.at, &a.rows, svd->vt.at,
            &svd->vt.rows, work.at, &work.count, integers, &info, 1);
    return check_converged(job, who, info);
}

static bool run_svd_factors(const HuskMatrixJob *job)
{
    int rows = job->a.rows, columns = job->a.columns;
    HuskSvd svd;

    if (!husk_matrix_svd(job, job->call->args[0].flag, "linalg.svd", &svd))
        return false;
    for (int k = 0; k < rows && k < columns; k++)
        AT(job->out, 0, k) = svd.values[k];
    for (int k = 0; k < svd.u.columns; k++)
        memcpy(&AT(job->out, 1, k), &AT(svd.u, 0, k), (size_t)rows * sizeof(double));
    for (int k = 0; k < svd.vt.rows; k++) {
        for (int i = 0; i < columns; i++)
            AT(job->out, 1 + rows + i, k) = AT(svd.vt, k, i);
    }
    return true;
}
const HuskRoutine husk_routine_svd_factors = {.run = run_svd_factors};

static bool run_pseudoinverse(const HuskMatrixJob *job)
{
    const HuskArg *args = job->call->args;
    HuskSvd svd;

    if (args[2].flag)
        mirror(job->a, false);
    if (!husk_matrix_svd(job, false, "linalg.pinv", &svd))
        return false;

    double cutoff = fmax(args[0].real, args[1].real * svd.values[0]);
    for (int k = 0; k < svd.u.columns; k++) {
        for (int i = 0; i < svd.u.rows; i++)
            AT(svd.u, i, k) = svd.values[k] > cutoff ? AT(svd.u, i, k) / svd.values[k] : 0;
    }
    husk_matrix_multiply(job->out, svd.vt, CblasTrans, svd.u, CblasTrans);
    return true;
}
const HuskRoutine husk_routine_pseudoinverse = {.run = run_pseudoinverse};

static bool run_qr_basis(const HuskMatrixJob *job)
{
    enum {
        PANEL_WIDTH = 32
    };
    HuskMatrix q = job->out;
    int rank = job->a.rows < job->a.columns ? job->a.rows : job->a.columns;
    double *scales = HUSK_SCRATCH(double, rank);
    Workspace work = workspace((double)PANEL_WIDTH * q.columns);
    int info;

    if (husk_thread.failed)
        return false;
    memcpy(q.at, job->a.at, (size_t)q.rows * (size_t)rank * sizeof(double));
    dgeqrf_(&q.rows, &rank, q.at, &q.rows, scales, work.at, &work.count, &info);
    dorgqr_(&q.rows, &q.columns, &rank, q.at, &q.rows, scales, work.at, &work.count, &info);
    return true;
}
const HuskRoutine husk_routine_qr_basis = {.run = run_qr_basis, .of_empty = 1};
