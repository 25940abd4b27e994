#include "engine/core/describe.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "engine/core/level.h"
#include "engine/core/scope.h"
#include "engine/core/tensor.h"
#include "engine/graph/graph.h"
#include "engine/symbolic/expression.h"
#include "engine/wrappers/subclass.h"

/* Enough for the longest number and its separator, or for the words about one level. */
enum {
    BYTES_PER_ITEM = 48
};

/* Text being written into a fixed buffer. What does not fit is cut off. */
typedef struct {
    char *end;
    size_t room;
} Pen;

__attribute__((format(printf, 2, 3))) static void put(Pen *pen, const char *format, ...)
{
    va_list arguments;
    size_t length;

    va_start(arguments, format);
    length = (size_t)vsnprintf(pen->end, pen->room, format, arguments);
    va_end(arguments);
    if (length >= pen->room)
        length = pen->room - 1;
    pen->end += length;
    pen->room -= length;
}

HuskWords husk_show_size(int64_t size)
{
    HuskWords words;

    husk_spell_size(size, words.text, sizeof words.text);
    return words;
}

HuskWords husk_show_place(const char *what, const char *happened, const HuskPlace *place)
{
    const char *slash = place ? strrchr(place->file, '/') : NULL;
    HuskWords words = {""};
    const char *text;
    int length;

    if (!place)
        return words;
    husk_place_quote(place, &text, &length);
    put(&(Pen){words.text, sizeof words.text}, "\n  %s %s at %s:%d: %.*s", what, happened,
        slash ? slash + 1 : place->file, place->line, length, text);
    return words;
}

static void put_ints(Pen *pen, HuskInts ints)
{
    put(pen, "[");
    for (int i = 0; i < ints.count; i++)
        put(pen, "%s%s", i ? ", " : "", husk_show_size(ints.items[i]).text);
    put(pen, "]");
}

static void put_type(Pen *pen, const HuskTensor *tensor)
{
    static const char *const names[HUSK_N_DTYPES] = {"bool", "i32", "i64", "f32", "f64"};

    if (tensor->subclass)
        put(pen, "%s(", tensor->subclass->name);
    put(pen, "%s", names[tensor->dtype]);
    put_ints(pen, husk_sizes_of(tensor));
    put(pen, "%s", tensor->subclass ? ")" : "");
}

HuskWords husk_show_ints(HuskInts ints)
{
    HuskWords words;

    put_ints(&(Pen){words.text, sizeof words.text}, ints);
    return words;
}

HuskWords husk_show(const HuskTensor *tensor)
{
    HuskWords words;

    put_type(&(Pen){words.text, sizeof words.text}, tensor);
    return words;
}

static char *start_text(Pen *pen, int items)
{
    pen->room = ((size_t)items + 1) * BYTES_PER_ITEM;
    pen->end = husk_scratch(pen->room);
    return pen->end;
}

static void put_wrapped(Pen *pen, const HuskTensor *tensor)
{
    const HuskLevel *level = tensor->level;

    if (!level) {
        put_type(pen, tensor);
        return;
    }
    put(pen, "%s%s %d", level->alive ? "" : "dead ", level->interpreter->name, level->number);
    if (tensor->wrapper == HUSK_BATCHED)
        put(pen, " at dim %d", tensor->batch_dim);
    put(pen, "(");
    put_wrapped(pen, tensor->inner);
    put(pen, ")");
}

HuskWords husk_show_wrapped(const HuskTensor *tensor)
{
    HuskWords words;

    put_wrapped(&(Pen){words.text, sizeof words.text}, tensor);
    return words;
}

HuskWords husk_show_level(const HuskLevel *level)
{
    HuskWords words = {"autograd"};

    if (level)
        put(&(Pen){words.text, sizeof words.text}, "%s level %d", level->interpreter->name,
            level->number);
    return words;
}

const char *husk_dump_tensor(const HuskTensor *tensor)
{
    Pen pen;
    const char *text = start_text(&pen, HUSK_MAX_LEVELS + HUSK_MAX_DIMS);

    if (text)
        put_wrapped(&pen, tensor);
    return text;
}

static void put_levels(Pen *pen, const HuskLevel *level)
{
    if (level->below) {
        put_levels(pen, level->below);
        put(pen, ", ");
    }
    put(pen, "%s %d", level->interpreter->name, level->number);
    if (level->interpreter->wrapper == HUSK_BATCHED)
        put(pen, " of size %s", husk_show_size(level->batch_size).text);
}

const char *husk_dump_stack(void)
{
    Pen pen;
    const char *text = start_text(&pen, husk_current_level());

    if (!text)
        return NULL;
    if (husk_thread.top)
        put_levels(&pen, husk_thread.top);
    else
        put(&pen, "no transforms");
    return text;
}
