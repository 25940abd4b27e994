/* Edited rows give a message, never a crash.
 * Program 1 is the sample's score_mod, 2 its mask_mod. */
#include <criterion/criterion.h>

#include "recorder/attention/cell.h"
#include "recorder/attention/map.h"
#include "tests/support/attention-sample.h"
#include "tests/support/scratch.h"

TestSuite(damage, .fini = scratch_remove);

#define STEP(position, change) \
    "UPDATE program_step SET " change " WHERE program = 1 AND position = " #position
#define LAYOUT(old, change) "UPDATE layout SET " change " WHERE shape = '" old "'"
#define QUERY "[2,2,4,37,3]"
#define KEY "[2,2,2,45,3]"
#define BLOCKS "[2,1,1,5,6]"
#define SLOPES "[2,4]"

typedef struct {
    const char *sql;
    const char *words;
} Edit;

static bool recompute_all(HuskTrace *trace, GError **error)
{
    g_autoptr(HuskFusedCall) call = husk_fused_call_read(trace, SAMPLE_KERNEL, error);
    g_autoptr(HuskHead) head =
        call ? husk_head_read(trace, call, (int64_t[HUSK_TRACE_MAX_DIMS]){1, 1}, error) : NULL;

    for (HuskMapKind kind = 0; head && kind < HUSK_N_MAPS; kind++) {
        g_autoptr(HuskMap) map =
            husk_map_compute(head, kind, husk_sample_range(0, call->n_queries, 64),
                             husk_sample_range(0, call->n_keys, 64), NULL, error);

        if (!map)
            return false;
    }

    g_autoptr(HuskHeadCell) cell = head ? husk_head_cell_compute(head, 0, 0, error) : NULL;
    return cell != NULL;
}

/* Returns why the edited sample cannot be recomputed, or NULL. */
static char *refusal_after(const char *sql)
{
    static GBytes *original;
    const char *path = scratch_path("run.husk");
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GError) error = NULL;

    if (!original) {
        sample_attention(path, HUSK_KEEP_ALL);
        original = g_file_load_bytes(file, NULL, NULL, NULL);
    }
    cr_assert(g_file_set_contents_full(path, g_bytes_get_data(original, NULL),
                                       (gssize)g_bytes_get_size(original), G_FILE_SET_CONTENTS_NONE,
                                       0666, NULL));

    g_autofree char *script =
        g_strconcat("PRAGMA synchronous = OFF;", sql, "; SELECT total_changes()", NULL);
    cr_assert(scratch_sql(path, script) > 0, "%s changes nothing", sql);

    g_autoptr(HuskTrace) trace = husk_trace_open(path, NULL);
    return recompute_all(trace, &error) ? NULL : g_strdup(error->message);
}

static void expect_refusals(const Edit *edits, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *refusal = refusal_after(edits[i].sql);

        cr_expect(refusal && strstr(refusal, edits[i].words), "%s: %s", edits[i].sql,
                  refusal ? refusal : "accepted");
    }
}

