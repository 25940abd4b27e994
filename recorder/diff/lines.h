/* A line of the user's code is known by its text, so that it may move, and its file be renamed. */
#pragma once

#include "recorder/read/source.h"

/* Lines with the same text are the same HuskLine. */
typedef struct {
    bool in_source[2]; /* by run */
} HuskLine;

typedef struct HuskLines HuskLines;

/* If either trace lacks its source text, numbers stand in for it. */
HuskLines *husk_lines_new(HuskTrace *const traces[2]);
void husk_lines_free(HuskLines *lines);

bool husk_lines_are_numbers(const HuskLines *lines);

/* @frame may be NULL. */
const HuskLine *husk_lines_get(HuskLines *lines, int run, const HuskFrame *frame);

/* Whether only one of the programs has it. */
bool husk_line_is_edited(const HuskLine *line);
