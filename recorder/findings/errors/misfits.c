/* The rules for shapes and dtypes that most mistakes break. */
#include "recorder/findings/errors/failure.h"

int64_t husk_size_from_end(const HuskRing *ring, int back)
{
    return back <= ring->ndim ? ring->axes[ring->ndim - back].size : 1;
}

void husk_misfit_clear(HuskMisfit *misfit)
{
    g_clear_pointer(&misfit->reason, g_free);
}

static void check_broadcast(HuskMisfit *misfit, const HuskOnion *a, const HuskOnion *b,
                            bool a_is_fixed)
{
    for (int back = 1; a && b && !misfit->reason && back <= MAX(a->rings->ndim, b->rings->ndim);
         back++) {
        int64_t one = husk_size_from_end(a->rings, back),
                other = husk_size_from_end(b->rings, back);

        if (one != other && other != 1 && (one != 1 || a_is_fixed))
            *misfit =
                (HuskMisfit){a, b,
                             g_strdup_printf("sizes %" G_GINT64_FORMAT " and %" G_GINT64_FORMAT
                                             " meet in dimension -%d",
                                             one, other, back),
                             .back = back};
    }
}

/* @back says which dimension of the second operand, from its end, is summed over. */
static void check_product(HuskMisfit *misfit, int back)
{
    const HuskRing *a = misfit->one->rings, *b = misfit->other->rings;
    int64_t one = husk_size_from_end(a, 1), other = husk_size_from_end(b, b->ndim > 1 ? back : 1);

    if (a->ndim == 0 || b->ndim == 0) {
        misfit->reason = g_strdup("one of them has no dimension to sum over");
    } else if (one != other) {
        misfit->back = 1;
        misfit->reason = g_strdup_printf("the sizes that it sums over are %" G_GINT64_FORMAT
                                         " and %" G_GINT64_FORMAT,
                                         one, other);
    }
}

static void check_channels(HuskMisfit *misfit, const HuskFailure *failure)
{
    const HuskRing *input = misfit->one->rings, *weight = misfit->other->rings;
    g_autofree char *groups = husk_event_argument(failure->trace, &failure->call, "groups");
    int back = weight->ndim - 1;

    if (back < 1 || back > input->ndim)
        return;

    int64_t given = husk_size_from_end(input, back), wanted = husk_size_from_end(weight, back);
    if (given != wanted && (!groups || g_str_equal(groups, "1"))) {
        misfit->back = back;
        misfit->reason = g_strdup_printf("the input has %" G_GINT64_FORMAT
                                         " channels, and the weight is for %" G_GINT64_FORMAT,
                                         given, wanted);
    }
}

/* @dim, unless it is NULL, is where their sizes may differ. */
static bool can_join(const HuskRing *a, const HuskRing *b, const char *dim)
{
    int64_t along = dim ? g_ascii_strtoll(dim, NULL, 10) : G_MAXINT64;

    for (int i = 0; i < a->ndim && a->ndim == b->ndim; i++) {
        if (a->axes[i].size != b->axes[i].size && i != along && i - a->ndim != along)
            return false;
    }
    return a->ndim == b->ndim;
}

static void check_join(HuskMisfit *misfit, const HuskFailure *failure)
{
    HuskOnion *const *parts = failure->operands;
    g_autofree char *given = husk_event_argument(failure->trace, &failure->call, "dim");
    const char *dim = g_str_equal(failure->call.name, "stack") ? NULL : given ? given : "0";
    int most = 0;

    for (int i = 0; i < HUSK_FAILURE_OPERANDS && parts[i]; i++) {
        const HuskOnion *unlike = NULL;
        int n_alike = 0;

        for (int j = 0; j < HUSK_FAILURE_OPERANDS && parts[j]; j++) {
            if (can_join(parts[i]->rings, parts[j]->rings, dim))
                n_alike++;
            else if (!unlike)
                unlike = parts[j];
        }
        if (unlike && n_alike > most) {
            most = n_alike;
            *misfit = (HuskMisfit){parts[i], unlike, .other_is_odd = n_alike > 1};
        }
    }
    if (most)
        misfit->reason = g_strdup(dim ? "they may differ only in the size of the joined dimension"
                                      : "they must have one shape");
}

