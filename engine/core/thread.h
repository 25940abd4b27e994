/* What each thread has to itself. All of it starts as zero. */
#pragma once

#include <husk/types.h>

typedef struct HuskLevel HuskLevel;

/* Who is asking for ops. */
typedef enum {
    HUSK_ASKER_USER,
    HUSK_ASKER_TRANSFORM, /* a transform, for its own purposes */
    HUSK_ASKER_RULE,      /* an op that is already on its way down */
} HuskAsker;

typedef struct {
    HuskLevel *top; /* the interpreter stack, as far as it has not been lowered */
    HuskAsker asker;
    bool no_grad;
    bool failed;
    struct HuskEvent *event; /* the innermost open one; unobserved, only transforms have one */

    /* What the open scopes own, oldest first. */
    struct HuskOwned *owned;
    size_t n_owned;
    size_t capacity;
} HuskThread;

/* Every op reads this many times, and the default model costs a call for each in a shared library.
 */
extern _Thread_local HuskThread husk_thread __attribute__((tls_model("initial-exec")));

/* Returns the earlier asker, for the caller to put back. */
static inline HuskAsker husk_ask_as(HuskAsker asker)
{
    HuskAsker earlier = husk_thread.asker;

    husk_thread.asker = asker;
    return earlier;
}
