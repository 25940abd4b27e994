#include "recorder/read/database.h"

#include "recorder/read/patience.h"
#include "recorder/read/text.h"

#include <math.h>

void husk_database_damaged(HuskTrace *trace, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *how = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_DAMAGED, "%s is damaged: %s", trace->path,
                how);
}

void husk_database_error(HuskTrace *trace, GError **error)
{
    const char *message = sqlite3_errmsg(trace->db);

    switch (sqlite3_errcode(trace->db)) {
    case SQLITE_INTERRUPT:
        if (trace->given_up)
            husk_patience_error(trace, error);
        else
            g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "cancelled");
        break;
    case SQLITE_BUSY:
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_READONLY:
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_UNREADABLE, "cannot read %s: %s",
                    trace->path, message);
        break;
    default:
        husk_database_damaged(trace, error, "%s", message);
    }
}

static void remember_failure(HuskTrace *trace)
{
    if (!trace->failure)
        husk_database_error(trace, &trace->failure);
}

HuskRows husk_rows_start(HuskTrace *trace, const char *sql, const int64_t *parameters, int count)
{
    HuskRows rows = {.trace = trace, .statement = g_hash_table_lookup(trace->statements, sql)};

    /* A visitor may ask the very question that is being answered. */
    rows.temporary = rows.statement && sqlite3_stmt_busy(rows.statement);
    if (!rows.statement || rows.temporary) {
        if (sqlite3_prepare_v2(trace->db, sql, -1, &rows.statement, NULL) != SQLITE_OK) {
            remember_failure(trace);
            return rows;
        }
        if (!rows.temporary)
            g_hash_table_insert(trace->statements, (char *)sql, rows.statement);
    }
    for (int i = 0; i < count; i++)
        sqlite3_bind_int64(rows.statement, i + 1, parameters[i]);
    return rows;
}

HuskRows husk_rows_with_text(HuskTrace *trace, const char *sql, const char *text)
{
    HuskRows rows = husk_rows_start(trace, sql, NULL, 0);

    if (rows.statement)
        sqlite3_bind_text(rows.statement, 1, text, -1, SQLITE_TRANSIENT);
    return rows;
}

bool husk_rows_next(HuskRows *rows)
{
    if (!rows->statement)
        return false;

    int status = husk_patience_lasts(rows->trace) ? sqlite3_step(rows->statement) : SQLITE_DONE;
    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        remember_failure(rows->trace);
    husk_rows_end(rows);
    return false;
}

void husk_rows_end(HuskRows *rows)
{
    if (rows->temporary)
        sqlite3_finalize(rows->statement);
    else
        sqlite3_reset(rows->statement);
    rows->statement = NULL;
}

bool husk_rows_is_null(const HuskRows *rows, int column)
{
    return sqlite3_column_type(rows->statement, column) == SQLITE_NULL;
}

int64_t husk_rows_integer(const HuskRows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

double husk_rows_real(const HuskRows *rows, int column)
{
    return husk_rows_is_null(rows, column) ? NAN : sqlite3_column_double(rows->statement, column);
}

char *husk_rows_dup_string(const HuskRows *rows, int column)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);

    return text ? g_utf8_make_valid(text, -1) : NULL;
}

const char *husk_rows_passage(const HuskRows *rows, int column, size_t max_bytes)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    g_autofree char *start = text ? husk_excerpt(text, strlen(text), max_bytes) : NULL;

    return start ? g_string_chunk_insert_const(rows->trace->strings, start) : NULL;
}

const char *husk_rows_string(const HuskRows *rows, int column)
{
    return husk_rows_passage(rows, column, HUSK_MAX_NAME_BYTES);
}

static int read_list(const HuskRows *rows, int column, int64_t least,
                     int64_t sizes[HUSK_TRACE_MAX_DIMS], const char **symbols)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);

    if (!text || *text++ != '[')
        return -1;
    for (int count = 0;; count++) {
        char *end = NULL;

        text += strspn(text, ", ");
        if (*text == ']')
            return count;
        if (count < HUSK_TRACE_MAX_DIMS && symbols && *text == '"' &&
            (end = strchr(text + 1, '"'))) {
            g_autofree char *symbol = husk_excerpt(text + 1, end - text - 1, HUSK_MAX_NAME_BYTES);

            sizes[count] = HUSK_UNKNOWN_SIZE;
            symbols[count] = g_string_chunk_insert_const(rows->trace->strings, symbol);
            text = end + 1;
            continue;
        }
        if (count == HUSK_TRACE_MAX_DIMS || !g_ascii_isdigit(text[*text == '-']))
            return -1;
        sizes[count] = g_ascii_strtoll(text, &end, 10);
        if (sizes[count] < least || sizes[count] > HUSK_MAX_ELEMENTS)
            return -1;
        text = end;
    }
}

int husk_rows_sizes(const HuskRows *rows, int column, int64_t sizes[HUSK_TRACE_MAX_DIMS])
{
    return read_list(rows, column, 0, sizes, NULL);
}

int husk_rows_shape(const HuskRows *rows, int column, int64_t sizes[HUSK_TRACE_MAX_DIMS],
                    const char *symbols[HUSK_TRACE_MAX_DIMS])
{
    return read_list(rows, column, HUSK_UNKNOWN_SIZE, sizes, symbols);
}

int64_t husk_rows_single(HuskRows rows)
{
    int64_t value = husk_rows_next(&rows) ? husk_rows_integer(&rows, 0) : 0;

    husk_rows_end(&rows);
    return value;
}

GArray *husk_rows_ids(HuskRows rows)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(HuskId));

    while (husk_rows_next(&rows)) {
        HuskId id = husk_rows_integer(&rows, 0);
        g_array_append_val(ids, id);
    }
    return ids;
}

void *husk_cache_find(HuskTrace *trace, HuskCache cache, HuskId id)
{
    return g_hash_table_lookup(trace->caches[cache], &id);
}

void *husk_cache_keep(HuskTrace *trace, HuskCache cache, HuskId id, void *row)
{
    g_hash_table_insert(trace->caches[cache], g_memdup2(&id, sizeof id), row);
    return row;
}

static HuskRecentSlot *slot_of(HuskTrace *trace, HuskRecent kind, HuskId id)
{
    return &trace->recent[kind][(uint64_t)id % HUSK_RECENT_SLOTS];
}

void *husk_recent_find(HuskTrace *trace, HuskRecent kind, HuskId id)
{
    const HuskRecentSlot *slot = slot_of(trace, kind, id);

    return slot->id == id && husk_patience_lasts(trace) ? slot->row : NULL;
}

void husk_recent_keep(HuskTrace *trace, HuskRecent kind, HuskId id, void *row, GDestroyNotify free)
{
    HuskRecentSlot *slot = slot_of(trace, kind, id);

    if (slot->row)
        slot->free(slot->row);
    *slot = (HuskRecentSlot){id, row, free};
}

void husk_recent_clear(HuskTrace *trace)
{
    for (HuskRecent kind = 0; kind < HUSK_N_RECENT; kind++) {
        for (HuskId id = 0; id < HUSK_RECENT_SLOTS; id++)
            husk_recent_keep(trace, kind, id, NULL, NULL);
    }
}

HuskId husk_database_thread_end(HuskTrace *trace, HuskId event)
{
    HuskId last = husk_rows_single(husk_rows(
        trace, "SELECT id FROM event WHERE id < (?1 / ?2 + 1) * ?2 ORDER BY id DESC LIMIT 1", event,
        HUSK_TRACE_IDS_PER_THREAD));

    return CLAMP(last, event, HUSK_MAX_EVENT_ID);
}
