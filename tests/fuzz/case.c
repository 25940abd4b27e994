#include "tests/fuzz/case.h"

#include <glib/gstdio.h>
#include <sqlite3.h>
#include <zlib.h>

GPtrArray *seeds;
static char *folder;

static void remove_folder(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = case_scratch(name);
        g_unlink(path);
    }
    g_rmdir(folder);
}

char *case_scratch(const char *name)
{
    if (!folder) {
        folder = g_dir_make_tmp("husk-fuzz-XXXXXX", NULL);
        g_assert_nonnull(folder);
        atexit(remove_folder);
    }
    return g_build_filename(folder, name, NULL);
}

static GBytes *read_file(const char *path)
{
    GByteArray *bytes = g_byte_array_new();
    gzFile file = gzopen(path, "rb");
    guint8 block[BUFSIZ];

    if (!file)
        g_error("cannot read %s", path);
    for (int count; (count = gzread(file, block, sizeof block)) > 0;)
        g_byte_array_append(bytes, block, count);
    gzclose(file);
    return g_byte_array_free_to_bytes(bytes);
}

/* Swaps words of one length in the schema's text, wherever in the file that lies. */
static void respell(unsigned char *image, size_t size, const char *from, const char *to)
{
    size_t length = strlen(from);

    for (unsigned char *at = image; (at = memmem(at, image + size - at, from, length));)
        at = mempcpy(at, to, length);
}

#define STRICT "NOT NULL"
#define LENIENT "/*NULL*/"

static sqlite3 *open_lenient(GBytes *image)
{
    size_t size = g_bytes_get_size(image);
    unsigned char *copy = memcpy(sqlite3_malloc64(size), g_bytes_get_data(image, NULL), size);
    sqlite3 *db = NULL;

    respell(copy, size, "R " STRICT, "R " LENIENT);
    respell(copy, size, "T " STRICT, "T " LENIENT);
    respell(copy, size, "B " STRICT, "B " LENIENT);
    sqlite3_open(":memory:", &db);
    sqlite3_deserialize(db, "main", copy, (int64_t)size, (int64_t)size,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    return db;
}

static int64_t ask(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    sqlite3_step(statement);

    int64_t answer = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return answer;
}

void case_add_seed(const char *path)
{
    g_autoptr(GBytes) original = read_file(path);
    g_autofree char *large = case_scratch("large");
    Seed *seed = g_new0(Seed, 1);
    sqlite3 *db = NULL;

    seed->name = g_path_get_basename(path);
    seed->name[strcspn(seed->name, ".")] = '\0';
    seed->path = case_scratch(seed->name);
    g_file_set_contents_full(large, g_bytes_get_data(original, NULL),
                             (gssize)g_bytes_get_size(original), 0, 0600, NULL);

    char *shrink = sqlite3_mprintf("PRAGMA page_size = 2048; VACUUM INTO %Q", seed->path);
    sqlite3_open(large, &db);
    if (sqlite3_exec(db, shrink, NULL, NULL, NULL) != SQLITE_OK)
        g_error("%s: %s", path, sqlite3_errmsg(db));
    seed->n_events = ask(db, "SELECT max(count(*), 1) FROM event");
    seed->n_tensors = ask(db, "SELECT max(count(*), 1) FROM tensor");
    seed->image = read_file(seed->path);
    sqlite3_close(db);
    sqlite3_free(shrink);

    seeds = seeds ? seeds : g_ptr_array_new();
    g_ptr_array_add(seeds, seed);
}

const Seed *case_find_seed(const char *line)
{
    for (guint i = 0; line && g_str_has_prefix(line, "seed ") && i < seeds->len; i++) {
        const Seed *seed = seeds->pdata[i];

        if (g_str_equal(line + strlen("seed "), seed->name))
            return seed;
    }
    return NULL;
}

/* Reads the two numbers after @word, if @line starts with it. */
static bool is_line(const char *line, const char *word, guint64 numbers[2])
{
    char *rest = NULL;

    if (!g_str_has_prefix(line, word))
        return false;
    numbers[0] = g_ascii_strtoull(line + strlen(word), &rest, 10) & G_MAXINT64;
    numbers[1] = g_ascii_strtoull(rest, NULL, 10);
    return true;
}

bool case_write(const char *text, const char *path, Case *written)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const Seed *seed = case_find_seed(lines[0]);

    if (!seed)
        return false;
    *written = (Case){seed, .event = 1, .tensor = 1, .command = -1};

    sqlite3 *db = open_lenient(seed->image);
    for (char **line = lines + 1; *line; line++) {
        if (g_ascii_isupper(**line) && sqlite3_exec(db, *line, NULL, NULL, NULL) != SQLITE_OK &&
            !written->failure)
            written->failure = g_strdup(sqlite3_errmsg(db));
    }

    sqlite3_int64 size = 0;
    unsigned char *image = sqlite3_serialize(db, "main", &size, SQLITE_SERIALIZE_NOCOPY);
    respell(image, size, LENIENT, STRICT);
    for (char **line = lines + 1; *line; line++) {
        guint64 numbers[2];

        if (is_line(*line, "byte ", numbers) && size > 0) {
            image[numbers[0] % size] = numbers[1];
        } else if (is_line(*line, "cut ", numbers)) {
            size = MIN(size, (int64_t)numbers[0]);
        } else if (is_line(*line, "at ", numbers)) {
            written->event = 1 + (int64_t)(numbers[0] - 1) % seed->n_events;
            written->tensor = 1 + (int64_t)(numbers[0] - 1) % seed->n_tensors;
        } else if (is_line(*line, "reads ", numbers)) {
            written->reads = (int64_t)numbers[0];
        } else if (is_line(*line, "run ", numbers)) {
            written->command = (int64_t)numbers[0];
        }
    }
    g_unlink(path);
    g_file_set_contents_full(path, (const char *)image, size, 0, 0600, NULL);
    sqlite3_close(db);
    return true;
}
