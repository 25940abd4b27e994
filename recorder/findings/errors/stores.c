/*
 * Storing a tensor runs no op, so only the source text shows where it happened. A statement that
 * stores is likely to be the one if it names the tensor, and if the later use names its holder.
 */
#include "recorder/findings/errors/failure.h"

enum {
    MAX_CALLERS = 8,
    NAMES_TENSOR = 3, /* scores; each word that the holder shares with the use counts 1 */
    MAX_SHARED_WORDS = 2,
    IS_ON_MAKERS_LINE = NAMES_TENSOR + MAX_SHARED_WORDS + 1,
};

/* The first group of each is the holder. */
#define MEMBER_STORE                                                                \
    "^\\s*(?|([\\w.]+(?:\\.\\w+|\\[.*\\]))\\s*\\+?=(?!=)|setattr\\(([^,]*,[^,]*),|" \
    "[^#]*?([\\w.\\[\\]\"']+)\\.(?:append|extend|insert|put|setdefault|update|__setitem__)\\()"
#define VARIABLE_STORE "^\\s*([\\w, ()*]+?)\\s*[-+*/]?=(?!=)"

/* Of a hook, the last parameter is the module's result. */
#define HOOK_RESULT "(?:def (?!forward)\\w+\\((?:self,)?|lambda)\\s*\\w+,\\s*\\w+,\\s*(\\w+)\\)?:"

static char *first_group(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return regex && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* How many of the words in @some, which may be NULL, are in the code of @line. */
static int n_shared_words(const char *some, const char *line)
{
    g_autofree char *code = g_strndup(line, strcspn(line, "#"));
    g_auto(GStrv) wanted = g_regex_split_simple("\\W+", some ? some : "", 0, 0);
    g_auto(GStrv) present = g_regex_split_simple("\\W+", code, 0, 0);
    int count = 0;

    for (char **word = wanted; *word; word++)
        count += **word && !g_str_equal(*word, "self") &&
                 g_strv_contains((const char *const *)present, *word);
    return count;
}

/* What is known of the function that a line is in. */
typedef struct {
    bool may_store;     /* it is no constructor, and not the top level */
    char *outer_names;  /* declared global or nonlocal */
    char *tensor_names; /* that the tensor may have */
} Scope;

static void clear_scope(Scope *scope)
{
    g_clear_pointer(&scope->outer_names, g_free);
    g_clear_pointer(&scope->tensor_names, g_free);
}

static void follow_scope(Scope *scope, const char *line, const HuskFrame *maker)
{
    const char *code = line + strspn(line, " \t");
    bool defines = g_str_has_prefix(code, "def ");

    if (defines || (code == line && *code && *code != '#')) {
        clear_scope(scope);
        scope->may_store =
            defines ? !g_str_has_prefix(code, "def __init__") : !!strstr(code, "lambda");
    }
    if (maker->module && !scope->tensor_names && (defines || strstr(code, "lambda")))
        scope->tensor_names = first_group(HOOK_RESULT, line);
    if (g_str_has_prefix(code, "global ") || g_str_has_prefix(code, "nonlocal ")) {
        g_autofree char *earlier = scope->outer_names;

        scope->outer_names = g_strjoin(" ", code, earlier, NULL);
    }
}

static char *holder_in(const char *line, const Scope *scope)
{
    char *holder = first_group(MEMBER_STORE, line);
    g_autofree char *variable =
        holder || !scope->outer_names ? NULL : first_group(VARIABLE_STORE, line);

    return variable && n_shared_words(variable, scope->outer_names) ? g_steal_pointer(&variable)
                                                                    : holder;
}

typedef struct {
    HuskTrace *trace;
    const char *use;
    bool has_tensor; /* the frame being searched has made it, or been returned it */
    const HuskFrame *frame;
    int line, score;
} Search;

/* Returns whether @frame's function returns the tensor. */
static bool search_file(Search *search, const HuskFrame *frame)
{
    bool returns = false;
    Scope scope = {0};
    const char *line;

    for (int number = 1; (line = husk_source_line(search->trace, frame->source, number));
         number++) {
        bool makes = search->has_tensor && number == frame->line;

        follow_scope(&scope, line, frame);
        if (makes) {
            g_free(scope.tensor_names);
            scope.tensor_names =
                frame->target ? g_strdup(frame->target) : first_group(VARIABLE_STORE, line);
        }

        bool names = scope.tensor_names && n_shared_words(scope.tensor_names, line);
        bool may_store = scope.may_store && strpbrk(line, "=(");
        g_autofree char *holder = may_store ? holder_in(line, &scope) : NULL;
        int shared = holder ? n_shared_words(holder, search->use) : 0;
        int score = !holder ? 0
                    : makes ? IS_ON_MAKERS_LINE
                            : names * NAMES_TENSOR + MIN(shared, MAX_SHARED_WORDS);

        returns |= (makes || names) && n_shared_words("return lambda", line);
        if (score > search->score) {
            search->frame = frame;
            search->line = number;
            search->score = score;
        }
    }
    clear_scope(&scope);
    return returns;
}

const HuskFrame *husk_find_store(HuskTrace *trace, const HuskFrame *maker, const HuskFrame *use,
                                 int *line)
{
    const char *using = use ? husk_source_line(trace, use->source, use->line) : NULL;
    Search search = {trace, using ? using : "", .has_tensor = true};

    for (int i = 0; maker && i < MAX_CALLERS; i++, maker = husk_frame_get(trace, maker->caller))
        search.has_tensor = search_file(&search, maker);
    *line = search.line;
    return search.frame;
}
