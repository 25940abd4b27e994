#include "recorder/read/suspects.h"

#include "recorder/read/scan.h"

#define MAX_ALIASES_SEARCHED 4096

#define STAIRCASES "'round', 'floor', 'ceil', 'trunc', 'sign', 'sgn', 'floor_divide'"

#define CUT_OPS                                                                             \
    "SELECT id FROM op WHERE kind = 'call' AND name = 'zeros_like' AND action = 'internal'" \
    " OR kind = 'dispatch' AND action IN ('recorded', 'tangent') AND level > 0"             \
    " AND rtrim(name, '_') IN (" STAIRCASES ") OR kind = 'transform' AND transform = 'jvp'"

static bool is_listed(const char *list, const char *name, size_t length)
{
    for (const char *at = list; (at = strchr(at, '\'')); at = strchr(at + 1, '\'') + 1) {
        if (strncmp(at + 1, name, length) == 0 && at[length + 1] == '\'')
            return true;
    }
    return false;
}

bool husk_op_converts(const char *name)
{
    return is_listed(HUSK_CONVERSIONS, name, strlen(name));
}

bool husk_op_is_staircase(const char *name)
{
    return is_listed(STAIRCASES, name, strlen(name) - g_str_has_suffix(name, "_"));
}

bool husk_suspects_any_non_finite(HuskTrace *trace)
{
    return husk_rows_single(
        husk_rows_start(trace, "SELECT 1 FROM value WHERE nans > 0 OR infs > 0 LIMIT 1", NULL, 0));
}

GArray *husk_suspects_results(HuskTrace *trace)
{
    return husk_rows_ids(husk_rows_start(
        trace,
        "SELECT id FROM event AS e WHERE op IN (SELECT id FROM op"
        "   WHERE kind = 'unwrap' AND name = 'unwrap'"
        "   OR kind = 'call' AND name IN ('pullback', 'print', " HUSK_CONVERSIONS "))"
        " AND CASE (SELECT name FROM op WHERE op.id = e.op)"
        "   WHEN 'unwrap' THEN (SELECT parent IS NULL FROM event WHERE id = e.parent)"
        "   WHEN 'pullback' THEN parent IS NULL"
        "   ELSE NOT EXISTS (SELECT 1 FROM tensor JOIN value ON value.id = tensor.value"
        "                    WHERE tensor.id = e.in0 AND nans = 0 AND infs = 0) END"
        " ORDER BY id",
        NULL, 0));
}

GArray *husk_suspects_cuts(HuskTrace *trace)
{
    if (!husk_rows_single(husk_rows_start(trace, CUT_OPS, NULL, 0)))
        return g_array_new(false, false, sizeof(HuskId));
    return husk_rows_ids(husk_rows_start(
        trace, "SELECT id FROM event WHERE op IN (" CUT_OPS ") ORDER BY id", NULL, 0));
}

HuskTensorGlance husk_suspects_glance(HuskTrace *trace, HuskId tensor)
{
    g_auto(HuskRows) rows =
        husk_rows(trace,
                  "SELECT owner, made_by, other, dtype = 'bool' OR instr(dtype, 'int')"
                  " FROM tensor JOIN layout ON layout.id = layout"
                  " LEFT JOIN link ON tensor = ?1 AND kind = 'previous' WHERE tensor.id = ?1",
                  tensor);

    if (!husk_rows_next(&rows))
        return (HuskTensorGlance){0};
    return (HuskTensorGlance){husk_rows_integer(&rows, 0), husk_rows_integer(&rows, 1),
                              husk_rows_integer(&rows, 2), husk_rows_integer(&rows, 3) != 0};
}

#define OLDEST_CARRIER(sources)                           \
    "SELECT min(source.id) FROM tensor AS made, " sources \
    " CROSS JOIN value ON value.id = source.value"        \
    " WHERE made.id = ?1 AND source.id < ?1 AND (nans > 0 AND ?2 OR infs > 0 AND NOT ?2)"

HuskId husk_suspects_carrier(HuskTrace *trace, HuskId tensor, bool nan)
{
    static const char *const searches[] = {
        OLDEST_CARRIER("event ON event.id = made.made_by"
                       " CROSS JOIN tensor AS source ON source.id = in0 OR source.id = in1"),
        OLDEST_CARRIER("more_operand AS more ON more.event = made.made_by AND role = 'in'"
                       " CROSS JOIN tensor AS source ON source.id = more.tensor"),
        OLDEST_CARRIER("link ON link.tensor = made.id AND kind = 'previous'"
                       " CROSS JOIN tensor AS source ON source.id = other"),
    };
    HuskId carrier = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(searches) && !carrier; i++)
        carrier = husk_rows_single(husk_rows(trace, searches[i], tensor, nan));
    return carrier;
}

HuskId husk_suspects_alias(HuskTrace *trace, HuskId tensor)
{
    return husk_rows_single(
        husk_rows(trace,
                  "SELECT id FROM tensor WHERE id < ?1 AND id >= ?1 - ?2 AND made_by"
                  " AND value = (SELECT value FROM tensor WHERE id = ?1) ORDER BY id LIMIT 1",
                  tensor, MAX_ALIASES_SEARCHED));
}
