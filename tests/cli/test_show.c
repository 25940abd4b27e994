#include <sqlite3.h>

#include "tests/cli/fixture.h"
#include "tests/support/inspect.h"

TestSuite(show, .init = write_per_sample, .fini = scratch_remove);

Test(show, draws_each_level_under_its_op_with_the_source)
{
    sample_failure(TRACE);
    cr_expect_str_eq(output_of(run_husk("show", TRACE)),
                     "    broken.py:5  g = vmap(grad(loss))(xs)\n"
                     " 1  vmap 1  vmap(grad(loss))  size 4\n"
                     " 2  │ wrap x: #1 f32[v1:4, 3] -> #3 f32[v1 | 3]\n"
                     " 3  │ grad 2  grad(loss)  argnums=0\n"
                     " 4  │ │ wrap x: #3 f32[v1 | 3] -> #4 f32[v1 | 3]\n"
                     "    │ │ broken.py:2  y = torch.sin(x)\n"
                     " 5  │ │ sin(#4 f32[v1 | 3]) -> #7 f32[v1 | 3]\n"
                     " 6  │ │ └ grad 2  sin(#4 f32[v1 | 3]) -> #7 f32[v1 | 3]  recorded\n"
                     " 7  │ │   └ vmap 1  sin(#3 f32[v1 | 3]) -> #6 f32[v1 | 3]  batched\n"
                     " 8  │ │     └ kernel  sin(#1 f32[v1:4, 3]) -> #5 f32[v1:4, 3]\n"
                     "    │ │ broken.py:3  return (y + bias).sum()\n"
                     " 9  │ │ add(#7 f32[v1 | 3], #2 f32[5])\n"
                     "10  │ │ └ RuntimeError: add: shapes [3] and [5] do not broadcast\n");
}

Test(show, counts_depth_from_the_event_that_it_is_given)
{
    cr_expect_str_eq(
        output_of(run_husk("show", TRACE, "--event", "16", "--depth", "2")),
        "    train.py:6  z = torch.log(s)\n"
        "16  log(#13 f32[v1 v3 | 3]) -> #17 f32[v1 v3 | 3]  NaN, Inf\n"
        "17  └ vmap 3  log(#13 f32[v1 v3 | 3]) -> #17 f32[v1 v3 | 3]  batched  NaN, Inf\n");
}

Test(show, branches_where_a_rule_sends_several_ops_down)
{
    const char *out = output_of(run_husk("show", TRACE, "--event=8"));

    expect_words(out, " 9  ├ grad 2  expand(");
    expect_words(out, "10  │ └ vmap 1  expand(");
    expect_words(out, "12  └ grad 2  mul(");
}

Test(show, marks_what_was_still_running)
{
    sample_cut_short(TRACE);

    CommandResult result = run_husk("show", TRACE);
    expect_words(output_of(result), "kernel  log(#10 f32[v1:4, v3:2, 3])  unfinished\n");
    expect_words(result.err, "cut short");
}

/* Has SQLite parse the output of @result, and returns what @select finds among its events. */
static const char *query_json(CommandResult result, const char *select)
{
    char *sql =
        sqlite3_mprintf("SELECT %s FROM json_each(%Q, '$.events')", select, output_of(result));
    const char *rows = inspect_sql(TRACE, sql);

    sqlite3_free(sql);
    return rows;
}

Test(show, json_agrees_with_the_views)
{
    cr_expect_str_eq(
        query_json(run_husk("show", TRACE, "--json"),
                   "value ->> 'id', value ->> 'parent', value ->> 'last', value ->> 'kind',"
                   " value ->> 'name', value ->> 'level', value ->> 'transform',"
                   " value ->> 'file', value ->> 'line'"),
        inspect_sql(TRACE, "SELECT id, parent, last, kind, name, level, transform, file,"
                           " line FROM events"));
    cr_expect_str_eq(query_json(run_husk("show", TRACE, "--json", "--event", "25"),
                                "value ->> '$.arguments.dim', value -> '$.inputs[0].shape',"
                                " value ->> '$.outputs[0].tensor'"),
                     "2|[4,2,3]|18");
}

Test(show, json_keeps_awkward_text_whole)
{
    scratch_sql(TRACE, "UPDATE source SET path = 'a\"b\\' || char(10, 31, 233)");
    cr_expect_str_eq(
        query_json(run_husk("show", TRACE, "--json", "--depth", "1"), "value ->> 'file'"),
        "a\"b\\\n\x1fé");
}

Test(show, keeps_one_levels_dispatches)
{
    cr_expect_str_eq(
        query_json(run_husk("show", TRACE, "--json", "--level", "2"), "value ->> 'id'"),
        inspect_sql(TRACE, "SELECT id FROM events WHERE kind = 'dispatch' AND level = 2"));
    cr_expect_str_eq(
        output_of(run_husk("show", TRACE, "--level", "3", "--event", "21")),
        "    train.py:7  return z.sum(0)\n"
        "22  vmap 3  sum(#17 f32[v1 v3 | 3], dim=0) -> #21 f32[v1 v3 |]  batched  NaN, Inf\n");
}

Test(show, names_what_is_wrong_with_an_option)
{
    expect_refusal(run_husk("show", TRACE, "--event", "63"), "no event 63; its events are 1 to 62");
    expect_refusal(run_husk("show", TRACE, "--event", "x"), "--event must be a whole number");
    expect_refusal(run_husk("show", TRACE, "--event", "99999999999999999999"), "--event must be");
    expect_refusal(run_husk("show", TRACE, "--depth", "0"), "at least 1");
    expect_refusal(run_husk("show", TRACE, "--level", "4"), "from 1 to 3");
}

Test(show, fails_where_it_meets_damage)
{
    scratch_sql(TRACE, "DELETE FROM op WHERE name = 'log'");

    CommandResult result = run_husk("show", TRACE);
    cr_expect_eq(result.status, 2);
    expect_words(result.err, "is damaged");
}
