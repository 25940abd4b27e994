#include "tests/export/fixture.h"

TestSuite(report, .fini = scratch_remove);

static const char *report_with(const HuskExportOptions *options)
{
    export_with(options);
    return inspect_text(OUTPUT);
}

#define report_of(...) report_with(&(HuskExportOptions){__VA_ARGS__})

Test(report, tells_the_error_its_place_its_levels_and_its_operands)
{
    sample_failure(TRACE);
    const char *report = report_of(0);

    expect_contains(report, "RuntimeError: add: shapes [3] and [5] do not broadcast");
    expect_contains(report, "broken.py:3 in loss\ncalled from  broken.py:5 in <module>");
    expect_contains(report, ">    3      return (y + bias).sum()");
    expect_contains(report, "grad 2  grad(loss)");
    expect_contains(report, "vmap 1  vmap(grad(loss))  size 4");
    expect_contains(report, "vmap 1      f32[3]        Batched, axis 0");
    expect_contains(report, "elements    1.0, 2.0, 3.0, 4.0, 5.0\n");
    expect_contains(report, "broken.py:2  sin(f32[v1 | 3]) -> f32[v1 | 3]");
    expect_contains(report, "husk      " HUSK_VERSION);
}

Test(report, without_an_error_is_about_the_last_op_and_names_its_bad_lanes)
{
    HuskExportOptions options = write_sample_and_choose_log(HUSK_EXPORT_REPORT);
    const char *report = report_with(&options);

    expect_contains(report, "No error ended the program.");
    expect_contains(report, ">    6      z = torch.log(s)");
    expect_contains(report, "output 0: z");
    expect_contains(report, "bad lanes   vmap 1 at 1, 3\n");
}

/* In lane 3 the first x is 0, and the gradient that arrives at its log is 0.5. */
Test(report, leads_with_the_findings_as_far_as_the_options_allow)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    expect_contains(report_of(0),
                    "## husk report\n\n### Findings\n\n```text\nnon-finite in lane [3");
    expect_contains(report_of(0), "div(0.5, 0.0)");
    expect_contains(report_of(0), "6 | z = torch.log(s)");

    expect_contains(report_of(.no_source = true), "div(0.5, 0.0)");
    expect_lacks(report_of(.no_source = true), "torch.log");
    expect_contains(report_of(.values = HUSK_KEEP_STATS), "non-finite");
    expect_lacks(report_of(.values = HUSK_KEEP_STATS), "div(0.5");
    expect_lacks(report_of(.values = HUSK_KEEP_NONE), "non-finite");
    expect_lacks(report_of(.first = 7, .last = 15), "non-finite");
}

Test(report, is_about_the_cursor_and_gives_the_chosen_lane)
{
    HuskId log = write_sample_and_choose_log(HUSK_EXPORT_REPORT).first;

    /* s = xs[1] * ws[1] = [4, 5, -6] * [4, 5, 6] */
    expect_contains(report_of(.cursor = log, .lanes = {1, 1}, .n_lanes = 2),
                    "elements    16.0, 25.0, -36.0\n");
}

Test(report, refuses_a_lane_that_is_not_there)
{
    HuskId log = write_sample_and_choose_log(HUSK_EXPORT_REPORT).first;

    expect_contains(refusal_of(HUSK_EXPORT_REPORT, .cursor = log, .lanes = {0, 2}, .n_lanes = 2),
                    "vmap 3 has lanes 0 to 1");
    expect_contains(refusal_of(HUSK_EXPORT_REPORT, .cursor = log, .n_lanes = 3),
                    "under 2 vmap levels");
}

Test(report, says_when_the_recording_was_cut_short_or_is_empty)
{
    sample_cut_short(TRACE);
    expect_contains(report_of(0), "cut short");

    toy_start(TRACE, HUSK_KEEP_ALL, 0);
    toy_finish();
    expect_contains(report_of(0), "No ops were recorded.");
}

static void write_failure(const char *message)
{
    toy_start(TRACE, HUSK_KEEP_ALL, 0);
    toy_source("a.py", "pass\n");
    toy_line("f", 1, NULL);
    toy_fail("add", toy_tensor(NULL, 1), toy_tensor(NULL, 2), message);
    toy_finish();
}

Test(report, keeps_a_message_inside_its_code_block)
{
    write_failure("one\n````\n# <b>two</b> \033[31m");

    expect_contains(report_of(0),
                    "`````text\nRuntimeError: one\n````\n# <b>two</b> \\x1b[31m\n`````\n");
}

Test(report, stays_short_however_long_the_message_is)
{
    g_autoptr(GString) message = g_string_new(NULL);

    for (int line = 1; line <= 500; line++)
        g_string_append_printf(message, "line %d %0*d\n", line, line == 2 ? 100000 : 1, 0);
    write_failure(message->str);

    const char *report = report_of(0);
    cr_expect_lt(strlen(report), 8000);
    expect_contains(report, "line 500 0");
    expect_lacks(report, "line 250 0");
}

Test(report, as_text_is_what_the_file_holds)
{
    sample_failure(TRACE);
    g_autofree char *text = husk_export_report_text(TRACE, &(HuskExportOptions){0}, NULL, NULL);

    cr_expect_str_eq(text, report_of(0));
}

static const char *report_on_sample(HuskId event)
{
    export_as(HUSK_EXPORT_REPORT, .first = event, .last = event);
    return inspect_text(OUTPUT);
}

Test(report, gives_complex_elements_or_the_reason_for_having_none)
{
    sample_dtypes(TRACE, HUSK_KEEP_ALL);
    expect_contains(report_on_sample(SAMPLE_COLUMN), "magnitude min 5.0, max 10.0, 0 NaN");
    expect_contains(report_on_sample(SAMPLE_COLUMN), "3.0+4.0j, -8.0-6.0j");
    expect_contains(report_on_sample(SAMPLE_NESTED), "f32[2, ?, 8]");
    expect_contains(report_on_sample(SAMPLE_NESTED), "the tensor is nested");
}
