/* The steps of names_resolve(), and what they share.
 *
 * Names from files are first turned into the packets that a trace would hold, and then applied as
 * the trace's own are. So a trace with those packets appended gives the same database again. */
#pragma once

#include "base/proto.h"
#include "ingest/names/names.h"
#include "protos/symbols.pb-c.h"

/* Fields of a trace, and of its packets. */
enum { FIELD_PACKET = 1, FIELD_MODULE_SYMBOLS = 61, FIELD_DEOBFUSCATION = 64 };

struct naming {
    sqlite3 *db;
    const struct cancel *cancel;
    struct names_report *report;
    struct error *err;
};

/* Adds a row to `problem`. `remedy` may be NULL. */
bool naming_tell(const struct naming *naming, const char *severity, const char *code,
                 const char *remedy, const char *format, ...) PRINTF_LIKE(5);
/* Adds a packet with one field to the report. */
void naming_keep_packet(const struct naming *naming, uint32_t field, struct bytes message);

/* symbols.c: applies the ModuleSymbols among `found`, then those that the folders yield. */
bool symbols_resolve(const struct naming *naming, struct bytes found, const text_vec *dirs);
/* mappings.c: the same for DeobfuscationMappings and map files. */
bool mappings_resolve(const struct naming *naming, struct bytes found, const text_vec *files);
/* functions.c: fills stack_function. */
bool functions_fill(const struct naming *naming);
/* unnamed.c: fills unnamed_library from that. */
bool unnamed_fill(const struct naming *naming, bool symbols_were_given);

/* The FILE of "FILE" or "PACKAGE=FILE". */
const char *mapping_path(const char *argument);
/* A library's own name, from a mapping's: "libfoo.so" for "/data/app/x/base.apk!libfoo.so". */
struct bytes library_name(const char *path);
