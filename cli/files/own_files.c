#include "cli/files/own_files.h"

#include "base/bytes.h"
#include "ingest/ingest.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_SIZE = 32 * 1024, APPLICATION_ID_OFFSET = 68 };

/* Files of every release must match, so the writers keep these. */
static const struct {
    const char *start, *mark;
} signatures[] = {
    [OWN_DATABASE] = {"SQLite format 3", ""},
    [OWN_REPORT] = {"<!doctype html>\n", "<meta name=\"generator\" content=\"heaplapse "},
    [OWN_INDEX] = {"<!doctype html>\n", "<div class=\"row\"><span>Dump</span><span>Time</span>"},
    [OWN_SVG] = {"<?xml ", "\n<rect id=\"paper\" "},
    [OWN_JUNIT] = {"<?xml ", "\n<testsuites>\n  <testsuite name="},
};

static uint32_t application_id(const char *head)
{
    const uint8_t *id = (const uint8_t *)head + APPLICATION_ID_OFFSET;
    return (uint32_t)id[0] << 24 | (uint32_t)id[1] << 16 | (uint32_t)id[2] << 8 | id[3];
}

bool own_file_is_at(const char *path, enum own_kind kind)
{
    char head[HEAD_SIZE + 1] = "";
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = pread(fd, head, HEAD_SIZE, 0);
    close(fd);
    const char *start = signatures[kind].start;
    return size > 0 && strncmp(head, start, strlen(start)) == 0 &&
           strstr(head, signatures[kind].mark) &&
           (kind != OWN_DATABASE || application_id(head) == SCHEMA_APPLICATION_ID);
}

bool own_file_may_replace(const char *path, enum own_kind kind, struct error *err)
{
    struct stat status;
    return lstat(path, &status) != 0 || own_file_is_at(path, kind) || own_file_refuse(path, err);
}

bool own_file_refuse(const char *path, struct error *err)
{
    error_set(err, ERROR_OUTPUT, "%s is in the way, and is no earlier result of heaplapse", path);
    return error_advise(err, "Move it, or choose another name with -o.");
}
