/* The rules for shapes and dtypes that most mistakes break. */
#include "recorder/findings/errors/failure.h"

static int64_t size_from_end(const HuskRing *ring, int back)
{
    return back <= ring->ndim ? ring->axes[ring->ndim - back].size : 1;
}

static char *broadcast_misfit(const HuskRing *a, const HuskRing *b, bool a_is_fixed)
{
    for (int back = 1; back <= MAX(a->ndim, b->ndim); back++) {
        int64_t one = size_from_end(a, back), other = size_from_end(b, back);

        if (one != other && other != 1 && (one != 1 || a_is_fixed))
            return g_strdup_printf("sizes %" G_GINT64_FORMAT " and %" G_GINT64_FORMAT
                                   " meet in dimension -%d",
                                   one, other, back);
    }
    return NULL;
}

/* @back says which dimension of @b, from its end, is summed over. */
static char *product_misfit(const HuskRing *a, const HuskRing *b, int back)
{
    int64_t one = size_from_end(a, 1), other = size_from_end(b, b->ndim > 1 ? back : 1);

    if (a->ndim == 0 || b->ndim == 0)
        return g_strdup("one of them has no dimension to sum over");
    return one == other ? NULL
                        : g_strdup_printf("the sizes that it sums over are %" G_GINT64_FORMAT
                                          " and %" G_GINT64_FORMAT,
                                          one, other);
}

static bool broadcasts(const char *name)
{
    g_autofree char *pure = g_strndup(name, strlen(name) - g_str_has_suffix(name, "_"));

    return husk_name_is_among(pure, " add atan2 copy div eq ge gt le lerp logical_and logical_or lt"
                                    " masked_fill maximum minimum mse_loss mul ne pow remainder"
                                    " rsub sub where xlogy ");
}

char *husk_failure_shape_misfit(const HuskFailure *failure)
{
    const char *name = failure->call.name;
    HuskOnion *const *operands = failure->operands;

    if (!operands[0])
        return NULL;
    if (husk_name_is_among(name, " broadcast_to expand permute reshape unflatten view "))
        return g_strdup("the sizes that it was given do not suit it");
    if (!operands[1])
        return NULL;
    if (husk_name_is_among(name, " bmm dot linear matmul mm mv "))
        return product_misfit(operands[0]->rings, operands[1]->rings,
                              g_str_equal(name, "linear") ? 1 : 2);
    for (int i = 0; i < 2 && broadcasts(name); i++) {
        for (int j = i + 1; j < 3; j++) {
            char *misfit = operands[j]
                               ? broadcast_misfit(operands[i]->rings, operands[j]->rings,
                                                  i == 0 && husk_call_writes(&failure->call))
                               : NULL;
            if (misfit)
                return misfit;
        }
    }
    return NULL;
}

static bool is_floating(const HuskOnion *onion)
{
    return strstr(onion->rings->dtype, "float") != NULL;
}

/* The position of the operand that must hold integers or truth values, or -1. */
static int selector_position(const char *name)
{
    if (g_str_equal(name, "where"))
        return 0;
    return strstr(name, "index") || strstr(name, "masked") || g_str_has_prefix(name, "scatter") ||
                   husk_name_is_among(name, " cross_entropy_loss embedding gather nll_loss"
                                            " nll_loss_nd take ")
               ? 1
               : -1;
}

/* The dtype that a program is likelier to have meant. */
static int usualness(const HuskOnion *onion)
{
    return is_floating(onion) + g_str_equal(onion->rings->dtype, "float32");
}

const HuskOnion *husk_failure_odd_dtype(const HuskFailure *failure)
{
    int selector = failure->call.id ? selector_position(failure->call.name) : -1;
    const HuskOnion *first = NULL;

    if (selector >= 0 && failure->operands[selector] && is_floating(failure->operands[selector]))
        return failure->operands[selector];
    for (int i = 0; i < HUSK_FAILURE_OPERANDS; i++) {
        const HuskOnion *operand = failure->operands[i];

        if (!operand || i == selector || (selector >= 0 && !is_floating(operand)))
            continue;
        if (first && !g_str_equal(first->rings->dtype, operand->rings->dtype))
            return usualness(operand) <= usualness(first) ? operand : first;
        first = first ? first : operand;
    }

    bool needs_floats =
        first &&
        husk_name_is_among(failure->call.name, " linalg_norm linalg_vector_norm log_softmax mean"
                                               " norm softmax std var ");
    return needs_floats && !is_floating(first) ? first : NULL;
}
