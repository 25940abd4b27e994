/* Running the `husk` executable from a test. Its path is in the environment variable HUSK. */
#pragma once

/* The strings stay valid until the process ends. */
typedef struct {
    int status; /* the exit status, or minus the signal that ended it */
    const char *out;
    const char *err;
} CommandResult;

/* Runs `husk ARGUMENTS` with @input on its stdin. @arguments ends with NULL. */
CommandResult run_husk_with(const char *input, const char *const *arguments);

#define run_husk(...) run_husk_with("", (const char *const[]){__VA_ARGS__, NULL})
