#include "recorder/export/repro/tokens.h"

#include <string.h>

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

static const char *end_of_string(const char *start)
{
    size_t quotes = start[1] == *start && start[2] == *start ? 3 : 1;
    const char *c = start + quotes;

    while (*c && strncmp(c, start, quotes) != 0)
        c += *c == '\\' && c[1] ? 2 : 1;
    return *c ? c + quotes : c;
}

static const char *end_of_token(const char *start)
{
    const char *c = start;

    while (is_word(*c))
        c++;
    if ((*c == '"' || *c == '\'') && c - start <= 2 &&
        strspn(start, "bBfFrRuU") == (size_t)(c - start))
        return end_of_string(c);
    if (c > start)
        return c;
    return start + 1 + (strchr("=!<>+-*/%&|^@:", *start) && start[1] == '=');
}

GArray *husk_tokens_read(const char *source)
{
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(HuskToken));
    HuskToken token = {.line = 1, .starts_statement = true};
    const char *line = source;

    for (const char *c = source, *end; *c; c = end) {
        bool is_skipped = g_ascii_isspace(*c) || *c == '#' || *c == '\\';

        end = *c == '#' ? c + strcspn(c, "\n") : is_skipped ? c + 1 : end_of_token(c);
        if (!is_skipped) {
            token.text = c;
            token.length = (size_t)(end - c);
            token.indent = token.starts_statement ? (int)(c - line) : token.indent;
            token.depth -= token.depth > 0 && strchr(")]}", *c);
            token.is_name = is_word(*c) && !g_ascii_isdigit(*c) && is_word(end[-1]);
            g_array_append_val(tokens, token);
            token.depth += strchr("([{", *c) != NULL;
            token.starts_statement = false;
        }
        if (*c == '\n' && !token.depth && (c == source || c[-1] != '\\'))
            token.starts_statement = true;
        for (; c < end; c++) {
            token.line += *c == '\n';
            line = *c == '\n' ? c + 1 : line;
        }
    }
    return tokens;
}

bool husk_token_is(const HuskToken *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}
