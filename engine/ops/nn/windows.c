#include "engine/ops/nn/windows.h"

static const char *name_of_arg(const HuskCall *call, int i)
{
    const HuskParameter *parameter = call->signature->parameters;

    while (husk_is_input(parameter) || parameter->index != i)
        parameter++;
    return parameter->name;
}

bool husk_read_per_axis(const HuskCall *call, int i, int count, int64_t least, HuskSize *values)
{
    HuskInts given = call->args[i].ints;
    bool valid = given.count == 1 || given.count == count;

    for (int axis = 0; valid && axis < count; axis++) {
        values[axis] = given.items[given.count == 1 ? 0 : axis];
        valid = values[axis] >= least && values[axis] <= INT32_MAX;
    }
    return valid || husk_fail(HUSK_ERROR_RUNTIME, NULL,
                              "%s: %s is %s; it needs one number for all %d spatial dimensions or "
                              "one for each, from %" PRId64 " to 2^31 - 1",
                              call->op->name, name_of_arg(call, i), husk_show_ints(given).text,
                              count, least);
}

bool husk_slide_window(const HuskCall *call, HuskWindow *window, bool overhang)
{
    HuskInts sizes = husk_last_sizes(call->in[0], window->count);

    for (int axis = 0; axis < window->count; axis++) {
        HuskSize stride = window->stride[axis];
        HuskSize end = husk_size_add(sizes.items[axis], window->padding[axis]);
        HuskSize room = husk_size_add(end, window->padding[axis] - husk_window_span(window, axis) +
                                               (overhang ? stride - 1 : 0));

        if (husk_size_lt(room, 0) || husk_size_eq(sizes.items[axis], 0)) {
            return husk_fail_on(call->in[0], HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                                "%s: the input %s, with the padding %s, is too small for a window "
                                "of %s with the dilation %s",
                                call->op->name, husk_show(call->in[0]).text,
                                husk_show_ints(HUSK_PER_AXIS(window, padding)).text,
                                husk_show_ints(HUSK_PER_AXIS(window, taps)).text,
                                husk_show_ints(HUSK_PER_AXIS(window, dilation)).text);
        }
        /* An overhanging window must still start on the input. */
        window->size[axis] = husk_size_add(
            husk_size_div(overhang ? husk_size_min(room, husk_size_sub(end, 1)) : room, stride), 1);
    }
    return true;
}
