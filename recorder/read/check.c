#include "recorder/read/check.h"

#include "recorder/read/database.h"

#define FAILED_OPS "SELECT id FROM op WHERE kind = 'check' AND action IS NOT 'agrees'"

GArray *husk_check_failures(HuskTrace *trace)
{
    if (!husk_rows_single(husk_rows(trace, FAILED_OPS " LIMIT ?", 1)))
        return g_array_new(false, false, sizeof(HuskId));
    return husk_rows_ids(husk_rows(
        trace, "SELECT id FROM event WHERE op IN (" FAILED_OPS ") ORDER BY id LIMIT ?", 10000));
}

GPtrArray *husk_check_lacking(HuskTrace *trace, bool with_vmap)
{
    GPtrArray *names = g_ptr_array_new();
    g_auto(HuskRows) rows =
        husk_rows(trace,
                  "SELECT DISTINCT name FROM op"
                  " WHERE (kind = 'backward' OR action = 'tangent' OR (action = 'batched' AND ?))"
                  " AND name IN (SELECT name FROM op WHERE kind = 'call' AND action = 'custom')"
                  " AND (SELECT max(instr(text, op.name)) FROM source) IS NOT 0"
                  " AND name NOT IN (SELECT name FROM op WHERE kind = 'check') ORDER BY name",
                  with_vmap);

    while (husk_rows_next(&rows)) {
        const char *name = husk_rows_string(&rows, 0);

        if (name)
            g_ptr_array_add(names, (char *)name);
    }
    return names;
}

char *husk_check_subject(HuskTrace *trace, const HuskEvent *check)
{
    g_autofree char *rule = husk_event_argument(trace, check, "rule");
    g_autofree char *order = husk_event_argument(trace, check, "order");

    return g_strdup_printf("%s%s.%s", g_strcmp0(order, "2") == 0 ? "the derivative of " : "",
                           check->name, rule ? rule : "?");
}

void husk_describe_check(HuskText *text, HuskTrace *trace, const HuskEvent *check)
{
    g_autofree char *subject = husk_check_subject(trace, check);

    husk_text_plain(text, "check of ");
    husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", subject);
}

void husk_describe_verdict(HuskText *text, HuskTrace *trace, const HuskEvent *check)
{
    g_autofree char *reason = husk_event_argument(trace, check, "reason");

    if (husk_event_did(check, "agrees"))
        husk_text_plain(text, "Agrees with forward");
    else if (husk_event_did(check, "wrong"))
        husk_text_add(text, HUSK_STYLE_ALERT, 0, "Disagrees with forward");
    else
        husk_text_plain(text, "No verdict%s%s", reason ? ": " : "", reason ? reason : "");
}
