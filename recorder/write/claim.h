/*
 * The right to record to one path: a lock on its file, which the system drops if the process dies.
 *
 * Call all of these but husk_claim_inherited() between husk_forks_pause() and husk_forks_resume().
 */
#pragma once

#include "recorder/write/writer.h"

#include <limits.h>

typedef struct HuskClaim {
    char name[PATH_MAX]; /* as the user gave it, for messages */
    char path[PATH_MAX]; /* absolute, so neither chdir() nor SQLite's special names matter */
    int fd;              /* -1 in a forked child */
    bool created;        /* the file is an empty one of our own making */
    struct HuskClaim *next;
} HuskClaim;

/* Holds back fork() in other threads. A child forked while SQLite is at work would inherit its
 * global mutexes locked, and hang on its own first use of SQLite. */
void husk_forks_pause(void);
void husk_forks_resume(void);

/* Claims @name if it is missing, empty or a trace that nobody is recording. Changes no contents. */
bool husk_claim_take(HuskClaim *claim, const char *name, HuskWriterError *error);

/* Has @fill write a new file beside the claimed one, and puts it in that one's place. */
typedef bool HuskClaimFill(const char *path, void *data, HuskWriterError *error);
bool husk_claim_replace(HuskClaim *claim, HuskClaimFill *fill, void *data, HuskWriterError *error);

void husk_claim_release(HuskClaim *claim);

static inline bool husk_claim_inherited(const HuskClaim *claim)
{
    return claim->fd < 0;
}
