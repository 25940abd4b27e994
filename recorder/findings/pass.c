#include "recorder/findings/pass.h"

#include "recorder/read/onion.h"
#include "recorder/read/scan.h"

/* A jvp dispatch computes its value first, and the tangent after that. */
static bool is_tangent_work(HuskTrace *trace, const HuskEvent *dispatch, const HuskEvent *child)
{
    if (dispatch->kind != HUSK_EVENT_DISPATCH || !husk_event_did(dispatch, "tangent") ||
        (child->kind == HUSK_EVENT_DISPATCH && child->level && child->level == dispatch->level))
        return false;

    HuskId output = husk_event_operand(trace, dispatch->id, HUSK_ROLE_OUT, 0);
    g_autoptr(HuskOnion) value = husk_onion_read(trace, output, NULL);
    return value && child->id > dispatch->id + 1 && child->id > husk_onion_core(value)->made_by;
}

bool husk_pass_at(HuskTrace *trace, HuskId event, HuskPass *pass)
{
    g_autoptr(GArray) path = husk_event_path(trace, event);
    const HuskEvent *events = (const HuskEvent *)path->data;

    *pass = (HuskPass){.direction = HUSK_PASS_FORWARD};
    for (int i = (int)path->len - 2; i >= 0; i--) {
        if (events[i].kind == HUSK_EVENT_BACKWARD) {
            pass->direction = HUSK_PASS_BACKWARD;
            if (events[i].partner >= events[i].id ||
                !husk_event_get(trace, events[i].partner, &pass->forward))
                pass->forward = (HuskEvent){0};
        } else if (is_tangent_work(trace, &events[i], &events[i + 1])) {
            pass->direction = HUSK_PASS_TANGENT;
            pass->forward = events[i];
        } else {
            continue;
        }
        pass->rule = events[i];
        pass->custom = pass->forward.id && husk_event_is_custom(trace, &pass->forward);
        return true;
    }
    return false;
}

HuskEvent husk_call_around(HuskTrace *trace, HuskId event)
{
    HuskEvent own = {.name = "?"}, call;

    if (!husk_event_get(trace, event, &call))
        return own;
    own = call;
    return husk_event_climb_to_call(trace, &call) ? call : own;
}
