#include "recorder/read/stack.h"

#include "recorder/read/scan.h"

#define MAX_SENT 32

/* From the bottom up. Level n is n rows above plain autograd. */
enum {
    KERNEL_ROW,
    FAKE_ROW,
    SUBCLASS_ROW,
    CAPTURE_ROW,
    AUTOGRAD_ROW,
    JAGGED_ROW = AUTOGRAD_ROW + HUSK_TRACE_MAX_LEVELS + 1,
    N_ROWS
};

static void clear_row(void *row)
{
    g_array_unref(((HuskStackRow *)row)->sent);
}

/* functionalize carries `add_` on as `add`, and `select` as `select_copy`. */
static bool carries_on(const HuskEvent *child, const HuskEvent *op)
{
    if (husk_event_did(op, "rewritten"))
        return g_str_has_prefix(op->name, child->name) || g_str_has_prefix(child->name, op->name);
    return g_str_equal(child->name, op->name);
}

/* Moves @op to the child that carries it on. Returns false at the bottom. A call among the
 * children is another op, which the user's code made. */
static bool descend(HuskTrace *trace, HuskEvent *op)
{
    g_autoptr(GArray) children = husk_event_children(trace, op, MAX_SENT);
    HuskEvent chosen = {.name = ""};

    for (guint i = 0; i < children->len && !(chosen.id && carries_on(&chosen, op)); i++) {
        const HuskEvent *child = &g_array_index(children, HuskEvent, i);

        if (child->kind == HUSK_EVENT_DISPATCH || child->kind == HUSK_EVENT_KERNEL)
            chosen = *child;
    }
    if (chosen.id)
        *op = chosen;
    return chosen.id != 0;
}

static HuskStackRow *row_of(HuskStackRow *rows, const HuskEvent *event)
{
    if (event->kind == HUSK_EVENT_KERNEL)
        return &rows[KERNEL_ROW];
    if (husk_event_did(event, "faked"))
        return &rows[FAKE_ROW];
    if (husk_event_did(event, "delegated"))
        return &rows[g_strcmp0(event->transform, "jagged") == 0 ? JAGGED_ROW : SUBCLASS_ROW];
    return &rows[husk_event_did(event, "captured") ? CAPTURE_ROW : AUTOGRAD_ROW + event->level];
}

static void place(HuskStackRow *rows, const HuskEvent *op, bool reached)
{
    if (op->kind == HUSK_EVENT_KERNEL || op->kind == HUSK_EVENT_DISPATCH) {
        HuskStackRow *row = row_of(rows, op);

        row->op = *op;
        row->reached = reached;
    }
}

GArray *husk_stack_at(HuskTrace *trace, HuskId cursor)
{
    g_autoptr(GArray) path = husk_event_path(trace, cursor);
    g_autofree HuskStackRow *by_level = g_new0(HuskStackRow, N_ROWS);
    HuskEvent event = {.kind = HUSK_EVENT_OTHER, .name = ""};

    for (guint i = 0; i < path->len; i++) {
        event = g_array_index(path, HuskEvent, i);
        if (event.kind == HUSK_EVENT_TRANSFORM && event.level)
            *row_of(by_level, &event) = (HuskStackRow){.transform = event};
        place(by_level, &event, true);
    }
    for (int i = 0; i < N_ROWS && husk_event_is_op(&event) && descend(trace, &event); i++)
        place(by_level, &event, false);

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(HuskStackRow));
    g_array_set_clear_func(rows, clear_row);
    for (int i = N_ROWS - 1; i >= 0; i--) {
        HuskStackRow row = by_level[i];

        if (row.transform.id || row.op.id) {
            row.level = i == JAGGED_ROW ? 0 : MAX(i - AUTOGRAD_ROW, 0);
            row.sent = husk_event_children(trace, &row.op, MAX_SENT);
            g_array_append_val(rows, row);
        }
    }
    return rows;
}

const char *husk_stack_verb(const HuskEvent *sent)
{
    if (sent->kind == HUSK_EVENT_DISPATCH || sent->kind == HUSK_EVENT_KERNEL)
        return "sends down";
    return sent->kind == HUSK_EVENT_ERROR ? "raises" : "runs";
}

void husk_stack_describe_sent(HuskText *text, const HuskStackRow *row)
{
    const HuskEvent *sent = (const HuskEvent *)row->sent->data;

    if (row->sent->len == 1 && sent->kind != HUSK_EVENT_CALL &&
        g_str_equal(sent->name, row->op.name))
        return;
    for (guint i = 0; i < row->sent->len; i++) {
        const char *verb = husk_stack_verb(&sent[i]);

        if (i > 0 && g_str_equal(verb, husk_stack_verb(&sent[i - 1])))
            husk_text_plain(text, ", %s", sent[i].name);
        else
            husk_text_plain(text, "; %s %s", verb, sent[i].name);
    }
}
