/* One writer for a test to feed by hand. What it wrote is read back with plain SQLite. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>

#include "recorder/write/writer.h"
#include "tests/support/inspect.h"
#include "tests/support/scratch.h"

#define TRACE scratch_path("run.husk")

extern HuskWriter *writer;

void start(HuskKeep keep, int64_t budget);
void start_default(void);
void finish(void);

HuskId begin_call(const char *name);
void end_call(void);

/* Writes a finished trace whose only event is a call of @name. */
void record_one_call(const char *name);

/* Returns once another connection sees @count events. */
void wait_for_events(int count);

#define expect_rows(sql, rows) cr_expect_str_eq(inspect_sql(TRACE, sql), rows)
