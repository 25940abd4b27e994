/*
 * A command of `husk`. To add one, define a HuskCommand in a file of its own, declare it below and
 * list it in main.c.
 */
#pragma once

#include "recorder/read/trace.h"

/* Misuse, or a trace that cannot be read. */
#define HUSK_EXIT_TROUBLE 2

typedef struct {
    const char *name;
    const char *operands; /* for the usage line: "TRACE ID" */
    const char *summary;  /* one line, for `husk --help` */
    const char *details;  /* for `husk NAME --help`; may be NULL */

    /* Parsed before @run. May be NULL. Take strings as G_OPTION_ARG_FILENAME, which keeps bytes. */
    const GOptionEntry *options;
    int min_operands;
    int max_operands; /* -1 for any number */

    /* Options end at the first operand, or at "-m"; that and all after it are operands. */
    bool runs_a_program;

    /* Returns the exit status. If it sets @error, that is printed and the status is
     * HUSK_EXIT_TROUBLE. @operands ends with NULL. */
    int (*run)(char **operands, GError **error);
} HuskCommand;

/* Sets @error to say what is wrong with the command line. Returns false. */
bool husk_misuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reads a whole number from @min to @max. On failure, @error names @what and the range. */
bool husk_parse_number(const char *text, const char *what, int64_t min, int64_t max,
                       int64_t *number, GError **error);

/* Reads a tensor's id: "7", or "#7" as `husk show` prints it. */
bool husk_parse_tensor(const char *text, HuskId *tensor, GError **error);

/* Reads the number of a level that @trace has. */
bool husk_parse_level(HuskTrace *trace, const char *text, int *level, GError **error);

/* Reads the option --values. If @text is NULL, @keep stays as it is. */
bool husk_parse_keep(const char *text, HuskKeep *keep, GError **error);

extern const HuskCommand husk_command_record;
extern const HuskCommand husk_command_run;
extern const HuskCommand husk_command_view;
extern const HuskCommand husk_command_step;
extern const HuskCommand husk_command_info;
extern const HuskCommand husk_command_show;
extern const HuskCommand husk_command_tensor;
extern const HuskCommand husk_command_why;
extern const HuskCommand husk_command_diff;
extern const HuskCommand husk_command_export;
