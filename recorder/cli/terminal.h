/* Lines of styled text on stdout: in colour on a terminal, plain anywhere else. */
#pragma once

#include "recorder/read/describe.h"

/* Prints @line and empties it for the next. */
void husk_print(HuskText *line);

/* Prints one line that has no style. */
void husk_print_plain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints "husk: MESSAGE" on stderr, after what stdout has had so far. */
void husk_print_aside(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A HuskProgress for a terminal's stderr. It shows nothing of a wait under half a second. */
void husk_show_progress(const char *task, double fraction, void *unused);
void husk_hide_progress(void);

/* Adds spaces until @line is @width columns wide. */
void husk_pad(HuskText *line, int width);

/* How many columns @line takes. */
int husk_width(const HuskText *line);
