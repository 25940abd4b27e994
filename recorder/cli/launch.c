/* `husk record`, `run` and `view`. Each replaces this process, so the streams, the signals and the
 * exit status are the program's own. */
#include <errno.h>
#include <unistd.h>

#include "recorder/cli/command.h"
#include "recorder/cli/launch-config.h"
#include "recorder/cli/launch-executable.h"
#include "recorder/cli/launch-paths.h"
#include "recorder/write/writer.h"

static struct {
    char *output;
    char *values;
    char *budget;
    char *last;
    char *python;
    gboolean pytorch;
    gboolean check;
    gboolean fake;
} given;

typedef struct {
    const char *kind; /* "script", "module" or "executable" */
    const char *target;
    char **arguments;
} Program;

static bool parse_program(char **operands, Program *program, GError **error)
{
    if (!g_str_has_prefix(operands[0], "-m"))
        *program = (Program){husk_is_executable(operands[0]) ? "executable" : "script", operands[0],
                             operands + 1};
    else if (operands[0][2])
        *program = (Program){"module", operands[0] + 2, operands + 1};
    else
        *program = (Program){"module", operands[1], operands + 2};

    const char *for_scripts = given.python    ? "--python"
                              : given.pytorch ? "--pytorch"
                              : given.check   ? "--check"
                              : given.fake    ? "--fake"
                                              : NULL;
    if (given.fake && (given.pytorch || given.check))
        return husk_misuse(error, "--fake cannot go with %s",
                           given.check
                               ? "--check, which needs values"
                               : "--pytorch. Use PyTorch's own FakeTensorMode in the script");
    if (for_scripts && g_str_equal(program->kind, "executable"))
        return husk_misuse(error, "%s is for scripts, and '%s' is compiled", for_scripts,
                           program->target);
    return program->target || husk_misuse(error, "-m needs the name of a module");
}

/* As in GNU tools, M and MiB count in 1024s and MB in 1000s. Returns 0 for an unknown unit. */
static double unit_size(const char *unit)
{
    static const char prefixes[] = "KMGT";

    if (!unit[0] || g_str_equal(unit, "B"))
        return 1;

    const char *prefix = strchr(prefixes, g_ascii_toupper(unit[0]));
    bool decimal = g_ascii_strcasecmp(unit + 1, "B") == 0;
    bool binary = !unit[1] || g_ascii_strcasecmp(unit + 1, "iB") == 0;
    double size = 1;

    if (!prefix || (!decimal && !binary))
        return 0;
    for (const char *step = prefixes; step <= prefix; step++)
        size *= decimal ? 1000 : 1024;
    return size;
}

static bool parse_budget(const char *text, int64_t *bytes, GError **error)
{
    char *unit;
    double size = g_ascii_strtod(text, &unit);
    bool is_plain_number = unit > text && unit == text + strspn(text, "0123456789.");

    if (!is_plain_number || unit_size(unit) == 0 || size * unit_size(unit) >= (double)G_MAXINT64)
        return husk_misuse(error, "--budget must be a size such as 64k, 500M or 2GiB, not '%s'",
                           text);
    *bytes = (int64_t)(size * unit_size(unit));
    return true;
}

static char *default_output(const Program *program)
{
    g_autofree char *stem = g_path_get_basename(program->target);
    char *suffix = strrchr(stem, '.');

    if (suffix && suffix != stem && !g_str_equal(program->kind, "module"))
        *suffix = '\0';

    GString *name = g_string_new(stem);
    if (!g_str_equal(program->kind, "executable"))
        g_string_replace(name, "%", "%%", 0);
    return g_string_free(g_string_append(name, ".husk"), false);
}

