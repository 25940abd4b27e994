/* The executable, as `husk view` starts it. */
#include "tests/gui/driver.h"

TestSuite(launch, .fini = scratch_remove);

#define view(...) run_view((const char *[]){g_getenv("HUSK_VIEW"), __VA_ARGS__, NULL})

static char complaint[512];

static int run_view(const char *const *arguments)
{
    g_autofree char *errors = NULL;
    int status;

    /* It would report GLib's table of quarks; see driver.c. */
    g_setenv("LSAN_OPTIONS", "detect_leaks=0", TRUE);
    cr_assert(
        g_spawn_sync(NULL, (char **)arguments, NULL, 0, NULL, NULL, NULL, &errors, &status, NULL));
    g_strlcpy(complaint, errors, sizeof complaint);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static GBytes *screenshot_at(const char *event)
{
    g_autoptr(GFile) png = g_file_new_for_path(scratch_path("view.png"));

    cr_assert(view(driver_path(), "--event", event, "--screenshot", g_file_peek_path(png)) == 0,
              "%s", complaint);
    cr_expect_str_empty(complaint);
    return g_file_load_bytes(png, NULL, NULL, NULL);
}

Test(launch, a_screenshot_depends_on_the_event_alone)
{
    sample_per_sample(driver_path(), HUSK_KEEP_ALL);

    g_autoptr(GBytes) first = screenshot_at("20");
    g_autoptr(GBytes) again = screenshot_at("20");
    g_autoptr(GBytes) other = screenshot_at("7");
    g_autoptr(GdkTexture) picture = gdk_texture_new_from_bytes(first, NULL);

    cr_expect(gdk_texture_get_width(picture) >= 1400);
    cr_expect(g_bytes_equal(first, again));
    cr_expect(!g_bytes_equal(first, other));
}

Test(launch, bad_input_names_the_cause)
{
    cr_expect(view(driver_path(), "--screenshot", scratch_path("view.png")) == 2);
    cr_expect(strstr(complaint, "No such file"), "%s", complaint);

    sample_per_sample(driver_path(), HUSK_KEEP_ALL);
    cr_expect(view(driver_path(), "--event", "999") == 2);
    cr_expect(strstr(complaint, "no event 999"), "%s", complaint);
    cr_expect(view(driver_path(), "--event", "log") == 2);
    cr_expect(strstr(complaint, "--event takes"), "%s", complaint);

    cr_expect(view(driver_path(), "--screenshot", driver_path()) == 2);
    cr_expect(scratch_sql(driver_path(), "SELECT count(*) FROM event") == AT_END);

    g_unsetenv("DISPLAY");
    cr_expect(view(driver_path()) == 2);
    cr_expect(strstr(complaint, "no display"), "%s", complaint);
}
