/* Events and tensors in words. */
#include "tests/read/fixture.h"

TestSuite(describe, .init = fixture_open_per_sample, .fini = fixture_end);

static const char *flatten(HuskText *text)
{
    g_autofree char *plain = husk_text_to_plain(text);

    husk_text_free(text);
    return g_intern_string(plain);
}

static const char *words_for(HuskId id)
{
    HuskText *text = husk_text_new();
    HuskEvent event = event_at(id);

    husk_describe_event(text, trace, &event, HUSK_DESCRIBE_OP);
    return flatten(text);
}

static const char *action_of(HuskId id)
{
    HuskText *text = husk_text_new();
    HuskEvent event = event_at(id);

    husk_describe_action(text, trace, &event);
    return flatten(text);
}

Test(describe, each_kind_of_event)
{
    cr_expect_str_eq(words_for(OUTER_VMAP), "vmap(grad(loss))  size 4 -> f32[4, 2, 3]");
    cr_expect_str_eq(words_for(WRAP_X), "wrap x: f32[4, 3] -> f32[3]");
    cr_expect_str_eq(words_for(HALVE), "mul(f32[2], 0.5) -> f32[2]");
    cr_expect_str_eq(words_for(SUM + 2), "sum(f32[v3:2, 3], dim=1) -> f32[v3:2]");
    cr_expect_str_eq(words_for(SUM_BACKWARD), "backward of sum: f32[2] -> f32[2, 3]");
}

Test(describe, arguments_as_python_writes_them)
{
    fixture_open_edited("UPDATE arguments SET json = '{\"dim\":[0,1],\"keepdim\":true,"
                        "\"dtype\":null,\"mode\":\"floor\",\"eps\":1e-05,\"fill\":\"-inf\"}'");
    cr_expect_str_eq(words_for(SUM), "sum(f32[3], dim=[0, 1], keepdim=True, dtype=None, "
                                     "mode='floor', eps=1e-05, fill=-inf) -> f32[]");
}

Test(describe, a_number_where_its_tensor_would_be)
{
    fixture_open_edited("UPDATE event SET in1 = in0, in0 = NULL WHERE id = 27");
    cr_expect_str_eq(words_for(HALVE), "mul(0.5, f32[2]) -> f32[2]");
}

Test(describe, what_each_level_did)
{
    cr_expect_str_eq(action_of(LOG_AT_3), "Batching rule: peels axis 0, size 2");
    cr_expect_str_eq(action_of(LOG_AT_2), "Records a backward node, saves input 0");
    cr_expect_str_eq(action_of(MUL + 5), "Records a backward node, saves inputs 0 and 1");
    cr_expect_str_eq(action_of(TOTAL_BACKWARD + 3),
                     "Passes it through: no input is batched at this level");
    cr_expect_str_eq(action_of(LOG_KERNEL),
                     "Runs on plain tensors: the inputs are finite, but the output holds NaN, Inf");
}

Test(describe, spells_out_what_would_steer_a_terminal)
{
    g_autoptr(GString) text = g_string_new("a\033[2J\r\n\xff é");

    g_string_append_unichar(g_string_append_unichar(text, 0x9B), 0x202E);
    g_autofree char *printable = husk_printable(text->str);
    cr_expect_str_eq(printable, "a\\x1b[2J\\x0d\\n\uFFFD é\\x9b\\u202e");
}
