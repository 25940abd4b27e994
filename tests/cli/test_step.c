#include "tests/cli/fixture.h"

TestSuite(step, .init = write_per_sample, .fini = scratch_remove);

static CommandResult run_script(const char *script)
{
    return run_husk_with(script, (const char *[]){"step", TRACE, NULL});
}

/* The ids of the events that @script prints, after the one that it starts at. */
static const char *events_of(const char *script)
{
    g_auto(GStrv) lines = g_strsplit(output_of(run_script(script)), "\n", -1);
    g_autoptr(GString) ids = g_string_new(NULL);

    for (char **line = lines + 1; *line; line++) {
        if (g_ascii_isdigit(**line))
            g_string_append_printf(ids, "%s%.*s", ids->len ? " " : "", (int)strcspn(*line, " "),
                                   *line);
    }
    return g_intern_string(ids->str);
}

Test(step, takes_each_step_both_ways)
{
    cr_expect_str_eq(events_of("goto 16\ninto\nback into\nback\n"), "16 17 16 15");
    cr_expect_str_eq(events_of("goto 16\nover\nback over 2\n"), "16 21 7");
    cr_expect_str_eq(events_of("goto 16\nout\nback out\n"), "16 27 3");
    cr_expect_str_eq(events_of("line 3\nback line\n"), "16 7");
    cr_expect_str_eq(events_of("run 3\nback run 3\n"), "62 1");
    cr_expect_str_eq(events_of("s 4\nn\nback 2\n"), "5 27 25");
}

Test(step, stays_at_the_ends)
{
    expect_words(output_of(run_script("back\n")), "No earlier stop for 'into'.\n");
    cr_expect_str_eq(events_of("into 1000\ninto\n"), "62");
}

Test(step, runs_to_breakpoints)
{
    cr_expect_str_eq(events_of("break 6\nbreak div\nrun\nrun\nrun\nrun\n"), "16 50 51 62");
    cr_expect_str_eq(events_of("break level 3\nrun 2\nbreak level 3\nrun 3\n"), "8 62");
    expect_words(output_of(run_script("b train.py:6\nb log\nb log\nbreak\n")),
                 "Cleared the breakpoint at op log\nBreakpoint at train.py:6\n");
}

/* The backward pass divides by s, which is 0 in lane 3, and then multiplies that by x = 0. */
Test(step, runs_to_findings_and_explains_them)
{
    expect_words(output_of(run_script("run\nlane\n")), "vmap 1  lane 3");
    expect_words(output_of(run_script("why\n")), "z = torch.log(s)");
}

Test(step, follows_an_element_back)
{
    expect_words(output_of(run_script("goto 16\nlane 1,1\nhistory 2\n")), "log(-36.0)");
    expect_words(output_of(run_script("goto 16\nhistory in[2, 0, 1]\n")), "mul(8.0, 2.0)");
}

Test(step, follows_tensors_and_the_tape)
{
    cr_expect_str_eq(events_of("goto 27\nproducer\nproducer in0\nproducer #13\n"), "27 21 16 7");
    cr_expect_str_eq(events_of("goto 7\nconsumers\nconsumers 17\n"), "7 16 51 21");
    cr_expect_str_eq(events_of("goto 16\npartner\npartner\nundo\nundo\nredo\n"),
                     "16 50 18 50 16 50");
}

Test(step, finds_and_filters)
{
    cr_expect_str_eq(events_of("find log\nfind\nback find\n"), "16 50 16");
    cr_expect_str_eq(events_of("goto 20\nlevel 3\ninto\nlevel all\ninto\n"), "20 17 22 22 23");
}

Test(step, shows_what_each_level_received_did_and_sent_down)
{
    expect_words(
        output_of(run_script("goto 18\nstack\n")),
        "> grad 2  receives log(#12 f32[v1 | v3:2, 3]) -> #16 f32[v1 | v3:2, 3]  event 18\n"
        "          Records a backward node, saves input 0\n"
        "          sends down log(f32[v1 | v3:2, 3])\n"
        "  vmap 1  receives log(#11");
}

Test(step, shows_shapes_beside_the_source)
{
    expect_words(
        output_of(run_script("goto 16\nsource\n")),
        ">    6      z = torch.log(s)    # z: f32[v1 v3 | 3]\n     7      return z.sum(0)\n");
}

Test(step, keeps_the_lane_while_stepping)
{
    expect_words(output_of(run_script("goto 7\nlane 2,1\nover\ntensor in\n")),
                 "[0:3]  28.0  40.0  54.0\n");
}

Test(step, starts_at_the_error_that_ended_the_program)
{
    sample_failure(TRACE);
    cr_expect(g_str_has_prefix(output_of(run_script("")), "10  RuntimeError: add: shapes"));
}

Test(step, reads_a_script_as_people_save_it)
{
    cr_expect_str_eq(events_of("\xEF\xBB\xBF# a comment\r\n\r\n  into  \r\n\r\ninto\t2"), "2 4");
    cr_expect_str_eq(events_of("into\nquit\ninto\n"), "2");
}

Test(step, names_a_bad_command_goes_on_and_fails_at_the_end)
{
    static const char *const refusals[][2] = {
        {"leap", "unknown command 'leap'"},
        {"into 0", "at least 1"},
        {"goto 63", "no event 63"},
        {"goto", "an event's id must be"},
        {"back goto 3", "cannot go back"},
        {"stack 2", "takes no operand"},
        {"level 9", "from 1 to 3"},
        {"break 8", "no op ran on line"},
        {"find", "find needs"},
        {"tensor out3", "has no tensor out3"},
        {"producer 999", "no tensor 999"},
        {"lane 4", "lanes 0 to 3"},
    };
    g_autoptr(GString) script = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        g_string_append_printf(script, "%s\n", refusals[i][0]);

    CommandResult result = run_script(g_string_append(script, "into\n")->str);
    cr_expect_eq(result.status, 2);
    expect_words(result.out, "\n2  wrap x");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        expect_words(result.err, refusals[i][1]);
}
