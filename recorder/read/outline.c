#include "recorder/read/outline.h"

#include "recorder/read/scan.h"

/* A longer list is folded into groups, of which there are again at most this many. */
#define MAX_SIBLINGS 1000
#define SMALLEST_GROUP 1000

struct HuskOutline {
    HuskTrace *trace;
    int level;
    GArray *rows; /* of HuskOutlineRow, in the order of their events */
    HuskOutlineChanged changed;
    void *data;
};

/* The rows of one list are the outermost stops in @range that lie inside the event @parent. */
typedef struct {
    HuskId parent; /* 0 for the whole trace */
    HuskIdRange range;
    int depth;
} List;

/* Finds the first member of @list after the id @after, where a member ends or @list starts. */
static bool next_member(const HuskOutline *outline, const List *list, HuskId after,
                        HuskEvent *member)
{
    return after < list->range.last &&
           husk_event_next(outline->trace, after, HUSK_FORWARDS, outline->level, member) &&
           member->id <= list->range.last;
}

/* Where the member of @list that holds the id @id ends; @id if there is none. */
static HuskId end_of_member(const HuskOutline *outline, const List *list, HuskId id)
{
    HuskEvent event;
    HuskId end = id;

    if (!husk_event_next(outline->trace, id + 1, HUSK_BACKWARDS, 0, &event))
        return end;
    while (event.id > list->parent) {
        if (!outline->level || event.level == outline->level)
            end = MAX(end, event.last);
        if (!husk_event_climb(outline->trace, &event))
            break;
    }
    return end;
}

static bool has_stops_inside(const HuskOutline *outline, const HuskEvent *event)
{
    if (event->last == event->id || !outline->level)
        return event->last > event->id;
    return husk_rows_single(husk_rows(outline->trace,
                                      "SELECT 1 FROM event CROSS JOIN op ON op.id = event.op"
                                      " WHERE event.id > ? AND event.id <= ? AND op.level = ?",
                                      event->id, event->last, outline->level));
}

/* Returns false if there are too many. */
static bool list_events(const HuskOutline *outline, const List *list, GArray *rows)
{
    HuskEvent member;

    for (HuskId after = list->range.first - 1; next_member(outline, list, after, &member);
         after = member.last) {
        HuskOutlineRow row = {
            .event = member.id,
            .last = member.last,
            .depth = list->depth,
            .expandable = has_stops_inside(outline, &member),
        };

        if (rows->len == MAX_SIBLINGS)
            return false;
        g_array_append_val(rows, row);
    }
    return true;
}

/* A group takes the members that start within one round stretch of ids. */
static void list_groups(const HuskOutline *outline, const List *list, GArray *rows)
{
    int64_t width = SMALLEST_GROUP;
    HuskEvent member;

    while ((list->range.last - list->range.first) / width >= MAX_SIBLINGS)
        width *= 10;
    for (HuskId after = list->range.first - 1; next_member(outline, list, after, &member);) {
        HuskId stretch_end = ((member.id - 1) / width + 1) * width;
        HuskId end = end_of_member(outline, list, MIN(stretch_end, list->range.last));
        HuskEvent last = member;

        after = CLAMP(end, member.id, list->range.last);
        husk_event_next(outline->trace, after + 1, HUSK_BACKWARDS, 0, &last);

        HuskOutlineRow row = {
            .event = member.id,
            .last = last.id,
            .depth = list->depth,
            .is_group = true,
            .expandable = true,
        };
        g_array_append_val(rows, row);
    }
}

static void insert_list(HuskOutline *outline, guint position, const List *list)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(HuskOutlineRow));

    if (!list_events(outline, list, rows)) {
        g_array_set_size(rows, 0);
        list_groups(outline, list, rows);
    }
    g_array_insert_vals(outline->rows, position, rows->data, rows->len);
    if (outline->changed)
        outline->changed(position, 0, rows->len, outline->data);
}

HuskOutline *husk_outline_new(HuskTrace *trace, int level, HuskOutlineChanged changed, void *data)
{
    HuskOutline *outline = g_new0(HuskOutline, 1);
    HuskEvent first;
    HuskEvent last;

    outline->trace = trace;
    outline->level = level;
    outline->rows = g_array_new(FALSE, FALSE, sizeof(HuskOutlineRow));
    if (husk_event_next(trace, 0, HUSK_FORWARDS, 0, &first) &&
        husk_event_next(trace, G_MAXINT64, HUSK_BACKWARDS, 0, &last))
        insert_list(outline, 0, &(List){.range = {first.id, last.id}});
    outline->changed = changed;
    outline->data = data;
    return outline;
}

