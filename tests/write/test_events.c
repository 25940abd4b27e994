#include <math.h>

#include "tests/write/fixture.h"

TestSuite(events, .init = start_default, .fini = scratch_remove, .timeout = 60);

static HuskId plain(void)
{
    return husk_writer_plain(writer, &(HuskWriteTensor){.dtype = "float32"}, &(HuskWriteMemory){0});
}

static HuskId batched(HuskId inner)
{
    return husk_writer_wrapper(writer, &(HuskWriteTensor){.dtype = "float32"},
                               &(HuskWriteWrapper){"batched", 1, 0, inner, 0});
}

Test(events, form_a_tree_in_preorder)
{
    begin_call("a");
    begin_call("b");
    begin_call("c");
    end_call();
    end_call();
    begin_call("d");
    end_call();
    end_call();
    begin_call("e");
    end_call();
    finish();

    expect_rows("SELECT id, parent, last, name FROM events",
                "1|NULL|4|a; 2|1|3|b; 3|2|3|c; 4|1|4|d; 5|NULL|5|e");
}

Test(events, are_visible_while_open_and_end_after_their_commit)
{
    HuskId result = plain();

    begin_call("outer");
    wait_for_events(1);
    expect_rows("SELECT last FROM events", "NULL");
    expect_rows("SELECT value FROM info WHERE key = 'state'", "recording");

    begin_call("inner");
    end_call();
    husk_writer_end(writer, &result, 1);
    finish();

    expect_rows("SELECT id, last FROM events", "1|2; 2|2");
    expect_rows("SELECT * FROM operands", "1|out|0|1");
}

Test(events, still_open_at_the_close_are_ended)
{
    begin_call("outer");
    begin_call("inner");
    finish();

    expect_rows("SELECT last FROM events", "2; 2");
    expect_rows("SELECT value FROM info WHERE key = 'state'", "complete");
}

Test(events, an_end_without_a_begin_is_ignored)
{
    end_call();
    begin_call("sin");
    finish();

    expect_rows("SELECT id, parent, last FROM events", "1|NULL|1");
}

Test(events, keep_any_number_of_operands_and_skip_numbers)
{
    HuskId t[6];

    for (int i = 0; i < 6; i++)
        t[i] = plain();

    HuskWriteInput inputs[] = {{0, false}, {t[0], false}, {t[1], false}, {0, false}, {t[2], false}};
    husk_writer_begin(writer, &(HuskWriteEvent){.name = "op", .inputs = inputs, .n_inputs = 5});
    husk_writer_end(writer, (HuskId[]){t[3], 0, t[5]}, 3);
    finish();

    expect_rows("SELECT role, position, tensor FROM operands ORDER BY role, position",
                "in|1|1; in|2|2; in|4|3; out|0|4; out|2|6");
}

Test(events, list_every_wrapper_taken_off)
{
    HuskId t[5];

    for (int i = 0; i < 5; i++)
        t[i] = batched(plain());

    HuskWriteInput inputs[] = {{t[0], false}, {t[1], true}, {t[2], true}, {t[3], false}};
    HuskId event =
        husk_writer_begin(writer, &(HuskWriteEvent){.name = "op", .inputs = inputs, .n_inputs = 4});
    husk_writer_unwrap(writer, event, t[4]);
    husk_writer_unwrap(writer, event, t[4]);
    finish();

    expect_rows("SELECT * FROM unwraps ORDER BY outer_id", "1|1|4|3; 1|1|6|5; 1|1|10|9");
}

Test(events, carry_their_line_and_its_callers)
{
    HuskId source = husk_writer_source(writer, "/work/café.py", "y = f(x)\n");
    HuskId outer =
        husk_writer_frame(writer, &(HuskWriteFrame){0, source, 9, "<module>", "y", NULL});
    HuskId inner = husk_writer_frame(writer, &(HuskWriteFrame){outer, source, 3, "f", NULL, NULL});

    cr_expect_eq(husk_writer_source(writer, "/work/café.py", NULL), source);
    cr_expect_eq(husk_writer_frame(writer, &(HuskWriteFrame){outer, source, 3, "f", NULL, NULL}),
                 inner);
    husk_writer_begin(writer, &(HuskWriteEvent){.name = "sin", .frame = inner});
    finish();

    expect_rows("SELECT file, line, function FROM events", "/work/café.py|3|f");
    expect_rows("SELECT id, caller, target FROM frames", "1|NULL|y; 2|1|NULL");
    expect_rows("SELECT text FROM sources", "y = f(x)\n");
}

