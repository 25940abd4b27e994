#include "tests/fuzz/exercise.h"

#include "recorder/cli/command.h"
#include "recorder/read/patience.h"
#include "tests/fuzz/browse.h"

/* @T is the trace, @S its seed, @E an event, @N a tensor and @O a file to write. */
static const char *const command_lines[] = {
    "view",
    "why @T",
    "diff @T @S",
    "export @T --format repro -o @O",
    "step @T",
    "why @T --json",
    "diff @S @T --json",
    "diff @T @T",
    "info @T",
    "show @T",
    "show @T --json --event @E",
    "show @T --level 1 --depth 4",
    "tensor @T @N",
    "tensor @T @N --lane 1",
    "tensor @T @N --history 0,1",
    "tensor @T @N --peel 1 -o @O",
    "export @T --format report -o -",
    "export @T --format report --events 1-@E --lane 0 -o -",
    "export @T --format repro --lane 0 --values none -o @O",
    "export @T --format perfetto -o @O",
    "export @T --format npz -o @O",
    "export @T --format npz --lane 0 -o @O",
    "export @T --format trace -o @O",
    "export @T --format trace --events @E-99999 --values stats --no-source -o @O",
};

static const char typed_at_prompt[] =
    "goto @E\nstack\nwhere\nshow\nsource\ngraph\ntensor\nlane 0\ntensor in\nconsumers\npartner\n"
    "undo\nproducer\nline 3\nback line\nover\nback over\nout\nback out\nfind x\nback find\n"
    "break sum\nbreak 8\nrun\nstack\nlevel 1\nback run\nline\nover\nsource\ntensor\n"
    "level all\ngoto @E\nhistory 0\nhistory in[0,1]\nwhy\n";

static const HuskCommand *const commands[] = {
    &husk_command_step, &husk_command_info, &husk_command_show,   &husk_command_tensor,
    &husk_command_why,  &husk_command_diff, &husk_command_export,
};

static char *fill_in(const char *pattern, const char *path, const Case *written)
{
    GString *text = g_string_new(pattern);
    g_autofree char *event = g_strdup_printf("%" G_GINT64_FORMAT, written->event);
    g_autofree char *tensor = g_strdup_printf("%" G_GINT64_FORMAT, written->tensor);
    g_autofree char *output = case_scratch("output");

    g_string_replace(text, "@E", event, 0);
    g_string_replace(text, "@N", tensor, 0);
    g_string_replace(text, "@O", output, 0);
    g_string_replace(text, "@S", written->seed->path, 0);
    g_string_replace(text, "@T", path, 0);
    return g_string_free(text, FALSE);
}

/* A command keeps its options in static variables, since it runs once in a process. */
static void forget_options(const HuskCommand *command)
{
    for (const GOptionEntry *option = command->options; option && option->long_name; option++) {
        if (option->arg == G_OPTION_ARG_NONE)
            *(gboolean *)option->arg_data = FALSE;
        else
            g_clear_pointer((char **)option->arg_data, g_free);
    }
}

static void run_command(char ***words)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    const HuskCommand *command = commands[0];

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i]->name, **words))
            command = commands[i];
    }
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    if (!g_option_context_parse_strv(context, words, &error))
        g_error("%s", error->message);
    if (command->run(*words + 1, &error) == HUSK_EXIT_TROUBLE && !error &&
        command != &husk_command_step)
        g_error("%s failed without a message", command->name);
    forget_options(command);
}

static ssize_t inspect_output(void *unused, const char *bytes, size_t size)
{
    static const char override[] = {'\xe2', '\x80', '\xae', 0}; /* U+202E */
    static const char *const escapes[] = {"\a", "\033]", "\xc2\x9b", override};

    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++) {
        if (memmem(bytes, size, escapes[i], strlen(escapes[i])))
            abort();
    }
    return (ssize_t)size;
}

static void run_line(const char *pattern, const char *path, const Case *written)
{
    g_autofree char *typed = fill_in(typed_at_prompt, path, written);
    g_auto(GStrv) words = g_strsplit(pattern, " ", -1);
    FILE *const real[] = {stdin, stdout, stderr};

    for (char **word = words; *word; word++) {
        g_autofree char *blank = *word;
        *word = fill_in(blank, path, written);
    }
    stdin = fmemopen(typed, strlen(typed), "r");
    stdout = stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = inspect_output});
    husk_patience_ration(written->reads);
    if (g_str_equal(words[0], "view"))
        browse(path, written->event);
    else
        run_command(&words);
    fclose(stdin);
    fclose(stdout);
    stdin = real[0];
    stdout = real[1];
    stderr = real[2];
}

static void abort_on_warning(const char *domain, GLogLevelFlags level, const char *message,
                             void *unused)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING)) {
        dprintf(STDERR_FILENO, "%s\n", message);
        abort();
    }
}

void exercise(const char *path, const Case *written, FILE *tell)
{
    int64_t count = G_N_ELEMENTS(command_lines);

    g_log_set_default_handler(abort_on_warning, NULL);
    for (int64_t i = 0; i < count; i++) {
        if (written->command >= 0 && written->command % count != i)
            continue;

        gint64 start = g_get_monotonic_time();
        if (tell)
            fprintf(tell, "  %s: ", command_lines[i]);
        run_line(command_lines[i], path, written);
        if (tell)
            fprintf(tell, "%.2f s\n", (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    }
}
