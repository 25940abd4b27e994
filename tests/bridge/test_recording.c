/* What the engine's work looks like through the views of the trace format. */
#include <criterion/criterion.h>
#include <husk/husk.h>
#include <husk/record.h>

#include "tests/support/inspect.h"
#include "tests/support/scratch.h"

#define TRACE scratch_path("engine.husk")
#define expect_rows(sql, rows) cr_expect_str_eq(inspect_sql(TRACE, sql), rows)

TestSuite(recording, .fini = scratch_remove);

static HuskTensor *sum_of_sines(HuskTensor *x)
{
    return husk_sum(husk_sin(x), HUSK_NO_INTS, false);
}

static HuskTensor *grad_3(HuskTensor *x)
{
    return husk_grad(sum_of_sines, x);
}

static HuskTensor *vmap_2(HuskTensor *x)
{
    return husk_vmap(grad_3, x);
}

static HuskTensor *vmap_1(HuskTensor *x)
{
    return husk_vmap(vmap_2, x);
}

static void record(HuskUnary f, HuskValues values)
{
    HUSK_SCOPE(scope);
    HuskTensor *x = husk_full(HUSK_INTS(4, 3, 2), husk_number(0.5), HUSK_FLOAT32);
    HuskRecording *recording = husk_record_start(TRACE, &(HuskRecordOptions){.values = values});

    f(x);
    cr_assert(husk_record_stop(recording), "%s", husk_error_message());
}

#define SIN_CALL "(SELECT id FROM events WHERE kind = 'call' AND name = 'sin')"

Test(recording, shows_an_op_descending_through_every_level)
{
    record(vmap_1, HUSK_VALUES_ALL);

    expect_rows("SELECT kind, level, transform, id - parent = 1 OR kind = 'call' FROM events"
                " WHERE name = 'sin' AND kind != 'backward'",
                "call|NULL|NULL|1; dispatch|3|grad|1; dispatch|2|vmap|1; dispatch|1|vmap|1;"
                " kernel|NULL|NULL|1");
    expect_rows("SELECT wrapper, level, batch_dim, shape FROM operands JOIN tensors ON id = tensor"
                " WHERE role = 'in' AND event - " SIN_CALL " BETWEEN 1 AND 4 ORDER BY event",
                "grad|3|NULL|[2]; batched|2|0|[2]; batched|1|0|[3,2]; NULL|NULL|NULL|[4,3,2]");
    expect_rows("SELECT level FROM unwraps WHERE event - " SIN_CALL " BETWEEN 0 AND 4"
                " ORDER BY event",
                "3; 2; 1");
}

Test(recording, shows_each_level_from_push_to_pop_with_its_wraps)
{
    record(vmap_1, HUSK_VALUES_ALL);

    expect_rows("SELECT level, transform, batch_size FROM transforms ORDER BY event",
                "1|vmap|4; 2|vmap|3; 3|grad|NULL");
    expect_rows("SELECT kind, level FROM events WHERE kind IN ('wrap', 'unwrap')",
                "wrap|1; wrap|2; wrap|3; unwrap|3; unwrap|3; unwrap|2; unwrap|1");
    expect_rows("SELECT count(*) FROM events WHERE last IS NULL", "0");
}

Test(recording, links_backward_nodes_and_gradients_to_the_forward_pass)
{
    record(vmap_1, HUSK_VALUES_ALL);

    expect_rows("SELECT node.name, op.name, op.level FROM events AS node"
                " JOIN events AS op ON op.id = node.forward",
                "sum|sum|3; sin|sin|3");
    expect_rows("SELECT name, role, position FROM saved_tensors JOIN events ON id = event",
                "sin|in|0");
    expect_rows("SELECT links.kind, events.kind FROM links JOIN tensors ON tensors.id = tensor"
                " JOIN events ON events.id = made_by",
                "gradient|wrap");
}

static HuskTensor *push_ones(HuskTensor *x)
{
    return husk_jvp(husk_square, x, husk_ones_like(x));
}

Test(recording, links_each_jvp_wrapper_to_its_tangent)
{
    record(push_ones, HUSK_VALUES_ALL);

    expect_rows("SELECT value.max, tangent.max FROM links JOIN tensors AS dual ON dual.id = tensor"
                " JOIN tensors AS value ON value.id = dual.inner_id"
                " JOIN tensors AS tangent ON tangent.id = other ORDER BY dual.id",
                "0.5|1.0; 0.25|1.0");
}

Test(recording, keeps_nothing_of_the_values_when_told_so)
{
    record(push_ones, HUSK_VALUES_NONE);

    expect_rows("SELECT count(*) > 0, count(max) FROM tensors", "1|0");
}

static HuskTensor *bad_product(HuskTensor *x)
{
    return husk_matmul(x, x);
}

static HuskTensor *map_bad_product(HuskTensor *x)
{
    return husk_vmap(bad_product, x);
}

Test(recording, ends_in_the_error_that_is_pending)
{
    record(map_bad_product, HUSK_VALUES_ALL);

    cr_expect_eq(husk_error_take(), HUSK_ERROR_RUNTIME);
    expect_rows("SELECT class, cause, fatal, event = (SELECT max(id) FROM events) FROM errors",
                "RuntimeError|shape-mismatch|1|1");
}

static HuskTensor *record_inside(HuskTensor *x)
{
    HuskRecording *recording = husk_record_start(TRACE, NULL);
    HuskTensor *result = husk_neg(x);

    cr_expect(husk_record_stop(recording), "%s", husk_error_message());
    return result;
}

Test(recording, may_begin_inside_a_transform)
{
    HUSK_SCOPE(scope);

    cr_assert_not_null(husk_vmap(record_inside, husk_ones(HUSK_INTS(2), HUSK_FLOAT32)));
    expect_rows("SELECT kind, name, parent FROM events",
                "transform|vmap|NULL; call|neg|1; dispatch|neg|2; kernel|neg|3");
}

Test(recording, refuses_a_path_that_cannot_be_written)
{
    cr_expect_null(husk_record_start(scratch_path("missing/folder.husk"), NULL));
    cr_expect_eq(husk_error_take(), HUSK_ERROR_OS);
}
