#include "recorder/export/scrub.h"
#include "tests/export/fixture.h"

static HuskTrace *trace;
static HuskScrubber *scrubber;

static void set_up(void)
{
    toy_start(TRACE, HUSK_KEEP_ALL, 0);
    toy_source("/home/Ada Byron/my work (old)/train.py", "");
    toy_source("/home/Ada Byron/my work (old)/a/util.py", "");
    toy_source("/opt/lib/b/util.py", "");
    toy_source("/top.py", "");
    toy_finish();
    trace = husk_trace_open(TRACE, NULL);
    scrubber = husk_scrubber_new(trace);
}

static void tear_down(void)
{
    husk_scrubber_free(scrubber);
    husk_trace_free(trace);
    scratch_remove();
}

TestSuite(scrub, .init = set_up, .fini = tear_down);

static void expect_scrubbed(const char *text, const char *expected)
{
    g_autofree char *scrubbed = husk_scrub(scrubber, text);

    cr_expect_str_eq(scrubbed, expected);
}

static void expect_untouched(const char *text)
{
    expect_scrubbed(text, text);
}

Test(scrub, a_source_file_keeps_just_enough_to_tell_it_apart)
{
    expect_scrubbed("File \"/home/Ada Byron/my work (old)/train.py\", line 3",
                    "File \"train.py\", line 3");
    expect_scrubbed("/home/Ada Byron/my work (old)/a/util.py:7 /opt/lib/b/util.py.",
                    "a/util.py:7 b/util.py.");
    expect_scrubbed("/top.py", "top.py");
}

Test(scrub, any_other_path_keeps_its_last_component)
{
    expect_scrubbed("cannot read /mnt/data/x.pt: gone", "cannot read .../x.pt: gone");
    expect_scrubbed("load('/mnt/Bob Smith/x.pt')", "load('.../x.pt')");
    expect_scrubbed("[\"--out=/mnt/a/b\",\"/mnt/jos\\u00e9/c\"]", "[\"--out=.../b\",\".../c\"]");
    expect_scrubbed("file:///mnt/a/b and \"one\\n/mnt/a/c\"", "file://.../b and \"one\\n.../c\"");
    expect_scrubbed("PATH=/usr/local/bin:/mnt/bob/bin", "PATH=.../bin:.../bin");
    expect_scrubbed("/opt/lib/b/util.pyc", ".../util.pyc");
}

Test(scrub, the_folders_of_the_sources_go_however_they_are_written)
{
    expect_scrubbed("no /home/Ada Byron/my work (old)/data/x.pt here", "no .../x.pt here");
    expect_scrubbed("home is /home/Ada Byron, it seems", "home is ..., it seems");
    expect_scrubbed("-I/opt/lib/include", "-I.../include");
}

Test(scrub, what_only_looks_like_a_path_stays)
{
    expect_untouched("y = a/b/c + (x)/n/m + z[0]/n/m + x / n / m + x /2/3 + x //n");
    expect_untouched("data/train/x.pt ../a/b ./a/b ~/a/b {root}/a/b");
    expect_untouched("https://example.org/a/b");
    expect_untouched("'/'.join(parts) + '/x.pt' /");
}
