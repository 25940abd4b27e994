#include "gui/commands.h"

#include "gui/search.h"
#include "recorder/read/provenance.h"

typedef struct Command Command;

struct Command {
    const char *name;
    const char *key;
    void (*run)(HuskSession *session, const Command *command);
    bool (*applies)(const HuskState *state, const Command *command); /* NULL for always */
    HuskDirection direction;
    HuskStep step;
};

static void step(HuskSession *session, const Command *command)
{
    husk_search_step(session, command->step, command->direction);
}

static void history(HuskSession *session, const Command *command)
{
    if (husk_cursor_history(husk_session_state(session)->cursor, command->direction))
        husk_session_changed(session, HUSK_CHANGED_CURSOR);
}

static void producer(HuskSession *session, const Command *command)
{
    const HuskState *state = husk_session_state(session);
    HuskId event = husk_provenance_producer(state->trace, state->tensor);

    if (!event)
        husk_session_notify(session, "This tensor came from outside the recording");
    else if (event == state->event.id)
        husk_session_notify(session, "This op made the tensor. Choose an input to go further back");
    else
        husk_session_jump(session, event);
}

static void consumers(HuskSession *session, const Command *command)
{
    husk_search_consumers(session);
}

static void partner(HuskSession *session, const Command *command)
{
    husk_search_partners(session);
}

static void stop(HuskSession *session, const Command *command)
{
    husk_session_stop_search(session);
}

static void break_line(HuskSession *session, const Command *command)
{
    const HuskState *state = husk_session_state(session);
    HuskBreakpoint breakpoint = {HUSK_BREAK_AT_LINE, .source = state->source, .line = state->line};

    husk_session_toggle_breakpoint(session, &breakpoint);
}

static void break_op(HuskSession *session, const Command *command)
{
    HuskBreakpoint breakpoint = {.kind = HUSK_BREAK_AT_OP};

    g_strlcpy(breakpoint.name, husk_session_state(session)->event.name, sizeof breakpoint.name);
    husk_session_notify(session, "Breakpoint on %s %s", breakpoint.name,
                        husk_session_toggle_breakpoint(session, &breakpoint) ? "set" : "cleared");
}

/* A call has no level of its own, and stands for the one that it was made in. */
static int level_at_cursor(const HuskState *state)
{
    g_autoptr(GArray) path = husk_event_path(state->trace, state->event.id);

    for (guint i = path->len; i-- > 0;)
        if (g_array_index(path, HuskEvent, i).level)
            return g_array_index(path, HuskEvent, i).level;
    return 0;
}

static void break_level(HuskSession *session, const Command *command)
{
    HuskBreakpoint breakpoint = {HUSK_BREAK_AT_LEVEL,
                                 .level = level_at_cursor(husk_session_state(session))};

    if (breakpoint.level == 0)
        husk_session_notify(session, "No transform is live here");
    else
        husk_session_notify(session, "Breakpoint on level %d %s", breakpoint.level,
                            husk_session_toggle_breakpoint(session, &breakpoint) ? "set"
                                                                                 : "cleared");
}

static void bookmark(HuskSession *session, const Command *command)
{
    husk_session_toggle_bookmark(session, husk_session_state(session)->event.id);
}

static HuskId adjacent_bookmark(const HuskState *state, HuskDirection direction)
{
    guint count = state->bookmarks->len;

    for (guint i = 0; i < count; i++) {
        HuskId id =
            g_array_index(state->bookmarks, HuskId, direction == HUSK_FORWARDS ? i : count - 1 - i);

        if ((id - state->event.id) * direction > 0)
            return id;
    }
    return 0;
}

static void go_to_bookmark(HuskSession *session, const Command *command)
{
    husk_session_jump(session, adjacent_bookmark(husk_session_state(session), command->direction));
}

static bool has_history(const HuskState *state, const Command *command)
{
    const HuskCursor *cursor = state->cursor;

    return (command->direction == HUSK_FORWARDS ? cursor->later : cursor->earlier)->len > 0;
}

static bool has_bookmark(const HuskState *state, const Command *command)
{
    return adjacent_bookmark(state, command->direction) != 0;
}

static bool has_tensor(const HuskState *state, const Command *command)
{
    return state->tensor != 0;
}

static bool has_line(const HuskState *state, const Command *command)
{
    return state->source != 0;
}

static bool is_searching(const HuskState *state, const Command *command)
{
    return state->search != NULL;
}

