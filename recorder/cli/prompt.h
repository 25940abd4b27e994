/* The commands of `husk step`. */
#pragma once

#include "recorder/cli/command.h"
#include "recorder/cli/print-events.h"
#include "recorder/findings/stops.h"

typedef struct {
    HuskTrace *trace;
    HuskCursor *cursor;
    HuskDirection direction; /* of the command being run */
    char *search;            /* the text of the last find, or NULL */
    HuskFindings *findings;  /* NULL until a command needs them */
    bool quit;
} HuskPrompt;

typedef struct HuskPromptCommand HuskPromptCommand;

struct HuskPromptCommand {
    const char *name; /* NULL ends a table */
    const char *alias;
    const char *operand; /* for the help; NULL if it takes none */
    const char *summary;
    /* @operand is the rest of the line, and may be empty. */
    bool (*run)(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                GError **error);
    bool reversible; /* `back` may precede it */
    HuskStep step;
};

extern const HuskPromptCommand husk_prompt_moves[];
extern const HuskPromptCommand husk_prompt_looks[];

/* Looks for the findings, unless that is done, and has runs stop at them. */
bool husk_prompt_find(HuskPrompt *prompt, GError **error);

/* Prints the event at the cursor, with its source line. */
void husk_prompt_print_cursor(const HuskPrompt *prompt);

/* Prints one line about the event @id. */
void husk_prompt_print_event(const HuskPrompt *prompt, HuskId id);

/* Reads "in", "out1" or a tensor's id. Without @text, takes the cursor's first operand in @usual,
 * or else its first of all. Returns 0 on failure. */
HuskId husk_prompt_tensor(const HuskPrompt *prompt, const char *text, HuskRole usual,
                          GError **error);
