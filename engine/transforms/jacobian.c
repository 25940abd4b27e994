/* jacrev and jacfwd: a pullback or a jvp, mapped over the standard basis. */
#include <husk/ops.h>

#include "engine/core/scope.h"
#include "engine/transforms/edge.h"

/* The rows of an identity matrix that has a column for each element of @tensors, cut into a block
 * for each tensor and shaped like it. */
static HuskTensors standard_basis(HuskTensors tensors)
{
    HuskTensor **blocks = HUSK_SCRATCH(HuskTensor *, tensors.count);
    HuskSize total = 0;
    HuskSize start = 0;

    if (!blocks)
        return (HuskTensors){0};
    for (int i = 0; i < tensors.count; i++)
        total = husk_size_add(total, husk_numel(tensors.items[i]));
    for (int i = 0; i < tensors.count; i++) {
        const HuskTensor *tensor = tensors.items[i];
        HuskSize numel = husk_numel(tensor);
        HuskTensor *block = husk_eye(numel, numel, tensor->dtype);
        HuskSizes sizes;

        if (numel != total) {
            HuskTensor *zeros = husk_zeros(HUSK_INTS(total, numel), tensor->dtype);

            block = husk_slice_scatter(zeros, block, 0, start, husk_size_add(start, numel), 1);
        }
        husk_sizes_set(&sizes, HUSK_INTS(total));
        husk_sizes_extend(&sizes, tensor->sizes, tensor->ndim);
        blocks[i] = husk_reshape(block, husk_ints(&sizes));
        start = husk_size_add(start, numel);
    }
    return (HuskTensors){blocks, tensors.count};
}

/* Cuts the lanes of the tensor @like, which begin at @start, out of axis @dim of @lanes, and gives
 * that axis its shape. */
static HuskTensor *cut_block(HuskTensor *lanes, int dim, HuskSize start, const HuskTensor *like)
{
    HuskSize numel = husk_numel(like);
    HuskSizes sizes;

    husk_sizes_set(&sizes, (HuskInts){lanes->sizes, dim});
    husk_sizes_extend(&sizes, like->sizes, like->ndim);
    husk_sizes_extend(&sizes, lanes->sizes + dim + 1, lanes->ndim - dim - 1);
    if (numel != lanes->sizes[dim])
        lanes = husk_slice(lanes, dim, start, husk_size_add(start, numel), 1);
    return husk_reshape(lanes, husk_ints(&sizes));
}

/* One Jacobian being computed. */
typedef struct {
    HuskFunction function;
    HuskOrigin mapped_origin; /* the vmap's: the function's own, without its labels */
    HuskTensors inputs;
    const HuskOptions *options;
    HuskPullback *pullback;
    int n_outputs;
} Jacobian;

static bool map_over_basis(Jacobian *jacobian, HuskFunction lane, HuskTensors tensors,
                           HuskResult *mapped)
{
    const HuskOrigin *origin = jacobian->function.origin;
    HuskOptions options = {
        .chunk_size = jacobian->pullback ? jacobian->options->chunk_size : 0,
        .randomness = jacobian->options->randomness,
    };

    jacobian->mapped_origin = *origin;
    jacobian->mapped_origin.inputs = jacobian->mapped_origin.outputs = NULL;
    lane.context = jacobian;
    lane.name = jacobian->function.name;
    lane.origin = &jacobian->mapped_origin;
    return husk_vmap_with(&lane, standard_basis(tensors), &options, mapped);
}

static bool pull_lane(HuskTensors cotangents, HuskReturn *result, void *context)
{
    Jacobian *jacobian = context;

    husk_ask_as(HUSK_ASKER_TRANSFORM);
    return husk_pullback_apply(jacobian->pullback, cotangents, &result->outputs);
}

static void reverse(Jacobian *jacobian, HuskResult *result)
{
    HuskResult primal;
    HuskResult rows;
    HuskSize start = 0;

    jacobian->pullback =
        husk_vjp_with(&jacobian->function, jacobian->inputs, jacobian->options, &primal);
    if (!jacobian->pullback ||
        !map_over_basis(jacobian, (HuskFunction){.body = pull_lane}, primal.values, &rows))
        return;

    int n_blocks = 0;
    HuskTensor **blocks = HUSK_SCRATCH(HuskTensor *, primal.values.count * rows.values.count);
    for (int i = 0; blocks && i < primal.values.count; i++) {
        for (int j = 0; j < rows.values.count; j++)
            blocks[n_blocks++] = cut_block(rows.values.items[j], 0, start, primal.values.items[i]);
        start = husk_size_add(start, husk_numel(primal.values.items[i]));
    }
    result->derivatives = (HuskTensors){blocks, n_blocks};
    result->aux = primal.aux;
}

