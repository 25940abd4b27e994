/*
 * One recording of real PyTorch. It folds what the observer and the Python hooks report into the
 * events that the engine would give.
 *
 * Everything here runs under one lock, which is taken after the GIL and never before it.
 */
#pragma once

#include "engine/core/observer.h"
#include "recorder/pytorch/observed.h"
#include "recorder/write/writer.h"

enum {
    HUSK_MAX_WATCHES = 4
};

/* Until the program imports PyTorch, a stand-in that sees nothing. */
extern const HuskTorch *husk_torch;

typedef struct HuskTensorMemory HuskTensorMemory;
typedef struct HuskNodeMemory HuskNodeMemory;

typedef struct {
    HuskWriter *writer;
    uint64_t serial; /* never reused */
    int64_t clock;   /* counts events */
    int64_t call_began;
    HuskTensorMemory *tensors;
    HuskNodeMemory *nodes;
    bool out_of_memory;
} HuskWatch;

/* What an op that starts inside a span is. */
typedef enum {
    HUSK_INSIDE_CODE,   /* a call */
    HUSK_INSIDE_NODE,   /* a call that a built-in backward node makes */
    HUSK_INSIDE_RULE,   /* what a level sends down */
    HUSK_INSIDE_KERNEL, /* the kernel's own business */
} HuskInside;

/* An event that is open. */
typedef struct {
    const void *tag; /* who will end it; NULL for a level that ends when it is seen to be dead */
    HuskInside inside;
    HuskId id;
    HuskWriteEvent event;
    HuskWriteInput first_inputs[2];
    int64_t began; /* on the clock */
    int n_exceptions;
    bool is_view;
    bool may_run_python; /* as a kernel: the ops that lines of the user's then run are calls */
    HuskPlace *place;    /* where Python stood */
    HuskSeenLevel level; /* that it is, or belongs to; number 0 for none */

    /* Of a transform. */
    void *hold;
    HuskWriteLevel row;
    HuskPlace *last_step; /* the line of its function that ran last */
} HuskSpan;

/* One thread's part in one recording. */
typedef struct {
    HuskWatch *watch;
    uint64_t serial; /* of the watch that the rest belongs to */
    HuskSpan *spans;
    int depth, capacity;

    /* The last error. */
    HuskWriteEvent error_event;
    HuskId error;
    HuskPlace *unexplained_at; /* where an op failed, until Python says why */
    bool is_of_an_op, is_unexplained, is_unwinding;
} HuskTrack;

/* Where Python stands. */
typedef struct {
    HuskPlace *place;
    bool is_internal;  /* the innermost frame is part of a transform or of autograd */
    bool is_implicit;  /* a compiled region is entered by a higher-order op, not by the user */
    const char *label; /* of the input that `_make_dual` wraps, as JSON; may be NULL */
} HuskWhere;

/* ---- spans.c ---- */

/* A copy of @name that lasts; "?" if memory ran out. */
const char *husk_lasting_name(const char *name);

HuskId husk_watch_frame(HuskWatch *watch, HuskPlace *place);

static inline HuskSpan *husk_innermost_span(const HuskTrack *track)
{
    return track->depth ? &track->spans[track->depth - 1] : NULL;
}

static inline HuskInside husk_track_inside(const HuskTrack *track)
{
    return track->depth ? husk_innermost_span(track)->inside : HUSK_INSIDE_CODE;
}

/* Opens @span, whose event has its kind, its name and whatever else is not taken from the span's
 * level, @inputs and the modes. Its frame is that of its place, unless it has one. Returns where it
 * is until the next opens, or NULL if memory ran out. */
HuskSpan *husk_span_open(HuskTrack *track, HuskSpan span, HuskSeenValues inputs);

void husk_span_restate(HuskTrack *track, HuskSpan *span, const char *action);

/* Ends the innermost span. */
void husk_span_close(HuskTrack *track, HuskSeenValues outputs);

/* Ends what is open inside the innermost span with @tag, and returns that span or NULL. */
HuskSpan *husk_span_surface(HuskTrack *track, const void *tag);

void husk_track_clear(HuskTrack *track);

/* ---- tensors.c ---- */

HuskTensorMemory *husk_tensor_memory_new(void);

/* The row of @tensor as it is now. Unless @maker is NULL, it is a result of that span. */
HuskId husk_watch_tensor(HuskTrack *track, HuskImpl tensor, const HuskSpan *maker);

/* The same for the operand of a view, whose bytes need not be compared with the last seen. */
HuskId husk_watch_viewed(HuskTrack *track, HuskImpl tensor);

/* Says that @event is about to write to @tensor. */
void husk_watch_write(HuskTrack *track, HuskImpl tensor, HuskId event);

/* ---- levels.c ---- */

const char *husk_level_name(HuskLevelKind kind);

/* The innermost open transform that a wrapper of @kind and @number can belong to, or NULL. */
const HuskSpan *husk_owner_of(const HuskTrack *track, HuskRingKind kind, int number);

/* What Python knows of a level that has just been pushed. */
typedef struct {
    const char *api, *options, *function; /* the last two may be NULL */
    int64_t first_lane;
    HuskPlace *built_at;
    HuskSeenValues inputs;
} HuskPush;

/* Ends the transforms whose levels have, and begins those of levels that are new. @top, which may
 * be NULL, tells of the top one. */
void husk_follow_levels(HuskTrack *track, const HuskWhere *where, const HuskPush *top);

/* Ends the transform of the top level, which is about to be popped. @returned_at may be NULL. */
void husk_pop_top_level(HuskTrack *track, bool returned, HuskPlace *returned_at,
                        HuskSeenValues outputs);

/* A `wrap` or `unwrap` of @wrapper. @label is JSON, or NULL. */
void husk_cross_edge(HuskTrack *track, const HuskWhere *where, const char *name, HuskImpl wrapper,
                     const char *label);

/* ---- ops.c ---- */

HuskNodeMemory *husk_node_memory_new(void);

/* Whether starting @op needs a HuskWhere. */
bool husk_op_needs_place(const HuskTrack *track, const HuskSeenOp *op);
void husk_op_start(HuskTrack *track, const HuskSeenOp *op, const HuskWhere *where);
void husk_op_end(HuskTrack *track, const HuskSeenOp *op);

/* Opens the dispatch of @span's op at the top level. */
HuskSpan *husk_dispatch_open(HuskTrack *track, HuskSpan span, HuskSeenValues inputs,
                             bool lacks_batching_rule);

/* Opens the kernel of @span's op, inside a dispatch if plain autograd has a part in it. */
void husk_kernel_open(HuskTrack *track, HuskSpan span, HuskSeenValues inputs, HuskInside inside);

/* Ends the spans with @tag. */
void husk_spans_end(HuskTrack *track, const void *tag, HuskSeenValues outputs);

/* ---- errors.c ---- */

/* Notes that the op of the innermost span has raised. Why is not known until Python says. */
void husk_op_failed(HuskTrack *track);

typedef struct {
    const char *class_name;
    HuskWriteError row;
    HuskPlace *place, *origin;
    HuskSeenValues culprits;
    bool is_repeat; /* of the exception that was reported last */
} HuskException;

void husk_watch_exception(HuskTrack *track, const HuskException *exception);
