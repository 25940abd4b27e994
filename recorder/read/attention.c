#include "recorder/read/attention.h"

#include "recorder/read/scan.h"

static bool is_attention(const HuskEvent *event)
{
    static const char *const names[] = {"flex_attention", "flex_attention_backward",
                                        "scaled_dot_product_attention", NULL};

    return (husk_event_is_op(event) || event->kind == HUSK_EVENT_BACKWARD) &&
           g_strv_contains(names, event->name);
}

static HuskId kernel_inside(HuskTrace *trace, const HuskEvent *event)
{
    return husk_rows_single(husk_rows(trace,
                                      "SELECT event FROM attention WHERE event BETWEEN ? AND ?"
                                      " ORDER BY event LIMIT 1",
                                      event->id, event->last));
}

HuskId husk_attention_kernel(HuskTrace *trace, HuskId event)
{
    g_autoptr(GArray) path = husk_event_path(trace, event);
    HuskId innermost = 0;
    HuskEvent forward;

    for (guint i = path->len; i-- > 0;) {
        const HuskEvent *outer = &g_array_index(path, HuskEvent, i);

        if (!is_attention(outer))
            continue;

        HuskId forward_kernel =
            husk_event_get(trace, outer->partner, &forward) ? kernel_inside(trace, &forward) : 0;

        if (forward_kernel)
            return forward_kernel;
        if (!innermost)
            innermost = kernel_inside(trace, outer);
    }
    return innermost;
}

void husk_describe_attention_path(HuskText *text, HuskTrace *trace, const HuskEvent *event,
                                  const char *before)
{
    if (!is_attention(event) ||
        (event->kind != HUSK_EVENT_CALL && event->kind != HUSK_EVENT_BACKWARD))
        return;

    HuskId id = husk_rows_single(husk_rows(
        trace,
        "SELECT event.id FROM event CROSS JOIN op ON op.id = event.op"
        " WHERE event.id BETWEEN ? AND ? AND kind = 'scope' AND name = 'decomposed' LIMIT 1",
        event->id, event->last));
    HuskEvent scope;

    if (husk_event_get(trace, id, &scope)) {
        g_autofree char *reason = husk_event_argument(trace, &scope, "reason");

        husk_text_dim(text, "%sdecomposed%s%s", before, reason ? ": " : "", reason ? reason : "");
    } else if (kernel_inside(trace, event)) {
        husk_text_dim(text, "%sfused", before);
    }
}
