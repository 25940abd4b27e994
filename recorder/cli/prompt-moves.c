/* The commands of `husk step` that move the cursor, or say where it may stop. */
#include "recorder/cli/print-findings.h"
#include "recorder/cli/prompt.h"
#include "recorder/read/provenance.h"

#define MAX_CONSUMERS 50

static bool forwards(const HuskPrompt *prompt)
{
    return prompt->direction == HUSK_FORWARDS;
}

static bool jump(HuskPrompt *prompt, HuskId event)
{
    husk_cursor_jump(prompt->cursor, event);
    husk_prompt_print_cursor(prompt);
    return true;
}

static bool step(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                 GError **error)
{
    int64_t count = 1;
    int64_t done = 0;

    if (*operand && !husk_parse_number(operand, "a number of steps", 1, G_MAXINT64, &count, error))
        return false;
    while (done < count && husk_cursor_step(prompt->cursor, command->step, prompt->direction))
        done++;
    if (done > 0)
        husk_prompt_print_cursor(prompt);
    if (done < count)
        husk_print_plain("No %s stop for '%s'.", forwards(prompt) ? "later" : "earlier",
                         command->name);
    return true;
}

bool husk_prompt_find(HuskPrompt *prompt, GError **error)
{
    if (!prompt->findings)
        prompt->findings = husk_find_with_progress(prompt->trace, error);
    husk_findings_set_stops(prompt->findings, prompt->cursor);
    return prompt->findings != NULL;
}

static bool run(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                GError **error)
{
    HuskId from = prompt->cursor->event;
    guint index;

    if (!husk_prompt_find(prompt, error) || !step(prompt, command, operand, error))
        return false;
    if (prompt->cursor->event != from &&
        husk_findings_at(prompt->findings, prompt->cursor->event, &index)) {
        const HuskFinding *finding = prompt->findings->found->pdata[index];

        husk_finding_choose_lanes(finding, prompt->trace, &prompt->cursor->lanes);
        husk_print_finding_briefly(prompt->trace, finding);
    }
    return true;
}

static bool find(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                 GError **error)
{
    if (*operand) {
        g_free(prompt->search);
        prompt->search = g_strdup(operand);
    }
    if (!prompt->search)
        return husk_misuse(error, "find needs an op, a variable or FILE:LINE to look for");

    HuskId match = husk_step_find(prompt->trace, prompt->cursor->event, prompt->search,
                                  prompt->direction, &prompt->cursor->stops);
    if (match)
        return jump(prompt, match);
    husk_print_plain("No %s match for '%s'.", forwards(prompt) ? "later" : "earlier",
                     prompt->search);
    return true;
}

static bool go_to(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                  GError **error)
{
    HuskId id = 0;
    HuskEvent event;

    return husk_parse_number(operand, "an event's id", 1, G_MAXINT64, &id, error) &&
           husk_event_require(prompt->trace, id, &event, error) && jump(prompt, id);
}

static bool producer(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                     GError **error)
{
    HuskId tensor = husk_prompt_tensor(prompt, operand, HUSK_ROLE_IN, error);

    if (!tensor)
        return false;

    HuskId event = husk_provenance_producer(prompt->trace, tensor);
    if (event)
        return jump(prompt, event);
    husk_print_plain("No recorded op made tensor #%" G_GINT64_FORMAT ".", tensor);
    return true;
}

static void print_events(const HuskPrompt *prompt, const GArray *events, guint limit)
{
    for (guint i = 0; i < MIN(events->len, limit); i++)
        husk_prompt_print_event(prompt, g_array_index(events, HuskId, i));
    if (events->len > limit)
        husk_print_plain("...and more.");
}

static bool consumers(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                      GError **error)
{
    HuskId tensor = husk_prompt_tensor(prompt, operand, HUSK_ROLE_OUT, error);

    if (!tensor)
        return false;

    g_autoptr(GArray) events = husk_provenance_consumers(prompt->trace, tensor, MAX_CONSUMERS + 1);
    if (events->len == 0)
        husk_print_plain("No op reads tensor #%" G_GINT64_FORMAT ".", tensor);
    else
        husk_print_plain("Tensor #%" G_GINT64_FORMAT " is read by:", tensor);
    print_events(prompt, events, MAX_CONSUMERS);
    return true;
}

