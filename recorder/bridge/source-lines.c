#include "recorder/bridge/source-lines.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Executables and libraries ---- */

typedef struct Module {
    struct Module *next;
    const struct link_map *map;
    Dwarf *dwarf; /* NULL if its frames are left out */
} Module;

static const struct link_map *map_at(const void *address)
{
    void *map = NULL;
    Dl_info info;

    return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

static Dwarf *open_dwarf(const struct link_map *map)
{
    if (map == map_at(husk_observer_add) || map == map_at(open_dwarf) ||
        map == map_at(gnu_get_libc_version))
        return NULL;

    int file = open(map->l_name[0] ? map->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;

    Dwarf *dwarf = dwarf_begin(file, DWARF_C_READ);
    if (!dwarf)
        close(file);
    return dwarf;
}

static const Module *module_at(const void *address)
{
    static Module *modules;
    const struct link_map *map = map_at(address);
    Module *module = modules;

    while (module && module->map != map)
        module = module->next;
    if (module || !map)
        return module;
    module = malloc(sizeof *module);
    if (module) {
        *module = (Module){modules, map, open_dwarf(map)};
        modules = module;
    }
    return module;
}

/* By a search, since Clang leaves out the index that dwarf_addrdie() needs. */
static bool find_unit(Dwarf *dwarf, Dwarf_Addr pc, Dwarf_Die *unit)
{
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;) {
        if (dwarf_haspc(unit, pc) > 0)
            return true;
    }
    return false;
}

/* ---- Source files ---- */

typedef struct Source {
    struct Source *next;
    char *path;
    char *text; /* NULL if it cannot be read */
} Source;

static char *read_text(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t room = 0;

    if (!file)
        return NULL;
    if (getdelim(&text, &room, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    (void)fclose(file);
    return text;
}

/* The file that @unit calls @name, as a new string. */
static char *full_path(Dwarf_Die *unit, const char *name)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    bool relative = folder && name[0] != '/';
    char *joined;

    if (asprintf(&joined, "%s%s%s", relative ? folder : "", relative ? "/" : "", name) < 0)
        return NULL;

    char *tidy = realpath(joined, NULL);
    if (!tidy)
        return joined;
    free(joined);
    return tidy;
}

static const Source *source_of(Dwarf_Die *unit, const char *name)
{
    static Source *sources;
    char *path = name ? full_path(unit, name) : NULL;
    Source *source = sources;

    if (!path)
        return NULL;
    while (source && strcmp(source->path, path) != 0)
        source = source->next;
    if (source || !(source = malloc(sizeof *source))) {
        free(path);
        return source;
    }
    *source = (Source){sources, path, read_text(path)};
    sources = source;
    return source;
}

/* ---- Places ---- */

typedef struct {
    Dwarf_Die unit;
    Dwarf_Addr pc;
    HuskPlace *place; /* the innermost so far */
} Descent;

static void add_place(Descent *descent, Dwarf_Die *function, const char *file, int line)
{
    const Source *source = source_of(&descent->unit, file);
    const char *name = dwarf_diename(function);
    HuskPlace *place = source ? malloc(sizeof *place) : NULL;

    if (!place)
        return;
    *place = (HuskPlace){.caller = descent->place,
                         .file = source->path,
                         .text = source->text,
                         .function = name ? name : "?",
                         .line = line};
    descent->place = place;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

/* The place in @function where it calls what became @inlined. */
static void add_call_site(Descent *descent, Dwarf_Die *function, Dwarf_Die *inlined)
{
    Dwarf_Files *files;

    if (dwarf_getsrcfiles(&descent->unit, &files, NULL) == 0) {
        add_place(descent, function,
                  dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL),
                  (int)number_of(inlined, DW_AT_call_line));
    }
}

/* Finds the child of @scope that holds @pc, looking through the namespaces of C++. */
static bool find_child(Dwarf_Die *scope, Dwarf_Addr pc, Dwarf_Die *found)
{
    Dwarf_Die child;

    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, pc) > 0) {
            *found = child;
            return true;
        }
        if (dwarf_tag(&child) == DW_TAG_namespace && find_child(&child, pc, found))
            return true;
    }
    return false;
}

HuskPlace *husk_place_of_address(const void *address, HuskPlace *caller)
{
    const Module *module = module_at(address);

    if (!module || !module->dwarf)
        return caller;

    Descent descent = {.pc = (uintptr_t)address - module->map->l_addr, .place = caller};
    if (!find_unit(module->dwarf, descent.pc, &descent.unit))
        return caller;

    Dwarf_Die function = descent.unit;
    for (Dwarf_Die scope = descent.unit; find_child(&scope, descent.pc, &scope);) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            add_call_site(&descent, &function, &scope);
        if (dwarf_tag(&scope) != DW_TAG_lexical_block)
            function = scope;
    }

    Dwarf_Line *row = dwarf_getsrc_die(&descent.unit, descent.pc);
    int line;
    if (dwarf_lineno(row, &line) == 0)
        add_place(&descent, &function, dwarf_linesrc(row, NULL, NULL), line);
    return descent.place;
}
