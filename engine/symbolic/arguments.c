#include "engine/symbolic/arguments.h"

#include "engine/core/dispatch.h"
#include "engine/core/level.h"
#include "engine/core/scope.h"
#include "engine/ops/table.h"
#include "engine/symbolic/guards.h"
#include "engine/transforms/capture.h"

enum {
    A_FEW = 3,
    MAX_DEPTH = 16,
};

/* The ops whose rules handle their integer arguments through size.h alone. */
static bool keeps_sizes(const HuskOp *op)
{
    static const char names[] =
        " view reshape expand broadcast_to unflatten sum_to_size tile repeat repeat_interleave roll"
        " slice slice_scatter select select_scatter narrow split split_with_sizes topk"
        " zeros ones empty full new_zeros new_ones new_empty new_full eye linspace logspace"
        " rand randn randperm randint one_hot pad layer_norm rms_norm"
        " convolution_image convolution_filters convolution_response peak_positions ";

    return husk_op_is_among(op, names);
}

HuskInts husk_integers_of(const HuskCall *call, const HuskParameter *parameter)
{
    const HuskArg *arg = husk_is_input(parameter) ? NULL : &call->args[parameter->index];

    if (!arg || arg->absent)
        return HUSK_NO_INTS;
    if (parameter->type == HUSK_TYPE_INT)
        return (HuskInts){&arg->integer, 1};
    return parameter->type == HUSK_TYPE_INTS ? arg->ints : HUSK_NO_INTS;
}

HuskInts husk_map_sizes(HuskInts sizes, HuskSizeMap change, const void *context)
{
    HuskSize *items = HUSK_SCRATCH(HuskSize, sizes.count);

    for (int i = 0; items && i < sizes.count; i++)
        items[i] = change(sizes.items[i], context);
    return (HuskInts){items, items ? sizes.count : 0};
}

const HuskArg *husk_map_integers(const HuskCall *call, HuskSizeMap change, const void *context)
{
    HuskArg *args = HUSK_SCRATCH(HuskArg, call->signature->n_args);

    for (int i = 0; args && i < call->signature->count; i++) {
        const HuskParameter *parameter = &call->signature->parameters[i];
        HuskInts given = husk_integers_of(call, parameter);

        if (!husk_is_input(parameter))
            args[parameter->index] = call->args[parameter->index];
        if (given.count > 0 && parameter->type == HUSK_TYPE_INT)
            args[parameter->index].integer = change(given.items[0], context);
        else if (given.count > 0)
            args[parameter->index].ints = husk_map_sizes(given, change, context);
    }
    return args;
}

static HuskSize fix(HuskSize size, const void *unused)
{
    return husk_size_fix(size);
}

static void fix_numbers(HuskCall *call)
{
    HuskTensor **in = husk_unwrap_inputs(NULL, husk_inputs(call));

    for (int i = 0; in && i < call->n_in; i++) {
        if (husk_number_symbol(in[i]))
            in[i] = husk_known_number(husk_specialize(husk_number_symbol(in[i])));
    }
    call->in = in;
}

static bool has_ragged(HuskInts sizes)
{
    for (int i = 0; i < sizes.count; i++) {
        if (husk_is_symbolic(sizes.items[i]) &&
            husk_is_ragged(husk_expression(sizes.items[i])->data_symbol))
            return true;
    }
    return false;
}

/* A symbolic number has a fake storage too, which says nothing about the op. */
static bool runs_on_shapes(const HuskCall *call)
{
    bool fakes = husk_is_faking() || husk_thread.fake_mode;

    for (int i = 0; i < call->n_in; i++)
        fakes |= !call->in[i]->is_number && husk_is_fake(call->in[i]);
    return fakes && !husk_capture_is_per_cell();
}

bool husk_settle_arguments(HuskCall *call)
{
    bool has_integers = false, has_numbers = false, is_ragged = false;

    for (int i = 0; i < call->signature->count; i++) {
        HuskInts given = husk_integers_of(call, &call->signature->parameters[i]);

        has_integers |= husk_sizes_are_symbolic(given);
        is_ragged |= has_ragged(given);
    }
    for (int i = 0; i < call->n_in; i++) {
        HuskSize symbol = husk_number_symbol(call->in[i]);

        has_numbers |= symbol != 0;
        is_ragged |= has_ragged(HUSK_INTS(symbol));
    }

    /* A composite may hand a ragged size on to an op that has a jagged input. */
    bool fixes_all =
        (has_integers || has_numbers) && (is_ragged ? !call->op->compose : !runs_on_shapes(call));
    if (has_integers && (fixes_all || !keeps_sizes(call->op)))
        call->args = husk_map_integers(call, fix, NULL);
    if (has_numbers && fixes_all)
        fix_numbers(call);
    return !husk_thread.failed;
}

HuskTensor *husk_with_fixed_sizes(HuskTensor *tensor)
{
    if (!tensor || !husk_sizes_are_symbolic(husk_sizes_of(tensor)))
        return tensor;
    return husk_reshape(tensor, husk_map_sizes(husk_sizes_of(tensor), fix, NULL));
}

bool husk_have_symbolic_sizes(HuskTensors tensors)
{
    for (int i = 0; i < tensors.count && husk_uses_wrappers(); i++) {
        if (husk_sizes_are_symbolic(husk_sizes_of(husk_innermost(tensors.items[i]))))
            return true;
    }
    return false;
}

static HuskSize example_within(HuskSize size, int depth)
{
    HuskKnown hint;

    if (husk_hint_of(size, &hint))
        return hint.integer;

    const HuskExpression *expression = husk_expression(size);
    if (depth == MAX_DEPTH || expression->is_opaque || expression->operation != HUSK_MUL)
        return A_FEW;

    HuskSize first = example_within(expression->operands[0], depth + 1);
    return husk_size_mul(first, example_within(expression->operands[1], depth + 1));
}

HuskSize husk_example_of(HuskSize size)
{
    return husk_is_symbolic(size) ? example_within(size, 0) : size;
}

HuskInts husk_examples_of(HuskInts sizes)
{
    HuskSize *items = HUSK_SCRATCH(HuskSize, sizes.count);

    for (int i = 0; items && i < sizes.count; i++)
        items[i] = husk_example_of(sizes.items[i]);
    return (HuskInts){items, items ? sizes.count : 0};
}
