#include "recorder/write/claim.h"

#include "recorder/write/failure.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define IN_USE "another recording is writing to it"

static pthread_mutex_t fork_gate = PTHREAD_MUTEX_INITIALIZER;
static HuskClaim *claims; /* guarded by fork_gate */

static void close_gate(void)
{
    pthread_mutex_lock(&fork_gate);
}

/* A child that outlives the recording must not keep its lock alive. */
static void drop_inherited_claims(void)
{
    for (HuskClaim *claim = claims; claim; claim = claim->next) {
        close(claim->fd);
        claim->fd = -1;
    }
    claims = NULL;
    husk_forks_resume();
}

static void watch_forks(void)
{
    pthread_atfork(close_gate, husk_forks_resume, drop_inherited_claims);
}

void husk_forks_pause(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    close_gate();
}

void husk_forks_resume(void)
{
    pthread_mutex_unlock(&fork_gate);
}

static bool is_open_as(const struct stat *file, int fd)
{
    struct stat opened;

    return fstat(fd, &opened) == 0 && opened.st_dev == file->st_dev &&
           opened.st_ino == file->st_ino;
}

/* Locks the first byte, which SQLite never does. Returns the obstacle, or NULL. */
static const char *lock(int fd)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};

    if (fcntl(fd, F_OFD_SETLK, &range) == 0)
        return NULL;
    return errno == EAGAIN || errno == EACCES ? IN_USE : strerror(errno);
}

static bool is_empty_or_trace(int fd)
{
    struct {
        char magic[16];
        char settings[52];
        uint32_t application_id;
    } header;
    ssize_t size = pread(fd, &header, sizeof header, 0);

    return size == 0 ||
           (size == sizeof header && memcmp(header.magic, "SQLite format 3", 16) == 0 &&
            ntohl(header.application_id) == HUSK_TRACE_APPLICATION_ID);
}

/* Comes before open(): closing any descriptor of a file drops this process's SQLite locks on it. */
static const char *obstacle_to_opening(const struct stat *file)
{
    if (S_ISDIR(file->st_mode))
        return "it is a folder";
    if (!S_ISREG(file->st_mode))
        return "it is not a regular file";
    for (const HuskClaim *claim = claims; claim; claim = claim->next) {
        if (is_open_as(file, claim->fd))
            return IN_USE;
    }
    return NULL;
}

static const char *obstacle_to_replacing(HuskClaim *claim)
{
    const char *obstacle = lock(claim->fd);
    struct stat file;

    if (obstacle)
        return obstacle;
    if (!realpath(claim->name, claim->path) || stat(claim->path, &file) != 0)
        return strerror(errno);
    if (!is_open_as(&file, claim->fd))
        return IN_USE; /* it was replaced between our open() and our lock */
    if (!is_empty_or_trace(claim->fd))
        return "it exists and is not a husk trace, so it was left alone";
    return NULL;
}

bool husk_claim_take(HuskClaim *claim, const char *name, HuskWriterError *error)
{
    struct stat file;
    bool exists = stat(name, &file) == 0;
    const char *obstacle = exists ? obstacle_to_opening(&file) : NULL;

    if (obstacle)
        return husk_write_failed(error, name, obstacle);

    claim->fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (claim->fd < 0)
        return husk_write_failed(error, name,
                                 errno == ENOENT ? "its folder does not exist" : strerror(errno));
    (void)snprintf(claim->name, sizeof claim->name, "%s", name);

    obstacle = obstacle_to_replacing(claim);
    if (obstacle) {
        close(claim->fd);
        return husk_write_failed(error, name, obstacle);
    }
    claim->created = !exists;
    claim->next = claims;
    claims = claim;
    return true;
}

/* SQLite would replay an earlier trace's log into the new file. */
static bool remove_logs(const char *path)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};

    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char log[PATH_MAX + 16];

        (void)snprintf(log, sizeof log, "%s%s", path, suffixes[i]);
        if (unlink(log) != 0 && errno != ENOENT)
            return false;
    }
    return true;
}

static bool move_into_place(HuskClaim *claim, const char *draft, int fd, HuskWriterError *error)
{
    struct stat old;
    const char *obstacle = lock(fd);

    if (obstacle)
        return husk_write_failed(error, claim->name, obstacle);
    /* Not every file system has modes. */
    if (fstat(claim->fd, &old) == 0)
        (void)fchmod(fd, old.st_mode & ACCESSPERMS);
    if (!remove_logs(claim->path) || rename(draft, claim->path) != 0)
        return husk_write_failed(error, claim->name, strerror(errno));
    return true;
}

bool husk_claim_replace(HuskClaim *claim, HuskClaimFill *fill, void *data, HuskWriterError *error)
{
    char draft[PATH_MAX + 16];
    int folder_length = (int)(strrchr(claim->path, '/') - claim->path);

    (void)snprintf(draft, sizeof draft, "%.*s/.husk-XXXXXX", folder_length, claim->path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return husk_write_failed(error, claim->name, strerror(errno));

    bool replaced = fill(draft, data, error) && move_into_place(claim, draft, fd, error);
    if (replaced) {
        /* The descriptor keeps its number, which other threads read without a lock. */
        dup3(fd, claim->fd, O_CLOEXEC);
        claim->created = false;
    } else {
        unlink(draft);
    }
    close(fd);
    return replaced;
}

void husk_claim_release(HuskClaim *claim)
{
    HuskClaim **link = &claims;

    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    if (claim->created)
        unlink(claim->path);
    close(claim->fd);
}
