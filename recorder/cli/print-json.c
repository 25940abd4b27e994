#include "recorder/cli/print-json.h"

#include "recorder/read/text.h"

#include <stdio.h>

void husk_json_add_text(JsonBuilder *json, const char *name, const char *text)
{
    json_builder_set_member_name(json, name);
    if (text)
        json_builder_add_string_value(json, text);
    else
        json_builder_add_null_value(json);
}

void husk_json_add_id(JsonBuilder *json, const char *name, HuskId id)
{
    json_builder_set_member_name(json, name);
    if (id)
        json_builder_add_int_value(json, id);
    else
        json_builder_add_null_value(json);
}

void husk_json_add_place(JsonBuilder *json, const HuskFrame *frame)
{
    husk_json_add_text(json, "file", frame ? frame->file : NULL);
    husk_json_add_id(json, "line", frame ? frame->line : 0);
}

void husk_json_add_lane(JsonBuilder *json, const GArray *lane)
{
    json_builder_set_member_name(json, "lane");
    if (lane->len == 0) {
        json_builder_add_null_value(json);
        return;
    }
    json_builder_begin_array(json);
    for (guint i = 0; i < lane->len; i++)
        json_builder_add_int_value(json, g_array_index(lane, int64_t, i));
    json_builder_end_array(json);
}

void husk_print_json_text(const char *text)
{
    const char *printed = text;

    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        if ((guchar)*at >= 0x7f && husk_needs_escape(g_utf8_get_char(at))) {
            printf("%.*s\\u%04x", (int)(at - printed), printed, g_utf8_get_char(at));
            printed = g_utf8_next_char(at);
        }
    }
    fputs(printed, stdout);
}

void husk_print_json(JsonBuilder *json)
{
    g_autoptr(JsonNode) root = json_builder_get_root(json);
    g_autofree char *text = json_to_string(root, false);
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    husk_print_json_text(valid);
    putchar('\n');
}
