/* The window on what the real engine records. The example's path is in the variable EXAMPLE. */
#include "gui/events/event-pane.h"
#include "gui/panes/graph-pane.h"
#include "gui/panes/stack-pane.h"
#include "gui/tensor/tensor-pane.h"
#include "tests/gui/driver.h"
#include "tests/support/command.h"
#include "tests/support/inspect.h"

ScenarioSuite(recording);

static void record_example(const char *values)
{
    CommandResult result =
        run_husk("record", "--values", values, "-o", driver_path(), g_getenv("EXAMPLE"));

    cr_assert(result.status == 0, "%s", result.err);
}

/* The example puts its last centre, of 12, on point 7 of cloud 4. */
Scenario(recording, the_gradient_leads_to_the_lane_that_went_wrong)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_TENSOR_PANE);

    record_example("all");
    driver_open(0);
    driver_press("ctrl+f");
    driver_enter("squares");
    driver_press("alt+6 d n");
    expect_text(pane, "squares.grad[4, 7, 11] = inf");

    driver_press("d shift+F11");
    expect_text(pane, "In table");

    record_example("stats");
    driver_wait_for_text("Values Not in the Trace");
    expect_text(pane, "In table");
}

Scenario(recording, the_dialog_saves_the_reproduction_that_the_command_does)
{
    const char *saved = scratch_path("repro.py");

    record_example("all");
    cr_assert(run_husk("export", driver_path(), "--format=repro", "-o", saved).status == 0);

    g_autofree char *expected = g_strdup(inspect_text(saved));
    cr_assert(remove(saved) == 0);
    driver_open(1);
    driver_act(driver_window(), "win.export");
    driver_set_in_dialog("scope", "selected", 1);
    driver_set_in_dialog("format", "selected", 4);
    driver_choose_file(driver_dialog(), "export.save-to", saved);
    cr_assert(!driver_dialog());
    cr_expect_str_eq(inspect_text(saved), expected);
}

Scenario(recording, no_event_moves_the_panes)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_TENSOR_PANE);

    record_example("all");
    driver_open(1);
    driver_act(pane, "tensor.derivative(2)");

    int width = gtk_widget_get_width(pane);
    int64_t n_events = scratch_sql(driver_path(), "SELECT count(*) FROM event");

    for (HuskId id = 2; id <= n_events; id++) {
        gtk_widget_activate_action(driver_window(), "win.step-into", NULL);
        gtk_test_widget_wait_for_draw(driver_window());
        expect_cursor(id);
        cr_assert(gtk_widget_get_width(pane) == width, "at event %ld", id);
    }
}

/* Opens the trace of @program at the first event that meets @condition. */
static void open_program(const char *program, const char *condition)
{
    g_autofree char *text = g_strconcat("import torch\n", program, NULL);
    g_autofree char *sql = g_strconcat("SELECT min(id) FROM events WHERE ", condition, NULL);

    cr_assert(g_file_set_contents(scratch_path("program.py"), text, -1, NULL));

    CommandResult result = run_husk("record", "-o", driver_path(), scratch_path("program.py"));

    cr_assert(result.status == 0, "%s", result.err);
    cr_assert(driver_open(scratch_sql(driver_path(), sql)));
}

Scenario(recording, a_written_tensor_offers_its_value_before_and_after)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_TENSOR_PANE);

    open_program("def f(x):\n"
                 "    y = x + 1\n"
                 "    y[0].mul_(10)\n"
                 "    return y.sum()\n"
                 "torch.func.functionalize(f)(torch.tensor([2.0, 5.0]))\n",
                 "name = 'mul_'");
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "sends down mul, select_scatter");
    expect_text(pane, "functionalize 1");

    driver_press("F10 alt+6");
    cr_expect(!look_find_text(pane, "Before"));
    driver_press("o");
    expect_text(pane, "Written by mul_");
    expect_text(pane, "y[0] = 30.0");
    driver_press("b");
    expect_text(pane, "y before the write");
    expect_text(pane, "y[0] = 3.0");
    driver_click(look_find_text(pane, "After"), 0.5, 0.5);
    expect_text(pane, "y[0] = 30.0");
}

