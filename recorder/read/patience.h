/*
 * The limit on how long one task may read: a command, a step, or a job of the viewer.
 *
 * Rows can be arranged so that almost any walk takes quadratic time, and pages so that a table has
 * no end. Rather than foresee each case, the reader gives up once a task has used far more
 * processor time than a sound trace of that size needs. From then on every lookup in the trace
 * finds nothing, and husk_trace_check() says why.
 */
#pragma once

#include "recorder/read/trace.h"

/* Starts a new task on this thread. Opening a trace does so too. */
void husk_patience_renew(void);

/* Allows this thread's task the time for @trace too, where it reads more than one. */
void husk_patience_extend(HuskTrace *trace);

/* Whether reading may go on. Cheap enough for every row. */
bool husk_patience_lasts(HuskTrace *trace);

/* For tests: makes it run out on this thread after @reads more, or with 0 never so. */
void husk_patience_ration(int64_t reads);

/* Sets @error to say that it ran out. */
void husk_patience_error(HuskTrace *trace, GError **error);
