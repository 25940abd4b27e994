/* husk step: reads commands from a prompt or a pipe, and runs them. */
#include <stdio.h>
#include <unistd.h>

#include "recorder/cli/prompt.h"
#include "recorder/read/patience.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define USAGE_WIDTH 24

static bool help(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                 GError **error);

static bool quit(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                 GError **error)
{
    prompt->quit = true;
    return true;
}

static const HuskPromptCommand own_commands[] = {
    {"help", "?", NULL, "this list", .run = help},
    {"quit", "q", NULL, "leave; so does the end of the input", .run = quit},
    {0},
};

static const HuskPromptCommand *const tables[] = {husk_prompt_moves, husk_prompt_looks,
                                                  own_commands};

static bool help(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                 GError **error)
{
    g_autoptr(HuskText) line = husk_text_new();

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const HuskPromptCommand *entry = tables[i]; entry->name; entry++) {
            husk_text_dim(line, "%-4s", entry->alias ? entry->alias : "");
            husk_text_add(line, HUSK_STYLE_NAME, 0, "%s", entry->name);
            husk_text_plain(line, " %s", entry->operand ? entry->operand : "");
            husk_pad(line, USAGE_WIDTH);
            husk_text_plain(line, "%s", entry->summary);
            husk_print(line);
        }
        husk_print(line);
    }
    puts("'back' reverses into, over, out, line, run and find: back over. Alone it is back into.\n"
         "TENSOR is an id, or an operand of the cursor: in, in1, out, out1...\n"
         "PLACE is LINE, FILE:LINE, an op's name, or level N.\n"
         "At the prompt, an empty line repeats the last step.");
    return true;
}

static const HuskPromptCommand *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const HuskPromptCommand *command = tables[i]; command->name; command++) {
            if (g_str_equal(command->name, name) || g_strcmp0(command->alias, name) == 0)
                return command;
        }
    }
    return NULL;
}

/* Ends the first word of @text and returns the rest. */
static char *cut_word(char *text)
{
    char *end = text + strcspn(text, " \t");

    if (!*end)
        return end;
    *end = '\0';
    return g_strchug(end + 1);
}

/* Returns the command that ran, or NULL on failure. */
static const HuskPromptCommand *run_line(HuskPrompt *prompt, const char *line, GError **error)
{
    g_autofree char *words = g_strdup(line);
    const char *name = words;
    char *operand = cut_word(words);

    husk_patience_renew();
    prompt->direction = g_str_equal(name, "back") ? HUSK_BACKWARDS : HUSK_FORWARDS;
    if (prompt->direction == HUSK_BACKWARDS) {
        bool has_name = *operand && !g_ascii_isdigit(*operand);

        name = has_name ? operand : "into";
        operand = has_name ? cut_word(operand) : operand;
    }

    const HuskPromptCommand *command = find_command(name);
    bool done = false;
    if (!command)
        done = husk_misuse(error, "unknown command '%s'; 'help' lists the commands", name);
    else if (prompt->direction == HUSK_BACKWARDS && !command->reversible)
        done = husk_misuse(error, "'%s' cannot go back; 'undo' undoes a jump", name);
    else if (*operand && !command->operand)
        done = husk_misuse(error, "'%s' takes no operand", name);
    else
        done =
            command->run(prompt, command, operand, error) && husk_trace_check(prompt->trace, error);
    return done ? command : NULL;
}

/* Returns the next line without the space around it, or NULL at the end of the input. */
static char *read_line(bool interactive)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;

    /* A program at the other end of two pipes waits for each answer. */
    fflush(stdout);
    if (interactive)
        fputs("(husk) ", stderr);
    if (getline(&line, &capacity, stdin) < 0) {
        if (interactive)
            fputc('\n', stderr);
        return NULL;
    }

    size_t skipped = g_str_has_prefix(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return g_strdup(g_strstrip(line + skipped));
}

/* Returns whether every command succeeded. */
static bool converse(HuskPrompt *prompt, bool interactive)
{
    g_autofree char *last_step = NULL;
    bool all_done = true;

    while (!prompt->quit && !ferror(stdout)) {
        g_autofree char *line = read_line(interactive);
        g_autoptr(GError) error = NULL;

        if (!line)
            break;

        const char *text = !*line && interactive && last_step ? last_step : line;
        if (!*text || *text == '#')
            continue;

        const HuskPromptCommand *command = run_line(prompt, text, &error);
        if (!command) {
            husk_print_aside("%s", error->message);
            all_done = false;
        } else if (command->reversible && text == line) {
            g_free(last_step);
            last_step = g_steal_pointer(&line);
        }
    }
    return all_done;
}

static int step(char **operands, GError **error)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(operands[0], error);

    if (!trace)
        return HUSK_EXIT_TROUBLE;

    g_autoptr(HuskCursor) cursor = husk_cursor_new(trace);
    HuskPrompt prompt = {.trace = trace, .cursor = cursor};
    bool interactive = isatty(STDIN_FILENO);

    if (!husk_trace_check(trace, error))
        return HUSK_EXIT_TROUBLE;
    if (!cursor->event) {
        husk_print_aside("the trace has no events: the program ran no op while it was recorded");
        return EXIT_SUCCESS;
    }
    husk_lanes_init(&cursor->lanes, HUSK_ALL_LANES);
    if (interactive)
        husk_print_aside("'help' lists the commands");
    husk_prompt_print_cursor(&prompt);

    bool all_done = converse(&prompt, interactive);
    g_free(prompt.search);
    husk_findings_free(prompt.findings);
    return all_done || interactive ? EXIT_SUCCESS : HUSK_EXIT_TROUBLE;
}

const HuskCommand husk_command_step = {
    .name = "step",
    .operands = "TRACE",
    .summary = "Step through a trace at a prompt, or by commands from a pipe",
    .details = "The steps are into, over, out, line and run; `back` before one reverses it.\n"
               "The command `help` lists the rest:  echo help | husk step TRACE\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = step,
};
