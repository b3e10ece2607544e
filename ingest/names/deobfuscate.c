#include "ingest/names/deobfuscate.h"

#include "base/text.h"

struct renamer {
    struct naming *naming;
    const struct java_names *names;
    struct deobfuscation *job;
    uint32_t package;
    struct map classes; /* from an index into the trace's classes, to one into the mapping's */
    struct map covered; /* by class: whether any class of that name is in the mapping's package */
    struct map counted; /* kinds and texts */
    sqlite3_stmt *updates[JAVA_KIND_COUNT];

    VEC(const Sym__Member *) members; /* the candidates for the name in hand */
    text_vec whole_names;
    struct buf text;
};

static bool is_covered(const struct renamer *r, const struct java_name *name)
{
    bool is_in_package = name->package != NONE && name->package == r->package;
    /* A field has no package of its own. Perfetto renames it whichever its class is in. */
    if (name->kind == JAVA_FIELD && r->job->was_asked_for)
        return map_get(&r->covered, name->owner) != false;
    if (name->kind != JAVA_FRAME)
        return is_in_package || name->package == NONE;
    if (r->job->was_asked_for)
        return is_in_package || name->package == NONE || name->package == ANY_PACKAGE;
    return is_in_package || (name->package == ANY_PACKAGE && r->job->mapping->package.len);
}

static struct bytes member_of(struct renamer *r, const Sym__Class *class, struct bytes name)
{
    r->text.size = 0;
    buf_add_bytes(&r->text, proto_bytes(class->name));
    buf_add_char(&r->text, '.');
    buf_add_bytes(&r->text, name);
    return buf_bytes(&r->text);
}

/* A member that was inlined or moved from another class has its whole name already. */
static struct bytes whole_name(struct renamer *r, const Sym__Class *class,
                               const Sym__Member *member)
{
    struct bytes name = proto_bytes(member->name);
    return java_last_part(name).size == name.size ? member_of(r, class, name) : name;
}

/* Such a class is R8's own bookkeeping, and is named by a hash. */
static bool is_in_internal_class(const Sym__Member *member)
{
    return text_contains(proto_bytes(member->name), "$$InternalSynthetic");
}

static bool is_synthesized(const Sym__Member *member)
{
    return member->synthesized || is_in_internal_class(member);
}

/* As people read it. */
static struct bytes label_of(struct renamer *r, const Sym__Class *class, const Sym__Member *member)
{
    return is_in_internal_class(member)
               ? member_of(r, class, java_last_part(proto_bytes(member->name)))
               : whole_name(r, class, member);
}

/* Entries in a row for the same lines are a chain of inlined calls, the innermost first. */
static bool continues_chain(const Sym__Member *member, const Sym__Member *next)
{
    return member->has_first_short_line && next->has_first_short_line &&
           member->first_short_line == next->first_short_line &&
           member->last_short_line == next->last_short_line;
}

/* A chain goes by its outermost entry that was not synthesized, if it has any. */
static const Sym__Member *better_label(const Sym__Member *inner, const Sym__Member *outer)
{
    return inner && !is_synthesized(inner) && is_synthesized(outer) ? inner : outer;
}

