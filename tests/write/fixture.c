#include "tests/write/fixture.h"

HuskWriter *writer;

void start(HuskKeep keep, int64_t budget)
{
    HuskWriterError error = {0};

    writer = husk_writer_open(TRACE, keep, budget, &error);
    cr_assert_not_null(writer, "%s", error.text);
}

void start_default(void)
{
    start(HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
}

void finish(void)
{
    HuskWriterError error = {0};

    cr_assert(husk_writer_close(writer, &error), "%s", error.text);
}

HuskId begin_call(const char *name)
{
    return husk_writer_begin(writer, &(HuskWriteEvent){.kind = HUSK_EVENT_CALL, .name = name});
}

void end_call(void)
{
    husk_writer_end(writer, NULL, 0);
}

void record_one_call(const char *name)
{
    start_default();
    begin_call(name);
    end_call();
    finish();
}

void wait_for_events(int count)
{
    while (g_ascii_strtoll(inspect_sql(TRACE, "SELECT count(*) FROM event"), NULL, 10) < count)
        g_usleep(2000);
}
