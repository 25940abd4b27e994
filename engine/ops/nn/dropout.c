/* Dropout, of single elements or of whole channels. */
#include "engine/ops/nn/formulas.h"

/* The last @shared axes have one draw among them. */
static HuskTensor *drop(const HuskCall *call, int shared)
{
    HuskTensor *x = call->in[0];
    double p = call->args[0].real;
    HuskSizes sizes;

    if (!(p >= 0 && p <= 1)) {
        return husk_fail(HUSK_ERROR_VALUE, NULL, "%s: p must be from 0 to 1, not %g",
                         call->op->name, p);
    }
    if (p == 0 || !call->args[1].flag)
        return x;
    if (p == 1)
        return husk_mul(x, husk_integer(0));
    if (!husk_require_float(call, 0))
        return NULL;
    husk_sizes_set(&sizes, husk_sizes_of(x));
    for (int dim = x->ndim - shared; dim < x->ndim; dim++)
        sizes.items[dim] = 1;

    HuskTensor *like = shared ? husk_zeros(husk_ints(&sizes), x->dtype) : x;
    return husk_mul(x, husk_over(husk_bernoulli(like, husk_number(1 - p)), 1 - p));
}

#define DROPOUT(op, least_ndim, most_ndim, shared)                                            \
    static HuskTensor *compose_##op(HuskCall *call)                                           \
    {                                                                                         \
        return husk_require_ndim(call, 0, least_ndim, most_ndim) ? drop(call, shared) : NULL; \
    }                                                                                         \
    HUSK_COMPOSITE(op, op, "Tensor self, float p=0.5, bool training=True",                    \
                   .home = HUSK_IN_FUNCTIONAL, .random = true)

DROPOUT(dropout, 0, HUSK_MAX_DIMS, 0);
DROPOUT(dropout1d, 2, 3, 1);
DROPOUT(dropout2d, 2, HUSK_MAX_DIMS, call->in[0]->ndim - 2);
DROPOUT(dropout3d, 4, 5, 3);
