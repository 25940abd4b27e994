#include "tests/cli/fixture.h"

void write_per_sample(void)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
}

const char *output_of(CommandResult result)
{
    cr_expect_eq(result.status, 0, "status %d: %s", result.status, result.err);
    return result.out;
}

void expect_words(const char *text, const char *words)
{
    cr_expect_not_null(strstr(text, words), "'%s' is not in:\n%s", words, text);
}

void expect_refusal(CommandResult result, const char *words)
{
    cr_expect_eq(result.status, 2, "status %d instead of '%s'", result.status, words);
    cr_expect_str_empty(result.out);
    cr_expect(g_str_has_prefix(result.err, "husk: "));
    cr_expect_eq(strcspn(result.err, "\n") + 1, strlen(result.err));
    expect_words(result.err, words);
}
