#include "recorder/read/stack.h"

#include "recorder/read/scan.h"

#define MAX_SENT 32

static void clear_row(void *row)
{
    g_array_unref(((HuskStackRow *)row)->sent);
}

/* Moves @op to the child that carries it on. Returns false at the bottom. */
static bool descend(HuskTrace *trace, HuskEvent *op)
{
    g_autoptr(GArray) children = husk_event_children(trace, op, MAX_SENT);
    HuskEvent chosen = {.name = ""};

    for (guint i = 0; i < children->len; i++) {
        const HuskEvent *child = &g_array_index(children, HuskEvent, i);

        if (husk_event_is_op(child) && g_strcmp0(chosen.name, op->name) != 0)
            chosen = *child;
    }
    if (chosen.id)
        *op = chosen;
    return chosen.id != 0;
}

/* Puts @op in its row of @by_level, where the kernel's row is 0. */
static void place(HuskStackRow *by_level, const HuskEvent *op, bool reached)
{
    if (op->kind == HUSK_EVENT_KERNEL || (op->kind == HUSK_EVENT_DISPATCH && op->level)) {
        HuskStackRow *row = &by_level[op->kind == HUSK_EVENT_KERNEL ? 0 : op->level];

        row->op = *op;
        row->reached = reached;
    }
}

GArray *husk_stack_at(HuskTrace *trace, HuskId cursor)
{
    g_autoptr(GArray) path = husk_event_path(trace, cursor);
    g_autofree HuskStackRow *by_level = g_new0(HuskStackRow, HUSK_TRACE_MAX_LEVELS + 1);
    HuskEvent event = {.kind = HUSK_EVENT_OTHER};

    for (guint i = 0; i < path->len; i++) {
        event = g_array_index(path, HuskEvent, i);
        if (event.kind == HUSK_EVENT_TRANSFORM && event.level)
            by_level[event.level] = (HuskStackRow){.transform = event};
        place(by_level, &event, true);
    }
    for (int i = 0;
         i <= HUSK_TRACE_MAX_LEVELS && husk_event_is_op(&event) && descend(trace, &event); i++)
        place(by_level, &event, false);

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(HuskStackRow));
    g_array_set_clear_func(rows, clear_row);
    for (int level = HUSK_TRACE_MAX_LEVELS; level >= 0; level--) {
        HuskStackRow row = by_level[level];

        if (row.transform.id || row.op.id) {
            row.level = level;
            row.sent = husk_event_children(trace, &row.op, MAX_SENT);
            g_array_append_val(rows, row);
        }
    }
    return rows;
}