/* Returns the tangents, with the lanes last, and then aux, with the lanes first. */
static bool push_lane(HuskTensors tangents, HuskReturn *result, void *context)
{
    Jacobian *jacobian = context;
    HuskResult pushed;

    if (!husk_jvp_with(&jacobian->function, jacobian->inputs, tangents, jacobian->options, &pushed))
        return false;

    int n_outputs = pushed.derivatives.count;
    int count = n_outputs + pushed.aux.count;
    HuskTensor **outputs = HUSK_SCRATCH(HuskTensor *, count);
    int64_t *out_dims = HUSK_SCRATCH(int64_t, count);

    if (!outputs || !out_dims)
        return false;
    for (int i = 0; i < count; i++) {
        outputs[i] = i < n_outputs ? pushed.derivatives.items[i] : pushed.aux.items[i - n_outputs];
        out_dims[i] = i < n_outputs ? -1 : 0;
    }
    jacobian->n_outputs = n_outputs;
    jacobian->mapped_origin.returned_at = jacobian->function.origin->returned_at;
    *result = (HuskReturn){.outputs = {outputs, count}, .out_dims = out_dims};
    return true;
}

static HuskTensors variables_of(const Jacobian *jacobian)
{
    HuskTensor **variables = HUSK_SCRATCH(HuskTensor *, jacobian->inputs.count);
    int count = 0;

    for (int i = 0; variables && i < jacobian->inputs.count; i++) {
        if (!husk_is_constant(jacobian->options, i))
            variables[count++] = jacobian->inputs.items[i];
    }
    return (HuskTensors){variables, count};
}

static void forward(Jacobian *jacobian, HuskResult *result)
{
    HuskTensors variables = variables_of(jacobian);
    HuskResult columns;

    if (!map_over_basis(jacobian, (HuskFunction){.body = push_lane}, variables, &columns))
        return;

    int n_aux = columns.values.count - jacobian->n_outputs;
    int n_blocks = 0;
    HuskTensor **blocks = HUSK_SCRATCH(HuskTensor *, jacobian->n_outputs * variables.count);
    HuskTensor **aux = HUSK_SCRATCH(HuskTensor *, n_aux);

    if (!blocks || !aux)
        return;
    for (int i = 0; i < jacobian->n_outputs; i++) {
        HuskTensor *lanes = columns.values.items[i];
        HuskSize start = 0;

        for (int j = 0; j < variables.count; j++) {
            blocks[n_blocks++] = cut_block(lanes, lanes->ndim - 1, start, variables.items[j]);
            start = husk_size_add(start, husk_numel(variables.items[j]));
        }
    }
    for (int i = 0; i < n_aux; i++)
        aux[i] = husk_select(columns.values.items[jacobian->n_outputs + i], 0, 0);
    result->derivatives = (HuskTensors){blocks, n_blocks};
    result->aux = (HuskTensors){aux, n_aux};
}

static bool compute(void (*mode)(Jacobian *, HuskResult *), const char *api, const HuskFunction *f,
                    HuskTensors inputs, const HuskOptions *options, HuskResult *result)
{
    HUSK_SCOPE(scope);
    HuskOrigin origin = {.api = api};
    Jacobian jacobian = {
        .function = husk_function_from(f, &origin),
        .inputs = inputs,
        .options = husk_options(options),
    };
    HuskAsker asker = husk_ask_as(HUSK_ASKER_TRANSFORM);

    *result = (HuskResult){0};
    if (husk_tensors_check(inputs))
        mode(&jacobian, result);
    husk_ask_as(asker);
    husk_pullback_free(jacobian.pullback);
    return husk_result_keep(scope, result);
}

bool husk_jacrev_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                      HuskResult *result)
{
    return compute(reverse, "jacrev", f, inputs, options, result);
}

bool husk_jacfwd_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                      HuskResult *result)
{
    return compute(forward, "jacfwd", f, inputs, options, result);
}
