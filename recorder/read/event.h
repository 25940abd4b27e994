/* Events, and the forest that they form. Ids rise in preorder and may have gaps. */
#pragma once

#include "recorder/read/source.h"

/* Needs no freeing. */
typedef struct {
    HuskId id;
    HuskId parent; /* 0 for a root. In an exported range it may be missing from the trace. */
    HuskId last;   /* the last descendant, or @id. If @open, the last event of its thread. */
    bool open;     /* the recording ended, or has got no further than, inside this event */
    HuskEventKind kind;
    const char *kind_name; /* as stored, so also of a kind that this version does not know */
    const char *name;
    int level;             /* 0 if none applies */
    const char *transform; /* these two may be NULL */
    const char *action;
    uint32_t saved; /* as the column op.saved */
    bool grad_enabled;
    bool traced;            /* it ran on shapes alone */
    const HuskFrame *frame; /* may be NULL */
    HuskId arguments;
    HuskId partner;     /* of a backward node: the dispatch that recorded it */
    HuskId graph;       /* of a scope: the graph that it runs or captures */
    int64_t graph_line; /* of an op: the line that it runs or adds in its scope's graph */
} HuskEvent;

typedef enum {
    HUSK_BACKWARDS = -1,
    HUSK_FORWARDS = 1,
} HuskDirection;

/* Returns false if there is no such event. */
bool husk_event_get(HuskTrace *trace, HuskId id, HuskEvent *event);

/* The same for an id that a user gave: @error says which ids there are. */
bool husk_event_require(HuskTrace *trace, HuskId id, HuskEvent *event, GError **error);

/**
 * Finds the nearest event after or before @id, which need not exist itself: from 0 forwards it is
 * the first event, from G_MAXINT64 backwards the last. If @level is not 0, only that level's events
 * count. @event may be where @id came from.
 */
bool husk_event_next(HuskTrace *trace, HuskId id, HuskDirection direction, int level,
                     HuskEvent *event);

/* Returns @id and all that encloses it, outermost first, as an array of HuskEvent. */
GArray *husk_event_path(HuskTrace *trace, HuskId id);

/* Returns the first @limit children of @parent, as an array of HuskEvent. */
GArray *husk_event_children(HuskTrace *trace, const HuskEvent *parent, guint limit);

/* Whether @id is @event or inside it. */
bool husk_event_contains(const HuskEvent *event, HuskId id);

bool husk_event_did(const HuskEvent *event, const char *action);

/* Whether a transform asked for this call, rather than the user's code. */
bool husk_event_is_internal(const HuskEvent *event);

/* Sees one event of a walk, at @depth 1 for the outermost. Returns whether to go on. */
typedef bool (*HuskEventVisitor)(const HuskEvent *event, int depth, void *data);

/* Visits the events in @range in order, down to @max_depth unless that is 0. Memory stays flat. */
void husk_event_walk(HuskTrace *trace, HuskIdRange range, int max_depth, HuskEventVisitor visit,
                     void *data);

/* ---- Operands and arguments ---- */

typedef enum {
    HUSK_ROLE_IN,
    HUSK_ROLE_OUT,
} HuskRole;

typedef struct {
    HuskRole role;
    int position; /* a position is skipped where the operand is a number or absent */
    HuskId tensor;
} HuskOperand;

/* Returns a shared array of HuskOperand: the inputs by position, then the outputs. */
GArray *husk_event_operands(HuskTrace *trace, HuskId event);

/* The tensor at one position, or 0. */
HuskId husk_event_operand(HuskTrace *trace, HuskId event, HuskRole role, int position);

typedef struct {
    char *name;
    char *value;  /* as Python would write it, but a string without its quotes */
    bool is_text; /* it was a string */
} HuskArgument;

/* Returns the non-tensor arguments, as a shared array of HuskArgument. */
GArray *husk_event_arguments(HuskTrace *trace, const HuskEvent *event);

/* Returns one argument's value, or NULL. */
char *husk_event_argument(HuskTrace *trace, const HuskEvent *event, const char *name);

/* Returns the arguments as a valid JSON object on one line, or NULL if there are none. */
char *husk_event_arguments_json(HuskTrace *trace, const HuskEvent *event);

/* Returns the event with its operands as a JSON object on one line, or NULL. */
char *husk_event_json(HuskTrace *trace, HuskId event);

/* ---- What only some kinds have ---- */

typedef struct {
    const char *function;      /* "grad(loss)"; may be NULL */
    int64_t batch_size;        /* -1 unless vmap */
    int64_t first_lane;        /* where this chunk starts in the whole batch */
    const HuskFrame *built_at; /* these two may be NULL */
    const HuskFrame *returned_at;
} HuskTransformDetails;

/* Returns false, with @details saying nothing, unless @event is a transform. */
bool husk_event_transform(HuskTrace *trace, HuskId event, HuskTransformDetails *details);

typedef struct {
    const char *cause; /* may be NULL */
    const char *message;
    const char *traceback; /* may be NULL */
    bool fatal;
    const HuskFrame *origin; /* may be NULL */
} HuskErrorDetails;

/* Returns false unless @event is an error. */
bool husk_event_error(HuskTrace *trace, HuskId event, HuskErrorDetails *details);

/* The error event that ended the program, or 0. */
HuskId husk_event_fatal_error(HuskTrace *trace);

/* A condition on symbolic sizes, where a capture made it or a graph tested it. */
static inline bool husk_event_is_guard(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_CALL && !event->action && g_str_equal(event->name, "guard");
}
