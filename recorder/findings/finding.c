#include "recorder/findings/finding.h"

/* The text of a printf-like function's own arguments. */
#define FORMATTED(format)                                      \
    G_GNUC_EXTENSION({                                         \
        va_list arguments;                                     \
        va_start(arguments, format);                           \
        char *formatted = g_strdup_vprintf(format, arguments); \
        va_end(arguments);                                     \
        formatted;                                             \
    })

static const char *const kind_names[] = {
#define NAME(constant, name) name,
    HUSK_FINDING_KINDS(NAME)
#undef NAME
};

const char *husk_finding_kind_name(HuskFindingKind kind)
{
    return kind_names[kind];
}

HuskFindingKind husk_finding_kind_from_name(const char *name)
{
    HuskFindingKind kind = 0;

    while (kind < HUSK_FINDING_ERROR && g_strcmp0(name, kind_names[kind]) != 0)
        kind++;
    return kind;
}

static void clear_mark(void *mark)
{
    g_free(((HuskMark *)mark)->label);
}

HuskFinding *husk_finding_new(HuskFindingKind kind, const char *format, ...)
{
    HuskFinding *finding = g_new(HuskFinding, 1);

    *finding = (HuskFinding){
        .kind = kind,
        .message = FORMATTED(format),
        .marks = g_array_new(false, false, sizeof(HuskMark)),
        .lane = g_array_new(false, false, sizeof(int64_t)),
        .details = g_ptr_array_new_with_free_func(g_free),
        .count = 1,
    };
    g_array_set_clear_func(finding->marks, clear_mark);
    return finding;
}

void husk_finding_free(HuskFinding *finding)
{
    if (!finding)
        return;
    g_free(finding->message);
    g_array_unref(finding->marks);
    g_array_unref(finding->lane);
    g_ptr_array_unref(finding->details);
    g_free(finding->advice);
    g_free(finding);
}

void husk_finding_mark(HuskFinding *finding, HuskTrace *trace, HuskMark mark, const char *format,
                       ...)
{
    HuskEvent event;

    if (!mark.frame && husk_event_get(trace, mark.event, &event) && event.frame)
        mark.frame = event.frame->id;
    mark.label = FORMATTED(format);
    g_array_append_val(finding->marks, mark);
}

void husk_finding_explain(HuskFinding *finding, const char *format, ...)
{
    g_ptr_array_add(finding->details, FORMATTED(format));
}

void husk_finding_advise(HuskFinding *finding, const char *format, ...)
{
    g_free(finding->advice);
    finding->advice = FORMATTED(format);
}

const HuskMark *husk_finding_get_mark(const HuskFinding *finding, HuskMarkRole role)
{
    static const HuskMark none = {.label = ""};

    for (guint i = 0; i < finding->marks->len; i++) {
        if (g_array_index(finding->marks, HuskMark, i).role == role)
            return &g_array_index(finding->marks, HuskMark, i);
    }
    return role == HUSK_MARK_CAUSE ? &none : husk_finding_get_mark(finding, HUSK_MARK_CAUSE);
}

const HuskFrame *husk_mark_place(HuskTrace *trace, const HuskMark *mark, HuskFrame *place)
{
    const HuskFrame *frame = husk_frame_get(trace, mark->frame);

    if (!frame)
        return NULL;
    *place = *frame;
    if (mark->line)
        *place = (HuskFrame){.source = frame->source, .file = frame->file, .line = mark->line};
    return place;
}

void husk_describe_finding_lane(HuskText *text, const HuskFinding *finding)
{
    husk_text_plain(text, "[");
    for (guint i = 0; i < finding->lane->len; i++)
        husk_text_plain(text, "%s%" G_GINT64_FORMAT, i ? ", " : "",
                        g_array_index(finding->lane, int64_t, i));
    husk_text_plain(text, "]");
}

void husk_describe_finding(HuskText *text, HuskTrace *trace, const HuskFinding *finding)
{
    HuskFrame place;
    const HuskFrame *frame =
        husk_mark_place(trace, husk_finding_get_mark(finding, HUSK_MARK_CAUSE), &place);

    if (frame)
        husk_text_plain(text, "%s:%d%s", husk_frame_basename(frame), frame->line,
                        finding->lane->len ? ", " : ": ");
    if (finding->lane->len) {
        husk_text_plain(text, "lane ");
        husk_describe_finding_lane(text, finding);
        husk_text_plain(text, ": ");
    }
    husk_text_plain(text, "%s", finding->message);
}
