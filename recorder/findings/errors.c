/* Findings that start from an exception. */
#include "recorder/findings/finders.h"

void husk_find_errors(HuskTrace *trace, HuskFindings *findings)
{
    HuskId error = husk_event_fatal_error(trace);
    HuskErrorDetails details;

    if (!husk_event_error(trace, error, &details))
        return;

    HuskFinding *finding =
        husk_finding_new(husk_finding_kind_from_name(details.cause), "%s", details.message);
    husk_finding_mark(finding, trace, (HuskMark){HUSK_MARK_CAUSE, .event = error}, "raised here");
    husk_findings_add(findings->found, trace, finding);
}
