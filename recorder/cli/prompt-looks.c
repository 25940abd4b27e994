/* The commands of `husk step` that show what is at the cursor. */
#include <stdio.h>

#include "recorder/cli/print-findings.h"
#include "recorder/cli/print-history.h"
#include "recorder/cli/prompt.h"
#include "recorder/read/graph.h"
#include "recorder/read/line-results.h"
#include "recorder/read/stack.h"

#define LINES_OF_CONTEXT 5
#define USUAL_DEPTH_OF_TRANSFORM 2

static HuskEvent cursor_event(const HuskPrompt *prompt)
{
    HuskEvent event = {.kind = HUSK_EVENT_OTHER, .name = "?"};

    husk_event_get(prompt->trace, prompt->cursor->event, &event);
    return event;
}

void husk_prompt_print_event(const HuskPrompt *prompt, HuskId id)
{
    g_autoptr(HuskText) line = husk_text_new();
    HuskEvent event;

    if (!husk_event_get(prompt->trace, id, &event))
        return;
    husk_text_dim(line, "%" G_GINT64_FORMAT "  ", id);
    husk_add_event(line, prompt->trace, &event);
    if (event.frame && id != prompt->cursor->event)
        husk_text_dim(line, "  %s:%d", husk_frame_basename(event.frame), event.frame->line);
    husk_print(line);
}

void husk_prompt_print_cursor(const HuskPrompt *prompt)
{
    g_autoptr(HuskText) line = husk_text_new();
    HuskEvent event = cursor_event(prompt);
    int indent = snprintf(NULL, 0, "%" G_GINT64_FORMAT "  ", event.id);

    husk_prompt_print_event(prompt, event.id);
    husk_pad(line, indent);
    husk_print_rest_of_error(prompt->trace, event.id, line);
    if (event.kind == HUSK_EVENT_DISPATCH || event.kind == HUSK_EVENT_KERNEL) {
        husk_describe_action(line, prompt->trace, &event);
        husk_print(line);
        husk_pad(line, indent);
    }
    if (event.frame) {
        husk_add_source(line, prompt->trace, event.frame);
        husk_print(line);
    }
}

static bool where(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                  GError **error)
{
    g_autoptr(GArray) path = husk_event_path(prompt->trace, prompt->cursor->event);

    for (guint i = 0; i + 1 < path->len; i++)
        husk_prompt_print_event(prompt, g_array_index(path, HuskEvent, i).id);
    husk_prompt_print_cursor(prompt);
    return true;
}

static bool graph(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                  GError **error)
{
    HuskGraphPlace place = husk_graph_place(prompt->trace, prompt->cursor->event);
    g_autoptr(HuskListing) listing = husk_listing_read(prompt->trace, place.scope.graph);
    g_autoptr(HuskText) line = husk_text_new();

    if (!listing) {
        husk_print_plain("No graph runs or is captured here.");
        return true;
    }
    husk_text_dim(line, "%s, %s", listing->name, listing->kind);
    husk_print(line);
    for (int number = 1; number <= listing->n_lines; number++) {
        husk_text_dim(line, "%s%4d  ", number == place.line ? ">" : " ", number);
        husk_text_plain(line, "%s", listing->lines[number - 1]);
        husk_print(line);
    }
    return true;
}

static bool show(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                 GError **error)
{
    HuskEvent event = cursor_event(prompt);
    int64_t depth = event.kind == HUSK_EVENT_TRANSFORM ? USUAL_DEPTH_OF_TRANSFORM : 0;

    if (*operand && !husk_parse_number(operand, "the depth", 1, G_MAXINT, &depth, error))
        return false;
    husk_print_tree(prompt->trace, (HuskIdRange){event.id, event.last}, (int)depth, 0);
    return true;
}

static bool why(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                GError **error)
{
    if (!husk_prompt_find(prompt, error))
        return false;
    husk_print_findings(prompt->trace, prompt->findings);
    return true;
}

/* ---- The interpreter stack ---- */