/* Sets @origin to what chose it, for the message if it is missing. */
static char *choose_python(const HuskPaths *paths, const char **origin)
{
    static const char *const environments[] = {"$VIRTUAL_ENV", "$CONDA_PREFIX"};

    *origin = "--python";
    if (given.python)
        return g_strdup(given.python);
    *origin = "the environment that husk is installed in; --python names another";
    if (paths->python)
        return g_strdup(paths->python);
    for (size_t i = 0; i < G_N_ELEMENTS(environments); i++) {
        const char *prefix = g_getenv(environments[i] + 1);

        *origin = environments[i];
        if (prefix && *prefix)
            return g_build_filename(prefix, "bin", "python", NULL);
    }
    *origin = "husk's build; --python names another";
    return g_strdup(HUSK_DEFAULT_PYTHON);
}

/* Returns only on failure, with errno set. */
static void replace_process(const char *const *first, char **rest)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)first);
    g_strv_builder_addv(builder, (const char **)rest);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    execvp(words[0], words);
}

/* The entry point takes its settings as NAME=VALUE, up to a "--". */
static void add_setting(GStrvBuilder *words, const char *name, const char *value)
{
    g_autofree char *setting = value ? g_strconcat(name, "=", value, NULL) : NULL;

    if (setting)
        g_strv_builder_add(words, setting);
}

static int launch(const Program *program, const HuskLaunch *settings, GError **error)
{
    g_auto(HuskPaths) paths = {0};

    if (!husk_paths_find(&paths, error))
        return HUSK_EXIT_TROUBLE;
    if (g_str_equal(program->kind, "executable")) {
        husk_launch_executable(&paths, program->arguments - 1, settings, error);
        return HUSK_EXIT_TROUBLE;
    }

    g_autofree char *entry = g_build_filename(paths.package, "husk", "__main__.py", NULL);
    if (!g_file_test(entry, G_FILE_TEST_IS_REGULAR)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "this installation is incomplete: %s is missing", entry);
        return HUSK_EXIT_TROUBLE;
    }

    const char *origin;
    g_autofree char *python = choose_python(&paths, &origin);
    g_autofree char *bytes = g_strdup_printf("%" G_GINT64_FORMAT, settings->budget);
    g_autofree char *last = g_strdup_printf("%" G_GINT64_FORMAT, settings->last);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char *[]){python, entry, paths.native, NULL});
    add_setting(builder, "husk", paths.executable);
    add_setting(builder, "recorder", given.pytorch ? "pytorch" : "engine");
    add_setting(builder, "output", settings->output);
    add_setting(builder, "values", husk_keep_name(settings->keep));
    add_setting(builder, "budget", bytes);
    add_setting(builder, "last", last);
    add_setting(builder, "fake", given.fake ? "yes" : NULL);
    add_setting(builder, "check", given.check ? "yes" : NULL);
    add_setting(builder, program->kind, program->target);
    g_strv_builder_add(builder, "--");

    g_auto(GStrv) words = g_strv_builder_end(builder);
    replace_process((const char *const *)words, program->arguments);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                "cannot run the Python '%s' (from %s): %s", python, origin, g_strerror(errno));
    return HUSK_EXIT_TROUBLE;
}

static int record(char **operands, GError **error)
{
    Program program;
    HuskLaunch settings = {.keep = HUSK_KEEP_ALL, .budget = HUSK_WRITER_DEFAULT_BUDGET};

    if (!parse_program(operands, &program, error) ||
        !husk_parse_keep(given.values, &settings.keep, error) ||
        (given.budget && !parse_budget(given.budget, &settings.budget, error)) ||
        (given.last &&
         !husk_parse_number(given.last, "--last", 1, G_MAXINT32, &settings.last, error)))
        return HUSK_EXIT_TROUBLE;
    if (given.output && !given.output[0]) {
        husk_misuse(error, "-o needs the name of a file");
        return HUSK_EXIT_TROUBLE;
    }

    g_autofree char *output = given.output ? g_strdup(given.output) : default_output(&program);
    settings.output = output;
    return launch(&program, &settings, error);
}

static int run(char **operands, GError **error)
{
    Program program;

    if (!parse_program(operands, &program, error))
        return HUSK_EXIT_TROUBLE;
    return launch(&program, &(HuskLaunch){.output = ""}, error);
}

