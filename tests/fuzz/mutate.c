/* libFuzzer's mutator: adds, drops and changes the lines of a case. */
#include "tests/fuzz/case.h"

#include <sqlite3.h>

#include "schema/schema.h"

#define MAX_LINES 16
#define PICK(random, array) ((array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))])

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

typedef struct {
    char *table;
    char *name;
    char *key; /* the table's first column */
    bool is_text;
} Column;

/* In each, @ is the cell, @KEY its row's key and @N a small number. */
static const char *const numbers[] = {
    "NULL",
    "0",
    "-1",
    "1",
    "2",
    "@N",
    "@ + 1",
    "@ - 1",
    "@ + @N",
    "@ - @N",
    "@KEY",
    "@KEY + 1",
    "@KEY - 1",
    "64",
    "65",
    "2147483647",
    "4294967296",
    "1 << 56",
    "1 << 60",
    "9223372036854775807",
    "1 << 63",
    "@ + (1 << 40)",
    "1e300",
    "9e999",
    "'x'",
    "x'ff00'",
    "zeroblob(@N)",
    "x'0000c07f0000807f'",
};

static const char *const texts[] = {
    "NULL",
    "''",
    "@N",
    "'[]'",
    "'[0]'",
    "'[@N]'",
    "'[-1, @N]'",
    "'[\"j1\", @N]'",
    "'{'",
    "'_'",
    "x'ffc3'",
    "@ || '_'",
    "substr(@, 2)",
    "substr(@, 1, @N)",
    "'%s%n<b>&' || char(27, 93, 7, 155, 8238, 10, 34) || @",
    "@ || char(27, 93, 7, 155, 8238)",
    "replace(@, '[', '[1,')",
    "replace(@, '[', '[0,')",
    "replace(@, ']', ',@N]')",
    "replace(@, '@N', '0')",
    "replace(@, '@N', '-1')",
    "replace(@, '@N', '99999999999')",
    "replace(@, char(10), ' ')",
};

/* For one member of an object or an array. */
static const char *const members[] = {
    "null",
    "-1",
    "0",
    "@N",
    "-@N",
    "99",
    "9223372036854775807",
    "1e999",
    "\"\"",
    "\"\\u001b]\\u009b\\u202e\"",
    "[]",
    "[@N]",
    "[-1,99]",
    "[0,0,0,0,0,0,0,0,0]",
    "{}",
    "true",
};

static const int strides[] = {1, 2, 3, 3, 5, 7, 7, 17, 17, 61};

static int add_column(void *columns, int count, char **row, char **names)
{
    Column column = {g_strdup(row[0]), g_strdup(row[1]), g_strdup(row[2]), *row[3] == 'T'};

    g_array_append_val(columns, column);
    return SQLITE_OK;
}

static const Column *pick_column(GRand *random)
{
    static GArray *columns;

    if (!columns) {
        sqlite3 *db = NULL;

        columns = g_array_new(FALSE, FALSE, sizeof(Column));
        sqlite3_open(":memory:", &db);
        sqlite3_exec(db, husk_schema_tables, NULL, NULL, NULL);
        sqlite3_exec(db,
                     "SELECT t.name, c.name, k.name, c.type FROM sqlite_schema AS t,"
                     " pragma_table_info(t.name) AS c, pragma_table_info(t.name) AS k"
                     " JOIN (VALUES (1), (2), (3)) AS copy" /* for the tables that matter most */
                     " WHERE t.type = 'table' AND k.cid = 0 AND (copy.column1 = 1"
                     " OR t.name IN ('event', 'op', 'tensor', 'layout'))",
                     add_column, columns, NULL);
        sqlite3_close(db);
    }
    return &g_array_index(columns, Column, g_rand_int_range(random, 0, columns->len));
}

static int small_number(GRand *random)
{
    return g_rand_int_range(random, 0, g_rand_boolean(random) ? 8 : 300);
}