static bool broadcasts(const char *name)
{
    HuskOpTraits traits = husk_op_traits(name);

    return (traits & HUSK_OP_POINTWISE && !(traits & HUSK_OP_VIEW)) ||
           husk_op_is(name, "huber_loss l1_loss mse_loss smooth_l1_loss");
}

HuskMisfit husk_failure_shape_misfit(const HuskFailure *failure)
{
    const char *name = failure->call.name;
    HuskOnion *const *operands = failure->operands;
    HuskMisfit misfit = {.one = operands[0], .other = operands[1]};

    if (!operands[0])
        return misfit;
    if (husk_op_is(name, "broadcast_to expand permute reshape unflatten view")) {
        misfit.reason = g_strdup("the sizes that it was given do not suit it");
    } else if (husk_op_is(name, "cat concat concatenate stack")) {
        check_join(&misfit, failure);
    } else if (operands[1] && husk_op_is(name, "bmm dot linear matmul mm mv")) {
        check_product(&misfit, g_str_equal(name, "linear") ? 1 : 2);
    } else if (operands[1] && husk_op_is(name, "conv1d conv2d conv3d")) {
        check_channels(&misfit, failure);
    } else if (broadcasts(name)) {
        check_broadcast(&misfit, operands[0], operands[1], husk_call_writes(&failure->call));
        check_broadcast(&misfit, operands[0], operands[2], husk_call_writes(&failure->call));
        check_broadcast(&misfit, operands[1], operands[2], false);
    }
    return misfit;
}

static bool is_floating(const HuskOnion *onion)
{
    return strstr(onion->rings->dtype, "float") != NULL;
}

/* The position of the operand that must hold integers or truth values, or -1. */
static int selector_position(const HuskFailure *failure)
{
    const char *name = failure->call.name;

    if (!failure->call.id)
        return -1;
    /* The engine has the indices first, as F.embedding does. */
    if (g_str_equal(name, "embedding"))
        return g_strcmp0(husk_trace_meta(failure->trace, "recorder"), "pytorch") == 0;
    if (g_str_equal(name, "where"))
        return 0;
    return strstr(name, "index") || strstr(name, "masked") || g_str_has_prefix(name, "scatter") ||
                   husk_name_is_among(name, " cross_entropy_loss gather nll_loss"
                                            " nll_loss_nd take ")
               ? 1
               : -1;
}

const HuskOnion *husk_failure_bad_selector(const HuskFailure *failure)
{
    const char *name = failure->call.name;
    int position = selector_position(failure);
    const HuskOnion *selector = position < 0 ? NULL : failure->operands[position];

    if (!selector)
        return NULL;
    if (g_str_equal(name, "where") || strstr(name, "masked"))
        return g_str_equal(selector->rings->dtype, "bool") ? NULL : selector;
    if (strstr(name, "_loss")) /* whose targets may be probabilities */
        return g_str_equal(selector->rings->dtype, "int64") ||
                       (is_floating(selector) && failure->operands[0] &&
                        selector->rings->ndim == failure->operands[0]->rings->ndim)
                   ? NULL
                   : selector;
    return is_floating(selector) ? selector : NULL;
}

/* The dtype that a program is likelier to have meant. */
static int usualness(const HuskOnion *onion)
{
    return is_floating(onion) + g_str_equal(onion->rings->dtype, "float32");
}

const HuskOnion *husk_failure_odd_dtype(const HuskFailure *failure)
{
    int selector = selector_position(failure);
    const HuskOnion *first = NULL;

    if (husk_failure_bad_selector(failure))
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
