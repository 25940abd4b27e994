#include "tests/read/fixture.h"

HuskTrace *trace;

const char *fixture_path(void)
{
    return scratch_path("test.husk");
}

void fixture_open(void)
{
    g_autoptr(GError) error = NULL;

    husk_trace_free(trace);
    trace = husk_trace_open(fixture_path(), &error);
    cr_assert_not_null(trace, "%s", error ? error->message : "");
}

void fixture_open_per_sample(void)
{
    fixture_open_edited("");
}

void fixture_open_edited(const char *sql)
{
    g_clear_pointer(&trace, husk_trace_free);
    sample_per_sample(fixture_path(), HUSK_KEEP_ALL);
    scratch_sql(fixture_path(), sql);
    fixture_open();
}

void fixture_end(void)
{
    g_clear_pointer(&trace, husk_trace_free);
    scratch_remove();
}

HuskEvent event_at(HuskId id)
{
    HuskEvent event;

    cr_assert(husk_event_get(trace, id, &event), "no event %" G_GINT64_FORMAT, id);
    return event;
}

HuskId input_of(HuskId event, int position)
{
    return husk_event_operand(trace, event, HUSK_ROLE_IN, position);
}

HuskId output_of(HuskId event)
{
    return husk_event_operand(trace, event, HUSK_ROLE_OUT, 0);
}

HuskOnion *onion_of(HuskId tensor)
{
    g_autoptr(GError) error = NULL;
    HuskOnion *onion = husk_onion_read(trace, tensor, &error);

    cr_assert_not_null(onion, "%s", error ? error->message : "");
    return onion;
}

const char *ids_as_text(GArray *ids)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? " " : "",
                               g_array_index(ids, HuskId, i));
    g_array_unref(ids);
    return g_intern_string(text->str);
}

void expect_error(GError **error, HuskTraceError code, const char *words)
{
    const char *message = *error ? (*error)->message : "no error";

    cr_expect(g_error_matches(*error, HUSK_TRACE_ERROR, code), "%s", message);
    cr_expect_not_null(strstr(message, words), "'%s' lacks '%s'", message, words);
    g_clear_error(error);
}
