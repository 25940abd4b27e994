/* Layers that rescale by a norm or by statistics, and the distances that do. */
#include <float.h>

#include "engine/core/level.h"
#include "engine/ops/nn/formulas.h"
#include "engine/symbolic/guards.h"
#include "engine/transforms/capture.h"

typedef struct {
    HuskTensor *mean, *variance; /* with the reduced axes kept */
} Moments;

/* The axes of @tensor from @first on. */
static HuskInts axes_from(const HuskTensor *tensor, int first, HuskSizes *axes)
{
    for (int dim = first; dim < tensor->ndim; dim++)
        husk_sizes_push(axes, dim);
    return husk_ints(axes);
}

static HuskTensor *mean_square(HuskTensor *x, HuskInts dims)
{
    return husk_mean(husk_mul(x, x), dims, true);
}

static HuskTensor *over_root(HuskTensor *x, HuskTensor *square, double eps)
{
    return husk_mul(x, husk_rsqrt(husk_plus(square, eps)));
}

static HuskTensor *standardized(HuskTensor *x, HuskInts dims, double eps, Moments *moments)
{
    moments->mean = husk_mean(x, dims, true);
    x = husk_sub(x, moments->mean);
    moments->variance = mean_square(x, dims);
    return over_root(x, moments->variance, eps);
}

/* Graphs and subclasses are given ops that ATen has too. */
static HuskTensor *standardized_along(HuskTensor *x, HuskInts dims, double eps)
{
    if (!x)
        return NULL;

    bool fuses = dims.count == 1 && !husk_current_capture() && !husk_innermost(x)->subclass;
    return fuses ? husk_standardize(x, dims.items[0], eps)
                 : standardized(x, dims, eps, &(Moments){0});
}

static HuskTensor *affine(HuskTensor *x, HuskTensor *weight, HuskTensor *bias)
{
    x = husk_weighted(x, weight);
    return husk_is_none(bias) ? x : husk_add(x, bias);
}

/* ---- Over the last axes ---- */

/* Sets @axes to those that normalized_shape describes. The weight and any bias follow the input. */
static bool find_last_axes(const HuskCall *call, HuskSizes *axes)
{
    HuskTensor *x = call->in[0];
    HuskInts sizes = call->args[0].ints;
    int first = x->ndim - sizes.count;

    if (first < 0 || !sizes.count ||
        !husk_sizes_eq(sizes, (HuskInts){x->sizes + first, sizes.count})) {
        return husk_fail_on(x, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "%s: the input %s must end in normalized_shape, %s", call->op->name,
                            husk_show(x).text, husk_show_ints(sizes).text);
    }
    axes_from(x, first, axes);
    return husk_require_real(call) && husk_require_parameter(call, 1, "weight", sizes) &&
           (call->n_in < 3 || husk_require_parameter(call, 2, "bias", sizes));
}

static HuskTensor *compose_layer_norm(HuskCall *call)
{
    HuskSizes axes = {0};

    if (!find_last_axes(call, &axes))
        return NULL;

    HuskTensor *x = husk_contiguous(call->in[0]);
    x = standardized_along(x, husk_ints(&axes), call->args[1].real);
    return affine(x, call->in[1], call->in[2]);
}
HUSK_FUNCTIONAL(layer_norm, "Tensor input, int[] normalized_shape, Tensor? weight=None, "
                            "Tensor? bias=None, float eps=1e-5");

static HuskTensor *compose_rms_norm(HuskCall *call)
{
    HuskTensor *x = call->in[0];
    double precision = x->dtype == HUSK_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    double eps = call->args[1].absent ? precision : call->args[1].real;
    HuskSizes axes = {0};

    if (!find_last_axes(call, &axes))
        return NULL;
    return husk_weighted(over_root(x, mean_square(x, husk_ints(&axes)), eps), call->in[1]);
}
HUSK_FUNCTIONAL(rms_norm,
                "Tensor input, int[] normalized_shape, Tensor? weight=None, float? eps=None");

/* ---- By channel ---- */

/* Every input but the first has a value for each channel. */
static bool check_channels(const HuskCall *call)
{
    if (!husk_require_ndim(call, 0, 2, HUSK_MAX_DIMS) || !husk_require_real(call))
        return false;
    for (int i = 1; i < call->signature->count; i++) {
        const HuskParameter *parameter = &call->signature->parameters[i];

        if (husk_is_input(parameter) &&
            !husk_require_parameter(call, parameter->index, parameter->name,
                                    HUSK_INTS(call->in[0]->sizes[1])))
            return false;
    }
    return true;
}

