#include "recorder/diff/acts.h"

#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"
#include "recorder/read/scope.h"

#define SMALL_ELEMENTS 2048
#define WIDENED_INPUTS 3
#define MAX_UNSET_STORAGES 65536

typedef enum {
    ORDINARY = 1,
    IGNORED,
    READS,
    CONVERTS,
    VIEWS,
    OPAQUE,     /* its body runs differently for each recorder, and only its results count */
    ATTENDS,    /* the same, and only its first result means the same for each */
    ALLOCATES,  /* memory that holds anything */
    OVERWRITES, /* all of its target */
} Habit;

static const char *const *const names_by_habit[] = {
    [IGNORED] =
        (const char *const[]){"resolve_conj", "detach_", "broadcast_tensors", "set_",
                              "_unpack_dual", "create_block_mask", "CondAutogradOp",
                              "MapAutogradOp", "ScanAutogradOp", "WhileLoopAutogradOp", NULL},
    [READS] = (const char *const[]){"item", "tolist", "numpy", "print", "is_nonzero", "resolve_neg",
                                    "_local_scalar_dense", NULL},
    [CONVERTS] = (const char *const[]){"to", "_to_copy", "type_as", NULL},
    [VIEWS] =
        (const char *const[]){
            "alias",     "as_strided", "chunk",     "detach", "diagonal",  "expand",
            "expand_as", "flatten",    "movedim",   "mT",     "narrow",    "numpy_T",
            "permute",   "reshape",    "select",    "slice",  "split",     "split_with_sizes",
            "squeeze",   "t",          "transpose", "unbind", "unflatten", "unfold",
            "unsqueeze", "view",       "view_as",   NULL},
    [OPAQUE] = (const char *const[]){"cond", "while_loop", "map", "scan", NULL},
    [ATTENDS] = (const char *const[]){"flex_attention", "scaled_dot_product_attention", NULL},
    [ALLOCATES] = (const char *const[]){"empty", "empty_like", "empty_strided", "empty_permuted",
                                        "new_empty", "new_empty_strided", "resize_", NULL},
    [OVERWRITES] = (const char *const[]){"lift_fresh", "copy_", "fill_", "zero_", "normal_",
                                         "uniform_", "random_", "bernoulli_", "exponential_",
                                         "cauchy_", "geometric_", "log_normal_", NULL},
};

typedef struct {
    HuskEvent event;
    HuskFirstOperands operands;
} Landmark;

struct HuskActReader {
    HuskTrace *trace;
    const HuskStretch *stretch;
    int run;
    bool is_lazy; /* its functionalize brings a tensor up to date only to compute with it */

    HuskRows scan;
    bool has_next;
    Landmark next;      /* read, but not yet begun */
    GArray *open;       /* of Landmark: calls whose end has not come */
    HuskId hidden_to;   /* the events up to here lie in something opaque */
    HuskId forward;     /* the call of the last backward node */
    GHashTable *habits; /* by the address of a name */
    GHashTable *unset;  /* storages that are allocated but not yet written in full */
};

void husk_sample_init(HuskSample *sample, HuskTrace *trace, HuskId tensor)
{
    g_autoptr(GError) error = NULL;

    *sample = (HuskSample){.tensor = tensor, .onion = husk_onion_read(trace, tensor, &error)};

    /* A recording that was cut short may lack its last tensors. */
    if (!g_error_matches(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NOT_FOUND)) {
        if (error)
            husk_trace_fail(trace, g_steal_pointer(&error));
    } else if (husk_trace_is_complete(trace)) {
        husk_trace_fail(trace, g_error_new(HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_DAMAGED,
                                           "%s is damaged: an event's tensor is missing",
                                           husk_trace_path(trace)));
    }
}

const HuskValues *husk_sample_values(HuskSample *sample, HuskTrace *trace)
{
    g_autoptr(GError) error = NULL;

    if (!sample->values && sample->onion && !husk_values_why_absent(trace, sample->onion))
        sample->values = husk_values_read(trace, sample->onion, 0, NULL, &error);
    if (error && !g_error_matches(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NO_VALUES))
        husk_trace_fail(trace, g_steal_pointer(&error));
    return sample->values;
}

