#include "recorder/read/describe.h"

#include "recorder/read/check.h"
#include "recorder/read/device.h"
#include "recorder/read/inner.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scope.h"

/* An op such as `cat` can have thousands of operands. */
#define MAX_OPERANDS_SHOWN 12
/* functional_call names every parameter of a model. */
#define MAX_ARGUMENT_CHARACTERS 200

/* "v1 v3 | ": the vmap levels whose wrappers hide an axis from @ring, outermost level first. */
static void add_hidden_batches(HuskText *text, const HuskRing *ring, const HuskRing *core)
{
    bool any = false;

    for (const HuskRing *inner = core; inner > ring; inner--) {
        const HuskRing *wrapper = inner - 1;

        if (wrapper->batch_dim >= 0) {
            husk_text_add(text, HUSK_STYLE_LEVEL, wrapper->level, "v%d ", wrapper->level);
            any = true;
        }
    }
    if (any)
        husk_text_dim(text, ring->ndim ? "| " : "|");
}

/* The wrappers from @ring down to @core have their batches named. */
static void describe_shape(HuskText *text, const HuskRing *ring, const HuskRing *core)
{
    const HuskElementType *type = husk_element_type_find(ring->dtype);

    if (ring->holder && !ring->is_jagged)
        husk_text_plain(text, "%s(", ring->holder);
    husk_text_plain(text, "%s[", type ? type->short_name : ring->dtype);
    add_hidden_batches(text, ring, core);
    for (int i = 0; i < ring->ndim; i++) {
        const HuskAxis *axis = &ring->axes[i];
        HuskStyle style = axis->level ? HUSK_STYLE_BATCH_AXIS : HUSK_STYLE_PLAIN;

        if (i > 0)
            husk_text_plain(text, ", ");
        if (axis->size == HUSK_UNKNOWN_SIZE)
            husk_text_add(text, style, axis->level, "%s", axis->symbol ? axis->symbol : "?");
        else
            husk_text_add(text, style, axis->level, "%" G_GINT64_FORMAT, axis->size);
    }
    husk_text_plain(text, ring->holder && !ring->is_jagged ? "])" : "]");
}

void husk_describe_ring(HuskText *text, const HuskRing *ring)
{
    describe_shape(text, ring, ring);
}

void husk_describe_values(HuskText *text, const HuskValues *values)
{
    HuskAxis axes[HUSK_TRACE_MAX_DIMS];

    for (int i = 0; i < values->ndim; i++)
        axes[i] = (HuskAxis){.size = values->shape[i], .level = values->level[i]};
    husk_describe_ring(
        text, &(HuskRing){.dtype = values->type->name, .ndim = values->ndim, .axes = axes});
}

static void describe_holder(HuskText *text, HuskTrace *trace, const HuskOnion *onion)
{
    g_autoptr(GArray) inners = husk_inners_of(trace, onion);

    if (husk_onion_core(onion)->is_jagged) {
        husk_text_plain(text, "Rows of different lengths");
        return;
    }
    for (guint i = 0; i < inners->len; i++)
        husk_text_plain(text, "%s%s",
                        i == 0                ? "Holds "
                        : i + 1 < inners->len ? ", "
                                              : " and ",
                        g_array_index(inners, HuskInner, i).name);
}

static void describe_plain(HuskText *text, const HuskOnion *onion)
{
    const HuskRing *core = husk_onion_core(onion);
    const HuskElementType *type = husk_element_type_find(core->dtype);

    husk_text_plain(text, "Plain tensor");
    if (onion->device)
        husk_text_plain(text, ", %s", onion->device);
    if (type && husk_device_is_dense(onion->device) && husk_ring_has_known_shape(core)) {
        guint64 bytes = type->size;

        for (int i = 0; i < core->ndim; i++)
            bytes *= core->axes[i].size;
        g_autofree char *size = husk_format_size(bytes);
        husk_text_plain(text, ", %s", size);
    }
}

