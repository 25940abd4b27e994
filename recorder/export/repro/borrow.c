#include "recorder/export/repro/borrow.h"

#include "recorder/export/repro/python.h"
#include "recorder/export/repro/tokens.h"
#include "recorder/findings/origins.h"

enum {
    MAX_PIECES = 50
};

/* One statement with all that is indented under it, as a range of tokens. */
typedef struct {
    guint first, end;
} Piece;

typedef struct {
    HuskScript *script;
    HuskId source;
    GArray *tokens;
    GArray *pieces;
    GHashTable *names;
} File;

static const HuskToken *token_at(const File *file, guint index)
{
    static const HuskToken none = {"", .starts_statement = true};

    return index < file->tokens->len ? &g_array_index(file->tokens, HuskToken, index) : &none;
}

static bool is(const File *file, guint index, const char *text)
{
    return husk_token_is(token_at(file, index), text);
}

static const char *text_at(const File *file, guint index)
{
    const HuskToken *token = token_at(file, index);

    return husk_script_text(file->script, "%.*s", (int)token->length, token->text);
}

static bool defines(const File *file, guint index)
{
    return is(file, index, "def") || is(file, index, "class");
}

static bool imports(const File *file, guint index)
{
    return is(file, index, "import") || is(file, index, "from");
}

static Piece piece_at(const File *file, guint start)
{
    int indent = token_at(file, start)->indent;
    Piece piece = {start, start + 1};

    while (!token_at(file, piece.end)->starts_statement ||
           token_at(file, piece.end)->indent > indent)
        piece.end++;
    for (guint i = start; i-- > 0;) { /* its decorators */
        if (!token_at(file, i)->starts_statement)
            continue;
        if (!is(file, i, "@") || token_at(file, i)->indent != indent)
            break;
        piece.first = i;
    }
    return piece;
}

static void add_piece(File *file, Piece piece, const char *name)
{
    g_hash_table_add(file->names, (char *)name);
    for (guint i = 0; i < file->pieces->len; i++) {
        if (g_array_index(file->pieces, Piece, i).first == piece.first)
            return;
    }
    g_array_append_val(file->pieces, piece);
}

/* The last one at or above the line, or else the first below. */
static bool add_definition(File *file, const HuskScriptBorrowing *wanted)
{
    guint found = G_MAXUINT;

    for (guint i = 0; i < file->tokens->len && husk_trace_is_sound(file->script->trace); i++) {
        if (defines(file, i) && is(file, i + 1, wanted->name) &&
            (found == G_MAXUINT || token_at(file, i)->line <= wanted->line))
            found = i;
    }
    if (found != G_MAXUINT)
        add_piece(file, piece_at(file, found), wanted->name);
    return found != G_MAXUINT;
}

/* ---- The names that a piece takes from around it ---- */

static bool assigns_later(const File *file, guint index)
{
    do
        index++;
    while (is(file, index, ",") || is(file, index, ")") ||
           (token_at(file, index)->is_name && !token_at(file, index)->starts_statement));
    return is(file, index, "=") && token_at(file, index)->depth == 0;
}

/* One set for all the scopes in it, which is right unless a name is both local and not. */
static GHashTable *locals_of(const File *file, Piece piece)
{
    GHashTable *locals = g_hash_table_new(g_str_hash, g_str_equal);
    const char *closer = NULL; /* of the list of names that is being bound */
    bool in_signature = false;

    for (guint i = piece.first; i < piece.end && husk_trace_is_sound(file->script->trace); i++) {
        const HuskToken *token = token_at(file, i);

        in_signature = is(file, i, "def") || (in_signature && !token->starts_statement);
        closer = is(file, i, "lambda")            ? ":"
                 : is(file, i, "for")             ? "in"
                 : closer && !is(file, i, closer) ? closer
                                                  : NULL;

        bool is_parameter =
            in_signature && token->depth == 1 && strchr("(,*", *token_at(file, i - 1)->text);
        if (token->is_name && !is(file, i - 1, ".") &&
            (closer || is_parameter || defines(file, i - 1) || is(file, i - 1, "as") ||
             is(file, i + 1, ":=") || assigns_later(file, i) ||
             (token->starts_statement && is(file, i + 1, ":"))))
            g_hash_table_add(locals, (char *)text_at(file, i));
    }
    return locals;
}

static bool imports_name(const File *file, Piece piece, const char *name)
{
    bool is_listing = false;

    for (guint i = piece.first; i < piece.end; i++) {
        if (is_listing && is(file, i, name) && !is(file, i - 1, ".") && !is(file, i + 1, "as"))
            return husk_name_is_among(text_at(file, piece.first + 1),
                                      " functools itertools math numpy operator torch typing ");
        is_listing |= is(file, i, "import");
    }
    return false;
}