Scenario(recording, plain_autograd_has_a_row_and_gradients)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_TENSOR_PANE);

    open_program("net = torch.nn.Sequential(torch.nn.Tanh())\n"
                 "h = net(torch.ones(2, requires_grad=True))\n"
                 "(h * 3).sum().backward()\n",
                 "name = 'tanh'");
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "tanh  in 0 (Tanh)");
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "autograd | tanh(f32[2])");
    driver_press("alt+6 d");
    expect_text(pane, ".grad[0] = 3.0");
    driver_press("d");
    expect_text(pane, "[0] = 0.76159");
}

Scenario(recording, the_ops_in_a_custom_function_fold_again_once_left)
{
    GtkWidget *list = look_find(driver_find(HUSK_TYPE_EVENT_PANE), GTK_TYPE_LIST_VIEW);
    GListModel *rows = G_LIST_MODEL(gtk_list_view_get_model(GTK_LIST_VIEW(list)));

    open_program("class Wave(torch.autograd.Function):\n"
                 "    @staticmethod\n"
                 "    def forward(ctx, x):\n"
                 "        inner = x.sin()\n"
                 "        own = inner.cos()\n"
                 "        return own\n"
                 "callers = Wave.apply(torch.ones(2))\n",
                 "name = 'sin'");
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "kernel | sin(f32[2])");

    guint folded = g_list_model_get_n_items(rows);

    driver_press("F11");
    cr_expect(g_list_model_get_n_items(rows) == folded + 1);
    driver_press("F7");
    cr_expect(g_list_model_get_n_items(rows) == folded);
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "In inner | Out own");
}

static const char signed_root[] = "def root(x):\n"
                                  "    return x.sqrt()\n"
                                  "def signed(x):\n"
                                  "    return torch.cond(x > 0, root, torch.neg, (x,))\n";

Scenario(recording, a_branch_says_which_lanes_took_it)
{
    GtkWidget *stack = driver_find(HUSK_TYPE_STACK_PANE);
    g_autofree char *program =
        g_strconcat(signed_root, "torch.vmap(signed)(torch.tensor([-1.0, 4.0, 9.0]))\n", NULL);

    open_program(program, "name = 'sqrt'");
    expect_text(stack, "In true_fn root: lanes 1, 2. The chosen lane is idle");
    cr_expect(!gtk_widget_get_visible(driver_find(HUSK_TYPE_GRAPH_PANE)));
    driver_press("alt+6 bracketright");
    cr_expect(!look_find_text(stack, "idle"));
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "= 2.0");
}

Scenario(recording, what_was_only_traced_says_so)
{
    g_autofree char *program = g_strconcat(signed_root, "signed(torch.tensor(-1.0))\n", NULL);

    open_program(program, "name = 'sqrt'");
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "In true_fn root: only traced");
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "only traced, so it has a shape and no data");
}

static int graph_cursor_line(GtkWidget *view)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(view));
    GtkTextIter iter;

    gtk_text_buffer_get_iter_at_mark(buffer, &iter, gtk_text_buffer_get_insert(buffer));
    return gtk_text_iter_get_line(&iter) + 1;
}

Scenario(recording, the_graph_follows_the_cursor_and_its_lines_lead_to_their_events)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_GRAPH_PANE);
    GtkWidget *view = look_find(pane, GTK_TYPE_TEXT_VIEW);

    open_program("from torch.fx.experimental.proxy_tensor import make_fx\n"
                 "def wave(x):\n"
                 "    return x.sin().cos().exp()\n"
                 "make_fx(wave)(torch.ones(2))(torch.zeros(2))\n",
                 "name = 'sin'");
    expect_text(pane, "wave, captured");
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "Adds line 2 to the graph");
    cr_expect_eq(graph_cursor_line(view), 2);

    husk_session_jump(husk_pane_session(pane),
                      scratch_sql(driver_path(), "SELECT max(id) FROM events WHERE name = 'sin'"));
    driver_press("shift+F11");
    cr_expect_eq(graph_cursor_line(view), 3);
    driver_press("alt+8 Down Return");
    cr_expect_str_eq(driver_state()->event.name, "exp");
    cr_expect_eq(driver_state()->event.kind, HUSK_EVENT_CALL);
    driver_click(view, 0.5, 0.03);
    cr_expect_str_eq(driver_state()->event.name, "graph");
}