void husk_describe_wrapper(HuskText *text, HuskTrace *trace, const HuskOnion *onion, int index)
{
    const HuskRing *ring = &onion->rings[index];
    HuskDerivative tracked = ring->wrapper ? husk_provenance_derivative(trace, ring) : 0;

    if (ring->holder)
        describe_holder(text, trace, onion);
    else if (ring->is_fake)
        husk_text_plain(text, "Fake tensor: a shape, and no values");
    else if (!ring->wrapper)
        describe_plain(text, onion);
    else if (ring->batch_dim >= 0)
        husk_text_plain(text, "Batched, axis %d", ring->batch_dim);
    else if (g_str_equal(ring->wrapper, "grad"))
        husk_text_plain(text, tracked ? "Tracks gradients" : "Only lifted: no gradient");
    else if (g_str_equal(ring->wrapper, "jvp"))
        husk_text_plain(text, tracked ? "Tracks tangents" : "Only lifted: no tangent");
    else if (g_str_equal(ring->wrapper, "functional"))
        husk_text_plain(text, "A write replaces its value");
    else
        husk_text_plain(text, "A %s wrapper", ring->wrapper);
}

void husk_describe_escape(HuskText *text, HuskTrace *trace, const HuskRing *ring, HuskId event)
{
    if (husk_ring_has_escaped(trace, ring, event))
        husk_text_dim(text, "; its level has ended");
}

void husk_describe_ring_label(HuskText *text, const HuskRing *ring)
{
    const char *transform = ring->batch_dim >= 0                          ? "vmap"
                            : g_strcmp0(ring->wrapper, "functional") == 0 ? "functionalize"
                                                                          : ring->wrapper;

    if (ring->wrapper)
        husk_text_add(text, HUSK_STYLE_LEVEL, ring->level, "%s %d", transform, ring->level);
    else
        husk_text_dim(text, ring->is_jagged ? "jagged"
                            : ring->holder  ? "subclass"
                            : ring->is_fake ? "fake"
                                            : "value");
}

void husk_describe_operand(HuskText *text, HuskTrace *trace, HuskId tensor, HuskId event)
{
    g_autoptr(HuskOnion) onion = husk_onion_read_at(trace, tensor, event, NULL);

    if (onion)
        husk_describe_ring(text, &onion->rings[0]);
    else
        husk_text_add(text, HUSK_STYLE_ALERT, 0, "unreadable");
}

/* At a transform's edge, @tensor is read through the wrapper on the other side, which knows its
 * batch axis. */
static HuskOnion *read_operand(HuskTrace *trace, HuskId tensor, const HuskEvent *event)
{
    if (event->kind == HUSK_EVENT_WRAP || event->kind == HUSK_EVENT_UNWRAP) {
        HuskRole side = event->kind == HUSK_EVENT_WRAP ? HUSK_ROLE_OUT : HUSK_ROLE_IN;
        g_autoptr(HuskOnion) wrapped =
            husk_onion_read(trace, husk_event_operand(trace, event->id, side, 0), NULL);

        if (wrapped && husk_onion_find(wrapped, tensor) >= 0)
            return g_steal_pointer(&wrapped);
    }
    return husk_onion_read_at(trace, tensor, event->id, NULL);
}

void husk_describe_batched_operand(HuskText *text, HuskTrace *trace, HuskId tensor, HuskId event)
{
    HuskEvent user = {.id = event, .kind = HUSK_EVENT_OTHER};

    husk_event_get(trace, event, &user);

    g_autoptr(HuskOnion) onion = read_operand(trace, tensor, &user);
    if (onion)
        describe_shape(text, &onion->rings[husk_onion_find(onion, tensor)], husk_onion_core(onion));
    else
        husk_text_add(text, HUSK_STYLE_ALERT, 0, "unreadable");
}

void husk_describe_label(HuskText *text, const HuskEvent *event)
{
    if (event->kind == HUSK_EVENT_KERNEL)
        husk_text_dim(text, "kernel");
    else if (!event->level && event->transform)
        husk_text_dim(text, "%s", event->transform);
    else if (event->level && event->kind != HUSK_EVENT_WRAP && event->kind != HUSK_EVENT_UNWRAP &&
             event->kind != HUSK_EVENT_ERROR)
        husk_text_add(text, HUSK_STYLE_LEVEL, event->level, "%s %d",
                      event->transform ? event->transform : "level", event->level);
}

void husk_describe_module(HuskText *text, const HuskFrame *frame)
{
    if (frame && frame->module)
        husk_text_dim(text, "  in %s", frame->module);
}

/* A comma-separated list in the making. */
typedef struct {
    HuskText *text;
    HuskTrace *trace;
    const HuskEvent *event;
    HuskDescribeFlags flags;
    int length;
} List;

static void start_item(List *list)
{
    if (list->length++ > 0)
        husk_text_plain(list->text, ", ");
}

static void add_device(List *list, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(list->trace, tensor, NULL);

    if (onion && husk_device_is_unusual(onion->device))
        husk_text_dim(list->text, " on %s", onion->device);
}

