#include "ingest/names/naming.h"

#include "base/text.h"
#include "base/wire.h"

#include <unistd.h>

bool naming_spend(struct naming *naming, size_t size)
{
    enum { ROW_COST = 32 };
    naming->spent += ROW_COST + size;
    return limit_check_allowance(naming->spent, naming->allowance, naming->err);
}

bool naming_add_symbol(struct naming *naming, uint32_t set, struct bytes name, struct bytes file,
                       uint32_t line, uint32_t inlined)
{
    return limit_check_name(name, naming->err) && limit_check_name(file, naming->err) &&
           naming_spend(naming, name.size + file.size) &&
           sql_rerun(naming->insert_symbol, naming->err, "xxbbxx", naming->symbol_count++, set,
                     name, file, line, inlined);
}

bool naming_tell(struct naming *naming, const char *severity, const char *code, const char *remedy,
                 const char *format, ...)
{
    struct buf cause = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&cause, format, args);
    va_end(args);
    bool ok = buf_check(&cause, naming->err) &&
              sql_run(naming->db, naming->err,
                      "INSERT INTO problem(severity, code, cause, remedy) VALUES (?, ?, ?, ?)",
                      "ttbt", severity, code, buf_bytes(&cause), remedy);
    buf_destroy(&cause);
    return ok;
}

void naming_keep_packet(struct naming *naming, uint32_t field, struct bytes message)
{
    struct buf packet = {0};
    wire_add_bytes(&packet, field, message);
    wire_add_bytes(&naming->report->packets, FIELD_PACKET, buf_bytes(&packet));
    naming->report->packets.failed |= packet.failed;
    buf_destroy(&packet);
}

const char *mapping_path(const char *argument)
{
    size_t package_size = strcspn(argument, "=/");
    bool has_package = argument[package_size] == '=' && access(argument, F_OK) != 0;
    return has_package ? argument + package_size + 1 : argument;
}

struct bytes library_of_path(const char *path)
{
    const char *name = text_base_name(path), *in_archive = strstr(name, ".apk!");
    if (in_archive)
        name = in_archive + strlen(".apk!");
    /* The end of "[anon:dalvik-classes.dex extracted in memory from /data/app/x/base.apk]". */
    bool has_stray_bracket = text_ends_with(name, "]") && !strchr(name, '[');
    return bytes_of(name, strlen(name) - has_stray_bracket);
}
