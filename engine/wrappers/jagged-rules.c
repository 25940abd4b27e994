/*
 * Ops on jagged tensors. Most are the same op on the values, whose axes are the tensor's without
 * the batch. A composite that has no rule is taken apart, and its primitives come back here.
 */
#include <math.h>
#include <string.h>

#include "engine/core/level.h"
#include "engine/kernels/lines.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"
#include "engine/symbolic/expression.h"
#include "engine/wrappers/jagged.h"

typedef HuskTensor *(*Rule)(const HuskCall *call, HuskTensor *jagged);

/* Raises that the op of @call does not work on @jagged in the way that @how says. */
static void *refuse_use(const HuskCall *call, HuskTensor *jagged, const char *how)
{
    return husk_fail_on(jagged, HUSK_ERROR_NOT_IMPLEMENTED, HUSK_MISSING_RULE,
                        "%s is not defined for the jagged tensor %s%s. Use its values(), its "
                        "unbind() or to_padded_tensor()",
                        husk_asked_name(call), husk_show(jagged).text, how);
}

static int ragged_dim(const HuskTensor *jagged)
{
    return husk_jagged(jagged)->dim;
}

static HuskTensor *call_with(const HuskCall *call, HuskTensor *const *in, const HuskArg *args)
{
    HuskCall again = *call;

    again.in = in;
    again.args = args;
    return in ? husk_dispatch(&again) : NULL;
}

static HuskTensor **values_of_inputs(const HuskCall *call)
{
    HuskTensor **in = husk_unwrap_inputs(NULL, husk_inputs(call));

    for (int i = 0; in && i < call->n_in; i++)
        in[i] = husk_jagged(in[i]) ? husk_jagged_values(in[i]) : in[i];
    return in;
}

/* Sets @dim to the only ragged dimension of the result, or to 0 if it has none. */
static bool find_result(const HuskCall *call, HuskTensor *jagged, HuskShape *shape, int *dim)
{
    *dim = 0;
    if (!call->op->shape(call, shape))
        return false;
    for (int i = 0; i < shape->sizes.count; i++) {
        HuskSize size = shape->sizes.items[i];

        if (!husk_is_symbolic(size) || !husk_is_ragged(husk_expression(size)->data_symbol))
            continue;
        if (*dim || i == 0 || !husk_is_ragged(size) ||
            !husk_size_eq(shape->sizes.items[0], jagged->sizes[0]))
            return refuse_use(call, jagged,
                              ", where the result would not have the batch first and one "
                              "ragged dimension");
        *dim = i;
    }
    return true;
}

/* ---- Element by element ---- */

static HuskTensor *on_values(const HuskCall *call, HuskTensor *jagged)
{
    if (jagged != call->in[0])
        return refuse_use(call, jagged, " in this place");

    HuskTensor *values = call_with(call, values_of_inputs(call), call->args);
    return values == husk_jagged_values(jagged)
               ? jagged
               : husk_jagged_with(jagged, values, ragged_dim(jagged));
}

/* A dense operand that has the batch axis gives each row its own slice. */
static HuskTensor *align(HuskTensor *dense, const HuskTensor *jagged)
{
    int dim = ragged_dim(jagged);

    if (dense->ndim < jagged->ndim)
        return dense;
    if (dense->sizes[0] == 1)
        return husk_squeeze(dense, HUSK_INTS(0));
    dense = husk_jagged_spread(jagged, husk_squeeze(dense, HUSK_INTS(dim)));
    return dim > 1 ? husk_movedim(dense, HUSK_INTS(0), HUSK_INTS(dim - 1)) : dense;
}

static HuskTensor *pointwise(const HuskCall *call, HuskTensor *jagged)
{
    HuskTensor **in = values_of_inputs(call);
    HuskShape shape;
    int dim;

    if (!in || !find_result(call, jagged, &shape, &dim))
        return NULL;
    for (int i = 0; i < call->n_in; i++) {
        bool is_jagged = husk_jagged(call->in[i]);

        if (is_jagged ? call->in[i]->ndim != shape.sizes.count : i == 0 && call->in_place)
            return refuse_use(call, jagged, " and an operand of this shape");
        if (!is_jagged)
            in[i] = align(in[i], jagged);
    }
    return husk_jagged_with(jagged, call_with(call, in, call->args), dim);
}

/* ---- Arranging ---- */

