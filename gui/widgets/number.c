#include "gui/widgets/number.h"

#include <glib.h>
#include <math.h>

static HuskNumber typeset(GString *text)
{
    HuskNumber number;

    g_string_replace(text, "e+", "e", 1);
    g_string_replace(text, "e0", "e", 1);
    g_string_replace(text, "e-0", "e-", 1);
    g_string_replace(text, "-", "−", 0);
    g_strlcpy(number.text, text->str, sizeof number.text);
    return number;
}

HuskNumber husk_number_fit(double value, int width)
{
    if (isnan(value))
        return (HuskNumber){"NaN"};
    if (isinf(value))
        return value > 0 ? (HuskNumber){"+∞"} : (HuskNumber){"−∞"};

    g_autoptr(GString) text = g_string_new(NULL);
    double magnitude = fabs(value);
    int room = MIN(width, 18) - 1; /* a sign is always allowed for, so that columns agree */
    int whole_digits = magnitude < 1 ? 1 : (int)log10(magnitude) + 1;
    int decimals = MAX(room - whole_digits - 1, 0);

    if (value == trunc(value) && whole_digits <= room)
        g_string_printf(text, "%.0f", value);
    else if (whole_digits <= room && magnitude >= pow(10, -MIN(decimals, 3)))
        g_string_printf(text, "%.*f", decimals, value);
    else
        g_string_printf(text, "%.*e", MAX(room - 5, 0), value);
    return typeset(text);
}

HuskNumber husk_number_count(int64_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%" G_GINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > (count < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    return typeset(text);
}
