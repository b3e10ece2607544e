/* What the steps of names_resolve() share.
 *
 * Names from files are first turned into the packets that a trace would hold, and then applied as
 * the trace's own are. So a trace with those packets appended gives the same database again. */
#pragma once

#include "base/intern.h"
#include "base/proto.h"
#include "base/sql.h"
#include "base/wait.h"
#include "ingest/core/limits.h"
#include "ingest/names/report.h"
#include "protos/symbols.pb-c.h"

/* Fields of a trace, and of its packets. */
enum { FIELD_PACKET = 1, FIELD_MODULE_SYMBOLS = 61, FIELD_DEOBFUSCATION = 64 };

struct naming {
    sqlite3 *db;
    const struct cancel *cancel;
    struct names_report *report;
    struct error *err;
    uint64_t spent, allowance;

    sqlite3_stmt *insert_symbol;
    uint32_t symbol_count; /* the id of the next row, and so of the next set */

    /* For Java frames that read better than their deobfuscated_name: by id, an index into `texts`.
     */
    struct map frame_labels;
    struct intern texts;
    struct map hidden_symbols; /* by id: methods that R8 made up, which stacks leave out */
};

/* Counts a row with this much text against the allowance (see limits.h). */
bool naming_spend(struct naming *naming, size_t size);

/* Adds a row to stack_profile_symbol. An empty file, and NONE for the others, are NULL. */
bool naming_add_symbol(struct naming *naming, uint32_t set, struct bytes name, struct bytes file,
                       uint32_t line, uint32_t inlined);

/* Adds a row to `problem`. `remedy` may be NULL. */
bool naming_tell(struct naming *naming, const char *severity, const char *code, const char *remedy,
                 const char *format, ...) PRINTF_LIKE(5);
/* Adds a packet with one field to the report. */
void naming_keep_packet(struct naming *naming, uint32_t field, struct bytes message);

/* The FILE of "FILE" or "PACKAGE=FILE". */
const char *mapping_path(const char *argument);
/* A library's own name, from a mapping's: "libfoo.so" for "/data/app/x/base.apk!libfoo.so". */
struct bytes library_of_path(const char *path);
