#include "recorder/findings/errors/failure.h"

#include "recorder/read/describe.h"
#include "recorder/read/scan.h"

static void note_enclosing(HuskFailure *failure, const HuskEvent *event)
{
    if (event->kind == HUSK_EVENT_CALL) {
        failure->call = *event;
        failure->dispatch = (HuskEvent){0};
    } else if (event->kind == HUSK_EVENT_DISPATCH && event->level) {
        failure->dispatch = *event;
    } else if (!husk_event_is_op(event)) {
        failure->call = failure->dispatch = (HuskEvent){0};
    }
    if (event->kind == HUSK_EVENT_TRANSFORM)
        failure->transform = *event;
    if (event->kind == HUSK_EVENT_BACKWARD)
        failure->node = *event;
}

/* PyTorch's tolist() and numpy() raise outside any op, but run one on their tensor just before. */
static void note_conversion(HuskFailure *failure)
{
    HuskEvent before;

    if (!husk_event_next(failure->trace, failure->error.id, HUSK_BACKWARDS, 0, &before))
        return;
    husk_event_climb_to_call(failure->trace, &before);
    if (g_str_has_prefix(before.name, "resolve_") && before.parent == failure->error.parent)
        failure->call = before;
}

/* What a pullback or the edge of a jvp refuses is the tangent that it was given. */
static HuskId refused_tangent(const HuskFailure *failure)
{
    const GArray *path = failure->path;
    const HuskEvent *parent = path->len ? &g_array_index(path, HuskEvent, path->len - 1) : NULL;
    bool wraps = parent && parent->kind == HUSK_EVENT_WRAP;

    return wraps || (parent && g_str_equal(parent->name, "pullback"))
               ? husk_event_operand(failure->trace, parent->id, HUSK_ROLE_IN, wraps)
               : 0;
}

bool husk_failure_read(HuskFailure *failure, HuskTrace *trace, HuskId error)
{
    HuskEvent event;

    *failure = (HuskFailure){.trace = trace};
    if (!husk_event_get(trace, error, &event) || !husk_event_error(trace, error, &failure->details))
        return false;
    failure->error = event;
    failure->path = husk_event_path(trace, failure->error.parent);
    for (guint i = 0; i < failure->path->len; i++)
        note_enclosing(failure, &g_array_index(failure->path, HuskEvent, i));
    if (!failure->call.id &&
        husk_finding_kind_from_name(failure->details.cause) == HUSK_FINDING_DATA_DEPENDENT)
        note_conversion(failure);
    for (int i = 0; failure->call.id && i < HUSK_FAILURE_OPERANDS; i++)
        failure->operands[i] = husk_onion_read(
            trace, husk_event_operand(trace, failure->call.id, HUSK_ROLE_IN, i), NULL);

    HuskId named = husk_event_operand(trace, error, HUSK_ROLE_IN, 0);
    HuskId tangent = refused_tangent(failure);
    failure->refuses_tangent = tangent != 0;
    failure->culprit = husk_onion_read(trace, named ? named : tangent, NULL);
    return true;
}

void husk_failure_clear(HuskFailure *failure)
{
    g_clear_pointer(&failure->path, g_array_unref);
    g_clear_pointer(&failure->culprit, husk_onion_free);
    for (int i = 0; i < HUSK_FAILURE_OPERANDS; i++)
        g_clear_pointer(&failure->operands[i], husk_onion_free);
}

const HuskRing *husk_ring_of(const HuskOnion *onion, const HuskEvent *transform)
{
    for (int i = 0; onion && transform && i < onion->n_rings; i++) {
        if (onion->rings[i].wrapper && onion->rings[i].owner == transform->id)
            return &onion->rings[i];
    }
    return NULL;
}

static const HuskEvent *innermost(const HuskFailure *failure, const char *transforms,
                                  const HuskOnion *wrapped)
{
    for (guint i = failure->path->len; i-- > 0;) {
        const HuskEvent *event = &g_array_index(failure->path, HuskEvent, i);

        if (event->kind == HUSK_EVENT_TRANSFORM && event->transform &&
            husk_name_is_among(event->transform, transforms) &&
            (!wrapped || husk_ring_of(wrapped, event)))
            return event;
    }
    return NULL;
}

const HuskEvent *husk_failure_vmap(const HuskFailure *failure)
{
    return innermost(failure, " vmap ", NULL);
}

const HuskEvent *husk_failure_derivative(const HuskFailure *failure)
{
    return innermost(failure, " grad jvp ", NULL);
}

const HuskEvent *husk_failure_batcher(const HuskFailure *failure, const HuskOnion *onion)
{
    return onion ? innermost(failure, " vmap ", onion) : NULL;
}

const char *husk_failure_level_name(const HuskEvent *transform)
{
    if (!transform || !transform->transform)
        return "a transform";

    g_autofree char *name =
        g_str_has_prefix(transform->name, transform->transform)
            ? g_strdup_printf("%s %d", transform->transform, transform->level)
            : g_strdup_printf("the %s inside %s", transform->transform, transform->name);
    return g_intern_string(name);
}

const char *husk_failure_type(const HuskOnion *onion)
{
    g_autoptr(HuskText) text = husk_text_new();

    if (!onion)
        return "a tensor";
    husk_describe_ring(text, onion->rings);

    g_autofree char *plain = husk_text_to_plain(text);
    return g_intern_string(plain);
}

HuskMark husk_failure_mark(const HuskFailure *failure, HuskMarkRole role, const HuskOnion *onion)
{
    const HuskFrame *frame = failure->error.frame ? failure->error.frame : failure->call.frame;

    return (HuskMark){role, failure->error.id, frame ? frame->id : 0,
                      .tensor = onion ? onion->rings->tensor : 0};
}

void husk_mark_level(HuskFinding *finding, const HuskFailure *failure, const HuskEvent *transform)
{
    HuskTransformDetails details;

    if (!transform || !husk_event_transform(failure->trace, transform->id, &details))
        return;

    HuskMark mark = {HUSK_MARK_CONTEXT, .event = transform->id};
    if (details.batch_size >= 0)
        husk_finding_mark(finding, failure->trace, mark,
                          "%s begins here, with %" G_GINT64_FORMAT " lanes",
                          husk_failure_level_name(transform), details.batch_size);
    else
        husk_finding_mark(finding, failure->trace, mark, "%s begins here",
                          husk_failure_level_name(transform));
}