static HuskTensor *resize(const HuskCall *call, HuskTensor *jagged)
{
    HuskTensor *values = husk_jagged_values(jagged);
    HuskSize *sizes;
    HuskShape shape;
    int dim;

    if (!values || !find_result(call, jagged, &shape, &dim))
        return NULL;
    sizes = shape.sizes.items + 1;
    if (dim == 0 || (call->op == &husk_op_expand
                         ? shape.sizes.count != jagged->ndim
                         : !husk_size_eq(husk_size_product(sizes, dim - 1),
                                         husk_size_product(values->sizes, ragged_dim(jagged) - 1))))
        return refuse_use(call, jagged, " and this shape");
    sizes[dim - 1] = values->sizes[ragged_dim(jagged) - 1];
    values = call_with(call, &values, &(HuskArg){.ints = {sizes, shape.sizes.count - 1}});
    return husk_jagged_with(jagged, values, dim);
}

/* The arguments of @call for the values. Sets @dims to the dimensions that it names. */
static HuskArg *without_batch(const HuskCall *call, uint64_t *dims)
{
    HuskArg *args = HUSK_SCRATCH(HuskArg, call->signature->n_args);

    *dims = 0;
    for (int i = 0; args && i < call->signature->count; i++) {
        const HuskParameter *parameter = &call->signature->parameters[i];
        HuskArg *arg = husk_is_input(parameter) ? NULL : &args[parameter->index];

        if (arg)
            *arg = call->args[parameter->index];
        if (arg && (parameter->type == HUSK_TYPE_DIM || parameter->type == HUSK_TYPE_NEW_DIM))
            *dims |= UINT64_C(1) << arg->integer--;
        if (!arg || parameter->type != HUSK_TYPE_DIMS)
            continue;

        int64_t *axes = HUSK_SCRATCH(int64_t, arg->ints.count);
        int count = 0;

        *dims |= husk_dim_mask(arg->ints);
        for (int j = 0; axes && j < arg->ints.count; j++) {
            if (arg->ints.items[j] > 0)
                axes[count++] = arg->ints.items[j] - 1;
        }
        arg->ints = (HuskInts){axes, count};
    }
    return husk_thread.failed ? NULL : args;
}

/* For an op that leaves the batch alone, and moves the ragged dimension at most. */
static HuskTensor *along_others(const HuskCall *call, HuskTensor *jagged)
{
    bool moves = call->op == &husk_op_transpose || call->op == &husk_op_permute ||
                 call->op == &husk_op_unsqueeze;
    uint64_t dims;
    HuskArg *args = without_batch(call, &dims);
    HuskShape shape;
    int dim;

    for (int i = 0; i < call->n_in; i++) {
        if (!call->in[i]->is_number && !husk_jagged(call->in[i]))
            return refuse_use(call, jagged, " and a dense one");
    }
    if (call->op == &husk_op_permute && call->args[0].ints.count &&
        call->args[0].ints.items[0] == 0)
        dims &= ~UINT64_C(1);
    if (husk_has_dim(dims, 0) || (!moves && husk_has_dim(dims, ragged_dim(jagged))))
        return refuse_use(call, jagged, " along its batch or its ragged dimension");
    if (!args || !find_result(call, jagged, &shape, &dim))
        return NULL;
    return husk_jagged_with(jagged, call_with(call, values_of_inputs(call), args), dim);
}

static HuskTensor *squeeze(const HuskCall *call, HuskTensor *jagged)
{
    HuskInts given = call->args[0].ints;
    HuskSizes units = {0};
    HuskCall narrowed = *call;

    for (int i = 0; i < given.count; i++) {
        if (given.items[i] > 0 && husk_size_is(jagged->sizes[given.items[i]], 1))
            husk_sizes_push(&units, given.items[i]);
    }
    narrowed.args = &(HuskArg){.ints = husk_ints(&units)};
    return units.count ? along_others(&narrowed, jagged) : husk_alias(jagged);
}

static HuskTensor *select_row(const HuskCall *call, HuskTensor *jagged)
{
    HuskSize row = husk_size_wrap(call->args[1].integer, jagged->sizes[0]);

    if (call->args[0].integer > 0)
        return along_others(call, jagged);
    if (!call->op->shape(call, &(HuskShape){0}))
        return NULL;
    return husk_jagged_values_between(jagged, row, husk_size_add(row, 1));
}