Test(events, have_their_arguments_as_json)
{
    HuskWriteArgument arguments[] = {
        {"dim", HUSK_WRITE_INTEGERS, .integers = {(int64_t[]){0, -1}, 2}},
        {"keepdim", HUSK_WRITE_BOOL, .integer = 1},
        {"alpha", HUSK_WRITE_REAL, .real = 0.1},
        {"scale", HUSK_WRITE_REAL, .real = 2},
        {"fill", HUSK_WRITE_REAL, .real = -INFINITY},
        {"count", HUSK_WRITE_INTEGER, .integer = INT64_MIN},
        {"mode", HUSK_WRITE_TEXT, .text = "a\"b\\\n"},
        {"dtype", HUSK_WRITE_NULL, .integer = 0},
    };
    HuskId id = husk_writer_arguments(writer, arguments, G_N_ELEMENTS(arguments));

    cr_expect_eq(husk_writer_arguments(writer, arguments, G_N_ELEMENTS(arguments)), id);
    cr_expect_eq(husk_writer_arguments(writer, NULL, 0), 0);
    husk_writer_begin(writer, &(HuskWriteEvent){.name = "op", .arguments = id});
    finish();

    expect_rows("SELECT arguments FROM events",
                "{\"dim\":[0,-1],\"keepdim\":true,\"alpha\":0.1,\"scale\":2.0,\"fill\":\"-inf\","
                "\"count\":-9223372036854775808,\"mode\":\"a\\\"b\\\\\\u000a\",\"dtype\":null}");
    expect_rows("SELECT arguments ->> 'mode' FROM events", "a\"b\\\n");
}

Test(events, text_that_is_not_utf8_is_mended)
{
    husk_writer_meta(writer, "program", "caf\xE9 \xED\xA0\x80 é");
    finish();

    expect_rows("SELECT value FROM info WHERE key = 'program'", "caf\uFFFD \uFFFD\uFFFD\uFFFD é");
}

Test(events, a_later_level_or_error_row_replaces_the_earlier)
{
    HuskId vmap = husk_writer_begin(
        writer, &(HuskWriteEvent){.kind = HUSK_EVENT_TRANSFORM, .name = "vmap", .level = 1});
    HuskId error =
        husk_writer_begin(writer, &(HuskWriteEvent){.kind = HUSK_EVENT_ERROR, .name = "KeyError"});

    husk_writer_level(writer, vmap, &(HuskWriteLevel){"f", 4, 8, 0, 0});
    husk_writer_level(writer, vmap, &(HuskWriteLevel){"f", 4, 8, 0, 7});
    husk_writer_error(writer, error, &(HuskWriteError){.message = "'w'"});
    husk_writer_error(writer, error, &(HuskWriteError){.message = "'w'", .fatal = true});
    finish();

    expect_rows("SELECT api, function, batch_size, first_lane, returned_at FROM transforms",
                "vmap|f|4|8|7");
    expect_rows("SELECT class, message, fatal FROM errors", "KeyError|'w'|1");
}

/* Far more than the buffer and the table of interned rows hold. */
Test(events, none_is_lost_or_confused_in_a_long_run)
{
    begin_call("loop");
    for (int64_t step = 2; step <= 80000; step++) {
        HuskWriteArgument argument = {"step", HUSK_WRITE_INTEGER, .integer = step % 40000};
        HuskId arguments = husk_writer_arguments(writer, &argument, 1);

        husk_writer_begin(writer, &(HuskWriteEvent){.name = "add", .arguments = arguments});
        end_call();
    }
    finish();

    expect_rows("SELECT count(*) FROM events"
                " WHERE parent = 1 AND last = id AND arguments ->> 'step' = id % 40000",
                "79999");
    expect_rows("SELECT last FROM events WHERE id = 1", "80000");
}
