#include "ingest/names/java_names.h"

#include "base/text.h"

void java_names_destroy(struct java_names *names)
{
    vec_free(&names->all);
    intern_destroy(&names->texts);
    intern_destroy(&names->packages);
    intern_destroy(&names->classes);
}

struct bytes java_element_type(struct bytes type)
{
    static const char statics[] = "java.lang.Class<";
    if (bytes_start_with(type, statics) && type.data[type.size - 1] == '>')
        type = bytes_of(type.data + strlen(statics), type.size - strlen(statics) - 1);
    while (type.size >= 2 && bytes_is(bytes_after(type, type.size - 2), "[]"))
        type.size -= 2;
    return type;
}

struct bytes java_last_part(struct bytes name)
{
    size_t start = name.size;
    while (start && name.data[start - 1] != '.')
        start--;
    return bytes_after(name, start);
}

struct bytes java_package_of(const char *path)
{
    /* Preinstalled apps, whose paths do not tell. These are the ones that Perfetto knows. */
    static const char *const preinstalled[][2] = {
        {"/system_ext/priv-app/SystemUIGoogle/", "com.android.systemui"},
        {"/system_ext/priv-app/NexusLauncherRelease/", "com.google.android.apps.nexuslauncher"},
        {"/product/priv-app/Phonesky/", "com.android.vending"},
        {"/product/priv-app/Velvet/", "com.google.android.googlequicksearchbox"},
        {"/product/priv-app/WellbeingPrebuilt/", "com.google.android.apps.wellbeing"},
        {"/product/app/LatinIMEGooglePrebuilt/", "com.google.android.inputmethod.latin"},
        {"/product/app/Maps/", "com.google.android.apps.maps"},
        {"/product/app/Photos/", "com.google.android.apps.photos"},
        {"/product/app/PrebuiltBugle/", "com.google.android.apps.messaging"},
        {"/product/app/PrebuiltGmail/", "com.google.android.gm"},
        {"DeviceIntelligenceNetworkPrebuilt", "com.google.android.as.oss"},
        {"DevicePersonalizationPrebuilt", "com.google.android.as"},
        {"MatchMaker", "com.google.android.as"},
        {"SettingsIntelligenceGooglePrebuilt", "com.google.android.settings.intelligence"},
        {"PrebuiltGmsCore", "com.google.android.gms"},
        {"com.google.android.gms", "com.google.android.gms"},
    };
    static const char apps[] = "/data/app/", extracted[] = "dex extracted in memory from ";
    for (size_t i = 0; i < COUNT_OF(preinstalled); i++)
        if (strstr(path, preinstalled[i][0]))
            return bytes_of_text(preinstalled[i][1]);

    /* /data/app/PACKAGE-x/base.apk, or from Android 11 /data/app/~~y/PACKAGE-x/base.apk */
    const char *source = strstr(path, extracted);
    path = source ? source + strlen(extracted) : path;
    if (!text_starts_with(path, apps))
        return bytes_of_text("");
    struct bytes rest = bytes_of_text(path + strlen(apps));
    if (bytes_start_with(rest, "~"))
        bytes_cut(&rest, '/');
    struct bytes folder = bytes_cut(&rest, '/'), package = bytes_cut(&folder, '-');
    return rest.size && folder.size ? package : bytes_of_text("");
}

enum { ROW, NAME, PATH, PROCESS_PACKAGE, PROCESS_NAME, FIELD_TYPE, LINE };

#define PROCESSES                                                                                  \
    "WITH owner AS (SELECT upid, name, (SELECT package_name FROM package_list l "                  \
    "WHERE l.uid = p.android_appid ORDER BY l.id) AS package FROM process p) "

static const char *const queries[JAVA_KIND_COUNT] = {
    [JAVA_CLASS] = PROCESSES "SELECT t.id, t.name, t.location, o.package, o.name, NULL, NULL "
                             "FROM _java_type t LEFT JOIN owner o USING (upid) WHERE t.name != ''",
    [JAVA_FIELD] = "SELECT id, name, NULL, NULL, NULL, type_name, NULL FROM _java_field WHERE "
                   "instr(name, '.')",
    [JAVA_FRAME] = PROCESSES
    "SELECT f.id, f.name, m.name, o.package, o.name, NULL, (SELECT line_number "
    "FROM stack_profile_symbol s WHERE s.symbol_set_id = f.symbol_set_id AND line_number NOTNULL "
    "ORDER BY s.id) "
    "FROM stack_profile_frame f LEFT JOIN stack_profile_mapping m ON m.id = f.mapping "
    "LEFT JOIN _mapping_owner w ON w.mapping_id = m.id LEFT JOIN owner o USING (upid) WHERE "
    "instr(f.name, '.')",
};

static void place_in_package(struct java_names *names, struct java_name *name, sqlite3_stmt *row,
                             struct error *err)
{
    const char *path = sql_text(row, PATH);
    struct bytes package = java_package_of(path), by_uid = sql_bytes(row, PROCESS_PACKAGE);
    struct bytes process = sql_bytes(row, PROCESS_NAME);
    if (!package.size && name->kind == JAVA_FRAME && text_starts_with(path, "/memfd:")) {
        name->package = ANY_PACKAGE;
        return;
    }
    package = package.size ? package : by_uid;
    name->package = package.size ? intern_add(&names->packages, package, err) : NONE;
    name->is_own = package.size &&
                   (bytes_equal(package, by_uid) || bytes_equal(package, bytes_cut(&process, ':')));
}

static bool add_name(struct java_names *names, enum java_kind kind, sqlite3_stmt *row,
                     struct error *err)
{
    struct bytes text = sql_bytes(row, NAME), type = sql_bytes(row, FIELD_TYPE);
    size_t member_size = MIN_OF(java_last_part(text).size + 1, text.size);
    struct bytes owner =
        kind == JAVA_CLASS ? java_element_type(text) : bytes_of(text.data, text.size - member_size);
    struct java_name name = {
        .kind = kind,
        .row = sql_index(row, ROW),
        .text = intern_add(&names->texts, text, err),
        .owner = intern_add(&names->classes, owner, err),
        .type = NONE,
        .line = sql_index(row, LINE),
    };
    if (type.size) {
        name.type = intern_add(&names->texts, type, err);
        intern_add(&names->classes, java_element_type(type), err);
    }
    place_in_package(names, &name, row, err);
    return vec_push(&names->all, name, err);
}

bool java_names_load(struct java_names *names, sqlite3 *db, struct error *err)
{
    for (enum java_kind kind = JAVA_CLASS; kind < JAVA_KIND_COUNT; kind++) {
        sqlite3_stmt *rows = sql_query(db, err, queries[kind], "");
        while (sql_next(rows, err))
            add_name(names, kind, rows, err);
        sqlite3_finalize(rows);
    }
    return !error_is_set(err);
}
