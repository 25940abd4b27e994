/* The `husk` executable: finds the command, parses its options and reports its failure. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>

#include "recorder/cli/command.h"
#include "recorder/cli/terminal.h"

static const HuskCommand *const commands[] = {
    &husk_command_record,
    &husk_command_run,
    &husk_command_view,
    &husk_command_step,
    &husk_command_info,
    &husk_command_show,
    &husk_command_tensor,
    &husk_command_why,
    &husk_command_diff,
    &husk_command_export,
    NULL,
};

static gboolean version_option;

static const GOptionEntry common_options[] = {
    {"version", 0, 0, G_OPTION_ARG_NONE, &version_option, "Print husk's version", NULL},
    {0},
};

static int print_version(void)
{
    puts("husk " HUSK_VERSION);
    return EXIT_SUCCESS;
}

static void print_usage(FILE *stream)
{
    fputs("Usage: husk COMMAND [OPTION...] [OPERAND...]\n\n"
          "Records a program that nests torch.func transforms, and steps through the record.\n\n"
          "Commands:\n",
          stream);
    for (const HuskCommand *const *command = commands; *command; command++)
        fprintf(stream, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`husk COMMAND --help` describes one command; `husk --version` prints the version.\n",
          stream);
}

static const HuskCommand *find_command(const char *name, GError **error)
{
    for (const HuskCommand *const *command = commands; *command; command++) {
        if (g_str_equal((*command)->name, name))
            return *command;
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                "unknown %s '%s'; `husk --help` lists the commands",
                name[0] == '-' ? "option" : "command", name);
    return NULL;
}

static bool takes_a_value(const GOptionEntry *options, const char *word)
{
    for (const GOptionEntry *option = options; option && option->long_name; option++) {
        bool is_long = word[1] == '-' && g_str_equal(word + 2, option->long_name);
        bool is_short = word[1] == option->short_name && word[2] == '\0';

        if (is_long || is_short)
            return option->arg != G_OPTION_ARG_NONE;
    }
    return false;
}

/* Counts the words, from the command's name on, that are husk's own to parse. */
static int count_own_words(const HuskCommand *command, int argc, char **argv)
{
    int count = 1;

    if (!command->runs_a_program)
        return argc;
    while (count < argc && argv[count][0] == '-' && argv[count][1] != '\0' &&
           !g_str_has_prefix(argv[count], "-m")) {
        if (g_str_equal(argv[count], "--"))
            return count + 1;
        count += takes_a_value(command->options, argv[count]) ? 2 : 1;
    }
    return MIN(count, argc);
}

/* Returns the operands, borrowed from @argv and followed by NULL. */
static GPtrArray *parse(const HuskCommand *command, int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    int n_own = count_own_words(command, argc, argv);
    int n_left = n_own;
    g_autofree char **left = g_memdup2(argv, (argc + 1) * sizeof *argv);

    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->details);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    g_option_context_add_main_entries(context, common_options, NULL);
    if (!g_option_context_parse(context, &n_left, &left, error))
        return NULL;

    GPtrArray *operands = g_ptr_array_new();
    for (int i = 1; i < n_left; i++) {
        if (!g_str_equal(left[i], "--"))
            g_ptr_array_add(operands, left[i]);
    }
    for (int i = n_own; i <= argc; i++)
        g_ptr_array_add(operands, argv[i]);
    return operands;
}

static int run_command(const HuskCommand *command, int argc, char **argv, GError **error)
{
    g_autofree char *name = g_strconcat("husk ", command->name, NULL);

    g_set_prgname(name);
    g_autoptr(GPtrArray) operands = parse(command, argc, argv, error);
    if (!operands)
        return HUSK_EXIT_TROUBLE;
    if (version_option)
        return print_version();

    int count = (int)operands->len - 1;
    bool too_few = count < command->min_operands;
    if (too_few || (command->max_operands >= 0 && count > command->max_operands)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "too %s operands; usage: %s [OPTION...] %s", too_few ? "few" : "many", name,
                    command->operands);
        return HUSK_EXIT_TROUBLE;
    }
    return command->run((char **)operands->pdata, error);
}

static int run(int argc, char **argv, GError **error)
{
    if (argc < 2) {
        print_usage(stderr);
        return HUSK_EXIT_TROUBLE;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version"))
        return print_version();

    const HuskCommand *command = find_command(argv[1], error);
    return command ? run_command(command, argc - 1, argv + 1, error) : HUSK_EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    /* Only the character set: numbers are written the same everywhere. */
    setlocale(LC_CTYPE, "");

    int status = run(argc, argv, &error);

    /* A reader that has seen enough, such as `head`, is no failure. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && !error)
        g_set_error(&error, G_FILE_ERROR, G_FILE_ERROR_IO, "cannot write the output: %s",
                    g_strerror(errno));
    if (error) {
        husk_print_aside("%s", error->message);
        return HUSK_EXIT_TROUBLE;
    }
    return status;
}