static char *edit_of_rows(GRand *random)
{
    static const Column arguments = {"arguments", "json", "id", true};
    int choice = g_rand_int_range(random, 0, 16);
    const Column *column = choice < 2 ? &arguments : pick_column(random);
    int stride = PICK(random, strides);
    GString *sql = g_string_new("UPDATE OR IGNORE @TABLE SET @ = ");
    g_autofree char *number = g_strdup_printf("%d", small_number(random));

    if (choice < 2 || (choice < 4 && column->is_text))
        g_string_append_printf(sql,
                               "json_set(@, ifnull((SELECT fullkey FROM json_each(@) LIMIT 1"
                               " OFFSET %d), '$.dim'), json('%s'))",
                               g_rand_int_range(random, 0, 6), PICK(random, members));
    else if (choice < 8)
        g_string_append(sql,
                        "(SELECT @ FROM @TABLE LIMIT 1 OFFSET @N % (SELECT count(*) FROM @TABLE))");
    else if (choice == 8)
        g_string_assign(sql, "DELETE FROM @TABLE");
    else
        g_string_append(sql, column->is_text ? PICK(random, texts) : PICK(random, numbers));
    g_string_append_printf(sql, " WHERE @KEY %% %d = %d", stride,
                           g_rand_int_range(random, 0, stride));
    g_string_replace(sql, "@TABLE", column->table, 0);
    g_string_replace(sql, "@KEY", column->key, 0);
    g_string_replace(sql, "@N", number, 0);
    g_string_replace(sql, "@", column->name, 0);
    return g_string_free(sql, FALSE);
}

static char *new_edit(GRand *random, const Seed *seed)
{
    int choice = g_rand_int_range(random, 0, 100);
    int offset = g_rand_int_range(random, 0, (int)g_bytes_get_size(seed->image));

    if (choice == 0)
        return g_strdup_printf("cut %d", offset);
    if (choice < 6)
        return g_strdup_printf("reads %d", g_rand_int_range(random, 1, 50 << choice));
    if (choice < 12)
        return g_strdup_printf("byte %d %d", offset, g_rand_int_range(random, 0, 256));
    return edit_of_rows(random);
}

enum {
    SEED_LINE,
    AT_LINE,
    RUN_LINE,
    FIRST_EDIT
};

static void set_line(GPtrArray *lines, guint position, char *line)
{
    g_free(lines->pdata[position]);
    lines->pdata[position] = line;
}

static void change(GPtrArray *lines, GRand *random)
{
    int choice = g_rand_int_range(random, 0, 20);
    const Seed *seed = case_find_seed(lines->pdata[SEED_LINE]);

    if (!seed || choice == 0) {
        seed = seeds->pdata[g_rand_int_range(random, 0, seeds->len)];
        set_line(lines, SEED_LINE, g_strconcat("seed ", seed->name, NULL));
    }
    if (!lines->pdata[AT_LINE] || choice < 3)
        set_line(lines, AT_LINE, g_strdup_printf("at %d", g_rand_int_range(random, 1, 5000)));
    /* The first commands have the most code behind them. */
    if (!lines->pdata[RUN_LINE] || choice == 3 || choice == 4)
        set_line(lines, RUN_LINE,
                 g_strdup_printf("run %d", g_rand_int_range(random, 0, choice == 3 ? 5 : 1000)));
    if (lines->len >= MAX_LINES || (lines->len > FIRST_EDIT && choice >= 5 && choice < 9))
        g_ptr_array_remove_index(lines, g_rand_int_range(random, FIRST_EDIT, lines->len));
    else if (choice >= 9)
        g_ptr_array_add(lines, new_edit(random, seed));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) old = g_strsplit(g_strchomp(text), "\n", -1);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (char **line = old; *line; line++)
        g_ptr_array_add(lines, g_strdup(*line));
    g_ptr_array_set_size(lines, MAX(lines->len, FIRST_EDIT));
    for (int count = g_rand_int_range(random, 1, 7); count > 0; count--)
        change(lines, random);
    g_ptr_array_add(lines, NULL);

    g_autofree char *changed = g_strjoinv("\n", (char **)lines->pdata);
    size_t length = g_strlcpy((char *)data, changed, max_size);
    return MIN(length, max_size - 1);
}
