/* How the inputs of one grad or jvp level are joined to its outputs, or where that was cut. */
#pragma once

#include "recorder/read/event.h"

/* In rising order of what they prove. */
typedef enum {
    HUSK_TIE_NONE,      /* its values go nowhere that matters */
    HUSK_TIE_BYPASSED,  /* the op uses the same data through a tensor that the level does not track
                         */
    HUSK_TIE_CONVERTED, /* its values left for Python, and may or may not have come back */
    HUSK_TIE_FLAT,      /* it is cut inside a built-in derivative, so the next one really is 0 */
    HUSK_TIE_CUT,       /* its values reach an output, but through an op with no derivative */
    HUSK_TIE_JOINED,
} HuskTieKind;

typedef struct {
    HuskTieKind kind;
    HuskId op; /* that cut the last path. If joined, a custom function on the way, or 0. */
} HuskTie;

typedef struct {
    HuskId wrap;
    HuskId tensor; /* the wrapper */
    HuskTie tie;
    bool used; /* by any op at all */
} HuskTiedInput;

typedef struct {
    GArray *inputs;       /* of HuskTiedInput, in order */
    GArray *module_calls; /* of HuskId: each functional_call that ignored a name */
    bool returned;        /* at least one tensor */
    bool branches;        /* its function has a cond or a while_loop */
    bool differentiates;  /* its function takes derivatives itself */
} HuskTies;

/* Reads the events of @transform once, from the last to the first. */
HuskTies *husk_ties_read(HuskTrace *trace, const HuskEvent *transform);

void husk_ties_free(HuskTies *ties);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskTies, husk_ties_free)
