#include "recorder/write/discard.h"

/* ?1 and ?2 are the first and the last event. */
static const char old_events[] = "DELETE FROM event WHERE id BETWEEN ?1 AND ?2;"
                                 "DELETE FROM more_operand WHERE event BETWEEN ?1 AND ?2;"
                                 "DELETE FROM more_unwrap WHERE event BETWEEN ?1 AND ?2;"
                                 "DELETE FROM more_saved WHERE event BETWEEN ?1 AND ?2;"
                                 "DELETE FROM level WHERE event BETWEEN ?1 AND ?2;"
                                 "DELETE FROM attention WHERE event BETWEEN ?1 AND ?2;"
                                 "DELETE FROM error WHERE event BETWEEN ?1 AND ?2";

/* ?1 is the oldest tensor that stays in any case, and ?2 the last arguments that may go. */
static const char old_rows[] =
    "WITH RECURSIVE used (id) AS ("
    "  SELECT in0 FROM event WHERE in0 < ?1"
    "  UNION SELECT in1 FROM event WHERE in1 < ?1"
    "  UNION SELECT out0 FROM event WHERE out0 < ?1"
    "  UNION SELECT tensor FROM more_operand WHERE tensor < ?1"
    "  UNION SELECT tensor FROM more_saved WHERE tensor < ?1"
    "  UNION SELECT outer_id FROM more_unwrap WHERE outer_id < ?1"
    "  UNION SELECT inner_id FROM tensor WHERE id >= ?1 AND inner_id < ?1"
    "  UNION SELECT other FROM link WHERE tensor >= ?1 AND other < ?1 AND kind != 'previous'"
    "  UNION SELECT inner_id FROM used JOIN tensor USING (id) WHERE inner_id NOT NULL"
    "  UNION SELECT other FROM used JOIN link ON tensor = used.id"
    "    WHERE kind = 'tangent' OR kind GLOB 'part *')"
    "DELETE FROM tensor WHERE id < ?1 AND id NOT IN used;"
    "DELETE FROM link WHERE tensor NOT IN (SELECT id FROM tensor)"
    "                    OR other NOT IN (SELECT id FROM tensor);"
    "DELETE FROM value_part WHERE value IN (SELECT id FROM value EXCEPT SELECT value FROM tensor);"
    "DELETE FROM value WHERE id NOT IN (SELECT value FROM tensor WHERE value NOT NULL);"
    "DELETE FROM layout WHERE id NOT IN (SELECT layout FROM tensor);"
    "DELETE FROM arguments WHERE id <= ?2"
    " AND id NOT IN (SELECT arguments FROM event WHERE arguments NOT NULL)";

static const char old_references[] =
    "UPDATE tensor SET made_by = NULL WHERE made_by NOT IN (SELECT id FROM event);"
    "UPDATE tensor SET owner = NULL WHERE owner NOT IN (SELECT id FROM event);"
    "UPDATE event SET partner = NULL WHERE op IN (SELECT id FROM op WHERE kind = 'backward')"
    " AND partner NOT IN (SELECT id FROM event)";

static bool run_all(sqlite3 *connection, const char *sql, const HuskCell pair[2])
{
    while (*sql) {
        sqlite3_stmt *statement;

        if (sqlite3_prepare_v2(connection, sql, -1, &statement, &sql) != SQLITE_OK)
            return false;
        for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++)
            sqlite3_bind_int64(statement, i + 1, pair[i].integer);
        sqlite3_step(statement);
        if (sqlite3_finalize(statement) != SQLITE_OK)
            return false;
    }
    return true;
}

bool husk_discard(sqlite3 *connection, const HuskBatch *batch)
{
    size_t n_ranges = husk_batch_count_cells(batch, HUSK_TABLE_OLD_EVENTS) / 2;
    size_t n_rounds = husk_batch_count_cells(batch, HUSK_TABLE_OLD_ROWS) / 2;

    for (size_t i = 0; i < n_ranges; i++) {
        if (!run_all(connection, old_events,
                     husk_batch_cells(batch, HUSK_TABLE_OLD_EVENTS) + 2 * i))
            return false;
    }
    /* The last round covers the earlier ones. */
    return n_rounds == 0 ||
           run_all(connection, old_rows,
                   husk_batch_cells(batch, HUSK_TABLE_OLD_ROWS) + 2 * (n_rounds - 1));
}

bool husk_discard_references(sqlite3 *connection)
{
    return sqlite3_exec(connection, old_references, NULL, NULL, NULL) == SQLITE_OK;
}
