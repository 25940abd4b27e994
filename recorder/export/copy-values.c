#include "recorder/export/copy.h"

#include <math.h>

#include "recorder/read/statistics.h"

static const HuskCopyTable values = {
    "value",
    "id, storage, generation, min, max, nans, infs, ifnull(absent, iif(:elements, NULL, 'export')),"
    " iif(:elements, bytes, NULL)",
    "id IN (SELECT value FROM tensor WHERE id IN wanted_tensor)",
};

static const HuskCopyTable parts = {
    "value_part",
    "value, position, bytes",
    "value IN (SELECT value FROM tensor WHERE id IN wanted_tensor)",
};

static const HuskCopyTable tensors_with_values = {
    "tensor JOIN value ON value.id = tensor.value",
    NULL,
    "tensor.id IN wanted_tensor",
};

static bool covers_storage(const HuskOnion *plain, const HuskElementType *type, int64_t size)
{
    const HuskRing *core = husk_onion_core(plain);
    int64_t count = 1;

    for (int i = 0; i < core->ndim; i++) {
        if (core->axes[i].size > 1 && plain->strides && plain->strides[i] == 0)
            return false;
        count *= core->axes[i].size;
    }
    return count * (int64_t)type->size == size;
}

/* A bound of integers is an integer, unless it is a uint64 too large for SQLite's. As a double,
 * the largest int64 has been rounded up to 2^63. */
static void bind_bound(sqlite3_stmt *insert, int position, const HuskElementType *type,
                       double bound)
{
    if (husk_element_type_is_inexact(type) || isnan(bound) || bound > 0x1p63)
        sqlite3_bind_double(insert, position, bound); /* SQLite takes NaN as NULL */
    else
        sqlite3_bind_int64(insert, position, bound < 0x1p63 ? (int64_t)bound : INT64_MAX);
}

static bool measure_view(HuskCopy *copy, sqlite3_stmt *row, sqlite3_stmt *insert)
{
    HuskTrace *trace = copy->job->trace;
    HuskId tensor = sqlite3_column_int64(row, 0);
    g_autoptr(HuskOnion) plain = husk_onion_read(trace, tensor, copy->error);

    if (!plain)
        return false;

    const HuskElementType *type = husk_element_type_find(husk_onion_core(plain)->dtype);
    if (!type || covers_storage(plain, type, sqlite3_column_int64(row, 1)))
        return true;

    /* A view too large to read keeps the statistics of its storage. */
    g_autoptr(HuskValues) view = husk_values_read(trace, plain, 0, NULL, NULL);
    HuskStatistics statistics;
    if (!view)
        return true;

    husk_values_statistics(view, &statistics);
    sqlite3_bind_int64(insert, 1, plain->value);
    bind_bound(insert, 2, type, statistics.min);
    bind_bound(insert, 3, type, statistics.max);
    sqlite3_bind_int64(insert, 4, statistics.nans);
    sqlite3_bind_int64(insert, 5, statistics.positive_infs + statistics.negative_infs);
    return husk_copy_run(copy, insert) &&
           husk_copy_change(copy, "UPDATE tensor SET value = last_insert_rowid() WHERE id = %lld",
                            (long long)tensor);
}

/* Without the bytes, a view of part of a storage needs statistics of its own. */
static bool measure_views(HuskCopy *copy)
{
    g_autoptr(sqlite3_stmt) rows = husk_copy_select(
        copy, &tensors_with_values, "tensor.id, " HUSK_VALUE_LENGTH, "length(bytes) IS NOT NULL");

    return husk_copy_each_row(
        copy, rows,
        "INSERT INTO value (storage, generation, min, max, nans, infs, absent)"
        " SELECT ifnull(storage, id), generation, ?2, ?3, ?4, ?5, absent FROM value WHERE id = ?1",
        measure_view);
}

bool husk_copy_values(HuskCopy *copy)
{
    HuskKeep keep = copy->job->options.values;

    if (keep == HUSK_KEEP_NONE)
        return true;
    return husk_copy_table(copy, &values) &&
           (keep == HUSK_KEEP_ALL ? husk_copy_table(copy, &parts) : measure_views(copy));
}
