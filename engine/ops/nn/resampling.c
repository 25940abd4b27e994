/* Ops that give the last axes new sizes: padding and interpolation. */
#include <string.h>

#include "engine/ops/nn/formulas.h"

static bool is(const char *mode, const char *name)
{
    return strcmp(mode, name) == 0;
}

/* ---- Padding ---- */

/* Negative padding cuts elements off. */
static HuskTensor *cropped(HuskTensor *x, int dim, HuskSize before, HuskSize after)
{
    HuskSize start = husk_size_max(husk_size_mul(before, -1), 0);
    HuskSize end = husk_size_add(x->sizes[dim], husk_size_min(after, 0));

    if (husk_size_lt(end, start)) {
        return husk_fail_shape("pad: negative padding takes more than dimension %d of %s has", dim,
                               husk_show(x).text);
    }
    return start != 0 || end != x->sizes[dim] ? husk_slice(x, dim, start, end, 1) : x;
}

static HuskTensor *pad_with_value(HuskTensor *x, int dim, HuskSize before, HuskSize after,
                                  HuskTensor *value)
{
    HuskSizes sizes;

    x = cropped(x, dim, before, after);
    if (!x)
        return NULL;

    HuskSize start = husk_size_max(before, 0);
    HuskSize end = husk_size_add(start, x->sizes[dim]);
    husk_sizes_set(&sizes, husk_sizes_of(x));
    sizes.items[dim] = husk_size_add(end, husk_size_max(after, 0));
    return husk_slice_scatter(husk_full(husk_ints(&sizes), value, x->dtype), x, dim, start, end, 1);
}

static HuskTensor *pad_from_itself(HuskTensor *x, int dim, HuskSize before, HuskSize after,
                                   const char *mode)
{
    if (is(mode, "circular")) {
        x = cropped(x, dim, before, after);
        before = husk_size_max(before, 0);
        after = husk_size_max(after, 0);
    }
    if (!x)
        return NULL;

    HuskSize size = x->sizes[dim];
    HuskSize most = is(mode, "replicate") ? INT32_MAX : husk_size_sub(size, is(mode, "reflect"));
    if (husk_size_eq(size, 0) || husk_size_lt(most, husk_size_max(before, after))) {
        return husk_fail_shape("pad: dimension %d of %s is too short for %s padding of %" PRId64,
                               dim, husk_show(x).text, mode, husk_size_max(before, after));
    }

    HuskTensor *last = husk_integer(husk_size_sub(size, 1));
    HuskTensor *index =
        husk_arange(husk_integer(husk_size_mul(before, -1)),
                    husk_integer(husk_size_add(size, after)), husk_integer(1), HUSK_INT64);
    if (is(mode, "reflect"))
        index = husk_rsub(husk_abs(husk_rsub(husk_abs(index), last)), last);
    else if (is(mode, "replicate"))
        index = husk_clamp_max(husk_clamp_min(index, husk_integer(0)), last);
    else
        index = husk_remainder(index, husk_integer(size));
    return husk_index_select(x, dim, index);
}

static bool check_pad_mode(const HuskCall *call, const char *mode, int count)
{
    int spare = call->in[0]->ndim - count;

    if ((!is(mode, "reflect") && !is(mode, "replicate") && !is(mode, "circular")) || count < 1 ||
        count > 3 || spare < 1 || spare > 2) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, NULL,
                         "pad: mode '%s' cannot pad %d dimensions of %s. Besides 'constant' there "
                         "are 'reflect', 'replicate' and 'circular', for all dimensions but the "
                         "first one or two",
                         mode, count, husk_show(call->in[0]).text);
    }
    return husk_is_none(call->in[1]) || husk_number_value(call->in[1]) == 0 ||
           husk_fail(HUSK_ERROR_RUNTIME, NULL, "pad: mode '%s' takes no value", mode);
}

static HuskTensor *compose_pad(HuskCall *call)
{
    HuskTensor *x = call->in[0];
    HuskTensor *value = husk_is_none(call->in[1]) ? husk_integer(0) : call->in[1];
    HuskInts amounts = call->args[0].ints;
    const char *mode = call->args[1].text;

    if (amounts.count % 2 != 0 || amounts.count > 2 * x->ndim) {
        return husk_fail_shape(
            "pad: %s must have two numbers for each of the last dimensions of %s",
            husk_show_ints(amounts).text, husk_show(x).text);
    }
    if (!is(mode, "constant") && !check_pad_mode(call, mode, amounts.count / 2))
        return NULL;
    for (int i = 0; x && i < amounts.count; i += 2) {
        int dim = x->ndim - 1 - i / 2;
        HuskSize before = amounts.items[i];
        HuskSize after = amounts.items[i + 1];

        if (before != 0 || after != 0)
            x = is(mode, "constant") ? pad_with_value(x, dim, before, after, value)
                                     : pad_from_itself(x, dim, before, after, mode);
    }
    return x == call->in[0] ? husk_clone(x) : x;
}
HUSK_FUNCTIONAL(pad, "Tensor input, int[] pad, str mode='constant', Scalar? value=None");

/* ---- Interpolation ---- */

/* Gives axis @dim a new size. Element i comes from near position (i + shift) * step + origin. */
static HuskTensor *compose_resample(HuskCall *call)
{
    HuskTensor *x = call->in[0];
    int64_t dim = call->args[0].integer;
    bool linear = call->args[5].flag;

    if (!husk_require_real(call) || !husk_require_axis(call))
        return NULL;

    HuskTensor *last = husk_integer(husk_size_sub(x->sizes[dim], 1));
    HuskTensor *at =
        husk_to(husk_count_to(call->args[1].integer), linear ? x->dtype : HUSK_FLOAT32);
    at = husk_times(husk_plus(at, call->args[2].real), call->args[3].real);
    at = husk_clamp_min(husk_plus(at, call->args[4].real), husk_integer(0));

    HuskTensor *below = husk_clamp_max(husk_to(at, HUSK_INT64), last);
    HuskTensor *low = husk_index_select(x, dim, below);
    if (!linear)
        return low;

    HuskTensor *high =
        husk_index_select(x, dim, husk_clamp_max(husk_add(below, husk_integer(1)), last));
    HuskTensor *share = husk_along_channels(husk_sub(at, below), x->ndim - (int)dim + 1);
    high = husk_mul(high, share);
    return husk_add(husk_mul(low, husk_rsub(share, husk_integer(1))), high);
}
HUSK_COMPOSITE(
    resample, _resample,
    "Tensor input, Dim dim, int size, float shift, float step, float origin, bool linear",
    .home = HUSK_IN_FUNCTIONAL);
