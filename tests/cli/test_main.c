/* What all commands have in common, and `husk info`. */
#include <pty.h>
#include <unistd.h>

#include "tests/cli/fixture.h"

TestSuite(husk, .fini = scratch_remove);
TestSuite(info, .fini = scratch_remove);

static const char *const readers[] = {"info", "show", "step"};

Test(husk, has_help_for_each_command_that_it_lists)
{
    static const char *const commands[] = {"record", "run",  "view",   "step",
                                           "info",   "show", "tensor", "export"};
    const char *help = output_of(run_husk("--help"));

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *row = g_strdup_printf("\n  %s ", commands[i]);
        g_autofree char *usage = g_strdup_printf("husk %s [OPTION", commands[i]);

        expect_words(help, row);
        expect_words(output_of(run_husk(commands[i], "--help")), usage);
        cr_expect_str_eq(output_of(run_husk(commands[i], "--version")), "husk " HUSK_VERSION "\n");
    }
    cr_expect_str_eq(output_of(run_husk("--version")), "husk " HUSK_VERSION "\n");
}

Test(husk, names_a_misuse)
{
    expect_refusal(run_husk("shwo"), "unknown command 'shwo'");
    expect_refusal(run_husk("show"), "too few operands; usage: husk show");
    expect_refusal(run_husk("info", "a", "b"), "too many operands");
    expect_refusal(run_husk("show", "a", "--colour"), "--colour");
    cr_expect_eq(run_husk_with("", (const char *[]){NULL}).status, 2);
}

Test(husk, names_why_it_cannot_read_a_file)
{
    g_file_set_contents(scratch_path("train.py"), sample_train_source, -1, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        expect_refusal(run_husk(readers[i], TRACE), "test.husk: No such file");
        expect_refusal(run_husk(readers[i], scratch_path("train.py")),
                       "train.py is not a husk trace");
    }
}

Test(husk, reads_a_file_with_spaces_and_accents_in_its_name)
{
    const char *path = scratch_path("première trace.husk");

    sample_failure(path);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        expect_words(output_of(run_husk(readers[i], path)), "RuntimeError");
}

Test(husk, keeps_a_traces_text_from_steering_the_terminal)
{
    sample_failure(TRACE);
    scratch_sql(TRACE, "UPDATE error SET message = 'a' || char(27) || '[2J' || char(10, 27);"
                       "UPDATE source SET text = replace(text, 'bias', char(27)), path = char(27);"
                       "UPDATE meta SET value = char(27) WHERE key = 'program'");
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        const char *out = output_of(run_husk(readers[i], TRACE));

        cr_expect_null(strchr(out, '\033'));
        expect_words(out, "a\\x1b[2J");
    }
}

Test(husk, says_that_a_trace_has_no_events)
{
    toy_start(TRACE, HUSK_KEEP_ALL, 0);
    toy_finish();
    expect_words(run_husk("show", TRACE).err, "no events");
    expect_words(run_husk("step", TRACE).err, "no events");
    expect_words(output_of(run_husk("info", TRACE)), "no transform ran");
    cr_expect_str_eq(output_of(run_husk("show", TRACE, "--json")), "{\"events\":[\n]}\n");
}

/* Runs `husk @command TRACE` on a terminal where @keys have been typed. */
static const char *on_terminal(const char *command, const char *keys)
{
    g_autoptr(GString) screen = g_string_new(NULL);
    const char *arguments[] = {g_getenv("HUSK"), command, TRACE, NULL};
    int ours = 0;
    int theirs = 0;
    char buffer[4096];

    cr_assert_eq(openpty(&ours, &theirs, NULL, NULL, NULL), 0);
    cr_assert_eq(write(ours, keys, strlen(keys)), (ssize_t)strlen(keys));
    cr_assert(g_spawn_async_with_fds(NULL, (char **)arguments, NULL, G_SPAWN_DEFAULT, NULL, NULL,
                                     NULL, theirs, theirs, theirs, NULL));
    close(theirs);
    for (ssize_t size; (size = read(ours, buffer, sizeof buffer)) > 0;)
        g_string_append_len(screen, buffer, size);
    close(ours);
    return g_intern_string(screen->str);
}

Test(husk, uses_colour_only_on_a_terminal, .init = write_per_sample)
{
    g_setenv("TERM", "xterm", TRUE);
    g_unsetenv("NO_COLOR");
    expect_words(on_terminal("show", ""), "\033[36mvmap 1\033[0m");
    cr_expect_null(strchr(output_of(run_husk("show", TRACE)), '\033'));

    g_setenv("NO_COLOR", "1", TRUE);
    cr_expect_null(strchr(on_terminal("show", ""), '\033'));
}

Test(husk, prompts_on_a_terminal_where_an_empty_line_repeats_a_step, .init = write_per_sample)
{
    g_setenv("NO_COLOR", "1", TRUE);
    expect_words(on_terminal("step", "line\nstack\n\nquit\n"), "(husk) 7  mul(");
}

Test(info, describes_the_run, .init = write_per_sample)
{
    const char *out = output_of(run_husk("info", TRACE));

    expect_words(out, ", complete\nProgram   /home/ada/work/train.py\n");
    expect_words(out, "Python 3.11.2");
    expect_words(out, "Levels    1: vmap\n          2: grad\n          3: vmap\n");
    expect_words(out, "Events    62 (transform 3, call 10,");
    expect_words(out, "hold NaN or Inf");
    cr_expect_null(strstr(out, "Ended in"));
}

Test(info, says_how_a_run_ended)
{
    sample_failure(TRACE);
    expect_words(output_of(run_husk("info", TRACE)),
                 "Ended in  RuntimeError: add: shapes [3] and [5] do not broadcast\n"
                 "          event 10, broken.py:3  return (y + bias).sum()\n");

    sample_cut_short(TRACE);
    expect_words(output_of(run_husk("info", TRACE)), "cut short");
}
