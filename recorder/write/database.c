#include "recorder/write/database.h"

#include "recorder/write/discard.h"
#include "recorder/write/failure.h"

/* More than doubles the rate of single rows; longer statements gain nothing. */
#define ROWS_PER_STATEMENT 64

/* OR FAIL spares SQLite a statement journal. The transaction is rolled back anyway. */
static const struct {
    const char *sql;
    int columns;
} targets[HUSK_N_TABLES] = {
    [HUSK_TABLE_META] = {"INSERT OR REPLACE INTO meta", 2},
    [HUSK_TABLE_SOURCE] = {"INSERT OR FAIL INTO source", 3},
    [HUSK_TABLE_FRAME] = {"INSERT OR FAIL INTO frame", 7},
    [HUSK_TABLE_OP] = {"INSERT OR FAIL INTO op", 10},
    [HUSK_TABLE_ARGUMENTS] = {"INSERT OR FAIL INTO arguments", 2},
    [HUSK_TABLE_EVENT] = {"INSERT OR FAIL INTO event", 10},
    [HUSK_TABLE_EVENT_END] = {"UPDATE event SET last = ?2, out0 = ?3 WHERE id = ?1", 3},
    [HUSK_TABLE_EVENT_OP] = {"UPDATE event SET op = ?2 WHERE id = ?1", 2},
    [HUSK_TABLE_MORE_OPERAND] = {"INSERT OR FAIL INTO more_operand", 4},
    [HUSK_TABLE_MORE_UNWRAP] = {"INSERT OR IGNORE INTO more_unwrap", 2},
    [HUSK_TABLE_MORE_SAVED] = {"INSERT OR IGNORE INTO more_saved", 3},
    [HUSK_TABLE_LAYOUT] = {"INSERT OR FAIL INTO layout", 8},
    [HUSK_TABLE_TENSOR] = {"INSERT OR FAIL INTO tensor", 7},
    [HUSK_TABLE_VALUE] = {"INSERT OR FAIL INTO value", 9},
    [HUSK_TABLE_VALUE_PART] = {"INSERT OR FAIL INTO value_part", 3},
    [HUSK_TABLE_LINK] = {"INSERT OR IGNORE INTO link", 3},
    [HUSK_TABLE_LEVEL] = {"INSERT OR REPLACE INTO level", 6},
    [HUSK_TABLE_GRAPH] = {"INSERT OR REPLACE INTO graph", 4},
    [HUSK_TABLE_ATTENTION] = {"INSERT OR FAIL INTO attention", 7},
    [HUSK_TABLE_PROGRAM] = {"INSERT OR FAIL INTO program", 3},
    [HUSK_TABLE_PROGRAM_STEP] = {"INSERT OR FAIL INTO program_step", 8},
    [HUSK_TABLE_ERROR] = {"INSERT OR REPLACE INTO error", 6},
};

static bool is_update(HuskTable table)
{
    return table == HUSK_TABLE_EVENT_END || table == HUSK_TABLE_EVENT_OP;
}

static bool failed(const HuskDatabase *database, HuskWriterError *error)
{
    sqlite3 *connection = database->connection;
    int code = sqlite3_errcode(connection);
    int system_code = connection ? sqlite3_system_errno(connection) : 0;
    bool system_knows = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_code;

    return husk_write_failed(error, database->claim.name,
                             system_knows ? strerror(system_code) : sqlite3_errmsg(connection));
}

static bool run(HuskDatabase *database, const char *sql)
{
    return sql && sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK;
}

/* ---- Opening ---- */

static bool connect_to(HuskDatabase *database, const char *path)
{
    return sqlite3_open_v2(path, &database->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                           NULL) == SQLITE_OK &&
           sqlite3_busy_timeout(database->connection, 5000) == SQLITE_OK &&
           run(database, "PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF");
}

static void disconnect(HuskDatabase *database)
{
    sqlite3_close(database->connection);
    database->connection = NULL;
}

/* The schema goes into the file itself, not its log, so that a killed run leaves a trace. */
static bool write_empty_trace(const char *path, void *data, HuskWriterError *error)
{
    HuskDatabase *database = data;
    char *sql = sqlite3_mprintf("PRAGMA page_size = 65536; PRAGMA journal_mode = OFF; BEGIN;"
                                "PRAGMA application_id = %d; PRAGMA user_version = %d; %s %s"
                                "INSERT INTO meta VALUES ('state', 'recording');"
                                "COMMIT; PRAGMA journal_mode = WAL",
                                HUSK_TRACE_APPLICATION_ID, HUSK_TRACE_FORMAT, husk_schema_tables,
                                husk_schema_views);
    bool written = (connect_to(database, path) && run(database, sql)) || failed(database, error);

    sqlite3_free(sql);
    disconnect(database);
    return written;
}

static bool start_trace(HuskDatabase *database, HuskWriterError *error)
{
    if (!husk_claim_replace(&database->claim, write_empty_trace, database, error))
        return false;
    /* The log is folded in at 16 MiB, and shrinks again after a reader has held that up. */
    if (!connect_to(database, database->claim.path) ||
        !run(database, "PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 67108864"))
        return failed(database, error);
    return true;
}

bool husk_database_open(HuskDatabase *database, const char *path, HuskWriterError *error)
{
    husk_forks_pause();
    bool claimed = husk_claim_take(&database->claim, path, error);
    bool started = claimed && start_trace(database, error);

    if (claimed && !started) {
        disconnect(database);
        husk_claim_release(&database->claim);
    }
    husk_forks_resume();
    return started;
}

/* ---- Inserting ---- */

