#include "tests/export/fixture.h"

HuskExportSummary export_with(const HuskExportOptions *options)
{
    g_autoptr(GError) error = NULL;
    HuskExportSummary summary = {0};

    husk_export(TRACE, options, OUTPUT, NULL, &summary, &error);
    cr_assert_null(error, "%s", error->message);
    return summary;
}

const char *refusal_with(const HuskExportOptions *options)
{
    g_autoptr(GError) error = NULL;

    cr_assert_not(husk_export(TRACE, options, OUTPUT, NULL, NULL, &error));
    cr_expect_str_eq(inspect_folder(scratch_path(".")), "run.husk");
    return g_intern_string(error->message);
}

HuskExportOptions write_sample_and_choose_log(HuskExportFormat format)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    return (HuskExportOptions){
        .format = format,
        .first = scratch_sql(TRACE, "SELECT id FROM events WHERE kind = 'call' AND name = 'log'"),
        .last = scratch_sql(TRACE, "SELECT last FROM events WHERE kind = 'call' AND name = 'log'"),
    };
}

void expect_contains(const char *text, const char *part)
{
    cr_expect(strstr(text, part), "no '%s' in:\n%s", part, text);
}

void expect_lacks(const char *text, const char *part)
{
    cr_expect_not(strstr(text, part), "'%s' is in:\n%s", part, text);
}
