/* Finds the best copy of each library that a trace mentions. Only build ids decide, since a build
 * tree holds many files of one name: stripped and not, for each ABI and each variant. */
#pragma once

#include "base/intern.h"
#include "base/out_file.h"
#include "base/wait.h"
#include "ingest/names/elf.h"

struct library {
    const char *name; /* on the device: "libfoo.so" */

    /* The copy with the most detail, or NULL. `member` is NULL unless `path` is an archive. */
    const char *path, *member;
    enum elf_detail detail;
    struct elf_segment code;

    const char *other_build; /* a file of its name from another build, or NULL */
};

/* A zeroed one is empty. */
struct libraries {
    struct intern build_ids; /* in hex; the indexes are those of `all` */
    VEC(struct library) all;
    struct intern texts;
};

void libraries_destroy(struct libraries *libraries);

/* Adds one to look for. Returns its index, or NONE. */
uint32_t libraries_want(struct libraries *libraries, struct bytes build_id, struct bytes name,
                        struct error *err);

/* Looks at every file under `roots`, through symbolic links, and in APK, AAB, AAR and ZIP files.
 * What cannot be read is passed over. */
bool libraries_search(struct libraries *libraries, const text_vec *roots,
                      const struct cancel *cancel, struct error *err);

/* The path of a plain file with the library in it, or NULL. One from an archive lasts until
 * out_file_destroy(scratch), which is due in any case. */
const char *library_unpack(const struct library *library, struct out_file *scratch,
                           struct error *err);
