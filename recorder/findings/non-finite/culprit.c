#include "recorder/findings/non-finite/culprit.h"

#include "recorder/read/op-reach.h"

/* Where the op's reach is not known exactly, the same index is still the likeliest. */
static HuskElement search_input(const HuskReach *reach, const HuskOnion *input,
                                const HuskSpot *part, HuskElement effect)
{
    bool exact = reach->traits & HUSK_OP_MOVES;
    HuskElement found = {0};
    HuskSpot same;

    husk_spot_broadcast(input, reach->spot, &same);
    if (!(reach->traits & HUSK_OP_REACH) || husk_op_is(reach->op->name, "log_softmax"))
        found = husk_element_suspect(reach->trace, input, &same, effect, true);
    return found.tensor ? found : husk_element_suspect(reach->trace, input, part, effect, exact);
}

HuskElement husk_op_culprit(HuskTrace *trace, const HuskEvent *op, const HuskSpot *spot,
                            HuskElement effect, bool newest)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, op->id);
    HuskReach reach = husk_reach_of(trace, op, spot);
    HuskElement best = {0};
    int most = 0;

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autoptr(HuskOnion) input =
            operand->role == HUSK_ROLE_IN ? husk_onion_read(trace, operand->tensor, NULL) : NULL;
        HuskSpot part;

        if (!input || husk_onion_core(input)->tensor >= effect.tensor)
            continue;

        HuskElement viewed = husk_element_within(trace, effect, input);
        if (viewed.tensor)
            return viewed;
        if (!husk_reach_narrow(&reach, operand->position, input, &part))
            continue;

        HuskElement found = search_input(&reach, input, &part, effect);
        int suspicion = found.tensor ? husk_element_suspicion(found.value, effect, false) : 0;
        if (suspicion > most || (suspicion == most && (found.tensor > best.tensor) == newest)) {
            best = found;
            most = suspicion;
        }
    }
    return best;
}
