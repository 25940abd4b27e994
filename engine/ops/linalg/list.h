/* The ops of linear algebra. */
/* clang-format off */

/* products.c */
HUSK_SCRIPT_OP(linear)

/* einsum.c */
HUSK_SCRIPT_OP(einsum)
HUSK_SCRIPT_OP(tensordot)
HUSK_SCRIPT_OP(inner)

/* compounds.c */
HUSK_UNARY(matrix_exp)
HUSK_SCRIPT_OP(addmm)
HUSK_SCRIPT_OP(addmv)
HUSK_SCRIPT_OP(addr)
HUSK_SCRIPT_OP(addbmm)
HUSK_SCRIPT_OP(baddbmm)
HUSK_SCRIPT_OP(vdot)
HUSK_SCRIPT_OP(cross)
HUSK_SCRIPT_OP(kron)
HUSK_SCRIPT_OP(linalg_cross)
HUSK_SCRIPT_OP(linalg_vecdot)
HUSK_SCRIPT_OP(linalg_multi_dot)
HUSK_SCRIPT_OP(linalg_matrix_power)

/* solving.c */
HUSK_OP(solve, (HuskTensor *a, HuskTensor *b, bool check), IN(a, b), ARGS(FLAG(check)))
HUSK_OP(inverse, (HuskTensor *a, bool check), IN(a), ARGS(FLAG(check)))
HUSK_OP(cholesky, (HuskTensor *a, bool check), IN(a), ARGS(FLAG(check)))
HUSK_OP(substitute, (HuskTensor *a, HuskTensor *b, bool upper, bool unitriangular),
        IN(a, b), ARGS(FLAG(upper), FLAG(unitriangular)))
HUSK_UNARY(lu_info)
HUSK_UNARY(cholesky_info)
HUSK_SCRIPT_OP(cholesky_solve)
HUSK_SCRIPT_OP(cholesky_inverse)
HUSK_SCRIPT_OP(linalg_solve)
HUSK_SCRIPT_OP(linalg_solve_ex)
HUSK_SCRIPT_OP(linalg_solve_triangular)
HUSK_SCRIPT_OP(linalg_inv)
HUSK_SCRIPT_OP(linalg_inv_ex)
HUSK_SCRIPT_OP(linalg_cholesky)
HUSK_SCRIPT_OP(linalg_cholesky_ex)

/* determinants.c */
HUSK_UNARY(det)
HUSK_UNARY(det_sign)
HUSK_UNARY(log_abs_det)
HUSK_UNARY(cofactors)
HUSK_BINARY(cofactors_slope)
HUSK_SCRIPT_OP(slogdet)
HUSK_SCRIPT_OP(logdet)
HUSK_SCRIPT_OP(linalg_det)
HUSK_SCRIPT_OP(linalg_slogdet)

/* decompositions.c */
HUSK_OP(eigh_factors, (HuskTensor *a, bool upper), IN(a), ARGS(FLAG(upper)))
HUSK_OP(svd_factors, (HuskTensor *a, bool full), IN(a), ARGS(FLAG(full)))
HUSK_OP(qr_basis, (HuskTensor *a, bool complete), IN(a), ARGS(FLAG(complete)))
HUSK_BINARY(eigenvalues)
HUSK_BINARY(eigenvectors)
HUSK_BINARY(singular_values)
HUSK_BINARY(left_vectors)
HUSK_BINARY(right_vectors)
HUSK_SCRIPT_OP(linalg_eigh)
HUSK_SCRIPT_OP(linalg_eigvalsh)
HUSK_SCRIPT_OP(linalg_svd)
HUSK_SCRIPT_OP(linalg_svdvals)
HUSK_SCRIPT_OP(linalg_qr)

/* least-squares.c */
HUSK_OP(pseudoinverse, (HuskTensor *a, double atol, double rtol, bool hermitian),
        IN(a), ARGS(REAL(atol), REAL(rtol), FLAG(hermitian)))
HUSK_SCRIPT_OP(linalg_pinv)
HUSK_SCRIPT_OP(linalg_matrix_rank)
HUSK_SCRIPT_OP(linalg_lstsq)

/* norms.c */
HUSK_SCRIPT_OP(linalg_vector_norm)
HUSK_SCRIPT_OP(linalg_matrix_norm)
HUSK_SCRIPT_OP(linalg_named_matrix_norm)
HUSK_SCRIPT_OP(linalg_norm)
HUSK_SCRIPT_OP(linalg_named_norm)
HUSK_SCRIPT_OP(linalg_cond)
HUSK_SCRIPT_OP(linalg_named_cond)