/* Its value would not be the recorded one if it came from a file or from chance. */
static bool is_constant(const File *file, Piece piece)
{
    for (guint i = piece.first + 2; i < piece.end; i++) {
        const char *word = token_at(file, i)->is_name ? text_at(file, i) : "";

        if (strstr(word, "rand") || strstr(word, "load") || g_str_has_prefix(word, "from") ||
            husk_name_is_among(word, " bernoulli empty memmap multinomial nn normal "))
            return false;
    }
    return is(file, piece.first + 1, "=");
}

/* Fails unless just one statement at the top of the file is about @name. */
static bool add_global(File *file, const char *name)
{
    Piece found = {0};
    int count = 0;

    for (guint i = 0; i < file->tokens->len && husk_trace_is_sound(file->script->trace); i++) {
        if (!token_at(file, i)->starts_statement || token_at(file, i)->indent)
            continue;
        if (imports(file, i) && imports_name(file, piece_at(file, i), name)) {
            add_piece(file, piece_at(file, i), name);
            return true;
        }
        if (is(file, i + defines(file, i), name) && !is(file, i + 1, "(")) {
            found = piece_at(file, i);
            count += defines(file, i) || is_constant(file, found) ? 1 : 2;
        }
    }
    if (count == 1)
        add_piece(file, found, name);
    return count == 1;
}

/* Returns the first name that cannot be had, or NULL. */
static const char *add_globals_of(File *file, Piece piece)
{
    g_autoptr(GHashTable) known = locals_of(file, piece);

    for (guint i = piece.first; i < piece.end && !imports(file, piece.first); i++) {
        const HuskToken *token = token_at(file, i);
        bool is_keyword_argument = token->depth > 0 && is(file, i + 1, "=");

        if (!token->is_name || is(file, i - 1, ".") || is_keyword_argument)
            continue;

        const char *name = text_at(file, i);
        if (g_hash_table_add(known, (char *)name) && !g_str_equal(name, "torch") &&
            !husk_python_is_keyword(name) && !add_global(file, name) &&
            !husk_python_is_builtin(name))
            return name;
    }
    return NULL;
}

/* ---- Copying ---- */

static int compare_pieces(const void *a, const void *b)
{
    return ((const Piece *)a)->first < ((const Piece *)b)->first ? -1 : 1;
}

static void append_piece(const File *file, Piece piece, GString *out)
{
    const HuskToken *first = token_at(file, piece.first), *last = token_at(file, piece.end - 1);
    g_autofree char *raw = g_strndup(first->text, (gsize)(last->text + last->length - first->text));
    g_autofree char *text = husk_scrub(file->script->job->scrubber, raw);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *name =
        g_path_get_basename(husk_source_path(file->script->trace, file->source));

    g_string_append_printf(out, "\n\n# Copied from %s:%d\n",
                           husk_python_comment(file->script, name), first->line);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "%s\n",
                               *line + MIN(strspn(*line, " \t"), (size_t)first->indent));
}

static void borrow_from(HuskScript *script, HuskId source, const GPtrArray *wanted,
                        GHashTable *names, GString *out)
{
    const char *text = husk_source_text(script->trace, source);
    g_autoptr(GArray) tokens =
        husk_tokens_read(text && !script->job->options.no_source ? text : "");
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    File file = {script, source, tokens, pieces, names};
    const char *first = NULL, *missing = NULL;

    for (guint i = 0; i < wanted->len; i++) {
        const HuskScriptBorrowing *each = wanted->pdata[i];

        if (each->source != source)
            continue;
        first = first ? first : each->name;
        if (!add_definition(&file, each))
            husk_script_fail(script, husk_script_text(script, "it needs the source of %s, which %s",
                                                      each->name,
                                                      script->job->options.no_source
                                                          ? "--no-source leaves out"
                                                          : "the trace does not hold"));
    }
    for (guint i = 0; i < pieces->len && !missing; i++)
        missing = i < MAX_PIECES ? add_globals_of(&file, g_array_index(pieces, Piece, i))
                                 : "much of its file";
    if (missing)
        husk_script_fail(script, husk_script_text(script,
                                                  "it needs the source of %s, which does not stand "
                                                  "alone: that uses %s",
                                                  first, missing));
    g_array_sort(pieces, compare_pieces);
    for (guint i = 0; i < pieces->len; i++)
        append_piece(&file, g_array_index(pieces, Piece, i), out);
}

const char *husk_borrow_definitions(HuskScript *script, GHashTable *names)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) out = g_string_new(NULL);

    for (guint i = 0; i < script->statements->len; i++) {
        const HuskStatement *statement = script->statements->pdata[i];

        if (statement->is_needed)
            g_ptr_array_extend(wanted, statement->borrowed, NULL, NULL);
    }
    for (guint i = 0; i < wanted->len; i++) {
        HuskId source = ((HuskScriptBorrowing *)wanted->pdata[i])->source;

        if (g_hash_table_add(done, (void *)source))
            borrow_from(script, source, wanted, names, out);
    }
    return husk_script_text(script, "%s", out->str);
}
