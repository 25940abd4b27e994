/* What `record`, `run` and `view` hand over. An installed copy of husk finds stand-ins for Python
 * and the viewer, which print how they were called. */
#include <gio/gio.h>
#include <glib/gstdio.h>

#include "recorder/cli/launch-config.h"
#include "tests/cli/fixture.h"

#define PACKAGE "prefix/bin/" HUSK_PYTHON_DIR_FROM_BINDIR

static void write_program(const char *path, const char *contents, gssize length)
{
    g_autofree char *folder = g_path_get_dirname(path);

    cr_assert_eq(g_mkdir_with_parents(folder, 0700), 0);
    cr_assert(
        g_file_set_contents_full(path, contents, length, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

static void install(void)
{
    static const char python[] = "#!/bin/sh\nshift 3; IFS='|'; echo \"$*\"; exit 7\n";
    g_autofree char *husk = NULL;
    gsize length = 0;

    cr_assert(g_file_get_contents(g_getenv("HUSK"), &husk, &length, NULL));
    cr_assert_eq(g_chdir(scratch_path(".")), 0);
    write_program("prefix/bin/husk", husk, (gssize)length);
    write_program(PACKAGE "/husk/__main__.py", "", 0);
    write_program("venv/bin/python", python, -1);
    g_setenv("HUSK", scratch_path("prefix/bin/husk"), TRUE);
    g_setenv("VIRTUAL_ENV", scratch_path("venv"), TRUE);
    g_unsetenv("CONDA_PREFIX");
}

TestSuite(launch, .init = install, .fini = scratch_remove);

Test(launch, leaves_the_program_its_own_options_and_exit_status)
{
    CommandResult result = run_husk("record", "src/my model.v2.py", "-o", "x", "--help", "--", "");

    cr_expect_str_eq(result.out,
                     "recorder=engine|output=my model.v2.husk|values=all|budget=1073741824|last=0|"
                     "script=src/my model.v2.py|--|-o|x|--help|--|\n");
    cr_expect_eq(result.status, 7);
    cr_expect_str_empty(result.err);
}

Test(launch, runs_a_module)
{
    cr_expect_str_eq(
        run_husk("record", "--pytorch", "--last", "3", "--values", "stats", "-m", "pkg.train", "-m")
            .out,
        "recorder=pytorch|output=pkg.train.husk|values=stats|budget=1073741824|last=3|"
        "module=pkg.train|--|-m\n");
    cr_expect_str_eq(run_husk("run", "-mtrain", "1").out,
                     "recorder=engine|output=|values=all|budget=0|last=0|module=train|--|1\n");
}

Test(launch, reads_a_budget_in_any_unit)
{
    static const char *const sizes[][2] = {
        {"0", "|budget=0|"},         {"100B", "|budget=100|"},       {"64k", "|budget=65536|"},
        {"2MB", "|budget=2000000|"}, {"1.5MiB", "|budget=1572864|"}, {"8G", "|budget=8589934592|"},
    };
    static const char *const nonsense[] = {"", "-1", "1e3", "M", "5 M", "5Q", "99999999T"};

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        expect_words(run_husk("record", "--budget", sizes[i][0], "a.py").out, sizes[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(nonsense); i++)
        expect_refusal(run_husk("record", "--budget", nonsense[i], "a.py"), "--budget must be");
}

Test(launch, prefers_the_named_python_then_the_virtual_then_the_conda_environment)
{
    g_setenv("VIRTUAL_ENV", "no-venv", TRUE);
    g_setenv("CONDA_PREFIX", "no-conda", TRUE);
    expect_refusal(run_husk("run", "--python", "./none", "a.py"), "'./none' (from --python)");
    expect_refusal(run_husk("run", "a.py"), "'no-venv/bin/python' (from $VIRTUAL_ENV)");
    g_unsetenv("VIRTUAL_ENV");
    expect_refusal(run_husk("run", "a.py"), "'no-conda/bin/python' (from $CONDA_PREFIX)");

    g_unsetenv("CONDA_PREFIX");
    write_program(PACKAGE "/husk/__main__.py", "import sys; print(sys.executable, end='')", -1);
    cr_expect_str_eq(output_of(run_husk("run", "a.py")), HUSK_DEFAULT_PYTHON);
}

Test(launch, names_a_misuse_or_a_missing_part)
{
    expect_refusal(run_husk("record"), "too few");
    expect_refusal(run_husk("record", "-m"), "name of a module");
    expect_refusal(run_husk("record", "-o", "", "a.py"), "-o needs");
    expect_refusal(run_husk("record", "--values", "few", "a.py"), "not 'few'");
    expect_refusal(run_husk("record", "--last", "few", "a.py"), "--last");

    g_unlink(PACKAGE "/husk/__main__.py");
    expect_refusal(run_husk("run", "a.py"), "__main__.py is missing");
}

Test(launch, opens_the_viewer_or_says_that_there_is_none)
{
    expect_refusal(run_husk("view", "a.husk"), "no viewer");

    write_program("prefix/bin/husk-view", "#!/bin/sh\nIFS='|'; echo \"$*\"\n", -1);
    cr_expect_str_eq(output_of(run_husk("view", "a.husk", "--event=5", "--screenshot", "a.png")),
                     "--event|5|--screenshot|a.png|a.husk\n");
}
