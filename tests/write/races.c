/* Threads share a writer that discards as it goes. ThreadSanitizer, which Criterion cannot run
 * under, fails this on a race. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "recorder/write/writer.h"

enum {
    N_THREADS = 3,
    N_CALLS = 4000,
    N_KEPT = 10,
    LARGE_EVERY = 1000,
};

static void *make_calls(void *writer)
{
    static const float elements[1 << 20];

    for (int i = 0; i < N_CALLS; i++) {
        int64_t length = i % LARGE_EVERY ? 4 : 1 << 20;
        HuskWriteMemory memory = {"cpu", &(int64_t){1}, 0, length, elements, &(HuskStorageMemo){0}};
        HuskWriteArgument step = {"step", HUSK_WRITE_INTEGER, .integer = i};
        HuskWriteEvent event = {HUSK_EVENT_TRANSFORM, "vmap", 1, .transform = "vmap",
                                .arguments = husk_writer_arguments(writer, &step, 1)};
        HuskId call = husk_writer_begin(writer, &event);

        husk_writer_begin(writer, &(HuskWriteEvent){HUSK_EVENT_CALL, .name = "zeros"});

        HuskId tensor =
            husk_writer_plain(writer, &(HuskWriteTensor){"float32", 1, &length, call}, &memory);
        husk_writer_end(writer, &tensor, 1);
        husk_writer_end(writer, &tensor, husk_writer_has_tensor(writer, tensor));
    }
    return NULL;
}

static int count_transforms(const char *path)
{
    sqlite3 *db;
    sqlite3_stmt *query = NULL;

    sqlite3_open(path, &db);
    sqlite3_prepare_v2(db, "SELECT count(*) FROM events WHERE kind = 'transform'", -1, &query,
                       NULL);

    int count = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
    sqlite3_finalize(query);
    sqlite3_close(db);
    return count;
}

int main(int argc, char **argv)
{
    HuskWriterError error;
    HuskWriter *writer =
        husk_writer_open(argv[1], HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET, &error);
    pthread_t threads[N_THREADS];

    if (writer) {
        husk_writer_keep_last(writer, N_KEPT);
        for (int i = 0; i < N_THREADS; i++)
            pthread_create(&threads[i], NULL, make_calls, writer);
        for (int i = 0; i < N_THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    if (writer && husk_writer_close(writer, &error))
        return count_transforms(argv[1]) == N_KEPT ? EXIT_SUCCESS : EXIT_FAILURE;
    puts(error.text);
    return EXIT_FAILURE;
}
