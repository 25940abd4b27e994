/*
 * A smaller trace. The rows that are wanted go one by one into a new file, so nothing else of the
 * original can be in it: no free page, and no SQL of a stranger's.
 */
#include "recorder/export/copy.h"

/* Lists, in temporary tables beside the original, the ids that a range needs. The events that
 * enclose it come along, so that the interpreter stack stays whole; but the inputs and results of
 * an enclosing transform lie outside the range. */
static const char list_wanted_ids[] =
    "CREATE TEMP TABLE wanted_event (id INTEGER PRIMARY KEY);"
    "CREATE TEMP TABLE wanted_tensor (id INTEGER PRIMARY KEY);"
    "CREATE TEMP TABLE wanted_program (id INTEGER PRIMARY KEY);"
    "CREATE TEMP TABLE wanted_frame (id INTEGER PRIMARY KEY);"

    "WITH RECURSIVE found (id) AS ("
    "  SELECT :first UNION SELECT parent FROM found JOIN event USING (id))"
    "INSERT INTO wanted_event SELECT id FROM found JOIN event USING (id) WHERE id < :first;"

    "WITH RECURSIVE found (id) AS ("
    "  SELECT tensor FROM operands"
    "    WHERE event IN (SELECT id FROM events WHERE id IN wanted_event AND kind != 'transform')"
    "  UNION SELECT tensor FROM operands WHERE event BETWEEN :first AND :last"
    "  UNION SELECT outer_id FROM more_unwrap WHERE event BETWEEN :first AND :last"
    "  UNION SELECT tensor FROM more_saved WHERE event BETWEEN :first AND :last"
    "  UNION SELECT inner_id FROM found JOIN tensor USING (id)"
    "  UNION SELECT other FROM found JOIN link ON link.tensor = found.id AND (kind = 'tangent' OR "
    "kind GLOB 'part *'))"
    "INSERT INTO wanted_tensor SELECT id FROM found JOIN tensor USING (id);"

    "INSERT INTO wanted_event SELECT id FROM event WHERE id BETWEEN :first AND :last;"

    "INSERT INTO wanted_program SELECT id FROM program WHERE id IN ("
    "  SELECT score_mod FROM attention WHERE event IN wanted_event"
    "  UNION SELECT mask_mod FROM attention WHERE event IN wanted_event);"

    "WITH RECURSIVE found (id) AS ("
    "  SELECT frame FROM event WHERE id IN wanted_event"
    "  UNION SELECT frame FROM program_step WHERE program IN wanted_program"
    "  UNION SELECT built_at FROM level WHERE event IN wanted_event"
    "  UNION SELECT returned_at FROM level WHERE event IN wanted_event"
    "  UNION SELECT caller FROM found JOIN frame USING (id))"
    "INSERT INTO wanted_frame SELECT id FROM found JOIN frame USING (id);";

/* Clears, in the copy of a range, what points outside it. */
static const char cut_loose_ends[] =
    "UPDATE event SET last = :last WHERE last > :last;"
    "UPDATE event SET partner = NULL WHERE partner NOT IN (SELECT id FROM event)"
    "  AND op IN (SELECT id FROM op WHERE kind = 'backward');"
    "UPDATE event SET in0 = (SELECT id FROM tensor WHERE id = in0),"
    "  in1 = (SELECT id FROM tensor WHERE id = in1), out0 = (SELECT id FROM tensor WHERE id = out0)"
    "  WHERE id < :first;"
    "UPDATE tensor SET made_by = NULL WHERE made_by NOT IN (SELECT id FROM event);"
    "UPDATE tensor SET owner = NULL WHERE owner NOT IN (SELECT id FROM event);";

static const HuskCopyTable tables[] = {
    {"meta", "key, scrub(value)", "true"},
    {"source", "id, scrub(path), iif(:source, scrub(text), NULL)",
     "id IN (SELECT source FROM frame WHERE id IN wanted_frame)"},
    {"frame",
     "id, caller, source, line, scrub(function), iif(:source, scrub(target), NULL), scrub(module)",
     "id IN wanted_frame"},
    {"op", "id, kind, scrub(name), level, transform, action, peeled, saved, grad_enabled, traced",
     "id IN (SELECT op FROM event WHERE id IN wanted_event)"},
    {"arguments", "id, scrub(json)",
     "id IN (SELECT arguments FROM event WHERE id IN wanted_event)"},
    {"event", "id, parent, last, op, frame, arguments, partner, in0, in1, out0",
     "id IN wanted_event"},
    {"more_operand", "event, role, position, tensor",
     "event IN wanted_event AND +tensor IN wanted_tensor"},
    {"more_unwrap", "event, outer_id", "event IN wanted_event AND +outer_id IN wanted_tensor"},
    {"more_saved", "event, position, tensor", "event IN wanted_event AND +tensor IN wanted_tensor"},
    {"layout", "id, wrapper, level, batch_dim, dtype, shape, strides, device",
     "id IN (SELECT layout FROM tensor WHERE id IN wanted_tensor)"},
    {"tensor", "id, layout, inner_id, owner, iif(:statistics, value, NULL), offset, made_by",
     "id IN wanted_tensor"},
    {"link", "tensor, kind, other", "tensor IN wanted_tensor AND +other IN wanted_tensor"},
    {"level", "event, scrub(function), batch_size, first_lane, built_at, returned_at",
     "event IN wanted_event"},
    {"graph", "id, kind, scrub(name), scrub(code)",
     "id IN (SELECT graph FROM events WHERE id IN wanted_event)"},
    {"attention", "event, scale, query_block, key_block, lane_axes, score_mod, mask_mod",
     "event IN wanted_event"},
    {"program", "id, tables, result", "id IN wanted_program"},
    {"program_step", "program, position, kind, scrub(name), dtype, operands, number, frame",
     "program IN wanted_program"},
    /* A traceback quotes the source. */
    {"error", "event, cause, scrub(message), iif(:source, scrub(traceback), NULL), fatal, origin",
     "event IN wanted_event"},
};

