#include "recorder/read/records.h"

#include "recorder/read/database.h"

#define ROWS_AHEAD (HUSK_RECENT_SLOTS / 4)
#define FEW_BYTES "2048"

typedef struct {
    HuskRecent kind;
    const char *sql; /* for the rows from one id to another, with the id first */
    int rows_behind; /* that are mostly wanted next */
    void *(*read)(const HuskRows *rows);
    GDestroyNotify free;
} Table;

static const void *find(HuskTrace *trace, const Table *table, HuskId id)
{
    if (id <= 0 || id > HUSK_MAX_EVENT_ID)
        return NULL;

    const void *record = husk_recent_find(trace, table->kind, id);
    if (record)
        return record;

    HuskId *reached = &trace->read_up_to[table->kind];
    bool goes_on = id > *reached && id - *reached <= ROWS_AHEAD;
    HuskId first = id - table->rows_behind, last = goes_on ? id + ROWS_AHEAD : id;
    g_auto(HuskRows) rows = husk_rows(trace, table->sql, first, last);

    *reached = last;
    while (husk_rows_next(&rows))
        husk_recent_keep(trace, table->kind, husk_rows_integer(&rows, 0), table->read(&rows),
                         table->free);
    return husk_recent_find(trace, table->kind, id);
}

static void *read_tensor(const HuskRows *rows)
{
    HuskTensorRecord record = {
        .layout = husk_rows_integer(rows, 1),
        .inner = husk_rows_integer(rows, 2),
        .owner = husk_rows_integer(rows, 3),
        .made_by = husk_rows_integer(rows, 4),
        .value = husk_rows_integer(rows, 5),
        .offset = husk_rows_integer(rows, 6),
    };

    return g_memdup2(&record, sizeof record);
}

const HuskTensorRecord *husk_tensor_record(HuskTrace *trace, HuskId id)
{
    /* A wrapper mostly comes right after what it wraps. */
    static const Table tensors = {
        .kind = HUSK_RECENT_TENSORS,
        .sql = "SELECT id, layout, inner_id, owner, made_by, value, offset"
               " FROM tensor WHERE id BETWEEN ? AND ?",
        .rows_behind = 3,
        .read = read_tensor,
        .free = g_free,
    };

    return find(trace, &tensors, id);
}

static void *read_value(const HuskRows *rows)
{
    const void *bytes = sqlite3_column_blob(rows->statement, 9);
    HuskValueRecord record = {
        .storage = husk_rows_integer(rows, 1),
        .stored = {.known = true,
                   .has_range = !husk_rows_is_null(rows, 2),
                   .min = sqlite3_column_double(rows->statement, 2),
                   .max = sqlite3_column_double(rows->statement, 3),
                   .nans = husk_rows_integer(rows, 4),
                   .infs = husk_rows_integer(rows, 5)},
        .absent = husk_rows_string(rows, 6),
        .has_bytes = husk_rows_integer(rows, 7) != 0,
        .n_bytes = husk_rows_integer(rows, 8),
        .bytes = bytes ? g_bytes_new(bytes, sqlite3_column_bytes(rows->statement, 9)) : NULL,
    };

    return g_memdup2(&record, sizeof record);
}

static void free_value(void *record)
{
    g_bytes_unref(((HuskValueRecord *)record)->bytes);
    g_free(record);
}

const HuskValueRecord *husk_value_record(HuskTrace *trace, HuskId id)
{
    static const Table values = {
        .kind = HUSK_RECENT_VALUES,
        .sql = "SELECT id, ifnull(storage, id), min, max, nans, infs, absent,"
               " typeof(bytes) IN ('blob', 'integer'), " HUSK_VALUE_LENGTH ","
               " iif(typeof(bytes) = 'blob' AND length(bytes) <= " FEW_BYTES ", bytes, NULL)"
               " FROM value WHERE id BETWEEN ? AND ?",
        .read = read_value,
        .free = free_value,
    };

    return find(trace, &values, id);
}
