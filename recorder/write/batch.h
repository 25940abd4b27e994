/* Rows that wait to be inserted, all in one transaction. */
#pragma once

#include "recorder/write/bytes.h"
#include "schema/schema.h"

/* Each takes rows with the columns of its table in tables.sql, in that order. */
typedef enum {
    HUSK_ROWS_META,
    HUSK_ROWS_SOURCE,
    HUSK_ROWS_FRAME,
    HUSK_ROWS_OP,
    HUSK_ROWS_ARGUMENTS,
    HUSK_ROWS_EVENT,
    HUSK_ROWS_EVENT_END, /* (id, last, out0) of an event that an earlier batch left open */
    HUSK_ROWS_MORE_OPERAND,
    HUSK_ROWS_MORE_UNWRAP,
    HUSK_ROWS_LAYOUT,
    HUSK_ROWS_TENSOR,
    HUSK_ROWS_VALUE,
    HUSK_ROWS_LINK,
    HUSK_ROWS_LEVEL,
    HUSK_ROWS_ERROR,
    HUSK_ROWS_COUNT,
} HuskRows;

typedef struct {
    enum {
        HUSK_CELL_NULL,
        HUSK_CELL_INTEGER,
        HUSK_CELL_REAL,
        HUSK_CELL_TEXT,
        HUSK_CELL_BLOB,
    } type;
    uint32_t length; /* of a text or blob */
    union {
        int64_t integer;
        double real;
        size_t start; /* of a text or blob, in the batch's payload */
    };
} HuskCell;

typedef struct {
    HuskBytes cells[HUSK_ROWS_COUNT];
    HuskBytes payload;
    size_t size; /* of all the above, in bytes */
    bool out_of_memory;
} HuskBatch;

#define HUSK_NULL_CELL ((HuskCell){.type = HUSK_CELL_NULL})

static inline HuskCell husk_cell_integer(int64_t integer)
{
    return (HuskCell){.type = HUSK_CELL_INTEGER, .integer = integer};
}

static inline HuskCell husk_cell_integer_if(bool present, int64_t integer)
{
    return (HuskCell){.type = present ? HUSK_CELL_INTEGER : HUSK_CELL_NULL, .integer = integer};
}

/* For ids and the other columns where NULL stands for 0. */
static inline HuskCell husk_cell_nonzero(int64_t integer)
{
    return husk_cell_integer_if(integer != 0, integer);
}

static inline HuskCell husk_cell_real(double real)
{
    return (HuskCell){.type = HUSK_CELL_REAL, .real = real};
}

/* These copy the data into @batch. A NULL @text gives a NULL cell. */
HuskCell husk_batch_text(HuskBatch *batch, const char *text);
HuskCell husk_batch_blob(HuskBatch *batch, const void *data, size_t size);

static inline void husk_batch_append(HuskBatch *batch, HuskRows rows, const HuskCell *row,
                                     size_t size)
{
    HuskCell *end = husk_bytes_extend(&batch->cells[rows], size);

    if (!end) {
        batch->out_of_memory = true;
        return;
    }
    /* Field by field, so that the compiler builds the row in place and not on the stack first. */
    for (size_t i = 0; i < size / sizeof *row; i++) {
        end[i].type = row[i].type;
        end[i].length = row[i].length;
        end[i].integer = row[i].integer;
    }
    batch->size += size;
}

#define HUSK_BATCH_ADD(batch, rows, ...)                     \
    do {                                                     \
        const HuskCell cells[] = {__VA_ARGS__};              \
        husk_batch_append(batch, rows, cells, sizeof cells); \
    } while (0)

static inline HuskCell *husk_batch_cells(const HuskBatch *batch, HuskRows rows)
{
    return (HuskCell *)batch->cells[rows].data;
}

static inline size_t husk_batch_count_cells(const HuskBatch *batch, HuskRows rows)
{
    return batch->cells[rows].size / sizeof(HuskCell);
}

/* Empties @batch, and keeps its memory for the next rows. */
void husk_batch_clear(HuskBatch *batch);
void husk_batch_free(HuskBatch *batch);