static void scrub(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const char *text = sqlite3_value_type(arguments[0]) == SQLITE_TEXT
                           ? (const char *)sqlite3_value_text(arguments[0])
                           : NULL;

    if (text)
        sqlite3_result_text(context, husk_scrub(sqlite3_user_data(context), text), -1, g_free);
    else
        sqlite3_result_value(context, arguments[0]);
}

/* Small pages, because every table takes one at least. */
static bool start_copy(HuskCopy *copy, const char *draft)
{
    g_autofree char *absolute = g_canonicalize_filename(draft, NULL); /* and so never a URI */
    int opened =
        sqlite3_open_v2(absolute, &copy->to, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);

    return husk_copy_check(copy, copy->to, opened) &&
           husk_copy_change(copy,
                            "PRAGMA page_size = 4096; PRAGMA journal_mode = OFF;"
                            "PRAGMA synchronous = OFF; BEGIN;"
                            "PRAGMA application_id = %d; PRAGMA user_version = %d; %s %s",
                            HUSK_TRACE_APPLICATION_ID, HUSK_TRACE_FORMAT, husk_schema_tables,
                            husk_schema_views);
}

static bool choose_rows(HuskCopy *copy)
{
    int created = sqlite3_create_function(copy->from, "scrub", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                          copy->job->scrubber, scrub, NULL, NULL);
    const char *estimate =
        copy->job->is_partial
            ? "SELECT (SELECT count(*) FROM wanted_event) + 2 * count(*) FROM wanted_tensor"
            : "SELECT (SELECT count(id) FROM event) + 2 * count(id) FROM tensor";

    return husk_copy_check(copy, copy->from, created) &&
           (!copy->job->is_partial || husk_copy_script(copy, copy->from, list_wanted_ids)) &&
           husk_copy_count(copy, copy->from, estimate, &copy->total);
}

static bool copy_rows(HuskCopy *copy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!husk_copy_table(copy, &tables[i]))
            return false;
    }
    return husk_copy_values(copy) &&
           (!copy->job->is_partial || husk_copy_script(copy, copy->to, cut_loose_ends));
}

static bool set_fact(const HuskCopy *copy, const char *key, const char *value)
{
    return husk_copy_change(copy, "INSERT OR REPLACE INTO meta VALUES (%Q, %Q)", key, value);
}

/* Stores what was left out, and the view that the trace should open in. */
static bool describe_export(const HuskCopy *copy)
{
    HuskExportJob *job = copy->job;
    const HuskExportOptions *options = &job->options;
    HuskKeep recorded = HUSK_KEEP_ALL;
    const char *values = husk_trace_meta(job->trace, "values");
    g_autofree char *cursor = g_strdup_printf("%" G_GINT64_FORMAT, options->cursor);
    g_autoptr(GString) lanes = g_string_new("[");

    for (int i = 0; i < options->n_lanes; i++)
        g_string_append_printf(lanes, "%s%" G_GINT64_FORMAT, i ? "," : "", options->lanes[i]);
    g_string_append(lanes, "]");
    husk_keep_from_name(values ? values : "", &recorded);

    return set_fact(copy, "values", husk_keep_name(MAX(recorded, options->values))) &&
           (!husk_job_covers(job, options->cursor) || set_fact(copy, "cursor", cursor)) &&
           (options->n_lanes == 0 || set_fact(copy, "lanes", lanes->str));
}

static bool summarize(const HuskCopy *copy)
{
    HuskExportSummary *summary = &copy->job->summary;
    sqlite3 *db = copy->to;

    return husk_copy_count(copy, db, "SELECT count(*) FROM event", &summary->events) &&
           husk_copy_count(copy, db, "SELECT count(*) FROM tensor", &summary->tensors) &&
           husk_copy_count(copy, db, "SELECT count(length(bytes)) FROM value", &summary->values) &&
           husk_copy_count(copy, db, "SELECT count(text) FROM source", &summary->sources);
}

bool husk_export_subset(HuskExportJob *job, const char *draft, GError **error)
{
    HuskCopy copy = {.job = job, .from = job->trace->db, .error = error};
    bool written = start_copy(&copy, draft) && choose_rows(&copy) && copy_rows(&copy) &&
                   describe_export(&copy) && summarize(&copy) && husk_copy_change(&copy, "COMMIT");

    sqlite3_close(copy.to);
    return written;
}