Test(damage, in_a_program)
{
    static const Edit edits[] = {
        {STEP(8, "operands = '[5,8]'"), "not earlier steps"},
        {STEP(8, "operands = '[5,-1]'"), "not earlier steps"},
        {STEP(8, "operands = '[5,4294967297]'"), "not earlier steps"},
        {STEP(8, "operands = '[0,0,0,0,0,0,0,0,0]'"), "not earlier steps"},
        {STEP(8, "operands = 'x'"), "not earlier steps"},
        {STEP(8, "operands = '[5]'"), "cannot be run"},
        {STEP(8, "operands = '[5,6]'"), "cannot be run"},
        {STEP(8, "name = 'matmul'"), "no pointwise op"},
        {STEP(8, "name = NULL"), "no pointwise op"},
        {STEP(8, "kind = 'exec'"), "unknown kind"},
        {STEP(8, "kind = 'argument'"), "out of place"},
        {STEP(8, "dtype = 'complex64'"), "unknown dtype"},
        {STEP(8, "dtype = 'bool'"), "cannot be run"},
        {STEP(7, "operands = '[]'"), "cannot be run"},
        {STEP(5, "number = 1"), "table that there is not"},
        {STEP(5, "number = -4294967296"), "table that there is not"},
        {STEP(5, "operands = '[0]'"), "cannot be run"},
        {STEP(5, "operands = '[2,2]'"), "cannot be run"},
        {STEP(3, "dtype = 'bool'"), "not the argument query"},
        {STEP(0, "dtype = 'float64'"), "wrong dtype"},
        {"DELETE FROM program_step WHERE position = 6", "is missing"},
        {"DELETE FROM program_step WHERE position > 2", "lacks its arguments"},
        {"DELETE FROM program", "is missing"},
        {"UPDATE program SET result = 4294967296", "none of its steps"},
        {"UPDATE program SET result = 0 WHERE id = 2", "wrong dtype"},
        {"UPDATE program SET tables = 1000000000000", "number of tables"},
        {"UPDATE program SET tables = 2", "table of the attention"},
        {"WITH RECURSIVE n (i) AS (SELECT 12 UNION SELECT i + 1 FROM n WHERE i < 5000)"
         " INSERT INTO program_step SELECT 1, i, 'number', NULL, 'int64', '[]', 0, NULL FROM n",
         "too many steps"},
    };

    expect_refusals(edits, G_N_ELEMENTS(edits));
}

Test(damage, in_the_settings_and_the_operands)
{
    static const Edit edits[] = {
        {"UPDATE attention SET query_block = 0", "not positive"},
        {"UPDATE attention SET key_block = 7", "block mask"},
        {"UPDATE attention SET lane_axes = 0", "query"},
        {"UPDATE attention SET lane_axes = 4294967297", "lane axes"},
        {"UPDATE event SET in1 = NULL", "key of the attention in event 7 is missing"},
        {"UPDATE event SET in0 = 999", "999"},
        {LAYOUT(QUERY, "dtype = 'int32'"), "query"},
        {LAYOUT(QUERY, "strides = '[9999,1,1,1,1]'"), "past its bytes"},
        {LAYOUT(KEY, "shape = '[2,2,3,45,3]'"), "key"},
        {LAYOUT(KEY, "shape = '[2,2,0,45,3]'"), "key"},
        {LAYOUT(KEY, "shape = '[2,2,2,45,2]'"), "key"},
        {LAYOUT(KEY, "shape = '[2,2,2,1000000000000,3]', strides = '[0,0,0,0,1]'"), "at most"},
        {LAYOUT(BLOCKS, "dtype = 'float32'"), "block mask"},
        {LAYOUT(SLOPES, "shape = '[1,4]'"), "table"},
        {LAYOUT(SLOPES, "dtype = 'int32'"), "cannot be run"},
        {LAYOUT("[2,2,4,37]", "shape = '[2,2,4,36]'"), "peak"},
        {"UPDATE value SET bytes = CAST(printf('%.120c', 'x') AS BLOB) WHERE length(bytes) = 120",
         "no kind of block"},
    };

    expect_refusals(edits, G_N_ELEMENTS(edits));
}

Test(damage, that_leaves_a_program_valid_only_changes_its_values)
{
    static const char *const edits[] = {
        STEP(10, "number = NULL"),
        STEP(10, "number = 1e999"),
        STEP(8, "frame = 999"),
        "UPDATE attention SET scale = NULL, query_block = 9223372036854775807",
        "UPDATE program_step SET operands = '[0,0]' WHERE name = 'lt'",
        "UPDATE layout SET shape = '[2,0]' WHERE shape = '" SLOPES "'",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autofree char *refusal = refusal_after(edits[i]);

        cr_expect_null(refusal, "%s: %s", edits[i], refusal);
    }
}
