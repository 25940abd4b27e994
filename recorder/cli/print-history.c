#include "recorder/cli/print-history.h"

#include "recorder/cli/command.h"
#include "recorder/cli/print-events.h"
#include "recorder/cli/terminal.h"
#include "recorder/read/history.h"

static bool pick(HuskTrace *trace, const HuskTensorView *view, const char *indices,
                 HuskPlace *place, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(indices), "[]", ' '));
    g_auto(GStrv) words = g_strsplit(bare, ",", HUSK_TRACE_MAX_DIMS);
    int64_t index[HUSK_TRACE_MAX_DIMS];
    int count = 0;

    for (; words[count]; count++) {
        if (!husk_parse_number(g_strstrip(words[count]), "an index", 0, G_MAXINT64, &index[count],
                               error))
            return false;
    }
    return husk_place_pick(place, trace, view->onion, view->peel, &view->lanes, index, count,
                           error);
}

static void print_step(HuskTrace *trace, const HuskHistoryStep *step, int margin)
{
    g_autoptr(HuskText) line = husk_text_new();
    HuskEvent event;

    husk_text_dim(line, "%*" G_GINT64_FORMAT "  ", margin - 2, step->event);
    husk_text_append(line, step->deed);
    husk_text_plain(line, " -> ");
    husk_text_append(line, step->result.text);
    husk_print(line);
    if (husk_event_get(trace, step->event, &event) && event.frame) {
        husk_pad(line, margin);
        husk_add_source(line, trace, event.frame);
        husk_print(line);
    }
    for (int i = 0; i < (int)step->operands->len; i++) {
        husk_pad(line, margin);
        husk_text_dim(line, "%s ", i == step->followed ? "from" : "with");
        husk_text_append(line, g_array_index(step->operands, HuskHistoryValue, i).text);
        husk_print(line);
    }
    if (step->widens)
        husk_print_plain("%*s%s", margin, "", husk_history_widening);
}

bool husk_print_history(HuskTrace *trace, const HuskTensorView *view, const char *indices,
                        GError **error)
{
    HuskPlace place;

    if (!pick(trace, view, indices, &place, error))
        return false;

    g_autoptr(HuskHistory) history = husk_history_read(trace, &place, NULL);
    const HuskHistoryStep *steps = (const HuskHistoryStep *)history->steps->data;

    for (guint i = 0; i < history->steps->len; i++)
        print_step(trace, &steps[i], g_snprintf(NULL, 0, "%" G_GINT64_FORMAT "  ", steps->event));
    husk_print_plain("%s", history->ending);
    return true;
}
