/*
 * Drives the real window. Each call returns once the window has settled, and any warning from GTK
 * fails the test.
 */
#pragma once

#include "gui/window.h"
#include "tests/gui/look.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>

/* A test in a new window. Starting GTK costs more than most of them do, so a suite's scenarios
 * share one process. SCENARIO=NAME in the environment picks one. */
typedef struct DriverScenario {
    const char *suite;
    const char *name;
    void (*play)(void);
    struct DriverScenario *next;
} DriverScenario;

void driver_add(DriverScenario *scenario);
void driver_play(const char *suite);

#define ScenarioSuite(suite)                       \
    Test(suite, scenarios, .fini = scratch_remove) \
    {                                              \
        driver_play(#suite);                       \
    }                                              \
    TestSuite(suite)

#define Scenario(suite, name)                                         \
    static void name(void);                                           \
    __attribute__((constructor)) static void add_##name(void)         \
    {                                                                 \
        static DriverScenario scenario = {#suite, #name, name, NULL}; \
        driver_add(&scenario);                                        \
    }                                                                 \
    static void name(void)

GtkWidget *driver_window(void);
HuskState *driver_state(void);

/* The first widget of @type in the window. */
GtkWidget *driver_find(GType type);

/* The other window on screen, or NULL. */
GtkWidget *driver_dialog(void);

/* Sets a property of the child @id of the dialog's template. */
void driver_set_in_dialog(const char *id, const char *property, int value);

/* Where a test writes its trace. */
const char *driver_path(void);

/* Opens driver_path(), at @event unless that is 0. Returns whether it could. */
bool driver_open(HuskId event);

/* Writes the per-sample program's trace, and opens it. */
void driver_open_per_sample(HuskId event);

void driver_settle(void);

/* Activates "win.step-into" or "win.filter(2)" on @widget. */
void driver_act(GtkWidget *widget, const char *detailed_action);

/* Activates the action of @widget that takes the URI of a chosen file. */
void driver_choose_file(GtkWidget *widget, const char *action, const char *path);

/* These three send real input through the X server. @keys is like "F10 ctrl+F11". */
void driver_press(const char *keys);
void driver_enter(const char *text); /* and then Return */

/* @x and @y are shares of the widget's width and height. */
void driver_click(GtkWidget *widget, double x, double y);

/* Runs the main loop until @text is in a label on screen. */
void driver_wait_for_text(const char *text);

#define expect_cursor(expected)                                                       \
    cr_expect(driver_state()->event.id == (expected), "the cursor is at %ld, not %d", \
              driver_state()->event.id, (int)(expected))

#define expect_text(root, expected)                                               \
    do {                                                                          \
        g_autofree char *seen = look_read(root);                                  \
        cr_expect(strstr(seen, expected), "no \"%s\" in \"%s\"", expected, seen); \
    } while (0)

/* Some events of the per-sample program's trace. */
enum {
    AT_VMAP_1 = 1,
    AT_GRAD_2 = 3,
    AT_VMAP_3 = 5,
    AT_MUL = 7,
    AT_LOG = 16, /* its dispatches at vmap 3, grad 2 and vmap 1 follow */
    AT_LOG_KERNEL = 20,
    AT_SUM = 21,
    AT_SCALING = 27,
    AT_LOG_BACKWARD = 50,
    AT_END = 62,
};