#define PYTHON_OPTION                                                                          \
    {                                                                                          \
        "python", 0, 0, G_OPTION_ARG_FILENAME, &given.python,                                  \
            "The Python to use (default: husk's own environment's, or the active one's)", "PY" \
    }

static const GOptionEntry record_options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output,
     "Where the trace goes (default: the program's name with .husk)", "FILE"},
    {"values", 0, 0, G_OPTION_ARG_FILENAME, &given.values,
     "What to keep of each tensor's data (default: all)", "all|stats|none"},
    {"budget", 0, 0, G_OPTION_ARG_FILENAME, &given.budget,
     "Past this many bytes of values, keep statistics (default: 1GiB)", "SIZE"},
    {"last", 0, 0, G_OPTION_ARG_FILENAME, &given.last,
     "Keep the last N outermost transform calls, up to the first that raises or returns a NaN",
     "N"},
    {"check", 0, 0, G_OPTION_ARG_NONE, &given.check,
     "Compare the rules of custom functions with their forward", NULL},
    {"pytorch", 0, 0, G_OPTION_ARG_NONE, &given.pytorch,
     "Run on the Python's own PyTorch, not on husk's engine", NULL},
    {"fake", 0, 0, G_OPTION_ARG_NONE, &given.fake,
     "Give tensors shapes but no values, to trace a model that is too large to run", NULL},
    PYTHON_OPTION,
    {0},
};

static const GOptionEntry run_options[] = {
    PYTHON_OPTION,
    {0},
};

const HuskCommand husk_command_record = {
    .name = "record",
    .operands = "PROGRAM|-m MODULE [ARG...]",
    .summary = "Run a Python or C program and record what every transform does to every op",
    .details = "Everything after the program belongs to the program. The exit status is its own.",
    .options = record_options,
    .min_operands = 1,
    .max_operands = -1,
    .runs_a_program = true,
    .run = record,
};

const HuskCommand husk_command_run = {
    .name = "run",
    .operands = "PROGRAM|-m MODULE [ARG...]",
    .summary = "Run a Python or C program on husk's engine without recording it",
    .details = "Everything after the program belongs to the program. The exit status is its own.",
    .options = run_options,
    .min_operands = 1,
    .max_operands = -1,
    .runs_a_program = true,
    .run = run,
};

/* ---- The viewer ---- */

static struct {
    char *event;
    char *screenshot;
    char *other;
} for_viewer;

static int view(char **operands, GError **error)
{
    g_auto(HuskPaths) paths = {0};

    if (!husk_paths_find(&paths, error))
        return HUSK_EXIT_TROUBLE;

    const char *words[9] = {paths.viewer};
    const char **next = words + 1;

    if (for_viewer.event) {
        *next++ = "--event";
        *next++ = for_viewer.event;
    }
    if (for_viewer.other) {
        *next++ = "--diff";
        *next++ = for_viewer.other;
    }
    if (for_viewer.screenshot) {
        *next++ = "--screenshot";
        *next++ = for_viewer.screenshot;
    }
    if (operands[0] && operands[0][0] == '-')
        *next = "--";
    replace_process(words, operands);

    if (errno == ENOENT)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "this build has no viewer, which needs GTK 4; `husk show` and `husk step` read "
                    "a trace in the terminal");
    else
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot run %s: %s", paths.viewer,
                    g_strerror(errno));
    return HUSK_EXIT_TROUBLE;
}

static const GOptionEntry view_options[] = {
    {"event", 0, 0, G_OPTION_ARG_FILENAME, &for_viewer.event, "Open at this event", "ID"},
    {"diff", 0, 0, G_OPTION_ARG_FILENAME, &for_viewer.other,
     "Open where this other run parts from it", "TRACE"},
    {"screenshot", 0, 0, G_OPTION_ARG_FILENAME, &for_viewer.screenshot,
     "Save a picture of the window and exit", "FILE.png"},
    {0},
};

const HuskCommand husk_command_view = {
    .name = "view",
    .operands = "[TRACE]",
    .summary = "Open a trace in a window",
    .options = view_options,
    .max_operands = 1,
    .run = view,
};