static HuskTensor *slice_rows(const HuskCall *call, HuskTensor *jagged)
{
    const HuskArg *start = &call->args[1];
    HuskShape shape;

    if (call->args[0].integer > 0 || call->args[3].integer != 1)
        return along_others(call, jagged);
    if (!call->op->shape(call, &shape))
        return NULL;

    HuskSize first = start->absent ? 0 : husk_size_wrap(start->integer, jagged->sizes[0]);
    first = husk_size_min(husk_size_max(first, 0), jagged->sizes[0]);

    HuskSize end = husk_size_add(first, shape.sizes.items[0]);
    HuskTensor *values = husk_jagged_values_between(jagged, first, end);
    HuskTensor *offsets =
        husk_slice(husk_jagged_offsets(jagged), 0, first, husk_size_add(end, 1), 1);
    return husk_jagged_new(values, husk_sub(offsets, husk_select(offsets, 0, 0)),
                           ragged_dim(jagged), NULL);
}

/* ---- Along the ragged dimension ---- */

/* What changes no result of @op; NULL if there is no such number. */
static HuskTensor *neutral_for(const HuskOp *op, HuskDType dtype)
{
    int64_t largest = dtype == HUSK_BOOL ? 1 : dtype == HUSK_INT32 ? INT32_MAX : INT64_MAX;

    if (op == &husk_op_amin || op == &husk_op_smallest || op == &husk_op_argmin)
        return husk_is_float(dtype) ? husk_number(INFINITY) : husk_integer(largest);
    if (op == &husk_op_amax || op == &husk_op_largest || op == &husk_op_argmax)
        return husk_is_float(dtype) ? husk_number(-INFINITY)
                                    : husk_integer(dtype == HUSK_BOOL ? 0 : -largest - 1);
    if (op == &husk_op_logsumexp || op == &husk_op_softmax || op == &husk_op_log_softmax)
        return husk_is_float(dtype) ? husk_number(-INFINITY) : NULL;
    if (op == &husk_op_prod || op == &husk_op_all || op == &husk_op_cumprod)
        return husk_integer(1);
    return op == &husk_op_any || op == &husk_op_norm || op == &husk_op_cumsum ? husk_integer(0)
                                                                              : NULL;
}

static HuskTensor *on_padded(const HuskCall *call, HuskTensor *jagged)
{
    HuskTensor *neutral = neutral_for(call->op, jagged->dtype);

    if (!neutral)
        return refuse_use(call, jagged, " along its ragged dimension");

    HuskTensor *padded = husk_jagged_pad(jagged, neutral, husk_jagged_room(jagged));
    return padded ? call_with(call, &padded, call->args) : NULL;
}

static HuskTensor *average_or_add(const HuskCall *call, HuskTensor *jagged)
{
    HuskTensor *sums = husk_unsqueeze(husk_jagged_row_sums(jagged), ragged_dim(jagged));
    HuskSizes column = {1, {jagged->sizes[0]}};

    while (column.count < jagged->ndim)
        husk_sizes_push(&column, 1);
    if (call->op == &husk_op_mean && husk_require_float(call, 0))
        sums = husk_div(sums, husk_reshape(husk_jagged_lengths(jagged), husk_ints(&column)));
    return sums ? call_with(call, &sums, call->args) : NULL;
}

static HuskTensor *reduce(const HuskCall *call, HuskTensor *jagged)
{
    uint64_t dims;
    HuskArg *args = without_batch(call, &dims);
    HuskTensor *total;

    if (!args || !husk_has_dim(dims, ragged_dim(jagged)))
        return along_others(call, jagged);
    if (!husk_has_dim(dims, 0))
        return call->op == &husk_op_sum || call->op == &husk_op_mean ? average_or_add(call, jagged)
                                                                     : on_padded(call, jagged);
    total = call_with(call, values_of_inputs(call), args);
    return call->args[1].flag ? husk_unsqueeze(total, 0) : total;
}

static HuskTensor *along_lines(const HuskCall *call, HuskTensor *jagged)
{
    if (call->args[0].integer != ragged_dim(jagged))
        return along_others(call, jagged);
    return husk_jagged_unpad(jagged, on_padded(call, jagged), ragged_dim(jagged));
}

/* Dense indices pick from each row, as those of its largest elements do. */
static HuskTensor *pick(const HuskCall *call, HuskTensor *jagged)
{
    if (husk_jagged(call->in[1]) || call->args[0].integer != ragged_dim(jagged))
        return along_others(call, jagged);

    HuskTensor *padded = husk_jagged_pad(jagged, husk_integer(0), husk_jagged_room(jagged));
    return husk_gather(padded, ragged_dim(jagged), call->in[1]);
}

