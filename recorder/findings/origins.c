#include "recorder/findings/origins.h"

#include "recorder/read/op-traits.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"
#include "recorder/read/search.h"

/* A walk ends here, which bounds the time for each finding. */
enum {
    MAX_STEPS = 100000
};

bool husk_name_is_among(const char *name, const char *names)
{
    g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);

    return strstr(names, spaced) != NULL;
}

bool husk_call_writes(const HuskEvent *call)
{
    return g_str_has_prefix(call->name, "__i")
               ? !husk_name_is_among(call->name, " __invert__ __index__ ")
               : g_str_has_suffix(call->name, "_") && !g_str_has_prefix(call->name, "__");
}

HuskOrigin husk_origin_of(HuskTrace *trace, HuskId tensor)
{
    HuskOrigin origin = {.tensor = tensor};

    if (husk_event_get(trace, husk_provenance_producer(trace, tensor), &origin.call))
        husk_event_climb_to_call(trace, &origin.call);
    else
        origin.call = (HuskEvent){0};
    return origin;
}

/* Returns the input of @origin's call that already had what is being followed, or 0. */
typedef HuskId (*Heir)(HuskTrace *trace, const HuskOrigin *origin);

static HuskOrigin follow(HuskTrace *trace, HuskId tensor, Heir heir)
{
    HuskOrigin origin = husk_origin_of(trace, tensor);

    for (int step = 0; origin.call.id && step < MAX_STEPS; step++) {
        HuskId earlier = heir(trace, &origin);

        if (!earlier || earlier >= origin.tensor)
            break;

        HuskOrigin before = husk_origin_of(trace, earlier);
        if (!before.call.id && g_str_equal(origin.call.name, "lift_fresh"))
            break;
        origin = before;
    }
    return origin;
}

static HuskId same_memory(HuskTrace *trace, const HuskOrigin *origin)
{
    return husk_op_traits(origin->call.name) & HUSK_OP_VIEW || husk_call_writes(&origin->call)
               ? husk_event_operand(trace, origin->call.id, HUSK_ROLE_IN, 0)
               : 0;
}

HuskOrigin husk_origin_of_memory(HuskTrace *trace, HuskId tensor)
{
    return follow(trace, tensor, same_memory);
}

static bool have_one_dtype(const HuskRing *a, const HuskRing *b)
{
    return g_str_equal(a->dtype, b->dtype);
}

static HuskId input_like_output(HuskTrace *trace, const HuskEvent *call,
                                bool (*are_alike)(const HuskRing *, const HuskRing *))
{
    g_autoptr(GArray) operands = husk_event_operands(trace, call->id);
    g_autoptr(HuskOnion) output =
        husk_onion_read(trace, husk_event_operand(trace, call->id, HUSK_ROLE_OUT, 0), NULL);

    for (guint i = 0; output && i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autoptr(HuskOnion) input = husk_onion_read(trace, operand->tensor, NULL);

        if (operand->role == HUSK_ROLE_IN && input && are_alike(input->rings, output->rings))
            return operand->tensor;
    }
    return 0;
}

static HuskId same_shape(HuskTrace *trace, const HuskOrigin *origin)
{
    return input_like_output(trace, &origin->call, husk_rings_have_one_shape);
}

static HuskId same_dtype(HuskTrace *trace, const HuskOrigin *origin)
{
    return input_like_output(trace, &origin->call, have_one_dtype);
}

HuskOrigin husk_origin_of_shape(HuskTrace *trace, HuskId tensor)
{
    return follow(trace, tensor, same_shape);
}

HuskOrigin husk_origin_of_dtype(HuskTrace *trace, HuskId tensor)
{
    return follow(trace, tensor, same_dtype);
}

HuskId husk_memory_identity(HuskTrace *trace, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);
    HuskId storage = onion ? husk_search_storage(trace, onion) : 0;

    if (storage || !onion)
        return storage;

    g_autoptr(HuskOnion) first =
        husk_onion_read(trace, husk_origin_of_memory(trace, tensor).tensor, NULL);
    return first ? -husk_onion_core(first)->tensor : 0;
}