bool husk_sample_is_small(const HuskSample *sample)
{
    const HuskRing *core = sample->onion ? husk_onion_core(sample->onion) : NULL;
    double span = 1;

    for (int i = 0; core && sample->onion->strides && i < core->ndim; i++)
        span += (double)(core->axes[i].size - 1) * (double)sample->onion->strides[i];
    return span <= SMALL_ELEMENTS;
}

void husk_sample_clear(HuskSample *sample)
{
    g_clear_pointer(&sample->onion, husk_onion_free);
    g_clear_pointer(&sample->values, husk_values_free);
}

void husk_act_free(HuskAct *act)
{
    for (int i = 0; act && i < act->n_samples; i++)
        husk_sample_clear(&act->samples[i]);
    g_free(act);
}

static Habit habit_of(HuskActReader *acts, const HuskEvent *event)
{
    Habit habit = GPOINTER_TO_INT(g_hash_table_lookup(acts->habits, event->name));

    if (habit)
        return habit;
    for (habit = OVERWRITES; habit > ORDINARY; habit--) {
        if (g_strv_contains(names_by_habit[habit], event->name))
            break;
    }
    g_hash_table_insert(acts->habits, (char *)event->name, GINT_TO_POINTER(habit));
    return habit;
}

static HuskAct *new_act(HuskActKind kind, const HuskEvent *event, guint room)
{
    HuskAct *act = g_malloc(sizeof *act + room * sizeof *act->samples);

    *act = (HuskAct){.kind = kind, .event = *event};
    return act;
}

static HuskId tangent_of(HuskActReader *acts, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(acts->trace, tensor, NULL);

    for (int i = 0; onion && i < onion->n_rings; i++) {
        if (onion->rings[i].level == acts->stretch->levels[acts->run])
            return husk_provenance_tangent(acts->trace, &onion->rings[i]);
    }
    return 0;
}

static bool is_shown(HuskActKind kind, const HuskEvent *event, const HuskOperand *operand)
{
    if (kind == HUSK_ACT_CALL && event->kind != HUSK_EVENT_BACKWARD)
        return operand->role == HUSK_ROLE_OUT;

    /* A result is taken while it still has its lanes. */
    return operand->role == HUSK_ROLE_IN ? operand->position == 0
                                         : kind == HUSK_ACT_RESULT && operand->position == 1;
}

static bool may_be_stale(HuskActReader *acts, const HuskAct *act)
{
    if (!acts->is_lazy || (act->kind == HUSK_ACT_CALL && habit_of(acts, &act->event) != VIEWS))
        return false;
    for (int i = 0; i < act->n_samples; i++) {
        const HuskOnion *onion = act->samples[i].onion;

        for (int r = 0; onion && r < onion->n_rings; r++) {
            if (g_strcmp0(onion->rings[r].wrapper, "functional") == 0)
                return true;
        }
    }
    return false;
}

/* NULL if the event has no tensor to show. */
static HuskAct *act_with_tensors(HuskActReader *acts, HuskActKind kind, const Landmark *landmark,
                                 guint limit)
{
    const HuskEvent *event = &landmark->event;
    const HuskOperand few[] = {{HUSK_ROLE_IN, 0, landmark->operands.in0},
                               {HUSK_ROLE_OUT, 0, landmark->operands.out0}};
    g_autoptr(GArray) all =
        landmark->operands.has_more ? husk_event_operands(acts->trace, event->id) : NULL;
    guint count = all ? all->len : G_N_ELEMENTS(few);
    HuskAct *act = new_act(kind, event, count);

    for (guint i = 0; i < count && (guint)act->n_samples < limit; i++) {
        const HuskOperand *operand = all ? &g_array_index(all, HuskOperand, i) : &few[i];
        HuskId tensor = is_shown(kind, event, operand) ? operand->tensor : 0;

        if (tensor && acts->stretch->quantity == HUSK_QUANTITY_TANGENT)
            tensor = tangent_of(acts, tensor);
        if (tensor)
            husk_sample_init(&act->samples[act->n_samples++], acts->trace, tensor);
    }
    if (act->n_samples == 0 || may_be_stale(acts, act))
        g_clear_pointer(&act, husk_act_free);
    return act;
}

static bool fills_its_storage(const HuskOnion *onion)
{
    const HuskRing *core = husk_onion_core(onion);
    const HuskElementType *type = husk_element_type_find(core->dtype);
    int64_t count = 1;

    for (int i = 0; i < core->ndim; i++)
        count *= core->axes[i].size;
    return type && onion->has_bytes && count >= onion->n_bytes / (int64_t)type->size;
}