/* Where each row has a matrix of its own, or the ragged dimension is summed over, zeros pad it. */
static HuskTensor *multiply(const HuskCall *call, HuskTensor *jagged)
{
    HuskTensor *left = call->in[0], *right = call->in[1];
    HuskTensor **in = values_of_inputs(call);
    HuskShape shape;
    int dim;

    if (!in || !find_result(call, jagged, &shape, &dim))
        return NULL;
    if (husk_jagged(left) && husk_jagged(right)
            ? dim > 0 && dim < shape.sizes.count - 2
            : dim > 0 && (jagged == left ? right : left)->ndim <= 2 && jagged->ndim > 2)
        return husk_jagged_with(jagged, husk_matmul(in[0], in[1]), dim);

    HuskSize room = husk_jagged_room(jagged);
    for (int i = 0; i < 2; i++) {
        if (husk_jagged(call->in[i]))
            in[i] = husk_jagged_pad(call->in[i], husk_integer(0), room);
    }

    HuskTensor *product = husk_matmul(in[0], in[1]);
    return dim ? husk_jagged_unpad(jagged, product, dim) : product;
}

static HuskTensor *attend(const HuskCall *call, HuskTensor *jagged)
{
    return husk_jagged_attend(call);
}

static HuskTensor *refuse(const HuskCall *call, HuskTensor *jagged)
{
    return refuse_use(call, jagged, "");
}

/* ---- Which rule an op has ---- */

/* NULL for a composite that is to be taken apart. */
static Rule rule_for(const HuskOp *op)
{
    if (husk_op_is_among(
            op, " alias detach lift_fresh clone _to_copy contiguous zero zeros_like ones_like"
                " empty_like full_like rand_like randn_like randint_like uniform exponential"
                " bernoulli dropout embedding one_hot ") ||
        op == &husk_op_normal_like)
        return on_values;
    if (op == &husk_op_scaled_dot_product_attention)
        return attend;
    if (op->compose)
        return NULL;
    if (op->kernel == husk_kernel_pointwise || op == &husk_op_copy || op == &husk_op_fill)
        return pointwise;
    if (op == &husk_op_view || op == &husk_op_reshape || op == &husk_op_expand)
        return resize;
    if (op == &husk_op_matmul || op == &husk_op_bmm)
        return multiply;
    if (op == &husk_op_select || op == &husk_op_slice)
        return op == &husk_op_select ? select_row : slice_rows;
    if (op == &husk_op_gather)
        return pick;
    if (op == &husk_op_squeeze)
        return squeeze;
    if (strstr(op->signature, "keepdim"))
        return reduce;
    if (op->kernel == husk_kernel_lines)
        return along_lines;
    return husk_op_is_among(op, " transpose permute unsqueeze flip cat scatter scatter_add"
                                " slice_scatter select_scatter ")
               ? along_others
               : refuse;
}

static HuskTensor *first_jagged(const HuskCall *call)
{
    for (int i = 0; i < call->n_in; i++) {
        if (husk_jagged(call->in[i]))
            return call->in[i];
    }
    return NULL;
}

/* An input whose ragged size is not that of the first. A query's need not be its key's. */
static HuskTensor *stranger_among(const HuskCall *call)
{
    const HuskJaggedRows *rows = husk_jagged(first_jagged(call))->rows;

    for (int i = 0; i < call->n_in && call->op != &husk_op_scaled_dot_product_attention; i++) {
        if (husk_jagged(call->in[i]) && husk_jagged(call->in[i])->rows->size != rows->size)
            return call->in[i];
    }
    return NULL;
}

bool husk_jagged_takes(const HuskCall *call)
{
    return rule_for(call->op) || stranger_among(call);
}

HuskTensor *husk_jagged_dispatch(HuskCall *call)
{
    HuskTensor *jagged = first_jagged(call);
    HuskTensor *stranger = stranger_among(call);
    Rule rule = rule_for(call->op);

    if (stranger && !husk_jagged_check_same_rows(jagged, stranger, husk_asked_name(call)))
        return NULL;
    if (!call->in_place || rule == pointwise || rule == on_values)
        return rule(call, jagged);

    HuskCall pure = *call;
    pure.in_place = NULL;
    return husk_copy_(call->in[0], rule(&pure, jagged));
}
