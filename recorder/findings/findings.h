/* All that a trace shows to have gone wrong. */
#pragma once

#include "recorder/findings/finding.h"

typedef struct {
    GPtrArray *found; /* of HuskFinding, the most important first */
    GPtrArray *notes; /* of HuskFinding: errors that the program caught, and slow fallbacks */
    GPtrArray *gaps;  /* of char *: a sentence for each thing that the trace cannot tell */
} HuskFindings;

/* Takes time linear in the trace, reports its progress to it and can be cancelled by it. Returns
 * NULL if the trace is damaged. */
HuskFindings *husk_findings_find(HuskTrace *trace, GError **error);

void husk_findings_free(HuskFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskFindings, husk_findings_free)