static void print_handling(HuskText *line, HuskTrace *trace, const HuskStackRow *row)
{
    int margin = husk_width(line);

    husk_text_dim(line, "receives ");
    husk_describe_event(line, trace, &row->op, HUSK_DESCRIBE_ROW);
    husk_text_dim(line, "  event %" G_GINT64_FORMAT, row->op.id);
    husk_print(line);

    husk_pad(line, margin);
    husk_describe_action(line, trace, &row->op);
    husk_print(line);

    for (guint i = 0; i < row->sent->len; i++) {
        const HuskEvent *sent = &g_array_index(row->sent, HuskEvent, i);

        husk_pad(line, margin);
        husk_text_dim(line, "%s ", husk_stack_verb(sent));
        husk_describe_event(line, trace, sent,
                            HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS | HUSK_DESCRIBE_BATCHES);
        husk_print(line);
    }
}

static const HuskEvent *actor_of(const HuskStackRow *row)
{
    return row->op.id ? &row->op : &row->transform;
}

static int widest_label(const GArray *rows)
{
    int widest = 0;

    for (guint i = 0; i < rows->len; i++) {
        g_autoptr(HuskText) label = husk_text_new();

        husk_describe_label(label, actor_of(&g_array_index(rows, HuskStackRow, i)));
        widest = MAX(widest, husk_width(label));
    }
    return widest;
}

static bool stack(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                  GError **error)
{
    g_autoptr(GArray) rows = husk_stack_at(prompt->trace, prompt->cursor->event);
    g_autoptr(HuskText) line = husk_text_new();
    int margin = widest_label(rows) + 4;

    for (guint i = 0; i < rows->len; i++) {
        const HuskStackRow *row = &g_array_index(rows, HuskStackRow, i);
        const HuskEvent *actor = actor_of(row);

        husk_text_plain(line, actor->id == prompt->cursor->event ? "> " : "  ");
        husk_describe_label(line, actor);
        husk_pad(line, margin);
        if (row->op.id) {
            print_handling(line, prompt->trace, row);
            continue;
        }
        husk_describe_event(line, prompt->trace, actor, HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS);
        husk_print(line);
    }
    if (rows->len == 0)
        husk_print_plain("No level is live here.");
    return true;
}

/* ---- Source ---- */

static void add_result(HuskText *line, HuskTrace *trace, const GArray *results, int number)
{
    for (guint i = 0; i < results->len; i++) {
        const HuskLineResult *result = &g_array_index(results, HuskLineResult, i);

        if (result->line != number)
            continue;
        husk_text_dim(line, "    # %s%s", result->name ? result->name : "",
                      result->name ? ": " : "");
        husk_describe_batched_operand(line, trace, result->tensor, result->event);
    }
}

static bool source(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                   GError **error)
{
    const HuskFrame *frame = cursor_event(prompt).frame;

    if (!frame) {
        husk_print_plain("This event has no source line.");
        return true;
    }
    husk_print_plain("%s:%d, in %s", frame->file, frame->line, frame->function);
    if (!husk_source_text(prompt->trace, frame->source))
        husk_print_plain("The file's text is not in the trace.");

    g_autoptr(GArray) results =
        husk_line_results(prompt->trace, frame->source, prompt->cursor->event);
    g_autoptr(HuskText) line = husk_text_new();
    for (int number = frame->line - LINES_OF_CONTEXT; number <= frame->line + LINES_OF_CONTEXT;
         number++) {
        const char *code = husk_source_line(prompt->trace, frame->source, number);
        bool is_current = number == frame->line;

        if (!code)
            continue;
        husk_text_dim(line, "%s %4d  ", is_current ? ">" : " ", number);
        husk_text_add(line, is_current ? HUSK_STYLE_NAME : HUSK_STYLE_PLAIN, 0, "%s", code);
        add_result(line, prompt->trace, results, number);
        husk_print(line);
    }
    return true;
}

/* ---- Tensors ---- */

static HuskId usual_tensor(const HuskPrompt *prompt, HuskRole role)
{
    g_autoptr(GArray) operands = husk_event_operands(prompt->trace, prompt->cursor->event);

    for (guint i = 0; i < operands->len; i++) {
        if (g_array_index(operands, HuskOperand, i).role == role)
            return g_array_index(operands, HuskOperand, i).tensor;
    }
    return operands->len ? g_array_index(operands, HuskOperand, 0).tensor : 0;
}

