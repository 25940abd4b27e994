/* Records a C program from before its main() until it exits or crashes. */
#include "recorder/bridge/whole-program.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "recorder/bridge/call-stack.h"
#include "recorder/bridge/recording.h"

enum {
    EXIT_TROUBLE = 2,
    SIGNAL_STACK_BYTES = 1 << 20,
    SECONDS_TO_FINISH = 3,
    NANOSECONDS_TO_COMMIT = 100 * 1000 * 1000,
};

static HuskRecording *_Atomic running;
static const char *output, *command;
static pid_t process;

/* The recording, for the one thread that may end it; else NULL. */
static HuskRecording *take_recording(void)
{
    return getpid() == process ? atomic_exchange(&running, NULL) : NULL;
}

/* Returns whether the trace is whole. */
static bool finish(HuskRecording *recording)
{
    const char *remark = "";

    if (!husk_c_was_located)
        remark = ", but the program ran no op of libhusk.so";
    else if (!husk_c_has_lines)
        remark = " without source lines; compile the program with -g";
    husk_error_take();

    bool is_whole = husk_record_stop(recording);
    if (is_whole)
        dprintf(STDERR_FILENO, "husk: recorded %s%s\n", output, remark);
    else
        dprintf(STDERR_FILENO, "husk: %s\n", husk_error_message());
    return is_whole;
}

static void say_first_finding(void)
{
    const char *words[] = {command, "why", "--after-record", "--", output, NULL};
    pid_t child;

    if (command && access(output, R_OK) == 0 &&
        posix_spawn(&child, command, NULL, NULL, (char **)words, environ) == 0)
        waitpid(child, NULL, 0);
}

static void finish_at_exit(int status, void *unused)
{
    HuskRecording *recording = take_recording();

    if (!recording)
        return;
    husk_observer_remove(&recording->observer);
    if (husk_error_pending() || (status != 0 && recording->error.is_last_event))
        husk_record_fatal(recording, NULL, NULL);
    if (finish(recording))
        say_first_finding();
}

/* ---- Crashes ---- */

static const struct {
    int number;
    const char *name;
} crashes[] = {{SIGSEGV, "SIGSEGV"},
               {SIGBUS, "SIGBUS"},
               {SIGFPE, "SIGFPE"},
               {SIGILL, "SIGILL"},
               {SIGABRT, "SIGABRT"}};

enum {
    N_CRASHES = sizeof crashes / sizeof *crashes
};

static void raise_later(int number)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    timer_t timer;

    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = SECONDS_TO_FINISH}, NULL);
}

/* Finishing a trace is not safe in a handler: the crash may have left a lock held or the heap
 * damaged. So the writer's thread first gets the time to commit, and if finishing then hangs or
 * crashes too, the process still dies and the trace opens up to that commit. */
static void finish_after_crash(int number)
{
    HuskRecording *recording = take_recording();

    if (recording) {
        HuskError error = {.kind = HUSK_ERROR_OS, .message = sigdescr_np(number)};

        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_TO_COMMIT}, NULL);
        raise_later(number);
        for (int i = 0; i < N_CRASHES; i++) {
            if (crashes[i].number == number)
                error.class_name = crashes[i].name;
        }
        error.place = husk_locate_in_c();

        /* Without the observers' lock: a bad tensor crashes the recorder while it holds that. */
        recording->observer.failed(&recording->observer, &error);
        husk_record_fatal(recording, NULL, NULL);
        finish(recording);
    }
    (void)raise(number);
}

/* A handler that is there already, such as a sanitizer's, stays. */
static void catch_crashes(void)
{
    static char room[SIGNAL_STACK_BYTES];
    struct sigaction action = {.sa_handler = finish_after_crash,
                               .sa_flags = SA_RESETHAND | SA_NODEFER | SA_ONSTACK};
    struct sigaction earlier;
    stack_t stack;

    /* The crash may be an overflow of the ordinary stack. */
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    for (int i = 0; i < N_CRASHES; i++) {
        if (sigaction(crashes[i].number, NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            sigaction(crashes[i].number, &action, NULL);
    }
}

/* ---- Starting ---- */

/* AddressSanitizer refuses to run behind a preloaded library unless that library asks it to. */
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
HUSK_API const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming)

static void undo_preload(void)
{
    const char *list = getenv("LD_PRELOAD");
    int engine, recorder, length;

    // NOLINTNEXTLINE(cert-err34-c): husk itself wrote the numbers
    if (!list || sscanf(list, HUSK_PRELOAD_FORMAT "%n", &engine, &recorder, &length) != 2)
        return;
    close(engine);
    close(recorder);
    if (list[length])
        setenv("LD_PRELOAD", list + length + 1, true);
    else
        unsetenv("LD_PRELOAD");
}

static void print_json_string(FILE *stream, const char *text)
{
    (void)fputc('"', stream);
    for (const unsigned char *next = (const unsigned char *)text; *next; next++)
        (void)fprintf(stream, *next < ' ' || strchr("\"\\", *next) ? "\\u%04x" : "%c", *next);
    (void)fputc('"', stream);
}

static void record_command_line(HuskRecording *recording, char **words)
{
    char *json;
    size_t length;
    FILE *stream = open_memstream(&json, &length);

    husk_record_fact(recording, "program", words[0]);
    if (!stream)
        return;
    (void)fputc('[', stream);
    for (int i = 1; words[i]; i++) {
        (void)fputs(i > 1 ? ", " : "", stream);
        print_json_string(stream, words[i]);
    }
    (void)fputc(']', stream);
    if (fclose(stream) == 0)
        husk_record_fact(recording, "arguments", json);
    free(json);
}

/* glibc gives a constructor the arguments of main(). */
__attribute__((constructor)) static void start(int n_words, char **words)
{
    char *settings = secure_getenv(HUSK_LAUNCH_VARIABLE);
    HuskRecordOptions options;

    if (!settings)
        return;
    options.values = (HuskValues)strtol(settings, &settings, 10);
    options.budget = strtoll(settings, &settings, 10);
    options.last = strtoll(settings, &settings, 10);
    output = settings + (*settings == ' ');
    command = secure_getenv(HUSK_COMMAND_VARIABLE);
    unsetenv(HUSK_LAUNCH_VARIABLE);
    unsetenv(HUSK_COMMAND_VARIABLE);
    undo_preload();
    if (!*output)
        return;
    running = husk_record_start(output, &options);
    if (!running) {
        dprintf(STDERR_FILENO, "husk: %s\n", husk_error_message());
        _exit(EXIT_TROUBLE);
    }
    process = getpid();
    record_command_line(running, words);
    on_exit(finish_at_exit, NULL);
    catch_crashes();
}