static bool partner(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                    GError **error)
{
    g_autoptr(GArray) events = husk_provenance_partners(prompt->trace, prompt->cursor->event);

    if (events->len == 1)
        return jump(prompt, g_array_index(events, HuskId, 0));
    husk_print_plain(events->len ? "It has several; choose one with 'goto':"
                                 : "No backward node belongs to this event.");
    print_events(prompt, events, events->len);
    return true;
}

static bool retrace(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                    GError **error)
{
    bool undoes = g_str_equal(command->name, "undo");

    if (husk_cursor_history(prompt->cursor, undoes ? HUSK_BACKWARDS : HUSK_FORWARDS))
        husk_prompt_print_cursor(prompt);
    else
        husk_print_plain("No jump to %s.", command->name);
    return true;
}

static bool filter(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                   GError **error)
{
    int level = 0;

    if (*operand && !g_str_equal(operand, "all") &&
        !husk_parse_level(prompt->trace, operand, &level, error))
        return false;
    if (!husk_cursor_filter(prompt->cursor, level))
        return husk_misuse(error, "level %d has no events", level);
    if (level)
        husk_print_plain("Stopping only at level %d.", level);
    else
        husk_print_plain("Stopping at every level.");
    husk_prompt_print_cursor(prompt);
    return true;
}

/* ---- Breakpoints ---- */

static void print_breakpoint(HuskTrace *trace, const char *heading,
                             const HuskBreakpoint *breakpoint)
{
    g_autoptr(HuskText) line = husk_text_new();

    husk_text_plain(line, "%s ", heading);
    husk_breakpoint_describe(line, trace, breakpoint);
    husk_print(line);
}

/* A bare number is a line of the file at the cursor. */
static char *complete_place(const HuskPrompt *prompt, const char *text)
{
    HuskEvent event;

    if (!text[strspn(text, "0123456789")] &&
        husk_event_get(prompt->trace, prompt->cursor->event, &event) && event.frame)
        return g_strconcat(event.frame->file, ":", text, NULL);
    return g_strdup(text);
}

static bool toggle_breakpoint(HuskPrompt *prompt, const HuskPromptCommand *command,
                              const char *operand, GError **error)
{
    const GArray *all = prompt->cursor->stops.breakpoints;
    HuskBreakpoint breakpoint = {0};

    if (!*operand) {
        for (guint i = 0; i < all->len; i++)
            print_breakpoint(prompt->trace, "Breakpoint at",
                             &g_array_index(all, HuskBreakpoint, i));
        if (all->len == 0)
            husk_print_plain("No breakpoints.");
        return true;
    }

    g_autofree char *place = complete_place(prompt, operand);
    if (!husk_breakpoint_parse(&breakpoint, prompt->trace, place, error))
        return false;

    bool is_set = husk_cursor_toggle_breakpoint(prompt->cursor, &breakpoint);
    print_breakpoint(prompt->trace, is_set ? "Breakpoint at" : "Cleared the breakpoint at",
                     &breakpoint);
    return true;
}

const HuskPromptCommand husk_prompt_moves[] = {
    {"into", "s", "[N]", "the next event at any depth", step, true, HUSK_STEP_INTO},
    {"over", "n", "[N]", "the next event that is no deeper", step, true, HUSK_STEP_OVER},
    {"out", "o", "[N]", "past the end of the parent; backwards, to the parent", step, true,
     HUSK_STEP_OUT},
    {"line", "l", "[N]", "the first op of the next source line", step, true, HUSK_STEP_LINE},
    {"run", "c", "[N]", "the next breakpoint, finding or error, or else the end", run, true,
     HUSK_STEP_RUN},
    {"find", "f", "[TEXT]", "the next op, variable or module with TEXT in its name, or FILE:LINE",
     find, .reversible = true},
    {"goto", "g", "EVENT", "the event with this id", .run = go_to},
    {"producer", NULL, "[TENSOR]", "the op that made the tensor (the first input)",
     .run = producer},
    {"consumers", NULL, "[TENSOR]", "list the ops that read the tensor (the output)",
     .run = consumers},
    {"partner", "j", NULL, "from an op to its backward node, and back", .run = partner},
    {"undo", "u", NULL, "back to where the last jump started", .run = retrace},
    {"redo", NULL, NULL, "that jump again", .run = retrace},
    {"level", NULL, "N|all", "stop only at the events of level N", .run = filter},
    {"break", "b", "[PLACE]", "set or clear a breakpoint; alone, list them",
     .run = toggle_breakpoint},
    {0},
};
