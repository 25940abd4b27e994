#include "recorder/export/scrub.h"

#include <limits.h>

#include "recorder/read/source.h"

#define QUOTES "\"'`"
#define FILE_URL "file://"

/* A path costs its depth times its length. A deeper one is removed as any in a message is. */
#define MAX_DEPTH 32

/* Only what the trace names can be told from prose when it has spaces or brackets in it. */
struct HuskScrubber {
    GHashTable *files; /* from a source's path to its short name */
    GHashTable *folders;
    size_t longest; /* of those paths */
};

/* The tails of "/a/b.py" are "b.py" and "a/b.py". Returns the next longer one, or NULL. */
static const char *longer_tail(const char *path, const char *tail)
{
    const char *slash = tail > path + 1 ? memrchr(path, '/', tail - path - 1) : NULL;

    return slash ? slash + 1 : NULL;
}

static const char *shortest_tail(const char *path)
{
    return strrchr(path, '/') + 1;
}

static void shorten_names(GHashTable *files)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **paths = (const char **)g_hash_table_get_keys_as_array(files, NULL);

    for (const char **path = paths; *path; path++) {
        for (const char *tail = shortest_tail(*path); tail; tail = longer_tail(*path, tail)) {
            if (!g_hash_table_add(seen, (char *)tail))
                g_hash_table_add(shared, (char *)tail);
        }
    }
    for (const char **path = paths; *path; path++) {
        const char *name = shortest_tail(*path);

        while (g_hash_table_contains(shared, name) && longer_tail(*path, name))
            name = longer_tail(*path, name);
        g_hash_table_insert(files, (char *)*path, (char *)name);
    }
}

static int depth_of(const char *path)
{
    int depth = 0;

    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

HuskScrubber *husk_scrubber_new(HuskTrace *trace)
{
    HuskScrubber *scrubber = g_new0(HuskScrubber, 1);
    g_autoptr(GArray) sources = husk_source_list(trace);

    scrubber->files = g_hash_table_new(g_str_hash, g_str_equal);
    scrubber->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sources->len; i++) {
        const char *path = husk_source_path(trace, g_array_index(sources, HuskId, i));

        if (path[0] != '/' || strlen(path) >= PATH_MAX || depth_of(path) > MAX_DEPTH)
            continue;
        g_hash_table_add(scrubber->files, (char *)path);
        scrubber->longest = MAX(scrubber->longest, strlen(path));
        for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/'))
            g_hash_table_add(scrubber->folders, g_strndup(path, end - path));
    }
    shorten_names(scrubber->files);
    return scrubber;
}

void husk_scrubber_free(HuskScrubber *scrubber)
{
    if (!scrubber)
        return;
    g_hash_table_unref(scrubber->files);
    g_hash_table_unref(scrubber->folders);
    g_free(scrubber);
}

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || (c && strchr("_.-~", c)) || (guchar)c >= 0x80;
}

/* The length of the longest source file or folder that @path starts with, or 0. Sets @name to a
 * file's short name. */
static size_t match_known(const HuskScrubber *scrubber, const char *path, const char **name)
{
    char prefix[PATH_MAX];
    size_t known = 0;

    *name = NULL;
    for (size_t length = 1; length <= scrubber->longest && path[length - 1]; length++) {
        prefix[length - 1] = path[length - 1];
        prefix[length] = '\0';
        /* A full stop after a path may end the sentence. */
        if (is_in_name(path[length + (path[length] == '.')]))
            continue;
        if (path[length] != '/' && g_hash_table_contains(scrubber->files, prefix)) {
            *name = g_hash_table_lookup(scrubber->files, prefix);
            known = length;
        } else if (g_hash_table_contains(scrubber->folders, prefix)) {
            *name = NULL;
            known = length;
        } else if (path[length] == '/') {
            break;
        }
    }
    return known;
}

/* Not in a relative path, a URL or a division, nor after a placeholder as in "{root}/a/b". */
static bool may_start_path(const char *text, const char *slash)
{
    size_t before = slash - text;

    if (!is_in_name(slash[1]) || g_ascii_isdigit(slash[1]))
        return false;
    if (before >= strlen(FILE_URL) && g_str_has_prefix(slash - strlen(FILE_URL), FILE_URL))
        return true;
    if (before >= 2 && slash[-2] == '\\')
        return true;
    return before == 0 || !(is_in_name(slash[-1]) || strchr("/)]}*", slash[-1]));
}

/* A path that a quote opened may have spaces in it, and runs to the closing one. */
static const char *find_end(const char *end, char opener)
{
    bool quoted = opener && strchr(QUOTES, opener);

    for (; *end && *end != '\n'; end++) {
        bool is_escape = *end == '\\' && end[1] != 'u';
        bool ends_quoted = *end == opener || *end == '"' || (*end == ' ' && end[1] == '/');
        bool ends_bare = g_ascii_isspace(*end) || strchr(QUOTES ",;:)]}>", *end);

        if (is_escape || (quoted ? ends_quoted : ends_bare))
            break;
    }
    return end;
}

/* Appends what stands for the text at @slash. Returns where to go on. */
static const char *append_from_slash(const HuskScrubber *scrubber, const char *text,
                                     const char *slash, GString *out)
{
    const char *name;
    size_t known = match_known(scrubber, slash, &name);
    bool is_unmistakable = known && memchr(slash + 1, '/', known - 1);

    if (is_unmistakable || may_start_path(text, slash)) {
        if (name) {
            g_string_append(out, name);
            return slash + known;
        }
        if (known && slash[known] != '/') {
            g_string_append(out, "...");
            return slash + known;
        }

        const char *end = find_end(slash + known, slash > text ? slash[-1] : '\0');
        const char *last = memrchr(slash, '/', end - slash);
        if (last > slash) {
            g_string_append(out, "...");
            slash = last;
        }
    }
    g_string_append_c(out, '/');
    return slash + 1;
}

char *husk_scrub(const HuskScrubber *scrubber, const char *text)
{
    GString *out = g_string_new(NULL);
    const char *rest = text;

    for (const char *slash; (slash = strchr(rest, '/'));) {
        g_string_append_len(out, rest, slash - rest);
        rest = append_from_slash(scrubber, text, slash, out);
    }
    g_string_append(out, rest);
    return g_string_free(out, FALSE);
}