HuskId husk_prompt_tensor(const HuskPrompt *prompt, const char *text, HuskRole usual,
                          GError **error)
{
    bool is_output = g_str_has_prefix(text, "out");
    HuskId tensor = 0;

    if (*text && !is_output && !g_str_has_prefix(text, "in")) {
        g_autoptr(HuskOnion) onion = husk_parse_tensor(text, &tensor, error)
                                         ? husk_onion_read(prompt->trace, tensor, error)
                                         : NULL;
        return onion ? tensor : 0;
    }

    const char *digits = text + strcspn(text, "0123456789");
    int64_t position = 0;
    if (*digits && !husk_parse_number(digits, "a position", 0, G_MAXINT, &position, error))
        return 0;
    tensor = *text ? husk_event_operand(prompt->trace, prompt->cursor->event,
                                        is_output ? HUSK_ROLE_OUT : HUSK_ROLE_IN, (int)position)
                   : usual_tensor(prompt, usual);
    if (!tensor)
        husk_misuse(error, "event %" G_GINT64_FORMAT " has no tensor%s%s", prompt->cursor->event,
                    *text ? " " : "", text);
    return tensor;
}

/* Prints the tensor that @operand names or, unless @indices is NULL, the history of an element. */
static bool print_tensor(HuskPrompt *prompt, const char *operand, const char *indices,
                         GError **error)
{
    HuskId id = husk_prompt_tensor(prompt, operand, HUSK_ROLE_OUT, error);
    HuskId event = prompt->cursor->event;
    g_autoptr(HuskOnion) onion =
        id ? husk_onion_read_at(prompt->trace, husk_onion_outermost(prompt->trace, id, event),
                                event, error)
           : NULL;

    if (!onion)
        return false;

    /* Below the call, levels have taken wrappers off, and their lanes are all in view. */
    HuskTensorView view = {onion, husk_onion_find(onion, id), prompt->cursor->lanes, event};
    g_autoptr(GArray) levels = husk_lane_levels(prompt->trace, onion);
    husk_lanes_clamp(&view.lanes, levels);
    return indices ? husk_print_history(prompt->trace, &view, indices, error)
                   : husk_print_tensor(prompt->trace, &view, error);
}

static bool tensor(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                   GError **error)
{
    return print_tensor(prompt, operand, NULL, error);
}

/* "1,2", "in[1,2]", or "in" for a tensor with no axes. */
static bool history(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                    GError **error)
{
    bool names_tensor = strchr(operand, '[') || !g_ascii_isdigit(*operand);
    size_t length = names_tensor ? strcspn(operand, "[") : 0;
    g_autofree char *name = g_strstrip(g_strndup(operand, length));

    return print_tensor(prompt, name, operand + length, error);
}

static bool lane(HuskPrompt *prompt, const HuskPromptCommand *command, const char *operand,
                 GError **error)
{
    g_autoptr(GArray) levels = husk_lane_levels_at(prompt->trace, prompt->cursor->event);
    g_autoptr(HuskText) line = husk_text_new();
    HuskLanes *lanes = &prompt->cursor->lanes;

    if (g_str_equal(operand, "all"))
        husk_lanes_init(lanes, HUSK_ALL_LANES);
    else if (*operand && !husk_lanes_parse(lanes, operand, levels, error))
        return false;

    for (guint i = 0; i < levels->len; i++) {
        int level = g_array_index(levels, HuskLaneLevel, i).level;

        husk_text_add(line, HUSK_STYLE_LEVEL, level, "vmap %d", level);
        if (lanes->index[level] == HUSK_ALL_LANES)
            husk_text_plain(line, "  all lanes");
        else
            husk_text_plain(line, "  lane %" G_GINT64_FORMAT, lanes->index[level]);
        husk_print(line);
    }
    if (levels->len == 0)
        husk_print_plain("No vmap level is live here.");
    return true;
}

const HuskPromptCommand husk_prompt_looks[] = {
    {"stack", "bt", NULL, "what each level received, did and sent down", .run = stack},
    {"where", "w", NULL, "the events around the cursor, outermost first", .run = where},
    {"why", NULL, NULL, "what went wrong, and where it began", .run = why},
    {"show", NULL, "[DEPTH]", "the tree of events inside the cursor", .run = show},
    {"source", NULL, NULL, "the source around the cursor, with shapes", .run = source},
    {"graph", NULL, NULL, "the graph that runs or is captured at the cursor", .run = graph},
    {"tensor", "p", "[TENSOR]", "the wrappers and values of the tensor (the output)",
     .run = tensor},
    {"history", NULL, "in[I,J]", "where that element of a TENSOR came from; I,J is the output's",
     .run = history},
    {"lane", NULL, "[I,J|all]", "choose the lane that 'tensor' prints", .run = lane},
    {0},
};