static sqlite3_stmt *prepare(sqlite3 *connection, HuskTable table, int count)
{
    sqlite3_str *builder = sqlite3_str_new(connection);
    sqlite3_stmt *statement = NULL;

    sqlite3_str_appendall(builder, targets[table].sql);
    for (int row = 0; row < count && !is_update(table); row++) {
        sqlite3_str_appendall(builder, row ? ", (?" : " VALUES (?");
        for (int column = 1; column < targets[table].columns; column++)
            sqlite3_str_appendall(builder, ", ?");
        sqlite3_str_appendall(builder, ")");
    }

    char *sql = sqlite3_str_finish(builder);
    sqlite3_prepare_v3(connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

static int bind(sqlite3_stmt *statement, int index, const HuskCell *cell, const char *payload)
{
    switch (cell->type) {
    case HUSK_CELL_INTEGER:
        return sqlite3_bind_int64(statement, index, cell->integer);
    case HUSK_CELL_REAL:
        return sqlite3_bind_double(statement, index, cell->real);
    case HUSK_CELL_TEXT:
        return sqlite3_bind_text(statement, index, payload + cell->start, (int)cell->length,
                                 SQLITE_STATIC);
    case HUSK_CELL_BLOB:
        return sqlite3_bind_blob(statement, index, payload + cell->start, (int)cell->length,
                                 SQLITE_STATIC);
    default:
        return SQLITE_OK;
    }
}

/* Left to choose the id, SQLite takes the largest plus one and appends without a search. After a
 * deletion, the largest may be gone. */
static bool is_next_id(HuskDatabase *database, HuskTable table, HuskId id)
{
    HuskId largest = database->largest_id[table];

    if (table != HUSK_TABLE_EVENT && table != HUSK_TABLE_TENSOR && table != HUSK_TABLE_VALUE)
        return false;
    if (id > largest)
        database->largest_id[table] = id;
    return id == largest + 1 && !database->has_discarded;
}

static bool execute(HuskDatabase *database, sqlite3_stmt *statement, const HuskBatch *batch,
                    HuskTable table, const HuskCell *cells)
{
    int count = sqlite3_bind_parameter_count(statement);
    int columns = targets[table].columns;

    /* One call makes all NULL, which a third of the cells are. */
    sqlite3_clear_bindings(statement);
    for (int row = 0; row < count; row += columns) {
        for (int i = row + is_next_id(database, table, cells[row].integer); i < row + columns;
             i++) {
            if (bind(statement, i + 1, &cells[i], batch->payload.data) != SQLITE_OK)
                return false;
        }
    }
    sqlite3_step(statement);
    return sqlite3_reset(statement) == SQLITE_OK;
}

static bool insert(HuskDatabase *database, const HuskBatch *batch, HuskTable table)
{
    const HuskCell *cells = husk_batch_cells(batch, table);
    int columns = targets[table].columns;
    size_t left = husk_batch_count_cells(batch, table) / columns;

    while (left > 0) {
        bool many = left >= ROWS_PER_STATEMENT && !is_update(table);
        int count = many ? ROWS_PER_STATEMENT : 1;
        sqlite3_stmt **statement = many ? &database->many_rows[table] : &database->one_row[table];

        if (!*statement)
            *statement = prepare(database->connection, table, count);
        if (!*statement || !execute(database, *statement, batch, table, cells))
            return false;
        cells += (size_t)count * columns;
        left -= count;
    }
    return true;
}

bool husk_database_commit(HuskDatabase *database, const HuskBatch *batch, HuskWriterError *error)
{
    husk_forks_pause();
    bool committed = run(database, "BEGIN IMMEDIATE");

    for (HuskTable table = 0; committed && table < HUSK_TABLE_OLD_EVENTS; table++)
        committed = insert(database, batch, table);
    database->has_discarded |= husk_batch_count_cells(batch, HUSK_TABLE_OLD_ROWS) > 0;
    committed = committed && husk_discard(database->connection, batch);
    committed = committed && run(database, "COMMIT");
    if (!committed) {
        failed(database, error);
        run(database, "ROLLBACK");
    }
    husk_forks_resume();
    return committed;
}

/* ---- Closing ---- */

static bool write_copy(const char *path, void *data, HuskWriterError *error)
{
    HuskDatabase *database = data;
    char *sql = sqlite3_mprintf("VACUUM INTO %Q", path);
    bool written = run(database, sql) || failed(database, error);

    sqlite3_free(sql);
    disconnect(database);
    return written;
}

/* With a journal, a failure here would leave one behind that no reader may roll back. Only the
 * header changes, and the file then opens in the default mode, DELETE. */
static bool leave_wal_mode(HuskDatabase *database)
{
    sqlite3_busy_timeout(database->connection, 0);
    return run(database, "PRAGMA journal_mode = MEMORY");
}

static bool fold(HuskDatabase *database, HuskWriterError *error)
{
    if (database->has_discarded && !husk_discard_references(database->connection))
        return failed(database, error);

    /* A file cannot leave WAL mode while a viewer has it open. The viewer keeps the old one. */
    bool is_folded = leave_wal_mode(database);
    if (!is_folded && sqlite3_errcode(database->connection) != SQLITE_BUSY)
        return failed(database, error);

    /* A copy also leaves out the pages that discarding has freed. */
    return (is_folded && !database->has_discarded) ||
           husk_claim_replace(&database->claim, write_copy, database, error);
}

bool husk_database_close(HuskDatabase *database, HuskWriterError *error)
{
    husk_forks_pause();
    for (HuskTable table = 0; table < HUSK_N_TABLES; table++) {
        sqlite3_finalize(database->one_row[table]);
        sqlite3_finalize(database->many_rows[table]);
    }
    bool folded = fold(database, error);

    disconnect(database);
    husk_claim_release(&database->claim);
    husk_forks_resume();
    return folded;
}
