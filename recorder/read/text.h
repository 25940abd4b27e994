/* One line of styled text, which a terminal, Pango and Markdown each render in their own way. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    HUSK_STYLE_PLAIN,
    HUSK_STYLE_NAME,       /* of an op or a function */
    HUSK_STYLE_DIM,        /* what matters less */
    HUSK_STYLE_LEVEL,      /* "vmap 3", in the level's colour */
    HUSK_STYLE_BATCH_AXIS, /* the size of a level's batch axis, in its colour */
    HUSK_STYLE_ALERT,      /* NaN, Inf, an error */
} HuskStyle;

typedef struct {
    HuskStyle style;
    int level;  /* for the two styles that have one */
    char *text; /* printable, but not escaped for any markup */
} HuskSpan;

typedef struct {
    GArray *spans; /* of HuskSpan */
} HuskText;

HuskText *husk_text_new(void);
void husk_text_free(HuskText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskText, husk_text_free)

void husk_text_add(HuskText *text, HuskStyle style, int level, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

void husk_text_append(HuskText *text, const HuskText *more);

#define husk_text_plain(text, ...) husk_text_add(text, HUSK_STYLE_PLAIN, 0, __VA_ARGS__)
#define husk_text_dim(text, ...) husk_text_add(text, HUSK_STYLE_DIM, 0, __VA_ARGS__)

/* Appends @span to @out without style. A batch axis of level 3 reads "v3:4". */
void husk_span_append_plain(const HuskSpan *span, GString *out);

char *husk_text_to_plain(const HuskText *text);

/* Returns @text with control characters, line ends too, spelled out as escapes such as \x1b. */
char *husk_printable(const char *text);

/* Whether husk_printable() replaces @c. */
bool husk_needs_escape(gunichar c);

/* The @length bytes at @text as valid UTF-8; or the characters in the first @max_bytes,
 * and "...". */
char *husk_excerpt(const char *text, size_t length, size_t max_bytes);

#define HUSK_NUMBER_TEXT_SIZE 32

/* Writes @number as Python does, with at most @digits significant digits. Returns @text. */
const char *husk_format_real(double number, int digits, char text[HUSK_NUMBER_TEXT_SIZE]);

/* The fewest significant digits that tell @number from every other double, or every other float. */
int husk_exact_digits(double number, bool is_single);

/* Returns "9.2 kB". */
char *husk_format_size(guint64 bytes);