/* Whether @act may show memory that nothing has written. */
static bool shows_garbage(HuskActReader *acts, const HuskAct *act, Habit habit)
{
    const HuskOnion *onion = act->samples[0].onion;
    void *storage = GSIZE_TO_POINTER(onion ? onion->storage : 0);

    if (habit == ALLOCATES) {
        if (g_hash_table_size(acts->unset) == MAX_UNSET_STORAGES)
            g_hash_table_remove_all(acts->unset);
        if (storage)
            g_hash_table_add(acts->unset, storage);
        return true;
    }
    if (!storage || !g_hash_table_contains(acts->unset, storage))
        return false;
    if (habit == OVERWRITES && fills_its_storage(onion))
        g_hash_table_remove(acts->unset, storage);
    return habit != OVERWRITES;
}

static const HuskElementType *float_type_of(const HuskOnion *onion)
{
    const HuskElementType *type = onion ? husk_element_type_find(onion->rings->dtype) : NULL;

    return type && type->category == HUSK_ELEMENT_FLOAT ? type : NULL;
}

bool husk_act_find_widening(HuskAct *act, HuskTrace *trace)
{
    const HuskElementType *own = float_type_of(act->samples->onion);

    for (int position = 0; own && position < WIDENED_INPUTS; position++) {
        g_autoptr(HuskOnion) input = husk_onion_read(
            trace, husk_event_operand(trace, act->event.id, HUSK_ROLE_IN, position), NULL);
        const HuskElementType *type = float_type_of(input);

        if (type && type->size < own->size)
            act->samples->widened = type;
    }
    return act->samples->widened != NULL;
}

/* PyTorch puts a scan's results in order only after the op. */
static void follow_rearranging(HuskActReader *acts, HuskAct *act)
{
    HuskEvent next = act->event;

    while (husk_event_next(acts->trace, next.last, HUSK_FORWARDS, 0, &next) &&
           husk_event_is_internal(&next) && next.frame == act->event.frame &&
           (g_str_equal(next.name, "flip") || habit_of(acts, &next) == VIEWS)) {
        HuskId in = husk_event_operand(acts->trace, next.id, HUSK_ROLE_IN, 0);
        HuskId out = husk_event_operand(acts->trace, next.id, HUSK_ROLE_OUT, 0);

        for (HuskSample *sample = act->samples; sample < act->samples + act->n_samples; sample++) {
            if (out && sample->tensor == in) {
                husk_sample_clear(sample);
                husk_sample_init(sample, acts->trace, out);
            }
        }
    }
}

static HuskAct *end_call(HuskActReader *acts, const Landmark *call)
{
    const HuskEvent *event = &call->event;
    Habit habit = event->kind == HUSK_EVENT_SCOPE ? OPAQUE : habit_of(acts, event);
    HuskAct *act = act_with_tensors(acts, habit == READS ? HUSK_ACT_READ : HUSK_ACT_CALL, call,
                                    habit == ATTENDS ? 1 : G_MAXUINT);

    if (act && shows_garbage(acts, act, habit))
        g_clear_pointer(&act, husk_act_free);
    if (act && habit == CONVERTS)
        husk_act_find_widening(act, acts->trace);
    if (act && habit == OPAQUE) {
        act->is_opaque = true;
        follow_rearranging(acts, act);
    }
    return act;
}

/* A call may leave several nodes. Only the first to run has the gradient of its result. */
static HuskAct *begin_node(HuskActReader *acts, const Landmark *node)
{
    HuskId last = acts->forward;
    HuskEvent forward;

    if (node->event.kind != HUSK_EVENT_BACKWARD)
        return NULL;
    acts->forward = husk_event_get(acts->trace, node->event.partner, &forward) &&
                            husk_event_climb_to_call(acts->trace, &forward)
                        ? forward.id
                        : 0;
    return last && last == acts->forward ? NULL : act_with_tensors(acts, HUSK_ACT_CALL, node, 1);
}

