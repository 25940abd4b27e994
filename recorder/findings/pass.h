/* Whether an event computes a value or a derivative, and then of what. */
#pragma once

#include "recorder/read/event.h"

typedef struct {
    enum {
        HUSK_PASS_FORWARD,
        HUSK_PASS_BACKWARD,
        HUSK_PASS_TANGENT,
    } direction;
    HuskEvent rule;    /* the backward node, or the dispatch that made the tangent */
    HuskEvent forward; /* the dispatch that it differentiates; its id is 0 if the trace lacks it */
    bool custom;       /* the rule is the user's own code */
} HuskPass;

/* Looks at the innermost derivative rule around @event. Returns whether there is one. */
bool husk_pass_at(HuskTrace *trace, HuskId event, HuskPass *pass);

/* The innermost call that is @event or encloses it, or else @event itself. */
HuskEvent husk_call_around(HuskTrace *trace, HuskId event);