/* The weight and the bias are the last two inputs. */
static HuskTensor *affine_by_channel(const HuskCall *call, HuskTensor *x)
{
    HuskTensor *weight = husk_along_channels(call->in[call->n_in - 2], call->in[0]->ndim);
    HuskTensor *bias = husk_along_channels(call->in[call->n_in - 1], call->in[0]->ndim);

    return husk_contiguous(affine(x, weight, bias));
}

static HuskTensor *compose_group_norm(HuskCall *call)
{
    HuskTensor *x = call->in[0];
    int64_t groups = call->args[0].integer;

    if (!check_channels(call))
        return NULL;
    if (groups < 1 || !husk_size_eq(husk_size_mod(x->sizes[1], groups), 0)) {
        return husk_fail_shape("group_norm: the channels of %s do not make %" PRId64
                               " equal groups",
                               husk_show(x).text, groups);
    }

    HuskSize each = husk_size_div(husk_size_product(x->sizes + 1, x->ndim - 1), groups);
    HuskTensor *rows = husk_reshape(x, HUSK_INTS(x->sizes[0], groups, each));
    rows = standardized_along(rows, HUSK_INTS(2), call->args[1].real);
    return affine_by_channel(call, husk_reshape(rows, husk_sizes_of(x)));
}
HUSK_FUNCTIONAL(group_norm, "Tensor input, int num_groups, Tensor? weight=None, "
                            "Tensor? bias=None, float eps=1e-5");

static bool is_wrapped_by(const HuskTensor *tensor, const HuskLevel *level)
{
    while (tensor && tensor->level != level)
        tensor = tensor->inner;
    return tensor != NULL;
}

/* The write itself would be refused too, but with no word of what to do about a layer. */
static bool check_own_statistics(const HuskCall *call, HuskTensor *running)
{
    for (const HuskTensor *x = call->in[0]; x->inner; x = x->inner) {
        if (x->wrapper == HUSK_BATCHED && !is_wrapped_by(running, x->level)) {
            return husk_fail_on(
                running, HUSK_ERROR_RUNTIME, HUSK_INPLACE_UNBATCHED,
                "%s: vmap level %d batches the input, but all its lanes share the running "
                "statistics %s, which training updates in place. Call eval(), batch the "
                "statistics too, or drop them with torch.func.replace_all_batch_norm_modules_",
                call->op->name, x->level->number, husk_show(running).text);
        }
    }
    return true;
}

/* Moves the optional @running towards @correction times the mean of @seen in each channel. */
static void track(const HuskCall *call, HuskTensor *running, HuskTensor *seen,
                  HuskTensor *correction)
{
    double momentum = call->args[1].real;
    HuskLevel *top = husk_thread.top;

    if (husk_is_none(running) || !check_own_statistics(call, running))
        return;
    seen = husk_flatten(husk_mean(husk_detach(seen), HUSK_INTS(0), false), 0, -1);
    seen = husk_mul(seen, husk_numbers_combine(HUSK_MUL, husk_number(momentum), correction));

    /* PyTorch's transforms do not see this write, so they let it reach a captured tensor. */
    if (seen && !running->level) {
        husk_thread.top = NULL;
        seen = husk_innermost(seen);
    }
    running = husk_detach(running);
    husk_copy_(running, husk_add(husk_times(running, 1 - momentum), seen));
    husk_thread.top = top;
}

static HuskTensor *by_own_statistics(const HuskCall *call, HuskInts dims)
{
    HuskTensor *x = call->in[0];
    HuskSize count = husk_count_along(x, dims);
    Moments moments;

    if (husk_size_eq(count, 1)) {
        return husk_fail_on(x, HUSK_ERROR_VALUE, HUSK_SHAPE_MISMATCH,
                            "%s: %s has one value for each statistic, and training needs more. "
                            "Pass a larger batch, or call eval()",
                            call->op->name, husk_show(x).text);
    }
    x = standardized(x, dims, call->args[2].real, &moments);
    if (x && husk_numel(x) != 0) {
        HuskTensor *unbiased = husk_numbers_combine(HUSK_TRUE_DIV, husk_integer(count),
                                                    husk_integer(husk_size_sub(count, 1)));

        track(call, call->in[1], moments.mean, husk_number(1));
        track(call, call->in[2], moments.variance, unbiased);
    }
    return x;
}

