/* Python source as tokens: enough to tell where a definition ends, and which names it uses. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *text; /* in the source, so not ended by a NUL */
    size_t length;
    int line;
    int indent; /* of its statement */
    int depth;  /* of brackets around it */
    bool starts_statement;
    bool is_name;
} HuskToken;

/* Returns an array of HuskToken, without comments. */
GArray *husk_tokens_read(const char *source);

bool husk_token_is(const HuskToken *token, const char *text);
