/* Findings as text, for `husk why` and `husk step`. */
#pragma once

#include "recorder/findings/findings.h"

/* Runs husk_findings_find() with its progress on show. */
HuskFindings *husk_find_with_progress(HuskTrace *trace, GError **error);

/* Prints the findings in full, then the notes and the gaps. */
void husk_print_findings(HuskTrace *trace, const HuskFindings *findings);

/* Prints one line. */
void husk_print_finding_briefly(HuskTrace *trace, const HuskFinding *finding);
