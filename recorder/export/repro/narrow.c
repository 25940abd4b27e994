/* `--lane`: each vmap around the finding keeps one lane, and the data only that lane's elements. */
#include "recorder/export/repro/script.h"

/* The transform whose function has @parameter, and the passage that leads to it. */
static HuskPassage *passage_to(const HuskScript *script, const HuskScriptValue *parameter)
{
    for (guint s = 0; s < script->statements->len; s++) {
        const HuskStatement *statement = script->statements->pdata[s];

        if (statement->code || husk_statement_body(statement) != parameter->home)
            continue;
        for (guint i = 0; i < statement->nest->passages->len; i++) {
            HuskPassage *passage = &g_array_index(statement->nest->passages, HuskPassage, i);

            if (passage->inner == parameter)
                return passage;
        }
    }
    return NULL;
}

static HuskPassage *outer_passage(const HuskScript *script, const HuskPassage *passage)
{
    HuskPassage *outer = passage_to(script, passage->outer);

    return outer && passage->outer->uses == 1 && !outer->tangent ? outer : NULL;
}

/* Cuts the lane out of the data if that does nothing but become this argument. */
static bool narrow_data(HuskScript *script, HuskPassage *passage, int64_t index)
{
    HuskPick pick = {passage->dim, index};

    while (passage && !passage->outer->is_data) {
        passage = outer_passage(script, passage);
        pick.axis += passage && passage->dim != HUSK_NOT_MAPPED && pick.axis >= passage->dim;
    }
    if (!passage || (passage->inner == passage->outer && passage->outer->captures))
        return false;

    HuskScriptValue *data = passage->outer;
    if (data->uses > 1) {
        data->uses--;
        data = passage->outer = husk_script_value(script, script->top, data->tensor);
        data->is_data = true;
        data->uses = 1;
    }
    if (!data->picks)
        data->picks = g_array_new(FALSE, FALSE, sizeof(HuskPick));
    g_array_append_val(data->picks, pick);
    return true;
}

/* Code after the vmap has the whole batch's sizes in it. */
static bool has_results_in_use(const HuskStatement *statement)
{
    for (guint i = 0; i < statement->results->len; i++) {
        const HuskScriptValue *result = statement->results->pdata[i];

        if (result->uses > 1 || (result->user && result->user != statement &&
                                 !g_str_equal(result->user->event.name, "print")))
            return true;
    }
    return false;
}

static int64_t size_along(HuskScript *script, const HuskPassage *passage)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, passage->outer->tensor, NULL);

    return onion && passage->dim < onion->rings->ndim ? onion->rings->axes[passage->dim].size : 0;
}

static void narrow_vmap(HuskScript *script, HuskStatement *statement, int64_t index)
{
    int level = statement->event.level;

    if (has_results_in_use(statement))
        husk_script_fail(script, husk_script_text(script,
                                                  "later ops use all lanes of vmap %d; give --lane "
                                                  "only the indices of the levels around it",
                                                  level));
    for (guint i = 0; i < statement->nest->passages->len; i++) {
        HuskPassage *passage = &g_array_index(statement->nest->passages, HuskPassage, i);
        int64_t size = passage->dim == HUSK_NOT_MAPPED ? -1 : size_along(script, passage);

        if (size >= 0 && index >= size)
            husk_script_fail(script, husk_script_text(script,
                                                      "there is no lane %" G_GINT64_FORMAT
                                                      ": vmap %d has lanes 0 to %" G_GINT64_FORMAT,
                                                      index, level, size - 1));
        else if (size >= 0 && !narrow_data(script, passage, index))
            passage->narrowing = husk_script_text(script, ".narrow(%d, %" G_GINT64_FORMAT ", 1)",
                                                  passage->dim, index);
    }
}

void husk_script_narrow(HuskScript *script)
{
    HuskExportOptions *options = &script->job->options;
    HuskId cause = husk_finding_get_mark(script->finding, HUSK_MARK_CAUSE)->event;
    g_autoptr(GArray) levels =
        husk_lane_levels_at(script->trace, script->error ? script->error : cause);

    /* A finding's lane counts a vmap that had ended by the backward pass, and that stays whole. */
    if ((guint)options->n_lanes <= script->finding->lane->len)
        options->n_lanes = MIN(options->n_lanes, (int)levels->len);
    if ((guint)options->n_lanes > levels->len) {
        husk_script_fail(
            script, husk_script_text(script, "the lane has %d %s, but it lies under %u vmap %s",
                                     options->n_lanes, options->n_lanes == 1 ? "index" : "indices",
                                     levels->len, levels->len == 1 ? "level" : "levels"));
        return;
    }

    /* The lanes of a Jacobian's own vmap are its rows, which have no data of their own. */
    for (int i = 0; i < options->n_lanes; i++) {
        HuskId level = g_array_index(levels, HuskLaneLevel, i).transform;
        HuskStatement *statement = husk_script_find(script, level);

        if (statement && !statement->code && statement->nest->api == HUSK_API_VMAP &&
            options->lanes[i] != HUSK_ALL_LANES)
            narrow_vmap(script, statement, options->lanes[i]);
    }
}
