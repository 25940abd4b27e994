/*
 * How a recorder watches the engine.
 *
 * Observers are called one at a time, under a lock, on the thread that does the work. They must not
 * run ops. The functions marked HUSK_API are for husk's own recording library and are not public.
 */
#pragma once

#include "engine/core/error.h"
#include "engine/core/op.h"
#include "engine/core/thread.h"

enum {
    HUSK_MAX_OBSERVERS = 4
};

/* A frame of the user's call stack. The language front owns it and never frees it. */
typedef struct HuskPlace {
    struct HuskPlace *caller;
    const char *file;
    const char *text; /* of the whole file; may be NULL */
    const char *function;
    const char *target; /* the variable that the result is assigned to; may be NULL */
    const char *module; /* the innermost nn.Module that is running; may be NULL */
    int line;
    HuskNote *notes;
} HuskPlace;

/* Where a tensor sits among a function's arguments or results. */
typedef struct {
    const char *path;
    const char *name; /* may be NULL */
} HuskLabel;

/* What a language front knows about one call of a transform. All but @api may be NULL. */
typedef struct HuskOrigin {
    const char *api;
    const char *options; /* a JSON object */
    HuskPlace *built_at;
    HuskPlace *defined_at; /* of a branch or a loop's body */
    const HuskLabel *inputs;

    /* Set by the function's body. */
    HuskPlace *returned_at;
    const HuskLabel *outputs; /* followed by those of aux and, under grad, of the gradients */
} HuskOrigin;

typedef enum {
    HUSK_STEP_TRANSFORM,
    HUSK_STEP_CALL,
    HUSK_STEP_DISPATCH,
    HUSK_STEP_KERNEL,
    HUSK_STEP_WRAP,
    HUSK_STEP_UNWRAP,
    HUSK_STEP_BACKWARD,
    HUSK_STEP_SCOPE, /* one run of a branch, a loop's body or a graph, or a capture */
    HUSK_STEP_CHECK, /* a verdict on a custom function's rule */
} HuskStep;

/* The actions of a scope. */
#define HUSK_SCOPE_RAN "ran"
#define HUSK_SCOPE_MASKED "masked" /* for the lanes where its input 0 is true */
#define HUSK_SCOPE_TRACED "traced"
#define HUSK_SCOPE_CAPTURED "captured"

typedef struct HuskEvent {
    HuskStep step;
    const char *name;
    const char *action;
    HuskLevel *level; /* NULL in a dispatch or backward step below the levels */
    const char *mode; /* what handles it there, if not plain autograd */
    HuskTensors inputs;

    const HuskCall *call;   /* of a call, dispatch or kernel */
    unsigned saves;         /* of a dispatch */
    HuskNode *node;         /* of a backward step */
    const char *facts;      /* a JSON object, in place of a call's arguments */
    const HuskLabel *label; /* of a wrap or unwrap */
    const char *function;   /* these two of a transform or a scope */
    const HuskOrigin *origin;
    const struct HuskAttention *attention; /* of a fused attention kernel, forward or backward */

    /* Of a scope. */
    struct HuskGraph *graph;   /* that it runs or captures; may be NULL */
    const HuskSize *iteration; /* NULL outside loops */
    int running_line;          /* of that graph */

    int graph_line; /* that this event runs or adds; 0 for none */

    /* Filled in when it begins. */
    struct HuskEvent *parent;
    HuskPlace *place;
    bool grad_enabled;
    bool traced; /* on shapes alone */
    struct {
        uint64_t observer; /* the serial number of the one that saw it begin */
        int64_t id;        /* for that observer's own use */
    } marks[HUSK_MAX_OBSERVERS];
} HuskEvent;

typedef struct HuskObserver HuskObserver;

struct HuskObserver {
    /* Returns the event's id, which the other callbacks are given as @id. */
    int64_t (*begin)(HuskObserver *observer, const HuskEvent *event);
    void (*end)(HuskObserver *observer, const HuskEvent *event, int64_t id, HuskTensors outputs);

    /* Event @id took off @wrapper, beyond the wrappers of its own level around its inputs. */
    void (*peeled)(HuskObserver *observer, int64_t id, HuskTensor *wrapper);
    void (*gradient)(HuskObserver *observer, HuskTensor *input, HuskTensor *gradient);
    void (*saved)(HuskObserver *observer, int64_t id, HuskTensors saved);
    void (*failed)(HuskObserver *observer, const HuskError *error);

    uint64_t serial; /* set when it is added; never reused */
};

/* Adds @observer, and shows it the beginning of the transforms that this thread is inside. */
HUSK_API bool husk_observer_add(HuskObserver *observer);
HUSK_API void husk_observer_remove(HuskObserver *observer);

/* Returns @observer's note among @notes, making a zeroed one of @bytes if there is none; NULL if
 * memory ran out. Every note of one subject has the same size. */
HUSK_API void *husk_observer_note(const HuskObserver *observer, HuskNote **notes, size_t bytes);

/* The language front's way of telling where the calling thread is. It may return NULL. */
HUSK_API void husk_set_locator(HuskPlace *(*locate)(void));

/* Where the calling thread is in the user's code; NULL if that is not known. */
HuskPlace *husk_place_here(void);

/* A capture keeps source lines, so while one lasts, events are made as for an observer. */
void husk_want_places(bool wanted);

extern atomic_int husk_n_observers;

static inline bool husk_observed(void)
{
    return atomic_load_explicit(&husk_n_observers, memory_order_relaxed) > 0 &&
           !husk_thread.unobserved;
}

/* Events nest: each one that begins must end, innermost first. Outputs may be NULL. */
void husk_observe_begin(HuskEvent *event);
void husk_observe_end(HuskEvent *event, HuskTensors outputs);

void husk_observe_peeled(HuskTensor *wrapper);
void husk_observe_gradient(HuskTensor *input, HuskTensor *gradient);

/* Tells the innermost open event, a custom function's dispatch, what it has saved for backward. */
void husk_observe_saved(HuskTensors saved);
void husk_observe_seed(uint64_t seed);

/* A call with no operands, that tells observers @facts. */
void husk_observe_facts(const char *name, const char *facts);
void husk_observe_error(const HuskError *error);