static HuskTensor *by_running_statistics(const HuskCall *call)
{
    HuskTensor *x = call->in[0];

    if (husk_is_none(call->in[1])) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "%s needs running_mean and running_var, unless it is training",
                         call->op->name);
    }

    HuskTensor *mean = husk_along_channels(call->in[1], x->ndim);
    HuskTensor *variance = husk_along_channels(call->in[2], x->ndim);
    return over_root(husk_sub(x, mean), variance, call->args[2].real);
}

/* @axes starts with the axis of samples if they share their statistics. */
static HuskTensor *normalize_channels(const HuskCall *call, HuskSizes *axes)
{
    if (!check_channels(call))
        return NULL;
    if (husk_is_none(call->in[1]) != husk_is_none(call->in[2])) {
        return husk_fail(HUSK_ERROR_VALUE, NULL,
                         "%s needs both running_mean and running_var, or neither", call->op->name);
    }
    return affine_by_channel(call, call->args[0].flag
                                       ? by_own_statistics(call, axes_from(call->in[0], 2, axes))
                                       : by_running_statistics(call));
}

static HuskTensor *compose_batch_norm(HuskCall *call)
{
    return normalize_channels(call, &(HuskSizes){1, {0}});
}
HUSK_FUNCTIONAL(batch_norm, "Tensor input, Tensor? running_mean, Tensor? running_var, "
                            "Tensor? weight=None, Tensor? bias=None, bool training=False, "
                            "float momentum=0.1, float eps=1e-5");

static HuskTensor *compose_instance_norm(HuskCall *call)
{
    return normalize_channels(call, &(HuskSizes){0});
}
HUSK_FUNCTIONAL(instance_norm, "Tensor input, Tensor? running_mean=None, Tensor? running_var=None, "
                               "Tensor? weight=None, Tensor? bias=None, bool use_input_stats=True, "
                               "float momentum=0.1, float eps=1e-5");

/* ---- By length ---- */

static HuskTensor *length(HuskTensor *x, double p, HuskInts dims, bool keepdim)
{
    return husk_call(&husk_op_p_norm, HUSK_TENSORS(x),
                     (HuskArg[]){{.real = p}, {.ints = dims}, {.flag = keepdim}});
}

static HuskTensor *compose_normalize(HuskCall *call)
{
    HuskTensor *norm = length(call->in[0], call->args[0].real, call->args[1].ints, true);

    return husk_div(call->in[0], husk_clamp_min(norm, husk_number(call->args[2].real)));
}
HUSK_FUNCTIONAL(normalize, "Tensor input, float p=2.0, Dim[]? dim=1, float eps=1e-12");

static HuskTensor *direction(HuskTensor *x, HuskInts sizes, int64_t dim, double eps)
{
    x = husk_expand(x, sizes);
    return husk_div(x, husk_clamp_min(husk_norm(x, HUSK_INTS(dim), true), husk_number(eps)));
}

static HuskTensor *compose_cosine_similarity(HuskCall *call)
{
    int64_t dim = call->args[0].integer;
    HuskDType dtype = husk_promote(husk_inputs(call));
    HuskSizes sizes;

    if (!husk_broadcast_all(&sizes, husk_inputs(call), call->op->name))
        return NULL;

    HuskTensor *a =
        direction(husk_to(call->in[0], dtype), husk_ints(&sizes), dim, call->args[1].real);
    HuskTensor *b =
        direction(husk_to(call->in[1], dtype), husk_ints(&sizes), dim, call->args[1].real);
    return husk_sum(husk_mul(a, b), HUSK_INTS(dim), false);
}
HUSK_COMPOSITE(cosine_similarity, cosine_similarity,
               "Tensor x1, Tensor x2, int dim=1, float eps=1e-8",
               .home = HUSK_IN_TORCH_AND_FUNCTIONAL);

static HuskTensor *compose_pairwise_distance(HuskCall *call)
{
    HuskTensor *gap = husk_add(husk_sub(call->in[0], call->in[1]), husk_number(call->args[1].real));

    return length(gap, call->args[0].real, HUSK_INTS(-1), call->args[2].flag);
}
HUSK_COMPOSITE(pairwise_distance, pairwise_distance,
               "Tensor x1, Tensor x2, float p=2.0, float eps=1e-6, bool keepdim=False",
               .home = HUSK_IN_TORCH_AND_FUNCTIONAL);