static const Command commands[] = {
    {"step-into", "F11", step, NULL, HUSK_FORWARDS, HUSK_STEP_INTO},
    {"step-into-back", "<Control>F11", step, NULL, HUSK_BACKWARDS, HUSK_STEP_INTO},
    {"step-over", "F10", step, NULL, HUSK_FORWARDS, HUSK_STEP_OVER},
    {"step-over-back", "<Control>F10", step, NULL, HUSK_BACKWARDS, HUSK_STEP_OVER},
    {"step-out", "<Shift>F11", step, NULL, HUSK_FORWARDS, HUSK_STEP_OUT},
    {"step-out-back", "<Control><Shift>F11", step, NULL, HUSK_BACKWARDS, HUSK_STEP_OUT},
    {"step-line", "F7", step, NULL, HUSK_FORWARDS, HUSK_STEP_LINE},
    {"step-line-back", "<Control>F7", step, NULL, HUSK_BACKWARDS, HUSK_STEP_LINE},
    {"run", "F5", step, NULL, HUSK_FORWARDS, HUSK_STEP_RUN},
    {"run-back", "<Control>F5", step, NULL, HUSK_BACKWARDS, HUSK_STEP_RUN},
    {"stop", "Escape", stop, .applies = is_searching},
    {"history-back", "<Alt>Left", history, has_history, .direction = HUSK_BACKWARDS},
    {"history-forward", "<Alt>Right", history, has_history, .direction = HUSK_FORWARDS},
    {"producer", "F12", producer, .applies = has_tensor},
    {"consumers", "<Shift>F12", consumers, .applies = has_tensor},
    {"partner", "<Control>j", .run = partner},
    {"break-line", "F9", break_line, .applies = has_line},
    {"break-op", "<Shift>F9", .run = break_op},
    {"break-level", "<Control>F9", .run = break_level},
    {"bookmark", "<Control>b", .run = bookmark},
    {"next-bookmark", "F2", go_to_bookmark, has_bookmark, .direction = HUSK_FORWARDS},
    {"previous-bookmark", "<Shift>F2", go_to_bookmark, has_bookmark, .direction = HUSK_BACKWARDS},
};

/* The actions that the window adds itself. */
static const struct {
    const char *action;
    const char *key;
} window_keys[] = {
    {"win.open", "<Control>o"},         {"win.reload", "<Control>r"},
    {"win.export", "<Control>e"},       {"win.save-tensor", "<Control>s"},
    {"win.find", "<Control>f"},         {"win.find-next", "F3"},
    {"win.find-previous", "<Shift>F3"}, {"win.go-to", "<Control>g"},
    {"win.choose-level", "<Control>l"}, {"window.close", "<Control>w"},
    {"win.focus::events", "<Alt>1"},    {"win.focus::marks", "<Alt>2"},
    {"win.focus::sql", "<Alt>3"},       {"win.focus::source", "<Alt>4"},
    {"win.focus::stack", "<Alt>5"},     {"win.focus::tensor", "<Alt>6"},
    {"win.focus::timeline", "<Alt>7"},  {"win.focus::graph", "<Alt>8"},
    {"win.focus::attention", "<Alt>9"}, {"win.focus::findings", "<Alt>0"},
};

void husk_commands_bind_keys(GtkApplication *application)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *action = g_strconcat("win.", commands[i].name, NULL);

        gtk_application_set_accels_for_action(application, action,
                                              (const char *[]){commands[i].key, NULL});
    }
    for (size_t i = 0; i < G_N_ELEMENTS(window_keys); i++)
        gtk_application_set_accels_for_action(application, window_keys[i].action,
                                              (const char *[]){window_keys[i].key, NULL});
}

void husk_commands_enable(GActionMap *window, const char *name, bool enabled)
{
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(window, name)), enabled);
}

static void on_activate(GAction *action, GVariant *parameter, HuskSession *session)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(commands[i].name, g_action_get_name(action)))
            commands[i].run(session, &commands[i]);
}

static void on_filter(GSimpleAction *action, GVariant *level, HuskSession *session)
{
    if (husk_cursor_filter(husk_session_state(session)->cursor, g_variant_get_int32(level)))
        husk_session_changed(session, HUSK_CHANGED_FILTER | HUSK_CHANGED_CURSOR);
}

static void update_actions(HuskSession *session, HuskChanges changes, GActionMap *window)
{
    const HuskState *state = husk_session_state(session);
    bool has_event = state->event.id != 0;

    for (const Command *command = commands; command < commands + G_N_ELEMENTS(commands); command++)
        husk_commands_enable(window, command->name,
                             has_event && (!command->applies || command->applies(state, command)));
    husk_commands_enable(window, "filter", has_event);
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(window, "filter")),
                              g_variant_new_int32(has_event ? state->cursor->stops.level : 0));
}

void husk_commands_install(GActionMap *window, HuskSession *session)
{
    g_autoptr(GSimpleAction) filter =
        g_simple_action_new_stateful("filter", G_VARIANT_TYPE_INT32, g_variant_new_int32(0));

    g_signal_connect_object(filter, "change-state", G_CALLBACK(on_filter), session, 0);
    g_action_map_add_action(window, G_ACTION(filter));
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(GSimpleAction) action = g_simple_action_new(commands[i].name, NULL);

        g_signal_connect_object(action, "activate", G_CALLBACK(on_activate), session, 0);
        g_action_map_add_action(window, G_ACTION(action));
    }

    /* After the panes, which say what is selected. */
    g_signal_connect_object(session, "changed", G_CALLBACK(update_actions), window,
                            G_CONNECT_AFTER);
    update_actions(session, HUSK_CHANGED_TRACE, window);
}
