#include "tests/support/samples.h"

#include <math.h>

#include "tests/support/scratch.h"

#define EVENTS_PER_SAMPLE_RUN 62
#define EVENTS_PER_LOOP_TURN 13

const char sample_train_source[] = "import torch\n"
                                   "from torch.func import grad, vmap\n"
                                   "\n"
                                   "def head(w, x):\n"
                                   "    s = x * w\n"
                                   "    z = torch.log(s)\n"
                                   "    return z.sum(0)\n"
                                   "\n"
                                   "def loss(ws, x):\n"
                                   "    out = vmap(head, in_dims=(0, None))(ws, x)\n"
                                   "    return (out * 0.5).sum(0)\n"
                                   "\n"
                                   "g = vmap(grad(loss), in_dims=(None, 0))(ws, xs)\n";

static void start(const char *path, HuskKeep keep, int64_t budget, const char *program)
{
    toy_start(path, keep, budget);
    husk_writer_meta(toy_writer(), "program", program);
    husk_writer_meta(toy_writer(), "arguments", "[]");
    husk_writer_meta(toy_writer(), "python", "3.11.2");
}

static Toy *head(Toy *ws, Toy *x)
{
    toy_push_vmap("head", 2);
    Toy *w = toy_wrap_batched("w", ws, 0);
    toy_line("head", 5, "s");
    Toy *s = toy_mul(x, w);
    toy_line("head", 6, "z");
    Toy *z = toy_log(s);
    toy_line("head", 7, NULL);
    return toy_pop(toy_sum(z, 0));
}

Toy *sample_run_per_sample(void)
{
    static const float inputs[] = {1, 2, 3, 4, 5, -6, 7, 8, 9, 0, 11, 12};
    Toy *ws = toy_tensor(NULL, 2, 3);
    Toy *xs = toy_tensor(inputs, 4, 3);

    toy_source("/home/ada/work/train.py", sample_train_source);
    toy_line("<module>", 13, "g");
    toy_push_vmap("grad(loss)", 4);
    Toy *x = toy_wrap_batched("x", xs, 0);
    toy_push_grad("loss");
    ws = toy_wrap_tracked("ws", ws);
    toy_line("loss", 10, "out");
    Toy *out = head(ws, x);
    toy_line("loss", 11, NULL);
    return toy_pop(toy_pop(toy_sum(toy_scale(out, 0.5), 0)));
}

void sample_per_sample(const char *path, HuskKeep keep)
{
    start(path, keep, HUSK_WRITER_DEFAULT_BUDGET, "/home/ada/work/train.py");
    sample_run_per_sample();
    toy_finish();
}

void sample_tangents(const char *path)
{
    start(path, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET, "wave.py");
    toy_source("wave.py", "def wave(x):\n"
                          "    y = torch.sin(x)\n"
                          "    return y * x\n"
                          "\n"
                          "slopes = vmap(lambda x: jvp(wave, (x,), (t,))[1], in_dims=1)(xs)\n");
    Toy *xs = toy_tensor(NULL, 3, 2);
    Toy *t = toy_tensor(NULL, 3);

    toy_line("<module>", 5, "slopes");
    toy_push_vmap("<lambda>", 2);
    Toy *x = toy_wrap_batched("x", xs, 1);
    toy_line("<lambda>", 5, NULL);
    toy_push_jvp("wave");
    x = toy_wrap_dual("x", x, t);
    toy_line("wave", 2, "y");
    Toy *y = toy_sin(x);
    toy_line("wave", 3, NULL);
    toy_pop(toy_pop(toy_mul(y, x)));
    toy_finish();
}

void sample_failure(const char *path)
{
    start(path, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET, "/home/ada/work/broken.py");
    toy_source("/home/ada/work/broken.py", "def loss(x):\n"
                                           "    y = torch.sin(x)\n"
                                           "    return (y + bias).sum()\n"
                                           "\n"
                                           "g = vmap(grad(loss))(xs)\n");
    Toy *xs = toy_tensor(NULL, 4, 3);
    Toy *bias = toy_tensor(NULL, 5);

    toy_line("<module>", 5, "g");
    toy_push_vmap("grad(loss)", 4);
    Toy *x = toy_wrap_batched("x", xs, 0);
    toy_push_grad("loss");
    x = toy_wrap_tracked("x", x);
    toy_line("loss", 2, "y");
    Toy *y = toy_sin(x);
    toy_line("loss", 3, NULL);
    toy_fail("add", y, bias, "add: shapes [3] and [5] do not broadcast");
    toy_finish();
}

void sample_cut_short(const char *path)
{
    sample_per_sample(path, HUSK_KEEP_ALL);
    scratch_sql(path,
                "CREATE TEMP TABLE cut AS"
                " SELECT id AS at FROM events WHERE kind = 'kernel' AND name = 'log';"
                "DELETE FROM event WHERE id > (SELECT at FROM cut);"
                "DELETE FROM tensor WHERE id >= (SELECT id FROM tensor, cut WHERE made_by = at);"
                "DELETE FROM more_operand; DELETE FROM link;"
                "UPDATE event SET last = NULL, out0 = NULL WHERE last >= (SELECT at FROM cut);"
                "UPDATE level SET returned_at = NULL;"
                "UPDATE meta SET value = 'recording' WHERE key = 'state'");
}

static void run_large_op(int64_t side)
{
    g_autofree float *image = g_malloc(sizeof(float) * side * side);

    for (int64_t row = 0; row < side; row++) {
        for (int64_t column = 0; column < side; column++)
            image[row * side + column] = (float)(row * column) / (float)(side * 64);
    }
    image[side / 3 * side + side / 2] = NAN;
    toy_line("<module>", 1, "waves");
    toy_sin(toy_tensor(image, side, side));
    toy_release();
}

static void run_loop(int64_t turns)
{
    toy_line("<module>", 8, "g");
    toy_push_vmap("grad(settle)", 2);
    Toy *x = toy_wrap_batched("x", toy_tensor(NULL, 2, 3), 0);
    toy_push_grad("settle");
    x = toy_wrap_tracked("x", x);
    toy_line("settle", 5, "x");
    for (int64_t i = 0; i < turns; i++)
        x = toy_sin(x);
    toy_line("settle", 6, NULL);
    Toy *g = toy_pop(toy_pop(toy_sum(x, 0)));
    toy_line("<module>", 9, "last");
    toy_cos(g);
}

void sample_long_run(const char *path, int64_t n_events, int64_t side)
{
    static const char source[] = "waves = torch.sin(image)\n"
                                 "\n"
                                 "def settle(x):\n"
                                 "    for _ in range(turns):\n"
                                 "        x = torch.sin(x)\n"
                                 "    return x.sum(0)\n"
                                 "\n"
                                 "g = vmap(grad(settle))(xs)\n"
                                 "last = torch.cos(g)\n";

    start(path, HUSK_KEEP_ALL, 2 * side * side * (int64_t)sizeof(float), "long.py");
    toy_source("long.py", source);
    run_large_op(side);
    for (int64_t done = 0; done < n_events / 2; done += EVENTS_PER_SAMPLE_RUN) {
        sample_run_per_sample();
        toy_release();
    }
    toy_source("long.py", source);
    run_loop(n_events / 2 / EVENTS_PER_LOOP_TURN + 1);
    toy_finish();
}