static void add_tensor(List *list, HuskId tensor)
{
    if (list->length >= MAX_OPERANDS_SHOWN) {
        if (list->length++ == MAX_OPERANDS_SHOWN)
            husk_text_plain(list->text, ", ...");
        return;
    }
    start_item(list);
    if (list->flags & HUSK_DESCRIBE_TENSOR_IDS)
        husk_text_dim(list->text, "#%" G_GINT64_FORMAT " ", tensor);
    if (list->flags & HUSK_DESCRIBE_BATCHES)
        husk_describe_batched_operand(list->text, list->trace, tensor, list->event->id);
    else
        husk_describe_operand(list->text, list->trace, tensor, list->event->id);
    if (list->flags & HUSK_DESCRIBE_TENSOR_IDS)
        add_device(list, tensor);
}

/* These parameters take a tensor or a number. A number is shown where the tensor would be. */
static bool stands_for_operand(const HuskArgument *argument)
{
    static const char *const names[] = {"self", "other", "exponent", NULL};

    return g_strv_contains(names, argument->name);
}

/* These are on every reduction and slice, though hardly anyone wrote them. */
static bool is_usual(const HuskArgument *argument)
{
    return (g_str_equal(argument->name, "keepdim") && g_str_equal(argument->value, "False")) ||
           (g_str_equal(argument->name, "step") && g_str_equal(argument->value, "1"));
}

static void add_argument(List *list, const HuskArgument *argument)
{
    static const char *const numbers[] = {"nan", "inf", "-inf", NULL};
    bool quoted = argument->is_text && !g_strv_contains(numbers, argument->value);

    if (is_usual(argument))
        return;
    start_item(list);
    if (!stands_for_operand(argument))
        husk_text_dim(list->text, "%s=", argument->name);
    if (g_utf8_strlen(argument->value, -1) > MAX_ARGUMENT_CHARACTERS) {
        g_autofree char *start = g_utf8_substring(argument->value, 0, MAX_ARGUMENT_CHARACTERS);

        husk_text_plain(list->text, "%s%s...", quoted ? "'" : "", start);
    } else {
        husk_text_plain(list->text, quoted ? "'%s'" : "%s", argument->value);
    }
}

static void add_inputs(List *list, const GArray *operands)
{
    g_autoptr(GArray) arguments = husk_event_arguments(list->trace, list->event);
    guint next = 0; /* of the arguments */
    int position = 0;

    for (guint i = 0; i < operands->len; i++, position++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role != HUSK_ROLE_IN)
            break;
        for (; position < operand->position && next < arguments->len &&
               stands_for_operand(&g_array_index(arguments, HuskArgument, next));
             position++)
            add_argument(list, &g_array_index(arguments, HuskArgument, next++));
        add_tensor(list, operand->tensor);
    }

    /* The arguments of these are part of their names. */
    if (list->event->kind == HUSK_EVENT_WRAP || list->event->kind == HUSK_EVENT_UNWRAP ||
        list->event->kind == HUSK_EVENT_SCOPE || list->event->kind == HUSK_EVENT_CHECK)
        return;
    for (guint i = next; i < arguments->len; i++)
        add_argument(list, &g_array_index(arguments, HuskArgument, i));
}

static void describe_name(HuskText *text, HuskTrace *trace, const HuskEvent *event)
{
    HuskTransformDetails details;

    if (event->kind == HUSK_EVENT_WRAP || event->kind == HUSK_EVENT_UNWRAP) {
        g_autofree char *name = husk_event_argument(trace, event, "name");
        g_autofree char *path = husk_event_argument(trace, event, "path");
        const char *what = name ? name : path;

        husk_text_dim(text, "%s", event->name);
        if (what && *what)
            husk_text_plain(text, " %s", what);
    } else if (event->kind == HUSK_EVENT_BACKWARD) {
        husk_text_plain(text, "backward of ");
        husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", event->name);
    } else if (event->kind == HUSK_EVENT_SCOPE) {
        husk_describe_scope(text, trace, event);
    } else if (event->kind == HUSK_EVENT_CHECK) {
        husk_describe_check(text, trace, event);
    } else if (event->kind == HUSK_EVENT_ERROR) {
        husk_text_add(text, HUSK_STYLE_ALERT, 0, "%s", event->name);
    } else if (event->kind == HUSK_EVENT_TRANSFORM &&
               husk_event_transform(trace, event->id, &details) && details.function) {
        husk_text_add(text, HUSK_STYLE_NAME, 0, "%s(%s)", event->name, details.function);
    } else {
        husk_text_add(text, husk_event_is_internal(event) ? HUSK_STYLE_DIM : HUSK_STYLE_NAME, 0,
                      "%s", event->name);
    }
}