/* Takes the chain at `*index`, and returns the entry that it goes by. */
static const Sym__Member *take_chain(const struct renamer *r, size_t *index)
{
    const Sym__Member *const *members = r->members.at, *best = members[*index];
    while (++*index < r->members.count && continues_chain(members[*index - 1], members[*index]))
        best = better_label(best, members[*index]);
    return best;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* With no line number any candidate may be meant, so the name is all of theirs: "a.B.x | a.B.y". */
static struct bytes join_candidates(struct renamer *r, const Sym__Class *class, bool with_inlined)
{
    struct naming *naming = r->naming;
    text_vec *names = &r->whole_names;
    names->count = 0;
    for (size_t i = 0; i < r->members.count;) {
        struct bytes text = with_inlined ? whole_name(r, class, r->members.at[i++])
                                         : label_of(r, class, take_chain(r, &i));
        uint32_t name = intern_add(&naming->texts, text, naming->err);
        if (name == NONE || !vec_push(names, intern_text(&naming->texts, name), naming->err))
            break;
    }
    vec_sort(names, compare_texts);
    r->text.size = 0;
    for (size_t i = 0; i < names->count; i++)
        if (i == 0 || names->at[i] != names->at[i - 1])
            buf_printf(&r->text, "%s%s", i ? " | " : "", names->at[i]);
    return buf_bytes(&r->text);
}

static bool covers_line(const Sym__Member *member, uint32_t line)
{
    return line != NONE && line >= member->first_short_line &&
           (!member->has_last_short_line || line <= member->last_short_line);
}

static void label_frame(struct renamer *r, const struct java_name *frame, struct bytes label)
{
    uint32_t kept = intern_add(&r->naming->texts, label, r->naming->err);
    if (kept != NONE)
        map_set(&r->naming->frame_labels, frame->row, kept, r->naming->err);
}

/* The entries for a frame's line become its symbols. Returns the outermost, or NULL if there is
 * none. */
static const Sym__Member *add_inline_chain(struct renamer *r, const Sym__Class *class,
                                           const struct java_name *frame)
{
    struct naming *naming = r->naming;
    const Sym__Member *outermost = NULL, *label = NULL;
    for (size_t i = 0; i < r->members.count; i++) {
        if (covers_line(r->members.at[i], frame->line)) {
            outermost = r->members.at[i];
            label = better_label(label, outermost);
        }
    }
    if (!outermost)
        return NULL;
    uint32_t set = naming->symbol_count;
    for (size_t i = 0; i < r->members.count; i++) {
        const Sym__Member *member = r->members.at[i];
        if (!covers_line(member, frame->line))
            continue;
        if (member != label && is_synthesized(member))
            map_set(&naming->hidden_symbols, naming->symbol_count, true, naming->err);
        naming_add_symbol(naming, set, whole_name(r, class, member), bytes_of_text(""),
                          member->has_first_line ? member->first_line : NONE, member != outermost);
    }
    sql_run(naming->db, naming->err,
            "UPDATE stack_profile_frame SET symbol_set_id = ? WHERE id = ?", "xx", set, frame->row);
    label_frame(r, frame, label_of(r, class, label));
    return outermost;
}

static struct bytes name_frame(struct renamer *r, const Sym__Class *class,
                               const struct java_name *frame)
{
    const Sym__Member *exact = add_inline_chain(r, class, frame);
    if (exact)
        return whole_name(r, class, exact);
    label_frame(r, frame, join_candidates(r, class, false));
    /* Perfetto's name also lists all that was inlined into the method, which can be hundreds. */
    return join_candidates(r, class, true);
}

/* Empty if the class has no such member. */
static struct bytes name_member(struct renamer *r, const Sym__Class *class,
                                const struct java_name *name)
{
    bool is_field = name->kind == JAVA_FIELD;
    Sym__Member *const *members = is_field ? class->fields : class->methods;
    struct bytes short_name = java_last_part(intern_bytes(&r->names->texts, name->text));
    r->members.count = 0;
    for (size_t i = 0; i < (is_field ? class->n_fields : class->n_methods); i++)
        if (bytes_equal(proto_bytes(members[i]->short_name), short_name) &&
            !vec_push(&r->members, members[i], r->naming->err))
            break;
    if (!r->members.count)
        return bytes_of_text("");
    return is_field ? join_candidates(r, class, true) : name_frame(r, class, name);
}

/* Keeps what surrounds the class in "java.lang.Class<a.b[]>". */
static struct bytes name_class(struct renamer *r, const Sym__Class *class, struct bytes type)
{
    struct bytes element = java_element_type(type);
    size_t start = (size_t)(element.data - type.data);
    r->text.size = 0;
    buf_add(&r->text, type.data, start);
    buf_add_bytes(&r->text, proto_bytes(class->name));
    buf_add_bytes(&r->text, bytes_after(type, start + element.size));
    return buf_bytes(&r->text);
}

static void count_change(struct renamer *r, const struct java_name *name, struct bytes renamed)
{
    uint64_t key = map_pair(name->kind, name->kind == JAVA_CLASS ? name->owner : name->text);
    if (!bytes_equal(renamed, intern_bytes(&r->names->texts, name->text)) &&
        map_get_or_add(&r->counted, key, name->row, r->naming->err) == name->row)
        r->job->changed[name->kind]++;
}

/* A map leaves out a method that kept its name. Perfetto then gives the frame no name at all. */
static void label_unlisted_method(struct renamer *r, const Sym__Class *class,
                                  const struct java_name *frame)
{
    struct bytes old = intern_bytes(&r->names->texts, frame->text);
    struct bytes label = member_of(r, class, java_last_part(old));
    if (bytes_equal(label, old) || !naming_spend(r->naming, label.size))
        return;
    label_frame(r, frame, label);
    count_change(r, frame, label);
}

static void rename_one(struct renamer *r, const struct java_name *name)
{
    uint32_t index = map_get(&r->classes, name->owner);
    if (index == NONE)
        return;
    /* Classes come before fields. */
    if (name->kind == JAVA_CLASS && map_get(&r->covered, name->owner) != true)
        map_set(&r->covered, name->owner, is_covered(r, name), r->naming->err);
    if (!is_covered(r, name))
        return;
    const Sym__Class *class = r->job->mapping->classes[index];
    if (!limit_check_name(proto_bytes(class->name), r->naming->err))
        return;
    struct bytes old = intern_bytes(&r->names->texts, name->text);
    struct bytes renamed =
        name->kind == JAVA_CLASS ? name_class(r, class, old) : name_member(r, class, name);
    if (!renamed.size && name->kind == JAVA_FRAME) {
        label_unlisted_method(r, class, name);
    } else if (renamed.size && naming_spend(r->naming, renamed.size)) {
        sql_rerun(r->updates[name->kind], r->naming->err, "bx", renamed, name->row);
        count_change(r, name, renamed);
    }
}

bool deobfuscate(struct naming *naming, const struct java_names *names, struct deobfuscation *job)
{
    static const char *const updates[JAVA_KIND_COUNT] = {
        [JAVA_CLASS] = "UPDATE _java_type SET deobfuscated_name = ? WHERE id = ?",
        [JAVA_FIELD] = "UPDATE _java_field SET deobfuscated_name = ? WHERE id = ?",
        [JAVA_FRAME] = "UPDATE stack_profile_frame SET deobfuscated_name = ? WHERE id = ?",
    };
    struct error *err = naming->err;
    struct renamer r = {naming, names, job,
                        intern_find(&names->packages, proto_bytes(job->mapping->package))};
    for (size_t i = 0; i < COUNT_OF(updates); i++)
        r.updates[i] = sql_query(naming->db, err, updates[i], "");
    for (uint32_t i = 0; i < job->mapping->n_classes; i++) {
        uint32_t class =
            intern_find(&names->classes, proto_bytes(job->mapping->classes[i]->short_name));
        if (class != NONE)
            map_set(&r.classes, class, i, err);
    }
    for (size_t i = 0; r.classes.count && i < names->all.count && !error_is_set(err); i++)
        rename_one(&r, &names->all.at[i]);
    buf_check(&r.text, err);

    for (size_t i = 0; i < COUNT_OF(updates); i++)
        sqlite3_finalize(r.updates[i]);
    map_destroy(&r.classes);
    map_destroy(&r.covered);
    map_destroy(&r.counted);
    vec_free(&r.members);
    vec_free(&r.whole_names);
    buf_destroy(&r.text);
    return !error_is_set(err);
}
