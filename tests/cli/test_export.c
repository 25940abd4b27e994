#include "tests/cli/fixture.h"
#include "tests/support/inspect.h"

#define OUTPUT scratch_path("output")
#define run_export(...) run_husk("export", TRACE, __VA_ARGS__)

TestSuite(export, .init = write_per_sample, .fini = scratch_remove);

Test(export, writes_a_trace_that_husk_shows)
{
    CommandResult result = run_export("--format", "trace", "-o", OUTPUT, "--events", "16-20",
                                      "--values", "none", "--no-source", "--lane", "1,0");

    cr_expect_eq(result.status, 0);
    cr_expect_str_empty(result.out);
    expect_words(result.err, "8 events, 8 tensors, no values, no source files");
    expect_words(run_husk("show", OUTPUT).out, "log(#13 f32[v1 v3 | 3]) -> #17 f32[v1 v3 | 3]");
}

Test(export, prints_a_report_for_a_dash_and_writes_into_a_pipe)
{
    CommandResult dash = run_export("--format", "report", "-o", "-");

    expect_words(dash.out, "### Interpreter stack");
    cr_expect_str_eq(run_export("--format", "report", "-o", "/dev/stdout").out, dash.out);
}

Test(export, names_what_is_wrong_with_its_options)
{
    expect_refusal(run_export("-o", OUTPUT), "--format is needed");
    expect_refusal(run_export("--format", "npz"), "-o is needed");
    expect_refusal(run_export("--format", "pdf", "-o", OUTPUT), "not 'pdf'");
    expect_refusal(run_export("--format", "repro", "--events", "1-2", "-o", OUTPUT),
                   "does not apply");
    expect_refusal(run_export("--format", "npz", "-o", "-"), "only a report");
    expect_refusal(run_export("--format", "npz", "-o", OUTPUT, "--values", "few"), "not 'few'");
    expect_refusal(run_export("--format", "npz", "-o", OUTPUT, "--lane", "1,x"), "not 'x'");
    expect_refusal(run_export("--format", "perfetto", "-o", OUTPUT, "--lane", "1"), "not apply");
    expect_refusal(run_export("--format", "trace", "-o", OUTPUT, "--events", "7"), "two ids");
    expect_refusal(run_export("--format", "trace", "-o", OUTPUT, "--events", "9-3"), "at least 9");
    expect_refusal(run_export("--format", "trace", "-o", OUTPUT, "--events", "900-999"),
                   "its events are 1 to");
    cr_expect_str_eq(inspect_folder(scratch_path(".")), "test.husk");
}