static void describe_options(List *list)
{
    g_autoptr(GArray) options = husk_event_arguments(list->trace, list->event);
    HuskTransformDetails details;

    husk_event_transform(list->trace, list->event->id, &details);
    if ((list->flags & HUSK_DESCRIBE_NAME) && (details.batch_size >= 0 || options->len > 0))
        husk_text_plain(list->text, "  ");
    if (details.batch_size >= 0) {
        start_item(list);
        husk_text_plain(list->text, "size %" G_GINT64_FORMAT, details.batch_size);
    }
    if (details.first_lane > 0)
        husk_text_plain(list->text, " from lane %" G_GINT64_FORMAT, details.first_lane);
    for (guint i = 0; i < options->len; i++) {
        const HuskArgument *option = &g_array_index(options, HuskArgument, i);

        start_item(list);
        husk_text_dim(list->text, "%s=%s", option->name, option->value);
    }
}

static void describe_guard(List *list)
{
    g_autofree char *condition = husk_event_argument(list->trace, list->event, "condition");
    g_autofree char *outcome = husk_event_argument(list->trace, list->event, "outcome");

    husk_text_plain(list->text, "%s%s  ", list->flags & HUSK_DESCRIBE_NAME ? " " : "",
                    condition ? condition : "");
    husk_text_add(list->text, g_strcmp0(outcome, "failed") == 0 ? HUSK_STYLE_ALERT : HUSK_STYLE_DIM,
                  0, "%s", outcome ? outcome : "");
}

static void describe_inputs(List list, const GArray *operands)
{
    HuskEventKind kind = list.event->kind;
    bool after_name = list.flags & HUSK_DESCRIBE_NAME;
    HuskErrorDetails error;

    if (kind == HUSK_EVENT_TRANSFORM) {
        describe_options(&list);
    } else if (husk_event_is_guard(list.event)) {
        describe_guard(&list);
    } else if (kind == HUSK_EVENT_ERROR) {
        if (husk_event_error(list.trace, list.event->id, &error) && *error.message)
            husk_text_plain(list.text, "%s%.*s", after_name ? ": " : "",
                            (int)strcspn(error.message, "\n"), error.message);
    } else if (kind == HUSK_EVENT_CHECK) {
        husk_text_plain(list.text, "%s", after_name && operands->len ? ": " : "");
        add_inputs(&list, operands);
    } else if (kind == HUSK_EVENT_WRAP || kind == HUSK_EVENT_UNWRAP ||
               kind == HUSK_EVENT_BACKWARD || kind == HUSK_EVENT_SCOPE) {
        husk_text_plain(list.text, "%s", after_name ? ": " : "");
        add_inputs(&list, operands);
    } else {
        husk_text_plain(list.text, "(");
        add_inputs(&list, operands);
        husk_text_plain(list.text, ")");
    }
}

static void describe_outputs(List list, const GArray *operands)
{
    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role != HUSK_ROLE_OUT)
            continue;
        if (list.length == 0 && (list.flags & (HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS)))
            husk_text_dim(list.text, " -> ");
        add_tensor(&list, operand->tensor);
    }
}

void husk_describe_event(HuskText *text, HuskTrace *trace, const HuskEvent *event,
                         HuskDescribeFlags flags)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event->id);
    List list = {text, trace, event, flags, 0};

    if (flags & HUSK_DESCRIBE_NAME)
        describe_name(text, trace, event);
    if (flags & HUSK_DESCRIBE_INPUTS)
        describe_inputs(list, operands);
    if (flags & HUSK_DESCRIBE_OUTPUTS)
        describe_outputs(list, operands);
}

void husk_describe_write(HuskText *text, HuskTrace *trace, HuskId tensor)
{
    HuskEvent write;

    if (!husk_event_get(trace, husk_provenance_producer(trace, tensor), &write)) {
        husk_text_plain(text, "Written by no recorded op");
        return;
    }

    /* functionalize takes a view afresh at its first use after a write to an alias. */
    bool is_retaken = husk_event_is_internal(&write) && !g_str_has_suffix(write.name, "_");
    husk_text_plain(text, is_retaken ? "Renewed after a write, by " : "Written by ");
    husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", write.name);
    husk_text_plain(text, " in event %" G_GINT64_FORMAT, write.id);
}
