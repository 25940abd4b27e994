#include "recorder/read/scope.h"

#include "recorder/read/scan.h"
#include "recorder/read/values.h"

#define MAX_LANES_COUNTED 65536
#define MAX_LANES_NAMED 8

bool husk_scope_around(HuskTrace *trace, HuskId event, HuskEvent *scope)
{
    bool found = husk_event_get(trace, event, scope);

    for (int depth = 0; found && scope->kind != HUSK_EVENT_SCOPE; depth++)
        found = depth < HUSK_MAX_PATH_LENGTH && husk_event_climb(trace, scope);
    return found;
}

void husk_describe_scope(HuskText *text, HuskTrace *trace, const HuskEvent *scope)
{
    g_autofree char *function = husk_event_argument(trace, scope, "function");
    g_autofree char *iteration = husk_event_argument(trace, scope, "iteration");
    g_autofree char *reason = husk_event_argument(trace, scope, "reason");

    if (function && !g_str_equal(function, "<lambda>") && !g_str_equal(function, scope->name)) {
        husk_text_dim(text, "%s ", scope->name);
        husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", function);
    } else {
        husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", scope->name);
    }
    if (iteration)
        husk_text_plain(text, ", step %s", iteration);
    if (reason)
        husk_text_plain(text, ": %s", reason);
}

/* The masks of all the scopes around an event. In a lane that sits out an outer scope, an inner
 * mask only repeats another lane's, so a lane runs where all are true. */
typedef struct {
    GPtrArray *values; /* of HuskValues, with an axis for each level */
    bool complete;     /* the trace has the elements of all */

    /* By level. The size is -1 where no mask has that level. */
    int64_t first[HUSK_TRACE_MAX_LEVELS + 1];
    int64_t size[HUSK_TRACE_MAX_LEVELS + 1];
} Masks;

static void clear_masks(Masks *masks)
{
    g_ptr_array_unref(masks->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Masks, clear_masks)

static void add_mask(Masks *masks, HuskTrace *trace, const HuskEvent *scope)
{
    g_autoptr(HuskOnion) onion =
        husk_onion_read(trace, husk_event_operand(trace, scope->id, HUSK_ROLE_IN, 0), NULL);
    bool is_readable = onion && onion->rings[0].ndim == 0 && onion->n_bytes <= MAX_LANES_COUNTED;
    HuskValues *mask = is_readable ? husk_values_read(trace, onion, 0, NULL, NULL) : NULL;

    masks->complete &= mask != NULL;
    if (!mask)
        return;
    g_ptr_array_add(masks->values, mask);
    for (int axis = 0; axis < mask->ndim; axis++) {
        masks->first[mask->level[axis]] = mask->first_lane[axis];
        masks->size[mask->level[axis]] = mask->shape[axis];
    }
}

static Masks masks_around(HuskTrace *trace, HuskId event)
{
    g_autoptr(GArray) path = husk_event_path(trace, event);
    Masks masks = {g_ptr_array_new_with_free_func((GDestroyNotify)husk_values_free),
                   .complete = true};

    for (int level = 0; level <= HUSK_TRACE_MAX_LEVELS; level++)
        masks.size[level] = -1;
    for (guint i = 0; i < path->len; i++) {
        const HuskEvent *outer = &g_array_index(path, HuskEvent, i);

        if (outer->kind == HUSK_EVENT_SCOPE && husk_event_did(outer, "masked"))
            add_mask(&masks, trace, outer);
    }
    return masks;
}

/* A lane that @lanes leaves open, or that @mask does not have, is not known to be idle. */
static bool is_idle(const HuskValues *mask, const HuskLanes *lanes)
{
    int64_t offset = 0;

    for (int axis = 0; axis < mask->ndim; axis++) {
        int64_t lane = lanes->index[mask->level[axis]];

        if (lane < 0 || lane < mask->first_lane[axis] ||
            lane - mask->first_lane[axis] >= mask->shape[axis])
            return false;
        offset += (lane - mask->first_lane[axis]) * mask->strides[axis];
    }
    return mask->type->real(mask->data, offset) == 0;
}

static bool sits_out(const Masks *masks, const HuskLanes *lanes)
{
    for (guint i = 0; i < masks->values->len; i++) {
        if (is_idle(masks->values->pdata[i], lanes))
            return true;
    }
    return false;
}

/* "2", or "(0, 2)" under two levels. */
static void append_lane(GString *out, const Masks *masks, const HuskLanes *lanes)
{
    g_autoptr(GString) indices = g_string_new(NULL);

    for (int level = 1; level <= HUSK_TRACE_MAX_LEVELS; level++) {
        if (masks->size[level] >= 0)
            g_string_append_printf(indices, "%s%" G_GINT64_FORMAT, indices->len ? ", " : "",
                                   lanes->index[level]);
    }
    g_string_append_printf(out, strchr(indices->str, ',') ? "(%s)" : "%s", indices->str);
}

/* More than MAX_LANES_COUNTED stands for any greater number. */
static int64_t count_lanes(const Masks *masks)
{
    int64_t total = 1;

    for (int level = 1; level <= HUSK_TRACE_MAX_LEVELS; level++) {
        if (masks->size[level] >= 0)
            total = MIN(total * MIN(masks->size[level], G_MAXINT), MAX_LANES_COUNTED + 1);
    }
    return total;
}

static void choose_lane(HuskLanes *lanes, const Masks *masks, int64_t number)
{
    for (int level = HUSK_TRACE_MAX_LEVELS; level >= 1; level--) {
        if (masks->size[level] > 0) {
            lanes->index[level] = masks->first[level] + number % masks->size[level];
            number /= masks->size[level];
        }
    }
}

static void describe_lanes(HuskText *text, const Masks *masks, int64_t total)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int64_t running = 0;
    HuskLanes lanes;

    husk_lanes_init(&lanes, HUSK_ALL_LANES);
    for (int64_t number = 0; number < total; number++) {
        choose_lane(&lanes, masks, number);
        if (sits_out(masks, &lanes) || running++ >= MAX_LANES_NAMED)
            continue;
        g_string_append(names, names->len ? ", " : "");
        append_lane(names, masks, &lanes);
    }
    if (running == total)
        husk_text_plain(text, "all lanes");
    else if (running <= MAX_LANES_NAMED)
        husk_text_plain(text, "lane%s %s", running == 1 ? "" : "s", names->str);
    else
        husk_text_plain(text, "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " lanes: %s, ...",
                        running, total, names->str);
}

void husk_describe_scope_reach(HuskText *text, HuskTrace *trace, const HuskEvent *scope)
{
    if (husk_event_did(scope, "traced")) {
        husk_text_dim(text, "only traced");
    } else if (husk_event_did(scope, "captured")) {
        husk_text_dim(text, scope->traced ? "captured, on shapes alone" : "captured");
    } else if (husk_event_did(scope, "masked")) {
        g_auto(Masks) masks = masks_around(trace, scope->id);
        int64_t total = count_lanes(&masks);

        if (masks.complete && total <= MAX_LANES_COUNTED)
            describe_lanes(text, &masks, total);
        else
            husk_text_dim(text, "the lanes of its mask");
    }
}

void husk_describe_idle_lane(HuskText *text, HuskTrace *trace, HuskId event, const HuskLanes *lanes)
{
    g_auto(Masks) masks = masks_around(trace, event);

    if (sits_out(&masks, lanes))
        husk_text_add(text, HUSK_STYLE_ALERT, 0,
                      "The chosen lane is idle here: it repeats another, and is discarded.");
}