void husk_outline_free(HuskOutline *outline)
{
    if (!outline)
        return;
    g_array_unref(outline->rows);
    g_free(outline);
}

guint husk_outline_n_rows(const HuskOutline *outline)
{
    return outline->rows->len;
}

static HuskOutlineRow *row_at(const HuskOutline *outline, guint position)
{
    return position < outline->rows->len ? &g_array_index(outline->rows, HuskOutlineRow, position)
                                         : NULL;
}

const HuskOutlineRow *husk_outline_row(const HuskOutline *outline, guint position)
{
    return row_at(outline, position);
}

void husk_outline_expand(HuskOutline *outline, guint position)
{
    HuskOutlineRow *row = row_at(outline, position);

    if (!row || !row->expandable || row->expanded)
        return;
    row->expanded = true;

    /* A group starts with one of its members, so whatever encloses them has a smaller id. */
    HuskId parent = row->is_group ? row->event - 1 : row->event;
    insert_list(outline, position + 1, &(List){parent, {parent + 1, row->last}, row->depth + 1});
}

void husk_outline_collapse(HuskOutline *outline, guint position)
{
    HuskOutlineRow *row = row_at(outline, position);
    guint count = 0;

    if (!row || !row->expanded)
        return;
    row->expanded = false;
    while (position + count + 1 < outline->rows->len && row[count + 1].depth > row->depth)
        count++;
    g_array_remove_range(outline->rows, position + 1, count);
    if (outline->changed)
        outline->changed(position + 1, count, 0, outline->data);
}

/* The last row that starts no later than @event: its own, or else the one that would hide it. */
static const HuskOutlineRow *nearest_row(const HuskOutline *outline, HuskId event, guint *position)
{
    guint low = 0;
    guint high = outline->rows->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (row_at(outline, middle)->event <= event)
            low = middle + 1;
        else
            high = middle;
    }
    *position = low - 1;
    return low > 0 ? row_at(outline, low - 1) : NULL;
}

bool husk_outline_find(const HuskOutline *outline, HuskId event, guint *position)
{
    const HuskOutlineRow *row = nearest_row(outline, event, position);

    return row && row->event == event && !row->is_group;
}

bool husk_outline_reveal(HuskOutline *outline, HuskId event, guint *position)
{
    while (!husk_outline_find(outline, event, position)) {
        const HuskOutlineRow *row = row_at(outline, *position);

        if (!row || row->last < event || !row->expandable || row->expanded ||
            row->depth >= HUSK_MAX_PATH_LENGTH)
            return false;
        husk_outline_expand(outline, *position);
    }
    return true;
}

/* A group lies above the row of its first event, and perhaps above smaller groups. */
static void expand_again(HuskOutline *outline, const HuskOutlineRow *old)
{
    const HuskOutlineRow *row;
    guint position;

    if (!old->is_group) {
        if (husk_outline_reveal(outline, old->event, &position))
            husk_outline_expand(outline, position);
    } else if ((row = nearest_row(outline, old->last, &position)) && row->is_group) {
        husk_outline_expand(outline, position);
    }
}

/* Whether @a comes before @b, which is NULL past the end. */
static bool precedes(const HuskOutlineRow *a, const HuskOutlineRow *b)
{
    return a && (!b || (a->event != b->event ? a->event < b->event : a->depth < b->depth));
}

void husk_outline_refresh(HuskOutline *outline)
{
    g_autoptr(HuskOutline) fresh = husk_outline_new(outline->trace, outline->level, NULL, NULL);

    for (guint i = 0; i < outline->rows->len; i++) {
        if (row_at(outline, i)->expanded)
            expand_again(fresh, row_at(outline, i));
    }
    for (guint at = 0; at < MAX(outline->rows->len, fresh->rows->len);) {
        guint removed = 0, added = 0;

        while (precedes(row_at(outline, at + removed), row_at(fresh, at)))
            removed++;
        while (precedes(row_at(fresh, at + added), row_at(outline, at)))
            added++;
        if (removed)
            g_array_remove_range(outline->rows, at, removed);
        else if (added)
            g_array_insert_vals(outline->rows, at, row_at(fresh, at), added);
        else
            *row_at(outline, at) = *row_at(fresh, at);
        if ((removed || added) && outline->changed)
            outline->changed(at, removed, added, outline->data);
        at += removed ? 0 : MAX(added, 1);
    }
}
