/*
 * Folds the dispatcher's calls into events. An op arrives at a level, is handed to that level's
 * rule and sent on by it, each by a call of its own. Only the arrival is a `dispatch`, and only the
 * first call below all levels a `kernel`.
 */
#include <string.h>

#include "recorder/pytorch/watch.h"

enum {
    N_NODES = 1 << 18 /* the latest that can be linked to their forward ops */
};

typedef struct {
    int64_t sequence;
    uint64_t thread;
    HuskId event, frame;
    const char *name;
    HuskLevelKind kind;
    int level;
    bool runs_python;
} Forward;

struct HuskNodeMemory {
    Forward of[N_NODES];
};

HuskNodeMemory *husk_node_memory_new(void)
{
    return calloc(1, sizeof(HuskNodeMemory));
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* ---- Backward nodes ---- */

static Forward *forward_for(const HuskTrack *track, const HuskSeenOp *op)
{
    const uint64_t apart = N_NODES / 7; /* keeps threads from each other's entries */

    return &track->watch->nodes->of[((uint64_t)op->sequence + op->thread * apart) % N_NODES];
}

/* Every op is told the number of the next node. The last one to start with it is that node's. */
static void offer_for_node(const HuskTrack *track, const HuskSeenOp *op)
{
    const HuskSpan *span = husk_innermost_span(track);

    if (op->sequence < 0 || !span)
        return;
    if (span->event.kind == HUSK_EVENT_KERNEL && track->depth > 1 && !span[-1].level.number)
        span--;
    *forward_for(track, op) = (Forward){
        op->sequence,     op->thread,       span->id,           span->event.frame,
        span->event.name, span->level.kind, span->level.number, op->role == HUSK_ROLE_REGION};
}

static void start_node(HuskTrack *track, const HuskSeenOp *op, HuskSpan span)
{
    const Forward *forward = forward_for(track, op);
    bool is_known =
        forward->event && forward->sequence == op->sequence && forward->thread == op->thread;

    span.event = (HuskWriteEvent){HUSK_EVENT_BACKWARD, .transform = "autograd"};
    span.inside = is_known && forward->runs_python ? HUSK_INSIDE_CODE : HUSK_INSIDE_NODE;
    if (is_known) {
        span.event.name = forward->name;
        span.event.frame = forward->frame;
        span.event.partner = forward->event;
        span.level = (HuskSeenLevel){forward->kind, forward->level, -1, NULL};
    } else {
        span.event.name = husk_lasting_name(op->name);
    }
    husk_span_open(track, span, husk_torch->inputs(op));
}

/* ---- Dispatches ---- */

/* What the tensors of one level have among them. Level 0 stands for plain autograd. */
typedef struct {
    bool is_wrapped, requires_grad, has_tangent, is_written;
} Summary;

static Summary summarise(HuskSeenValues values, int level)
{
    Summary summary = {0};
    HuskSeenRing ring;

    for (int i = 0; i < values.count; i++) {
        if (!values.items[i].tensor)
            continue;
        husk_torch->look(values.items[i].tensor, &ring);
        while (ring.kind == HUSK_RING_TRACKED && !ring.level)
            husk_torch->look(ring.inner, &ring);
        if (ring.level == level) {
            summary.is_wrapped = true;
            summary.requires_grad |= ring.requires_grad;
            summary.has_tangent |= ring.tangent != NULL;
            summary.is_written |= values.items[i].is_written;
        }
    }
    return summary;
}

static const char *derivative_action(const HuskSpan *span, Summary summary, bool grad_enabled)
{
    if (summary.requires_grad && grad_enabled)
        return "recorded";
    if (summary.has_tangent)
        return "tangent";
    return span->level.number ? "lifted" : "passed";
}

HuskSpan *husk_dispatch_open(HuskTrack *track, HuskSpan span, HuskSeenValues inputs,
                             bool lacks_batching_rule)
{
    HuskSeenModes modes = husk_torch->modes();

    span.level = husk_torch->level(modes.n_levels - 1);
    span.event.kind = HUSK_EVENT_DISPATCH;

    Summary summary = summarise(inputs, span.level.number);
    if (span.level.kind == HUSK_LEVEL_VMAP)
        span.event.action = !summary.is_wrapped   ? "passed"
                            : lacks_batching_rule ? "looped"
                                                  : "batched";
    else if (span.level.kind == HUSK_LEVEL_FUNCTIONALIZE)
        span.event.action = !summary.is_wrapped  ? "passed"
                            : summary.is_written ? "rewritten"
                                                 : "lifted";
    else
        span.event.action = derivative_action(&span, summary, modes.grad_enabled);
    return husk_span_open(track, span, inputs);
}

/* Only the results tell whether an op has a derivative, or has drawn a number for each lane. */
static void correct_action(HuskTrack *track, HuskSpan *span, HuskSeenValues outputs)
{
    bool is_vmap = span->level.number && span->level.kind == HUSK_LEVEL_VMAP;
    Summary summary = summarise(outputs, span->level.number);

    if (is_vmap && summary.is_wrapped && strcmp(span->event.action, "passed") == 0)
        husk_span_restate(track, span, "batched");
    if (!is_vmap && (!span->level.number || span->level.kind != HUSK_LEVEL_FUNCTIONALIZE))
        husk_span_restate(track, span, derivative_action(span, summary, span->event.grad_enabled));
}

void husk_kernel_open(HuskTrack *track, HuskSpan span, HuskSeenValues inputs, HuskInside inside)
{
    Summary summary = summarise(inputs, 0);
    bool grad_enabled = husk_torch->modes().grad_enabled;
    HuskSpan autograd = span, *kernel;

    autograd.event.kind = HUSK_EVENT_DISPATCH;
    autograd.event.transform = "autograd";
    autograd.event.action = derivative_action(&span, summary, grad_enabled);
    if ((summary.requires_grad && grad_enabled) || summary.has_tangent)
        husk_span_open(track, autograd, inputs);
    span.event.kind = HUSK_EVENT_KERNEL;
    span.inside = inside;
    kernel = husk_span_open(track, span, inputs);
    for (int i = 0; kernel && i < inputs.count; i++) {
        if (inputs.items[i].is_written && inputs.items[i].tensor)
            husk_watch_write(track, inputs.items[i].tensor, kernel->id);
    }
}

/* ---- Calls ---- */

/* In grad(torch.sin), the transform's own code calls what is the user's op. */
static bool is_transformed_function(const HuskTrack *track, const char *name)
{
    const HuskSpan *span = husk_innermost_span(track);

    return span && span->row.function && strcmp(span->row.function, name) == 0;
}

/* jvp wraps and unwraps by these two ops, which are then no calls. */
static bool start_edge(HuskTrack *track, const HuskSeenOp *op, const HuskWhere *where,
                       HuskSpan span, HuskSeenValues inputs)
{
    const HuskSpan *outer = husk_innermost_span(track);
    bool wraps = strcmp(op->name, "_make_dual") == 0;

    if (!where->is_internal || !outer || outer->event.kind != HUSK_EVENT_TRANSFORM ||
        outer->level.kind != HUSK_LEVEL_JVP || !(wraps || strcmp(op->name, "_unpack_dual") == 0))
        return false;
    span.level = outer->level;
    span.inside = HUSK_INSIDE_KERNEL;
    span.event.kind = wraps ? HUSK_EVENT_WRAP : HUSK_EVENT_UNWRAP;
    span.event.name = husk_event_kind_name(span.event.kind);
    span.event.arguments = husk_writer_arguments_json(
        track->watch->writer, wraps ? where->label : "{\"name\":\"output\"}");
    inputs.count = 1 + wraps;
    husk_span_open(track, span, inputs);
    return true;
}

static void start_op(HuskTrack *track, const HuskSeenOp *op, const HuskWhere *where, HuskSpan span)
{
    HuskInside inside = husk_track_inside(track);
    HuskSeenValues inputs = husk_torch->inputs(op);

    span.event.name = husk_lasting_name(op->name);
    span.inside = HUSK_INSIDE_RULE;
    span.is_view = op->is_view;
    span.may_run_python = op->may_run_python;

    /* torch.tensor() has filled the storage by hand since `empty` returned it. */
    if (inside != HUSK_INSIDE_RULE && strcmp(op->name, "lift_fresh") == 0 && inputs.count > 0 &&
        inputs.items[0].tensor)
        husk_watch_write(track, inputs.items[0].tensor, 0);

    /* torch.tensor() returns the very tensor that it gives this op, which counts as its maker. */
    if (inside != HUSK_INSIDE_RULE && op->role == HUSK_ROLE_PLAIN &&
        strcmp(op->name, "lift_fresh") == 0)
        inputs.count = 0;
    if (inside != HUSK_INSIDE_RULE) {
        HuskSpan call = span;

        if (start_edge(track, op, where, span, inputs))
            return;
        call.event.kind = HUSK_EVENT_CALL;
        if (inside == HUSK_INSIDE_NODE ||
            (where->is_internal && !is_transformed_function(track, op->name)))
            call.event.action = "internal";
        husk_span_open(track, call, inputs);
    }
    if (op->role == HUSK_ROLE_ARRIVAL)
        husk_dispatch_open(track, span, inputs, op->lacks_batching_rule);
    else
        husk_kernel_open(track, span, inputs, HUSK_INSIDE_KERNEL);
}

/* ---- Regions ---- */

static void start_compiled(HuskTrack *track, const HuskSeenOp *op, HuskSpan span)
{
    HuskWriteArgument function = {"function", HUSK_WRITE_TEXT, .text = op->name};

    span.event.kind = HUSK_EVENT_SCOPE;
    span.event.name = "torch.compile";
    span.event.action = "ran";
    span.event.arguments = husk_writer_arguments(track->watch->writer, &function, 1);
    husk_span_open(track, span, husk_torch->inputs(op));
}

/* ---- What the observer calls ---- */

/* These ops compute nothing. Forward mode checks each tangent's layout by the first two. */
static bool is_bookkeeping(const char *name)
{
    return strcmp(name, "is_same_size") == 0 || strcmp(name, "_has_same_storage_numel") == 0 ||
           starts_with(name, "_record_function");
}

/* Only where Python stands tells the user's `__torch_dispatch__` from the kernel's own calls. */
static bool may_be_users(const HuskTrack *track)
{
    const HuskSpan *span = husk_innermost_span(track);

    return span && span->event.kind == HUSK_EVENT_KERNEL && span->may_run_python;
}

static bool is_in_users_code(const HuskTrack *track, const HuskWhere *where)
{
    return husk_track_inside(track) == HUSK_INSIDE_CODE ||
           (may_be_users(track) && where->place &&
            where->place != husk_innermost_span(track)->place);
}

static bool makes_events(HuskInside inside, const HuskSeenOp *op)
{
    if (inside == HUSK_INSIDE_KERNEL || is_bookkeeping(op->name))
        return false;
    if (op->role == HUSK_ROLE_NODE)
        return !ends_with(op->name, "AccumulateGrad") && !ends_with(op->name, "GraphRoot");
    if (op->role == HUSK_ROLE_REGION)
        return inside != HUSK_INSIDE_RULE && starts_with(op->name, "Torch-Compiled");
    return op->role != HUSK_ROLE_PASSAGE || inside != HUSK_INSIDE_RULE;
}

bool husk_op_needs_place(const HuskTrack *track, const HuskSeenOp *op)
{
    return (husk_track_inside(track) == HUSK_INSIDE_CODE || may_be_users(track)) &&
           makes_events(HUSK_INSIDE_CODE, op);
}

void husk_op_start(HuskTrack *track, const HuskSeenOp *op, const HuskWhere *where)
{
    HuskSpan span = {.tag = op->record, .n_exceptions = op->n_exceptions, .place = where->place};
    HuskInside inside =
        is_in_users_code(track, where) ? HUSK_INSIDE_CODE : husk_track_inside(track);

    if (makes_events(inside, op)) {
        if (inside == HUSK_INSIDE_CODE) {
            husk_follow_levels(track, where, NULL);
        } else {
            span.place = husk_innermost_span(track)->place;
            span.event.frame = husk_innermost_span(track)->event.frame;
        }
        if (op->role == HUSK_ROLE_NODE)
            start_node(track, op, span);
        else if (op->role != HUSK_ROLE_REGION)
            start_op(track, op, where, span);
        else if (!where->is_implicit)
            start_compiled(track, op, span);
    }
    if (op->role != HUSK_ROLE_NODE && !starts_with(op->name, "autograd::"))
        offer_for_node(track, op);
}

static HuskSeenValues unwrapped(HuskSeenValues outputs, HuskSeenValue *inner, int level)
{
    HuskSeenRing ring;

    for (int i = 0; i < outputs.count; i++) {
        inner[i] = outputs.items[i];
        if (inner[i].tensor)
            husk_torch->look(inner[i].tensor, &ring);
        if (inner[i].tensor && ring.inner && ring.level == level)
            inner[i].tensor = ring.inner;
    }
    return (HuskSeenValues){inner, outputs.count};
}

void husk_spans_end(HuskTrack *track, const void *tag, HuskSeenValues outputs)
{
    HuskSeenValue inner[2];

    for (HuskSpan *span = husk_span_surface(track, tag); span && span->tag == tag;
         span = husk_innermost_span(track)) {
        if (span->event.kind == HUSK_EVENT_DISPATCH && outputs.count)
            correct_action(track, span, outputs);
        if (span->event.kind == HUSK_EVENT_UNWRAP && outputs.count == 2)
            outputs = unwrapped(outputs, inner, span->level.number);
        husk_span_close(track, outputs);
    }
}

void husk_op_end(HuskTrack *track, const HuskSeenOp *op)
{
    const HuskSpan *span = husk_span_surface(track, op->record);
    bool has_failed = span && op->n_exceptions > span->n_exceptions;

    if (has_failed)
        husk_op_failed(track);
    if (span)
        husk_spans_end(track, op->record,
                       has_failed ? (HuskSeenValues){0} : husk_torch->outputs(op));
}
