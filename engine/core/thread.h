/* What each thread has to itself. All of it starts as zero. */
#pragma once

#include <husk/types.h>
#include <stdatomic.h>

typedef struct HuskEnclosure HuskEnclosure;
typedef struct HuskLevel HuskLevel;

/* Who is asking for ops. */
typedef enum {
    HUSK_ASKER_USER,
    HUSK_ASKER_TRANSFORM, /* a transform, for its own purposes */
    HUSK_ASKER_RULE,      /* an op that is already on its way down */
} HuskAsker;

/* What decides how an op is handled. Code that changes it saves it whole, and puts it back. */
typedef struct {
    HuskLevel *top;
    HuskAsker asker;
    bool no_grad, no_forward, no_duals;
    const char *asked;
    struct HuskEvent *user_event;
} HuskPosture;

typedef struct {
    HuskLevel *top; /* the interpreter stack, as far as it has not been lowered */
    HuskAsker asker;
    bool no_grad;
    bool no_forward;              /* no tangent is pushed anywhere */
    bool no_duals;                /* none is pushed outside jvp levels */
    const char *asked;            /* the op that the user called, while its rules run */
    struct HuskEvent *user_event; /* the open event that has called the user's code back */

    HuskEnclosure *enclosure; /* the innermost; NULL outside all */
    uint64_t era;             /* its era, or 0 */

    struct HuskFakeMode *fake_mode; /* the one that has been entered; may be NULL */
    bool makes_fakes;               /* that mode is running a kernel */

    bool on_meta; /* factories make tensors without data */
    bool failed;
    bool unobserved;         /* no observer sees what this thread does */
    bool muffled;            /* an error only sets `failed` */
    struct HuskEvent *event; /* the innermost open one; unobserved, only transforms have one */

    /* What the open scopes own, oldest first. */
    struct HuskOwned *owned;
    size_t n_owned;
    size_t capacity;
} HuskThread;

/* Every op reads this many times, and the default model costs a call for each in a
 * shared library. */
extern _Thread_local HuskThread husk_thread __attribute__((tls_model("initial-exec")));

/* Set for good by the first fake mode, subclass or symbol, so that no other program looks
 * for them. */
extern atomic_bool husk_wrappers_in_use;

static inline bool husk_uses_wrappers(void)
{
    return __builtin_expect(atomic_load_explicit(&husk_wrappers_in_use, memory_order_relaxed), 0);
}

static inline void husk_begin_using_wrappers(void)
{
    atomic_store_explicit(&husk_wrappers_in_use, true, memory_order_relaxed);
}

/* Returns the earlier asker, for the caller to put back. */
static inline HuskAsker husk_ask_as(HuskAsker asker)
{
    HuskAsker earlier = husk_thread.asker;

    husk_thread.asker = asker;
    return earlier;
}

static inline HuskPosture husk_posture(void)
{
    const HuskThread *thread = &husk_thread;

    return (HuskPosture){thread->top,      thread->asker, thread->no_grad,   thread->no_forward,
                         thread->no_duals, thread->asked, thread->user_event};
}

static inline void husk_posture_restore(const HuskPosture *posture)
{
    husk_thread.top = posture->top;
    husk_thread.asker = posture->asker;
    husk_thread.no_grad = posture->no_grad;
    husk_thread.no_forward = posture->no_forward;
    husk_thread.no_duals = posture->no_duals;
    husk_thread.asked = posture->asked;
    husk_thread.user_event = posture->user_event;
}

/* Puts the posture back at the end of the enclosing block. */
#define HUSK_KEEP_POSTURE \
    __attribute__((cleanup(husk_posture_restore), unused)) HuskPosture kept_posture = husk_posture()
