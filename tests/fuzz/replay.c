/*
 * replay-cases CASES SEED...: runs each paragraph of the file CASES, after its comment, as a case.
 * With HUSK_FUZZ_KEEP, only writes the traces to that folder, as 1.husk and so on.
 */
#include "tests/fuzz/exercise.h"

static const char *skip_comment(const char *paragraph)
{
    while (*paragraph == '#' && strchr(paragraph, '\n'))
        paragraph = strchr(paragraph, '\n') + 1;
    return paragraph;
}

static void replay(const char *paragraph, int number)
{
    const char *kept = g_getenv("HUSK_FUZZ_KEEP");
    g_autofree char *path =
        kept ? g_strdup_printf("%s/%d.husk", kept, number) : case_scratch("damaged.husk");
    Case written;

    fprintf(stderr, "%d %.*s\n", number, (int)strcspn(paragraph, "\n"), paragraph);
    if (!case_write(skip_comment(paragraph), path, &written))
        g_error("the case names no seed");
    if (written.failure)
        fprintf(stderr, "  an edit failed: %s\n", written.failure);
    if (written.failure && !kept)
        exit(EXIT_FAILURE);
    if (!kept)
        exercise(path, &written, stderr);
    g_free(written.failure);
}

int main(int argc, char **argv)
{
    g_autofree char *text = NULL;

    if (argc < 3 || !g_file_get_contents(argv[1], &text, NULL, NULL))
        g_error("usage: replay-cases CASES SEED...");
    for (int i = 2; i < argc; i++)
        case_add_seed(argv[i]);

    g_auto(GStrv) paragraphs = g_strsplit(text, "\n\n", -1);
    for (int i = 0; paragraphs[i]; i++)
        replay(paragraphs[i], i + 1);
    return EXIT_SUCCESS;
}