static HuskAct *begin_error(HuskActReader *acts, const HuskEvent *event)
{
    HuskErrorDetails details = {0};

    husk_event_error(acts->trace, event->id, &details);
    if (!details.fatal && event->traced)
        return NULL;

    /* A read that raises has taken no numbers. */
    guint n_open = acts->open->len;
    const Landmark *inner = n_open ? &g_array_index(acts->open, Landmark, n_open - 1) : NULL;

    if (inner && habit_of(acts, &inner->event) == READS)
        g_array_set_size(acts->open, n_open - 1);

    HuskAct *act = new_act(HUSK_ACT_ERROR, event, 0);
    act->is_fatal = details.fatal;
    return act;
}

static bool is_idle(HuskActReader *acts, const HuskEvent *scope)
{
    g_autoptr(HuskText) remark = husk_text_new();

    if (acts->stretch->has_lanes && husk_event_did(scope, "masked"))
        husk_describe_idle_lane(remark, acts->trace, scope->id, &acts->stretch->lanes);
    return remark->spans->len > 0;
}

static void keep_open(HuskActReader *acts, const Landmark *call)
{
    if (acts->open->len < HUSK_MAX_PATH_LENGTH)
        g_array_append_val(acts->open, *call);
}

static HuskAct *begin(HuskActReader *acts, const Landmark *landmark)
{
    const HuskEvent *event = &landmark->event;

    if (acts->stretch->quantity == HUSK_QUANTITY_GRADIENT)
        return begin_node(acts, landmark);
    if (event->kind == HUSK_EVENT_ERROR)
        return begin_error(acts, event);
    if (event->id <= acts->hidden_to)
        return NULL;

    Habit habit = habit_of(acts, event);
    bool hides = habit != ORDINARY;

    if (event->kind == HUSK_EVENT_TRANSFORM && g_strcmp0(event->transform, "vmap") == 0)
        return new_act(HUSK_ACT_VMAP, event, 0);
    if (event->kind == HUSK_EVENT_UNWRAP)
        return act_with_tensors(acts, HUSK_ACT_RESULT, landmark, G_MAXUINT);
    if (event->kind == HUSK_EVENT_SCOPE) {
        bool is_graph = g_str_equal(event->name, "graph");

        hides = is_graph || husk_event_did(event, "traced") || is_idle(acts, event) ||
                g_str_has_suffix(event->name, "_mod") || g_str_equal(event->name, "decomposed");
        if (is_graph)
            keep_open(acts, landmark);
    } else if (event->kind == HUSK_EVENT_CALL && habit != IGNORED) {
        keep_open(acts, landmark);
    }
    if (hides)
        acts->hidden_to = event->last;
    return NULL;
}

static void read_next(HuskActReader *acts)
{
    acts->has_next =
        husk_trace_is_sound(acts->trace) && husk_scan_next(&acts->scan, &acts->next.event);
    if (acts->has_next)
        acts->next.operands = husk_scan_first_operands(&acts->scan);
}

HuskAct *husk_act_reader_next(HuskActReader *acts)
{
    HuskAct *act = NULL;

    while (!act && (acts->has_next || acts->open->len > 0)) {
        guint n_open = acts->open->len;
        const Landmark *inner = n_open ? &g_array_index(acts->open, Landmark, n_open - 1) : NULL;

        if (inner && (!acts->has_next || acts->next.event.id > inner->event.last)) {
            act = end_call(acts, inner);
            g_array_set_size(acts->open, n_open - 1);
        } else {
            act = begin(acts, &acts->next);
            read_next(acts);
        }
    }
    return act;
}

HuskActReader *husk_act_reader_new(HuskTrace *trace, const HuskStretch *stretch, int run)
{
    HuskActReader *acts = g_new(HuskActReader, 1);

    *acts = (HuskActReader){
        .trace = trace,
        .stretch = stretch,
        .run = run,
        .is_lazy = g_strcmp0(husk_trace_meta(trace, "recorder"), "pytorch") == 0,
        .scan = husk_scan_landmarks(trace, stretch->ranges[run],
                                    stretch->quantity == HUSK_QUANTITY_GRADIENT),
        .open = g_array_new(FALSE, FALSE, sizeof(Landmark)),
        .habits = g_hash_table_new(NULL, NULL),
        .unset = g_hash_table_new(NULL, NULL),
    };
    read_next(acts);
    return acts;
}

void husk_act_reader_free(HuskActReader *acts)
{
    husk_rows_end(&acts->scan);
    g_array_unref(acts->open);
    g_hash_table_unref(acts->habits);
    g_hash_table_unref(acts->unset);
    g_free(acts);
}
