#include "recorder/read/search.h"

#include "recorder/read/database.h"

GArray *husk_search_caught_errors(HuskTrace *trace, int limit)
{
    return husk_rows_ids(
        husk_rows(trace, "SELECT event FROM error WHERE NOT fatal ORDER BY event LIMIT ?", limit));
}

GArray *husk_search_batched_branches(HuskTrace *trace)
{
    if (!husk_trace_has_op(trace, "true_fn"))
        return g_array_new(false, false, sizeof(HuskId));
    return husk_rows_ids(husk_rows_start(
        trace,
        "SELECT branch.id FROM event AS branch CROSS JOIN event AS outer ON outer.id = "
        "branch.parent"
        " WHERE +branch.op IN (SELECT id FROM op WHERE name IN ('true_fn', 'false_fn')"
        "                      AND kind = 'scope')"
        " AND +outer.op IN (SELECT id FROM op WHERE kind = 'transform')",
        NULL, 0));
}

GArray *husk_search_fallbacks(HuskTrace *trace)
{
    GArray *found = g_array_new(false, false, sizeof(HuskOccurrences));

    if (!husk_rows_single(
            husk_rows_with_text(trace, "SELECT 1 FROM op WHERE action = ?", "looped")))
        return found;

    g_auto(HuskRows) rows = husk_rows_with_text(
        trace,
        "SELECT min(id), count(*) FROM event WHERE +op IN (SELECT id FROM op WHERE action = ?)"
        " GROUP BY op, frame ORDER BY 1 LIMIT 1000",
        "looped");
    while (husk_rows_next(&rows)) {
        HuskOccurrences each = {husk_rows_integer(&rows, 0), husk_rows_integer(&rows, 1)};

        g_array_append_val(found, each);
    }
    return found;
}

HuskId husk_search_storage(HuskTrace *trace, const HuskOnion *onion)
{
    return husk_rows_single(
        husk_rows(trace, "SELECT ifnull(storage, id) FROM value WHERE id = ?", onion->value));
}
