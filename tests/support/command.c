#include "tests/support/command.h"

#include <gio/gio.h>

static const char *keep(char *text)
{
    const char *kept = g_intern_string(text);

    g_free(text);
    return kept;
}

CommandResult run_husk_with(const char *input, const char *const *arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    char *out = NULL;
    char *err = NULL;

    g_assert_nonnull(g_getenv("HUSK"));
    g_strv_builder_add(builder, g_getenv("HUSK"));
    g_strv_builder_addv(builder, (const char **)arguments);

    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autoptr(GSubprocess) husk =
        g_subprocess_newv((const char *const *)command,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                              G_SUBPROCESS_FLAGS_STDERR_PIPE,
                          &error);
    g_assert_no_error(error);
    g_subprocess_communicate_utf8(husk, input, NULL, &out, &err, &error);
    g_assert_no_error(error);

    return (CommandResult){
        .status = g_subprocess_get_if_exited(husk) ? g_subprocess_get_exit_status(husk)
                                                   : -g_subprocess_get_term_sig(husk),
        .out = keep(out),
        .err = keep(err),
    };
}
