/* A variable has the user's name for it, with a number after that if it is taken. */
#include "recorder/export/repro/write.h"
#include "recorder/findings/origins.h"

static bool is_taken(const HuskPage *page, const HuskScriptFunction *home, const char *name)
{
    return husk_python_is_keyword(name) || husk_python_is_builtin(name) ||
           husk_api_from_name(name) != HUSK_API_UNKNOWN ||
           husk_name_is_among(name,
                              " F create_block_mask flex_attention inf nan np stored torch ") ||
           g_hash_table_contains(page->global_names, name) ||
           (home && g_hash_table_contains(home->local_names, name));
}

const char *husk_name_fresh(HuskPage *page, HuskScriptFunction *home, const char *wish)
{
    const char *name = wish;

    while (is_taken(page, home, name)) {
        int count = MAX(GPOINTER_TO_INT(g_hash_table_lookup(page->counts, wish)), 1) + 1;

        g_hash_table_insert(page->counts, (char *)wish, GINT_TO_POINTER(count));
        name = husk_script_text(page->script, "%s_%d", wish, count);
    }
    g_hash_table_add(home ? home->local_names : page->global_names, (char *)name);
    return name;
}

static const char *wish_of(HuskPage *page, const HuskScriptValue *value)
{
    g_autofree char *known = value->is_data && !value->wish
                                 ? husk_job_tensor_name(page->script->job, value->tensor)
                                 : NULL;
    const char *wish = value->wish ? value->wish : husk_python_identifier(page->script, known);

    return wish                     ? wish
           : value->hint            ? value->hint
           : !value->maker          ? "x"
           : value->maker->is_shown ? "result"
                                    : "t";
}

const char *husk_name_value(HuskPage *page, HuskScriptValue *value)
{
    if (!value->name)
        value->name = husk_name_fresh(page, value->captures || value->escapes ? NULL : value->home,
                                      wish_of(page, value));
    return value->name;
}

/* An argument and its parameter lend each other a name. */
static void pass_hints(const HuskStatement *statement)
{
    for (guint i = 0; i < statement->nest->passages->len; i++) {
        const HuskPassage *passage = &g_array_index(statement->nest->passages, HuskPassage, i);
        const HuskScriptValue *inner = passage->inner;

        if (!passage->outer->hint)
            passage->outer->hint = inner->wish ? inner->wish : inner->hint;
        if (passage->tangent && !passage->tangent->hint)
            passage->tangent->hint = "tangent";
    }
}

void husk_name_shared(HuskPage *page)
{
    const HuskScript *script = page->script;

    for (guint i = script->statements->len; i-- > 0;) {
        const HuskStatement *statement = script->statements->pdata[i];

        if (statement->is_needed && !statement->code)
            pass_hints(statement);
    }
    for (guint i = 0; i < script->statements->len; i++) {
        const HuskStatement *statement = script->statements->pdata[i];

        for (guint k = 0; statement->is_needed && k < statement->functions->len; k++) {
            HuskScriptFunction *function = statement->functions->pdata[k];
            const char *wish = function->wish;

            if (statement->code ||
                (!statement->nest->inner && function == husk_statement_body(statement)))
                function->name = husk_name_fresh(
                    page, NULL, wish && !g_str_equal(wish, "lambda") ? wish : "function");
        }
    }
    for (guint i = 0; i < script->values->len; i++) {
        HuskScriptValue *value = script->values->pdata[i];

        if (value->captures || value->escapes)
            husk_name_value(page, value);
    }
}
